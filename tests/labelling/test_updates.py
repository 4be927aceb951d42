"""The project's labels and renamed classes, on rows that next month's files add or replace."""

import pytest

from modelbuilder.api.options import settings_from
from modelbuilder.jobs import projects
from modelbuilder.project.appending import with_file_appended
from modelbuilder.project.source import Source
from tests.labelling.desk import messages
from tests.labelling.test_labels import without
from tests.support import found

ROWS = [{"ticket": f"T{place}", **row} for place, row in enumerate(messages(60))]
TRUTH = {row["message"]: row["topic"] for row in ROWS}


def append(desk, name, rows, key=()):
    source = Source(path=str(desk.write(rows, desk.folder / name)))
    projects.save(desk.job, desk.project, with_file_appended(desk.settings, source, key))


def labels_by_ticket(desk):
    pairs = zip(desk.dataset.column("ticket").cells(), desk.labels, strict=True)
    return {ticket: label for ticket, label in pairs if label}


@pytest.mark.parametrize("has_column", [True, False])
def test_added_rows_are_labelled_and_renamed_and_may_be_sorted(desk, has_column):
    desk.start(ROWS[:30] if has_column else without(ROWS[:30], "topic"))
    desk.apply([{"ticket": row["ticket"], "row": at + 2, "topic": row["topic"]} for at, row in enumerate(ROWS[:10])])
    append(desk, "may.csv", without(ROWS[30:45], "topic"))
    append(desk, "june.csv", ROWS[45:])
    lines = desk.next(100)
    assert sorted(line["ticket"] for line in lines) == sorted(row["ticket"] for row in ROWS[10:45])
    desk.apply([line | {"topic": TRUTH[line["message"].lstrip("'")]} for line in lines])
    projects.save(desk.job, desk.project, settings_from({"rename_class": ["billing=money"]}, base=desk.settings))
    expected = {row["ticket"]: row["topic"].replace("billing", "money") for row in ROWS}
    assert labels_by_ticket(desk) == expected
    desk.write(without(ROWS[44:29:-1], "topic"), desk.folder / "may.csv")
    desk.write([row | {"topic": ""} for row in ROWS[29::-1]] if has_column else without(ROWS[29::-1], "topic"))
    assert labels_by_ticket(desk) == expected
    assert not {"labels-without-row", "columns-extra"} & {each.code for each in desk.dataset.diagnostics}


@pytest.mark.parametrize("has_column", [True, False])
def test_a_label_passes_to_the_row_that_replaces_its_own(desk, has_column):
    desk.start(ROWS[:30] if has_column else without(ROWS[:30], "topic"))
    desk.apply([{"row": at + 2, "topic": label} for at, label in enumerate("abc")])
    append(desk, "may.csv", without([row | {"paid": "1.00"} for row in ROWS[:40]], "topic"), ["ticket"])
    assert labels_by_ticket(desk) == {"T0": "a", "T1": "b", "T2": "c"}
    desk.apply([line | {"topic": "d"} for line in desk.next(40) if line["ticket"] == "T35"])
    june = [ROWS[at] | {"paid": "2.00", "topic": label} for at, label in ((0, ""), (1, "newer"), (35, ""))]
    append(desk, "june.csv", june, ["ticket"])
    assert labels_by_ticket(desk) == {"T0": "a", "T1": "newer", "T2": "c", "T35": "d"}
    overruled = found(desk.dataset.diagnostics, "labels-without-row")
    assert (overruled.title, overruled.count) == ("The data file has newer labels", 1)
