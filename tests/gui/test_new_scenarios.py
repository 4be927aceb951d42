"""A scenario that is only declared works in the window, which was not changed for it."""

import os
from pathlib import Path

import pytest
from PySide6.QtTest import QTest

from modelbuilder.gui.state import Step, StepStatus
from modelbuilder.project.settings import Settings
from modelbuilder.project.source import Source
from modelbuilder.scenarios.registry import SCENARIOS
from tests.cli.command import write_table
from tests.gui.driver import QUICKLY
from tests.gui.made_up import MADE_UP


@pytest.fixture
def wizard(open_window, monkeypatch, tmp_path):
    for name, scenario in MADE_UP.items():
        monkeypatch.setitem(SCENARIOS, name, scenario)
    (tmp_path / "sitecustomize.py").write_text("from tests.gui import made_up\nmade_up.register()\n")
    monkeypatch.setenv("PYTHONPATH", f"{tmp_path}{os.pathsep}{Path(__file__).parents[2]}", prepend=os.pathsep)
    return open_window()


@pytest.fixture
def sales(tmp_path):
    rows = [[day, f"shop {day % 3}", "ab"[day % 2], day * 7 % 11, 3 * day + day * 5 % 13] for day in range(120)]
    return write_table(tmp_path / "sales.csv", [["day", "shop", "item", "rain", "sales"], *rows])


def set_up_series(wizard, sales):
    wizard.load(sales)
    wizard.next()
    wizard.settle()
    wizard.choose_kind("Look ahead")
    wizard.settle()
    page = wizard.page
    assert page.hint.text() == 'Choose "Time" and "Steps ahead"' and not page.primary.isEnabled()
    assert wizard.state.lock_reason(Step.CHECK) == 'Choose "Time" first'
    wizard.choose(page.fields["time_column"], "day")
    for entry in ("Add shop", "Add item", "Remove shop"):
        wizard.choose(page.fields["series"], entry)
    assert wizard.state.status(Step.TRAIN) is StepStatus.LOCKED
    page.fields["horizon"].setValue(7)
    wizard.choose(page.fields["period"], "week")
    return page


def test_roles_and_options_of_its_own_from_data_to_export(wizard, sales, pick, tmp_path):
    page = set_up_series(wizard, sales)
    assert len(page.tiles) == len(SCENARIOS) and page.scroller.verticalScrollBar().maximum() == 0
    assert page.fields["series"].currentText() == "item" and page.fields["damping"].text() == "0.9"
    page.table.selectRow(3)
    page.table.selectRow(4)
    settings = wizard.state.settings
    assert (settings.scenario, settings.options) == ("series", {"horizon": 7, "period": "week"})
    assert settings.roles == {"label": "sales", "time_column": "day", "series": ["item"]}
    wizard.session.edit({"training": QUICKLY}, "Hurry")
    wizard.next()
    wizard.wait(lambda: "120 rows will be used." in wizard.words())
    wizard.next()

    wizard.click("Advanced")
    advanced = wizard.page.advanced
    assert (list(advanced.trainers), list(advanced.roles), advanced.aim.count()) == (["sdca"], ["mood"], 2)
    assert not any(each.isVisible() for each in (advanced.test_file, advanced.split_column, advanced.balance))
    wizard.train()
    wizard.next()
    assert [kind.title for kind in wizard.page.kinds] == ["Can I trust this?", "Models", "Errors"]
    wizard.next()
    wizard.settle()
    assert wizard.page.tab.isVisible() and not wizard.page.bar.isVisible()
    assert "Columns needed: sales, day, item" in wizard.words() and not wizard.page.tab.probabilities.isVisible()
    wizard.page.take_drop(sales)
    QTest.keyClicks(wizard.page.tab.fields["reach"], "11\r")
    pick(tmp_path / "scored.csv")
    wizard.click("Score and save…")
    assert "reach" in wizard.card("setting-invalid").diagnostic.message
    wizard.page.tab.fields["reach"].selectAll()
    QTest.keyClicks(wizard.page.tab.fields["reach"], "2\r")
    assert "An option has changed since it was scored." in wizard.words() and wizard.cards() == []
    wizard.next()
    assert list(wizard.page.tiles) == ["python"]
    pick(tmp_path)
    wizard.click("Export…")
    wizard.settle()
    assert "Exported and verified" in wizard.words()


def test_another_scenario_drops_the_choices_that_it_does_not_have(wizard, sales):
    damping = set_up_series(wizard, sales).fields["damping"]
    damping.selectAll()
    QTest.keyClicks(damping, "0.5\r")
    before = wizard.state.settings
    assert before.options["damping"] == "0.5"
    wizard.choose_kind("Predict a number")
    assert (wizard.state.settings.options, list(wizard.state.settings.roles)) == ({}, ["label", "time_column"])
    assert wizard.page.fields == {}
    wizard.menu("Undo")
    assert wizard.state.settings == before and wizard.page.fields["horizon"].value() == 7


def test_data_that_is_no_table_and_has_no_label(wizard, tmp_path):
    (tmp_path / "photos").mkdir()
    for number in range(3):
        (tmp_path / "photos" / f"{number}.scan").write_bytes(b"\x89PNG\r\n\x1a\n" + bytes(range(200)))
    wizard.load(tmp_path / "photos")
    assert wizard.state.data_failed
    wizard.next()
    wizard.settle()
    assert [name for name, tile in wizard.page.tiles.items() if tile.isVisible()] == ["object-detection", "pictures"]
    wizard.click("Count things in scans")
    assert not wizard.page.table.isVisible() and wizard.cards() == []
    wizard.next()
    wizard.wait(lambda: "3 rows will be used, with 2 kinds of thing. No problem was found." in wizard.words())
    wizard.next()
    assert "Ready to learn from 3 rows" in wizard.words() and wizard.page.primary.isEnabled()
    assert wizard.state.settings.roles == {} and wizard.state.status(Step.DATA) is StepStatus.DONE
    wizard.go_to(Step.DATA)
    assert wizard.cards() == []


def test_data_that_is_no_table_is_seen_to_change(wizard, trained, tmp_path):
    (tmp_path / "photos").mkdir()
    (tmp_path / "photos" / "0.scan").write_bytes(b"\x89PNG")
    wizard.window.commands.open_project(trained)
    wizard.wait(lambda: wizard.state.run)
    wizard.go_to(Step.EXPORT)
    wizard.state.trust(source := Source(path=str(tmp_path / "photos")))
    wizard.session.edit(Settings(source=source, scenario="pictures"), "Choose pictures")
    run = wizard.state.run
    run.settings, run.data_hash = wizard.state.settings, "1 picture"
    wizard.wait(lambda: wizard.state.data_hash)
    assert wizard.window.banner.isHidden()
    (tmp_path / "photos" / "1.scan").write_bytes(b"\x89PNG")
    wizard.window.data.notice_changes()
    wizard.wait(wizard.window.banner.isVisible)
    assert wizard.window.data.problem().code == "data-changed" and "Columns that are gone" not in wizard.words()


def test_a_run_with_no_label_and_no_columns_is_used_on_a_folder(wizard, trained, pick, tmp_path):
    wizard.window.commands.open_project(trained)
    wizard.wait(lambda: wizard.state.run)
    run = wizard.state.run
    run.scenario, run.label, run.columns = "pictures", "", []
    wizard.go_to(Step.USE)
    assert "Columns needed" not in wizard.words()
    pick(tmp_path)
    wizard.click("Choose a folder…")
    assert tmp_path.name in wizard.words() and wizard.page.tab.start.isEnabled()
