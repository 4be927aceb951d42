"""A model of texts beside its held-out rows. The project holds none of their texts, so those come from the data."""

import time
from functools import cached_property

import numpy as np

from modelbuilder.analysis.evaluated import EvaluatedModel
from modelbuilder.runtime.predictor import DATA, Predictor, load_predictor
from modelbuilder.tasks.texts.rows import characters_in

_TIMED_ROWS, _TIMED_CHARACTERS = 32, 8_000


class EvaluatedTexts(EvaluatedModel):
    @cached_property
    def predictor(self) -> Predictor:
        with self.stored() as stored:
            return load_predictor(stored.bundle(self.model.id))

    def held_out_texts(self, positions: np.ndarray) -> dict[str, list[str]]:
        """Return the model's inputs for these held-out rows. Raises if the data is gone or has changed."""
        return {name: self.dataset().column(name).cells(self.rows[positions]) for name in self.record.source_names}

    def rows_per_second(self, model_id: str) -> float | None:
        """Time some held-out rows. A very long text is cut, and its time is worked out from that of its beginning."""
        if self.data_problems():
            return None
        whole = self.held_out_texts(np.arange(min(len(self.rows), _TIMED_ROWS)))
        lengths = characters_in(whole)
        count = 1 + int(np.cumsum(lengths).searchsorted(_TIMED_CHARACTERS))
        timed = {name: [text[:_TIMED_CHARACTERS] for text in column[:count]] for name, column in whole.items()}
        with self.stored() as stored:
            predictor = load_predictor(stored.bundle(model_id))
        predictor.run({DATA: {name: [column[0][:100]] for name, column in timed.items()}})  # This sets the model up.
        began = time.perf_counter()
        predictor.run({DATA: timed})
        return characters_in(timed).sum() / lengths.mean() / (time.perf_counter() - began + 1e-9)
