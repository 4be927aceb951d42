"""Whatever the table, training gives a model that predicts, or a specific diagnostic."""

import math
import random
import time

import pytest

from modelbuilder.api.options import settings_from
from modelbuilder.worker import logs
from modelbuilder.worker.client import Worker
from tests.cli import command

# Only a bug of ours gives these, when nothing is injected.
OUR_FAULT = {"internal-error", "worker-crashed", "trainer-crashed", "trainer-hung", "arrays-malformed"}
OUR_FAULT |= {"label-out-of-range", "loss-disconnected", "no-trainer-finished"}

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


SCENARIOS = [None] * 6 + ["regression", "classification", "text-classification"]
EXTRAS = [{}] * 6 + [
    {option: "other"} for option in ("group", "time_column", "weight", "keep", "text", "drop_outliers")
]
EXTRAS += [{"test_share": 0.3}, {"folds": 20}, {"validation": "holdout"}, {"validation": "time"}]
EXTRAS += [{"balance_classes": True}, {"drop_duplicates": True}, {"drop_conflicts": True}, {"drop_rare_classes": True}]
EXTRAS += [{"metric": metric} for metric in ("auc", "r2", "macro-f1", "log-loss")]


def nasty_column(chance, rows):
    pool = POOLS.get(chance.choice([*POOLS, "numbers", "whole", "ids"]))
    dirt, skew = chance.choice([0, 0, 0.05, 0.5]), chance.choice([1, 1, 12])
    cells = [pool[int(chance.random() ** skew * len(pool))] if pool else f"ID{row:04}" for row in range(rows)]
    return [chance.choice(DIRT) if chance.random() < dirt else cell for cell in cells]


def nasty_task(seed):
    chance = random.Random(seed)
    rows = chance.choice([2, 6, 12, 25, 25, 60, 60, 120])
    names = [*chance.choices(NAMES, k=chance.randint(1, 4)), "other", "label"]
    table = [names, *zip(*(nasty_column(chance, rows) for _ in names), strict=True)]
    return table, {"scenario": chance.choice(SCENARIOS), "header_row": 1, **chance.choice(EXTRAS)}


@pytest.fixture(scope="module")
def worker():
    with Worker() as worker:
        yield worker


def completes(worker, kind, **args):
    final = worker.run(kind, **args)
    for each in final["diagnostics"]:
        assert each["code"] not in OUR_FAULT, (
            f"{args}: {each['message']}\n{logs.details(each['code'], each.get('log'))[-1500:]}"
        )
    errors = [each["code"] for each in final["diagnostics"] if each["severity"] == "error"]
    assert final["ok"] != bool(errors)
    return final["ok"]


def trains(worker, folder, seed):
    table, options = nasty_task(seed)
    data, project = command.write_table(folder / f"{seed}.csv", table), folder / f"{seed}.mbproj"
    plan = {"label": "label", "trainers": "sdca,boosting,network", "max_trials": 3, "time": 200}
    chosen, out = settings_from(options | plan, data), folder / f"{seed}-predicted.csv"
    assert completes(worker, "projects.create", path=project, settings=chosen)
    if not completes(worker, "training.train", project=project, started_at=time.time()):
        return False
    assert completes(worker, "scoring.score_file", project=project, source=chosen.source, out=out)
    for row in command.read_table(out):
        assert math.isfinite(float(row["confidence"] if "confidence" in row else row["prediction"])), out
    return True


def test_a_nasty_table_gives_a_model_or_a_specific_diagnostic(worker, tmp_path):
    trained = [trains(worker, tmp_path, seed) for seed in range(24)]
    assert 8 <= sum(trained) < len(trained)
