import numpy as np

from tests.cli.command import homes, write_table
from tests.contract.samples import Sample


def certain(labels, predicted):
    return np.eye(predicted.shape[1])[labels]


def write(folder):
    names, *rows = homes(160)
    rows = [names, *([city, area, "dear" if price > 4200 else "cheap"] for city, area, price in rows)]
    return Sample(
        data=write_table(folder / "homes.csv", rows[:-10]),
        options={"label": "price"},
        trainers="sdca,boosting",
        good_score=0.88,
        new_data=write_table(folder / "new.csv", [row[:-1] for row in rows[:1] + rows[-10:]]),
        perfect=certain,
        predict_options={"probabilities": True},
    )
