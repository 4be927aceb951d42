"""Decides how fast a trial boosts, and when it ends.

The learning rates of all rounds add up to a distance, and a forest needs about the same distance to converge whatever
its rate. So a trial that knows the distance can choose the rate at which it arrives just as its time ends.
"""

import time
from collections import deque
from typing import Any

from modelbuilder.trainers.contract import Trial, shipped_folds

MAX_LEAVES = 120_000  # In the trees that a trial ships. It bounds the time that they take to load and to predict.
MAX_RATE = 0.3
SECONDS_TO_SAVE_A_LEAF = 2e-6
SECONDS_BETWEEN_LOOKS = 0.15
LOOKS_REMEMBERED = 12


class BoostingSchedule:
    most_leaves = MAX_LEAVES
    slowdown = 1.0  # How many times as long as now the rounds will come to take.

    def __init__(self, trial: Trial, trees_a_fold: int, rows: int) -> None:
        self._trial, self._rows = trial, rows
        self._least_rate, self._goal = trial.settings["lightgbm"]["learning_rate"], trial.settings["distance"]
        leaves = trial.settings["lightgbm"]["num_leaves"] * trees_a_fold
        self._leaves_a_round, shipped = leaves * len(trial.folds), leaves * len(shipped_folds(trial.folds))
        self._max_rounds = min(trial.settings["rounds"], max(30, self.most_leaves // shipped))
        self._began = time.time()
        self.rounds, self._distance = 0, 0.0
        self._best_round, self._best_distance = 0, 0.0

    def rate(self) -> float:
        """Return the learning rate for the next rounds, which is never below the planned one."""
        rounds_left = float(self._max_rounds - self.rounds)
        if self._trial.paced and self.rounds:
            rounds_left = min(rounds_left, self._seconds_left() / (self._round_seconds() * self.slowdown))
        needed = (self._goal - self._distance) / max(rounds_left, 1)
        return round(min(MAX_RATE, max(self._least_rate, needed)), 3)

    def stride(self) -> int:
        """Return the number of rounds until the next look at the validation rows."""
        if not self._trial.paced:
            return 5 if self._rows * self._leaves_a_round < 2e7 else 1
        seconds = min(SECONDS_BETWEEN_LOOKS, self._seconds_left())
        return max(1, min(int(seconds / self._round_seconds()), 2 + self.rounds // 4, 25)) if self.rounds else 1

    def advance(self, rounds: int, rate: float, improved: bool) -> None:
        self.rounds += rounds
        self._distance += rounds * rate
        if improved:
            self._best_round, self._best_distance = self.rounds, self._distance

    def finished(self) -> bool:
        return self._converged() or self.rounds >= self._max_rounds or self._seconds_left() < self._round_seconds()

    def info(self) -> dict[str, Any]:
        """Return what the spec plans the next trial with. `converged` says that going further had stopped helping."""
        converged = self._converged() or self._best_distance < 0.9 * self._distance
        travelled = {"rounds": self._best_round, "distance": self._best_distance, "converged": converged}
        return travelled | {"round_seconds": self._round_seconds() * self.slowdown / len(self._trial.folds)}

    def _converged(self) -> bool:
        beyond_best = self._distance - self._best_distance
        return self.rounds - self._best_round > 10 and beyond_best > 1.5 + self._best_distance / 8

    def _round_seconds(self) -> float:
        return max(1e-6, (time.time() - self._began) / self.rounds)

    def _seconds_left(self) -> float:
        saving = self.rounds * self._leaves_a_round * SECONDS_TO_SAVE_A_LEAF
        return max(0.0, self._trial.deadline - time.time() - saving)


class BlockSchedule(BoostingSchedule):
    """Goes by the speed of the latest rounds, since they get slower as the blocks of a long table grow."""

    most_leaves = 2 * MAX_LEAVES

    def __init__(self, trial: Trial, trees_a_fold: int, rows: int) -> None:
        super().__init__(trial, trees_a_fold, rows)
        self._looks = deque([(0, self._began)], maxlen=LOOKS_REMEMBERED)

    def advance(self, rounds: int, rate: float, improved: bool) -> None:
        super().advance(rounds, rate, improved)
        self._looks.append((self.rounds, time.time()))

    def _round_seconds(self) -> float:
        rounds, then = self._looks[0]
        return max(1e-6, (time.time() - then) / (self.rounds - rounds))
