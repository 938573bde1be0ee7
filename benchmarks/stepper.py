"""The size of the stepper's page, and the time that it takes to build and to open."""

import shutil
import time
from pathlib import Path

import peers
from harness import best, duration, heading, line
from playwright.sync_api import sync_playwright

from tinygrad_lite import Value, record, steps
from tinygrad_lite.models import MLP, transformer
from tinygrad_lite.transforms import nested


def one_name():
    numbers, shape = nested.flatten("params", transformer.start())
    params = nested.nest(shape, [Value(x) for x in numbers])
    with record():
        return transformer.loss(params, transformer.row_of("emily", places=6)), params


def opening_time(browser, path):
    """From the request for the file until the first view is on screen."""
    page = browser.new_page()

    def visit():
        page.goto("about:blank")
        page.goto(path.as_uri())
        page.wait_for_selector("#counter:not(:empty)")

    (seconds,) = best(visit)
    page.close()
    return seconds


def main():
    columns = "graph", "steps", "time to list", "time to build", "size", "time to open", "target"
    heading("The stepper's page, in Chromium", *columns)
    path = Path("page.html").resolve()
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for name, (root, names) in [
            ("the loss on 100 rows", (MLP(4, 6).loss(*peers.problem(100, 4)), None)),
            ("the transformer on a name of five letters", one_name()),
        ]:
            start = time.perf_counter()
            stepper = steps(root, names=names)
            listed = time.perf_counter()
            stepper.save(path)
            built = time.perf_counter()
            megabytes, opening = path.stat().st_size / 1e6, opening_time(browser, path)
            missed = ", **missed**" if megabytes > 10 or opening > 2 else ""
            times = duration(listed - start), duration(built - listed)
            size = f"{megabytes:.1f} MB"
            line(name, f"{len(stepper):,}", *times, size, duration(opening), f"10 MB, 2 s{missed}")
