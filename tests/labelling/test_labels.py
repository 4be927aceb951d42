import random

import pytest

from modelbuilder.api.options import settings_from
from modelbuilder.data.preparing.dataset import prepared_dataset
from modelbuilder.data.preparing.row_keys import RowKeys
from modelbuilder.data.selecting.examples import prepare_examples
from modelbuilder.jobs import labelling
from modelbuilder.project.source import Source
from modelbuilder.runtime.parsing.cells import ColumnRule
from tests.cli.command import read_table
from tests.labelling.desk import WORDS, messages
from tests.support import found, refused


def filled(lines, rows, label="topic"):
    return [line | {label: rows[int(line["row"]) - 2][label]} for line in lines]


def without(rows, name):
    return [{key: cell for key, cell in row.items() if key != name} for row in rows]


def test_from_no_column_to_suggestions_and_a_saved_table(desk):
    rows = messages()
    assert desk.start(without(rows, "topic")).unlabelled == 90
    assert "no column" in found(desk.heard, "labels-from-project").message
    before, first = desk.data.read_bytes(), desk.next(9)
    assert list(first[0]) == ["row", "message", "paid", "topic", "suggestion"]
    assert {line["suggestion"] for line in first} == {""}
    assert {line["topic"] for line in filled(first, rows)} == set(WORDS)
    assert desk.apply(filled(first, rows)).labelled == 9

    second = filled(desk.next(20), rows)
    assert not {line["row"] for line in first} & {line["row"] for line in second}
    right = sum(line["suggestion"].lstrip("'") == line["topic"] for line in second)
    assert right >= 14
    desk.apply(second)
    examples = prepare_examples(desk.dataset, desk.settings, thorough=False)
    assert (len(examples.rows), examples.classes) == (29, sorted(WORDS))
    counts = [
        found(examples.diagnostics, f"labels-{code}").count for code in ("from-project", "of-hard-rows", "accepted")
    ]
    assert counts == [29, 20, right]

    labelling.write_all(desk.job, desk.project, desk.folder / "all.csv")
    saved = [line["topic"] for line in read_table(desk.folder / "all.csv")]
    assert saved == [label.replace("=", "'=") for label in desk.labels]
    assert [labelling.undo(desk.job, desk.project).labelled for _ in range(2)] == [9, 0]
    with refused("setting-invalid"):
        labelling.undo(desk.job, desk.project)
    assert desk.data.read_bytes() == before


def test_labels_follow_their_rows_through_sorting_growth_and_saving_again(desk):
    rows = [{"n": place, **row} for place, row in enumerate(messages())]
    desk.start(rows[:60], labelled=10)
    desk.apply([{"row": number, "topic": rows[number - 2]["topic"]} for number in range(12, 42)])
    moved = random.Random(1).sample(rows, 90)
    blank = [row | {"topic": row["topic"] * (row["n"] < 10), "note": "x"} for row in moved]
    expected = [row["topic"] * (row["n"] < 40) for row in moved]
    desk.write(blank)
    assert desk.labels == expected
    resaved = [row | {"n": at, "paid": row["paid"][:-1].replace(".", ",")} for at, row in enumerate(blank)]
    desk.write(resaved, delimiter=";")
    assert desk.labels == expected

    edits = {20: {"message": "something else"}, 21: {"topic": "other"}, 22: {"topic": rows[22]["topic"]}}
    desk.write([row | edits.get(row["n"], {}) for row in blank])
    overruled, lost = (each for each in desk.dataset.diagnostics if each.code == "labels-without-row")
    assert [found([each], "labels-without-row").count for each in (overruled, lost)] == [1, 1]
    assert desk.labels.count("other") == 1


def test_each_twin_keeps_its_own_label(desk):
    rows = [{"size": size, "colour": "red", "topic": ""} for size in (1, 2, 2, 2, 3, 7)]
    desk.start(rows)
    desk.apply([{"row": 3, "topic": "a"}, {"row": 5, "topic": "b"}])
    assert desk.labels == ["", "a", "", "b", "", ""]
    desk.write([*rows[::-1], rows[1]])
    assert desk.labels == ["", "", "a", "", "b", "", ""]


def test_stored_keys_stay_the_same(desk):
    desk.start([{"size": size, "word": word, "topic": ""} for size, word in ((1.5, "é"), (2, "b"), (4, "c"))])
    assert RowKeys(desk.dataset, "topic", {"size": "number", "word": "text"}).keys([0]) == [
        "367de2a606b7b73e.97c0a30b.0 c37c3a9e2e78a375.97c0a30b.0"
    ]


