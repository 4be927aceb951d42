"""Joins, from the options to the columns that training gets, and the same columns as scoring makes them."""

import datetime
import random
import sqlite3
from collections import Counter
from contextlib import closing

import numpy as np
import pytest

from modelbuilder.api.options import settings_from
from modelbuilder.data.interpreting.batches import BatchReader
from modelbuilder.data.preparing.dataset import prepared_dataset
from modelbuilder.data.preparing.joins.scoring import give_tables, with_fresh_tables
from modelbuilder.data.selecting.examples import prepare_examples
from modelbuilder.project.source import Source
from modelbuilder.runtime.joins.reading import read_related
from modelbuilder.runtime.notices import Notices
from modelbuilder.runtime.parsing.adapting import FormatHints
from modelbuilder.runtime.steps import InvalidStep, Replay
from tests.preparing.accounts import accounts, save, save_workbook
from tests.support import found, refused

JANUARY = datetime.date(2024, 1, 1)


def day(number):
    return JANUARY + datetime.timedelta(number)


class Joined:
    """Two tables, joined as training would join them."""

    def __init__(self, folder, rows, related, **options):
        self.folder, self.path = folder, save(folder / "data.csv", rows)
        options = {"label": rows[0][-1], "join": related and save(folder / "t.csv", related), **options}
        self.settings = settings_from(options, self.path)
        self.dataset = prepared_dataset(self.settings)
        self.outcome, self.findings = self.dataset.joins[0], self.dataset.diagnostics
        assert self.dataset.rows == len(rows) - 1

    def __getitem__(self, name):
        return [None if value != value else value for value in list(self.dataset.column(name).values())]

    def replay(self):
        return Replay([self.dataset.column(name).rule.to_dict() for name in self.outcome.columns], self.dataset.steps)

    def scored(self, rows=None, fresh=(), **reading):
        """Return the joined values of rows to be scored, and the findings."""
        source = Source(path=str(save(self.folder / "new.csv", rows) if rows else self.path), **reading)
        replay = self.replay()
        about = give_tables(replay, self.settings, source, [Source(path=str(each)) for each in fresh])
        batches = BatchReader(source, replay.rules, replays=[replay])
        (batch,) = batches
        return batch.values, about + batches.diagnostics


@pytest.fixture
def join(tmp_path):
    return lambda rows, related, **options: Joined(tmp_path, rows, related, **options)


def look_up(join, keys, its_keys, **options):
    rows = [["shop", "sales"], *([key, at % 7] for at, key in enumerate(keys))]
    related = [["code", "size"], *([key, 100 + at] for at, key in enumerate(its_keys))]
    return join(rows, related, join_on="shop=code", **options)


def test_summaries_equal_those_of_a_plain_loop_in_training_in_scoring_and_in_an_export(join):
    rng = random.Random(1)
    keys = ["", "big", "big", "big", *(f"k{n}" for n in range(20))]

    def sometimes(value):
        return value if rng.random() < 0.9 else ""

    rows = [[rng.choice([*keys, "new"]), sometimes(day(rng.randrange(60))), rng.random()] for _ in range(150)]
    related = [
        [rng.choice(keys), sometimes(day(rng.randrange(60))), sometimes(rng.randint(-99, 99) / 4), sometimes(topic)]
        for topic in rng.choices("abc", k=700)
    ]
    joined = join([["who", "date", "y"], *rows], [["who", "opened", "cost", "topic"], *related], join_on="who")
    expected = []
    for key, date, _ in rows:
        earlier = sorted(
            (r for r in related if key and date and r[0] == key and r[1] and r[1] < date), key=lambda r: r[1]
        )
        costs, topics = ([r[at] for r in earlier if r[at] != ""] for at in (2, 3))
        total = sum(costs) if date and (costs or not earlier) else None
        numbers = [len(earlier) if date else None, (date - earlier[-1][1]).days if earlier else None, total]
        numbers += [total / len(costs), costs[-1]] if costs else [None, None]
        commonest = min(topics, key=lambda topic: (-Counter(topics)[topic], topic), default="")
        expected.append([*numbers, commonest, topics[-1] if topics else ""])
    names = ["count", "days since last", "total cost", "mean cost", "latest cost", "commonest topic", "latest topic"]
    assert joined.outcome.columns == [f"t {name}" for name in names]
    export, in_the_app = joined.replay(), joined.scored()[0]
    export.joins[0].table = read_related(export.joins[0].plan, joined.folder / "t.csv", FormatHints(), Notices())
    in_an_export = export.add_derived({"date": in_the_app["date"]}, {"who": [row[0] for row in rows]}, len(rows))
    for name, values in zip(joined.outcome.columns, zip(*expected, strict=True), strict=True):
        assert joined[name] == pytest.approx(list(values)), name
        np.testing.assert_array_equal(in_the_app[name], joined.dataset.column(name).values())
        np.testing.assert_array_equal(in_an_export[name], in_the_app[name])
    undated = [each for each in joined.findings if each.title == "Some rows have no date for the join"]
    assert [each.count for each in undated] == [sum(not r[1] for r in table) for table in (rows, related)]
    found(undated, "join-cut-off")


