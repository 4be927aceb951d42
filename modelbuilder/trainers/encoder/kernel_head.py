"""Fits a kernel head on frozen embeddings. On a few thousand rows it rivals fine-tuning, in seconds."""

import time
from dataclasses import asdict, dataclass, replace

import numpy as np
from threadpoolctl import threadpool_limits

from modelbuilder.diagnostics.catalogue.training import TRAINING_DIVERGED
from modelbuilder.trainers.arrays import TrainingArrays
from modelbuilder.trainers.contract import ALL_ROWS, EACH_LABEL, Trial, TrialControl, TrialResult
from modelbuilder.trainers.encoder.embeddings import Embeddings
from modelbuilder.trainers.encoder.emit import LOGIT_BENDS, MIN_NORM, SHIPPED
from modelbuilder.trainers.encoder.model import VIEWS
from modelbuilder.trainers.encoder.ridge import LandmarkRidge, landmarks_among, leave_one_out_errors
from modelbuilder.trainers.objectives import objective_of
from modelbuilder.trainers.side_columns import SideColumns

SEARCH_ROWS = 1500
MAX_VIEWS = 3
MAX_LANDMARKS, ROWS_FOR_A_LANDMARK = 3000, 3
MAX_FOLD_COEFFICIENTS = 6_000_000  # Of all the folds' own models together.
RIDGES = (0.1, 0.3, 1.0, 3.0, 10.0)
SIDE_WEIGHTS = (0.0, 0.15, 0.4, 1.0)
_MIN_LANDMARKS = 100
_ROW_WEIGHT_LIMITS = (1e-4, 100.0)  # Beyond these, single precision cannot solve for the model.
_WIDER_MARGIN = 0.995  # A further view must pay for its size.


@dataclass(frozen=True)
class _HeadSettings:
    views: tuple[int, ...] = (0,)
    side_weight: float = 0.0
    ridge: float = RIDGES[0]