@pytest.mark.parametrize("change", ["data sorted", "no row column", "column spoilt"])
def test_a_file_that_a_spreadsheet_has_handled(desk, change):
    rows = messages()
    desk.start(rows, labelled=12)
    lines = sorted(filled(desk.next(20), rows), key=lambda line: line["message"])
    wanted = {int(line["row"]) - 2 for line in lines[5:]} | set(range(12))
    lines = [line | {"topic": f" {line['topic'].upper()}" * (at >= 5)} for at, line in enumerate(lines)]
    lines = [
        line | {"paid": "####" if change == "column spoilt" else line["paid"][:-1].replace(".", ",")} for line in lines
    ]
    expected = [row["topic"] * (place in wanted) for place, row in enumerate(rows)]
    if change == "data sorted":
        desk.write(read_table(desk.data)[::-1])
        expected.reverse()
    assert desk.apply(without(lines, "row") if change == "no row column" else lines, delimiter=";").applied == 15
    assert desk.labels == expected


def test_what_cannot_be_applied_is_named(desk):
    rows = messages()
    desk.start(rows, labelled=12)
    with refused("labels-unusable"):
        desk.apply(desk.next(3))
    with refused("labels-without-row"):
        desk.apply([{"row": 20 + at, "message": f"other data {at}", "topic": "billing"} for at in range(3)])
    lines = [(20, "biling"), (21, "billing"), (21, "delivery"), (500, "billing"), (2, rows[0]["topic"])]
    assert desk.apply([{"row": row, "topic": topic} for row, topic in lines]).applied == 1
    assert found(desk.heard, "labels-unusable").rows == [3, 4]
    assert found(desk.heard, "labels-without-row").rows == [5]
    assert '"biling"' in found(desk.heard, "classes-new").message
    desk.write(rows)
    with refused("nothing-to-label"):
        desk.next(1)


def test_numbers_are_suggested_and_keep_their_value_under_any_mark(desk):
    rows = [
        {"area": area, "rent": f"{area * 10 + 0.5}".replace(".", ",")}
        for area in random.Random(0).sample(range(200), 80)
    ]
    desk.start(rows, labelled=25, label="rent")
    lines = desk.next(4)
    assert all(abs(float(line["suggestion"].replace(",", ".")) - 10 * int(line["area"])) < 250 for line in lines)
    desk.apply([line | {"rent": rent} for line, rent in zip(lines, ("1.125", "7.5", "lots", ""), strict=True)])
    assert found(desk.heard, "labels-unusable").rows == [4]
    rents = desk.dataset.column("rent").numbers()
    assert [rents[int(line["row"]) - 2] for line in lines[:2]] == [1.125, 7.5]
    assert rents[0] == rows[0]["area"] * 10 + 0.5


def test_a_workbook_comes_back(desk):
    rows = messages()
    desk.start(rows, labelled=12)
    desk.apply(filled(desk.next(10), rows))
    labelling.write_all(desk.job, desk.project, desk.folder / "all.xlsx")
    expected = desk.labels
    labelling.undo(desk.job, desk.project)
    assert labelling.apply(desk.job, desk.project, Source(path=str(desk.folder / "all.xlsx"))).applied == 10
    assert desk.labels == expected


def test_classes_are_renamed_in_training_and_in_other_files(desk):
    desk.start(messages(), labelled=80)
    settings = settings_from({"rename_class": ["Billing=Money", "delivery=money", "typo=x"]}, base=desk.settings)
    examples = prepare_examples(prepared_dataset(settings), settings, thorough=False)
    assert examples.classes == ["=login", "Money"]
    assert '"typo"' in found(examples.diagnostics, "class-not-found").message
    rule = ColumnRule.from_dict(examples.label.rule.to_dict())
    assert [rule.category(cell) for cell in ("DELIVERY ", "money", "=login", "")] == ["Money", "Money", "=login", ""]


def test_a_label_given_after_a_swap_of_names_is_the_one_that_was_typed(desk):
    rows = messages()
    swap = {"kind": "rename-classes", "column": "topic", "names": {"billing": "delivery", "delivery": "billing"}}
    desk.start(rows, labelled=20, steps=[swap])
    desk.apply([{"row": 30, "topic": "billing"}])
    assert desk.labels[28] == "billing"
    assert desk.labels[:20] == [swap["names"].get(row["topic"], row["topic"]) for row in rows[:20]]