def test_one_keys_huge_total_does_not_blur_anothers(join):
    related = [["who", "cost"], ["a", 1e17], ["a", 1e17], ["b", 0.1], ["b", 0.2]]
    assert join([["who", "y"], ["a", 1], ["b", 2], ["c", 3]], related)["t total cost"] == [2e17, 0.3, 0]


def test_keys_match_as_typed_and_blank_ones_never_do(join):
    keys = ["S1", " s2", "S\u00a03", "", "N/A", "4567", "891000", "12.0", '="007"', "S\u200b9", "Ｓ10"]
    joined = look_up(join, keys, ["S1\u00a0", "S2", "S 3", "", "N/A", "04567", "891e3", "12", "007", "S9", "S10"])
    assert joined["size"] == [100, 101, 102, None, None, 105, 106, 107, 108, 109, 110]
    assert "9 of 11 rows" in found(joined.findings, "join-made").message


def test_an_altered_id_matches_only_if_no_other_could_be_meant(join):
    joined = look_up(join, ["4567", "04567", "88", "088", "9"], ["04567", "004567", "0088", "09"])
    assert joined["size"] == [None, 100, None, None, 103]
    assert found(joined.findings, "join-key-ambiguous").rows == [2, 4, 5]


def test_ids_that_differ_only_in_case_stay_apart(join):
    assert look_up(join, ["aB", "Ab", "Ab", "AB"], ["Ab", "aB", "cd"])["size"] == [101, 100, 100, None]


def test_long_ids_stay_whole_and_damage_to_them_is_named(join):
    whole = [f"400012345678901{n}" for n in range(5)]
    joined = look_up(join, whole, whole[::-1])
    assert joined["size"] == [104, 103, 102, 101, 100]
    assert "join-key-damaged" not in [each.code for each in joined.findings]
    cut = [f"4000123456789{n}00" for n in range(5)]
    joined = look_up(join, [*cut, "4.00012E+15"], [cut[0], *whole, "4.00012E+15"])
    assert joined["size"] == [100, *[None] * 5]
    assert cut[0] in found(joined.findings, "join-key-damaged").message
    assert found(joined.findings, "join-unmatched").severity == "warning"


def test_a_stray_duplicate_is_named_and_a_lookup_stays_one_for_scoring(join):
    keys = [f"S{n}" for n in range(30)]
    joined = look_up(join, keys, [*keys, "S4"])
    assert (joined.outcome.rows, joined["size"][4]) == ("one", 104)
    assert '"S4" (its rows 6, 32)' in found(joined.findings, "join-key-repeated").message
    fresh = save(joined.folder / "fresh.csv", [["code", "size"], *(["S1", size] for size in (7, 8, 9))])
    values, findings = joined.scored([["shop"], ["S1"], ["S2"]], [fresh])
    np.testing.assert_array_equal(values["size"], [7, np.nan])
    assert found(findings, "join-unmatched").rows == [3]
    assert look_up(join, keys, [*keys, "S4"], join_rows="many")["t count"][3:6] == [1, 2, 1]


