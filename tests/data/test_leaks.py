"""Columns that give the label away, and those that only predict it well."""

import math
import random
import re
from pathlib import Path

import pytest

from modelbuilder.data.interpreting.dataset import load_dataset
from modelbuilder.data.selecting.examples import prepare_examples, scenario_to_suggest
from modelbuilder.diagnostics.unquoted import unquoted
from tests.data.tables import alarms, codes, examine, flats, messages, names, settings_for, with_column
from tests.support import found, refused

PENGUINS = Path(__file__).resolve().parents[2] / "resources" / "samples" / "penguins.csv"
WORDS = "we are moving to a larger place because the rent went up and the lift never works".split()  # noqa: SIM905


def tenants(label, count=240):
    """The size of a flat says something of each label, though not all."""
    rng = random.Random(3)
    outcomes = {
        "rent": lambda rent: round(rent, 2),
        "left": lambda rent: "yes" if rent > 2500 else "no",
        "fate": lambda rent: ["stayed", "renewed", "left"][(rent > 2000) + (rent > 2600)],
        "stars": lambda rent: min(max(round(rent / 500) - 1, 1), 5),
        "claim": lambda rent: round(max(rent - 2500, 0), 2),
    }
    rows = with_column(flats(count), label, lambda i, row: outcomes[label](row[3] + rng.gauss(0, 300)))
    return [[*row[:3], row[4]] for row in rows]


def reason(i):
    return " ".join(random.Random(i).sample(WORDS, 9))


def scores(finding):
    return [float(each) for each in re.findall(r"\d[\d.]*", finding.message.split("trial model")[1].replace(",", ""))]


@pytest.mark.parametrize(
    ("label", "leak"),
    [
        ("rent", lambda i, rent: round(rent * 1.077, 2)),
        ("rent", lambda i, rent: round(rent, -2)),
        ("rent", lambda i, rent: round(rent / 1000)),
        ("rent", lambda i, rent: round(-math.log(rent), 2)),
        ("rent", lambda i, rent: "" if i % 3 == 0 else rent),
        ("rent", lambda i, rent: 0 if i == 7 else rent),
        ("rent", lambda i, rent: ["low", "middle", "high"][(rent > 1700) + (rent > 2600)]),
        ("rent", lambda i, rent: (rent > 2200) != (i == 7)),
        ("fate", lambda i, fate: fate[:2].upper()),
        ("fate", lambda i, fate: "" if i % 3 == 0 else len(fate) * 10),
        ("fate", lambda i, fate: ["price", "noise"][i % 2] if fate == "left" else ""),
        ("fate", lambda i, fate: 500 + i % 90 if fate != "left" else ""),
        ("fate", lambda i, fate: ["price", "noise"][i % 2] if fate == "left" else "-"),
        ("fate", lambda i, fate: 500 + i % 90 if fate == "left" else 0),
        ("rent", lambda i, rent: rent > 3250),
        ("stars", lambda i, stars: ["bad", "good"][stars > 3]),
        ("left", lambda i, left: i % 50 + (50 if left == "yes" else 0)),
        ("left", lambda i, left: f"2024-03-{i % 28 + 1:02}" if left == "yes" and i % 4 else ""),
        ("left", lambda i, left: reason(i) if left == "yes" else ""),
        ("left", lambda i, left: reason(i) if left == "yes" else "none"),
        ("left", lambda i, left: f"N-{i}" if left == "yes" else ""),
        ("left", lambda i, left: 300 + i if left == "yes" else 0),
        ("claim", lambda i, claim: ["water", "fire"][i % 2] if claim else ""),
        ("claim", lambda i, claim: claim > 0),
    ],
)
def test_a_plain_leak_is_left_out(check, label, leak):
    examples = check(with_column(tenants(label), "leak", lambda i, row: leak(i, row[3])), label)
    assert (names(examples), alarms(examples)) == (["town", "size", "listed"], ["column-leaks-label"])
    assert examples.scenario.name == ("regression" if label in ("rent", "claim") else "classification")


@pytest.mark.parametrize("leak", [lambda i: "price", lambda i: f"N-{i}"])
def test_a_leak_that_is_kept_is_still_named(fixed, leak):
    rows = with_column(tenants("left"), "leak", lambda i, row: leak(i) if row[3] == "yes" else "")
    finding, kept = fixed(rows, "left", "column-leaks-label")
    assert (finding.column, names(kept)[-1]) == ("leak", "leak")
    assert "as you chose" in found(kept.diagnostics, "column-leaks-label").message


def test_both_scores_are_shown(check):
    rows = with_column(tenants("left"), "code", lambda i, row: row[3][0])
    finding = found(check(rows, "left").diagnostics, "column-leaks-label")
    with_it, without = scores(finding)
    assert unquoted(finding, rows[0]).message == finding.message  # A report shows them too.
    assert with_it == 100 and 75 < without < 90
    rows = with_column(tenants("rent"), "gross", lambda i, row: row[3] * 2)
    with_it, without = scores(found(check(rows, "rent").diagnostics, "column-leaks-label"))
    assert with_it < 30 and 220 < without < 300


