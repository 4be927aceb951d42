"""A scenario's declaration is all it takes to give it options on the command line and in the API."""

from dataclasses import replace

import pytest

import modelbuilder
from modelbuilder.api.options import missing_options, options_for, settings_from, take_job_options
from modelbuilder.cli.parser import build_parser
from modelbuilder.scenarios import Role
from modelbuilder.scenarios.checking import checked_options
from modelbuilder.scenarios.options import Option
from modelbuilder.scenarios.registry import SCENARIOS, options_of
from tests.support import refused

SHELVES = replace(
    SCENARIOS["regression"],
    name="shelves",
    roles=(
        Role("shelf", "Shelf", "what tells shelves apart", required=True, repeats=True),
        Role("time_column", "Date", "when it was counted"),
        Role("text", "Notes", "a note", repeats=True),
    ),
    options=(
        Option("weeks", "N", "how far ahead, to 100%", int, required=True, minimum=1),
        Option("rounding", "", "how to round", choices=("up", "down"), default="up"),
    ),
    predict_options=(Option("min_stock", "P", "leave out less", float, default=0.5, maximum=1),),
    lacks=("validation", "folds"),
    ignores=(),
)
GIVEN = {"scenario": "shelves", "shelf": ["aisle", "height"], "weeks": 4}


@pytest.fixture(autouse=True)
def registered(monkeypatch):
    monkeypatch.setitem(SCENARIOS, SHELVES.name, SHELVES)


def parsed(line):
    args = build_parser()[0].parse_args(line.split())
    return {name: getattr(args, name) for name in options_of(args.command)}


def test_roles_and_options_go_from_the_command_line_to_the_settings_and_back():
    line = "check a.csv --scenario shelves --shelf aisle --shelf height --weeks 4 --text note --time-column day"
    settings = settings_from(parsed(line))
    assert settings.roles == {"shelf": ["aisle", "height"], "text": ["note"], "time_column": "day"}
    assert (settings.options, settings.columns, settings.validation.method) == ({"weeks": 4}, {}, "auto")
    assert checked_options(SHELVES, SHELVES.options, settings.options) == {"weeks": 4, "rounding": "up"}
    typed = " ".join(f"--{name} {value}" for name, value in options_for(settings.model_dump(exclude_defaults=True)))
    assert settings_from(parsed(f"check a.csv {typed.replace('_', '-')}")) == settings


def test_the_help_says_which_scenario_an_option_is_for(capsys):
    with pytest.raises(SystemExit):
        parsed("train --help")
    assert "how far ahead, to 100% (for shelves)" in capsys.readouterr().out


def test_a_named_scenario_needs_its_own_roles_and_no_label():
    assert [option.flag for option in missing_options({"scenario": "shelves"})] == ["--shelf", "--weeks"]
    assert [option.flag for option in missing_options({})] == ["--label"]
    assert missing_options(GIVEN) == []
    with pytest.raises(TypeError, match="needs shelf and weeks"):
        modelbuilder.train("a.csv", scenario="shelves")


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (GIVEN | {"weeks": 0}, "greater than or equal to 1"),
        (GIVEN | {"rounding": "sideways"}, "'up' or 'down'"),
        (GIVEN | {"label": "stock"}, "It goes with the scenario regression or"),
        (GIVEN | {"folds": 3}, '"folds" cannot be used as an option of shelves'),
        ({"label": "stock", "weeks": 4}, "It goes with the scenario shelves"),
        ({"scenario": "regression", "label": ["stock", "price"]}, "Name one column"),
    ],
)
def test_what_does_not_fit_the_scenario_is_refused(options, said):
    with refused("setting-invalid") as problem:
        settings_from(options)
    assert said in f"{problem[0].message} {problem[0].help}"


def test_another_scenario_forgets_what_only_the_earlier_one_had():
    settings = settings_from({"scenario": "regression", "label": "stock"}, base=settings_from(GIVEN))
    assert (settings.roles, settings.options) == ({"label": "stock"}, {})


def test_options_of_predict_are_checked_against_the_scenario_of_the_run():
    keywords = {"min_stock": 1, "decimal": ","}
    given = take_job_options("predict", keywords)
    assert (keywords, checked_options(SHELVES, SHELVES.predict_options, given)) == ({"decimal": ","}, {"min_stock": 1})
    for scenario, options in ((SHELVES, {"probabilities": True}), (SCENARIOS["regression"], given)):
        with refused("setting-invalid"):
            checked_options(scenario, scenario.predict_options, options)


def test_a_regression_accepts_the_options_of_classes_without_taking_them():
    regression = SCENARIOS["regression"]
    assert settings_from({"scenario": "regression", "balance_classes": True}).training.balance_classes
    assert checked_options(regression, regression.predict_options, {"probabilities": True}) == {}
    for name in ("balance_classes", "probabilities"):
        assert (regression.takes(name), SCENARIOS["classification"].takes(name)) == (False, True)
