"""Predictors unlike the row predictor: they hold plain arrays, and one gives other rows than it takes."""

import numpy as np

from ...runtime.predictor import DATA, Predictor, UnusableInput


class Totals(Predictor):
    """Gives a row for each step ahead, with the total of the amounts grown by a stored rate."""

    def __init__(self, bundle):
        super().__init__(bundle)
        self.rate = bundle.arrays("rates.npz")["rate"]

    def run(self, tables, steps, **options):
        amounts = self.parse(tables[DATA], **options)[0]["amount"]
        if np.isnan(amounts).all():
            raise UnusableInput("It has no amount.")
        ahead = np.arange(1, steps + 1)
        return {"step": ahead, "prediction": np.nansum(amounts) * self.rate**ahead}


class Grown(Totals):
    row_for_row = True

    def run(self, tables, steps, **options):
        amounts = self.parse(tables[DATA], **options)[0]["amount"]
        return {"step": np.full(len(amounts), steps), "prediction": amounts * self.rate**steps}
