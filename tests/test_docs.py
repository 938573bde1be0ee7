"""Every example in the docs runs and prints what the page says, and makes the page's pictures."""

import doctest
import importlib
import linecache
import pkgutil
import re
import shlex
import shutil

import pytest
from helpers import ROOT

import tinygrad_lite
import tinygrad_lite.models
from tinygrad_lite.models import cli

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
PICTURE = re.compile(r"pictures/([\w.-]+)\)")
BLOCK = re.compile(r"^```(\w+) ?(.*?)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def pictures(*pages):
    """Each page makes the pictures that it shows. The README may also show another page's."""
    return {name for page in pages for name in PICTURE.findall(page.read_text("utf-8"))}


def test_every_picture_is_shown():
    assert pictures(*PAGES) == {path.name for path in (ROOT / "docs" / "pictures").iterdir()}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page(page, folder, capsys, request):
    """A `text` block is what the examples before it printed."""
    shutil.copy(ROOT / "docs" / "exams.csv", folder)
    text, namespace = page.read_text("utf-8"), {}

    def run(block):
        kind, path, code = block.groups()
        if kind == "text":
            return f"```text\n{capsys.readouterr().out.rstrip()}\n```"
        if path:  # A quotation from the source.
            assert code in (ROOT / path).read_text("utf-8")
        elif kind == "python":
            linecache.cache["example.py"] = len(code), None, code.splitlines(True), "example.py"
            exec(compile(code, "example.py", "exec"), namespace)
        else:
            for line in re.findall(r"^tinygrad-lite (.*)", code, re.MULTILINE):
                assert cli.main(shlex.split(line)) == 0
        return block[0]

    fresh = BLOCK.sub(run, text)
    own = pictures(page) - (pictures(*PAGES[1:]) if page.name == "README.md" else set())
    assert [name for name in own if not (folder / name).exists()] == []
    if request.config.option.update_docs:
        page.write_text(text := fresh, "utf-8")
        for name in own:
            shutil.copy(name, ROOT / "docs" / "pictures")
    assert fresh == text
    for name in (name for name in own if name.endswith(".svg")):  # The layout may vary with fonts.
        old, new = (
            re.findall(r">([^<]+)</text>", (place / name).read_text("utf-8"))
            for place in (ROOT / "docs" / "pictures", folder)
        )
        assert sorted(old) == sorted(new)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(
        r"\]\(([\w./-]+)(?:#([\w-]+))?\)", BLOCK.sub("", page.read_text("utf-8"))
    ):
        assert (page.parent / path).exists()
        if anchor:
            titles = re.findall(r"^#+ (.*)", (page.parent / path).read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w-]", "", t.lower().replace(" ", "-")) for t in titles]


def test_the_reference_has_every_public_name():
    text = (ROOT / "docs" / "reference.md").read_text("utf-8")
    names = [*tinygrad_lite.__all__, *tinygrad_lite.models.__all__]
    assert [name for name in names if not re.search(rf"`{name}\b", text)] == []


def test_docstring_examples():
    attempted = 0
    for package in (tinygrad_lite, tinygrad_lite.models):
        for found in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            module = importlib.import_module(found.name)
            linecache.clearcache()  # doctest checks each cached file again for every docstring.
            result = doctest.testmod(module, optionflags=doctest.NORMALIZE_WHITESPACE)
            assert not result.failed
            attempted += result.attempted
    assert attempted > 20


def shown(notebook):
    """For each cell, what it printed and the kinds of picture that it shows."""
    return [
        [output.get("text") or sorted(output.data) for output in cell.get("outputs", [])]
        for cell in notebook.cells
    ]


def test_the_notebook_is_stored_with_what_it_shows(request):

    import nbclient
    import nbformat

    path = ROOT / "docs" / "tour.ipynb"
    notebook = nbformat.read(path, as_version=4)
    nbclient.NotebookClient(
        notebook, timeout=100, record_timing=False, coalesce_streams=True
    ).execute()
    for cell in notebook.cells:  # On a slow machine, there may be a progress bar.
        for output in [o for o in cell.get("outputs", []) if o.get("name") == "stderr"]:
            assert "Warning" not in output.text
            cell.outputs.remove(output)
    if request.config.option.update_docs:
        nbformat.write(notebook, path)
    assert shown(nbformat.read(path, as_version=4)) == shown(notebook)
    assert all(kind in str(shown(notebook)) for kind in ("image/svg", "image/png", "text/html"))
