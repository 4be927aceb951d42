"""Gathers everything that an export is made from."""

from dataclasses import replace
from typing import Any

from modelbuilder.engine.export_contents import CheckRows
from modelbuilder.engine.stored_run import StoredRun
from modelbuilder.engine.task import task_for
from modelbuilder.project import recovery
from modelbuilder.runtime.predictor import load_predictor


class ExportedModel:
    """One of a run's models as others will get it. By default it is the one in use."""

    def __init__(self, run: StoredRun, model_id: str | None = None) -> None:
        self.run, self.model, self.task = run, run.model(model_id), task_for(run.record.scenario)
        unnamed = recovery.is_unnamed(run.project.path)
        name = run.project.path.stem.encode(errors="replace").decode()  # A file's name need not be Unicode.
        self.title = (run.record.label or run.scenario.name) if unnamed else name
        self.contents = self.task.export_contents(run, self.model)
        self.schema, self.predictor = self.contents.bundle.schema, load_predictor(self.contents.bundle)
        self.tolerance = run.target.export_tolerance()
        defaults: dict[str, Any] = {option.name: option.default for option in run.scenario.predict_options}
        self.check_options = defaults | self.schema.options_for_every_column
        records, related = self.contents.made_up_rows, self.contents.made_up_related
        answers = self.predictor.with_related(related).predict(records, **self.check_options) if records else []
        self.check_rows = CheckRows(records, answers, related)

    def check_rows_for(self, format: str) -> CheckRows:
        """Return the made-up rows for a format. The bare graph runs no steps, so it is given the derived columns."""
        if format != "onnx" or not (records := self.contents.made_up_graph_rows):
            return self.check_rows
        bare = load_predictor(replace(self.contents.bundle, schema=replace(self.schema, steps=[])))
        return CheckRows(records, bare.predict(records, **self.check_options))
