"""What counts as unfamiliar, from the profile of made-up training rows to the findings."""

import numpy as np
import pytest

from modelbuilder.features.familiar import date_limits, number_limits
from modelbuilder.features.naming import NamingRule
from modelbuilder.features.profile import Profile, profile_arrays
from modelbuilder.runtime.parsing.cells import ColumnRule
from modelbuilder.runtime.unfamiliar import ColumnWatch, Familiar, InputWatch, beyond_chance
from tests.engine.tables import examples_of, saved

WORDS = np.array(["".join(np.random.default_rng(at).choice(list("abcdefghilmnoprst"), 5)) for at in range(4000)])


def orders(rows, seed):
    random = np.random.default_rng(seed)
    return {
        "weight": random.normal(70, 10, rows).round(1),
        "income": random.lognormal(10, 1.5, rows).round(),
        "extras": (random.random(rows) < 0.1) * random.poisson(3, rows),
        "day": (np.datetime64("2022-01-01") + 200 * seed + random.integers(700, size=rows)).astype(str).astype(object),
        "town": random.choice(["Rome", "Oslo", "Lima", "Bern"], rows, p=[0.5, 0.3, 0.198, 0.002]).astype(object),
        "product": np.array([f"P{number}" for number in random.zipf(1.6, rows)], object),
        "note": np.array([" ".join(WORDS[random.zipf(1.3, 9) % len(WORDS)]) for _ in range(rows)], object),
    }


@pytest.fixture(scope="module")
def watch(tmp_path_factory):
    """Gives the causes, columns and rows that the app finds in some rows, or that an export does."""
    columns = orders(1500, 0) | {"y": np.random.default_rng(9).normal(size=1500)}
    kinds = {"product": {"kind": "category"}, "note": {"kind": "text"}}
    examples = examples_of(saved(tmp_path_factory.mktemp("orders") / "data.csv", columns).patched({"columns": kinds}))
    naming = NamingRule(examples.dataset)
    profile = Profile.from_arrays(profile_arrays(examples, naming)).columns

    def watch(values, export=False):
        watches = {}
        for column in examples.inputs:
            rule, familiar = column.rule, profile[column.name].familiar_values()
            if export:
                named = column.spelled(np.flatnonzero(naming.levels(column))) if column.kind == "category" else ()
                rule = ColumnRule(rule.name, rule.kind, categories=tuple(named))
                familiar = profile[column.name].familiar_for_others(rule.name, names_all=False)
            watches[rule.name] = ColumnWatch(rule, familiar)
        inputs, rows = InputWatch(watches), len(values["weight"])
        inputs.add(values, np.arange(rows), np.ones(rows, bool))
        return {(each.cause, *each.columns): each.rows for each in inputs.findings({})}

    return watch


@pytest.mark.parametrize("export", [False, True])
def test_ordinary_new_rows_raise_no_alarm(watch, export):
    assert watch(orders(20_000, 1), export) == {}
    assert watch(orders(1, 2) | {"town": ["Bern"], "product": ["P1"], "weight": [108.0]}, export) == {}


def test_among_few_rows_the_app_names_a_new_value_that_an_export_cannot_tell_from_a_rare_one(watch):
    row = orders(1, 2) | {"product": ["P987654321"]}
    assert (watch(row), watch(row, export=True)) == ({("unseen", "product"): [0]}, {})


@pytest.mark.parametrize(
    ("column", "cell", "cause"),
    [
        ("weight", 700.0, "far"),
        ("weight", -70.0, "far"),
        ("weight", np.nan, "blank"),
        ("income", 1e10, "far"),
        ("day", "2031-01-01", "far"),
        ("day", "1970-01-01T08:00:00", "far"),
        ("day", "", "blank"),
        ("town", "Kyiv", "unseen"),
        ("town", "", "blank"),
        ("note", "Hvor er pakken min? Den skulle komme i går, sa dere.", "words"),
        ("note", "", "blank"),
    ],
)
def test_one_unfamiliar_cell_is_found(watch, column, cell, cause):
    for rows in (1, 4):
        values = orders(rows, 1) | {"product": ["P1"] * rows}
        values[column][-1] = cell
        assert watch(values) == {(cause, column): [rows - 1]}


def test_new_values_that_are_the_rule_are_found_once_there_are_too_many(watch):
    values = orders(200, 1)
    values["product"][:60] = values["town"][:60] = "new"
    for export in (False, True):
        assert watch(values, export).keys() == {("unseen", "product"), ("unseen", "town")}


def test_many_columns_with_one_cause_are_one_finding_and_memory_stays_flat():
    names = [f"c{at}" for at in range(3000)]
    watch = InputWatch({name: ColumnWatch(ColumnRule(name, "number"), Familiar(blanks=False)) for name in names})
    for start in (0, 300):
        watch.add(dict.fromkeys(names, np.full(300, np.nan)), start + np.arange(300), np.ones(300, bool))
    (finding,) = watch.findings({})
    assert (finding.columns, finding.count, finding.rows) == (names, 600, list(range(333)))
    assert watch.findings(dict.fromkeys(names, 600)) == []


def test_a_new_combination_of_known_options_is_familiar():
    watch = ColumnWatch(ColumnRule("c", "category", categories=("a;b", "c"), list_mark=";"), Familiar())
    assert list(watch.marks(["a;c", "b", "a;z"])) == [("unseen", [2])]


def test_limits_hold_every_training_value_and_show_only_the_size_of_an_extreme():
    usual = np.linspace(40_000, 90_000, 500)
    assert {number_limits(np.append(usual, most), 40_000, most)[1] for most in (987_654, 3_141_592)} == {11_000_000}
    for values in ([0.0] * 99 + [1.0], [5.0] * 9, [0, 1e308], [1.7e9 + at for at in range(99)]):
        low, high = number_limits(np.array(values), values[0], values[-1])
        assert low < values[0] and high > min(values[-1], 1e289)
    born = np.array(["1911-03-17", *(f"{year}-06-01" for year in range(1980, 2000))], "datetime64[s]").astype(float)
    assert date_limits(born, born[0], born[-1]) == ("1900-01-01", "2008-01-01")


def test_beyond_chance_agrees_with_the_binomial_distribution():
    from scipy.stats import binom

    for rows, chance in ((1, 0.01), (1, 0.5), (8, 0.001), (200, 0.1), (20_000, 0.003), (20_000, 0.9)):
        first = next((count for count in range(rows + 1) if beyond_chance(count, rows, chance)), rows + 1)
        assert binom.sf(first - 1, rows, chance) < 0.02 and binom.sf(first - 2, rows, chance) > 0.012
    assert beyond_chance(1, 10**6, 0) and not beyond_chance(0, 0, 0) and not beyond_chance(5, 5, 1.0)
