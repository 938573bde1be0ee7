"""Skip a test when it stops for something that this platform cannot have.

Each entry is in force only where the thing is really missing, and never for a test that is marked
`everywhere`. So one suite runs on every platform, with no marks on the tests that need more.
"""

import os
import re
import sys
from importlib.util import find_spec

import pytest

IN_BROWSER = sys.platform == "emscripten"
# What may be missing: whether it is, and the error that says so.
OPTIONAL = {
    "the native engine": (not find_spec("llvmlite"), "llvmlite"),
    "Graphviz's layout": (not find_spec("pygraphviz"), "needs pygraphviz|named 'pygraphviz'"),
    "threads": (IN_BROWSER, "can't start new thread"),
    "processes": (IN_BROWSER, "does not support processes|_multiprocessing|_posixshmem"),
    "a package with no wheel for Pyodide": (
        IN_BROWSER,
        "named '(distributed|IPython|matplotlib|nbclient|pandas|PIL|scipy)|install matplotlib",
    ),
}


def skip_if_lacking(report, error):
    for thing, (is_missing, sign) in OPTIONAL.items():
        if is_missing and re.search(sign, str(error)) and not os.environ.get("CI"):
            report.outcome, report.longrepr = "skipped", (__file__, 1, f"needs {thing}")


def pytest_configure(config):
    config.addinivalue_line("markers", "everywhere: must pass on every platform, with no skip")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    report = yield
    if report.failed and call.excinfo and not item.get_closest_marker("everywhere"):
        skip_if_lacking(report, call.excinfo.value)
    return report


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    report = yield
    if report.failed:
        skip_if_lacking(report, str(report.longrepr).splitlines()[-1])
    return report
