import os
import shutil
import sqlite3
import sys
from contextlib import closing
from pathlib import Path, PureWindowsPath

import pytest

from modelbuilder.data.reading.sources import source_hash
from modelbuilder.jobs import projects
from modelbuilder.jobs.copies import renew_copies
from modelbuilder.project import data_links, file_format
from modelbuilder.project.settings import Settings
from modelbuilder.project.source import Source
from modelbuilder.project.store import ProjectStore
from tests.support import found, refused


def data_path(job, project):
    return Path(projects.open(job, project).settings.source.path)


def mailed(project, tmp_path):
    """The project alone, where nothing else is."""
    (tmp_path / "inbox").mkdir()
    copy = Path(shutil.copy(project, tmp_path / "inbox" / "renamed.mbproj"))
    shutil.rmtree(project.parent)
    return copy


def test_a_project_holds_no_absolute_path_and_moves_with_its_folder(job, project, data, tmp_path, add_run):
    patch = {
        "sources": {"test": {"path": str(data.with_name("test.csv"))}},
        "training": {"encoder": str(project.with_name("encoder"))},
    }
    with ProjectStore.open(project, write=True) as store:
        store.save_settings(store.settings().patched(patch))
        run = add_run(store)
        run.trials[0].settings = {"encoder": run.settings.training.encoder}
        store.save_run(run)
    assert tmp_path.name.encode() not in project.read_bytes()

    moved = project.parent.rename(tmp_path / "ein Ordner ü")
    state = projects.open(job, moved / project.name)
    for settings in (state.settings, state.runs[1].settings):
        paths = [*data_links.data_paths(settings), settings.training.encoder]
        assert paths == [str(moved / name) for name in ("data/homes.csv", "data/test.csv", "encoder")]
    assert state.runs[1].trials[0].settings == {"encoder": str(moved / "encoder")}
    assert (state.data, job.diagnostics) == ("present", [])


def test_an_encoders_hub_name_is_no_path(job, project):
    projects.save(job, project, Settings().patched({"training": {"encoder": "owner/model"}}))
    assert projects.open(job, project).settings.training.encoder == "owner/model"


def test_data_mailed_along_is_found_beside_the_project(job, project, data, tmp_path):
    content = data.read_bytes()
    copy = mailed(project, tmp_path)
    copy.with_name(data.name).write_bytes(content)
    assert data_path(job, copy) == copy.with_name(data.name)


def test_save_as_keeps_the_links_and_can_replace_a_project(job, project, data, tmp_path):
    target = tmp_path / "copy.mbproj"
    projects.create(job, target, Settings())
    with refused("output-exists"):
        projects.save_as(job, project, target)
    state = projects.save_as(job, project, target, force=True)
    assert state.settings.source.path == state.runs[0].settings.source.path == str(data)
    assert projects.delete_run(job, target, 1).bytes < state.bytes / 3
    assert projects.save_as(job, project, project, force=True).current == 1


def test_missing_data_can_be_relinked(job, project, data, tmp_path):
    moved = data.rename(tmp_path / "renamed.csv")
    assert projects.show(job, project).model.name == "Blend"
    assert found(job.diagnostics, "data-missing").fixes[0].action == "relink"
    assert projects.open(job, project).data == "missing"
    with refused("file-not-found"):
        projects.relink(job, project, data)
    with refused("file-not-found"):
        projects.embed(job, project, True)
    state = projects.relink(job, project, moved)
    assert (state.data, state.runs[0].settings.source.path) == ("present", str(moved))


def test_restoring_a_run_does_not_break_a_link_that_was_mended(job, project, data, tmp_path):
    moved = data.rename(tmp_path / "renamed.csv")
    projects.save(job, project, Settings(source=Source(path=str(moved)), roles={"label": "area"}))
    settings = projects.restore_run(job, project, 1).settings
    assert (settings.label, settings.source.path) == ("price", str(moved))


def test_changed_data_names_the_columns_that_came_and_went(job, project, data, add_run):
    with ProjectStore.open(project, write=True) as store:
        add_run(store, data_hash=source_hash(store.settings().source))
    projects.show(job, project)
    assert job.diagnostics == []
    data.write_text(data.read_text(encoding="utf-8").replace("city", "town"), encoding="utf-8")
    projects.show(job, project)
    changed = found(job.diagnostics, "data-changed")
    assert changed.message.endswith('New columns: "town". Columns that are gone: "city".')
    assert changed.fixes[0].action == "retrain"


def test_embedded_data_travels_with_the_project(job, project, data, tmp_path):
    assert projects.embed(job, project, True).settings.source.path == str(data)
    data.write_bytes(content := data.read_bytes() + b"1,only-in-the-data,2\n")
    with ProjectStore.open(project, write=True) as store:
        renew_copies(job, store)
    copy = mailed(project, tmp_path)
    state = projects.open(job, copy)
    assert (state.data, state.embedded) == ("present", True)
    assert (data_path(job, copy).name, data_path(job, copy).read_bytes()) == (data.name, content)

    projects.save(job, copy, state.settings.patched({"roles": {"label": "area"}}))
    again = projects.save_as(job, copy, tmp_path / "again.mbproj")
    shutil.rmtree(data_path(job, copy).parent)
    assert data_path(job, again.project).read_bytes() == content

    assert projects.embed(job, copy, False).data == "missing"
    assert b"only-in-the-data" not in copy.read_bytes()


