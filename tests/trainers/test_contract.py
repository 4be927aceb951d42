"""What every trainer of tables and texts promises, for a number, for classes and for sets of labels."""

import contextlib
import dataclasses
import shutil

import numpy as np
import pytest

from modelbuilder.engine import pool as pool_module
from modelbuilder.scenarios.registry import SCENARIOS
from modelbuilder.trainers.contract import ALL_ROWS
from modelbuilder.trainers.objectives import objective_of
from tests.trainers.bench import Bench, assert_close

TRAINERS = SCENARIOS["regression"].trainers
ROWS = 240
WORDS = ["invoice charge refund payment", "password account locked reset", "parcel courier late tracking"]
FILLER = "hello please help me with my the today again thanks soon since Köln 北京"


def messages(random, topics):
    return [
        " ".join(random.permutation([*random.choice(WORDS[topic].split(), 3), *random.choice(FILLER.split(), length)]))
        for topic, length in zip(topics, random.integers(3, 12, ROWS), strict=True)
    ]


def table(random):
    """Every kind of cell that a table has, and a signal in them."""
    size, city = random.normal(size=ROWS), random.integers(3, size=ROWS)
    columns = {
        "size": np.where(random.random(ROWS) < 0.05, "", (100 + 20 * size).round(2).astype(str)),
        "rooms": random.integers(1, 5, ROWS),
        "city": np.where(random.random(ROWS) < 0.05, "", np.array(["Köln", "Lyon", "Málaga"])[city]),
        "sold": np.datetime64("2024-01-01") + random.integers(0, 700, ROWS),
    }
    return columns, 2 * size + city + random.normal(0, 0.3, ROWS)


