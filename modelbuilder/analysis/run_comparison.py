"""Judges two runs on the same rows, pair by pair, and says in words which is better."""

from dataclasses import dataclass, field

import numpy as np

from modelbuilder.diagnostics import Diagnostic
from modelbuilder.engine.held_out import Truth
from modelbuilder.engine.intervals import margin_of
from modelbuilder.engine.target import Score, Target
from modelbuilder.presentation.wording import counted, shorten
from modelbuilder.project.appending import appended_files
from modelbuilder.project.runs import RunRecord
from modelbuilder.scenarios.metrics import Metric

FEWEST_TELLING = 6  # A coin falls the same way five times running too often for fewer to show anything.
FEW_ROWS = 200


@dataclass
class Side:
    """One run's predictions for the rows of a comparison. Each run has its own codes for the labels."""

    target: Target
    predicted: np.ndarray
    truth: Truth

    @property
    def run(self) -> RunRecord:
        return self.target.record


@dataclass
class FairRows:
    """Rows that neither run trained on, with the predictions of the earlier run and of the later."""

    sides: tuple[Side, Side]
    basis: str  # In words: which rows they are.
    columns: dict[str, np.ndarray]  # For each row: its place, its label, both answers, and its cells.
    differing: np.ndarray  # The positions of the rows where the answers differ, the most telling first.
    findings: list[Diagnostic] = field(default_factory=list)
    handicapped: int | None = None  # The run that these rows are hard on. They can show it better, but never worse.


@dataclass
class Judgement:
    metric: Metric
    scores: list[Score]
    difference: tuple[float, float]  # Where the later run's score minus the earlier's would fall on other such rows.
    better: RunRecord | None
    suggested: RunRecord | None  # The better one, or else the one that has learnt from newer rows.
    verdict: str
    detail: str


def judge(rows: FairRows) -> Judgement:
    """Score both by the later run's measure, each with its own rule of decision."""
    earlier, later = rows.sides
    metric, count = later.run.declared_metric(), len(later.predicted)
    scores = [side.target.evaluate(side.predicted, side.truth, metric.name) for side in rows.sides]
    (before, pulls_before), (after, pulls_after) = (
        side.target.estimate(side.predicted, side.truth, metric.name) for side in rows.sides
    )
    pulls, units = pulls_after - pulls_before, later.truth.units
    width = max(margin_of(pulls, None), margin_of(pulls, units))
    telling = rows.differing if metric.follows_decision else np.arange(count)
    enough = len(telling if units is None else np.unique(units[telling])) >= FEWEST_TELLING
    ahead = int((after > before) == metric.higher_is_better)
    better = rows.sides[ahead].run if enough and abs(after - before) > width else None
    names = [shorten(side.run.name, 40) for side in rows.sides]
    shown = [f"{metric.show(score.value)} for {name}" for score, name in zip(scores, names, strict=True)]
    detail = f"{metric.title} on {counted(count, 'row')}: {shown[ahead]}, and {shown[1 - ahead]}"
    detail += ". " if metric.higher_is_better else " (lower is better). "
    if better and rows.handicapped not in (None, better.id):
        better, verdict = None, "These rows cannot tell which is better."
        detail += f"But they are hard on {names[1 - ahead]}, and only a file of later rows is fair to both."
    elif better:
        verdict, detail = f"{names[ahead]} is better.", detail + "That is more than chance."
    elif before == after and not len(rows.differing):
        verdict, detail = "They give the same answers.", detail.strip()
    else:
        verdict = "Neither is clearly better."
        detail += "The difference could be chance" + (", and more rows may tell." if count < FEW_ROWS else ".")
    detail += _rules_in_words(earlier.run, later.run) if metric.follows_decision else ""
    suggested = better
    if not better and _has_newer_rows(later.run, earlier.run):
        suggested = later.run
        detail += f" With nothing else to go by, use {names[1]}, which has learnt from newer rows."
    difference = after - before - width, after - before + width
    return Judgement(metric, scores, difference, better, suggested, verdict, detail)


def _has_newer_rows(later: RunRecord, earlier: RunRecord) -> bool:
    before, now = appended_files(earlier.settings), appended_files(later.settings)
    if earlier.settings.steps == later.settings.steps and earlier.data_hash != later.data_hash:
        return later.rows_used > earlier.rows_used
    return len(now) > len(before) and now[: len(before)] == before


def _rules_in_words(earlier: RunRecord, later: RunRecord) -> str:
    if earlier.rule_in_words == later.rule_in_words:
        return later.rule_in_words and f" Both predict {later.rule_in_words}."
    usual = "each label from its automatic threshold up" if later.has_label_sets else "the likeliest answer"
    return "".join(f" {run.name} predicts {run.rule_in_words or usual}." for run in (earlier, later))
