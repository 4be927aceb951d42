import random
from dataclasses import replace

import pytest

from modelbuilder.data.selecting.suggest import suggest_label
from modelbuilder.project.source import ColumnChoice
from modelbuilder.scenarios.registry import SCENARIOS
from tests.data.tables import alarms, codes, examine, flats, messages, names, read, respelt, settings_for, with_column
from tests.support import found, refused, shared


@pytest.mark.parametrize(
    ("rows", "label", "scenario"),
    [
        (flats(), "rent", "regression"),
        (flats(), "TOWN ", "classification"),
        (messages(), "topic", "text-classification"),
        (respelt(messages(), 1, len), "topic", "text-classification"),
        (with_column(flats(), "lift", lambda i, _: i * 7 % 11 % 2), "lift", "classification"),
    ],
)
def test_clean_data_raises_no_alarm(check, rows, label, scenario):
    examples = check(rows, label)
    assert (examples.scenario.name, codes(examples), len(examples.rows)) == (scenario, [], 60)


def test_a_new_scenario_is_suggested_by_its_fields(check, monkeypatch):
    monkeypatch.setitem(SCENARIOS, "grading", replace(SCENARIOS["regression"], name="grading", needs_text=True))
    assert check(with_column(messages(), "mark", lambda i, _: i / 7), "mark").scenario.name == "grading"
    assert check(flats(), "rent").scenario.name == "regression"


def test_a_scenario_of_another_task_is_never_suggested(check, monkeypatch):
    similarity = replace(SCENARIOS["regression"], name="similarity", task="elsewhere:Task", needs_text=True)
    monkeypatch.setitem(SCENARIOS, "similarity", similarity)
    assert check(with_column(messages(), "mark", lambda i, _: i / 7), "mark").scenario.name == "regression"


def test_the_likely_label(save):
    assert suggest_label(read(save(flats()))).name == "rent"
    assert suggest_label(read(save([row[::-1] for row in messages()]))).name == "topic"
    assert suggest_label(read(save([["town", "Sale_Price", "listed", "size"], *flats()[1:]]))).name == "Sale_Price"


@pytest.mark.parametrize(
    ("rows", "label", "fields", "code"),
    [
        (flats(), None, {}, "label-not-chosen"),
        (flats(), "rnet", {}, "column-not-found"),
        (flats(), "rent", {"scenario": "magic"}, "setting-invalid"),
        (flats(), "town", {"scenario": "regression"}, "label-not-numeric"),
        (flats(), "listed", {"scenario": "regression"}, "label-not-numeric"),
        (flats(), "rent", {"scenario": "classification"}, "label-all-different"),
        (respelt(flats(), 3, lambda _: ""), "rent", {}, "label-missing"),
        (respelt(flats(), 3, lambda _: 5), "rent", {}, "label-constant"),
        (respelt(flats(), 3, lambda _: 5), "rent", {"scenario": "regression"}, "label-constant"),
        (flats(3), "rent", {}, "too-few-rows"),
        ([row[3:] for row in flats()], "rent", {}, "no-inputs"),
        ([row[:2] for row in flats()], "town", {"scenario": "text-classification"}, "no-inputs"),
    ],
)
def test_what_cannot_be_trained(check, rows, label, fields, code):
    with refused(code):
        check(rows, label, **fields)


def test_rows_without_a_usable_number_are_named_and_left_out(check):
    rows = flats()
    rows[3][3], rows[5][3], rows[7][3], rows[9][3] = "", "#N/A", "on request", "inf"
    examples = check(rows, "rent")
    assert {each.code: each.rows for each in examples.diagnostics} == {
        "label-missing": [4, 6],
        "label-not-numeric": [8],
        "label-infinite": [10],
    }
    assert found(examples.diagnostics, "label-infinite").column == "rent"
    assert len(examples.rows) == len(examples.target) == 56


def test_a_label_among_many_words_keeps_its_own_decimal_mark(check):
    rows = [["side", "rent"]] + [["ab"[i % 2], [f"ask {i}", f"1.{i}00", f"9{i},50"][i % 3]] for i in range(1, 10)]
    assert check(rows, "rent", scenario="regression").target[:2].tolist() == [1100, 92.5]


def test_numbers_as_classes_are_only_names(check):
    rows = respelt(messages(), 1, {"repair": "-100", "rent": "4294967295"}.get)
    rows[1][1], rows[2][1], rows[3][1] = "-100.0", "NA", "-1"
    examples = check(rows, "topic")
    assert (examples.classes, examples.target[:3].tolist()) == (["-1", "-100", "4294967295"], [1, 0, 2])
    assert found(examples.diagnostics, "label-missing").rows == [3]


