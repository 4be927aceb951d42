"""A project's copy of its data holds what was read, and no more, and stands in for it."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
import xlsxwriter

from modelbuilder.data.interpreting.dataset import load_dataset
from modelbuilder.data.reading.sources import files, list_parts, source_hash, source_stamp
from modelbuilder.jobs import projects
from modelbuilder.jobs.copies import renew_copies
from modelbuilder.locations import user_folder
from modelbuilder.project import recovery
from modelbuilder.project.settings import Settings
from modelbuilder.project.source import Source
from modelbuilder.project.store import ProjectStore
from tests.data.tables import contents
from tests.support import found, refused

SECRET = "not-for-the-project"
ROWS = [[n + 0.125, f"city {n % 3}", n * 9] for n in range(500)]


@pytest.fixture(autouse=True)
def own_home(tmp_path, monkeypatch):
    monkeypatch.setenv("MODELBUILDER_HOME", str(tmp_path / "home"))


@pytest.fixture
def shop(tmp_path):
    """A connection to data/shop.db that stays open, as that of a running application does."""
    (tmp_path / "data").mkdir()
    with closing(sqlite3.connect(tmp_path / "data" / "shop.db", isolation_level=None)) as sql:
        sql.execute("PRAGMA synchronous = OFF")
        sql.executescript("CREATE TABLE homes (area, city, price); CREATE TABLE users (name, secret)")
        sql.executemany("INSERT INTO homes VALUES (?, ?, ?)", ROWS)
        sql.execute("INSERT INTO users VALUES ('only-a-name', ?)", (SECRET,))
        yield sql


def workbook(folder):
    with xlsxwriter.Workbook(folder / "book.xlsx") as book:
        book.add_worksheet(SECRET).write_row(0, 0, ["price", SECRET])
        sheet = book.add_worksheet("Homes")
        for number, row in enumerate([["Homes of 2025"], [], ["area", "city", "price"], *ROWS], start=1):
            sheet.write_row(number, 1, row)
    return {"path": str(folder / "book.xlsx")}


def texts(folder):
    secret = SECRET.encode()
    others = {
        ".env": secret,
        "good/.git/a": secret,
        "LICENCE": secret,
        "good/scan.png": bytes(range(256)) + secret,
    }
    for name, content in ({f"{['good', 'bad'][n % 2]}/{n}.txt": b"text %d" % n for n in range(6)} | others).items():
        (folder / "texts" / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / "texts" / name).write_bytes(content)
    return {"path": str(folder / "texts")}


SOURCES = {
    "table": lambda folder: {"path": str(folder / "shop.db"), "table": "homes"},
    "query": lambda folder: {"path": str(folder / "shop.db"), "query": "SELECT name, area FROM users, homes"},
    "workbook": workbook,
    "folder": texts,
}


def trained(job, path, source, add_run):
    """Add a run on this source to the project, which keeps its data."""
    if not path.exists():
        projects.create(job, path, Settings())
        projects.embed(job, path, True)
    projects.save(job, path, Settings(source=source))
    with ProjectStore.open(path, write=True) as store:
        add_run(store, data_hash=load_dataset(source).hash)
    return path


def stand_in(job, path, run=-1):
    return projects.open(job, path).runs[run].settings.source


def unpacked():
    return list(user_folder("embedded").iterdir())


@pytest.mark.parametrize("kind", SOURCES)
def test_only_what_was_read_is_kept_and_it_reads_as_the_original_did(job, tmp_path, shop, add_run, kind):
    source = Source(**SOURCES[kind](tmp_path / "data"))
    original = load_dataset(source)
    project = trained(job, tmp_path / "p.mbproj", source, add_run)
    shutil.rmtree(tmp_path / "data")
    copy = load_dataset(stand_in(job, project))
    assert (contents(copy), copy.hash, copy.format) == (contents(original), original.hash, original.format)
    assert copy.row_numbers.tolist() == original.row_numbers.tolist()
    assert source_hash(stand_in(job, project)) == original.hash
    everything = [project, *filter(Path.is_file, user_folder("embedded").rglob("*"))]
    assert not any(needle in path.read_bytes() for path in everything for needle in (SECRET.encode(), b"PK\3\4"))


def test_each_run_keeps_its_own_table_until_it_is_deleted(job, tmp_path, shop, add_run):
    path, project = str(tmp_path / "data" / "shop.db"), tmp_path / "p.mbproj"
    for table in ("users", "homes"):
        trained(job, project, Source(path=path, table=table), add_run)
    projects.embed(job, project, False)
    projects.embed(job, project, True)
    shutil.rmtree(tmp_path / "data")
    assert [load_dataset(stand_in(job, project, run)).rows for run in (0, 1)] == [1, 500]
    assert list_parts(stand_in(job, project)) == ["homes", "users"]
    projects.delete_run(job, project, 1)
    assert SECRET.encode() not in project.read_bytes()
    assert len(unpacked()) == 1
    with refused("data-missing"):
        load_dataset(stand_in(job, project).model_copy(update={"table": "users"}))


def test_a_table_that_a_run_merely_names_is_not_copied(job, tmp_path, shop, add_run):
    source = Source(path=str(tmp_path / "data" / "shop.db"), table="users")
    with ProjectStore.create(tmp_path / "p.mbproj", Settings(source=source)) as store:
        add_run(store, data_hash="from another computer")
    projects.embed(job, trained(job, store.path, source.model_copy(update={"table": "homes"}), add_run), True)
    assert SECRET.encode() not in store.path.read_bytes()


def test_test_data_is_kept_from_the_sheet_that_has_the_models_columns(job, tmp_path, project, add_run):
    with xlsxwriter.Workbook(tmp_path / "test.xlsx") as book:
        book.add_worksheet("Staff").write_column(0, 0, ["name", *[SECRET] * 20])
        book.add_worksheet("Test").write_column(0, 0, ["price", 1, 2])
    settings = projects.embed(job, project, True).settings
    projects.save(job, project, settings.patched({"sources": {"test": {"path": f"{tmp_path}/test.xlsx"}}}))
    (tmp_path / "test.xlsx").unlink()
    assert load_dataset(projects.open(job, project).settings.sources.get("test")).format["sheet"] == "Test"


def test_rows_in_the_log_are_kept_and_noticed_and_a_checkpoint_changes_nothing(job, tmp_path, shop, add_run):
    shop.execute("PRAGMA journal_mode = WAL")
    source = Source(path=str(tmp_path / "data" / "shop.db"), table="homes")
    shop.execute("INSERT INTO homes VALUES (1, 'in the log', 2)")
    project = trained(job, tmp_path / "p.mbproj", source, add_run)
    shop.execute("UPDATE users SET name = 'another table'")
    shop.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    projects.show(job, project)
    assert job.diagnostics == []

    shop.execute("DELETE FROM homes WHERE price < 90")
    projects.show(job, project)
    found(job.diagnostics, "data-changed")
    job.diagnostics.clear()
    shutil.rmtree(tmp_path / "data")
    projects.show(job, project)
    assert (job.diagnostics, load_dataset(stand_in(job, project)).rows) == ([], 501)


def test_reading_a_database_in_wal_mode_is_no_change_to_it(tmp_path, shop):
    shop.execute("PRAGMA journal_mode = WAL")
    shop.close()
    source = Source(path=str(tmp_path / "data" / "shop.db"), table="homes")
    before = source_stamp(source)
    load_dataset(source)
    assert source_stamp(source) == before


@pytest.mark.parametrize("journal", ["DELETE", "WAL"])
def test_a_whole_database_in_a_project_stands_in_until_it_is_renewed(job, tmp_path, shop, add_run, journal):
    shop.execute(f"PRAGMA journal_mode = {journal}")
    shop.close()
    path = tmp_path / "data" / "shop.db"
    source = Source(path=str(path), table="homes")
    with ProjectStore.create(tmp_path / "p.mbproj", Settings(source=source)) as store:
        store.keep_data(True)
        store.save_copy(source, {path.name: path})
        add_run(store, data_hash=files.file_hash(path))
        away = path.rename(tmp_path / "away")
        projects.show(job, store.path)
        assert (job.diagnostics, load_dataset(store.settings().source).rows) == ([], 500)
        away.rename(path)
        renew_copies(job, store)
    assert SECRET.encode() not in store.path.read_bytes()
    assert unpacked() == []


@pytest.mark.parametrize("how", ["removed", "replaced", "discarded"])
def test_an_unpacked_copy_goes_with_the_copy_in_the_project(job, project, data, how):
    projects.embed(job, project, True)
    data.unlink()
    unnamed = projects.save_as(job, project, recovery.new_path()).project
    assert len(unpacked()) == 1
    if how == "removed":
        projects.embed(job, unnamed, False)
    elif how == "replaced":
        projects.create(job, unnamed, Settings(), force=True)
    else:
        projects.discard(job, unnamed, saved=True)
        assert len(unpacked()) == 1
        projects.discard(job, projects.save_as(job, project, unnamed).project)
    assert unpacked() == []
