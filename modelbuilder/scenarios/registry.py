"""The scenarios that the app offers. A folder under `tasks` is registered by one line here."""

from collections.abc import Iterable
from importlib import import_module
from typing import NamedTuple

from modelbuilder.scenarios import Scenario, options
from modelbuilder.scenarios.metrics import Metric
from modelbuilder.scenarios.options import Option

TASK_FOLDERS = [
    "table",
]

SCENARIOS: dict[str, Scenario] = {}
METRICS: dict[str, Metric] = {}
TRAINERS: dict[str, str] = {}


class OptionGroup(NamedTuple):
    """The options under one heading of the help and the manual, and the commands that have them."""

    title: str
    commands: tuple[str, ...]
    options: list[Option]


def register(folder: str) -> None:
    """Offer the scenarios that `tasks/FOLDER/scenarios.py` declares, with their metrics and trainers."""
    for scenario in import_module(f"modelbuilder.tasks.{folder}.scenarios").SCENARIOS:
        SCENARIOS[scenario.name] = scenario
        METRICS.update((metric.name, metric) for metric in scenario.metrics)
        TRAINERS.update(scenario.trainers)


def scenario_or_default(name: str | None) -> Scenario:
    """Return the scenario of this name. The first one stands in for whichever will be suggested from the data."""
    return SCENARIOS[name or next(iter(SCENARIOS))]


def option_groups() -> list[OptionGroup]:
    """Return the options of all scenarios, with each name once."""
    scenarios, training = SCENARIOS.values(), ("check", "train")
    roles = _merged(role.option for scenario in scenarios for role in scenario.roles)
    own = _merged(option for scenario in scenarios for option in scenario.options)
    predicting = _merged(option for scenario in scenarios for option in scenario.predict_options)
    splits = [role for role in roles if role.name in options.SPLIT_ROLES.values()]
    inputs = [role for role in roles if role not in splits] + _shared(options.INPUTS) + own
    return [
        OptionGroup("what to predict, and from what", training, inputs),
        OptionGroup("rows to leave out of training", training, options.CLEANING),
        OptionGroup("training", ("train",), _shared(options.TRAINING)),
        OptionGroup("validation", training, options.VALIDATION + splits),
        OptionGroup("predicting", ("predict",), predicting),
        OptionGroup("reading (default: detected)", ("inspect", *training, "predict"), options.READING),
        OptionGroup("reading one column", ("inspect", *training), options.COLUMN_READING),
    ]


def options_of(command: str) -> dict[str, Option]:
    return {option.name: option for group in option_groups() if command in group.commands for option in group.options}


def _shared(declared: list[Option]) -> list[Option]:
    """Fill in the lists of what is registered."""
    listed = {"scenarios": ", ".join(SCENARIOS), "metrics": ", ".join(METRICS), "trainers": ",".join(TRAINERS)}
    return [option._replace(help=option.help.format(**listed)) for option in declared]


def _merged(declared: Iterable[Option]) -> list[Option]:
    """Return the first declaration of each name that is not shared. It repeats if it does so in any scenario."""
    merged: dict[str, Option] = {}
    default = scenario_or_default(None)
    for option in declared:
        first = merged.get(option.name, option)
        if option.name not in (*merged, *default.ignores) and not default.takes(option.name):
            takers = ", ".join(name for name, scenario in SCENARIOS.items() if scenario.takes(option.name))
            first = option._replace(help=f"{option.help} (for {takers})")
        merged[option.name] = first._replace(repeats=first.repeats or option.repeats)
    return [option for name, option in merged.items() if name not in options.SHARED]


for _folder in TASK_FOLDERS:
    register(_folder)
