import os
import shutil
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

pytest_plugins = ["lacks"]

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def driver():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright


def skip_outside_ci(reason):
    assert not os.environ.get("CI"), reason
    pytest.skip(reason)


def installed(*names):
    """The path of a browser."""
    path = next(filter(None, map(shutil.which, names)), None)
    return path or skip_outside_ci(f"{names[0]} is not installed")


@pytest.fixture(scope="session")
def browser(request):
    """Chromium."""
    path = installed("chromium", "chromium-browser")
    flags = ["--disable-background-networking", "--disable-component-update"]
    launched = request.getfixturevalue("driver").chromium.launch(executable_path=path, args=flags)
    yield launched
    launched.close()


@pytest.fixture(scope="session")
def firefox(request):
    """The system's own Firefox, which Playwright drives through WebDriver BiDi.

    Playwright 1.65 and later send a command that Firefox ESR 153 does not know.
    """
    if not request.config.option.slow:
        pytest.skip("Firefox needs --slow")
    path = installed("firefox-esr", "firefox")
    launched = request.getfixturevalue("driver").firefox.launch(
        channel="moz-firefox", executable_path=path
    )
    yield launched
    launched.close()


@pytest.fixture(scope="session", params=["browser", "firefox"], ids=["chromium", "firefox"])
def each_browser(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def public_data():
    """A folder of published data sets, which are not part of this repository."""
    if not os.environ.get("PUBLIC_DATA"):
        pytest.skip("PUBLIC_DATA is not set")
    return Path(os.environ["PUBLIC_DATA"])


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def pytest_addoption(parser):
    parser.addoption("--slow", action="store_true", help="also run the long cases, and Firefox")
    parser.addoption("--update-docs", action="store_true", help="rewrite the docs' outputs")
