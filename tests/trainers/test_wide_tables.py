"""Work on each column comes before any model, and on a wide table it takes seconds."""

import subprocess
import sys

import numpy as np
import pytest

from modelbuilder.project.settings import TrainingSettings
from modelbuilder.trainers.boosting import portfolio
from modelbuilder.trainers.contract import DataSummary, SearchState
from modelbuilder.trainers.registry import trainer_spec
from tests.trainers.bench import Bench

# LightGBM and torch must never share a process, and other tests load torch into this one.
STOP_AMONG_PAIRS = """
import sys
from pathlib import Path
from types import SimpleNamespace
import pytest
from modelbuilder.trainers.arrays import TrainingArrays
from modelbuilder.trainers.boosting import backend
from modelbuilder.trainers.contract import Stopped, Trial

trial, answers = Trial.model_validate_json(sys.argv[1]), [True] + [False] * 5
backend.fit_inputs = lambda *_: sys.exit("it chose the pairs")
with pytest.raises(Stopped):
    backend.fit(trial, TrainingArrays(Path(trial.arrays)), SimpleNamespace(should_stop=answers.pop))
assert not answers
"""


def shape(columns):
    return DataSummary(rows=2000, objective="squared-error", folds=1, numbers=columns, cardinalities=[])


@pytest.mark.parametrize("trainer", ["boosting", "network"])
def test_the_first_trial_gets_more_time_only_on_a_wide_table(trainer):
    def seconds(columns):
        search = SearchState(shape(columns), TrainingSettings(), [], [], None, 18.0, 2, 0)
        return trainer_spec(trainer).propose(search).seconds

    assert seconds(5) == seconds(200) < seconds(5000) / 2


def test_pairs_are_not_sought_among_thousands_of_columns():
    recipe = portfolio.QUICK | {"pairs": 10}
    assert [portfolio.settings_of(recipe, shape(columns), 1800)["pairs"] for columns in (200, 5000)] == [10, 0]


def test_a_stop_is_heard_while_pairs_are_chosen(tmp_path):
    random = np.random.default_rng(0)
    bench = Bench(None, "boosting", tmp_path, {name: random.normal(size=100) for name in "abcy"}, "regression")
    trial = bench.trial(settings=bench.propose().settings | {"pairs": 10})
    subprocess.run([sys.executable, "-c", STOP_AMONG_PAIRS, trial.model_dump_json()], check=True)
