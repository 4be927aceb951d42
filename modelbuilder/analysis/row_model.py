"""What can be known about a model that gives one answer for each row of a table, whatever its kind of label."""

import time
from abc import ABC, abstractmethod
from collections.abc import Mapping
from functools import cached_property
from typing import Any, ClassVar, Literal

import numpy as np

from modelbuilder.analysis.evaluated import EvaluatedModel
from modelbuilder.analysis.segments import RANKING_ROWS, rank_columns, show_value
from modelbuilder.data.interpreting.column import Column
from modelbuilder.data.preparing.joins.scoring import give_tables
from modelbuilder.features.profile import ColumnProfile, Profile
from modelbuilder.presentation.figures import Cell, Heading, RowSelection, Table
from modelbuilder.presentation.try_it import Answer
from modelbuilder.presentation.wording import shorten
from modelbuilder.project.store import ProjectStore
from modelbuilder.runtime.graph_runner import GraphRunner
from modelbuilder.runtime.parsing.cells import ColumnRule, parse_cells
from modelbuilder.runtime.parsing.dates import iso_dates
from modelbuilder.runtime.parsing.numerals import number_text
from modelbuilder.runtime.steps import Replay
from modelbuilder.runtime.words import words
from modelbuilder.scenarios.registry import SCENARIOS

Values = dict[str, np.ndarray]  # Parsed cells, by column.
TIMED_ROWS, TIMED_SECONDS = 2048, 0.05


