"""Nothing that is done to a project file, or beside it, loses what was saved."""

import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import textwrap
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from modelbuilder.jobs import projects
from modelbuilder.project import database, file_format
from modelbuilder.project.lock import ProjectLock, in_use
from modelbuilder.project.settings import Settings
from modelbuilder.project.store import ProjectStore
from tests.support import found, refused

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX limits and accounts")
PRELUDE = """
import os, sys
from pathlib import Path
import numpy as np
from modelbuilder.diagnostics import Error
from modelbuilder.project.lock import ProjectLock
from modelbuilder.project.store import ProjectStore
path = Path(sys.argv[1])
def attempt(action):
    try:
        action()
        print("ok")
    except Error as error:
        print(error.diagnostics[0].code)
def add_weights():
    with ProjectStore.open(path, write=True) as store:
        store.save_run(store.run().model_copy(update={"name": "new"}), {"weights/1": {"w": np.arange(2e6)}})
"""


@contextmanager
def child(script, path, **variables):
    command = [sys.executable, "-u", "-c", PRELUDE + textwrap.dedent(script), str(path)]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, **pipes, encoding="utf-8", env=os.environ | variables) as process:
        try:
            yield process
        finally:
            process.kill()


def alter(path, script):
    with closing(sqlite3.connect(path)) as sql:
        sql.executescript(script)


def forge(path, *row):
    with closing(sqlite3.connect(path)) as sql, sql:
        file_format.put_row(sql, *row)


def overwrite_middle(path):
    content = path.read_bytes()
    path.write_bytes(content[:60_000] + b"\xff" * 20_000 + content[80_000:])


def another_database(path):
    path.unlink()
    alter(path, "CREATE TABLE notes (text)")


SPOILERS = {
    "newer": (lambda path: alter(path, "PRAGMA user_version = 99"), "project-newer"),
    "cut short": (lambda path: path.write_bytes(path.read_bytes()[:100_000]), "project-damaged"),
    "overwritten": (overwrite_middle, "project-damaged"),
    "text": (lambda path: path.write_bytes(b"a,b\n1,2\n"), "project-damaged"),
    "another database": (another_database, "project-damaged"),
    "a table gone": (lambda path: alter(path, "DROP TABLE arrays"), "project-damaged"),
    "a trigger": (
        lambda path: alter(path, "CREATE TRIGGER t AFTER INSERT ON documents BEGIN DELETE FROM runs; END"),
        "project-damaged",
    ),
    "one digit": (lambda path: alter(path, "UPDATE runs SET json = replace(json, '0.5', '0.6')"), "project-damaged"),
    "a renamed array": (lambda path: alter(path, "UPDATE arrays SET name = 'x' WHERE rowid = 1"), "project-damaged"),
    "a forged run": (lambda path: forge(path, "runs", 1, '{"id": 1'), "project-damaged"),
    "forged settings": (lambda path: forge(path, "documents", "settings", "[1]"), "project-damaged"),
}


@pytest.mark.parametrize("spoiler", SPOILERS)
def test_newer_damaged_and_foreign_files_are_never_written_to(job, project, spoiler):
    sound = shutil.copy(project, project.with_name("sound.mbproj"))
    spoil, code = SPOILERS[spoiler]
    spoil(project)
    before = project.read_bytes()
    for attempt in (
        lambda: projects.open(job, project),
        lambda: projects.show(job, project),
        lambda: projects.save(job, project, Settings()),
        lambda: projects.create(job, project, Settings(), force=True),
        lambda: projects.save_as(job, sound, project, force=True),
    ):
        with refused(code), ProjectLock(project):
            attempt()
    assert project.read_bytes() == before
    assert len(list(project.parent.iterdir())) == 3


def test_one_flipped_bit_in_the_weights_is_noticed(project):
    with ProjectStore.open(project) as store:
        needle = store.arrays(1, "weights/2")["w"][5000:5002].tobytes()
    content = bytearray(project.read_bytes())
    content[content.index(needle)] ^= 1
    project.write_bytes(content)
    with ProjectStore.open(project) as store, refused("project-damaged"):
        store.arrays(1, "weights/2")


def test_a_missing_project_is_not_created(job, tmp_path):
    with refused("file-not-found"), ProjectLock(tmp_path / "absent.mbproj"):
        projects.save(job, tmp_path / "absent.mbproj", Settings())
    assert list(tmp_path.iterdir()) == []


def test_an_older_format_is_read_in_place_and_backed_up_before_its_first_change(job, project, monkeypatch):
    step = ("CREATE TABLE notes (text TEXT)", "UPDATE runs SET json = json_set(json, '$.name', 'Converted')")
    monkeypatch.setattr(file_format, "MIGRATIONS", [*file_format.MIGRATIONS, step])
    before = project.read_bytes()
    state = projects.open(job, project)
    assert (state.runs[0].name, project.read_bytes()) == ("Converted", before)

    projects.save(job, project, state.settings.patched({"training": {"seed": 7}}))
    backup = project.with_name(f"homes.format-{len(file_format.MIGRATIONS) - 1}.mbproj")
    assert backup.name in found(job.diagnostics, "project-upgraded").message
    assert projects.open(job, project).runs[0].name == "Converted"
    monkeypatch.undo()
    assert projects.open(job, backup).runs[0].name == "Run 1"
    with refused("project-newer"):
        projects.open(job, project)


