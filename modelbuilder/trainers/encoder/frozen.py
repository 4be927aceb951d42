"""A kernel head on frozen embeddings. On a few thousand rows it rivals fine-tuning, in a few seconds."""

import time
from dataclasses import dataclass, replace

import numpy as np
from threadpoolctl import threadpool_limits

from modelbuilder.diagnostics.catalogue.training import TRAINING_DIVERGED
from modelbuilder.trainers.arrays import Arrays
from modelbuilder.trainers.contract import Control, Fitted, Trial
from modelbuilder.trainers.encoder.body import VIEWS
from modelbuilder.trainers.encoder.embeddings import Embeddings
from modelbuilder.trainers.encoder.heads import LOGIT_BEND, MIN_NORM, SHIPPED
from modelbuilder.trainers.encoder.kernel import KernelRidge, gaussian, predict
from modelbuilder.trainers.link import Link
from modelbuilder.trainers.side_columns import SideColumns

SEARCH_ROWS = 1500
MAX_VIEWS = 3
MAX_COEFFICIENTS = 6_000_000  # Of one model, and of all the folds' own models together.
RIDGES = (0.1, 0.3, 1.0, 3.0, 10.0)
SIDE_WEIGHTS = (0.0, 0.15, 0.4, 1.0)
_MIN_ROW_WEIGHT = 1e-4
_CLEARLY = 0.995  # A further view must pay for its size.


@dataclass(frozen=True)
class _Choice:
    views: tuple[int, ...] = (0,)
    side_weight: float = 0.0
    ridge: float = RIDGES[0]


