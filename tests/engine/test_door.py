"""Malformed arrays are refused before any kernel sees them."""

import numpy as np
import pytest
from scipy.sparse import csr_matrix

from modelbuilder.trainers.arrays import TrainingArrays, write_arrays
from modelbuilder.trainers.contract import DataSummary, Trial
from tests.support import found, refused


@pytest.fixture
def folder(tmp_path):
    summary = DataSummary(
        rows=6, objective="softmax", classes=2, folds=1, numbers=2, cardinalities=[3], ngrams=6, ngram_entries=6
    )
    write_arrays(
        tmp_path,
        summary,
        numbers=np.array([[1, np.nan]] * 6, np.float32),
        categories=np.arange(6, dtype=np.int32)[:, None] % 3,
        target=np.arange(6, dtype=np.int32) % 2,
        weights=np.ones(6, np.float32),
        splits=[(np.arange(4), np.arange(4, 6))],
        ngrams=csr_matrix(np.eye(6, dtype=np.float32)),
    ).check()
    return tmp_path


def damage(folder, name, value):
    array = np.load(folder / f"{name}.npy")
    array.flat[1] = value
    np.save(folder / f"{name}.npy", array)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("numbers", np.inf),
        ("categories", 3),
        ("categories", -1),
        ("weights", np.nan),
        ("training-0", 6),
        ("ngram-indices", 6),
        ("ngram-starts", 99),
        ("ngram-values", np.nan),
    ],
)
def test_a_bad_value_is_refused(folder, name, value):
    damage(folder, name, value)
    with refused("arrays-malformed"):
        TrainingArrays(folder).check()


def test_a_wrong_width_is_refused(folder):
    np.save(folder / "numbers.npy", np.zeros((6, 3), np.float32))
    with refused("arrays-malformed"):
        TrainingArrays(folder).check()


@pytest.mark.parametrize("code", [-1, -100, 2])
def test_a_label_out_of_range_is_stopped_at_a_real_trainers_door(folder, pool, code):
    damage(folder, "target", code)
    pool.start(Trial(id=1, trainer="sdca", settings={}, seed=0, folds=[0], arrays=str(folder), deadline=1e12))
    while not (updates := pool.poll(1)):
        pass
    assert str(code) in found([updates[0].failure], "label-out-of-range").message
