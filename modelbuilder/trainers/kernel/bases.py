"""The functions of which one part of a model is a weighted sum.

An exact Gaussian process would carry every training row. Waves are drawn at random, and know nothing of the rows.
Landmarks need fewer functions for the same detail, but only a large table has enough rows to hide in them.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from statistics import NormalDist
from typing import ClassVar

import numpy as np

from modelbuilder.features.graph import Graph
from modelbuilder.features.naming import MANY
from modelbuilder.features.weights import Weights
from modelbuilder.trainers.contract import TrialControl, check_stop
from modelbuilder.trainers.kernel.likeness import FARTHEST, ROUNDED_TIP, SMOOTH, falloff, squared_distances
from modelbuilder.trainers.kernel.sizes import LEAST_LANDMARKS, ROWS_FOR_A_LANDMARK

BLOCK = 256  # Rows, whose values stay in the processor's cache.
_LANDMARKS_AT_ONCE = 512  # In the graph, which holds their likeness to every row of a batch.
_NEIGHBOURS_AMONG = 30_000  # Rows.
_JITTER = 5e-4  # Neighbouring landmarks can nearly coincide.
_SLOWEST_FADE = 0.002  # It limits the rough part's frequencies to what single precision can follow.


@dataclass(frozen=True)
class Basis(ABC):
    part: int
    matrix: np.ndarray  # As float16, with a row for each frequency or landmark.
    kind: ClassVar[str]

    @classmethod
    @abstractmethod
    def made_for(
        cls, part: int, placed: np.ndarray, size: int, random: np.random.Generator, control: TrialControl
    ) -> "Basis":
        """Return a basis of at most `size` functions, for these training rows."""

    @property
    @abstractmethod
    def size(self) -> int: ...

    @property
    @abstractmethod
    def cost(self) -> int:
        """What a prediction takes, counted in waves."""

    @abstractmethod
    def values(self, placed: np.ndarray, dtype: type[np.floating]) -> np.ndarray:
        """Return each function's value at each of these points."""

    @abstractmethod
    def precision(self) -> np.ndarray:
        """Return the inverse of the covariance that the coefficients have before any label is seen."""

    @abstractmethod
    def emit(self, graph: Graph, placed: str, coefficients: np.ndarray) -> str:
        """Add `outputs` to the graph, as float32."""

    def outputs(self, placed: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
        blocks = np.array_split(placed, 1 + len(placed) // BLOCK)
        return np.concatenate([self.values(block, np.float64) @ coefficients for block in blocks])

    def to_weights(self) -> Weights:
        return {self.kind: self.matrix}


class Waves(Basis):
    """Random Fourier features: a cosine and a sine for each frequency."""

    kind = "waves"

    @classmethod
    def made_for(
        cls, part: int, placed: np.ndarray, size: int, random: np.random.Generator, control: TrialControl
    ) -> Basis:
        frequencies = random.standard_normal((size // 2, placed.shape[1]))
        if part != SMOOTH:  # The rough part is a mix of smooth ones, whose widths have a normal distribution.
            widths = [NormalDist().inv_cdf(0.5 + share**2 / 2) for share in _even_shares(size // 2)]
            frequencies /= np.array(widths)[:, None] + _SLOWEST_FADE
        return cls(part, frequencies.astype(np.float16))

    @property
    def size(self) -> int:
        return 2 * len(self.matrix)

    @property
    def cost(self) -> int:
        return self.size

    def values(self, placed: np.ndarray, dtype: type[np.floating]) -> np.ndarray:
        phases = placed @ self.matrix.astype(np.float32).T
        return np.hstack([np.cos(phases), np.sin(phases)], dtype=dtype)

    def precision(self) -> np.ndarray:
        """Narrow widths were drawn more often than their share, since they need more waves. So each counts less."""
        shares = np.ones(len(self.matrix)) if self.part == SMOOTH else _even_shares(len(self.matrix))
        return np.tile(shares.sum() / shares, 2).astype(np.float32)

    def emit(self, graph: Graph, placed: str, coefficients: np.ndarray) -> str:
        phases = graph.op("Gemm", placed, graph.cast(self.matrix, np.float32), transB=1)
        halves = zip(("Cos", "Sin"), np.split(coefficients, 2), strict=True)
        return graph.op("Add", *(graph.op("MatMul", graph.op(wave, phases), each) for wave, each in halves))


class Landmarks(Basis):
    """The likeness to each of some points, which are the means of several different rows that are neighbours."""

    kind = "landmarks"

    @classmethod
    def made_for(
        cls, part: int, placed: np.ndarray, size: int, random: np.random.Generator, control: TrialControl
    ) -> Basis:
        sample = placed[random.permutation(len(placed))[:_NEIGHBOURS_AMONG]]
        points = sample[list({point.tobytes(): at for at, point in enumerate(sample)}.values())]
        count = min(size, len(points) // ROWS_FOR_A_LANDMARK)
        if count < min(size, LEAST_LANDMARKS):  # Too few of the rows differ, as with only a few small categories.
            return Waves.made_for(part, placed, size, random, control)
        means = []
        for seeds in np.array_split(random.permutation(points)[:count], 1 + count // BLOCK):
            check_stop(control)
            nearest = np.argpartition(squared_distances(seeds, points), MANY - 1, axis=1)[:, :MANY]
            means.append(points[nearest].mean(axis=1))
        return cls(part, np.concatenate(means).clip(-6e4, 6e4).astype(np.float16))

    @property
    def size(self) -> int:
        return len(self.matrix)

    @property
    def cost(self) -> int:
        return 4 * self.size

    def values(self, placed: np.ndarray, dtype: type[np.floating]) -> np.ndarray:
        # A distance is a difference of large sums, so it needs double precision.
        return falloff(self.part, squared_distances(placed.astype(np.float64), self.matrix).astype(dtype, copy=False))

    def precision(self) -> np.ndarray:
        return self.values(self.matrix, np.float32) + np.diag(np.full(self.size, _JITTER, np.float32))

    def emit(self, graph: Graph, placed: str, coefficients: np.ndarray) -> str:
        op, points, terms = graph.op, graph.cast(placed, np.float64), []
        own_lengths = op("ReduceSumSquare", points, [1])
        for start in range(0, self.size, _LANDMARKS_AT_ONCE):
            some, weighing = (each[start : start + _LANDMARKS_AT_ONCE] for each in (self.matrix, coefficients))
            lengths = np.square(some.astype(np.float64)).sum(axis=1) + (0 if self.part == SMOOTH else ROUNDED_TIP)
            squared = op("Gemm", points, graph.cast(some, np.float64), lengths, alpha=-2.0, transB=1)
            squared = op("Add", squared, own_lengths)
            exponent = op("Mul", squared, np.float64(-0.5)) if self.part == SMOOTH else op("Neg", op("Sqrt", squared))
            likeness = op("Exp", op("Max", exponent, np.float64(-FARTHEST)))
            terms.append(op("MatMul", likeness, weighing.astype(np.float64)))
        return graph.cast(op("Sum", *terms), np.float32)


BASES: dict[str, type[Basis]] = {each.kind: each for each in (Waves, Landmarks)}


def stored_basis(part: int, weights: Weights) -> Basis:
    return next(basis(part, weights[kind]) for kind, basis in BASES.items() if kind in weights)


def _even_shares(count: int) -> np.ndarray:
    return (np.arange(count) + 0.5) / count
