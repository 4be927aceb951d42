"""An export proves itself: loaded from its files in a new process, it must predict as the app does."""

import math
from pathlib import Path
from typing import Any

from modelbuilder.data.batches import read_batches
from modelbuilder.data.sources import source_hash
from modelbuilder.diagnostics import Error
from modelbuilder.diagnostics.catalogue.exports import EXPORT_UNVERIFIED
from modelbuilder.export.formats import package_name
from modelbuilder.export.subject import Sample, Subject
from modelbuilder.project.links import reach
from modelbuilder.runtime.agreement import largest_difference
from modelbuilder.runtime.output import output_rows
from modelbuilder.runtime.settling import Origin, Settled, settle
from modelbuilder.worker.client import Worker

REAL_ROWS = 200


def real_rows(subject: Subject, project_folder: Path, format: str) -> Sample | None:
    """The data's first rows, scored as a file is; None if the data is gone or has changed."""
    source, model = subject.run.settings.source, subject.model
    if source is None or reach(source, project_folder) != "present":
        return None
    delimiter = model.schema.dialect.get("delimiter")
    try:
        if source_hash(source) != subject.run.data_hash:
            return None
        batches = read_batches(source, model.rules, size=REAL_ROWS, training_delimiter=delimiter)
        batch = next(iter(batches))
    except Error:
        return None
    values, rows = batch.only_scored(batch.values), int(batch.scored.sum())
    if not rows:
        return None
    # A package gets the cells as they are spelt, unless it takes more than these cells to know how to read them.
    cells = batch.only_scored({rule.name: batch.cells[rule.name] for rule in model.rules})
    as_in_the_file = settle(model.rules, cells, Origin()) == list(map(Settled, batches.rules))
    if format == "onnx":
        columns = values
    elif batches.format["type"] == "text" and as_in_the_file:
        columns = cells
    else:  # A bare 12.0 among percents would be taken for 12%.
        percents = [rule.name for rule in model.rules if rule.percent]
        columns = values | {name: list(map(_with_percent_sign, values[name])) for name in percents}
    records = [{rule.name: columns[rule.name][row] for rule in model.rules} for row in range(rows)]
    return Sample(records, output_rows(model.run(values, rows), model.schema, probabilities=True))


def _with_percent_sign(value: float) -> str:
    return "" if math.isnan(value) else f"{value * 100:.15e}%"


def verify(worker: Worker, folder: Path, format: str, subject: Subject, real: Sample | None) -> dict[str, Any]:
    """Raises export-unverified, or says what was checked."""
    package = None if format == "onnx" else package_name(subject.title)
    difference = 0.0
    for sample in filter(None, (subject.check_rows, real)):
        final = worker.run("replay.predict", folder=folder, package=package, records=sample.records)
        if not final["ok"]:
            log = next((each["log"] for each in final["diagnostics"] if each.get("log")), None)
            raise EXPORT_UNVERIFIED.error(problem="could not be loaded in a new process", log=log)
        difference = max(difference, largest_difference(sample.answers, final["result"]["answers"], subject.tolerance))
    if difference > subject.tolerance:
        raise EXPORT_UNVERIFIED.error(problem="does not predict as the app does")
    rows = len((real or subject.check_rows).records)
    which = f"{rows} rows of your data" if real else f"{rows} made-up rows (the data was not at hand)"
    closeness = f"to within {difference:.1g}" if difference else "exactly"
    return {
        "rows": rows,
        "source": "data" if real else "check-rows",
        "largest_difference": difference,
        "tolerance": subject.tolerance,
        "summary": f"Loaded in a new process, the export predicts {which} as the app does, {closeness}.",
    }
