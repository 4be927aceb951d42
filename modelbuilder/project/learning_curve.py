"""How a quick model's score grew with the rows that it learnt from."""

import math
from itertools import pairwise

from pydantic import BaseModel

from modelbuilder.scenarios.registry import METRICS

# The share by which the loss must fall each time that the rows double. For squared error, it is 1.5% of the RMSE.
WORTHWHILE_GAIN = 0.03


class CurvePoint(BaseModel):
    rows: int
    score: float
    interval: tuple[float, float]
    loss: float


class LearningCurve(BaseModel):
    metric: str
    points: list[CurvePoint]  # At least three, each with twice the rows of the one before.

    @property
    def ends_at_its_best(self) -> bool:
        best = max if METRICS[self.metric].higher_is_better else min
        return self.points[-1].score == best(point.score for point in self.points)

    @property
    def still_rising(self) -> bool:
        """Return whether more rows would help. It goes by the last two doublings, since one alone may be luck."""
        before, last = (math.log(fewer.loss / more.loss) for fewer, more in pairwise(self.points[-3:]))
        gain = self.points[-1].score - self.points[-2].score
        scored_better = gain > 0 if METRICS[self.metric].higher_is_better else gain < 0
        return scored_better and min(2 * last, (before + 2 * last) / 3) > WORTHWHILE_GAIN
