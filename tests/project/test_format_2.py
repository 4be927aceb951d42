"""Format 1 opens whole and is converted only by a change. What a later version saved is refused, and left alone.

window-format-1.mbproj was saved by release 7dd1077 from made-up sales. It keeps a copy of its data and its test data,
and has one run, with row weights and split by shop. Three fixes were then applied, and the Check step was marked done.
"""

import hashlib
import json
import shutil
import sqlite3
from contextlib import closing
from dataclasses import fields
from pathlib import Path

import pytest

import modelbuilder
from modelbuilder.gui.state import Step, StepStatus, WizardState, fingerprint
from modelbuilder.jobs import projects
from modelbuilder.project import file_format
from modelbuilder.project.settings import Settings
from modelbuilder.project.store import ProjectStore
from modelbuilder.runtime.parsing.cells import ColumnRule
from tests.cli import command
from tests.gui.conftest import open_window  # noqa: F401
from tests.support import found, refused

FIXTURES = Path(__file__).parents[1] / "fixtures"


@pytest.fixture
def old(tmp_path):
    (tmp_path / "work").mkdir()
    return Path(shutil.copy(FIXTURES / "window-format-1.mbproj", tmp_path / "work" / "sales.mbproj"))


@pytest.fixture
def converted(job, old):
    projects.rename_run(job, old, 1, "Converted")
    old.with_name("sales.format-1.mbproj").unlink()
    return old


def forge(path, place, value):
    """Set a value, as in "run/trials/0/trainer", and give its row the right checksum."""
    name, *keys = (int(key) if key.isdigit() else key for key in place.split("/"))
    table, column, key = ("runs", "id", 1) if name == "run" else ("documents", "name", name)
    with closing(sqlite3.connect(path)) as sql, sql:
        holder = root = [json.loads(sql.execute(f"SELECT json FROM {table} WHERE {column} = ?", (key,)).fetchone()[0])]
        *way, last = 0, *keys
        for step in way:
            holder = holder[step]
        holder[last] = value
        file_format.put_row(sql, table, key, json.dumps(root[0]))


def on_disk(path):
    return {each.name: (each.read_bytes(), each.stat().st_mtime_ns) for each in path.parent.glob("*.mbproj*")}


def test_columns_get_their_roles_and_the_kept_test_data_is_found(job, old):
    state = projects.open(job, old)
    settings, run = state.settings, state.runs[0]
    assert settings.roles == {"label": "sold", "time_column": "day"}
    assert run.settings.roles == {"label": "sold", "weight": "importance", "group": "shop"}
    assert (settings.columns["shop"].merge_values, run.settings.columns["shop"].merge_values) == (False, None)
    assert Path(settings.sources["test"].path).read_text(encoding="utf-8").count("\n") == 31
    assert run.settings.sources == settings.sources


def test_the_kept_data_and_test_data_outlive_conversion_and_train_again(old):
    with ProjectStore.open(old) as store:
        first = store.run().model()
    assert command.run("runs", "restore", old, 1)["ok"]
    again = command.run("train", old)["model"]
    assert (again["score"], again["test_score"]) == pytest.approx((first.score, first.test_score), rel=0.2)


def test_applied_fixes_still_hold_and_undo_to_the_settings_of_before(job, old):
    state = projects.open(job, old)
    settings = state.settings
    assert [settings.patched(fix["patch"]) for fix in state.view["fixes"]] == [settings] * 3
    for fix in state.view["fixes"]:
        settings = settings.patched(fix["undo"])
    assert settings == state.runs[0].settings


@pytest.mark.parametrize(
    ("released", "now"),
    [
        ({"validation": {"method": "time", "column": None}}, {"roles": {"time_column": None}}),
        ({"validation": {"method": "group", "column": "shop"}}, {"roles": {"group": "shop"}}),
        ({"training": {"weight_column": None}}, {"roles": {"weight": None}}),
        ({"training": {"balance_classes": True}}, {"training": {"balance_classes": True}}),
        ({"columns": {"gone": None}}, {"columns": {"gone": None}}),
    ],
)
def test_the_fixes_of_stored_findings_follow_the_settings(job, old, released, now):
    forge(old, "run/findings/0/fixes/0/patch", released)
    method = {"validation": {"method": released["validation"]["method"]}} if "validation" in released else {}
    assert projects.open(job, old).runs[0].findings[0].fixes[0].patch == method | now


