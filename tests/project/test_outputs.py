import errno
import json
import os
import shutil
import sys

import pytest

from modelbuilder.export.manifest import earlier_export
from modelbuilder.jobs import projects
from modelbuilder.project.outputs.files import check_output, whole_file
from modelbuilder.project.outputs.folders import whole_folder
from modelbuilder.project.settings import Settings
from modelbuilder.project.store import ProjectStore
from tests.support import found, refused

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs links")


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


def fill(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def files_in(folder):
    return {name: content for name, content in contents(folder).items() if content is not False}


def export(folder, files, inputs=()):
    """Write the files as an export does, with force. Returns the notes."""
    notes = []
    manifest = json.dumps({"exported_by": "Model Builder 1.0.0", "files": list(files)}).encode()
    with whole_folder(folder, True, earlier=earlier_export(folder), inputs=inputs, diagnose=notes.append) as draft:
        fill(draft, files | {"export.json": manifest})
    return notes


def test_force_removes_only_the_files_that_an_earlier_export_listed(tmp_path):
    export(tmp_path, {"a/model.py": b"old", "a/stale.py": b"old", "a/sub/old.py": b"old", "gone/x.py": b"old"})
    mine = {"thesis": b"1", "a/rules.py": b"2", "a/sub/notes": b"3", "a/__pycache__/rules.cpython-311.pyc": b"4"}
    bytecode = ["a/__pycache__/model.cpython-311.pyc", "gone/__pycache__/x.cpython-312.pyc"]
    fill(tmp_path, mine | dict.fromkeys(bytecode, b"old"))
    with refused("output-exists"), whole_folder(tmp_path):
        pytest.fail("the work was started")
    assert export(tmp_path, {"a/model.py": b"new"}) == []
    (tmp_path / "export.json").unlink()
    assert files_in(tmp_path) == mine | {"a/model.py": b"new"}
    assert not (tmp_path / "gone").exists()


def test_a_file_of_the_users_that_is_in_the_way_is_kept_under_another_name(tmp_path):
    fill(tmp_path, {"README.md": b"mine", "README.md.kept": b"mine too", "package": b"a file", "same": b"equal"})
    notes = export(tmp_path, {"README.md": b"new", "package/a.py": b"new", "same": b"equal"})
    assert '"README.md.kept-2", "package.kept"' in found(notes, "output-set-aside").message
    kept = {name: content for name, content in files_in(tmp_path).items() if "kept" in name}
    assert kept == {"README.md.kept": b"mine too", "README.md.kept-2": b"mine", "package.kept": b"a file"}


@posix_only
def test_a_manifest_reaches_nothing_but_plain_files_in_its_folder(tmp_path, project, data):
    out = tmp_path / "out"
    fill(tmp_path, {"away/a.py": b"1", "away/b.py": b"2", "out/docs/c": b"3", "out/.git/HEAD": b"4", "out/d.csv": b"5"})
    (out / "linked").symlink_to(tmp_path / "away")
    (out / "model").symlink_to(tmp_path / "away" / "b.py")
    shutil.copy(project, out / "saved")
    names = ["../away/a.py", str(data), "linked/a.py", "docs", ".git/HEAD", "d.csv", "saved", "model", "", "\0", 7, []]
    (out / "export.json").write_text(json.dumps({"exported_by": "Model Builder", "files": names}), encoding="utf-8")
    before = files_in(tmp_path)
    export(out, {"model": b"new", "linked/a.py": b"new"}, inputs=[out / "d.csv"])
    changed = {name for name, content in before.items() if files_in(tmp_path).get(name) != content}
    assert changed == {"out/export.json", "out/model"}
    assert (out / "model.kept").is_symlink() and (out / "linked.kept").is_symlink()


@pytest.mark.parametrize("text", ["[", "[" * 9999, "[]", '{"exported_by": "Model Builder", "files": "ab"}', "{}"])
def test_a_manifest_that_is_not_ours_lists_nothing(tmp_path, text):
    (tmp_path / "export.json").write_text(text, encoding="utf-8")
    assert earlier_export(tmp_path) == set()


def test_an_export_replaces_neither_data_nor_a_project(tmp_path, project):
    out = tmp_path / "out"
    fill(out, {"request.json": b"[]"})
    shutil.copy(project, out / "model.onnx")
    before = contents(out)
    for name in ("request.json", "model.onnx"):
        with refused("output-unsuitable"):
            export(out, {"README.md": b"new", name: b"new"}, inputs=[out / "request.json"])
    assert contents(out) == before


@posix_only
def test_no_result_replaces_a_project_or_the_data_of_any_run(job, project, data, add_run):
    folder = project.parent
    fill(folder, {"texts/good/a.txt": b"a", "texts/good/empty": b"", "test.csv": b"b", "out.csv": b"c"})
    with ProjectStore.open(project, write=True) as store:
        store.save_settings(store.settings().patched({"sources": {"test": {"path": f"{folder}/test.csv"}}}))
        add_run(store)
        store.save_settings(Settings(source={"path": str(folder / "texts")}))
        inputs = store.own_files()
    shutil.copy(project, folder / "renamed.html")
    (folder / "link.csv").symlink_to(data)
    os.link(data, folder / "hard.csv")
    names = ["data/homes.csv", "test.csv", "texts/good/a.txt", "link.csv", "hard.csv", "homes.mbproj", "renamed.html"]
    for name in [*names, "being-trained.MBPROJ", "homes.mbproj-journal"]:
        with refused("output-unsuitable"):
            check_output(folder / name, True, inputs)
    with refused("output-unsuitable"), whole_file(folder / "renamed.html", force=True):
        pytest.fail("the work was started")
    with refused("output-unsuitable"):
        projects.save_as(job, project, folder / "texts/good/empty", force=True)
    check_output(folder / "out.csv", True, inputs)
    check_output(folder / "texts" / "new.csv", False, inputs)