def test_few_rows_are_warned_of(check):
    assert alarms(check(flats(12), "rent")) == ["too-few-rows"]


def test_a_rare_class_is_dropped_only_when_asked(check, fixed):
    rows = messages()
    rows[8][1] = "legal"
    finding, after = fixed(rows, "topic", "class-rare")
    assert (finding.rows, "legal" in check(rows, "topic").classes, after.classes) == ([9], True, ["rent", "repair"])
    assert found(after.diagnostics, "rows-left-out").rows == [9]


def test_imbalance(fixed):
    finding, after = fixed(with_column(flats(200), "sold", lambda i, _: i % 25 == 0), "sold", "class-imbalance")
    assert (finding.count, alarms(after)) == (8, [])


def test_ids_constants_and_empty_columns_are_left_out_unless_kept(check, fixed):
    rows = with_column(with_column(flats(), "no", lambda i, _: 500 + i), "country", lambda *_: "CH")
    rows = with_column(rows, "remarks", lambda *_: "")
    examples = check(rows, "rent")
    assert names(examples) == ["town", "size", "listed"]
    assert found(examples.diagnostics, "column-constant").column == "country"
    assert found(examples.diagnostics, "column-empty").column == "remarks"
    kept = fixed(rows, "rent", "column-is-id")[1].inputs[-1]
    assert (kept.name, kept.kind) == ("no", "number")


def test_a_lone_input_is_used_although_it_looks_like_an_id(check):
    assert names(check([["x", "y"]] + [[x, x * x % 97] for x in range(50)], "y")) == ["x"]


def test_short_texts_become_text_when_the_user_says_so(check):
    examples = check(respelt(messages(), 0, lambda text: text.split()[0]), "topic", scenario="text-classification")
    assert examples.inputs[0].kind == "text"


def test_an_ignored_column_raises_no_alarm(check):
    rows = flats()
    rows[5][1] = "large"
    assert codes(check(rows, "rent")) == ["value-unreadable"]
    assert codes(check(rows, "rent", columns={"size": ColumnChoice(role="ignore")})) == []


def test_a_choice_whose_column_is_gone_is_named(check):
    examples = check(flats(), "rent", columns={"owner": ColumnChoice(role="ignore")})
    assert (names(examples), found(examples.diagnostics, "column-not-found").column) == (
        ["town", "size", "listed"],
        "owner",
    )


@pytest.mark.parametrize("saved", ["Floor Área", "floorArea", "flor-area"])
def test_an_ignored_column_stays_ignored_when_respelt(check, fixed, saved):
    rows = [["town", "floor_area", "listed", "rent"], *flats()[1:]]
    columns = {saved: ColumnChoice(role="ignore"), "floor_area": ColumnChoice(kind="category")}
    assert names(check(rows, "rent", columns=columns)) == ["town", "listed"]
    finding, after = fixed(rows, "rent", "column-respelt", columns=columns)
    assert (finding.column, after.inputs[1].name, after.inputs[1].kind) == ("floor_area", "floor_area", "category")


def test_columns_that_may_be_an_ignored_one_stay_out_until_kept(check, fixed):
    rows, columns = (
        [["town", "size in m2", "size known on", "rent"], *flats()[1:]],
        {"Size": ColumnChoice(role="ignore")},
    )
    assert names(check(rows, "rent", columns=columns)) == ["town"]
    finding, after = fixed(rows, "rent", "column-respelt", columns=columns)
    assert (finding.severity, names(after)) == ("warning", ["town", "size in m2"])


def test_a_column_that_is_like_an_ignored_one_beside_it_is_used(check):
    rows = [["town", "size", "sizes", "rent"], *flats()[1:]]
    assert names(check(rows, "rent", columns={"sizes": ColumnChoice(role="ignore")})) == ["town", "size"]


@pytest.mark.parametrize("sign", [1, -1])
def test_columns_that_add_up_to_the_label_stay_in_until_fixed(check, fixed, sign):
    rows = with_column(with_column(flats(), "heating", lambda i, _: i * 37 % 300), "parking", lambda i, _: i % 4 * 25)
    rows = with_column(rows, "due", lambda i, row: round(row[3] + sign * row[4] + row[5], 2))
    assert len(check(rows, "due").inputs) == 6
    assert names(fixed(rows, "due", "column-leaks-label")[1]) == ["town", "size", "listed"]