class FrozenHead:
    def __init__(self, trial: Trial, arrays: Arrays, embeddings: Embeddings, control: Control) -> None:
        self.trial, self.arrays, self.embeddings, self.control = trial, arrays, embeddings, control
        self.random = np.random.default_rng(trial.seed)
        training = embeddings.among(arrays.split(0)[0])
        self.sample = self.random.permutation(training)[:SEARCH_ROWS]
        self.centres = np.stack([embeddings.matrix(self.sample, view).mean(axis=0) for view in range(len(VIEWS))])
        self.side = SideColumns.fit(arrays)
        self.side_spread = max(1.0, float(np.sqrt(self.side.matrix(arrays, self.sample).var(axis=0).sum())))
        self.link = Link() if arrays.shape.classes else Link.fit(arrays.target[training], logarithmic=False)
        self._solve_seconds = np.inf  # For the sample.

    def fit(self) -> Fitted:
        try:
            choice = self._search()
            return self._solve(choice, self._support())
        except np.linalg.LinAlgError as error:
            raise TRAINING_DIVERGED.error(trainer=self.trial.trainer) from error

    def _search(self) -> _Choice:
        """One setting at a time, by the leave-one-out error on a sample of the first fold's training rows."""
        best = _Choice()
        error = self._error(best)

        def improves(options: list[_Choice], margin: float = 1.0) -> bool:
            nonlocal best, error
            tried = [(self._error(option), option) for option in options if not self.control.should_stop()]
            least, option = min(tried, key=lambda each: each[0], default=(np.inf, best))
            if least >= error * margin:
                return False
            best, error = option, least
            return True

        def strengthen_ridge() -> None:
            for ridge in RIDGES[RIDGES.index(best.ridge) + 1 :]:
                if not improves([replace(best, ridge=ridge)]):
                    return

        strengthen_ridge()
        for _ in range(MAX_VIEWS - 1):
            wider = [replace(best, views=(*best.views, view)) for view in range(len(VIEWS)) if view not in best.views]
            if not improves(wider, _CLEARLY):
                break
        if self.side.width:
            improves([replace(best, side_weight=weight) for weight in SIDE_WEIGHTS[1:]])
        return best

    def _error(self, choice: _Choice) -> float:
        points = self._points(self.sample, choice)
        began = time.perf_counter()
        with threadpool_limits(1):
            errors = self._model(points, self.sample, choice).leave_one_out_errors()
        self._solve_seconds = min(self._solve_seconds, time.perf_counter() - began)
        return float(np.square(errors).sum(axis=1) @ self.arrays.weights[self.sample])

    def _support(self) -> np.ndarray:
        """As many rows as there is time and room for, fold after fold."""
        rows = self.random.permutation(np.array(list(self.embeddings.ids)))
        most = min(self.trial.settings["support"], MAX_COEFFICIENTS // self.arrays.shape.outputs)
        if self.trial.paced:
            # The time grows with the cube of the rows, though large matrices are handled more efficiently.
            affordable = 0.75 * (self.trial.deadline - time.time()) * self.control.threads() / self._solve_seconds
            most = min(most, int(len(self.sample) * max(affordable, 1.0) ** (1 / 2.8)))
        chosen = np.concatenate([self.sample, rows[~np.isin(rows, self.sample)]])[: max(most, len(self.sample))]
        fold_of = np.full(self.arrays.shape.rows, -1)
        for fold in self.trial.folds:
            fold_of[self.arrays.split(fold)[1]] = fold
        return chosen[np.argsort(fold_of[chosen], kind="stable")]

    def _solve(self, choice: _Choice, rows: np.ndarray) -> Fitted:
        stored = self._points(rows, choice).astype(np.float16)
        support, scores, own = stored.astype(np.float32), {}, {}
        with threadpool_limits(self.control.threads()):
            model = self._model(support, rows, choice)
        for fold in self.trial.folds:
            training, validation = self.arrays.split(fold)
            if len(self.embeddings.among(validation)) < len(validation) or (scores and self.control.should_stop()):
                break
            with threadpool_limits(self.control.threads()):
                own[fold] = model.without(np.flatnonzero(~np.isin(rows, training)))
                raw = predict(self._points(validation, choice), support, own[fold])
            scores[fold] = np.arcsinh(raw * LOGIT_BEND) if self.arrays.shape.classes else self.link.labels(raw)
        kept = list(own)[: max(1, MAX_COEFFICIENTS // model.coefficients.size)]
        weights = {f"{fold}/coefficients": own[fold] for fold in kept} | self.side.to_weights()
        weights |= {
            f"{SHIPPED}/coefficients": model.coefficients,
            "support": stored,
            "views": np.array(choice.views),
            "centres": self.centres[list(choice.views)],
            "scales": self._scales(choice),
            "link": self.link.to_array(),
        }
        return Fitted(scores, weights, kept, {"support": len(rows), "views": choice.views, "ridge": choice.ridge})

    def _model(self, points: np.ndarray, rows: np.ndarray, choice: _Choice) -> KernelRidge:
        classes, target = self.arrays.shape.classes, self.arrays.target[rows, None]
        targets = (target == np.arange(classes) if classes else self.link.standardised(target)).astype(np.float32)
        ridge = choice.ridge / np.maximum(self.arrays.weights[rows], _MIN_ROW_WEIGHT)
        return KernelRidge(gaussian(points, points), np.maximum(ridge, RIDGES[0] / 4), targets)

    def _points(self, rows: np.ndarray, choice: _Choice) -> np.ndarray:
        centred = [self.embeddings.matrix(rows, view) - self.centres[view] for view in choice.views]
        parts = [each / np.maximum(np.linalg.norm(each, axis=1, keepdims=True), MIN_NORM) for each in centred]
        return np.hstack([*parts, self.side.matrix(self.arrays, rows)]) * self._scales(choice)

    def _scales(self, choice: _Choice) -> np.ndarray:
        """The views together have length 1, less what the other columns take."""
        of_views = np.full(len(choice.views) * self.centres.shape[1], len(choice.views) ** -0.5)
        of_side = np.full(self.side.width, choice.side_weight / self.side_spread)
        return (np.concatenate([of_views, of_side]) / np.hypot(1, choice.side_weight)).astype(np.float32)
