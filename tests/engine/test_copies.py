"""Copies of a row stay on one side of every split. Cases that are alike by chance do not."""

import numpy as np
import pandas as pd
import pytest

from modelbuilder.tasks.table.prepare import prepare_arrays
from tests.engine.tables import examples_of, saved
from tests.support import found, shared


def coin_flips(rows=200, levels=1000, columns=5, seed=0):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(random.integers(levels, size=(rows, columns)) / 8).add_prefix("x")
    return table.assign(y=random.choice(["yes", "no"], rows))


def twice(table):
    return pd.concat([table, table], ignore_index=True)


def texts(rows=100):
    words = np.random.default_rng(0).choice([a + b for a in "abcdefgh" for b in ("ing", "er", "ed")], (rows, 7))
    return pd.DataFrame({"text": [" ".join(each) for each in words], "y": np.resize(["a", "b"], rows)})


def by_rule(rows=600):
    """The label follows from coarse columns, two of which repeat what another says."""
    table = coin_flips(rows, levels=6, columns=2).astype(str)
    return table.assign(
        same="a" + table["x0"], again="b" + table["x1"], y=np.where(table["x0"] > table["x1"], "p", "q")
    )


@pytest.fixture
def examine(tmp_path):
    def examine(table, **patch):
        settings = saved(tmp_path / "data.csv", table.to_dict("list")).patched(patch)
        return examples_of(settings), settings

    return examine


COPIED = {
    "pasted twice": lambda: twice(coin_flips()),
    "a few pasted": lambda: pd.concat([coin_flips(), coin_flips()[:7]]),
    "drawn with replacement": lambda: coin_flips().sample(500, replace=True, random_state=0),
    "one class repeated": lambda: pd.concat([coin_flips(), *[coin_flips().query("y == 'yes'")[:20]] * 8]),
    "a rare class repeated": lambda: pd.concat(
        [coin_flips().assign(y="no"), *[coin_flips(8, seed=1).assign(y="yes")] * 25]
    ),
    "fairly coarse and pasted": lambda: twice(coin_flips(levels=5, columns=4)),
    "texts": lambda: twice(texts()),
    "a number as the label": lambda: twice(coin_flips().assign(y=np.random.default_rng(1).normal(size=200))),
    "numbered afresh": lambda: twice(coin_flips()).assign(id=np.arange(400)),
}
SPLITS = [{}, {"method": "holdout"}, {"method": "time"}, {"test_share": 0.3}]


@pytest.mark.parametrize("validation", SPLITS, ids=str)
@pytest.mark.parametrize("name", COPIED)
def test_no_row_is_judged_after_its_copy_was_learnt(examine, tmp_path, name, validation):
    table = COPIED[name]()
    examples, settings = examine(table, validation=validation)
    prepared = prepare_arrays(examples, settings, tmp_path / "arrays")
    keys = table.drop(columns="id", errors="ignore").astype(str).agg("|".join, axis=1).to_numpy()
    test, used = keys[prepared.test_rows], np.delete(keys, prepared.test_rows)
    assert not set(test) & set(used)
    assert len(test) == pytest.approx(validation.get("test_share", 0) * len(keys), rel=0.3)
    for fold in range(prepared.held.fold_count):
        training, held = prepared.arrays.split(fold)
        assert not set(used[training]) & set(used[held])
        assert 0.08 < len(held) / len(used) < 0.35


def test_a_row_that_is_in_two_groups_joins_them(examine, tmp_path):
    table = pd.concat([coin_flips(), coin_flips()[:10]]).assign(shop=np.arange(210) // 5)
    examples, settings = examine(table, validation={"method": "group"}, roles={"group": "shop"})
    folds = prepare_arrays(examples, settings, tmp_path / "arrays").held.folds
    assert list(folds[:10]) == list(folds[200:])
    assert not np.ptp(folds.reshape(-1, 5), axis=1).any()


@pytest.mark.parametrize(
    "table",
    [
        coin_flips(600, levels=3, columns=3),
        coin_flips(600, levels=6, columns=4),
        coin_flips(5000, levels=10, columns=5),
        coin_flips(600, levels=2, columns=1),
        by_rule(),
        pd.concat([coin_flips(), coin_flips(100, levels=1)]),
    ],
    ids=["very coarse", "coarse", "many rows", "one column", "redundant columns", "rows of zeros"],
)
def test_cases_that_are_alike_by_chance_are_no_copies(examine, table):
    examples = examine(table)[0]
    assert examples.copies.units is None
    assert examples.copies.chance_share > 0
    assert "rows-duplicated" not in [each.code for each in examples.diagnostics]


def test_an_ignored_id_shows_that_coarse_rows_are_copies(examine):
    table = twice(coin_flips(levels=2, columns=3).assign(customer=[f"c{number}" for number in range(200)]))
    examples = examine(table, columns={"customer": {"role": "ignore"}})[0]
    assert list(examples.copies.units) == [*range(200)] * 2


def test_customers_with_different_ids_are_never_dropped_as_copies(examine):
    table = twice(coin_flips()).assign(id=np.arange(400))
    table = pd.concat([table, table[:3]])
    offers = [
        (each.count, bool(each.fixes)) for each in examine(table)[0].diagnostics if each.code == "rows-duplicated"
    ]
    assert offers == [(3, True), (200, False)]
    examples = examine(table, cleaning={"drop_duplicates": True})[0]
    assert (len(examples.rows), found(examples.diagnostics, "rows-left-out").count) == (400, 3)


def test_real_customers_who_answer_alike_are_no_copies(examine):
    table = pd.read_csv(shared("data", "telco-churn", "train.csv"))[:1500]
    table = table.iloc[:, [1, 2, 3, 4, 7, 8, 15, 17, -1]].set_axis([*"abcdefgh", "y"], axis=1)
    assert examine(table)[0].copies.units is None
