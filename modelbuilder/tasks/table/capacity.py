"""Says when a scored file has more rows to act on than can be handled, or far fewer for the sake of the limit."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from modelbuilder.diagnostics import Diagnostic
from modelbuilder.diagnostics.catalogue.money import OVER_CAPACITY, UNDER_CAPACITY
from modelbuilder.project.money import EXPECTED_PROFIT
from modelbuilder.project.runs import RunRecord

_WELL_USED = 0.8  # A share of the capacity.


@dataclass
class CapacityWatch:
    run: RunRecord
    rows: int = 0
    marked: int = 0
    paying: int = 0

    def add(self, outputs: Mapping[str, np.ndarray]) -> None:
        if self.run.money:
            self.rows += len(outputs["prediction"])
            self.marked += int((outputs["prediction"] == self.run.positive).sum())
            self.paying += int((outputs[EXPECTED_PROFIT] >= 0).sum())

    def findings(self) -> list[Diagnostic]:
        if not (rule := self.run.money) or not rule.capacity:
            return []
        if self.marked > rule.capacity:
            return [OVER_CAPACITY(marked=self.marked, name=self.run.positive, capacity=rule.capacity)]
        wanted = min(rule.capacity, self.paying)
        if self.rows >= rule.out_of or self.marked >= _WELL_USED * wanted:
            return []
        counts: dict[str, Any] = {
            "capacity": rule.capacity,
            "out_of": rule.out_of,
            "paying": self.paying,
            "total": self.rows,
        }
        return [UNDER_CAPACITY(marked=self.marked, name=self.run.positive, wanted=wanted, **counts)]
