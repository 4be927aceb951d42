"""Forecasting is suggested only where it is plain, and the window then draws the series before training."""

import numpy as np
import pandas as pd
import pytest

from modelbuilder.api.options import settings_from
from modelbuilder.gui.state import Step
from modelbuilder.jobs.data import suggest
from tests.forecasting.sheets import JOB, series, transactions
from tests.gui import conftest as gui

open_window, pick, wizard = gui.open_window, gui.pick, gui.wizard  # The fixtures of the window's own tests.

WEEKS = pd.date_range("2021-01-04", periods=104, freq="7D")
SHOPS = pd.concat(series(WEEKS, level, shop=shop) for shop, level in (("<b>Pier</b>", 50), ("Station", 200)))
RAIN = np.random.default_rng(1).random(104).round(2)


@pytest.mark.parametrize(
    ("frame", "options", "scenario", "is_offered"),
    [
        (SHOPS, {}, "forecasting", True),
        (SHOPS.pivot(index="shop", columns="date", values="sales").reset_index(), {}, "forecasting", True),
        (series(WEEKS, rain=RAIN).assign(sales=lambda rows: rows["sales"][:100]), {}, "forecasting", True),
        (SHOPS, {"label": "sales"}, "regression", True),
        (series(WEEKS, rain=RAIN), {}, "regression", True),
        (transactions("2024-01-01", 60).assign(basket=lambda rows: rows.index % 17), {}, "regression", True),
        (transactions("2024-01-01", 60).rename(columns={"sales": "price"}), {}, "regression", False),
    ],
)
def test_an_ordinary_table_with_dates_keeps_its_scenario(tmp_path, frame, options, scenario, is_offered):
    frame.to_csv(tmp_path / "data.csv", index=False)
    suggested = suggest(JOB, settings_from(options, tmp_path / "data.csv"))
    assert (suggested.scenario, "forecasting" in suggested.offers) == (scenario, is_offered)


def test_the_window_suggests_everything_and_draws_the_series(wizard, tmp_path):
    SHOPS.to_csv(tmp_path / "shops.csv", index=False)
    wizard.load(tmp_path / "shops.csv")
    wizard.next()
    wizard.settle()
    page, form = wizard.page, wizard.page.form
    shown = [page.fields[name].currentText() for name in ("label", "time_column", "series", "period")]
    assert shown == ["sales", "date", "shop", "Week"] and not page.fields["combine"].isVisible()
    assert page.hint.text() == "Forecast 13 weeks, 2023-01-02 to 2023-03-27, for 2 series"
    assert form.chart.figure.series[0].y == SHOPS.groupby("date")["sales"].sum().tolist()
    wizard.choose(form.menu, "<b>Pier</b>")
    wizard.settle()
    assert form.chart.figure.series[0].y == SHOPS["sales"][:104].tolist()

    wizard.choose(page.fields["period"], "Day")
    assert wizard.card("period-too-short") and not (form.chart.isVisible() or page.primary.isEnabled())
    wizard.choose(page.fields["period"], "Month")
    wizard.choose(page.fields["series"], "Remove shop")
    wizard.settle()
    assert page.hint.text() == "Forecast 6 months, January 2023 to June 2023"
    wizard.next()
    assert wizard.state.step is Step.CHECK and wizard.card("series-not-named")
    wizard.click("Forecast each")
    wizard.wait(lambda: "as 2 series of months" in wizard.words())

    wizard.go_to(Step.SCENARIO)
    wizard.click("Predict a number")
    wizard.settle()
    assert page.form is None and not wizard.buttons("More options") and page.hint.text() == 'Predict "sales"'