@pytest.mark.parametrize(("seed", "status"), [(0, StepStatus.DONE), (1, StepStatus.STALE)])
def test_the_check_step_stays_done_unless_the_settings_had_changed_since(job, old, seed, status):
    test_data = old.with_name("later.csv")
    test_data.touch()
    choices = {  # The release's token covers the whole path of the test data, so it is made again for this folder.
        "label": "sold",
        "columns": {"shop": {"kind": "category", "merge_values": False}},
        "validation": {"method": "time", "column": "day", "test_source": {"path": str(test_data.resolve())}},
        "training": {"trainers": ["sdca"]},
    }
    forge(old, "view/done/Check", hashlib.sha256(json.dumps(choices, sort_keys=True).encode()).hexdigest()[:16])
    forge(old, "settings/training/seed", seed)
    state = WizardState.reopened(projects.open(job, old))
    assert state.status(Step.CHECK) is status
    assert (state.view["done"]["Check"] == fingerprint(state.settings)) == (status is StepStatus.DONE)


def test_a_mistyped_name_that_the_release_had_saved_is_dropped(job, old):
    for place, value in (("scenario", "regresion"), ("training/metric", "rsme"), ("training/trainers", ["scda"])):
        forge(old, f"settings/{place}", value)
    settings = projects.open(job, old).settings
    assert (settings.scenario, settings.training.metric, settings.training.trainers) == (None, None, None)


@pytest.mark.parametrize(
    ("place", "value"),
    [
        ("settings", [1]),
        ("settings", {}),
        ("settings/validation", "often"),
        ("settings/columns", {"shop": 3}),
        ("settings/colour", "red"),
        ("view", 7),
        ("view/done", []),
        ("view/fixes/0/undo", None),
        ("run", None),
        ("run/classes", 2),
        ("run/findings", [{"fixes": "none"}]),
        ("run/metric", "luck"),
        ("run/trials", []),
    ],
)
def test_nonsense_under_a_right_checksum_is_damage(job, old, place, value):
    forge(old, place, value)
    before = on_disk(old)
    for attempt in (lambda: projects.show(job, old), lambda: projects.save(job, old, Settings())):
        with refused("project-damaged"):
            attempt()
    assert on_disk(old) == before


def test_commands_that_change_nothing_leave_format_1_alone(old, tmp_path):
    before, rows = on_disk(old), tmp_path / "new.csv"
    rows.write_text("day,shop,size\n2024-06-01,Shop A,3\n", encoding="utf-8")
    command.run("show", old)
    command.run("predict", old, rows, "--out", tmp_path / "out.csv")
    command.run("export", old, "--format", "onnx", "--out", tmp_path / "model")
    command.run("report", old, "--out", tmp_path / "report.html")
    command.run("copy", old, "--out", tmp_path / "copy.mbproj")
    command.run("runs", "rename", old, 1, "Run 1")
    for refusal in (
        ("runs", "delete", old, 9),
        ("choose", old, "--model", "trial-9"),
        ("train", old, "--metric", "auc"),
    ):
        assert not command.run(*refusal, status=(1, 2))["ok"]
    assert on_disk(old) == before


def test_the_window_converts_at_the_first_change_and_not_while_paging(open_window, old):  # noqa: F811
    before, wizard = on_disk(old), open_window()
    wizard.window.commands.open_project(old)
    wizard.wait(lambda: wizard.state.project == old)
    for step in Step:
        wizard.go_to(step)
        wizard.settle()
    assert on_disk(old) == before
    wizard.session.edit({"training": {"seed": 7}}, "Seed")
    wizard.settle()
    with ProjectStore.open(old) as store:
        assert (store.settings().training.seed, store.document("view")["step"]) == (7, wizard.state.step)
    wizard.card("project-upgraded")


