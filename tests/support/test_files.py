import os
import subprocess
import sys
import tempfile

import pytest

from tinygrad_lite.support import files

posix = pytest.mark.skipif(not hasattr(os, "geteuid"), reason="needs POSIX permissions and devices")


def test_a_failed_write_leaves_the_old_file_and_nothing_else(folder, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    (folder / "a").write_text("old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="No space left on device: 'a'"):
        files.write("a", b"new")
    assert os.listdir() == ["a"] and (folder / "a").read_text() == "old"


@posix
def test_a_link_and_the_permissions_are_kept(folder):
    (folder / "a").touch(0o600)
    (folder / "link").symlink_to("a")
    files.write("link", b"new")
    assert (folder / "a").read_text() == "new" and os.stat("a").st_mode & 0o777 == 0o600


@pytest.mark.parametrize("attempt", [files.check_writable, lambda path: files.write(path, b"new")])
def test_a_read_only_file_is_refused(attempt, folder):
    (folder / "a").write_text("old")
    (folder / "a").chmod(0o444)
    with pytest.raises(PermissionError, match="read-only: 'a'"):
        attempt("a")
    assert os.listdir() == ["a"] and (folder / "a").read_text() == "old"


@posix
def test_a_read_only_folder_is_found_out_by_the_check():
    user = os.geteuid()
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o555)
        os.seteuid(user or 65534)  # An administrator may write anywhere.
        try:
            with pytest.raises(PermissionError, match=r"cannot be written.*m\.json"):
                files.check_writable(f"{folder}/m.json")
        finally:
            os.seteuid(user)


def test_the_check_leaves_nothing_behind(folder):
    files.check_writable("a")
    assert os.listdir() == []


@posix
@pytest.mark.parametrize("name", ["/dev/stdout", "/dev/fd/1"])
@pytest.mark.parametrize(("mode", "before"), [("a", "old\n"), ("w", "")])
def test_an_open_stream_is_continued_and_not_replaced(name, mode, before, folder):
    (folder / "log").write_text("old\n")
    script = f"from tinygrad_lite.support import files; files.write({name!r}, b'new'); print('!')"
    with open("log", mode) as log:
        subprocess.run([sys.executable, "-c", script], stdout=log, check=True)
    assert (folder / "log").read_text() == f"{before}new!\n"
