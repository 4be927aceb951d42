"""A training command under faults, and what must hold once it has ended."""

import sqlite3
from contextlib import closing

import pandas as pd

import modelbuilder
from modelbuilder.project.store import ProjectStore
from tests.cli import command
from tests.faults.inject import Fault, Faults, wait_until

# Holds a run still once its first trial is saved.
HOLD = Fault("hang", "sdca", after=1)


class FaultyRun(Faults):
    """Leaving the block checks that nothing is left behind, that the project is sound, and that no trial is lost."""

    def __init__(self, folder, *faults, rows=None):
        super().__init__(folder, *faults)
        self.work = self.folder / "work"
        self.work.mkdir()
        rows = rows or command.homes()
        self.data, self.label = command.write_table(self.work / "data.csv", rows), rows[0][-1]
        self.project = self.work / "p.mbproj"

    def start(self, *options, trainers="sdca"):
        """With no options, a fixed plan with time to spare, so that a busy machine changes nothing."""
        plan = options or ("--max-trials", 3, "--time", 200)
        task = (self.data, "--label", self.label, "--out", self.project, "--trainers", trainers)
        return command.start("train", *task, *plan, "--json")

    def train(self, *options, trainers="sdca", status=0):
        return command.answer_of(self.start(*options, trainers=trainers), status)

    def start_and_hold(self):
        process = self.start()
        wait_until(lambda: self.fired() or process.poll() is not None)
        assert self.finished_trials()
        return process

    def assert_nothing_left(self, within=3.0):
        super().assert_nothing_left(within)
        # First, since opening the project would clear a journal away.
        assert {path.name for path in self.work.iterdir()} <= {self.data.name, self.project.name}
        assert self.finished_trials() <= self.saved_trials()

    def saved_trials(self):
        if not self.project.exists():
            return set()
        with ProjectStore.open(self.project) as project:
            done = [(run.id, trial.id) for run in project.runs() for trial in run.trials if trial.status == "done"]
            saved = {(run, trial) for run, trial in done if project.arrays(run, f"weights/{trial}")}
        with closing(sqlite3.connect(self.project)) as sql:
            assert sql.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        return saved

    def assert_predicts(self):
        frame = pd.read_csv(self.data)
        predicted = modelbuilder.load(self.project).predict(frame)
        assert predicted["prediction"].corr(frame[self.label]) > 0.8

    def assert_goes_on(self):
        before = self.saved_trials()
        answer = command.run("train", self.project, "--longer", "--max-trials", 1)
        assert answer["model"]
        assert self.saved_trials() >= before


def statuses(answer, trainer):
    return [trial["status"] for trial in answer["trials"] if trial["trainer"] == trainer]