def test_duplicates_and_conflicts(fixed):
    rows = [*messages(), messages()[3], [messages()[5][0], "rent"]]
    finding, after = fixed(rows, "topic", "rows-duplicated")
    assert (finding.rows, finding.severity, len(after.rows)) == ([62], "warning", 61)
    finding, after = fixed(rows, "topic", "labels-conflict")
    assert (finding.rows, finding.severity, len(after.rows)) == ([6, 63], "warning", 60)


def test_rows_that_are_alike_by_chance_raise_no_alarm(check):
    rng = random.Random(8)
    rows = [["day", "seats", "tip"]] + [[rng.choice("MTWF"), rng.randint(1, 6), rng.choice("yn")] for _ in range(300)]
    assert alarms(check(rows, "tip")) == []


@pytest.mark.parametrize(
    "slip", [lambda _: 999999, lambda _: -99999, lambda rent: round(100 * rent), lambda _: 4.1234567e11]
)
def test_a_label_that_is_a_slip_is_left_out_unless_it_is_right(check, fixed, slip):
    rows = flats()
    rows[10][3] = slip(rows[10][3])
    assert check(rows, "rent").target.max() == max(row[3] for row in rows[1:10] + rows[11:])
    finding, after = fixed(rows, "rent", "value-outlier")
    assert (finding.rows, len(check(rows, "rent").rows), len(after.rows)) == ([11], 59, 60)


@pytest.mark.parametrize("change", [{3: 81_234.56}, {1: 900, 3: 250_000}, {0: "Monaco", 3: 250_000}])
def test_a_large_label_that_may_be_true_is_kept(check, change):
    rows = flats()
    rows[10] = [change.get(place, cell) for place, cell in enumerate(rows[10])]
    examples = check(rows, "rent")
    assert (len(examples.rows), found(examples.diagnostics, "value-outlier").rows) == (60, [11])


@pytest.mark.parametrize("seed", range(5))
def test_a_label_with_a_long_tail_keeps_its_rows(check, seed):
    rng = random.Random(seed)
    rows = with_column(flats(200), "claim", lambda *_: round(100 * rng.paretovariate(0.8), -1))
    assert len(check(rows, "claim").rows) == 200


@pytest.mark.parametrize(("place", "value"), [(1, 99999), (1, -9999), (3, 81_234.56)])
def test_a_wild_value(fixed, place, value):
    rows = flats()
    rows[10][place] = value
    finding, after = fixed(rows, "rent", "value-outlier")
    assert (finding.column, finding.rows, len(after.rows), alarms(after)) == (rows[0][place], [11], 59, [])


def test_a_long_tail_is_not_wild(check):
    rng = random.Random(9)
    assert alarms(check(with_column(flats(3_000), "views", lambda *_: round(rng.lognormvariate(3, 2))), "rent")) == []


def test_empty_texts(fixed):
    rows = messages()
    rows[4][0] = "  "
    finding, after = fixed(rows, "topic", "text-empty")
    assert (finding.rows, len(after.rows)) == ([5], 59)


def test_rows_with_too_many_cells_are_not_trained_on(fixed, check):
    rows = messages()
    rows[4].insert(1, " and so on")
    assert check(rows, "topic").classes == ["rent", "repair"]
    assert len(fixed(rows, "topic", "rows-left-out")[1].rows) == 60


def test_weights(check):
    rows = with_column(flats(), "weight", lambda i, _: [2, 0.5, "", -1][min(i % 30, 3) if i < 4 else i % 2])
    examples = check(rows, "rent", roles={"weight": "weight"})
    assert (examples.weights[:3].tolist(), "weight" in names(examples)) == ([2, 0.5, 2], False)
    assert found(examples.diagnostics, "weight-invalid").rows == [4, 5]


@pytest.mark.parametrize(
    ("name", "label", "scenario", "left_out", "expected"),
    [
        ("ames-housing", "Sale_Price", "regression", [], []),
        ("bike-sharing", "cnt", "regression", ["instant"], ["rows-ordered"]),
        ("telco-churn", "Churn", "classification", ["customerID"], []),
        ("corefx-issues", "Area", "text-classification", ["ID"], []),
    ],
)
def test_public_tables(name, label, scenario, left_out, expected):
    examples = examine(settings_for(shared("data", name, "train.csv"), label))
    unused = [column.name for column in examples.dataset.columns if column.name not in (label, *names(examples))]
    assert (examples.scenario.name, unused, alarms(examples)) == (scenario, left_out, expected)
