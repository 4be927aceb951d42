"""What was private stays private."""

import os
import stat
import sys

import pytest

from modelbuilder.jobs import projects
from modelbuilder.locations import user_folder
from modelbuilder.project import file_format
from modelbuilder.project.outputs.files import whole_file
from modelbuilder.project.outputs.folders import whole_folder
from modelbuilder.project.settings import Settings

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX modes")


@pytest.fixture(autouse=True)
def usual_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.mark.parametrize("before", [0o600, 0o640, 0o664, 0o400], ids=oct)
def test_a_replaced_file_keeps_its_mode_and_its_draft_is_private(tmp_path, before):
    path = tmp_path / "out.csv"
    with whole_file(path):
        pass
    assert mode(path) == 0o644
    path.chmod(before)
    os.utime(path, (0, 0))
    with whole_file(path, force=True) as draft:
        assert mode(draft) == 0o600
    assert mode(path) == before
    assert path.stat().st_mtime > 0


def test_a_replaced_file_keeps_its_owner_and_group(tmp_path):
    if os.getuid():
        pytest.skip("only root can give a file away")
    path = tmp_path / "out.csv"
    path.touch(0o640)
    os.chown(path, 65534, 65533)
    with whole_file(path, force=True):
        pass
    assert (path.stat().st_uid, path.stat().st_gid, mode(path)) == (65534, 65533, 0o640)


def test_the_files_and_folders_of_an_export_keep_their_modes(tmp_path):
    (tmp_path / "package").mkdir(0o750)
    (tmp_path / "package" / "model").touch(0o600)
    with whole_folder(tmp_path, force=True, earlier=["package/model"]) as draft:
        assert mode(draft.parent) == 0o700
        (draft / "package").mkdir()
        (draft / "package" / "model").write_bytes(b"new")
    assert (mode(tmp_path / "package"), mode(tmp_path / "package" / "model")) == (0o750, 0o600)


def test_copies_backups_and_replacements_of_a_private_project_are_private(job, project, monkeypatch):
    project.chmod(0o400)
    copy = projects.save_as(job, project, project.with_name("copy.mbproj")).project
    assert mode(copy) == 0o600
    projects.create(job, copy, Settings(), force=True)
    monkeypatch.setattr(file_format, "MIGRATIONS", [*file_format.MIGRATIONS, ("CREATE TABLE notes (text TEXT)",)])
    projects.save(job, copy, Settings(roles={"label": "area"}))
    assert [mode(path) for path in project.parent.glob("copy*")] == [0o600, 0o600]


@pytest.mark.parametrize("shared", [False, True])
def test_the_state_folder_is_closed_to_others_unless_it_serves_other_purposes(tmp_path, monkeypatch, shared):
    home = tmp_path / "home"
    (home / "recovery").mkdir(parents=True)
    if shared:
        (home / "public").mkdir()
    monkeypatch.setenv("MODELBUILDER_HOME", str(home))
    assert mode(user_folder("logs")) == mode(home / "recovery") == 0o700
    assert mode(home) == (0o755 if shared else 0o700)
    assert not shared or mode(home / "public") == 0o755
