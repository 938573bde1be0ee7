"""Timing, and the table that every benchmark adds its lines to."""

import os
import subprocess
import sys
import time

HERE = os.path.dirname(os.path.abspath(__file__))


def best(*jobs, seconds=1.0, rounds=3):
    """The shortest time of each job. They take turns, so that noise falls on all alike."""
    times = [float("inf")] * len(jobs)
    for _ in range(rounds):
        for i, job in enumerate(jobs):
            until = time.perf_counter() + seconds / rounds
            while True:
                start = time.perf_counter()
                job()
                times[i] = min(times[i], time.perf_counter() - start)
                if time.perf_counter() > until:
                    break
    return times


def repeated(job, count=1000):
    """A job that is too brief to time alone."""

    def many():
        for _ in range(count):
            job()

    return many


def python(*arguments):
    """Run a new Python process, and return what it prints."""
    command = [sys.executable, *map(str, arguments)]
    env = os.environ | {"PYTHONPATH": HERE, "PYTHONDONTWRITEBYTECODE": ""}
    return subprocess.run(command, check=True, capture_output=True, text=True, env=env).stdout


def duration(seconds):
    for unit, size in [("s", 1), ("ms", 1e-3), ("µs", 1e-6)]:
        if seconds >= size or unit == "µs":
            return f"{float(f'{seconds / size:.3g}'):g} {unit}"


def heading(title, *columns):
    columns = columns or ("work", "ours", "against", "result", "target")
    print(f"\n### {title}\n\n| {' | '.join(columns)} |\n|{'---|' * len(columns)}", flush=True)


def line(*cells):
    print(f"| {' | '.join(cells)} |", flush=True)


def faster(work, ours, peers, target):
    """A line for a speed-up over the fastest of `peers`, a dict of times."""
    ratio = min(peers.values()) / ours
    against = ", ".join(f"{name} {duration(t)}" for name, t in peers.items())
    line(
        work,
        duration(ours),
        against,
        f"{ratio:.{2 if ratio < 3 else 1}f}x",
        f"{target}x" + _missed(ratio < target),
    )


def at_most(work, ours, against, result, limit, unit="x"):
    """A line for a figure that must stay under a limit."""
    target = f"at most {limit}{unit}" + _missed(result > limit)
    line(work, ours, against, f"{result:.3g}{unit}", target)


def _missed(missed):
    return ", **missed**" if missed else ""


def same(*results):
    """Stop unless all the contestants computed the same number."""
    assert all(abs(x - results[0]) <= 1e-9 * max(1, abs(x)) for x in results), results