def test_a_repeated_id_is_not_taken_for_the_related_tables_own_row_numbers(join):
    customers, tickets = accounts(120)
    later = [[*row[:2], day(400), *row[3:]] for row in customers[1:]]
    assert join(customers + later, tickets).outcome.on == [("id", "customer_id")]


def test_an_id_that_is_shown_with_thousands_marks_matches(join):
    assert look_up(join, ["1,234", "12", "1,23"], ["123", "12", "1234"])["size"] == [102, 101, None]


def test_no_match_shows_both_sides(join):
    with refused("join-no-match") as caught:
        look_up(join, ["C-1", "C-2", "C-3"], ["1", "2", "3"])
    assert '"C-1"' in caught[0].message
    assert '"3"' in caught[0].message
    with refused("join-key-unknown"):
        join([["age", "y"], *([n, n % 3] for n in range(40))], [["minutes", "z"], *([n, "x"] for n in range(40))])


def test_the_key_and_the_dates_are_suggested_and_the_future_is_left_out(join):
    customers, tickets = accounts(120)
    joined = join(customers, tickets)
    assert (joined.outcome.on, joined.outcome.before) == ([("id", "customer_id")], ("opened", "snapshot"))
    assert '"opened" is before' in found(joined.findings, "join-cut-off").message
    earlier = Counter(row[1] for row in tickets[1:] if row[2] < customers[1][2])
    assert joined["t count"] == [earlier[row[0]] for row in customers[1:]]
    assert joined.outcome.later == len(tickets) - 1 - earlier.total() > 0
    assert not any("closed" in name or name.endswith(" id") for name in joined.outcome.columns)
    whole = join(customers, tickets, join_before="none")
    assert sum(whole["t count"]) == len(tickets) - 1
    assert found(whole.findings, "join-cut-off").severity == "warning"
    too_early = join(customers, tickets, join_before="opened=signed up")
    assert found(too_early.findings, "join-cut-off").title == "No related row is earlier"
    with refused("join-date-invalid"):
        join(customers, tickets, join_before="minutes=snapshot")


@pytest.mark.parametrize("name", ["cancelled on", "date of birth", "signed up"])
def test_a_date_of_leaving_birth_or_joining_is_no_cut_off(join, name):
    customers, tickets = accounts(60)
    dates = [row[2] if row[4] == "yes" else "" for row in customers] if "cancel" in name else [r[1] for r in customers]
    rows = [
        ["id", name, "churn"],
        *([row[0], date, row[4]] for row, date in zip(customers[1:], dates[1:], strict=True)),
    ]
    assert join(rows, tickets).outcome.before is None


@pytest.mark.parametrize(
    ("dates", "count"),
    [
        (["2024-03-14", "2024-03-15", "2024-03-16"], 1),
        (["2024-03-15 09:00", "2024-03-15 13:59", "2024-03-15 14:00"], 2),
        (["2024-01-01", "2024-02-01", "2024-03-01"], 2),
    ],
)
def test_a_row_of_the_same_moment_day_or_month_is_not_earlier(join, dates, count):
    rows = [["who", "date", "y"], ["a", "2024-03-15 14:00", 1], ["b", "2024-03-15 15:00", 2]]
    related = [["who", "date", "cost"], *(["a", date, at] for at, date in enumerate(dates))]
    assert join(rows, related, join_on="who")["t count"] == [count, 0]


@pytest.mark.parametrize(
    ("own", "its", "before"),
    [
        ("2024-03-15", range(45_363, 45_369), "auto"),
        ("2024-03-15", range(1_710_430_800, 1_710_490_000, 10_000), "opened=year"),
        ("2021-06-15", range(2018, 2024), "opened=year"),
        (2021, range(2018, 2024), "opened=year"),
    ],
)
def test_dates_that_look_like_numbers_still_cut_off(join, own, its, before):
    related = [["who", "opened"], *([who, date] for who in "ab" for date in its)]
    joined = join([["who", "year", "y"], ["a", own, 1], ["b", own, 2]], related, join_on="who", join_before=before)
    assert joined["t count"] == joined.scored()[0]["t count"].tolist() == [3, 3]


