"""How much time the steps that prepare the data add to loading it.

    python benchmarks/preparing.py formulas [--rows 1000000]

Times are processor seconds.
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

from modelbuilder.api.options import settings_from
from modelbuilder.data.preparing.dataset import prepared_dataset

FORMULAS = {
    "each": "[price] / [boxes]",
    "gross": "ROUND([price] * 1.19, 2)",
    "days": "DAYS([came on], [sent on])",
    "fee": 'IF([kind] = "Rush", 9, 2) * [days]',
    "weekday": "WEEKDAY([sent on])",
    "due": "EDATE([sent on], 1)",
    "density": "LN([weight] + 1) / SQRT([boxes])",
    "depot": "UPPER(LEFT([route], 2))",
    "lane": '[kind] & " " & [depot]',
    "heavy": "AND([weight] > 500, [boxes] < 4)",
}


def formulas(folder: Path, rows: int) -> None:
    rng = np.random.default_rng(0)
    sent = rng.integers(18_000, 20_000, rows)
    columns = {
        "price": rng.uniform(1, 5000, rows).round(2),
        "weight": rng.uniform(1, 900, rows).round(3),
        "boxes": rng.integers(1, 10, rows),
        "kind": pa.array(["Rush", "Standard", "Freight"]).take(rng.integers(0, 3, rows)),
        "route": pa.array([f"{a}{b}-{n}" for a in "abcde" for b in "xyz" for n in range(100)]).take(sent % 1500),
        "sent on": sent.astype("datetime64[D]"),
        "came on": (sent + rng.integers(0, 30, rows)).astype("datetime64[D]"),
    }
    pyarrow.csv.write_csv(pa.table(columns), path := folder / "orders.csv")
    for what, options in (("Loading", {}), ("Ten formulas", {"compute": FORMULAS}), ("Again", {"compute": FORMULAS})):
        began = time.process_time()
        prepared_dataset(settings_from(options, path))
        print(f"{what}: {time.process_time() - began:.2f} s")


MEASURES = {"formulas": formulas}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=MEASURES)
    parser.add_argument("--rows", type=int, default=1_000_000)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        MEASURES[arguments.measure](Path(scratch), arguments.rows)
