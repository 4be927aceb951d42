"""Paths that are too long or not UTF-8, folders that are gone or closed, and an SQLite that is old."""

import os
import shutil
import sqlite3
import sys
import tempfile
from contextlib import closing

import pytest

import modelbuilder
from modelbuilder.api.options import absolute
from modelbuilder.data.reading.sources import list_parts
from modelbuilder.gui.files import as_on_disk
from modelbuilder.locations import user_folder
from modelbuilder.project.outputs.files import check_output
from modelbuilder.project.settings import Settings
from modelbuilder.project.source import Source
from modelbuilder.project.store import ProjectStore
from modelbuilder.worker.failures import diagnose_exception
from tests.support import found, refused

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="other systems have other rules for names")
LATIN_1 = os.fsdecode(b"K\xf6ln")


def test_all_works_with_latin_1_names_and_no_state_or_current_folder(data, tmp_path, monkeypatch):
    (folder := tmp_path / LATIN_1).mkdir()
    data = data.rename(folder / f"{LATIN_1}.csv")
    monkeypatch.setenv("MODELBUILDER_HOME", f"{os.devnull}/home")
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    (gone := tmp_path / "gone").mkdir()
    monkeypatch.chdir(gone)
    gone.rmdir()
    options = {"keep": "area", "trainers": "sdca", "max_trials": 1}
    project = modelbuilder.train(data, "price", out=folder / f"{LATIN_1}.mbproj", embed=True, **options)
    assert project.predict_file(data, folder / f"{LATIN_1}.parquet").exists()
    content = data.read_bytes()
    data.unlink()
    project = project.save(tmp_path / "copy.mbproj")
    assert (tmp_path / project.settings.source.path).read_bytes() == content
    assert "K" in project.report(folder / f"{LATIN_1}.html").read_text("utf-8")
    assert (project.export(folder / LATIN_1, "onnx") / "model.onnx").exists()
    with refused("file-not-found") as caught:
        absolute("homes.csv")
    assert "current folder" in caught[0].message


def test_the_window_finds_a_name_that_qt_could_not_spell(tmp_path):
    (path := tmp_path / LATIN_1 / f"{LATIN_1}.csv").parent.mkdir()
    path.touch()
    assert as_on_disk(os.fsencode(path).decode(errors="replace")) == path


def test_the_stand_in_for_the_state_folder_is_private_or_not_used(data, tmp_path, monkeypatch):
    monkeypatch.setenv("MODELBUILDER_HOME", str(data / "home"))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    home = user_folder("recovery").parent
    assert (home.parent, home.stat().st_mode & 0o777) == (tmp_path, 0o700)
    home.symlink_to(home.rename(tmp_path / "elsewhere"))
    with pytest.raises(OSError) as raised:
        user_folder("recovery")
    assert str(data / "home") in found(diagnose_exception(raised.value, "saving"), "write-failed").message


def test_a_path_that_is_too_long_is_named_as_the_cause(project, tmp_path):
    (deep := tmp_path.joinpath(*["d" * 200] * 3)).mkdir(parents=True)  # Too deep only for SQLite.
    shutil.copy(project, deep)
    long = tmp_path / ("n" * 300)
    for code, attempt in (
        ("file-unreadable", lambda: list_parts(Source(path=str(long)))),
        ("file-unreadable", lambda: list_parts(Source(path=str(deep / project.name)))),
        ("file-unreadable", lambda: ProjectStore.open(long)),
        ("file-unreadable", lambda: ProjectStore.open(deep / project.name)),
        ("write-failed", lambda: check_output(long)),
        ("write-failed", lambda: ProjectStore.create(deep / "new.mbproj", Settings())),
        ("write-failed", lambda: ProjectStore.create(tmp_path / ("n" * 250), Settings())),
    ):
        with refused(code) as caught:
            attempt()
        assert "too long" in caught[0].message


def test_projects_pass_between_an_sqlite_with_strict_tables_and_one_without(project, tmp_path, monkeypatch, add_run):
    with monkeypatch.context() as patch:
        patch.setattr(sqlite3, "sqlite_version_info", (3, 31, 1))
        with ProjectStore.open(project, write=True) as released, ProjectStore.create(tmp_path / "p", Settings()) as new:
            assert (add_run(released).id, add_run(new).id) == (2, 1)
    with closing(sqlite3.connect(tmp_path / "p")) as sql:
        assert "STRICT" not in str(sql.execute("SELECT sql FROM sqlite_master").fetchall())
    with ProjectStore.open(tmp_path / "p", write=True) as new:
        assert len(new.runs()) == 1