def test_a_list_of_events_is_cut_off_even_with_one_row_a_key(join):
    rows = [["who", "date", "y"], *([f"c{n}", day(20), n % 2] for n in range(40))]
    related = [["who", "date", "reason"], ["c1", day(10), "slow"], ["c2", day(30), "dear"], ["c3", day(31), "dear"]]
    joined = join(rows, related)
    assert joined["reason"][:4] == ["", "slow", "", ""]
    assert joined.outcome.columns == ["date (t)", "reason"]


def test_a_key_of_two_columns_with_dates_that_are_written_differently(join):
    pairs = [(shop, day(7 * week)) for shop in range(1, 5) for week in range(9)]
    rows = [["shop", "week", "sales"], *([shop, f"{date:%d/%m/%Y}", shop * 3] for shop, date in pairs)]
    related = [["Shop", "Week", "promo"], *([shop, date, at / 2] for at, (shop, date) in enumerate(pairs[::-1]))]
    for joined in (join(rows, related), join(rows, related, join_on="shop+week")):
        assert joined.outcome.on == [("shop", "Shop"), ("week", "Week")]
        assert joined["promo"] == [at / 2 for at in range(len(pairs))][::-1]
    with refused("setting-invalid"):
        join(rows, related, join_on="shop+week=Shop")


def test_no_join_brings_the_label_back(join, tmp_path):
    rng = random.Random(2)
    rows = [["order", "who", "note", "paid"], *([f"o{n}", f"c{n % 40}", n % 9, rng.choice("yn")] for n in range(200))]
    itself = join(rows, None, join=tmp_path / "data.csv", join_on="who", ignore="note")
    assert itself.outcome.columns == ["data count"]
    found(itself.findings, "join-holds-label")
    assert itself.scored([["who"], ["c1"], ["c1"]])[0]["data count"].tolist() == [2, 2]
    renamed = [["who", "settled", "fair"], *([who, paid, rng.choice("yn")] for _, who, _, paid in rows[1:150])]
    assert join(rows, renamed, join_on="who").outcome.columns == ["t count", "t commonest fair"]
    found(join(rows, rows, join_on="order").findings, "join-empty")
    with refused("join-holds-label"):
        join(rows, rows, join_on="paid")


def test_a_name_that_is_taken_gets_a_number_and_choices_reach_the_right_column(join):
    rows = [["who", "t count", "y"], *([f"c{n}", n % 4, n % 3] for n in range(9))]
    joined = join(rows, [["who"], *([f"c{n % 5}"] for n in range(12))], ignore="t count")
    assert joined.outcome.columns == ["t count (2)"]
    assert [joined.dataset.choices[name].role for name in ("t count", "t count (2)")] == ["ignore", None]


def test_a_calculated_key_and_a_formula_on_a_summary(join):
    rows = [["order", "y"], *([f"{'AB'[n % 2]}-{n}", n % 3] for n in range(30))]
    compute = {"twice": "[t count] * 2", "depot": "LEFT([order], 1)"}
    assert join(rows, [["depot"], ["A"], ["A"], ["B"]], join_on="depot", compute=compute)["twice"][:2] == [4, 2]


def test_scoring_reports_a_table_that_is_old_missing_or_ambiguous(join, tmp_path):
    joined = join(*accounts(120))
    findings = joined.scored()[1]
    assert found(findings, "join-unmatched").severity == "note"
    assert "t.csv" in found(findings, "join-table-used").message
    findings = joined.scored([["id", "snapshot"], [5, "2025-06-01"], *([n, "2024-11-01"] for n in range(900, 909))])[1]
    assert found(findings, "join-stale").rows == [2]
    assert found(findings, "join-unmatched").severity == "warning"
    header = ["customer_id", "opened", "minutes", "topic"]
    fresh = save(tmp_path / "fresh.csv", [header, [5, "03/04/2024", 2, "Login"], [5, "05/04/2024", "lots", "Login"]])
    rows = [["id", "snapshot"], [5, "2024-04-04"]]
    with refused("join-table-ambiguous"):
        joined.scored(rows, [fresh])
    values, findings = joined.scored(rows, [fresh], date_order="dmy")
    assert (values["t count"][0], values["t days since last"][0]) == (1, 1)
    assert found(findings, "value-unreadable").message.startswith('In the related table "t" (its rows 3)')
    with refused("column-not-found"):
        joined.scored(rows, [joined.path])
    with refused("setting-invalid"):
        with_fresh_tables({}, joined.settings, [Source(path="a.csv"), Source(path="b.csv")])
    (tmp_path / "t.csv").unlink()
    with refused("join-table-missing"):
        joined.scored(rows)


