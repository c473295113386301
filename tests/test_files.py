import pytest

from gapsweep.files import replacing, write_if_changed, write_together, write_whole


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "new" / "result"
    write_whole(path, "old")

    def write_half():
        with replacing(path) as scratch:
            scratch.write_text("ha")
            raise OSError("the disk is full")

    with pytest.raises(OSError, match="full"):
        write_half()
    assert [file.read_text() for file in path.parent.iterdir()] == ["old"]


def test_files_that_go_together_are_all_old_or_all_new(tmp_path):
    first, stale = tmp_path / "first", tmp_path / "stale"
    write_together({first: "old", stale: "old"})
    with pytest.raises(TypeError):
        write_together({first: "new", tmp_path / "second": None}, [stale])
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"first": "old", "stale": "old"}


def test_a_damaged_file_is_written_again_and_a_sound_one_is_left(tmp_path):
    path = tmp_path / "units.json"
    path.write_bytes(b"\xff")
    write_if_changed(path, "[]")
    assert path.read_text() == "[]"
    inode = path.stat().st_ino
    write_if_changed(path, "[]")
    assert path.stat().st_ino == inode
