"""A run's texts as both trainers learn from them, and the judging of what they find in the held-out ones."""

from collections.abc import Mapping, Sequence
from functools import cache

import numpy as np

from modelbuilder.tasks.entities.predictor.decoding import decode
from modelbuilder.tasks.entities.predictor.pieces import pieces_of
from modelbuilder.trainers.arrays import TrainingArrays
from modelbuilder.trainers.contract import TrialControl
from modelbuilder.trainers.ragged import Ragged

EAGERNESS = (-1.0, -0.5, 0.0, 0.5, 1.0, 1.5, 2.0)


class Examples:
    def __init__(self, arrays: TrainingArrays, control: TrialControl) -> None:
        self.arrays, self._control = arrays, control
        [self.texts] = arrays.all_texts().values()
        self.characters = np.array([*map(len, self.texts)])
        self.tag_count = 1 + 2 * arrays.summary.classes
        self._spans = arrays.ragged("spans")
        self.pieces = cache(lambda row: pieces_of(self.texts[row]))

    def spans(self, row: int) -> np.ndarray:
        return self._spans.items[self._spans.offsets[row] : self._spans.offsets[row + 1]]

    def tags(self, row: int) -> np.ndarray:
        """Return each piece's tag. An entity that starts or ends inside a piece takes all of it."""
        pieces = self.pieces(row)
        tags = np.zeros(len(pieces), np.int64)
        for start, end, kind in self.spans(row)[:, :3].tolist():
            own = tags[pieces[:, 1].searchsorted(start, "right") : pieces[:, 0].searchsorted(end)]
            own[:], own[:1] = 2 + 2 * kind, 1 + 2 * kind
        return tags

    def sample(self, rows: np.ndarray, characters: float) -> np.ndarray:
        """Return random rows with about so many characters, and at least one. A larger sample holds a smaller."""
        rows = np.random.default_rng(0).permutation(rows)
        return rows[: 1 + self.characters[rows].cumsum().searchsorted(characters)]

    def judge(self, logits: Mapping[int, Sequence[np.ndarray]]) -> tuple[dict[int, Ragged], float]:
        """Return the entities of each fold's held-out rows, given their pieces' logits, and the eagerness for them.

        It is the highest that does about as well as the best, since a model is less sure of names that it has not
        met, and new texts have more of those.
        """
        held_out = {fold: self.arrays.split(fold)[1].tolist() for fold in logits}
        truth = {(row, *span[:3]) for rows in held_out.values() for row in rows for span in self.spans(row).tolist()}
        tried = []
        for eagerness in EAGERNESS:
            found = {
                fold: [self._decode(row, own, eagerness) for row, own in zip(rows, logits[fold], strict=True)]
                for fold, rows in held_out.items()
            }
            pairs = (pair for fold, rows in held_out.items() for pair in zip(rows, found[fold], strict=True))
            said = {(row, *span[:3]) for row, spans in pairs for span in spans.tolist()}
            tried.append((2 * len(said & truth) / max(1, len(said) + len(truth)), found, eagerness))
        best = max(f1 for f1, _, _ in tried)
        chance = 0.5 * (best * (1 - best) / max(1, len(truth))) ** 0.5  # About how far luck moves one from another.
        _, found, eagerness = next(each for each in reversed(tried) if each[0] >= best - chance)
        return {fold: Ragged.of([own.astype(np.float32) for own in rows]) for fold, rows in found.items()}, eagerness

    def _decode(self, row: int, logits: np.ndarray, eagerness: float) -> np.ndarray:
        self._control.report()  # This is soon done and the model is trained, so it is not worth stopping.
        return decode(self.pieces(row), logits, eagerness)