def test_a_sheet_or_a_table_goes_by_its_name(tmp_path):
    customers, tickets = accounts(40)
    book = save_workbook(tmp_path / "book.xlsx", Tickets=tickets, Customers=customers)
    with closing(sqlite3.connect(database := tmp_path / "shop.db")) as sql, sql:
        for name, rows in (("tickets", tickets), ("customers", customers)):
            sql.execute(f"CREATE TABLE {name} ({', '.join(map(repr, rows[0]))})")
            sql.executemany(
                f"INSERT INTO {name} VALUES ({', '.join('?' * len(rows[0]))})", [list(map(str, r)) for r in rows[1:]]
            )
    plain = save(tmp_path / "customers.csv", customers)
    for data, related in ((book, "tickets"), (database, "tickets"), (plain, f"{book}#Tickets")):
        (outcome,) = prepared_dataset(settings_from({"label": "churn", "join": related}, data)).joins
        assert (outcome.total, outcome.matched) == (40, len({row[1] for row in tickets[1:]}))
    with refused("file-not-found"):
        prepared_dataset(settings_from({"join": "tickets"}, plain))


def test_options_pair_up_in_order_and_change_saved_joins():
    first = settings_from({"join": ["a.csv", "x/a.csv"], "join_on": ["k", "k+l=m+n"], "join_before": "d=e"}, "data.csv")
    assert [(each.name, each.on, each.before) for each in first.steps] == [
        ("a", ("k", "k"), ("d", "e")),
        ("a 2", ("k+l", "m+n"), "auto"),
    ]
    again = settings_from({"join": "new/a.csv", "join_before": "none"}, base=first)
    assert [(each.on, each.before) for each in again.steps] == [(("k", "k"), "none"), (("k+l", "m+n"), "auto")]
    assert again.sources["join 1"] != first.sources["join 1"]
    with refused("setting-invalid"):
        settings_from({"join_on": "k"}, "data.csv")


@pytest.mark.parametrize("damage", [{"period": "W"}, {"keys": ["age"]}, {"its_date": "minutes"}, {"brings": []}])
def test_a_stored_join_that_training_cannot_have_written_is_refused(join, damage):
    joined = join(*accounts(20))
    with pytest.raises(InvalidStep):
        Replay([], [joined.dataset.steps[0] | damage])


def test_a_lookup_of_all_rows_is_not_cut_off_but_a_later_one_is_asked_about(join):
    rows = [["order", "date", "y"], *([f"o{n}", day(20), n % 2] for n in range(30))]
    for name, when, warned in (("sent", 25, True), ("sent", 5, False), ("last updated", 25, False)):
        joined = join(rows, [["order", name, "cost"], *([f"o{n}", day(when), n / 2] for n in range(30))])
        assert None not in joined["cost"]
        assert ("join-cut-off" in [each.code for each in joined.findings]) == warned


def test_a_label_may_come_from_one_table_while_another_brings_inputs(join, tmp_path):
    customers, tickets = accounts(80)
    outcomes = save(tmp_path / "outcomes.csv", [[row[0], row[4]] for row in customers])
    tables = [outcomes, save(tmp_path / "t.csv", tickets)]
    for label, kept in (("churn", True), ("t total minutes", False)):
        joined = join([row[:4] for row in customers], None, join=tables, label=label)
        inputs = prepare_examples(joined.dataset, joined.settings, thorough=False).inputs
        assert ("t count" in [each.name for each in inputs]) == kept


def test_no_join_brings_what_a_calculated_label_is_made_from(join, tmp_path):
    rows = [["who", "age", "cost"], *([f"c{n % 30}", n % 11, n * 37 % 101] for n in range(90))]
    joined = join(rows, rows, join_on="who", compute="dear=[cost] > 50", label="dear")
    assert joined.outcome.columns == ["t count", "t total age", "t mean age"]
