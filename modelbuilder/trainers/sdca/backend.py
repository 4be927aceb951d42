"""The SDCA trainer's back end chooses L2 on the first fold, and fits the others with it."""

import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_matrix, hstack

from modelbuilder.trainers.arrays import TrainingArrays
from modelbuilder.trainers.contract import ALL_ROWS, EACH_LABEL, SOFTMAX, Trial, TrialControl, TrialResult
from modelbuilder.trainers.objectives import objective_of
from modelbuilder.trainers.sdca.directions import keeping_directions
from modelbuilder.trainers.sdca.emphasis import emphasis_of, over_their_lengths
from modelbuilder.trainers.sdca.inputs import LinearInputs
from modelbuilder.trainers.sdca.rows import checked_rows
from modelbuilder.trainers.sdca.solver import PenalisedLoss, Solver

_LARGE_MODEL = 250_000  # Weights. Above this they are stored in half precision, and only the first fold's own.
_HUBER_EPSILON = 0.1  # Of the label's standard deviation.
_JUDGED_SCORES = 200_000
_JUDGED_QUANTILE = 0.995  # Larger errors count as this one, or a wild row would choose the penalty alone.
_TEMPERATURES = 2 ** np.arange(-1, 4, 0.5, dtype=np.float32)


@dataclass(frozen=True)
class _FoldModel:
    fold: int
    l2: float
    weights: np.ndarray
    intercept: np.ndarray
    scores: np.ndarray
    gaps: list[float]
    emphasis: np.ndarray  # Squared, for each n-gram. It is empty if the trial weighs them all alike.


def warm_up() -> None:
    """Load the kernels, or compile them."""
    rows = checked_rows(np.eye(2, dtype=np.float32), None)
    for outputs in (1, 2):
        solver = Solver(rows, np.ones(2), np.ones(2), outputs, 0, np.float32)
        solver.solve(PenalisedLoss("log_loss", 1.0), 1.0, 1, should_stop=lambda: False)


def fit(trial: Trial, arrays: TrainingArrays, control: TrialControl) -> TrialResult:
    training, fitted = _LinearTraining(trial, arrays, control), TrialResult()
    total = intercept = emphasis = np.zeros(1, np.float32)  # Of the models whose mean ships.
    for done, model in enumerate(training.models(), 1):
        control.report(fraction=done / len(trial.folds))
        if model.fold == ALL_ROWS:
            total, intercept, emphasis, fitted.fitted_all_rows = model.weights, model.intercept, model.emphasis, True
            continue
        fitted.info = fitted.info or {"l2": model.l2, "gap": model.gaps}
        if not fitted.scores or not training.large:
            fitted.weights |= {f"fold-{model.fold}": model.weights, f"fold-{model.fold}-intercept": model.intercept}
            fitted.weights |= {f"fold-{model.fold}-emphasis": model.emphasis} if len(model.emphasis) else {}
            fitted.kept_folds.append(model.fold)
        fitted.scores[model.fold] = model.scores
        if not fitted.fitted_all_rows:
            total, intercept, emphasis = total + model.weights, intercept + model.intercept, emphasis + model.emphasis
    if fitted.scores:
        count = 1 if fitted.fitted_all_rows else len(fitted.scores)
        if len(fitted.scores) == 1 and not fitted.fitted_all_rows:  # The mean of one fold is that fold's own model.
            fitted.weights = {}
        fitted.weights |= {"mean": training.stored(total / count), "mean-intercept": intercept / count}
        fitted.weights |= {"mean-emphasis": emphasis / count} if len(emphasis) else {}
        fitted.weights |= {"link": training.transform.to_array(), "classes": np.array([arrays.summary.classes])}
        fitted.weights |= training.objective.to_weights() | vars(training.inputs)
    return fitted


