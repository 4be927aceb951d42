import numpy as np
from scipy import sparse

from modelbuilder.labelling.choosing import worth_labelling
from modelbuilder.labelling.quick_model import NOISE, QuickModel, one_column_each


def test_each_row_is_the_one_that_leaves_least_unknown():
    points = np.random.default_rng(0).normal(size=(60, 20)).astype(np.float32) / 4
    unknown, expected = points @ points.T, []
    for _ in range(15):
        after = [unknown - np.outer(each, each) / (each[row] + NOISE) for row, each in enumerate(unknown)]
        expected.append(min(set(range(60)) - set(expected), key=lambda row: np.trace(after[row])))
        unknown = after[expected[-1]]
    assert worth_labelling(sparse.csr_matrix(points), None, None, 15).tolist() == expected


def test_a_good_model_asks_near_its_border_and_a_poor_one_further_out():
    random = np.random.default_rng(0)
    points = random.normal(size=(3_200, 5)).astype(np.float32)
    known, pool = sparse.csr_matrix(points[:200]), sparse.csr_matrix(points[200:])

    def least_sure_share(codes):
        model = QuickModel(known, one_column_each(codes, 2))
        margins = np.abs(np.diff(scores := model.predict(pool))).ravel()
        return np.mean(margins <= margins[worth_labelling(pool, model, scores, 50)].max())

    assert least_sure_share(points[:200, 0] > 0) <= 0.1
    assert least_sure_share(random.integers(2, size=200)) > 0.2
