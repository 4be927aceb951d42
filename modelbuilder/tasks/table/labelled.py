"""A model's score on labelled rows that are not the run's own: test rows, or a scored file that has the label."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from modelbuilder.data.interpreting.batches import BatchReader
from modelbuilder.data.preparing.joins.scoring import FreshTables, give_tables
from modelbuilder.diagnostics import Diagnostic, Error
from modelbuilder.diagnostics.catalogue.labelled import LABELS_UNKNOWN, ROWS_SEEN, ROWS_SEEN_ONLY, SOME_LABELS_UNKNOWN
from modelbuilder.diagnostics.record import MAX_ROWS_LISTED
from modelbuilder.engine.file_scorer import FileScore
from modelbuilder.engine.held_out import Truth
from modelbuilder.engine.stored_run import StoredRun
from modelbuilder.engine.target import Score, share_score
from modelbuilder.project.review import AUTOMATIC
from modelbuilder.project.runs import RunRecord
from modelbuilder.project.source import Source
from modelbuilder.runtime.parsing.cells import ColumnRule
from modelbuilder.runtime.parsing.label_sets import first_unknown
from modelbuilder.runtime.steps import Replay
from modelbuilder.targets.summed import summed_target
from modelbuilder.tasks.table.dialect import training_dialect
from modelbuilder.tasks.table.seen_rows import SeenRows

MAX_ROWS, MAX_VALUES = 200_000, 4_000_000
_Arrays = dict[str, np.ndarray]


@dataclass(frozen=True)
class ScoreOnRows:
    """A score, and the rows that it was worked out on."""

    score: Score
    truth: Truth
    predicted: np.ndarray
    rows: int  # How many could be judged. The truth may be of a sample of them.
    weighted: bool
    coverage: float | None  # The share of the labels that lie in their 90% range.
    automatic: Score | None = None  # The accuracy of the rows that go through alone.


@dataclass
class RowCount:
    count: int = 0
    first_rows: list[int] = field(default_factory=list)

    def add(self, row_numbers: np.ndarray) -> None:
        self.count += len(row_numbers)
        self.first_rows += row_numbers[: MAX_ROWS_LISTED - len(self.first_rows)].tolist()


def judging_rules(run: RunRecord) -> list[ColumnRule]:
    """Return the rules of the columns that a score needs besides the inputs: the label, and any weight."""
    rules, weight = [ColumnRule.from_dict(run.label_rule)], run.settings.column_for("weight")
    if weight and weight != run.label:
        rules.append(ColumnRule(weight, "number", decimal=run.data_format.get("decimal") or "."))
    return rules


def open_labelled(
    run: RunRecord, source: Source, inputs: Replay, size: int, needs_label: bool = False, fresh: FreshTables = ()
) -> BatchReader:
    """Open a source to be scored and judged. A derived label is worked out if the source has what that takes."""
    judging = judging_rules(run)
    replays = [Replay([rule.to_dict()], run.steps) for rule in judging]
    required = {
        rule.name: rule for rule in (*(judging[:1] if needs_label and not replays[0].steps else ()), *inputs.rules)
    }
    others = {rule.name: rule for rule in (*(rule for each in replays for rule in each.rules), *judging)}
    optional = [rule for name, rule in others.items() if name not in required]
    about_related = give_tables(inputs, run.settings, source, fresh)
    replays = [each for each in replays if _is_given_tables(each, run, source, fresh)]
    batches = BatchReader(source, list(required.values()), optional, size, training_dialect(run), [inputs, *replays])
    batches.about_related = about_related
    return batches


def _is_given_tables(replay: Replay, run: RunRecord, source: Source, fresh: FreshTables) -> bool:
    """A label that comes from a related table is not needed to predict, so without one the rows are not judged."""
    try:
        give_tables(replay, run.settings, source, fresh)
    except Error:
        return False
    return True


class LabelledRows:
    """Collects labelled rows and their predictions. Past a limit it keeps a fair sample, so that memory stays flat."""

    def __init__(self, run: StoredRun, seen: SeenRows | None) -> None:
        self._run, self._target = run.record, summed_target(run)
        self._seen = seen
        self._rules = [ColumnRule.from_dict(rule) for rule in (*run.record.columns, run.record.label_rule)]
        self._limit = min(MAX_ROWS, MAX_VALUES // len(run.record.classes or [None]))
        self._first_unknown = ""
        self._random = np.random.default_rng(0)
        self._kept: list[_Arrays] = []
        self._share = 1.0
        self._rows = 0
        self._weighted = False
        self._unknown, self._matching = RowCount(), RowCount()

    def add(self, values: Mapping[str, Any], outputs: Mapping[str, np.ndarray], row_numbers: np.ndarray) -> None:
        """Take some rows' values, with those of `judging_rules` where the rows have them, and the model's outputs."""
        labels = values.get(self._run.label)
        if labels is None or not len(labels):
            return
        weights = values.get(self._run.settings.column_for("weight") or "")
        self._weighted = weights is not None
        encoded, filled = self._target.encode(labels)
        rows = {"labels": encoded, "predicted": outputs[self._target.predicted_output]}
        if (covered := self._target.in_range(encoded, outputs)) is not None:
            rows["covered"] = covered
        if self._run.review:
            rows["automatic"] = outputs["decision"] == AUTOMATIC
            rows["right"] = outputs["prediction"] == np.asarray(labels, object)
        rows["weights"] = np.ones(len(labels)) if weights is None else weights
        if column := self._run.gain_column:
            rows["amounts"] = np.asarray(values[column])
        rows["matching"] = self._seen.matches(self._rules, values) if self._seen else np.zeros(len(labels), bool)
        judged = filled & (rows["weights"] > 0)
        unknown = judged & self._target.unnameable(encoded)
        if self._run.has_label_sets:
            labels = first_unknown(labels, self._run.classes or [])
            unknown = judged & (labels != "")
        if unknown.any() and not self._unknown.count:
            self._first_unknown = labels[int(unknown.argmax())]
        self._unknown.add(row_numbers[unknown])
        self._matching.add(row_numbers[judged & rows["matching"]])
        self._rows += int(judged.sum())
        self._kept.append(_only(rows, judged & (self._random.random(len(judged)) < self._share)))
        while sum(len(part["labels"]) for part in self._kept) > self._limit:
            self._share /= 2
            self._kept = [_only(part, self._random.random(len(part["labels"])) < 0.5) for part in self._kept]

    def findings(self) -> list[Diagnostic]:
        found, unknown, seen = [], self._unknown, self._matching
        if unknown.count:
            column, example = self._run.label, self._first_unknown
            entry = SOME_LABELS_UNKNOWN if self._run.has_label_sets else LABELS_UNKNOWN
            found.append(entry(count=unknown.count, column=column, value=example, rows=unknown.first_rows))
        if self._holds_training_rows():
            entry = ROWS_SEEN_ONLY if seen.count == self._rows else ROWS_SEEN
            found.append(entry(count=seen.count, total=self._rows, rows=seen.first_rows))
        return found

    def score(self) -> ScoreOnRows | None:
        """Return the score, or None if no row can be judged."""
        if not self._rows:
            return None
        rows, count = {name: np.concatenate([part[name] for part in self._kept]) for name in self._kept[0]}, self._rows
        if self._holds_training_rows():
            rows, count = _only(rows, ~rows["matching"]), count - self._matching.count
        # Where a blank means that no label applies, a file that is still to be labelled has only such rows.
        if not len(rows["labels"]) or (self._run.has_label_sets and not rows["labels"].any()):
            return None
        truth = Truth(rows["labels"], rows["weights"], amounts=rows.get("amounts"))
        score = self._target.evaluate(rows["predicted"], truth)
        coverage = float(rows["covered"].mean()) if "covered" in rows else None
        automatic = share_score(rows["right"], rows["automatic"], truth) if np.any(rows.get("automatic", 0)) else None
        return ScoreOnRows(score, truth, rows["predicted"], count, self._weighted, coverage, automatic)

    def _holds_training_rows(self) -> bool:
        return bool(self._seen and self._rows and self._seen.beyond_chance(self._matching.count, self._rows))


def file_score(run: RunRecord, judged: ScoreOnRows) -> FileScore:
    """Put the score on a scored file's own labels into words, beside that of the run's model in use."""
    metric, model, score, rows = run.declared_metric(), run.model(), judged.score, len(judged.predicted)
    assert model is not None
    which = f"its {rows:,}" if rows == judged.rows else f"a sample of {rows:,} of its {judged.rows:,}"
    rule = run.rule_in_words and f", predicting {run.rule_in_words}"
    sentences = [
        f"{metric.title} on {which} labelled rows: {metric.show(score.value)} "
        f"({' to '.join(map(metric.show, score.interval))}).",
        f"In the validation of {run.name} it was {metric.show(model.score)}{rule}.",
    ]
    if run.money:  # Its headline is for as many rows as the rule names, and not for these.
        figures = score.parts["acted"].value, score.parts["reached"].value, score.value
        acted, reached, profit = (each * rows / run.money.out_of for each in figures)
        sentences[0] = (
            f'Of {which} labelled rows, acting on {acted:,.0f} reaches {reached:,.0f} that are "{run.positive}", for a '
            f"profit of {metric.show(profit)}. Per {run.money.out_of:,} rows that is {metric.show(score.value)} "
            f"({' to '.join(map(metric.show, score.interval))})."
        )
    elif score.headline:
        sentences.insert(1, score.headline)
    if (weight := run.settings.column_for("weight")) and not judged.weighted:
        sentences.append(f'There rows counted by their weight in "{weight}", which this file lacks.')
    if automatic := judged.automatic:
        low, high = automatic.interval
        sentences.append(f"Of the automatic rows, {automatic.value:.1%} are right ({low:.1%} to {high:.1%}).")
    if judged.coverage is not None:
        sentences.append(f"The 90% ranges hold {judged.coverage:.0%} of these labels.")
    return FileScore(score, rows, " ".join(sentences))


def _only(rows: _Arrays, chosen: np.ndarray) -> _Arrays:
    return {name: array[chosen] for name, array in rows.items()}