def test_a_migration_that_fails_changes_nothing(job, project, monkeypatch):
    monkeypatch.setattr(file_format, "MIGRATIONS", [*file_format.MIGRATIONS, ("DELETE FROM runs", "DROP TABLE absent")])
    before = project.read_bytes()
    with refused("project-damaged"):
        projects.save(job, project, Settings())
    assert project.read_bytes() == before
    assert list(project.parent.glob("*.mbproj")) == [project]


def test_the_second_writer_is_refused_until_the_first_dies(job, project, tmp_path):
    unborn = project.with_name("unborn.mbproj")
    script = """
        with ProjectLock(path), ProjectLock(path.with_name("unborn.mbproj")):
            print("held")
            input()
    """
    with child(script, project) as holder:
        assert holder.stdout.readline() == "held\n"
        for path in (project, unborn, project.parent / "data" / ".." / project.name):
            with refused("project-in-use"):
                ProjectLock(path).acquire()
        with child("attempt(ProjectLock(path).acquire)", project, MODELBUILDER_HOME=str(tmp_path)) as another_account:
            assert another_account.stdout.read() == "project-in-use\n"
        assert projects.rename_run(job, project, 1, "By a worker").runs[0].name == "By a worker"
        assert sorted(path.name for path in project.parent.iterdir()) == ["data", "homes.mbproj"]
    assert not in_use(project)
    assert not in_use(unborn)


def test_a_lock_also_holds_within_one_process(project):
    with ProjectLock(project):
        assert in_use(project)
        assert in_use(project)
        assert not in_use(project.with_name("other.mbproj"))
    assert not in_use(project)


def test_a_writer_that_never_lets_go_is_reported(job, project, monkeypatch):
    monkeypatch.setattr(database, "BUSY_SECONDS", 0.05)
    with ProjectStore.open(project, write=True) as other, other.transaction(write=True):
        with refused("project-in-use"):
            projects.save(job, project, Settings())
        with refused("project-in-use"):
            projects.create(job, project, Settings(), force=True)


@pytest.fixture
def killed_mid_write(project):
    before = project.read_bytes()
    script = """
        with ProjectStore.open(path, write=True) as store, store.transaction(write=True):
            store.save_run(store.run().model_copy(update={"name": "new"}), {"weights/1": {"w": np.arange(2e6)}})
            print("half done")
            input()
    """
    with child(script, project) as writer:
        assert writer.stdout.readline() == "half done\n"
    assert project.read_bytes() != before
    assert Path(f"{project}-journal").exists()
    return before


def test_a_reader_rolls_back_what_a_killed_writer_left(job, project, killed_mid_write):
    assert projects.open(job, project).runs[0].name == "Run 1"
    assert project.read_bytes() == killed_mid_write
    assert not Path(f"{project}-journal").exists()


def test_an_orphaned_journal_is_not_played_into_a_new_project(job, project, killed_mid_write):
    project.unlink()
    assert projects.create(job, project, Settings(roles={"label": "new"})).settings.label == "new"
    assert projects.open(job, project).runs == []


@posix_only
def test_a_full_disk_leaves_the_last_saved_state(project):
    script = """
        import resource
        def limit(size):
            resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))
        limit(path.stat().st_size + 50_000)
        attempt(add_weights)
        limit(10_000)
        with ProjectStore.open(path) as store:
            attempt(lambda: store.save_as(path.with_name("copy.mbproj")))
            attempt(lambda: ProjectStore.create(path.with_name("new.mbproj"), store.settings()))
            attempt(lambda: ProjectStore.create(path, store.settings(), force=True))
    """
    before = project.read_bytes()
    with child(script, project) as writer:
        assert writer.stdout.read().split() == ["write-failed"] * 4
    assert project.read_bytes() == before
    assert sorted(path.name for path in project.parent.iterdir()) == ["data", "homes.mbproj"]


@posix_only
@pytest.mark.parametrize(
    ("mode", "outcomes"), [(0o666, "ok write-failed"), (0o444, "ok write-failed"), (0, "file-unreadable " * 2)]
)
def test_a_read_only_folder_can_be_read_and_is_left_alone(project, mode, outcomes):
    script = """
        if os.getuid() == 0:
            os.setuid(65534)
        with ProjectLock(path):
            attempt(lambda: ProjectStore.open(path).arrays(1, "weights/1")["w"])
            attempt(add_weights)
    """
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(shutil.copy(project, folder))
        copy.chmod(mode)
        copy.parent.chmod(0o555)
        with child(script, copy) as writer:
            assert writer.stdout.read().split() == outcomes.split()
        copy.chmod(0o444)
        assert copy.read_bytes() == project.read_bytes()
