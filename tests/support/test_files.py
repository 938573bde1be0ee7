import os

import pytest

from tinygrad_lite.support import files


def test_a_failed_write_leaves_the_old_file_and_nothing_else(folder, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    (folder / "a").write_text("old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="No space left on device: 'a'"):
        files.write("a", b"new")
    assert os.listdir() == ["a"] and (folder / "a").read_text() == "old"


def test_a_link_and_the_permissions_are_kept(folder):
    (folder / "a").touch(0o600)
    (folder / "link").symlink_to("a")
    files.write("link", b"new")
    assert (folder / "a").read_text() == "new" and os.stat("a").st_mode & 0o777 == 0o600