class EvaluatedRowModel(EvaluatedModel, ABC):
    predicted_output: ClassVar[str]  # The graph's output that is comparable to `predicted`.
    error_name: ClassVar[str]  # What users call the mean of `losses`, raised to `error_power`.
    error_power: ClassVar[float]
    estimate_style: ClassVar[Literal["number", "percent"]]

    @property
    def estimate_span(self) -> float:
        """Return how far apart estimates can lie, where that decides how many digits they need."""
        return 0.0

    @property
    @abstractmethod
    def estimates(self) -> np.ndarray:
        """One figure for each row, which rises with what the user cares about."""

    @abstractmethod
    def losses(self, predicted: np.ndarray, positions: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def selects(self, selection: RowSelection) -> np.ndarray:
        """Mark the rows that meet the selection's conditions on labels and predictions."""

    @abstractmethod
    def ranking_values(self, label: Column | None, rows: np.ndarray) -> np.ndarray:
        """Return a number for each row to rank the inputs by: from the label's column, or else from the predictions."""

    @abstractmethod
    def curves(self, predicted: np.ndarray) -> dict[str, np.ndarray]:
        """Return the lines worth drawing for a series of predictions, by name."""

    @abstractmethod
    def answer(self, outputs: Mapping[str, Any]) -> Answer:
        """Put one row's outputs into words."""

    @abstractmethod
    def to_explain(self, outputs: Mapping[str, Any]) -> tuple[int, float, str]:
        """Return which of one row's predicted values its reasons are about: its place, the value, and its name."""

    @abstractmethod
    def show_estimate(self, estimate: float) -> str: ...

    @abstractmethod
    def show_effect(self, size: float) -> str: ...

    @property
    @abstractmethod
    def group_metric(self) -> str:
        """A metric that means something in any group of rows, so that groups can be compared by it."""

    @abstractmethod
    def group_figures(self, positions: np.ndarray, weights: np.ndarray) -> list[tuple[Heading, Cell]]:
        """Return the figures that show in which way the model errs on a group of rows."""

    def graph(self, fold: int | None = None) -> GraphRunner:
        """Return the model as it ships, or only the part of it that did not train on `fold`."""

        def assemble() -> GraphRunner:
            with self.stored() as stored:
                return GraphRunner(stored.bundle(self.model.id, fold))

        return self.remember(("graph", fold), assemble)

    @cached_property
    def replay(self) -> Replay:
        """The steps that derive inputs. Its `rules` are those of the columns that a new row must have."""
        return Replay(self.record.columns, self.record.steps)

    def replay_with_tables(self) -> Replay:
        """Return `replay`, with the saved related tables as they are now."""
        settings = self.record.settings
        for step in self.replay.joins:
            self.require_reach(settings.sources[settings.joins[step.plan.place].table])
        give_tables(self.replay, settings, None)
        return self.replay

    @cached_property
    def profile(self) -> Profile:
        with ProjectStore.open(self.path) as project:
            return Profile.from_arrays(project.arrays(self.record.id, "profile"))

    @cached_property
    def inputs_by_influence(self) -> list[Column]:
        """A quick guess at which inputs matter most, which does not run the model. Text is left out."""
        columns = [column for column in self.inputs() if column.kind != "text"]
        if len(self.rows) < RANKING_ROWS:  # With so few held-out rows, the labels of the others may say more.
            label = self.dataset().column(self.record.label).as_kind(SCENARIOS[self.record.scenario].label_kind or "")
            others = np.setdiff1d(np.flatnonzero(~label.is_missing()), self.rows)
            if len(others) > len(self.rows):
                return rank_columns(columns, others, self.ranking_values(label, others))
        return rank_columns(columns, self.rows, self.ranking_values(None, self.rows))

    def matching(self, selection: RowSelection) -> np.ndarray:
        keep = self.selects(selection) & within(self.estimates, selection.estimate)
        if selection.column is not None:
            column = next(each for each in self.inputs() if each.name == selection.column)
            if selection.between:
                keep &= within(column.numbers(self.rows), selection.between)
            elif selection.level:
                keep &= column.codes(self.rows) == column.levels.index(selection.level)
            else:
                keep &= column.is_missing(self.rows)
        positions = super().matching(selection)
        positions = positions[keep[positions]]
        if selection.word is not None:
            texts = [column.values(self.rows[positions]) for column in self.inputs() if column.kind == "text"]
            positions = positions[[selection.word in words(" ".join(parts)) for parts in zip(*texts, strict=True)]]
        return positions[np.argsort(-self.losses(self.predicted[positions], positions), kind="stable")]

    def about_the_data(self, label_aside: str = "") -> tuple[str, Table | None]:
        record = self.record
        headings = [
            Heading(title="Column"),
            Heading(title="Kind"),
            Heading(title="Blank", style="percent"),
            Heading(title="Usual values", explanation="Ranges are rounded. Rare and personal values are not named."),
        ]
        profiles = self.profile.columns.items()
        return (
            f"The model learned {record.label}{label_aside} from {record.rows_used:,} rows, using "
            f"{len(record.columns):,} of the data's {len(record.data_columns):,} columns as input.",
            Table(
                title="Inputs",
                headings=headings,
                rows=[[n, p.kind, p.blank_share, _usual_values(n, p)] for n, p in profiles],
            ),
        )

    def rows_per_second(self, model_id: str) -> float:
        """Return the best speed on ever larger batches, until one takes long enough to be trusted."""
        with self.stored() as stored:
            model = GraphRunner(stored.bundle(model_id))
        values, best, rows = self._rows_to_time, 0.0, 8
        while True:
            began = time.perf_counter()
            model.run(take(values, slice(rows)))
            seconds = time.perf_counter() - began + 1e-9
            best = max(best, rows / seconds)
            if rows >= TIMED_ROWS or (seconds > TIMED_SECONDS and rows > 8):
                return best
            rows *= 4

    @cached_property
    def _rows_to_time(self) -> Values:
        """Real rows, or else copies of a typical one."""
        rows = np.resize(self.rows[:TIMED_ROWS], TIMED_ROWS)
        if columns := self.inputs_if_readable():
            return {column.name: as_array(column.values(rows)) for column in columns}
        values = {}
        for rule in map(ColumnRule.from_dict, self.record.columns):
            profile = self.profile.columns.get(rule.name)
            cell = " ".join(profile.levels[:15]) if profile and rule.kind == "text" else typical_cell(rule, profile)
            values[rule.name] = as_array(parse_cells(rule, [cell])).repeat(TIMED_ROWS)
        return values


def as_array(values: Any) -> np.ndarray:
    return values if isinstance(values, np.ndarray) else np.array(values, object)


def take(values: Values, rows: np.ndarray | slice) -> Values:
    return {name: column[rows] for name, column in values.items()}


def within(values: np.ndarray, ends: tuple[float | None, float | None] | None) -> np.ndarray:
    if ends is None:
        return np.ones(len(values), bool)
    low, high = ends
    return (values >= (-np.inf if low is None else low)) & (values < (np.inf if high is None else high))


def typical_cell(rule: ColumnRule, profile: ColumnProfile | None) -> str:
    if profile and profile.deciles:
        middle = profile.deciles[len(profile.deciles) // 2]
        return (
            iso_dates(np.array([middle]))[0] if rule.kind == "date" else number_text(middle).replace(".", rule.decimal)
        )
    return profile.levels[0] if profile and profile.kind == "category" and profile.levels else ""


def _usual_values(name: str, profile: ColumnProfile) -> str:
    if deciles := profile.deciles_for_others(name):
        return f"{show_value(profile.kind, deciles[0])} to {show_value(profile.kind, deciles[-1])}"
    if profile.kind != "category":
        return ""
    named = [shorten(level, 24) for level in profile.levels_for_others(name)[:3]]
    if not named:
        return f"{profile.distinct:,} different"
    return ", ".join(named) + (f" and {profile.distinct - len(named):,} more" if profile.distinct > len(named) else "")
