import errno

import pytest

from modelbuilder.project.outputs import whole_file, whole_folder
from tests.support import refused


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def test_a_file_is_replaced_only_when_told_and_only_when_whole(tmp_path):
    path = tmp_path / "out.csv"
    with whole_file(path) as draft:
        draft.write_bytes(b"old")
    with refused("output-exists"), whole_file(path):
        pytest.fail("the work was started")
    with refused("write-failed") as caught, whole_file(path, force=True) as draft:
        draft.write_bytes(b"half")
        raise OSError(errno.ENOSPC, "")
    assert "out.csv" in caught[0].message
    assert contents(tmp_path) == {"out.csv": b"old"}
    with whole_file(path, force=True) as draft:
        draft.write_bytes(b"new")
    assert contents(tmp_path) == {"out.csv": b"new"}


def test_files_and_folders_do_not_replace_each_other(tmp_path):
    (tmp_path / "file").write_bytes(b"x")
    for write, path in [(whole_file, "."), (whole_file, "absent/a"), (whole_folder, "file"), (whole_folder, "file/a")]:
        with refused("write-failed"), write(tmp_path / path, force=True):
            pass
    assert contents(tmp_path) == {"file": b"x"}


def test_a_failed_folder_leaves_nothing(tmp_path):
    with pytest.raises(KeyboardInterrupt), whole_folder(tmp_path / "a" / "b") as draft:
        (draft / "half").write_bytes(b"")
        raise KeyboardInterrupt
    assert contents(tmp_path) == {}


def test_force_spares_what_else_the_folder_holds(tmp_path):
    with whole_folder(tmp_path) as draft:
        for name in ("model", "stale", "thesis"):
            (draft / name).write_bytes(b"old")
    with refused("output-exists"), whole_folder(tmp_path):
        pytest.fail("the work was started")
    with whole_folder(tmp_path, force=True, obsolete=["stale", "..", "absent"]) as draft:
        (draft / "model").write_bytes(b"new")
    assert contents(tmp_path) == {"model": b"new", "thesis": b"old"}