class _LinearTraining:
    """Fits the folds of one trial. They share one matrix of its rows."""

    def __init__(self, trial: Trial, arrays: TrainingArrays, control: TrialControl) -> None:
        self.trial, self.control, self.objective = trial, control, objective_of(arrays.summary)
        self.arrays = arrays
        self.loss: str = trial.settings["loss"]
        used, positions = arrays.rows_in(trial.folds)
        self.splits = {fold: [positions[rows] for rows in arrays.split(fold)] for fold in trial.folds}
        self.inputs, self.dense, self.sparse = LinearInputs.fit(arrays, np.flatnonzero(used), control)
        self.rows = checked_rows(self.dense, self.sparse)
        self.target, self.row_weights = arrays.target[used], arrays.weights[used].astype(np.float64)
        self.outputs, self.transform = self.objective.raw_outputs, self.objective.label_transform(self.target)
        signed = self.objective.name == SOFTMAX and self.outputs == 1
        self.labels = 2.0 * self.target - 1 if signed else self.transform.standardised(self.target)
        self.large = self.rows.width * self.outputs > _LARGE_MODEL

    def models(self) -> Iterator[_FoldModel]:
        """Yield the models of the folds that finish, in order."""
        first, *others = self.trial.folds
        best = self._fit_fold(first, self.trial.settings["l2"])
        if best is None:
            return
        yield best
        while others and not self.control.should_stop():
            threads = 1 if self.trial.settings.get("one_thread") else self.control.threads()
            batch, others = others[:threads], others[threads:]
            with ThreadPoolExecutor(threads) as pool:
                yield from filter(None, pool.map(lambda fold: self._fit_fold(fold, [best.l2]), batch))

    def stored(self, weights: np.ndarray) -> np.ndarray:
        return weights.astype(np.float16 if self.large else np.float32)

    def _fit_fold(self, fold: int, path: Sequence[float]) -> _FoldModel | None:
        """Try each L2 penalty of the path, starting from the last solution, until the validation rows get worse."""
        training, validation = self.splits[fold]
        is_first = fold == self.trial.folds[0]
        row_weights = np.zeros(len(self.labels))
        row_weights[training] = self.row_weights[training] if self.row_weights[training].any() else 1
        rows, sparse, emphasis = self.rows, self.sparse, np.empty(0, np.float32)
        factors = np.ones(rows.width, np.float32)  # They go into the weights, which can then be averaged over folds.
        if self.trial.settings.get("emphasis"):
            sparse, emphasis = self._emphasised(row_weights)
            factors[-len(emphasis) :] = emphasis
            values = sparse.data * factors[self.dense.shape[1] :][sparse.indices]
            rows = checked_rows(self.dense, csr_matrix((values, sparse.indices, sparse.indptr), sparse.shape))
        solver = Solver(rows, self.labels, row_weights, self.outputs, [self.trial.seed, fold], np.float32)
        dense, sparse = self.dense[validation], sparse[validation]

        # A second fold makes the model see every row, so the first leaves it half of the time.
        shares_time = is_first and self.trial.paced and len(self.trial.folds) > 1
        end = (time.time() + self.trial.deadline) / 2 if shares_time else np.inf

        def should_stop() -> bool:
            if is_first and solver.gaps:
                self.control.report(gap=solver.gaps[-1])
            return self.control.should_stop() or (bool(solver.gaps) and time.time() > end)

        best, best_loss = None, np.inf
        for l2 in path:
            penalised = PenalisedLoss(self.loss, l2 / len(training), epsilon=_HUBER_EPSILON)
            solver.solve(penalised, self.trial.settings["tolerance"], self.trial.settings["passes"], should_stop)
            # Half-trained weights are worth keeping only if there is nothing else.
            if should_stop() and not (is_first and best is None and solver.gaps):
                break
            weights = solver.weights * factors[:, None] if len(emphasis) else solver.weights
            if self.arrays.summary.directions:
                weights = keeping_directions(weights, self.inputs, self.arrays, fold)
            weights = self.stored(weights) if is_first else weights
            intercept = solver.intercept.copy()
            for_dense, for_sparse = np.split(weights.astype(np.float32), [dense.shape[1]])
            scores = self.objective.widen(self.transform.labels(dense @ for_dense + sparse @ for_sparse + intercept))
            loss = self._validation_loss(scores, validation) if len(path) > 1 else 0.0
            if best is not None and not loss < best_loss:
                break
            best, best_loss = _FoldModel(fold, l2, weights, intercept, scores, solver.gaps, emphasis**2), loss
        return best

    def _emphasised(self, row_weights: np.ndarray) -> tuple[csr_matrix, np.ndarray]:
        """Return the sparse columns, with the n-grams over their rows' lengths, and each n-gram's emphasis."""
        levels = self.sparse.shape[1] - self.arrays.summary.ngrams
        ngrams = self.sparse[:, levels:] if levels else self.sparse
        emphasis = emphasis_of(ngrams, self.target, row_weights)
        ngrams = over_their_lengths(ngrams, emphasis)
        return hstack([self.sparse[:, :levels], ngrams], format="csr") if levels else ngrams, emphasis

    def _validation_loss(self, scores: np.ndarray, validation: np.ndarray) -> float:
        """Return the loss on a sample of the rows. Logits get their best temperature, as they will in a blend."""
        sample = slice(None, None, scores.size // _JUDGED_SCORES + 1)
        scores, target, weights = scores[sample], self.target[validation[sample]], self.row_weights[validation[sample]]
        if self.objective.name in (SOFTMAX, EACH_LABEL):
            return min(self.objective.mean_loss(scores * each, target, weights) for each in _TEMPERATURES)
        errors = np.abs(scores[:, 0] - target)
        errors = np.minimum(errors, np.quantile(errors, _JUDGED_QUANTILE))
        return float((weights * (errors if self.loss == "huber" else errors**2)).sum())