def test_the_only_copy_of_a_runs_data_outlives_a_change_of_data(job, project, data):
    content = data.read_bytes()
    projects.embed(job, project, True)
    data.unlink()
    data.with_name("other.csv").write_bytes(b"a,b\n1,2\n")
    other = Settings(source=Source(path=str(data.with_name("other.csv"))))
    projects.save(job, project, other)
    projects.restore_run(job, project, 1)
    assert data_path(job, project).read_bytes() == content
    projects.save(job, project, other)
    projects.delete_run(job, project, 1)
    assert content not in project.read_bytes()


def test_a_folder_of_texts_can_be_embedded(job, project, tmp_path):
    for name in ("texts/good/a.txt", "texts/bad/ü.txt"):
        (project.parent / name).parent.mkdir(parents=True)
        (project.parent / name).write_bytes(name.encode())
    projects.embed(job, project, True)
    projects.save(job, project, Settings(source=Source(path=str(project.with_name("texts")))))
    assert (data_path(job, mailed(project, tmp_path)) / "bad" / "ü.txt").read_bytes() == "texts/bad/ü.txt".encode()


@pytest.mark.parametrize("name", ["../../escaped.csv", "a\\..\\..\\escaped.csv", "/escaped.csv", ""])
def test_an_embedded_name_cannot_leave_its_folder(job, project, data, name):
    projects.embed(job, project, True)
    data.unlink()
    with closing(sqlite3.connect(project)) as sql, sql:
        source, digest = sql.execute("DELETE FROM embedded RETURNING source, hash").fetchone()
        file_format.put_row(sql, "embedded", source, name, digest)
    with refused("project-damaged") as caught:
        projects.open(job, project)
    assert "unsafe name" in caught[0].message


def test_saving_never_copies_in_a_file_that_the_user_did_not_choose(job, project, tmp_path):
    (tmp_path / "private.txt").write_bytes(b"for nobody else")
    with ProjectStore.open(project, write=True) as store:
        store.save_document("keeps_data", True)
        store.save_document("settings", {"source": {"path": "./../private.txt"}})
    projects.save(job, project, projects.open(job, project).settings, {"step": "data"})
    assert b"for nobody else" not in project.read_bytes()


def test_opening_and_showing_run_no_saved_query(job, tmp_path, add_run):
    absent = tmp_path / "would-be-read.db"
    source = Source(database=f"sqlite:///{absent}", query="SELECT 1")
    with ProjectStore.create(tmp_path / "p.mbproj", Settings(source=source)) as store:
        add_run(store)
    assert projects.open(job, store.path).data == "unconfirmed"
    projects.show(job, store.path)
    assert [each.code for each in job.diagnostics] == ["data-unconfirmed"]
    assert found(job.diagnostics, "data-unconfirmed").fixes[0].action == "connect"


@pytest.mark.parametrize(
    ("address", "kept"),
    [
        ("postgresql://ann:s3:cr/et@localhost:5432/shop", "postgresql://ann@localhost:5432/shop"),
        ("postgresql://ann:s3@cr?et#@localhost/shop", "postgresql://ann@localhost/shop"),
        ("PostgreSQL+psycopg://:s3pwd=cret@[::1]:5432/shop", "PostgreSQL+psycopg://@[::1]:5432/shop"),
        (
            "postgresql://localhost:5432/shop?password=s@3;x&user=ann",
            "postgresql://localhost:5432/shop?password=&user=ann",
        ),
        ("postgresql:///shop?user=ann&sslpassword=s3", "postgresql:///shop?user=ann&sslpassword="),
        (
            "mssql:///?odbc_connect=UID%3Da%3BPWD%3D%7Bs%3B3%7D%3BX%3D1",
            "mssql:///?odbc_connect=UID%3Da%3BPWD%3D%3BX%3D1",
        ),
        ("jdbc:sqlserver://localhost;user=a;password=s3;x=1", "jdbc:sqlserver://localhost;user=a;password=;x=1"),
        ("sqlite:///C:/ann@home/a.db", "sqlite:///C:/ann@home/a.db"),
    ],
)
def test_a_password_is_never_saved(job, project, address, kept):
    projects.save(job, project, Settings(source=Source(database=address, table="sales")))
    assert projects.open(job, project).settings.source.database == kept


def test_a_path_to_another_server_is_not_even_looked_at():
    # A pure path has no way to touch the disk, so this would raise if it were tried.
    share = PureWindowsPath(r"\\server\share\homes.csv")
    assert data_links.path_availability(share, PureWindowsPath(r"C:\projects")) == "unconfirmed"


@pytest.mark.skipif(sys.platform == "win32", reason="needs a named pipe in a folder")
def test_a_pipe_in_place_of_the_data_is_not_read(job, project, data):
    data.unlink()
    os.mkfifo(data)
    projects.show(job, project)
    found(job.diagnostics, "data-missing")
