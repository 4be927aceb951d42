"""How much time the steps that prepare the data add to loading it.

    python benchmarks/preparing.py formulas [--rows 1000000]
    python benchmarks/preparing.py joins [--rows 1000000]

Times are processor seconds.
"""

import argparse
import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

from modelbuilder.api.options import settings_from
from modelbuilder.data.preparing.dataset import prepared_dataset
from modelbuilder.data.preparing.joins.tables import load_related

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


def joins(folder: Path, rows: int) -> None:
    """Summarise five related rows for each of `rows`, over a fifth as many keys, with a suggested key and cut-off."""
    with ProcessPoolExecutor(1) as apart:  # Making the tables must not count towards the peak of memory.
        apart.submit(write_customers_and_tickets, folder, rows // 5, 5 * rows).result()
    with ProcessPoolExecutor(1) as apart:
        apart.submit(join_with_pandas, folder).result()
    settings = settings_from({"label": "churn", "join": folder / "tickets.csv"}, folder / "customers.csv")
    began = time.process_time()
    prepared_dataset(settings.with_steps([]))
    load_related(settings.step_sources[0], "tickets", settings.source)
    print(f"Reading both tables: {time.process_time() - began:.2f} s")
    for what in ("Joining", "Again"):
        began = time.process_time()
        (outcome,) = prepared_dataset(settings).joins
        print(f"{what}: {time.process_time() - began:.2f} s, for {len(outcome.columns)} columns")
    print(f"Peak memory: {peak_memory()}")


def join_with_pandas(folder: Path) -> None:
    """Make the same ten columns as an analyst would, who knows the key, the dates and the kinds."""
    import pandas as pd

    began = time.process_time()
    customers = pd.read_csv(folder / "customers.csv", parse_dates=["snapshot"])
    tickets = pd.read_csv(folder / "tickets.csv", parse_dates=["opened"]).merge(customers[["customer", "snapshot"]])
    earlier = tickets[tickets["opened"] < tickets["snapshot"]].sort_values("opened", kind="stable")
    numbers = {f"{how} {name}": (name, how) for name in ("minutes", "cost") for how in ("sum", "mean", "last")}
    others = {"count": ("opened", "size"), "last": ("opened", "last"), "latest topic": ("topic", "last")}
    summaries = earlier.groupby("customer").agg(**numbers, **others)
    summaries["commonest topic"] = earlier.groupby(["customer", "topic"]).size().unstack(fill_value=0).idxmax(axis=1)
    joined = customers.join(summaries, on="customer")
    joined["last"] = (joined["snapshot"] - joined["last"]).dt.days
    print(f"pandas {pd.__version__}: {time.process_time() - began:.2f} s, and {peak_memory()}")


def peak_memory() -> str:
    return f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.2f} GB (on Linux)"


def write_customers_and_tickets(folder: Path, keys: int, rows: int) -> None:
    rng, names = np.random.default_rng(0), pa.array([f"C{number:07}" for number in range(keys)])
    snapshots = rng.integers(19_500, 20_000, keys).astype("datetime64[D]")
    customers = {"customer": names, "snapshot": snapshots, "churn": rng.integers(0, 2, keys)}
    tickets = {
        "customer": names.take(rng.integers(0, keys, rows)),
        "opened": rng.integers(18_000, 20_000, rows).astype("datetime64[D]"),
        "minutes": rng.integers(1, 600, rows),
        "cost": rng.uniform(1, 900, rows).round(2),
        "topic": pa.array(["Billing", "Delivery", "Login", "Other"]).take(rng.integers(0, 4, rows)),
    }
    for name, columns in (("customers", customers), ("tickets", tickets)):
        pyarrow.csv.write_csv(pa.table(columns), folder / f"{name}.csv")


MEASURES = {"formulas": formulas, "joins": joins}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=MEASURES)
    parser.add_argument("--rows", type=int, default=1_000_000)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        MEASURES[arguments.measure](Path(scratch), arguments.rows)
