"""The linear model whose n-grams are weighed by what they tell of the class."""

import numpy as np
import pytest
from scipy.sparse import csr_matrix
from scipy.stats import entropy

from modelbuilder.trainers.contract import SearchState
from modelbuilder.trainers.sdca.emphasis import emphasis_of
from tests.text.local_bench import LocalBench, messages


def test_the_emphasis_is_the_root_of_a_divergence_and_ignores_rows_without_a_weight():
    random = np.random.default_rng(0)
    present, classes = random.random((40, 30)) < 0.15, np.r_[np.arange(30) % 3, [3] * 10].astype(np.int32)
    weights = np.r_[random.uniform(0.5, 2, 30), np.zeros(10)]
    of_rows = np.eye(4)[classes, :3] * weights[:, None]
    usual = of_rows.sum(axis=0) / weights.sum()
    expected = entropy(present.T @ of_rows + 2 * usual, usual, axis=1)
    found = emphasis_of(csr_matrix(present * np.float32(0.3)), classes, weights)
    np.testing.assert_allclose(found**2, expected, atol=1e-6)


@pytest.mark.parametrize("beside", [{}, {"size": np.arange(150) % 7 * 1.5, "city": ["Köln", "Lyon"] * 75}])
def test_it_ships_as_it_was_scored(tmp_path, beside):
    columns = messages() | beside
    columns["message"][7] = ""
    bench = LocalBench("sdca", tmp_path, columns)
    search = SearchState(bench.summary, bench.settings.training, [], [{"step": 2}], None, None, 1, 0)
    fitted = bench.fit(bench.spec.propose(search))
    assert not np.array_equal(fitted.weights["fold-0-emphasis"], fitted.weights["fold-1-emphasis"])
    bench.check_onnx_agrees(fitted)
    shipped, own = (bench.scorer(fitted.weights, fold)(np.arange(150)) for fold in (None, 0))
    assert bench.accuracy(fitted) > 0.95 and np.abs(shipped - own).mean() < 0.2 * np.abs(own).mean()
