"""The ranges that a trained model ships with."""

import numpy as np
import pytest

from modelbuilder.engine.stored_run import open_run
from modelbuilder.runtime import graph_runner
from modelbuilder.runtime.graph_runner import GraphRunner
from tests.engine.tables import plan, saved

COLOURS = {"red": -20, "green": 0, "blue": 15, "pink": 30}
FILLER = ["the", "box", "of", "old", "new", "big", "parts", "with", "lid", "and", "some", "more", "nice", "item"]


def goods(rows, seed, shift=0):
    """The label follows "size", "depth", "shop" and one word of "note". "luck" and "till" play no part."""
    random = np.random.default_rng(seed)
    size, depth, luck = random.normal(size=(3, rows)).round(2) + np.array([[shift], [0], [0]])
    shop, colours = random.integers(5, size=rows), random.choice(list(COLOURS), rows)
    notes = [" ".join(random.permutation([colour, *random.choice(FILLER, 5)])) + "." for colour in colours]
    label = 15 * size + 10 * depth + 8 * shop + [COLOURS[each] for each in colours] + random.normal(0, 2, rows)
    shops, tills = np.array(list("abcde"))[shop], random.choice(list("xyz"), rows)
    return {"size": size, "depth": depth, "luck": luck, "shop": shops, "till": tills, "note": notes, "y": label}


def answers(model, columns, **cells):
    rows = len(columns["y"])
    given = columns | {name: [cell] * rows for name, cell in cells.items()}
    outputs = model.run({rule.name: np.asarray(given[rule.name]).tolist() for rule in model.rules})
    held = (outputs["lower"] <= columns["y"]) & (columns["y"] <= outputs["upper"])
    return outputs | {"held": held, "width": outputs["upper"] - outputs["lower"]}


def test_a_range_widens_by_as_much_as_the_unfamiliar_column_matters(train, tmp_path):
    project, _, _ = train(saved(tmp_path / "data.csv", goods(1200, 0), training=plan(2, ["sdca"])))
    model, new = GraphRunner(open_run(project).bundle()), goods(500, 1)
    usual = answers(model, new)
    mattering = [{"size": np.nan}, {"shop": "new"}, {"shop": ""}, {"size": np.nan, "depth": np.nan, "shop": ""}]
    for cells in (*mattering, {"note": "zxq vvkj."}, {"note": ""}):
        odd = answers(model, new, **cells)
        assert odd["held"].mean() > 0.83 and odd["width"].mean() < 1.6 * np.ptp(np.quantile(new["y"], [0.05, 0.95]))
    assert answers(model, new, depth=np.nan)["width"].mean() < 0.8 * answers(model, new, size=np.nan)["width"].mean()
    for cells in ({"luck": np.nan}, {"till": "new"}, {"luck": 250.0}):
        assert np.median(answers(model, new, **cells)["width"] / usual["width"]) < 1.3
    assert answers(model, new, size=250.0)["held"].mean() > 0.83, "the value may be a mistake"
    assert answers(model, goods(500, 1, shift=12))["held"].mean() > 0.83, "or it may be true"
    assert np.isfinite(answers(model, new, size=1e300, depth=-1e300)["width"]).all()

    mixed = answers(model, new | {"size": np.where(np.arange(500) % 3, new["size"], np.nan)})["width"]
    assert mixed[1::3] == pytest.approx(usual["width"][1::3], rel=1e-4), "a row's range is its own"
    assert mixed[::3] == pytest.approx(answers(model, new, size=np.nan)["width"][::3], rel=1e-4)


def counts(rows, seed):
    random = np.random.default_rng(seed)
    first, second = random.normal(size=(2, rows)).round(2)
    return {
        "a": first,
        "b": second,
        "y": (first + random.logistic(size=rows) > 0.5) * random.poisson(np.exp(1 + second)),
    }


def test_counts_stop_at_zero_in_the_scores_too_and_each_model_has_its_own_ranges(train, tmp_path):
    project, record, _ = train(saved(tmp_path / "data.csv", counts(1500, 0), training=plan(2)))
    run, new = open_run(project), counts(4000, 1)
    for model in record.models:
        outputs, held_out = answers(GraphRunner(run.bundle(model.id)), new), run.held_out(model.id)
        assert outputs["lower"].min() == 0 <= outputs["prediction"].min() and 0.87 < outputs["held"].mean() < 0.96
        errors = held_out.predicted - run.held.labels[held_out.positions]
        assert held_out.predicted.min() >= 0 and model.score == pytest.approx(np.sqrt(np.mean(errors**2)))
        assert run.target.coverage(run, model).mean() == pytest.approx(0.91, abs=0.04)


@pytest.mark.parametrize(
    ("middle", "form", "floor"), [(8, "{}", None), (200, "{}", None), (200, "${}", 0), (40, "{}", 0)]
)
def test_only_a_label_like_a_count_or_a_price_has_a_floor(train, tmp_path, middle, form, floor):
    inputs = np.linspace(-2, 2, 30).round(2)
    labels = [form.format(round(middle + 10 * each + at % 7, 1)) for at, each in enumerate(inputs)]
    project, record, _ = train(saved(tmp_path / "data.csv", {"x": inputs, "y": labels}, training=plan(1, ["sdca"])))
    lower = GraphRunner(open_run(project).bundle()).run({"x": [-100.0]})["lower"][0]
    assert record.floor == floor and (lower < 0 if floor is None else lower == 0)


def test_a_range_widens_with_the_distance_past_the_last_day(train, tmp_path):
    random, days = np.random.default_rng(0), np.arange("2021-01-01", "2023-01-01", dtype="datetime64[D]")
    columns = {"day": days.astype(str), "x": random.normal(size=730).round(2)}
    columns["y"] = (5 * columns["x"] + random.normal(size=730).cumsum() + random.normal(size=730)).round(2)
    by_time = {"validation": {"method": "time"}, "roles": {"time_column": "day"}}
    project, _, _ = train(saved(tmp_path / "data.csv", columns, training=plan(1, ["sdca"]), **by_time))
    later = {"day": ["2023-01-02", "2023-04-02", "2025-01-02"], "x": [0.0] * 3, "y": np.zeros(3)}
    soon, next_season, far = answers(GraphRunner(open_run(project).bundle()), later)["width"]
    assert 1.2 * soon < next_season < far / 1.5


def test_a_batch_that_the_graph_will_copy_is_made_smaller(train, tmp_path, monkeypatch):
    project, _, _ = train(
        saved(tmp_path / "data.csv", counts(60, 0), scenario="regression", training=plan(1, ["sdca"]))
    )
    monkeypatch.setattr(graph_runner, "_CELLS_IN_BATCH", 1400)
    model, usual, blank = GraphRunner(open_run(project).bundle()), [], []
    model.run({"a": np.zeros(700), "b": np.zeros(700)}, progress=usual.append)
    model.run({"a": np.zeros(700), "b": np.full(700, np.nan)}, progress=blank.append)
    assert (usual, blank[0]) == ([700], 100)
