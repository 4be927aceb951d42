"""Probabilities for labelled rows that a run did not hold out, from a quick model that did not learn from the row."""

from collections.abc import Callable, Iterator
from itertools import product

import numpy as np
from scipy.special import log_softmax, softmax

from modelbuilder.labelling.quick_model import MOST_ROWS, QuickModel, at_most, one_column_each
from modelbuilder.labelling.vectors import FITTED_ROWS, RowVectors

_NOISES = (0.3, 3.0)  # The one that predicts best is taken, as is the sharpness.
_SHARPNESSES = np.geomspace(0.25, 64, 25)


def second_opinions(
    vectors: RowVectors, codes: np.ndarray, classes: int, rows: np.ndarray, check_stop: Callable[[], object]
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield some of `rows` at a time, with their probabilities. `codes` has each row's class, or -1."""
    # Its own rows are judged one at a time by all the others, so those in question are the best to learn from.
    others = np.setdiff1d(np.flatnonzero(codes >= 0), rows)
    own = np.concatenate([at_most(rows, MOST_ROWS), at_most(others, MOST_ROWS)])[:MOST_ROWS]
    known, outputs = vectors.of(own), one_column_each(codes[own], classes)
    models = [QuickModel(known, outputs, noise) for noise in _NOISES]
    fits = product([(model, model.left_out_predictions()) for model in models], _SHARPNESSES)
    (model, scores), sharpness = max(fits, key=lambda fit: np.sum(log_softmax(fit[1] * fit[0][1], axis=1) * outputs))
    asked = np.isin(own, rows)
    yield own[asked], softmax(sharpness * scores[asked], axis=1)
    rest = np.setdiff1d(rows, own)
    for start in range(0, len(rest), FITTED_ROWS):
        check_stop()
        some = rest[start : start + FITTED_ROWS]
        yield some, softmax(sharpness * model.predict(vectors.of(some)), axis=1)
