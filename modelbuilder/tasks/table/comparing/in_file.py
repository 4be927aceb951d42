"""The rows of a labelled file that neither run trained on."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from modelbuilder.analysis.run_comparison import FairRows
from modelbuilder.data.reading.contents import Progress
from modelbuilder.diagnostics import Diagnostic
from modelbuilder.diagnostics.catalogue.labelled import ROWS_SEEN
from modelbuilder.diagnostics.catalogue.updating import NO_NEW_ROWS, SEEN_ROWS_UNKNOWN
from modelbuilder.engine.held_out import Truth
from modelbuilder.project.runs import RunRecord
from modelbuilder.project.source import Source
from modelbuilder.runtime.header_names import match_columns
from modelbuilder.tasks.table.comparing.contestant import Contestant, blocks_of_time, fair_rows
from modelbuilder.tasks.table.labelled import MAX_ROWS, MAX_VALUES, open_labelled

ROWS_IN_BATCH = 10_000
Tables = dict[str, Source | None]  # Fresh related tables, by the names of the joins.


@dataclass
class _Scored:
    """A file's labelled rows as one run reads and predicts them."""

    numbers: np.ndarray
    predicted: np.ndarray
    labels: np.ndarray
    weights: np.ndarray
    seen: np.ndarray
    amounts: np.ndarray | None  # Of the gain column, if that is one of the run's inputs.
    cells: dict[str, np.ndarray]
    findings: list[Diagnostic]
    sampled: bool


def rows_in_file(runs: tuple[Contestant, Contestant], source: Source, tables: Tables, progress: Progress) -> FairRows:
    widest = max(len(each.run.classes or ()) + len(each.run.data_columns) for each in runs)
    first, second = (_score(each, source, tables, min(MAX_ROWS, MAX_VALUES // widest), progress) for each in runs)
    numbers, in_first, in_second = np.intersect1d(first.numbers, second.numbers, return_indices=True)
    seen = first.seen[in_first] | second.seen[in_second]
    if seen.all():
        raise NO_NEW_ROWS.error(first=runs[0].run.name, second=runs[1].run.name)
    in_first, in_second = in_first[~seen], in_second[~seen]
    cells = {name: each[in_second] for name, each in second.cells.items()}
    units = blocks_of_time(np.arange(len(in_second))) if runs[1].run.by_time else _subjects(runs[1].run, cells)
    amounts = [each.amounts[at] for each, at in ((second, in_second), (first, in_first)) if each.amounts is not None]
    truth = Truth(second.labels[in_second], second.weights[in_second], units, amounts[0] if amounts else None)
    place = Path(source.path).name if source.path else "the table"
    basis = f"These are {'a sample of ' * second.sampled}the labelled rows of {place} that neither run trained on."
    predicted = [first.predicted[in_first], second.predicted[in_second]]
    rows = fair_rows(runs, predicted, truth, basis, {"Row": numbers[~seen]}, cells)
    rows.findings = second.findings + [each for each in first.findings if each not in second.findings]
    rows.findings += [ROWS_SEEN(count=seen.sum(), total=len(seen), rows=numbers[seen])] * bool(seen.any())
    rows.findings += [SEEN_ROWS_UNKNOWN(run=each.run.name) for each in runs if each.seen is None]
    return rows


def _score(contestant: Contestant, source: Source, tables: Tables, limit: int, progress: Progress) -> _Scored:
    run, seen, rules = contestant.run, contestant.seen, contestant.predictor.graph.rules
    fresh = [tables.get(step.name) for step in run.settings.joins]
    batches = open_labelled(run, source, contestant.predictor.replay, ROWS_IN_BATCH, needs_label=True, fresh=fresh)
    parts: dict[str, list[np.ndarray]] = defaultdict(list)
    cells: dict[str, list[np.ndarray]] = defaultdict(list)
    random = np.random.default_rng(0)  # Both runs draw the same sample.
    for done, batch in enumerate(batches):
        progress(done * ROWS_IN_BATCH / batches.rows, f"Predicting with {run.name}")
        count = len(batch.row_numbers)
        values = {name: np.asarray(each, getattr(each, "dtype", object)) for name, each in batch.values.items()}
        labels = values.get(run.label, np.full(count, "" if run.classes else np.nan))
        weights = values.get(run.settings.column_for("weight") or "", np.ones(count))
        kept = batch.scored & (labels != "" if run.classes else np.isfinite(labels)) & (weights > 0)
        kept &= random.random(count) < limit / batches.rows
        if not kept.any():
            continue
        values, unknown = {name: each[kept] for name, each in values.items()}, np.zeros(kept.sum(), bool)
        parts["numbers"].append(batch.row_numbers[kept])
        parts["predicted"].append(contestant.predict(values, len(unknown)))
        parts["labels"].append(labels[kept])
        parts["weights"].append(weights[kept])
        if (column := contestant.target.record.gain_column) and column in run.number_inputs:
            parts["amounts"].append(values[column])
        parts["same"].append(seen.matches([*rules, contestant.label_rule], values) if seen else unknown)
        parts["same inputs"].append(seen.input_matches(rules, values) if seen else unknown)
        for name, each in batch.cells.items():
            cells[name].append(np.array(each, object)[kept])
    whole = defaultdict(lambda: np.zeros(0, bool), {name: np.concatenate(each) for name, each in parts.items()})
    same, same_inputs = whole["same"], whole["same inputs"]
    if seen and len(same):
        same = same & seen.beyond_chance(int(same.sum()), len(same))
        same |= same_inputs & seen.inputs_beyond_chance(int(same_inputs.sum()), len(same))
    scored = whole["numbers"], whole["predicted"], whole["labels"], whole["weights"], same, whole.get("amounts")
    all_cells = {name: np.concatenate(each) for name, each in cells.items()}
    return _Scored(*scored, all_cells, batches.diagnostics, batches.rows > limit)


def _subjects(run: RunRecord, cells: dict[str, np.ndarray]) -> np.ndarray | None:
    """Return a number for each row's subject, if the run's rows go by one and the file has its column."""
    found = [each.column for each in run.dependence if each.kind == "groups" and each.cautious and each.column]
    for place in match_columns(run.settings.columns_for("group") + found, list(cells)).values():
        subjects = list(cells.values())[place]
        codes = np.unique(subjects, return_inverse=True)[1]
        return np.where(subjects == "", -1 - np.arange(len(codes)), codes)
    return None
