"""A bench on which one trainer runs alone: prepared arrays in, a trial in a real process, its ONNX out."""

import csv
import itertools
import math
import time

import numpy as np

from modelbuilder.data.interpreting.dataset import load_dataset
from modelbuilder.engine.executor import Outcome
from modelbuilder.engine.task import task_for
from modelbuilder.features.feature_graph import FeatureGraph
from modelbuilder.project.settings import Settings
from modelbuilder.runtime.graph_runner import GraphRunner, graph_bundle
from modelbuilder.runtime.schema import Schema
from modelbuilder.tasks.table.prepare import prepare_arrays
from modelbuilder.trainers.contract import SearchState, Trial
from modelbuilder.trainers.objectives import objective_of
from modelbuilder.trainers.registry import trainer_spec
from modelbuilder.worker.job import Job
from modelbuilder.worker.workspace import Workspace

TRIAL_IDS = itertools.count(1)


class TrialControl:
    """For a back end in the test's own process. It asks for a stop after so many looks."""

    def __init__(self, threads=1, patience=math.inf):
        self.cores, self.patience, self.looks, self.reports = threads, patience, 0, []

    def should_stop(self):
        self.looks += 1
        return self.looks > self.patience

    def threads(self):
        return self.cores

    def report(self, **values):
        self.reports.append(values)

    def reported(self, name):
        return [values[name] for values in self.reports if name in values]


class Bench:
    """`columns` has the cells by column name, and the label is "y"."""

    def __init__(self, pool, trainer, folder, columns, scenario, folds=3, **training):
        with (folder / "data.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([list(columns), *zip(*columns.values(), strict=True)])
        self.pool, self.spec = pool, trainer_spec(trainer)
        self.settings = Settings(
            source={"path": str(folder / "data.csv")},
            roles={"label": "y"},
            scenario=scenario,
            validation={"method": "cross-validation", "folds": folds},
            training={"trainers": [trainer], **training},
        )
        self.examples = task_for(scenario).examples(load_dataset(self.settings.source), self.settings)
        self.prepared = prepare_arrays(self.examples, self.settings, folder / "arrays")
        self.arrays, self.summary = self.prepared.arrays, self.prepared.arrays.summary
        if self.spec.suits(self.summary):
            job = Job(1, lambda event: None, Workspace(folder / "workspace"))
            self.spec.prepare(self.summary, self.settings.training, self.arrays.all_texts(), job)

    def propose(self, trials=(), best_loss=None):
        search = SearchState(self.summary, self.settings.training, list(trials), [], best_loss, None, 1, 0)
        return self.spec.propose(search)

    def trial(self, proposal=None, seconds=240, **changes):
        """By default the first that the trainer proposes."""
        proposal = proposal or self.propose()
        trial = {
            "id": next(TRIAL_IDS),
            "trainer": self.spec.name,
            "settings": proposal.settings,
            "seed": 0,
            "folds": self.summary.folds_to_fit(proposal.folds),
            "arrays": str(self.arrays.folder),
            "deadline": time.time() + seconds,
            "paced": False,
        }
        return Trial(**trial | changes)

    def run(self, proposal=None, stop=False, may_fail=False, **changes):
        """The outcome of a trial in a process of the pool."""
        trial = self.trial(proposal, **changes)
        self.pool.start(trial)
        if stop:
            self.pool.stop(trial.id)
        while True:
            for update in self.pool.poll(1):
                if isinstance(update, Outcome):
                    assert may_fail or update.failure is None, update.failure
                    return update

    def scorer(self, weights, fold=None):
        """A function from rows of the arrays to the ONNX model's scores."""
        inputs = self.examples.inputs
        graph = FeatureGraph(self.prepared.features, [column.name for column in inputs])
        scores = self.spec.emit(graph, weights, fold)
        onnx = graph.finish({"prediction": (scores, np.float32, ["rows", self.summary.outputs])})
        model = GraphRunner(graph_bundle(onnx, Schema("", "y", [], inputs=graph.inputs), graph.files), threads=1)

        def score(rows, **replaced):
            values = {column.name: column.values(self.examples.rows[rows]) for column in inputs}
            return model.run(values | replaced)["prediction"]

        return score

    def check_onnx_agrees(self, fitted):
        assert fitted.kept_folds[0] == min(fitted.scores)
        for fold in fitted.kept_folds:
            exported = self.scorer(fitted.weights, fold)(self.arrays.split(fold)[1])
            assert_close(exported, fitted.scores[fold])

    def check_ships_all_rows(self, fitted):
        """The first fold alone is scored, and the model that ships fits that fold's rows better, having seen them."""
        assert fitted.fitted_all_rows and list(fitted.scores) == fitted.kept_folds == [0]
        self.check_onnx_agrees(fitted)
        rows = self.arrays.split(0)[1]
        shipped, held_out = (
            objective_of(self.summary).mean_loss(scores, self.arrays.target[rows], np.ones(len(rows)))
            for scores in (self.scorer(fitted.weights)(rows), fitted.scores[0])
        )
        assert shipped < held_out


def assert_close(scores, expected):
    """As near as single precision allows, when sums are taken in another order."""
    np.testing.assert_allclose(scores, expected, atol=1e-4 * max(1, np.abs(expected).max()), rtol=0)
