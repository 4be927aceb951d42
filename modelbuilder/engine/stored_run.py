"""A run in a project: its models, their held-out predictions, and the bundle that each of them ships as."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from pkgutil import resolve_name
from typing import Any

import numpy as np

from modelbuilder.diagnostics.catalogue.projects import NO_MODEL
from modelbuilder.diagnostics.catalogue.training import MODEL_UNAVAILABLE
from modelbuilder.engine.held_out import FoldScores, HeldOutRows, Truth
from modelbuilder.engine.selector import ModelSelector
from modelbuilder.engine.target import Target
from modelbuilder.engine.task import task_for
from modelbuilder.project.runs import ModelRecord, RunRecord
from modelbuilder.project.store import ProjectStore
from modelbuilder.runtime.schema import Bundle
from modelbuilder.scenarios.registry import SCENARIOS
from modelbuilder.trainers.ragged import PerRow, from_plain_arrays


@dataclass
class HeldOutPredictions:
    """A model's predictions for rows that it did not train on."""

    positions: np.ndarray  # Among the run's held-out rows.
    folds: np.ndarray
    predicted: PerRow


def open_run(project: ProjectStore, run_id: int | None = None) -> "StoredRun":
    """Return the run, by default the current one, with its blend made and its scores up to date."""
    run = StoredRun(project, project.run(run_id))
    if run.record.status == "running" and run.record.models:
        run.selector.blend()
    if run.record.scores_ignore_threshold:
        run.rescore()
    return run


def amounts_group(column: str) -> str:
    """Return the name under which a gain column's values are stored."""
    return f"amounts-{column.encode().hex()}"


class StoredRun:
    """It reads from the project as it is asked, so keep that open. A new run is given its held-out rows."""

    def __init__(self, project: ProjectStore, record: RunRecord, held: HeldOutRows | None = None) -> None:
        self.project, self.record, self._held = project, record, held
        self.scenario = SCENARIOS[record.scenario]
        self.target_type: type[Target] = resolve_name(self.scenario.target)

    @cached_property
    def held(self) -> HeldOutRows:
        held = self._held or HeldOutRows.from_arrays(self.arrays("rows"))
        if not self._held and (column := self.record.gain_column):
            held.amounts = self.arrays(amounts_group(column)).get("values")
        return held

    @cached_property
    def target(self) -> Target:
        return self.target_type(self.record, self.held)

    @cached_property
    def selector(self) -> ModelSelector:
        return ModelSelector(self.target, lru_cache(None)(self.scores))

    def arrays(self, group: str) -> dict[str, np.ndarray]:
        return self.project.arrays(self.record.id, group)

    def scores(self, trial_id: int) -> FoldScores:
        return {int(fold): each for fold, each in from_plain_arrays(self.arrays(f"scores/{trial_id}")).items()}

    def weights(self, trial_id: int) -> dict[str, np.ndarray]:
        return self.arrays(f"weights/{trial_id}")

    def model(self, model_id: str | None = None) -> ModelRecord:
        """Return the model with this id, by default the one in use. Raises if it cannot predict."""
        if not self.record.models:
            raise NO_MODEL.error(path=self.project.path)
        model = self.record.model(model_id)
        if model is None or not self.record.has_weights(model):
            raise MODEL_UNAVAILABLE.error(model=model_id or self.record.chosen)
        return model

    def rescore(self, always: bool = False) -> None:
        """Bring every score of the record in step with its rule of decision. `always` is for a change of measure."""
        record = self.record
        record.scores_ignore_threshold = False
        reviews = record.review or any(model.automation for model in record.models)
        follows = record.declared_metric().follows_decision or record.decides_automatically
        if record.models and (always or follows or reviews):
            self.selector.rescore()
            for model in record.models:
                self._rescore_test(model)

    def _rescore_test(self, model: ModelRecord) -> None:
        tested, column = model.test_score is not None or model.test_lacks_gains, self.record.gain_column
        if test := tested and from_plain_arrays(self.arrays(f"test/{model.id}")):
            amounts: Any = test.get(amounts_group(column)) if column else None
            truth = Truth(test["labels"], test["weights"], amounts=amounts)
            score = self.target.evaluate(test["predicted"], truth, rule=model.automatic_rule).value
            model.test_lacks_gains = column is not None and amounts is None
            model.test_score = None if model.test_lacks_gains else score
            return
        # Format 1 kept no test rows, but only a score, which holds while the run decides and is scored as it was then.
        if model.test_score_at_half is None:
            model.test_score_at_half = model.test_score
        by_default = self.target.decision_for(model.automatic_rule) is None
        as_then = by_default or not self.record.declared_metric().follows_decision
        model.test_score = model.test_score_at_half if as_then else None

    def renew_findings(self) -> None:
        """Work out again what the target has to say of the model in use."""
        if (codes := self.target_type.finding_codes) and self.record.status != "running":
            kept = [each for each in self.record.findings if each.code not in codes]
            self.record.findings = kept + self.selector.findings()

    def own_folds(self, model_id: str | None = None) -> list[int]:
        """Return the folds for which `bundle` can give a model that never saw their rows."""
        model = self.model(model_id)
        kept = (self.record.trial(member).kept_folds for member in model.members)
        return sorted(set(self.selector.folds(model)).intersection(*kept))

    def held_out(self, model_id: str | None = None) -> HeldOutPredictions:
        model = self.model(model_id)
        folds = self.selector.folds(model)
        positions = self.held.positions(folds)
        return HeldOutPredictions(positions, self.held.folds[positions], self.selector.predictions(model, folds))

    def bundle(self, model_id: str | None = None, fold: int | None = None) -> Bundle:
        return task_for(self.record.scenario).bundle(self, self.model(model_id), fold)
