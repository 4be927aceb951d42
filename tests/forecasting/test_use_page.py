"""The Use page for a forecast, in the real window."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QComboBox, QLineEdit

import modelbuilder
from modelbuilder.gui.state import Step
from tests.contract.using import assert_alike
from tests.forecasting.sheets import series
from tests.forecasting.test_using import PAST, PLAN
from tests.gui import conftest as gui

open_window, pick, wizard = gui.open_window, gui.pick, gui.wizard  # The fixtures of the window's own tests.


def open_at_use(wizard, project):
    wizard.window.commands.open_project(project)
    wizard.wait(lambda: wizard.state.run)
    wizard.go_to(Step.USE)
    wizard.settle()
    return wizard.page.tab


def editor_at(wizard, table, row, kind):
    middle = table.visualRect(table.cells.index(row, 1)).center()
    QTest.mouseClick(table.viewport(), Qt.MouseButton.LeftButton, pos=middle)
    return wizard.wait(lambda: [each for each in table.findChildren(kind) if each.isVisible()])[0]


def drawn(tab):
    return np.array(tab.chart.figure.series[-1].y)


def saved(wizard, pick, button, path):
    pick(path)
    wizard.click(button)
    wizard.wait(path.exists)
    wizard.settle()
    return pd.read_csv(path, parse_dates=["week"])


def test_what_is_tried_is_drawn_and_saved(ice_cream, wizard, pick, tmp_path):
    tab, usual = open_at_use(wizard, Path(shutil.copy(ice_cream.path, tmp_path))), ice_cream.forecast()
    assert np.allclose(drawn(tab), usual.groupby("week").prediction.sum()) and "a year before" in tab.words.text()
    wizard.choose(tab.series, "Station")
    wizard.settle()
    before = drawn(tab)
    assert np.allclose(before, usual[usual.shop == "Station"].prediction)

    wizard.choose(editor_at(wizard, tab.table, 2, QComboBox), "yes")
    wizard.settle()
    assert drawn(tab)[2] / before[2] == pytest.approx(1.35, abs=0.1) and "Your changes add" in wizard.words()
    plan = PLAN.assign(promotion=PLAN.promotion.mask((PLAN.shop == "Station") & (PLAN.week == "2026-05-11"), "yes"))
    assert_alike(saved(wizard, pick, "Save the forecast…", tmp_path / "tried.csv"), ice_cream.forecast(future=plan))
    wizard.menu("Undo: Change promotion")
    wizard.settle()
    assert np.allclose(drawn(tab), before)

    tab.horizon.setValue(10)
    wizard.card("known-future-missing")
    sheet = saved(wizard, pick, "Save a sheet to fill in…", tmp_path / "plan.csv")
    sheet.fillna("no").to_csv(tmp_path / "plan.csv", index=False)
    wizard.page.take_drop(tmp_path / "plan.csv")
    wizard.wait(lambda: "Future values: plan.csv" in wizard.words() and not wizard.cards())

    new = PAST.tail(4).assign(week="2026-04-27")
    new.to_csv(tmp_path / "new.csv", index=False)
    pick(tmp_path / "new.csv")
    wizard.click("Newer history…")
    wizard.card("history-joined")
    wanted = ice_cream.forecast(new, tmp_path / "plan.csv", horizon=10)
    assert np.allclose(drawn(tab), wanted[wanted.shop == "Station"].prediction)

    new.drop(columns="shop").to_csv(tmp_path / "new.csv", index=False)
    tab.refresh()
    wizard.card("column-not-found")
    assert not tab.save.isVisible()
    wizard.click("Remove")
    wizard.click("Remove")
    wizard.wait(tab.save.isVisible)


def test_a_price_is_typed_and_new_data_trains_again(wizard, pick, tmp_path):
    prices = np.random.default_rng(0).choice([2.0, 2.5, 3.0], 90)
    rows = series(pd.date_range("2024-01-01", periods=90), 1000, price=prices).eval("sales = sales / price")
    rows[:80].to_csv(tmp_path / "days.csv", index=False)
    rows[80:].to_csv(tmp_path / "more.csv", index=False)
    options = {"known": "price", "horizon": 3, "trainers": "statistical", "max_trials": 1, "time": 200}
    tab = open_at_use(
        wizard, modelbuilder.train(tmp_path / "days.csv", "sales", out=tmp_path / "p.mbproj", **options).path
    )
    assert tab.series.isHidden()
    for row, typed in enumerate(("2", "3.0", "dear")):
        QTest.keyClicks(editor_at(wizard, tab.table, row, QLineEdit), f"{typed}\r")
        wizard.settle()
    assert drawn(tab)[:2] == pytest.approx([500, 333], rel=0.1) and "price takes a number" in wizard.words()
    assert [row[1] for row in tab.table.cells.table.rows] == ["2", "3", ""]

    pick(tmp_path / "more.csv")
    wizard.click("Update with new data…")
    wizard.settle()
    wizard.click(next(each for each in wizard.buttons() if each.property("look") == "primary"))
    wizard.wait(lambda: "Updated. Run 1 is kept" in wizard.words())
    wizard.go_to(Step.USE)
    wizard.wait(lambda: tab.table.cells.table.rows[0][:2] == ["2024-03-31", ""])
    assert wizard.dialog is None
