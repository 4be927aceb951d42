"""What the contract's tests share."""

import os
import uuid

import pandas as pd

from modelbuilder.api.options import settings_from
from modelbuilder.project.source import Source

PLAN = {"max_trials": 3, "time": 200}


def flags(**options):
    """Return the API's keywords as words of the command line."""
    words = []
    for name, value in options.items():
        for each in value if isinstance(value, list) else [value]:
            words += [f"--{name.replace('_', '-')}", *([] if each is True else [each])]
    return words


def settings_of(scenario, sample, **options):
    return settings_from(
        {"scenario": scenario.name, "trainers": sample.trainers} | sample.options | options, sample.data
    )


def result_of(worker, kind, **args):
    final = worker.run(kind, **args)
    assert final["ok"], final["diagnostics"]
    return final["result"]


def codes(answer):
    return [each["code"] for each in answer["diagnostics"]]


def read_scored(path):
    return pd.read_csv(path, encoding="utf-8-sig")


def scored(worker, project, sample, folder, **options):
    """Return the project's predictions for the sample's new data."""
    out, source = folder / f"{uuid.uuid4()}.csv", Source(path=str(sample.new_data))
    result_of(worker, "scoring.score_file", project=project, source=source, out=out, options=options)
    return read_scored(out)


def assert_alike(first, second, tolerance=1e-5):
    pd.testing.assert_frame_equal(first, second, check_dtype=False, rtol=1e-5, atol=tolerance)


def without_the_app():
    """Return the environment for an export's script."""
    return {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
