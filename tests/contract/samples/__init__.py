"""The tiny sample that each scenario brings to the contract suite.

The module is named after the scenario, with "_" for "-". Its `write(folder)` makes the files and returns a `Sample`.
"""

from dataclasses import dataclass, field
from importlib import import_module, util
from pathlib import Path

import pytest


@dataclass
class Sample:
    data: Path
    options: dict  # What `check` and `train` need, as the API's keywords.
    trainers: str  # Quick ones, which have more to propose than a test waits for.
    good_score: float  # Three trials must do at least as well.
    new_data: Path
    perfect: object  # A function of the held-out labels and the predictions, which gives the perfect predictions.
    predict_options: dict = field(default_factory=dict)  # Values that change the answer.
    new_records: list | None = None  # The new data for `Project.predict`, if it is not a CSV file.
    # If `predict` answers row for row, while the scenario's command and its exports read the same data as a history.
    row_outputs: list | None = None
    # If each model, and the baseline too, gets a calibration and a threshold of its own for every label.
    fits_each_label: bool = False


def write_sample(scenario, folder):
    name = f"{__name__}.{scenario.replace('-', '_')}"
    if not util.find_spec(name):
        pytest.fail(f"{scenario} needs a sample: add the module {name}")
    folder.mkdir(parents=True, exist_ok=True)
    return import_module(name).write(folder)