class KernelHead:
    def __init__(self, trial: Trial, arrays: TrainingArrays, embeddings: Embeddings, control: TrialControl) -> None:
        self.trial, self.arrays, self.embeddings, self.control = trial, arrays, embeddings, control
        self.random = np.random.default_rng(trial.seed)
        training = embeddings.among(arrays.split(0)[0])
        self.sample = self.random.permutation(training)[:SEARCH_ROWS]
        self.centres = np.stack([embeddings.matrix(self.sample, view).mean(axis=0) for view in range(len(VIEWS))])
        self.side = SideColumns.fit(arrays)
        self.side_spread = max(1.0, float(np.sqrt(self.side.matrix(arrays, self.sample).var(axis=0).sum())))
        self.objective = objective_of(arrays.summary)
        self.bend = LOGIT_BENDS[self.objective.name]
        self.transform = self.objective.label_transform(arrays.target[training])
        self._speed = 0.0  # Operations a second on one core, as measured.

    def fit(self) -> TrialResult:
        try:
            return self._solve(self._search())
        except np.linalg.LinAlgError as error:
            raise TRAINING_DIVERGED.error(trainer=self.trial.trainer) from error

    def _search(self) -> _HeadSettings:
        """Choose one setting at a time, by the leave-one-out error on a sample of the first fold's training rows."""
        best = _HeadSettings()
        error = self._error(best)

        def improves(options: list[_HeadSettings], margin: float = 1.0) -> bool:
            nonlocal best, error
            tried = [(self._error(option), option) for option in options if not self.control.should_stop()]
            least, option = min(tried, key=lambda each: each[0], default=(np.inf, best))
            if least >= error * margin:
                return False
            best, error = option, least
            return True

        for ridge in RIDGES[1:]:
            if not improves([replace(best, ridge=ridge)]):
                break
        for _ in range(MAX_VIEWS - 1):
            wider = [replace(best, views=(*best.views, view)) for view in range(len(VIEWS)) if view not in best.views]
            if not improves(wider, _WIDER_MARGIN):
                break
        if self.side.width:
            improves([replace(best, side_weight=weight) for weight in SIDE_WEIGHTS[1:]])
        return best

    def _error(self, choice: _HeadSettings) -> float:
        points, weights = self._points(self.sample, choice), self.arrays.weights[self.sample]
        began = time.perf_counter()
        with threadpool_limits(1):
            ridges = choice.ridge / weights.clip(*_ROW_WEIGHT_LIMITS)
            errors = leave_one_out_errors(points, self._targets(self.sample), ridges)
        operations = len(points) ** 2 * (len(points) * 2 / 3 + points.shape[1])
        self._speed = max(self._speed, operations / (time.perf_counter() - began))
        return float(np.square(errors).sum(axis=1) @ weights)

    def _size(self, choice: _HeadSettings) -> tuple[int, int]:
        """Return as many rows and landmarks as there is time and room for."""
        rows = min(len(self.embeddings.ids), self.trial.settings["head_rows"])
        landmarks, width = min(rows // ROWS_FOR_A_LANDMARK, MAX_LANDMARKS), len(self._scales(choice))
        seconds = (self.trial.deadline - time.time()) * self.control.threads() if self.trial.paced else np.inf
        while landmarks > _MIN_LANDMARKS:
            features = landmarks + width
            operations = 3 * rows * features**2 + 2 * features**3 + 6 * rows * landmarks * width
            if operations < 0.8 * seconds * self._speed:
                break
            rows, landmarks = min(rows, 10 * landmarks), int(landmarks * 0.8)
        return rows, max(1, landmarks)

    def _solve(self, choice: _HeadSettings) -> TrialResult:
        count, landmark_count = self._size(choice)
        rows = self.random.permutation(np.array(list(self.embeddings.ids)))[:count]
        scores: dict[int, np.ndarray] = {}
        points, own = self._points(rows, choice), {}
        distinct = list({self.embeddings.ids[row].tobytes(): at for at, row in enumerate(rows.tolist())}.values())
        with threadpool_limits(self.control.threads()):
            landmarks = landmarks_among(points[distinct], min(landmark_count, 1 + len(distinct) // ROWS_FOR_A_LANDMARK))
            landmarks = landmarks.astype(np.float16)
            given = self._targets(rows), self.arrays.weights[rows].clip(*_ROW_WEIGHT_LIMITS), choice.ridge
            ridge = LandmarkRidge(points, landmarks.astype(np.float32), *given)
            shipped = ridge.model(without=np.flatnonzero(rows >= self.arrays.summary.own_rows))
        for fold in (each for each in self.trial.folds if each != ALL_ROWS):
            training, validation = self.arrays.split(fold)
            if len(self.embeddings.among(validation)) < len(validation) or (scores and self.control.should_stop()):
                break
            with threadpool_limits(self.control.threads()):
                own[fold] = ridge.model(without=np.flatnonzero(~np.isin(rows, training)))
                raw = ridge.predict(self._points(validation, choice), own[fold])
            scores[fold] = np.arcsinh(raw * self.bend) if self.bend else self.transform.labels(raw)
        kept = list(own)[: max(1, MAX_FOLD_COEFFICIENTS // shipped.size)]
        weights = self.side.to_weights() | self.objective.to_weights()
        weights |= {f"{fold}/coefficients": own[fold] for fold in kept} | {
            f"{SHIPPED}/coefficients": shipped,
            "landmarks": landmarks,
            "views": np.array(choice.views),
            "centres": self.centres[list(choice.views)],
            "scales": self._scales(choice),
            "link": self.transform.to_array(),
        }
        return TrialResult(scores, weights, kept, {"landmarks": len(landmarks), **asdict(choice)}, fitted_all_rows=True)

    def _targets(self, rows: np.ndarray) -> np.ndarray:
        if self.objective.name == EACH_LABEL:
            return self.arrays.target[rows].astype(np.float32)
        classes, target = np.arange(self.objective.classes), self.arrays.target[rows, None]
        return (target == classes if self.bend else self.transform.standardised(target)).astype(np.float32)

    def _points(self, rows: np.ndarray, choice: _HeadSettings) -> np.ndarray:
        centred = [self.embeddings.matrix(rows, view) - self.centres[view] for view in choice.views]
        parts = [each / np.maximum(np.linalg.norm(each, axis=1, keepdims=True), MIN_NORM) for each in centred]
        return np.hstack([*parts, self.side.matrix(self.arrays, rows)]) * self._scales(choice)

    def _scales(self, choice: _HeadSettings) -> np.ndarray:
        """Return a factor for each coordinate, so that the views have length 1, less what the side columns take."""
        of_views = np.full(len(choice.views) * self.centres.shape[1], len(choice.views) ** -0.5)
        of_side = np.full(self.side.width, choice.side_weight / self.side_spread)
        return (np.concatenate([of_views, of_side]) / np.hypot(1, choice.side_weight)).astype(np.float32)
