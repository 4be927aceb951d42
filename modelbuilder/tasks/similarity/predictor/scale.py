"""The label's scale. Inside, a pair's likeness runs from 0 to 1, whatever the scale."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

MATCH_FROM = 0.5
PREDICTION, PROBABILITY = "prediction", "probability"


@dataclass(frozen=True)
class Scale:
    unlike: float = 0.0  # The score of the pairs that are least alike. On a scale of distance it is the highest.
    alike: float = 1.0
    no_match: str = ""  # With `match`, the label's two words. The score is then the probability of a match.
    match: str = ""

    @classmethod
    def of(cls, details: Mapping[str, Any]) -> "Scale":
        """Return the scale in the details of a run or a schema."""
        return cls(**details["scale"])

    @property
    def span(self) -> float:
        return abs(self.alike - self.unlike)

    @property
    def score_column(self) -> str:
        return PROBABILITY if self.match else PREDICTION

    def score(self, likeness: Any) -> Any:
        return self.unlike + likeness * (self.alike - self.unlike)

    def likeness(self, score: Any) -> Any:
        return (score - self.unlike) / (self.alike - self.unlike)

    def outputs(self, likeness: np.ndarray) -> dict[str, np.ndarray]:
        """Return the model's outputs, which are blank where the likeness is NaN."""
        scores = self.score(likeness).round(7 - int(np.log10(self.span)))
        if not self.match:
            return {PREDICTION: scores}
        answers = np.array([self.no_match, self.match], object)[(likeness >= MATCH_FROM).astype(int)]
        answers[np.isnan(likeness)] = None
        return {PREDICTION: answers, PROBABILITY: scores}
