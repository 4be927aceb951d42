"""Whatever the table, training gives a model that predicts, or a specific diagnostic."""

import math
import os
import time

import pytest
from hypothesis import HealthCheck, event, given, settings
from hypothesis import strategies as st

from modelbuilder.api.options import settings_from
from modelbuilder.worker import logs
from modelbuilder.worker.client import Worker
from tests.cli import command

# Only a bug of ours gives these, when nothing is injected.
OUR_FAULT = {"internal-error", "worker-crashed", "trainer-crashed", "trainer-hung", "arrays-malformed"}
OUR_FAULT |= {"label-out-of-range", "loss-disconnected", "no-trainer-finished"}
TABLES = int(os.environ.get("NASTY_TABLES", 40))

POOLS = {
    "numbers": [str(n / 8) for n in range(-40, 400, 3)],
    "whole": ["0", "1", "2", "3"],
    "binary": ["yes", "no"],
    "huge": ["1e308", "-1e308", "1e39", "5", "1e-320", "4294967295", "99999999999999999999"],
    "tiny": ["1e-300", "2e-300", "3e-300", "0", "-0"],
    "far": [str(10**15 + n) for n in range(30)],
    "german": ["1,5", "1.234,5", "-0,25", "12 €", "7%", "1.000"],
    "dates": ["2024-02-29", "03/04/2025", "0001-01-01", "9999-12-31", "2023-07-01T12:00:00+02:00", "31.12.1999"],
    "classes": ["-1", "-100", "4294967295", "None", "NA", "é", "e\u0301", "日本", "🙂", "=1+1", "a\nb"],
    "texts": [
        "the parcel is late again",
        "请退款给我 谢谢",
        "...",
        "x" * 3000,
        "refund my invoice now please",
        "a b c d e f",
    ],
    "constant": ["7"],
    "blank": [""],
}
DIRT = ["", " ", "nan", "inf", "-inf", "#DIV/0!", "N/A", "oops", "1e999", '"', "\u200b"]
NAMES = ["a", "b", "A", "", "prediction", "lower", "größe", "x y", "0", "probability:yes", "a.b[0]", "{0}", "'\""]


@st.composite
def columns(draw, rows):
    kind, rng = draw(st.sampled_from([*POOLS, "ids"])), draw(st.randoms(use_true_random=True))
    rng.seed(draw(st.integers(0, 999)))
    pool, dirt = POOLS.get(kind), draw(st.sampled_from([0, 0, 0.05, 0.5]))
    skew = draw(st.sampled_from([1, 1, 12]))
    cells = [pool[int(rng.random() ** skew * len(pool))] if pool else f"ID{row:04}" for row in range(rows)]
    return [rng.choice(DIRT) if rng.random() < dirt else cell for cell in cells]


@st.composite
def tasks(draw):
    rows = draw(st.sampled_from([60, 25, 12, 120, 5, 2]))
    names = [*draw(st.lists(st.sampled_from(NAMES), min_size=1, max_size=4)), "other", "label"]
    table = [names, *zip(*(draw(columns(rows)) for _ in names), strict=True)]
    scenario = draw(st.sampled_from([None, None, None, "regression", "classification", "text-classification"]))
    extras = [{}, {}, {}, {"group": "other"}, {"time_column": "other"}, {"weight": "other"}, {"keep": "other"}]
    extras += [{"text": "other"}, {"test_share": 0.3}, {"folds": 20}, {"validation": "holdout"}, {"metric": "auc"}]
    extras += [{"balance_classes": True}, {"drop_duplicates": True}, {"metric": "r2"}, {"metric": "macro-f1"}]
    return table, {"scenario": scenario, "header_row": 1, **draw(st.sampled_from(extras))}


@pytest.fixture(scope="module")
def worker():
    with Worker() as worker:
        yield worker


def completes(worker, kind, **args):
    final = worker.run(kind, **args)
    for each in final["diagnostics"]:
        assert each["code"] not in OUR_FAULT, (
            f"{each['message']}\n{logs.details(each['code'], each.get('log'))[-1500:]}"
        )
    errors = [each["code"] for each in final["diagnostics"] if each["severity"] == "error"]
    assert final["ok"] != bool(errors)
    event(f"{kind}: {errors[0] if errors else 'ok'}")
    return final["ok"]


@settings(max_examples=TABLES, suppress_health_check=list(HealthCheck), phases=["generate"])
@given(task=tasks())
def test_a_nasty_table_gives_a_model_or_a_specific_diagnostic(worker, tmp_path_factory, task):
    table, options = task
    folder = tmp_path_factory.mktemp("nasty")
    data, project = command.write_table(folder / "data.csv", table), folder / "p.mbproj"
    plan = {"label": "label", "trainers": "sdca,boosting,network", "max_trials": 3, "time": 200}
    chosen = settings_from(options | plan, data)
    assert completes(worker, "projects.create", path=project, settings=chosen)
    if completes(worker, "training.train", project=project, started_at=time.time()):
        assert completes(worker, "scoring.score_file", project=project, source=chosen.source, out=folder / "out.csv")
        for row in command.read_table(folder / "out.csv"):
            assert math.isfinite(float(row["confidence"] if "confidence" in row else row["prediction"]))
