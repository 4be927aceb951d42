"""SDCA beside its peers: seconds on one thread to come within 0.1% of the optimum of the same objective.

    python benchmarks/sdca.py DATA_FOLDER [hinge] [softmax] [dense]

The folder holds banking77/train.csv and taxi-fare/train.csv. Every solver is given the fewest passes that get it there,
and its best of three fits counts, or its first if that takes over ten seconds. Snap ML takes part if it is installed.
"""

import argparse
import importlib.util
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import logsumexp
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression, Ridge, SGDRegressor
from sklearn.pipeline import make_union
from sklearn.preprocessing import normalize, scale
from sklearn.svm import LinearSVC
from threadpoolctl import threadpool_limits

from modelbuilder.trainers.sdca.estimators import SdcaClassifier, SdcaRegressor

CLOSE_ENOUGH = 1e-3
MAX_PASSES = 256
REPEATS = 3
LONG_FIT_SECONDS = 10
NEVER = 1e-12  # As a tolerance, so that the number of passes decides.


@dataclass
class Contest:
    title: str
    features: Any
    labels: np.ndarray
    objective: Callable[[Any], float]
    reference: Any  # Fitted to find the optimum.
    solvers: dict[str, Callable[[int], Any]]  # From a number of passes to an estimator. Ours is the first.
    stopping_itself: Any  # Ours again, with no knowledge of the optimum: it stops on its duality gap.

    def fitted(self, model: Any) -> Any:
        return model.fit(self.features, self.labels)


@cache
def banking77(folder: Path) -> tuple[Any, np.ndarray]:
    table = pd.read_csv(folder / "banking77" / "train.csv")
    words = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True)
    characters = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), min_df=2, sublinear_tf=True)
    features = normalize(make_union(words, characters).fit_transform(table["text"])).sorted_indices()
    return features, pd.factorize(table["category"])[0]


def hinge(folder: Path) -> Contest:
    """With no intercept, because the peers penalise theirs."""
    features, labels = banking77(folder)
    l2, signs = 1 / len(labels), 2 * np.eye(labels.max() + 1)[labels] - 1

    def objective(model: Any) -> float:
        weights = np.asarray(model.coef_, np.float64)
        shortfalls = np.maximum(1 - signs * (features @ weights.T), 0)
        return (shortfalls**2).sum() / len(labels) + l2 / 2 * (weights**2).sum()

    def ours(**options: Any) -> SdcaClassifier:
        return SdcaClassifier("squared_hinge", l2=l2, fit_intercept=False, random_state=0, **options)

    solvers: dict[str, Callable[[int], Any]] = {
        "SDCA": lambda passes: ours(max_iter=passes),
        "liblinear": lambda passes: LinearSVC(dual=True, fit_intercept=False, max_iter=passes, random_state=0),
    }
    if importlib.util.find_spec("snapml"):
        from snapml import SupportVectorMachine

        solvers["Snap ML"] = lambda passes: SupportVectorMachine(
            loss="squared_hinge", regularizer=1.0, max_iter=passes, tol=NEVER, n_jobs=1, random_state=0
        )
    title = "banking77 TF-IDF, squared hinge, C = 1"
    return Contest(title, features, labels, objective, ours(tol=1e-5), solvers, ours(tol=CLOSE_ENOUGH))


def softmax(folder: Path) -> Contest:
    features, labels = banking77(folder)
    l2 = 0.1 / len(labels)

    def objective(model: Any) -> float:
        logits = model.decision_function(features)
        losses = logsumexp(logits, axis=1) - logits[np.arange(len(labels)), labels]
        return losses.mean() + l2 / 2 * (model.coef_**2).sum()

    def ours(**options: Any) -> SdcaClassifier:
        return SdcaClassifier(l2=l2, random_state=0, **options)

    solvers = {
        "SDCA": lambda passes: ours(max_iter=passes),
        "L-BFGS": lambda passes: LogisticRegression(C=10, max_iter=passes, tol=NEVER),
    }
    title = "banking77 TF-IDF, softmax, C = 10"
    return Contest(title, features, labels, objective, ours(tol=1e-5), solvers, ours(tol=CLOSE_ENOUGH))


