"""Files to be scored that have no header, in the app and in an export alike."""

import pytest

from modelbuilder.data.interpreting.batches import BatchReader
from modelbuilder.project.source import Source
from modelbuilder.runtime.csv_reader import CsvReader
from modelbuilder.runtime.headerless import column_order
from modelbuilder.runtime.notices import Notices
from modelbuilder.runtime.parsing.cells import ColumnRule
from modelbuilder.runtime.schema import Schema
from tests.data.tables import read
from tests.support import found, refused

NAMES = ["id", "a", "town", "b"]
ROWS = [[7000 + i, round(1 + i * 0.11, 2), ["Bern", "Chur"][i % 2], round(9.5 - i * 0.13, 2)] for i in range(60)]


def with_label(rows, place, label):
    return [[*row[:place], label(i), *row[place:]] for i, row in enumerate(rows)]


@pytest.fixture(scope="module")
def trained(save):
    """Return the schema of a model whose label, with numbers like those of its inputs, stood at this place."""

    def trained(place, has_header, delimiter=","):
        header = with_label([NAMES], place, lambda _: "y") * has_header
        dataset = read(save(header + with_label(ROWS, place, lambda i: i / 8), delimiter=delimiter))
        label = dataset.columns[place].name
        inputs = [each.rule for each in dataset.columns if each.kind != "id" and each.name != label]
        order = column_order([each.name for each in dataset.columns], {label, *(r.name for r in inputs)}, has_header)
        return Schema("regression", label, [], [r.to_dict() for r in inputs], dialect=dataset.format | {"order": order})

    return trained


def in_the_app(path, schema):
    return BatchReader(Source(path=str(path)), rules_of(schema), training_format=schema.dialect)


def rules_of(schema):
    return [ColumnRule.from_dict(each) for each in schema.columns]


def inputs_read(path, schema):
    """Return the rows of the model's inputs, once it is clear that an export finds the same."""
    names, export = [each["name"] for each in schema.columns], CsvReader(path, schema)
    (batch,), (exported,) = in_the_app(path, schema), export.batches(100, Notices())
    assert [batch.cells[name] for name in names] == [list(exported.columns[export.places[name]]) for name in names]
    assert batch.scored.all()
    return [list(row) for row in zip(*(batch.values[name] for name in names), strict=True)]


@pytest.mark.parametrize("has_header", [False, True])
@pytest.mark.parametrize("place", [0, 2, 4])
@pytest.mark.parametrize("count", [1, 12])
def test_columns_are_found_with_or_without_the_label_and_the_id(save, trained, has_header, place, count):
    schema, rows = trained(place, has_header), ROWS[:count]
    inputs = [row[1:] for row in rows]
    ended = [[*row, ""] for row in rows]
    without_id = with_label(inputs, max(place - 1, 0), lambda i: 2.5)
    for new in (rows, with_label(rows, place, lambda i: 2.5), inputs, ended, *[without_id] * (place == 4)):
        assert inputs_read(save(new), schema) == inputs


def test_one_row_is_split_as_the_training_file_was(save, trained):
    assert inputs_read(save("7000;1,5;Bern;2,5\n"), trained(0, True, ";")) == [[1.5, "Bern", 2.5]]


def test_matching_by_place_is_reported(save, trained):
    path, schema, notices = save(ROWS), trained(0, True), Notices()
    assert '"a", "town"' in found(in_the_app(path, schema).diagnostics, "header-absent").message
    list(CsvReader(path, schema).batches(100, notices))
    assert [notice.code for notice in notices] == ["header-absent"]


@pytest.mark.parametrize(
    "rows",
    [[["nr", "x", "place", "z"], *ROWS], [range(4), *ROWS], [row[::-1] for row in ROWS], [row[:2] for row in ROWS]],
)
def test_other_names_and_other_orders_are_refused(save, trained, rows):
    path, schema = save(rows), trained(0, True)
    with refused("column-not-found"):
        in_the_app(path, schema)
    with pytest.raises(ValueError, match="lacks these columns"):
        CsvReader(path, schema)
