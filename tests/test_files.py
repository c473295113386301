import pytest

from gapsweep.files import replacing, write_whole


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