def data(kind):
    random = np.random.default_rng(0)
    columns, signal = table(random)
    topics = random.integers(3, size=ROWS)
    text, names = {"message": messages(random, topics)}, np.array(["billing", "login", "post"])
    # With noise of its own in each label, a model that has seen a row has something to remember of it.
    applies = signal[:, None] * [1, 1, -1] + np.random.default_rng(1).normal(size=(ROWS, 3)) > [0, 2, 0]
    of_table = ["|".join(names[row]) or "[]" for row in applies]
    of_text = np.array(["billing|login", "login", "post"])[topics]
    return {
        "table-labels": (columns | {"y": of_table}, "multi-label"),
        "text-labels": (text | {"y": of_text}, "multi-label"),
        "table-number": (columns | {"y": (500 + 30 * signal).round(2)}, "regression"),
        "table-two-classes": (columns | {"y": np.where(signal > 1.5, "yes", "no")}, "classification"),
        "table-classes": (columns | {"y": names[np.digitize(signal, [0, 2])]}, "classification"),
        "text-and-table-number": (columns | text | {"y": (signal + 2 * topics).round(2)}, "regression"),
        "text-two-classes": (text | {"y": names[topics // 2]}, "text-classification"),
        "text-and-table-classes": (columns | text | {"y": names[topics]}, "text-classification"),
    }[kind]


KINDS = [
    "table-number",
    "table-two-classes",
    "table-classes",
    "text-and-table-number",
    "text-two-classes",
    "text-and-table-classes",
]
CASES = [(trainer, kind) for trainer in TRAINERS for kind in KINDS]
CASES += [(trainer, "table-labels") for trainer in ("sdca", "boosting", "network")]
CASES += [(trainer, "text-labels") for trainer in ("sdca", "network", "encoder")]


@pytest.fixture(scope="module")
def pool():
    with pytest.MonkeyPatch.context() as patch, contextlib.closing(pool_module.TrainerPool()) as pool:
        patch.setattr(pool_module, "GRACE_SECONDS", 60)  # A busy machine must not look like a deaf trainer.
        yield pool


@pytest.fixture(scope="module", params=CASES, ids="-".join)
def bench(request, pool, tmp_path_factory, tiny_encoder):
    trainer, kind = request.param
    bench = Bench(pool, trainer, tmp_path_factory.mktemp(trainer), *data(kind), encoder=str(tiny_encoder))
    if not bench.spec.suits(bench.summary):
        pytest.skip(f"{trainer} is not for such data")
    return bench


@pytest.fixture(scope="module")
def outcome(bench):
    return bench.run()


@pytest.fixture(scope="module")
def fitted(outcome):
    return outcome.fitted


def same_scores(one, other):
    return one.scores.keys() == other.scores.keys() and all(
        (one.scores[f] == other.scores[f]).all() for f in one.scores
    )


def test_it_returns_plain_data(bench, fitted):
    for fold, scores in fitted.scores.items():
        assert (scores.dtype, scores.shape) == (np.float32, (len(bench.arrays.split(fold)[1]), bench.summary.outputs))
    assert fitted.kept_folds
    assert all(array.dtype.kind in "biuf" for array in fitted.weights.values())


def test_its_folds_and_the_model_to_ship_beat_guessing(bench, fitted):
    target, rows = bench.arrays.target, np.concatenate([bench.arrays.split(fold)[1] for fold in fitted.scores])
    if target.ndim == 2:
        guess = np.log(target.mean(axis=0) / (1 - target.mean(axis=0)))
    else:
        guess = np.log(np.bincount(target) / ROWS) if bench.summary.classes else [target.mean()]
    held_out, shipped = np.concatenate(list(fitted.scores.values())), bench.scorer(fitted.weights)(rows)
    guessing, *losses = (
        objective_of(bench.summary).mean_loss(scores, target[rows], np.ones(len(rows)))
        for scores in (np.tile(guess, (len(rows), 1)), held_out, shipped)
    )
    assert max(losses) < 0.8 * guessing


def test_the_model_that_ships_has_seen_the_rows_that_a_lone_fold_holds_out(bench):
    bench.check_ships_all_rows(bench.run(folds=[0, ALL_ROWS]).fitted)


def test_the_same_trial_gives_the_same_model(bench, fitted):
    again = bench.run().fitted
    assert same_scores(again, fitted)
    np.testing.assert_equal(again.weights, fitted.weights)


def test_its_onnx_agrees_with_its_own_predictions(bench, fitted):
    bench.check_onnx_agrees(fitted)


def test_predictions_are_indifferent_to_row_order_and_batch_size(bench, fitted):
    score, shuffled = bench.scorer(fitted.weights), np.random.default_rng(1).permutation(ROWS)
    together = score(np.arange(ROWS))
    assert_close(score(shuffled), together[shuffled])
    assert_close(
        np.concatenate([score(batch) for batch in np.split(shuffled[:12], [1, 2, 5])]), together[shuffled[:12]]
    )


def test_blank_unseen_and_wild_cells_get_finite_scores(bench, fitted):
    odd = {
        "number": np.array([np.nan, 1e300, -1e300]),
        "category": ["", "unseen", "\N{SNOWMAN}"],
        "date": ["", "0001-01-01", "9999-12-31T23:59:59"],
        "text": ["", "\N{SNOWMAN}", "refund " * 2000],
    }
    cells = {column.name: odd[column.kind] for column in bench.examples.inputs}
    assert np.isfinite(bench.scorer(fitted.weights)(np.arange(3), **cells)).all()


def test_it_stops_when_its_time_is_up(bench, fitted):
    stopped = bench.run(seconds=0).fitted
    assert stopped is not None, "it had to be killed"
    assert not same_scores(stopped, fitted), "it trained to the end"


def test_whatever_it_has_when_stopped_is_a_sound_model(bench, outcome):
    for stopped in (bench.run(stop=True).fitted, bench.run(seconds=outcome.seconds / 2).fitted):
        assert stopped is not None, "it had to be killed"
        if stopped.scores:
            bench.check_onnx_agrees(stopped)


def test_its_safer_settings_train_on_a_sample(bench):
    proposal = bench.propose()
    safer = dataclasses.replace(proposal, settings=bench.spec.safer(proposal.settings), folds=1)
    assert bench.spec.memory_bytes(bench.summary, safer.settings, 60) > 0
    bench.check_onnx_agrees(bench.run(safer, row_limit=60).fitted)


@pytest.mark.parametrize("trainer", TRAINERS)
def test_an_unknown_objective_is_not_fitted_as_another(trainer, pool, tmp_path, tiny_encoder):
    bench = Bench(pool, trainer, tmp_path, *data("text-and-table-classes"), encoder=str(tiny_encoder))
    folder = shutil.copytree(bench.arrays.folder, tmp_path / "other")
    summary = bench.summary.model_copy(update={"objective": "ranking"})
    (folder / "summary.json").write_text(summary.model_dump_json(), encoding="utf-8")
    assert bench.run(arrays=str(folder), may_fail=True).failure is not None
