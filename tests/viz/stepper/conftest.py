import pytest


@pytest.fixture(scope="session")
def window(each_browser):
    """All tests share one tab, since a new one costs more than most tests."""
    page = each_browser.new_page()
    page.set_default_timeout(15_000)
    yield page
    page.close()


@pytest.fixture
def visit(window, tmp_path):
    """Opens a stepper. It must make no request of its own, and print nothing."""
    heard, files = [], []

    def hear(event):
        heard.append(str(getattr(event, "url", event)))

    def visit(stepper, address="", size=(1280, 800)):
        files.append(tmp_path / f"page{len(files)}.html")
        stepper.save(files[-1])
        window.set_viewport_size({"width": size[0], "height": size[1]})
        window.goto(files[-1].as_uri() + address)
        window.wait_for_selector("#counter:not(:empty)")
        return window

    events = ["console", "pageerror", "request"]
    for event in events:
        window.on(event, hear)
    yield visit
    for event in events:
        window.remove_listener(event, hear)
    assert [text for text in heard if not text.startswith((tmp_path.as_uri(), "data:"))] == []
