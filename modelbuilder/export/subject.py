"""Everything that an export is made from."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from modelbuilder.diagnostics import Diagnostic
from modelbuilder.engine.stored_run import open_run
from modelbuilder.export.check_rows import made_up_rows, rounded
from modelbuilder.export.withholding import bundle_for_others
from modelbuilder.features.profile import Profile
from modelbuilder.project import recovery
from modelbuilder.project.runs import ModelRecord, RunRecord
from modelbuilder.project.store import ProjectStore
from modelbuilder.runtime.model import Model
from modelbuilder.runtime.schema import Bundle

TOLERANCE = 1e-5  # For a probability, and in standard deviations of the label for a number.


class Sample(NamedTuple):
    """Rows, and what the app predicts for them."""

    records: list[dict[str, Any]]
    answers: list[dict[str, Any]]


@dataclass(frozen=True)
class Subject:
    title: str
    run: RunRecord
    record: ModelRecord
    bundle: Bundle
    model: Model
    profile: Profile
    target: np.ndarray
    check_rows: Sample
    tolerance: float
    findings: list[Diagnostic]  # About the export itself.


def load_subject(project: ProjectStore, run_id: int | None = None, model_id: str | None = None) -> Subject:
    stored = open_run(project, run_id)
    run = stored.record
    record = stored.model(model_id)
    profile = Profile.from_arrays(project.arrays(run.id, "profile"))
    bundle, findings = bundle_for_others(stored, record.id, profile)
    model = Model(bundle)
    records = made_up_rows(model.rules, profile)
    return Subject(
        title=run.label if recovery.is_unnamed(project.path) else project.path.stem,
        run=run,
        record=record,
        bundle=bundle,
        model=model,
        profile=profile,
        target=stored.held.labels,
        check_rows=Sample(records, model.predict(records, probabilities=True)),
        tolerance=TOLERANCE if run.classes else rounded(TOLERANCE * float(np.std(stored.held.labels))),
        findings=findings,
    )