@pytest.mark.parametrize("draw", [lambda rng: rng.choice(["yes", "no"]), lambda rng: rng.randrange(10_000)])
def test_leaks_stay_in_if_the_other_columns_only_guess(check, draw):
    rng = random.Random(1)
    rows = with_column([row[:3] for row in flats(240)], "y", lambda *_: draw(rng))
    examples = check(
        with_column(with_column(rows, "a", lambda i, row: row[3] * 2), "b", lambda i, row: row[3] * 3), "y"
    )
    assert (names(examples)[3:], alarms(examples)) == (["a", "b"], ["column-leaks-label"] * 2)
    assert "no better than guessing" in found(examples.diagnostics, "column-leaks-label").message


def test_several_leaks_are_left_out_together_and_whoever_asks(save):
    rows = with_column(tenants("left"), "code", lambda i, row: row[3][0])
    settings = settings_for(save(with_column(rows, "why", lambda i, row: reason(i) * (row[3] == "yes"))), "left")
    dataset = load_dataset(settings.source)
    assert names(examine(settings)) == names(prepare_examples(dataset, settings, thorough=False)) == rows[0][:3]
    assert scenario_to_suggest(dataset, settings, dataset.column("left"))[0].name == "classification"
    with refused("no-inputs"):
        examine(settings.patched({"scenario": "text-classification", "columns": {"town": {"role": "ignore"}}}))


def test_words_and_pairs_of_columns_count_as_better_than_guessing(check):
    assert names(check(with_column(messages(), "desk", lambda i, row: row[1].upper()), "topic")) == ["message"]
    rng = random.Random(2)
    pairs = [(round(rng.gauss(0, 1), 2), round(rng.gauss(0, 1), 2)) for _ in range(300)]
    rows = [["a", "b", "code", "y"], *([a, b, int(a * b > 0), a * b > 0] for a, b in pairs)]
    assert names(check(rows, "y")) == ["a", "b"]


def test_a_leak_of_a_rare_outcome_is_found_among_many_rows(check):
    rng = random.Random(4)
    fraud = [i % 1000 == 0 for i in range(40_000)]
    rows = [[round(rng.gauss(2 * each, 1), 2), rng.choice("ab") * each, each] for each in fraud]
    assert names(check([["amount", "case", "fraud"], *rows], "fraud")) == ["amount"]


def test_a_code_for_one_of_many_classes(check):
    rng = random.Random(5)
    rows = [[round(rng.gauss(i % 60, 9), 1), i % 60 * 37 % 61, f"c{i % 60}"] for i in range(900)]
    examples = check([["x", "code", "y"], *rows], "y")
    assert (names(examples), scores(found(examples.diagnostics, "column-leaks-label"))[0]) == (["x"], 100)


@pytest.mark.parametrize("count", [60, 600])
@pytest.mark.parametrize(
    ("label", "honest"),
    [
        ("rent", lambda i, rent, rng: round(rent * rng.gauss(1, 0.02))),
        ("rent", lambda i, rent, rng: ["low", "high"][rent + rng.gauss(0, 300) > 2200]),
        ("fate", lambda i, fate, rng: fate if i % 20 != 7 else "left"),
        ("fate", lambda i, fate, rng: round(rng.gauss(7 * (fate == "left"), 1), 2)),
        ("fate", lambda i, fate, rng: fate == "left"),
        ("left", lambda i, left, rng: round(rng.gauss(5 * (left == "yes"), 1), 2)),
        ("left", lambda i, left, rng: round(rng.gauss(20 * (left == "yes"), 1), 2)),
        ("left", lambda i, left, rng: i % 9 if left == "yes" or i % 7 == 0 else ""),
    ],
)
def test_a_strong_predictor_is_no_leak(check, count, label, honest):
    rng = random.Random(7)
    examples = check(with_column(tenants(label, count), "honest", lambda i, row: honest(i, row[3], rng)), label)
    assert (names(examples)[-1], alarms(examples)) == ("honest", [])


@pytest.mark.parametrize(("start", "kept"), [(20, False), (23.3, True)])
def test_among_few_rows_only_a_round_border_shows_a_cut(check, start, kept):
    rng = random.Random(2)
    rows = [[round(i + rng.gauss(0, 9)), round(start + i + rng.random() / 5, 1), i >= 30] for i in range(60)]
    assert ("mark" in names(check([["hours", "mark", "passed"], *rows], "passed"))) == kept


def test_a_category_with_a_large_effect_is_no_band(check):
    assert codes(check(with_column(flats(300), "cost", lambda i, row: row[3] + 9000 * (i % 3)), "cost")) == []


@pytest.mark.parametrize("adds", [True, False])
def test_a_flag_whose_ranges_meet_stays_if_it_adds_to_the_label(check, adds):
    rng, rows = random.Random(4), [["hours", "weekend", "pay"]]
    for _ in range(400):
        hours, weekend = rng.uniform(0, 10), rng.random() < 0.4
        pay = hours + 10 * weekend if adds else 2 * hours + rng.gauss(0, 2)
        rows.append(
            [round(hours + rng.gauss(0, 1), 1), "yes" if (weekend if adds else pay > 11.3) else "no", round(pay, 2)]
        )
    assert ("weekend" in names(check(rows, "pay"))) == adds


def test_a_column_that_separates_all_classes_with_room_to_spare_stays_in(check):
    examples = check(with_column(flats(120), "height", lambda i, row: i % 3 + row[1] / 400), "town")
    assert (names(examples)[-1], found(examples.diagnostics, "column-leaks-label").column) == ("height", "height")


@pytest.mark.parametrize("label", ["species", "island", "sex", "body_mass_g", "year"])
def test_penguins_have_no_leak(label):
    assert "column-leaks-label" not in codes(examine(settings_for(PENGUINS, label)))
