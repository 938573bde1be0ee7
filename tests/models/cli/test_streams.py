"""The command as a process, whose streams a shell has closed or redirected."""

import json
import os
import shlex
import subprocess
import sys

import pytest

from tinygrad_lite.models import MLP

COMMAND = [sys.executable, "-m", "tinygrad_lite.models"]
TABLE = "x,y\n1,да\n2,нет\n".encode()
posix = pytest.mark.skipif(os.name != "posix", reason="needs a POSIX shell")


def shell(line):
    return subprocess.run(f"{shlex.join(COMMAND)} {line}", shell=True, capture_output=True)


def test_a_dash_reads_stdin_and_redirected_output_is_utf_8(command, folder):
    (folder / "f.csv").write_bytes(TABLE)
    command("train f.csv --save m.json")
    windows = os.environ | {"PYTHONIOENCODING": "cp1252"}
    words = [*COMMAND, "predict", "m.json", "-"]
    done = subprocess.run(words, input=TABLE, capture_output=True, env=windows)
    assert [row.split(",")[2] for row in done.stdout.decode().split()] == ["class", "да", "нет"]


@posix
def test_output_to_stdout_by_name_is_appended(folder):
    MLP(2, 2).save("m.json")
    (folder / "log").write_text("earlier\n")
    assert shell("predict m.json xor -o /dev/stdout >> log").returncode == 0
    assert (folder / "log").read_text().startswith("earlier\nline,probability,class\n1,0.5,0\n")


@posix
@pytest.mark.parametrize("redirection", [">&-", "1</dev/null"])
def test_a_stdout_that_takes_nothing_is_one_line_and_the_model_is_kept(redirection, folder):
    done = shell(f"train xor --engine python --epochs 1 --save m.json {redirection}")
    assert (done.returncode, done.stderr.count(b"\n")) == (1, 1) and b"stdout" in done.stderr
    assert MLP.load("m.json").inputs == 2


@posix
@pytest.mark.parametrize("redirection", ["2>&-", "2</dev/null"])
def test_json_stays_clean_without_stderr(redirection, folder):
    (folder / "f.csv").write_bytes(TABLE)
    done = shell(f"train f.csv --engine python --epochs 1 --json {redirection}")
    assert done.returncode == 0 and json.loads(done.stdout)["positive"] == "нет"


def test_an_error_never_goes_to_stdout(command, monkeypatch):
    monkeypatch.setattr(sys, "stderr", None)
    assert command("train nowhere.csv", 1).out == command("train", 2).out == ""