def dense(folder: Path) -> Contest:
    table = pd.read_csv(folder / "taxi-fare" / "train.csv")
    labels = table.pop("fare_amount").to_numpy()
    categories = table[["vendor_id", "rate_code", "payment_type"]].astype(str)
    numbers = scale(table.drop(columns=categories.columns))
    features, l2 = np.ascontiguousarray(np.hstack([numbers, pd.get_dummies(categories, dtype=float)])), 1e-4

    def objective(model: Any) -> float:
        return ((model.predict(features) - labels) ** 2).mean() / 2 + l2 / 2 * (model.coef_**2).sum()

    def ours(**options: Any) -> SdcaRegressor:
        return SdcaRegressor(l2=l2, random_state=0, **options)

    solvers = {
        "SDCA": lambda passes: ours(max_iter=passes),
        "SAG": lambda passes: Ridge(l2 * len(labels), solver="sag", max_iter=passes, tol=NEVER, random_state=0),
        "SGD": lambda passes: SGDRegressor(alpha=l2, max_iter=passes, tol=None, random_state=0),
    }
    title = "taxi-fare, dense, squared error, l2 = 0.0001"
    return Contest(title, features, labels, objective, Ridge(l2 * len(labels)), solvers, ours(tol=CLOSE_ENOUGH))


@dataclass
class Entrant:
    title: str
    model: Any
    seconds: float = np.inf  # Its quickest fit so far.


class Arrived(Exception):
    """Ends a fit that has come close enough, with its weights and intercepts."""


class Watch:
    """A scikit-learn callback that looks at each iteration of L-BFGS. The clock stands still while it looks."""

    def __init__(self, is_close: Callable[[Any], bool]) -> None:
        self.is_close, self.iterations, self.seconds, self.resumed = is_close, 0, 0.0, time.process_time()

    def _ignore(self, estimator: Any, context: Any) -> None:
        pass

    setup = teardown = on_fit_task_begin = _ignore

    def on_fit_task_end(self, estimator: Any, context: Any, *, fitted_estimator: Any = None) -> None:
        if context.task_name == "lbfgs-iter" and fitted_estimator is not None:
            self.iterations += 1
            self.seconds += time.process_time() - self.resumed
            if self.is_close(fitted_estimator):
                raise Arrived(fitted_estimator.coef_, fitted_estimator.intercept_)
            self.resumed = time.process_time()


def enter(contest: Contest, name: str, is_close: Callable[[Any], bool]) -> Entrant:
    """With the fewest passes that come close. L-BFGS's fits are long, so one of them both finds and times those."""
    make = contest.solvers[name]
    model, passes = make(MAX_PASSES), None
    if isinstance(model, LogisticRegression):
        watch = Watch(is_close)
        try:
            contest.fitted(model.set_callbacks(watch))
        except Arrived as arrived:
            model.set_callbacks().set_params(max_iter=watch.iterations)
            model.coef_, model.intercept_ = arrived.args
            return Entrant(f"{name}, {watch.iterations} passes", model, watch.seconds)
    else:
        passes = fewest_passes(lambda passes: is_close(contest.fitted(make(passes))))
    title = f"{name}, {passes} passes" if passes else f"{name}, not there after {MAX_PASSES}"
    return Entrant(title, make(passes or MAX_PASSES))


def fewest_passes(close_after: Callable[[int], bool]) -> int | None:
    high = 4
    while not close_after(high):
        high *= 2
        if high > MAX_PASSES:
            return None
    low = high // 2 if high > 4 else 0
    while high - low > max(1, high // 16):
        middle = (low + high) // 2
        low, high = (low, middle) if close_after(middle) else (middle, high)
    return high


def run(contest: Contest) -> None:
    optimum = contest.objective(contest.fitted(contest.reference))

    def excess(model: Any) -> float:
        return contest.objective(model) / optimum - 1

    entrants = [enter(contest, name, lambda model: excess(model) <= CLOSE_ENOUGH) for name in contest.solvers]
    entrants.append(Entrant("SDCA, stopped by its gap", contest.stopping_itself))
    for each in entrants * REPEATS:
        if not LONG_FIT_SECONDS < each.seconds < np.inf:
            started = time.process_time()
            contest.fitted(each.model)
            each.seconds = min(each.seconds, time.process_time() - started)
    print(f"\n{contest.title}: {contest.features.shape[0]:,} x {contest.features.shape[1]:,}, optimum {optimum:.6g}")
    for each in entrants:
        ratio = each.seconds / entrants[0].seconds
        print(f"  {each.title:30}{each.seconds:8.3f} s{ratio:7.1f}x   {excess(each.model):.3%} above", flush=True)


def main() -> None:
    contests = {contest.__name__: contest for contest in (hinge, softmax, dense)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("contests", nargs="*", metavar="|".join(contests))
    options = parser.parse_args()
    warnings.simplefilter("ignore")  # Every solver that is cut short says so.
    with threadpool_limits(1):
        for name in options.contests or contests:
            run(contests[name](options.folder))


if __name__ == "__main__":
    main()
