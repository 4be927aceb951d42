"""A rule of money decides and scores alike wherever the model is used, and lasts."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest

import modelbuilder
from modelbuilder.analysis.evaluated import open_evaluated
from modelbuilder.engine.held_out import Truth
from modelbuilder.engine.intervals import margin_of
from modelbuilder.jobs import analysis, projects, scoring, updating
from modelbuilder.project.money import MoneyRule, changed_rule
from modelbuilder.project.source import Source
from modelbuilder.targets.classes.money import MoneyDecision
from tests.support import found, refused

QUICK = {"trainers": "sdca", "max_trials": 1}
ROWS = 1500


def customers(rows, seed):
    """About a quarter leave. The fee says nothing about that, and is sometimes blank."""
    random = np.random.default_rng(seed)
    table = pd.DataFrame(random.normal(size=(rows, 2)).round(3), columns=["a", "b"])
    left = random.random(rows) < 1 / (1 + np.exp(1.5 - 1.4 * table["a"]))
    fee = np.where(random.random(rows) < 0.03, np.nan, random.lognormal(3, 0.7, rows).round(2))
    return table.assign(fee=fee, y=np.where(left, "left", "stayed"))


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """It has two runs, of which the first does not know the fee."""
    folder = tmp_path_factory.mktemp("money")
    customers(ROWS, 0).to_csv(folder / "data.csv", index=False)
    customers(ROWS, 1).to_csv(folder / "test.csv", index=False)
    options = {"out": folder / "p.mbproj", "test": folder / "test.csv", **QUICK}
    modelbuilder.train(folder / "data.csv", "y", ignore="fee", **options).train(keep="fee")
    return folder


@pytest.fixture
def path(original, tmp_path):
    shutil.copytree(original, tmp_path, dirs_exist_ok=True)
    return tmp_path / "p.mbproj"


def scored(job, path, table=None):
    data, out = path.with_name("test.csv"), path.with_name("out.csv")
    if table is not None:
        table.to_csv(data := path.with_name("new.csv"), index=False)
    answer = scoring.score_file(job, path, Source(path=str(data)), out, force=True)
    return answer.labelled, pd.read_csv(out)


def profit_of(rows, gains, cost):
    return (gains * (rows["y"] == "left") - cost)[rows["prediction"] == "left"].sum()


def test_the_costs_set_the_threshold_and_every_score_is_a_profit(job, path):
    projects.choose(job, path, cost=10, gain="200", success_rate=0.5)
    shown, (labelled, out) = projects.show(job, path), scored(job, path)
    assert (out["prediction"] == "left").equals(out["probability:left"] >= 0.1)
    assert np.allclose(out["expected_profit"], 100 * out["probability:left"] - 10)
    assert labelled.score == pytest.approx(profit_of(out, 100, 10)) == shown.model.test_score
    assert f"acting on {(out['prediction'] == 'left').sum():,} reaches" in labelled.words
    assert shown.metric == labelled.metric == "profit" and [run.metric for run in shown.runs] == ["profit"] * 2

    evaluated = open_evaluated(path)
    acted, left = evaluated.estimates >= 0.1, evaluated.labels == 0
    assert shown.model.score == pytest.approx(100 * (acted & left).sum() - 10 * acted.sum())
    assert shown.model.baseline == pytest.approx(100 * left.sum() - 10 * ROWS)
    assert shown.model.headline.startswith(f"Act on {acted.sum():,} of 1,500 rows, reach about {(acted & left).sum()} ")
    assert (acted == left).mean() < (~left).mean(), "by accuracy, this rule is worse than guessing"
    summary, decide = (analysis.view(job, path, name) for name in ("summary", "threshold"))
    assert summary.words == decide.words == shown.model.headline
    assert [row[0] for row in summary.table.rows] == ["Profit per 1,500 rows", "Log loss", "Ranking (AUC)"]
    curve = decide.figures[0].series[0]
    assert (curve.x[-1], curve.y[-1]) == pytest.approx((ROWS, shown.model.baseline))
    assert analysis.answer(job, path, {"a": "2", "b": "0", "fee": "9"}).detail.startswith("Worth acting on")
    assert analysis.answer(job, path, {"a": "-3", "b": "0", "fee": "9"}).detail.startswith("Not worth acting on")


@pytest.mark.parametrize("ending", [{"clear_costs": True}, {"threshold": 0.3}], ids=str)
def test_clearing_or_a_threshold_brings_everything_back(job, path, ending):
    projects.choose(job, path, threshold=0.3)
    before = projects.show(job, path)
    projects.choose(job, path, cost=10, gain="3*fee", capacity=100)
    projects.choose(job, path, cost=5)
    projects.choose(job, path, **ending)
    assert projects.show(job, path) == before, "a bare threshold is still about the second class"
    notes = [each for each in job.diagnostics if "replaces your costs" in each.title]
    assert "cost 5" in found(notes, "choice-not-kept").message if "threshold" in ending else not notes


def test_a_capacity_takes_the_best_rows_and_files_say_when_it_differs(job, path):
    projects.choose(job, path, cost=10, gain="100", capacity=150)
    evaluated = open_evaluated(path)
    best = np.argsort(-evaluated.estimates)[:150]
    assert set(np.flatnonzero(evaluated.decided == 0)) == set(best)
    assert evaluated.model.score == pytest.approx(100 * (evaluated.labels[best] == 0).sum() - 1500)
    assert "fill your capacity" in analysis.answer(job, path, {"a": "0.5", "b": "0", "fee": "9"}).detail

    labelled, out = scored(job, path, customers(ROWS, 2).assign(a=lambda rows: rows["a"] + 1))
    assert "you can handle 150" in found(job.diagnostics, "capacity-differs").message
    assert labelled.score == pytest.approx(profit_of(out.nlargest(150, "expected_profit"), 100, 10))
    job.diagnostics.clear()
    scored(job, path, customers(400, 2))
    assert "--out-of 400" in found(job.diagnostics, "capacity-differs").help
    projects.choose(job, path, capacity=0)
    assert open_evaluated(path).record.thresholds() == {"left": 0.1}


def test_a_gain_column_holds_in_files_exports_and_later_runs(job, path):
    project = modelbuilder.load(path)
    projects.choose(job, path, cost=10, gain="3 * FEE")
    assert '"Run 1"' in found(job.diagnostics, "choice-not-kept").message and project.model.test_score is None
    (labelled, out), data = scored(job, path), customers(ROWS, 0)
    usual = float(f"{data['fee'].median():.2g}")
    gains = 3 * out["fee"].fillna(usual)
    assert (out["prediction"] == "left").equals(out["probability:left"] * gains >= 10)
    assert labelled.score == pytest.approx(profit_of(out, gains, 10))
    held_out = data.assign(prediction=np.array(["left", "stayed"])[open_evaluated(path).decided])
    assert project.model.score == pytest.approx(profit_of(held_out, 3 * data["fee"].fillna(usual), 10))

    folder = project.export(path.with_name("out"), "python")
    schema = json.loads(next(folder.rglob("schema.json")).read_text("utf-8"))
    assert (schema["costs"]["gain_column"], schema["threshold"]) == ("fee", None)
    assert "expected_profit" in [output["name"] for output in schema["outputs"]]

    project.train(seed=1)
    assert "Run 3 predicts" in found(project.diagnostics, "choice-kept").message
    assert project.model.test_score == pytest.approx(scored(job, path)[0].score)
    path.with_name("data.csv").rename(path.with_name("away.csv"))
    project.choose(cost=20)
    assert analysis.view(job, path, "threshold").words == project.model.headline
    with refused("data-missing"):
        project.choose(gain="a")
    path.with_name("away.csv").rename(path.with_name("data.csv"))
    project.train(ignore="fee")
    assert "does not decide by money" in found(project.diagnostics, "choice-not-kept").message


@pytest.mark.parametrize("gain", ["60", "3*fee"])
def test_runs_are_compared_by_their_profit(job, path, gain):
    projects.choose(job, path, cost=10, gain=gain)
    own, in_file = (
        updating.compare(job, path),
        updating.compare(job, path, source=Source(path=str(path.with_name("test.csv")))),
    )
    assert own.metric == "profit" and own.better is None and "Both predict" in own.detail
    assert own.scores[1].score == pytest.approx(projects.show(job, path).model.score)
    assert own.scores[0].score == pytest.approx(own.scores[1].score, rel=0.1)
    assert in_file.scores[1].score == pytest.approx(scored(job, path)[0].score)


def test_one_of_several_classes_with_balanced_training(job, tmp_path):
    def table(seed):
        rows = customers(3000, seed)
        return rows.assign(y=rows["y"].mask((rows["y"] == "stayed") & (rows.index % 5 == 0), "moved"))

    project = modelbuilder.train(table(0), "y", out=tmp_path / "p.mbproj", balance_classes=True, **QUICK)
    assert analysis.view(job, project.path, "threshold").choice.current == -1
    with refused("costs-invalid"):
        project.choose(cost=10, gain=50)
    project.train(positive="left", cost=10, gain=50, longer=True)
    out = project.predict(table(1))
    chance = 1 / (1 + np.exp(1.5 - 1.4 * out["a"]))
    assert ((out["prediction"] == "left") == (chance >= 0.2)).mean() > 0.9
    assert set(out["prediction"]) == {"left", "moved", "stayed"}
    assert out["expected_profit"].mean() == pytest.approx((50 * chance - 10).mean(), abs=1)


@pytest.mark.parametrize(
    ("code", "choices"),
    [
        ("costs-invalid", {"cost": 10}),
        ("costs-invalid", {"cost": 10, "gain": "50", "success_rate": 0.2}),
        ("costs-invalid", {"cost": 10, "gain": "1,000"}),
        ("setting-invalid", {"cost": -1, "gain": "50"}),
        ("setting-invalid", {"cost": float("nan"), "gain": "50"}),
        ("setting-invalid", {"cost": 1, "gain": "inf"}),
        ("setting-invalid", {"cost": 1, "gain": "50", "success_rate": 30}),
        ("setting-invalid", {"cost": 1, "gain": "50", "capacity": -3}),
        ("setting-invalid", {"cost": 1, "gain": "50", "out_of": 0}),
        ("setting-invalid", {"cost": 1, "gain": "50", "threshold": 0.3}),
    ],
    ids=str,
)
def test_costs_that_make_no_sense_are_refused(job, path, code, choices):
    with refused(code):
        projects.choose(job, path, **choices)
    assert projects.show(job, path).metric == "accuracy"


def test_a_gain_is_a_sum_a_column_or_both():
    def read(text, columns=("fee", "2024", "a*b")):
        rule = changed_rule(None, {"cost": 1, "gain": text}, columns, 10)
        return rule.gain, rule.gain_column

    texts = "2024", "[2024]", "a*b", "2 * [a*b]", "fee*1.5"
    assert list(map(read, texts)) == [(2024, None), (1, "2024"), (1, "a*b"), (2, "a*b"), (1.5, "fee")]
    with refused("costs-invalid"):
        read("fee", ())


def test_equal_rows_share_the_capacity():
    rule, labels = MoneyRule(cost=1, gain=10, capacity=10, out_of=100), np.arange(100) % 2
    chances = np.repeat([[0.5, 0.5], [0.7, 0.3]], 50, axis=0)
    decision = MoneyDecision(rule, 1, rule.break_even, np.array([0.5, 0.5]), False)
    decision = decision.within_capacity(chances, Truth(labels))
    outcome = decision.outcome(chances, Truth(labels))
    assert decision.cut == pytest.approx(0.4) and (outcome.acted[0], outcome.profit[0]) == pytest.approx((10, 40))


def test_rows_that_leave_capacity_unused_are_judged_as_if_there_were_no_limit():
    chances = np.random.default_rng(0).random(500)
    predicted, truth = np.column_stack([1 - chances, chances]), Truth(np.arange(500) % 2)
    rules = (MoneyRule(cost=1, gain=10, capacity=capacity, out_of=500) for capacity in (None, 200))
    free, limited = (MoneyDecision(rule, 1, 0.8, np.ones(2), False).outcome(predicted, truth).profit for rule in rules)
    assert free[0] == limited[0] and np.array_equal(free[1], limited[1])


@pytest.mark.parametrize("capacity", [None, 100])
def test_the_profit_is_not_flattered_and_its_interval_holds(capacity):
    random, rule = np.random.default_rng(0), MoneyRule(cost=10, gain=50, capacity=capacity, out_of=1000)

    def measured(rows):
        chances = random.beta(1, 3, rows)
        predicted, truth = np.column_stack([1 - chances, chances]), Truth((random.random(rows) < chances) * 1)
        decision = MoneyDecision(rule, 1, rule.break_even, np.array([0.75, 0.25]), False)
        value, pulls = decision.within_capacity(predicted, truth).outcome(predicted, truth).profit
        return value, margin_of(pulls, None)

    true, (values, margins) = measured(400_000)[0], np.transpose([measured(1000) for _ in range(400)])
    assert values.mean() == pytest.approx(true, rel=0.025)
    assert 0.92 < (np.abs(values - true) < margins).mean() < 0.98
