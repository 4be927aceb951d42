"""Declares forecasting."""

from collections.abc import Mapping
from typing import Any

from modelbuilder.scenarios import Role, Scenario
from modelbuilder.scenarios.commands import Command
from modelbuilder.scenarios.description import Description
from modelbuilder.scenarios.exports import PYTHON, SERVICE
from modelbuilder.scenarios.metrics import Metric
from modelbuilder.scenarios.options import CLEANING, VALIDATION, Option
from modelbuilder.scenarios.use_tabs import PAGE, UseTab
from modelbuilder.tasks.forecasting.views import EVALUATED, VIEWS

_HERE = __package__
MOST_PERIODS_AHEAD = 1000
_HORIZON = Option(
    "horizon", "N", "how many periods to forecast", int, title="Periods ahead", minimum=1, maximum=MOST_PERIODS_AHEAD
)
_PERIODS = {each: each.capitalize() for each in ("hour", "day", "week", "month", "quarter", "year")}
_COMBINING = {"sum": "Are added up", "mean": "Are averaged", "last": "Give their last value"}
_GAPS = {"zero": "Counts as zero", "unknown": "Is unknown"}


def _one_of(name: str, help: str, title: str, words: Mapping[str, str], advanced: bool = True) -> Option:
    return Option(name, "", help, choices=tuple(words), title=title, words=words, advanced=advanced)


_READING = (
    _one_of("period", "what the rows are combined into", "Period", _PERIODS, advanced=False),
    _one_of("combine", "what a period makes of its rows", "The rows in a period", _COMBINING),
    _one_of("gaps", "what a period with no row stands for", "A period with no row", _GAPS),
    Option(
        "holidays",
        "COUNTRY",
        "learn from its public holidays: US, Germany or DE-BY",
        title="Public holidays of",
        words={None: "A country, such as US"},
        advanced=True,
    ),
)
_JOINS = ("join", "join_on", "join_before", "join_rows")
_FORECASTER = Option(
    "forecaster",
    "NAME",
    "a pretrained Chronos-Bolt or Chronos-2 model: its name on the Hugging Face hub, or a folder",
    place="training.forecaster",
    title="Pretrained forecaster (hub name or folder)",
)
_FOR_TABLES = ("text", "ignore", "keep", "balance_classes", "encoder", "keep_tags", "drop_tags", "rename_class")
_DIRECTIONS = ("increasing", "decreasing", "either_way")
_PACKAGE = "Install it with pip and give predict() a history, or forecast from a file with its script."
_AS_USUAL = Option("as_usual", "", "take a known column that has no future values to be as usual", bool)
_FORECAST = Command(
    "forecast",
    "forecast the periods after a history",
    tables=(
        Option("history", "DATA", "the whole sheet again, or only its new rows (default: the history in the project)"),
        Option("future", "DATA", "the known columns' values in the periods ahead"),
    ),
    options=(
        _HORIZON._replace(help="how many periods (default: as in training)"),
        Option("future_sheet", "", "write the blank sheet to fill in for --future, and no forecast", bool),
        _AS_USUAL,
        Option("total", "", "write the total of the series, with a range of its own", bool),
        Option("total_by", "COLUMN", "write a total for each value of this series column", repeats=True),
    ),
    in_exports="The data is the whole history, laid out as in training: the package holds none. The future of any "
    "known columns goes in later rows with no value to forecast, or in a table of its own.",
)


def _described(details: Mapping[str, Any]) -> Description:
    span, count, layout = details["span"], details["series"], details["layout"]
    history, ahead = (
        f"{span['periods']} from {span['first']} to {span['last']}",
        f"{details['horizon']:,} {span['ahead']}",
    )
    fields = {"series": count, "horizon": details["horizon"], "period": layout["calendar"]["period"]}
    fields |= {"combine": layout["combine"]}
    facts = [("Series", f"{count:,}"), ("History", history), ("Ahead", ahead)]
    return Description(fields, facts, f"as {count:,} series of {history}, to forecast {ahead}")


FORECASTING = Scenario(
    name="forecasting",
    title="Forecast a series",
    question="What will {label} be next?",
    summary="Sales, visits or demand: the next periods, from the earlier ones.",
    icon="mdi6.chart-timeline-variant",
    task=f"{_HERE}.task:ForecastTask",
    target=f"{_HERE}.target:ForecastTarget",
    evaluated=EVALUATED,
    roles=(
        Role("label", "Column to forecast", "the column to forecast", suggested=True, kind="number"),
        Role("time_column", "Dates", "the day or month of each row", suggested=True, kind="date"),
        Role("series", "A forecast for each", "what tells one series from another", repeats=True, kind="category"),
        Role("known", "Known in advance", "a column whose future is known, such as a price", repeats=True),
    ),
    options=(_HORIZON, *_READING, _FORECASTER),
    hint=f"{_HERE}.reading.suggesting:hint",
    sketch=f"{_HERE}.reading.suggesting:sketch",
    implied_by=("horizon",),
    predict_options=(_HORIZON,),
    command=_FORECAST,
    use_tabs=(UseTab("Forecast", f"{PAGE}.forecast.tab:ForecastTab", "data"),),
    use_purpose="See what comes next, try other plans, and save the forecast.",
    export_formats=(PYTHON._replace(summary=_PACKAGE), SERVICE),
    export_privacy="An export holds no history and names no series: give it the history each time. It comes with a "
    "model card. There is no ONNX form, since some methods are fitted to each series as it is forecast.",
    trainers={
        "naive": f"{_HERE}.trainers.naive:SPEC",
        "statistical": f"{_HERE}.trainers.statistical:SPEC",
        "lag-trees": f"{_HERE}.trainers.lag_trees.spec:SPEC",
        "pretrained": f"{_HERE}.trainers.pretrained.spec:SPEC",
    },
    metrics=(
        Metric(
            "mase",
            "Scaled error (MASE)",
            "The average error, as a multiple of how much its series usually changes from season to season. It lets "
            "small and large series count alike.",
            "Its scaled error is {score}; repeating the past scores {baseline}.",
            absolute_error=True,
        ),
        Metric(
            "rmse",
            "Error (RMSE)",
            "How far forecasts are from the truth, with large misses counting extra.",
            "Off by {score}; repeating the past is off by {baseline}.",
        ),
    ),
    views=VIEWS,
    default_seconds=30,
    describe_data=lambda data: _described(data.details),
    describe_run=lambda run: _described(run.details),
    lacks=(*_FOR_TABLES, *_DIRECTIONS, *_JOINS, *(option.name for option in (*CLEANING, *VALIDATION))),
)
SCENARIOS = (FORECASTING,)
