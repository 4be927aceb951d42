"""How quickly the window appears and answers, and how long its event loop ever stalls. Run it under `xvfb-run -a`."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv
from scale import mixed, wide

PROBE = Path(__file__).with_name("window_probe.py")
JOURNEYS = ("appear", "long", "train", "open", "wide")


def write_data(folder: Path) -> None:
    random = np.random.default_rng(1)
    tables = {"long": lambda: mixed(1_000_000, random), "train": lambda: mixed(10_000, random)}
    for name, make in (tables | {"wide": lambda: wide(2000, random)}).items():
        if not (path := folder / f"{name}.csv").exists():
            table = pa.table(make())
            table = table if name == "wide" else table.drop_columns(["number6", "number7"])
            csv.write_csv(table, path, csv.WriteOptions(quoting_style="none"))


def travel(journey: str, folder: Path) -> dict[str, float]:
    """Each journey has a new process, as a user's would."""
    command = [sys.executable, str(PROBE), journey, str(folder), str(time.time())]
    variables = os.environ | {"MODELBUILDER_HOME": str(folder / "home")}
    return json.loads(subprocess.run(command, env=variables, stdout=subprocess.PIPE, check=True).stdout)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "journeys", nargs="*", help=f"of {', '.join(JOURNEYS)}; open needs the project that train saves"
    )
    parser.add_argument("--keep", type=Path, help="a folder for the data and the project; data there is reused")
    parser.add_argument("--repeats", type=int, default=1, help="of each journey; the median is shown")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.keep or Path(scratch)).resolve()
        write_data(folder)
        for journey in options.journeys or JOURNEYS:
            trips = [travel(journey, folder) for _ in range(options.repeats)]
            for name in trips[0]:
                print(f"{name:64}{statistics.median(trip[name] for trip in trips) * 1000:8,.0f} ms", flush=True)


if __name__ == "__main__":
    main()
