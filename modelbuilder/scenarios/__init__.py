"""How a scenario is declared. Declarations import nothing heavy, so the front ends can read them.

The rest of the app reads a declaration's fields, and never its name. Heavy code is named as "module:attribute", and is
imported only in the worker.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from modelbuilder.scenarios.commands import Command
from modelbuilder.scenarios.description import Description
from modelbuilder.scenarios.exports import PYTHON, ExportFormat
from modelbuilder.scenarios.metrics import PROFIT, Metric
from modelbuilder.scenarios.options import COPY_TO, SHARED, Option
from modelbuilder.scenarios.use_tabs import SCORE_FILE, TRY_IT, UseTab
from modelbuilder.scenarios.views import ViewKind

if TYPE_CHECKING:
    from modelbuilder.project.runs import DataDescription, RunRecord


@dataclass(frozen=True)
class Role:
    """A part that a column plays in a scenario, such as the label. `Settings.roles` says which column plays it."""

    name: str  # Also the name of its option.
    title: str
    help: str
    required: bool = False
    suggested: bool = False  # The task finds its column, if none is named.
    dispensable: bool = False  # Though it is suggested, the model can do without it.
    repeats: bool = False  # Several columns may play it.
    kind: str | None = None  # The kind that its column is read as, if that matters.

    @property
    def option(self) -> Option:
        place = f"roles.{self.name}"
        return Option(self.name, "COLUMN", self.help, repeats=self.repeats, place=place, required=self.required)


GROUP = Role("group", "Split by", "keep rows with the same value on one side of each split")


@dataclass(frozen=True)
class Scenario:
    """A kind of problem that Model Builder solves, such as predicting a number."""

    name: str
    title: str
    summary: str
    icon: str
    task: str  # The `Task` that reads its data, prepares it and assembles its models.
    target: str  # The `Target` that scores and blends its predictions.
    roles: tuple[Role, ...]
    trainers: Mapping[str, str]  # Each trainer's name, and its `TrainerSpec`. The first two are loaded ahead.
    metrics: tuple[Metric, ...]  # The first is the default.
    views: tuple[ViewKind, ...]
    default_seconds: int
    evaluated: str = "modelbuilder.analysis.evaluated:EvaluatedModel"  # The class that its views are drawn from.
    question: str = ""  # What it answers, with its roles in braces. The Scenario page puts their columns there.
    needs_text: bool = False
    text_columns: int = 0  # How many columns of text a table must have for it.
    reports_groups: bool = False  # Its report can give scores for the groups of any column.
    # If its data is more than a table: a function of the source and the settings that gives the data's files by their
    # relative names. They make the data's hash, and a project's copy of it, which is a folder of them.
    data_files: str | None = None
    recognises: Callable[[Path], bool] | None = None  # Says at a glance whether a file or folder can only be for it.
    # Such a file may have other columns to predict. This says whether the one that is named is its kind of label.
    recognises_label: Callable[[Path, str], bool] = lambda path, label: True
    inspect: str | None = None  # If its data is no table: the function that gives the fields of an `InspectResult`.
    hint: str | None = None  # A function of a dataset and the settings that gives a `Hint`, or None.
    sketch: str | None = None  # The function that gives the Scenario page a `DataSketch`.
    form: str | None = None  # Its own `ScenarioForm`, in place of the Scenario page's fields.
    gallery: str | None = None  # If its rows are pictures: the function that gives their `Gallery`.
    label_table: str | None = None  # Its own `LabelTable`, made of a job, the settings and the project's path.
    save_boxes: str | None = None  # If its labels are boxes, which the window then draws: the function that saves them.
    has_spans: bool = False  # Its labels are marks in a text, which the window lets people make.
    breakdown: str | None = None  # The view whose words and table the summary has too, on the command line.
    row_noun: str = "row"  # What users call one row of its data.
    try_it: str | None = None  # The module behind "Try it". It runs in the worker.
    use_tabs: tuple[UseTab, ...] = (TRY_IT, SCORE_FILE)
    use_purpose: str = "Try the model on one row, or score a whole file."
    command: Command | None = None  # For an answer that has other rows than its input.
    simple_model: str | None = None  # If it has the simple trainer: the function that gives such a model whole.
    fair_rows: str | None = None  # The function that gives two runs' `FairRows`. With None, they cannot be compared.
    has_two_jobs: Callable[["RunRecord"], bool] = lambda run: False  # Its models do more than its one metric judges.
    describe_data: Callable[["DataDescription"], Description] = lambda data: Description()
    describe_run: Callable[["RunRecord"], Description] = lambda run: Description()
    options: tuple[Option, ...] = ()  # Its own options for `check` and `train`, which `Settings.options` holds.
    implied_by: tuple[str, ...] = ()  # Any of these options chooses it, where no scenario is named.
    predict_options: tuple[Option, ...] = ()  # Its own options for `predict`.
    predict_needs: Callable[["RunRecord"], list[str]] | None = None  # The columns of a scored file, if not all inputs.
    sorted_copies: str | None = None  # If it scores files: the context manager behind `predict --copy-to`.
    write_predictions: str | None = None  # If they can be more than one table: the function that scores and writes.
    output_options: tuple[Option, ...] = ()  # Those of `predict` that only that function takes.
    list_options: tuple[Option, ...] = ()  # Those of `predict` that go to `Task.list_maker`. Exports lack them.
    list_candidates: Callable[["RunRecord"], list[str]] = lambda run: []  # What a list can be `towards`.
    choose_options: tuple[Option, ...] = ()  # The options of `choose`, which go to `Target.choose`.
    train_choose_options: tuple[Option, ...] = ()  # Those of them that `train` takes too.
    lacks: tuple[str, ...] = ()  # The shared options that it refuses.
    ignores: tuple[str, ...] = ()  # The options that it accepts, though they have no effect on it.
    export_formats: tuple[ExportFormat, ...] = (PYTHON,)
    export_privacy: str = "An export comes with a model card, which says what it reveals of your data."

    @property
    def setting_options(self) -> dict[str, Option]:
        """The options that make its settings. A role or option of its own replaces a shared one of that name."""
        shared = {name: option for name, option in SHARED.items() if name not in self.lacks}
        return shared | {option.name: option for option in (*(role.option for role in self.roles), *self.options)}

    def takes(self, name: str) -> bool:
        """Return whether the option or role of this name has an effect on it."""
        for_jobs = [option.name for option in (*self.predict_options, *self.list_options, *self.choose_options)]
        for_jobs += [COPY_TO.name] if self.sorted_copies else [option.name for option in self.output_options]
        return name in (*self.setting_options, *for_jobs) and name not in self.ignores

    @property
    def main_command(self) -> Command | None:
        """Its own command, if that is how its model is mainly used."""
        return None if self.command is None or self.command.beside_predict else self.command

    @property
    def export_options(self) -> tuple[Option, ...]:
        """The options of an export's `predict`, whose data is the first of its command's tables."""
        own = (*self.main_command.tables[1:], *self.main_command.export_options) if self.main_command else ()
        return *self.predict_options, *own

    @property
    def pretrained_option(self) -> Option | None:
        """Its own option that names a pretrained model, if it starts from one whatever its data."""
        return next((option for option in self.options if option.path.startswith("training.")), None)

    @property
    def has_boxes(self) -> bool:
        return self.save_boxes is not None

    @property
    def offers_simple(self) -> bool:
        return self.simple_model is not None

    @property
    def label_kind(self) -> str | None:
        """The kind that the label's column is read as, if the scenario has a label."""
        return next((role.kind for role in self.roles if role.name == "label"), None)

    @property
    def several_labels(self) -> bool:
        """Whether a row has a set of labels, which may then lie in several columns."""
        return any(role.name == "label" and role.repeats for role in self.roles)

    def views_for(self, run: "RunRecord") -> list[ViewKind]:
        return [view for view in self.views if view.applies(run)]

    def metric(self, name: str) -> Metric:
        return PROFIT if name == PROFIT.name else self.metrics[self.metric_names.index(name)]

    @property
    def metric_names(self) -> list[str]:
        return [metric.name for metric in self.metrics]
