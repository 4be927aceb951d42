"""From checked rows of text to the arrays that trainers read."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from modelbuilder.diagnostics.catalogue.general import SETTING_INVALID
from modelbuilder.engine.held_out import HeldOutRows
from modelbuilder.engine.task import FinalTest, PreparedData
from modelbuilder.project.runs import RunRecord
from modelbuilder.project.settings import Settings
from modelbuilder.tasks.texts.checking import CheckedTexts
from modelbuilder.tasks.texts.final_test import TextTest
from modelbuilder.tasks.texts.rows import TextRows, characters_in
from modelbuilder.tasks.texts.splits import held_share
from modelbuilder.tasks.texts.task import TextTask
from modelbuilder.trainers.arrays import write_arrays
from modelbuilder.trainers.contract import DataSummary

MOST_ROWS, MOST_CHARACTERS = 300_000, 200_000_000  # More than any trainer gets through would only fill memory.


@dataclass(kw_only=True)
class PreparedTexts(PreparedData):
    task: TextTask
    set_aside: TextRows  # The search never sees them.

    def final_test(self, record: RunRecord) -> FinalTest | None:
        if source := record.settings.sources.get("test"):
            return TextTest.of_file(self.task, record, source)
        return TextTest(self.task, self.set_aside, []) if len(self.set_aside) else None


def prepare_texts(checked: CheckedTexts, settings: Settings, folder: Path) -> PreparedTexts:
    task, random = checked.task, np.random.default_rng(settings.training.seed)
    is_test = np.zeros(len(checked.rows), bool)
    if share := 0 if "test" in settings.sources else settings.validation.test_share:
        is_test = held_share(checked.units, share, settings, random)
    used = np.flatnonzero(~is_test)
    if len(np.unique(checked.units[used])) < 2:
        advice = "It leaves too few independent rows to train and validate on."
        raise SETTING_INVALID.error(value=share, setting="the test share", advice=advice)
    mean_length = float(characters_in(checked.rows.texts).mean())
    if len(used) > (most := min(MOST_ROWS, int(MOST_CHARACTERS / max(mean_length, 1)))):
        used = np.sort(random.choice(used, most, replace=False))
    rows, units = checked.rows[used], checked.units[used]
    plan = task.plan_splits(rows, units, checked.kept_together, settings)
    given = task.trainer_inputs(rows, checked.description)
    summary = DataSummary(
        rows=len(rows),
        folds=len(plan.splits),
        objective=given.objective,
        details=dict(given.details),
        classes=len(checked.description.classes or ()),
        text_columns=list(rows.texts),
        text_length=mean_length,
        text_first=True,
        has_all_rows=task.fits_all_rows,
    )
    arrays = write_arrays(folder, summary, splits=plan.splits, texts=rows.texts, units=units, **given.arrays)
    scored = np.flatnonzero(plan.folds >= 0)
    held = HeldOutRows(
        rows=rows.rows[scored],
        row_numbers=rows.row_numbers[scored],
        folds=plan.folds[scored],
        labels=task.judging_labels(rows[scored]),
        weights=np.ones(len(scored), np.float32),
        loss_weights=np.ones(len(scored), np.float32),
        units=units[scored],
        constants=dict(given.constants),
    )
    stored = {"seen": {"fingerprints": np.unique(task.fingerprints(rows.texts))}, **given.stored}
    usable, set_aside = int(np.count_nonzero(~is_test)), checked.rows[np.flatnonzero(is_test)]
    return PreparedTexts(arrays, held, plan.description, usable, stored, task=task, set_aside=set_aside)
