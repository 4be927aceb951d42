"""The scenarios that the app offers. A folder under `tasks` is registered by one line here."""

import os
from collections.abc import Iterable, Mapping
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

from modelbuilder.scenarios import Scenario, options
from modelbuilder.scenarios.commands import Command
from modelbuilder.scenarios.metrics import PROFIT, Metric
from modelbuilder.scenarios.options import Option

TASK_FOLDERS = [
    "table",
    "multilabel",
    "forecasting",
    "pictures",
    "detection",
    "recommendation",
    "similarity",
    "entities",
    "answers",
]

SCENARIOS: dict[str, Scenario] = {}
METRICS: dict[str, Metric] = {}  # The first of each name. Another scenario may word it in its own way.
TRAINERS: dict[str, str] = {}


class OptionGroup(NamedTuple):
    """The options under one heading of the help and the manual, and the commands that have them."""

    title: str
    commands: tuple[str, ...]
    options: list[Option]
    for_job: bool = False  # Its values go straight to the command's job, and not into the settings.


def register(folder: str) -> None:
    """Offer the scenarios that `tasks/FOLDER/scenarios.py` declares, with their metrics and trainers."""
    for scenario in import_module(f"modelbuilder.tasks.{folder}.scenarios").SCENARIOS:
        SCENARIOS[scenario.name] = scenario
        METRICS.update((metric.name, metric) for metric in scenario.metrics if metric.name not in METRICS)
        TRAINERS.update(scenario.trainers)


def scenario_or_default(name: str | None) -> Scenario:
    """Return the scenario of this name. The first one stands in for whichever will be suggested from the data."""
    return SCENARIOS[name or next(iter(SCENARIOS))]


def named_or_implied(options: Mapping[str, Any], data: object = None) -> str | None:
    """Return the scenario that these options name, or else the one that is implied by one of them, or by the data."""
    if options.get("scenario") is not None:
        return options["scenario"]
    implied = [each for each in SCENARIOS.values() if any(options.get(name) is not None for name in each.implied_by)]
    labels = options.get("label")
    if not implied and isinstance(labels, list | tuple) and len(labels) > 1:
        implied = [each for each in SCENARIOS.values() if each.several_labels]
    if not implied and isinstance(data, str | os.PathLike) and not options.get("sheet"):
        path = Path(os.path.expanduser(data))  # noqa: PTH111 (pathlib raises on Excel's "~$book.xlsx")
        # A later scenario is the more particular: pictures with boxes are also pictures.
        implied = [each for each in reversed(SCENARIOS.values()) if each.recognises and each.recognises(path)]
        for label in labels if isinstance(labels, list | tuple) else [labels] * (labels is not None):
            implied = [each for each in implied if each.recognises_label(path, str(label))]
    return next((each.name for each in implied), None)


def measure_named(name: str) -> Metric:
    """Return the measure that a run's scores are in: a metric, or the profit."""
    return PROFIT if name == PROFIT.name else METRICS[name]


def own_commands() -> dict[str, Command]:
    """Return the commands that scenarios declare, by their names."""
    return {each.command.name: each.command for each in SCENARIOS.values() if each.command}


def option_groups() -> list[OptionGroup]:
    """Return the options of all scenarios, with each name once."""
    scenarios, training = SCENARIOS.values(), ("check", "train")
    roles = _merged(role.option for scenario in scenarios for role in scenario.roles)
    own = _merged(option for scenario in scenarios for option in scenario.options)
    predicting = _merged(option for scenario in scenarios for option in scenario.predict_options)
    predicting += _merged(
        o for each in scenarios for o in ([options.COPY_TO] if each.sorted_copies else each.output_options)
    )
    listing = {option.name: option for scenario in scenarios for option in scenario.list_options}
    choosing = {option.name: option for scenario in scenarios for option in scenario.choose_options}
    at_once = {option.name: option for scenario in scenarios for option in scenario.train_choose_options}
    splits = [role for role in roles if role.name in options.SPLIT_ROLES.values()]
    inputs = [role for role in roles if role not in splits] + _with_lists(options.INPUTS) + own
    reading = ("inspect", *training, "predict", "compare", "label", *own_commands())
    return [
        OptionGroup("what to predict, and from what", training, inputs),
        OptionGroup("preparing the data", training, options.PREPARING),
        OptionGroup("rows to leave out of training", training, options.CLEANING),
        OptionGroup("training", ("train",), _with_lists(options.TRAINING)),
        OptionGroup("training on several computers", ("train",), [options.CLUSTER], for_job=True),
        OptionGroup("validation", training, options.VALIDATION + splits),
        OptionGroup("deciding, from the start", ("train",), list(at_once.values()), for_job=True),
        OptionGroup("deciding", ("choose",), list(choosing.values()), for_job=True),
        OptionGroup("predicting", ("predict",), predicting, for_job=True),
        OptionGroup("making a list", ("predict",), list(listing.values()), for_job=True),
        *(OptionGroup(f"what to {name}", (name,), [*each.options], True) for name, each in own_commands().items()),
        OptionGroup("reading (default: detected)", reading, options.READING),
        OptionGroup("reading one column", ("inspect", *training), options.COLUMN_READING),
    ]


def options_of(command: str, for_job: bool = False) -> dict[str, Option]:
    """Return the options of a command that make settings, or else those that go straight to its job."""
    groups = [group for group in option_groups() if command in group.commands and group.for_job == for_job]
    return {option.name: option for group in groups for option in group.options}


def _with_lists(shared: list[Option]) -> list[Option]:
    """Put the names of what is registered into the help texts."""
    listed = {"scenarios": ", ".join(SCENARIOS), "metrics": ", ".join(METRICS), "trainers": ",".join(TRAINERS)}
    return [option._replace(help=option.help.format(**listed)) for option in shared]


def _merged(declared: Iterable[Option]) -> list[Option]:
    """Return the first declaration of each name that is not shared. It repeats if it does so in any scenario."""
    merged: dict[str, Option] = {}
    default = scenario_or_default(None)
    for option in declared:
        first = merged.get(option.name, option)
        if option.name not in (*merged, *default.ignores) and not default.takes(option.name):
            first = option._replace(help=_help_by_scenario(option))
        merged[option.name] = first._replace(repeats=first.repeats or option.repeats)
    return [option for name, option in merged.items() if name not in options.SHARED]


def _help_by_scenario(option: Option) -> str:
    """Return the option's help with the scenarios that take it. Where they mean different things, give each wording."""
    takers: dict[str, list[str]] = {}
    for scenario in (each for each in SCENARIOS.values() if each.takes(option.name)):
        declared = (*scenario.setting_options.values(), *scenario.predict_options)
        own = next((each for each in declared if each.name == option.name), option)
        takers.setdefault(own.help, []).append(scenario.name)
    return "; ".join(f"{wording} (for {', '.join(names)})" for wording, names in takers.items())


for _folder in TASK_FOLDERS:
    register(_folder)