def test_saving_the_same_settings_is_no_change_where_the_data_has_moved_beside_the_project(job, tmp_path):
    path = Path(shutil.copy(FIXTURES / "format-1" / "classification.mbproj", tmp_path))
    forge(path, "settings/source/path", "../elsewhere/moved.csv")
    path.with_name("moved.csv").write_text("a,b\n1,2\n", encoding="utf-8")
    before = on_disk(path)
    projects.save(job, path, projects.open(job, path).settings, {"step": "Use"})
    assert on_disk(path) == before


def test_the_first_change_keeps_the_original_and_says_so(job, old):
    with closing(sqlite3.connect(old)) as sql:
        original = list(sql.iterdump())
    assert projects.rename_run(job, old, 1, "Mine").runs[0].name == "Mine"
    assert "sales.format-1.mbproj" in found(job.diagnostics, "project-upgraded").message
    with closing(sqlite3.connect(old.with_name("sales.format-1.mbproj"))) as sql:
        assert (list(sql.iterdump()), sql.execute("PRAGMA user_version").fetchone()) == (original, (1,))


def test_two_writers_of_one_old_file_convert_it_once_and_keep_both_changes(old):
    with ProjectStore.open(old, write=True) as first, ProjectStore.open(old, write=True) as second:
        first.save_settings(first.settings().patched({"training": {"seed": 7}}))
        second.save_run(second.run().model_copy(update={"name": "Second"}))
        assert (second.settings().training.seed, first.run().name) == (7, "Second")
    assert sorted(on_disk(old)) == ["sales.format-1.mbproj", "sales.mbproj"]


@pytest.mark.parametrize(
    ("place", "value", "name"),
    [
        ("settings/colour", "red", "colour"),
        ("settings/training/patience", 3, "patience"),
        ("settings/validation/method", "by-moon", "by-moon"),
        ("settings/columns/shop/kind", "smell", "smell"),
        ("settings/roles/witness", "shop", "witness"),
        ("settings/options/warp", 9, "warp"),
        ("settings/sources/almanac", {"path": "./a.csv"}, "almanac"),
        ("settings/scenario", "divination", "divination"),
        ("settings/training/metric", "luck", "luck"),
        ("settings/training/trainers", ["sdca", "oracle"], "oracle"),
        ("run", {"scenario": "divination"}, "divination"),
        ("run/notes", "mine", "notes"),
        ("run/metric", "luck", "luck"),
        ("run/status", "paused", "paused"),
        ("run/settings/options/warp", 9, "warp"),
        ("run/trials/0/trainer", "oracle", "oracle"),
        ("run/trials/0/energy", 1.5, "energy"),
        ("run/models/0/stacked", True, "stacked"),
        ("run/findings/0/link", "here", "link"),
        ("run/columns/0/time_zone", "UTC", "time_zone"),
        ("run/label_rule/kind", "smell", "smell"),
    ],
)
def test_what_only_a_later_version_knows_is_named_and_never_dropped(job, converted, project, place, value, name):
    forge(converted, place, value)
    before = on_disk(converted)
    for attempt in (
        lambda: ProjectStore.open(converted),
        lambda: modelbuilder.load(converted),
        lambda: projects.save(job, converted, Settings()),
        lambda: projects.save_as(job, project, converted, force=True),
    ):
        with refused("project-newer") as caught:
            attempt()
        assert f'"{name}"' in caught[0].message and "Update Model Builder" in caught[0].help
    assert on_disk(converted) == before


def test_the_commands_and_the_window_say_that_a_later_version_saved_it(open_window, converted, data):  # noqa: F811
    forge(converted, "run/trials/0/trainer", "oracle")
    before, out = on_disk(converted), data.with_name("out")
    for words in (
        ("show", converted),
        ("train", converted),
        ("predict", converted, data, "--out", out.with_suffix(".csv")),
        ("export", converted, "--format", "onnx", "--out", out),
        ("report", converted, "--out", out.with_suffix(".html")),
        ("runs", "compact", converted),
        ("train", data, "--label", "price", "--out", converted, "--force"),
    ):
        found(command.run(*words, status=1)["diagnostics"], "project-newer")
    wizard = open_window()
    wizard.window.commands.open_project(converted)
    wizard.card("project-newer")
    assert on_disk(converted) == before


def test_the_format_lists_the_fields_of_a_column_rule():
    assert {field.name for field in fields(ColumnRule)} == file_format.COLUMN_RULE_FIELDS
