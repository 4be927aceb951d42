"""Reading a file to be scored."""

import numpy as np
import pytest

from modelbuilder.data.interpreting.batches import BatchReader
from modelbuilder.project.source import Source
from modelbuilder.runtime.parsing.cells import ColumnRule
from tests.data.tables import codes, flats, read, text_of
from tests.support import found, refused

TOWN = ColumnRule("town", "category", categories=("Zürich",))
SIZE = ColumnRule("size", "number", decimal=",")
RENT = ColumnRule("rent", "number", decimal=",")
LISTED = ColumnRule("listed", "date", date_order="dmy")


@pytest.fixture(scope="module")
def score(save):
    def score(content, rules, optional=(), **options):
        batches = BatchReader(Source(path=str(save(content)), **options), rules, optional)
        (batch,) = batches
        return batch, batches

    return score


def test_batches_are_even_and_agree_with_the_dataset(save):
    path = save(flats(5_000))
    dataset = read(path)
    batches = list(BatchReader(Source(path=str(path)), [column.rule for column in dataset.columns], size=2_000))
    assert [len(batch.row_numbers) for batch in batches] == [2_000, 2_000, 1_000]
    for column in dataset.columns:
        assert [value for batch in batches for value in batch.values[column.name]] == list(column.values())
        assert [cell for batch in batches for cell in batch.cells[column.name]] == column.cells()


def test_only_titles_repeated_headers_and_trailing_blank_lines_are_not_rows(score):
    batch, batches = score("Offers\n\ntown,size\n,\nBern,5\n\ntown,size\nTotal,5\n,\n\n\n", [TOWN, SIZE])
    assert (batch.row_numbers.tolist(), batch.values["town"]) == ([4, 5, 6, 8, 9], ["", "Bern", "", "Total", ""])
    assert found(batches.diagnostics, "header-repeated").rows == [7]


@pytest.mark.parametrize("first", [",big", "n/a,(none)", "---,---"])
def test_an_odd_first_row_is_a_row(score, first):
    assert score(f"town,size\n{first}\nBern,5\nChur,6\nThun,7\n", [TOWN, SIZE])[1].rows == 4


def test_a_single_column_keeps_its_commas_and_blanks(score):
    batch, _ = score('Message\nhello, you\n\n"a, b"\n""\n\n', [ColumnRule("message", "text")])
    assert batch.values["message"] == ["hello, you", "", "a, b", ""]


def test_columns_match_by_name(score):
    batch, _ = score(" SIZE ,extra,Town,\n5,x,ZÜRICH ,\n", [TOWN, SIZE], [RENT])
    assert (list(batch.cells), list(batch.values), batch.values["town"]) == (
        ["SIZE", "extra", "Town"],
        ["town", "size"],
        ["Zürich"],
    )
    with refused("column-not-found") as caught:
        score("town,sizes\nBern,5\n", [TOWN, SIZE])
    assert "sizes" in caught[0].help
    with refused("file-empty"):
        score("town,size\n", [TOWN, SIZE])


def test_a_file_without_a_header_suits_a_model_trained_without_one(score):
    rules = [ColumnRule("column 1", "category"), ColumnRule("column 2", "category")]
    assert score("Bern,new\nChur,old\n", rules)[1].rows == score("column 1,column 2\na,b\nc,d\n", rules)[1].rows == 2


@pytest.mark.parametrize(
    ("more", "options", "size", "listed"),
    [
        ("", {}, 1234, "2025-04-03"),
        ("\n2.5\t5\t12/31/2025", {}, 1.234, "2025-03-04"),
        ("\n2\t5.5\t", {}, 1.234, "2025-04-03"),
        ("", {"decimal": ".", "date_order": "mdy"}, 1.234, "2025-03-04"),
    ],
)
def test_the_training_files_conventions_hold_unless_the_new_one_settles_them(score, more, options, size, listed):
    batch, _ = score(f"size\trent\tlisted\n1.234\t5\t03/04/2025{more}", [SIZE, RENT, LISTED], **options)
    assert (batch.values["size"][0], batch.values["listed"][0]) == (size, listed)


def test_unreadable_cells_are_named_and_scored_as_missing(score):
    batch, batches = score("town,size\nBern,5\nChur,big\nThun,n/a\n", [TOWN, SIZE])
    assert np.isnan(batch.values["size"]).tolist() == [False, True, True]
    assert found(batches.diagnostics, "value-unreadable").rows == [3]


@pytest.mark.parametrize(
    ("cells", "choice"),
    [
        (["6.621"] * 50 + ["6,5"], {}),
        (["1.250", "6,5", "7,5"], {"decimal": "."}),
        (["03/04/2025", "13/04/2025", "14/04/2025"], {"date_order": "mdy"}),
    ],
)
def test_cells_that_were_overruled_in_training_are_overruled_in_scoring(save, cells, choice):
    path = save([["side", "v"]] + [["a", cell] for cell in cells])
    column = read(path, {"v": choice}).column("v")
    batches = BatchReader(Source(path=str(path)), [column.rule])
    assert [list(batch.values["v"]) for batch in batches] == [list(column.values())]
    assert found(batches.diagnostics, f"{column.kind}-ambiguous").rows[-1] == len(cells) + 1


@pytest.mark.parametrize(
    ("trained_on", "more", "options", "warned"),
    [
        ("950,2024-01-31", "", {}, ["number-ambiguous", "date-ambiguous"]),
        ("950,2024-01-31", "\n2.5,1/31/2025", {}, []),
        ("950,2024-01-31", "", {"decimal": ",", "date_order": "dmy"}, []),
        ("9.5,31/01/2024", "", {}, []),
    ],
)
def test_a_spelling_that_neither_file_settles_is_named(save, score, trained_on, more, options, warned):
    rules = [column.rule for column in read(save(f"rent,listed\n{trained_on}\n")).columns]
    assert codes(score(f'rent,listed\n"1,250",03/04/2025{more}', rules, **options)[1]) == warned


def test_rows_that_stay_ambiguous_are_named_and_not_scored(score):
    rules = [ColumnRule("size", "number", usual=(0.5, 3000)), ColumnRule("listed", "date", basis="none")]
    batch, batches = score("size;listed\n12;2025-01-31\n1.250;2025-01-31\n", rules)
    finding = found(batches.diagnostics, "number-ambiguous")
    assert (batch.scored.tolist(), finding.rows, len(batches.diagnostics)) == ([True, False], [3], 1)
    content = "size,listed\n12,03/04/2025\n12,04/04/2025\n"
    batch, batches = score(content, rules)
    finding = found(batches.diagnostics, "date-ambiguous")
    assert (batch.scored.tolist(), finding.rows, "--date-order" in finding.help) == ([False, True], [2], True)
    batch, batches = score(content, rules, **finding.fixes[0].patch["source"])
    assert (batch.scored.all(), batch.values["listed"][0], batches.diagnostics) == (True, "2025-04-03", [])


FLAT = [
    ColumnRule("kind", "category", categories=("flat", "house")),
    ColumnRule("area", "number", usual=(380, 2400)),
    ColumnRule("rooms", "number", usual=(1, 6)),
]


@pytest.mark.parametrize(
    ("row", "slipped"),
    [
        ("flat,1,250,3", True),
        ("flat,1,250,", True),
        ("flat,3", True),
        ("1250,3", True),
        ("flat,1250,3,,", False),
        ("flat,large,3,", False),
        ("castle,1250", False),
        ("flat", False),
        ("", False),
    ],
)
def test_a_row_whose_cells_have_slipped_is_not_scored(score, row, slipped):
    batch, batches = score(f"kind,area,rooms\nflat,800,2\n{row}\nhouse,900,2\n", FLAT)
    assert batch.scored.tolist() == [True, not slipped, True]
    named = [each.rows for each in batches.diagnostics if "no prediction" in each.message]
    assert named == [[3]] * slipped


@pytest.mark.parametrize(
    ("content", "scored"),
    [
        ("kind,area,rooms\nflat,1,250,3", [False]),
        ("kind,area,rooms\nflat,800,5,3\nflat,900,2,2", [False, False]),
        ("kind,area,rooms\nflat,1,250,3\nhouse,2,100,4", [False, False]),
        ("kind,area,rooms,\nflat,800,2,\nflat,1,250,3,\nflat,800,2,checked", [True, False, True]),
        ("kind,area,rooms\nflat,800,2,sunny\nflat,900,2,dark", [True, True]),
        ("kind,area,rooms\n1,flat,800,2\n2,house,900,2", [True, True]),
    ],
)
def test_a_slip_into_a_column_without_a_name_is_found_too(score, content, scored):
    assert score(content, FLAT)[0].scored.tolist() == scored


@pytest.mark.parametrize("batches_before", [0, 1])
def test_a_file_that_changes_is_never_scored_in_part(save, batches_before):
    path = save(flats(20_000))
    batches = iter(BatchReader(Source(path=str(path)), [TOWN], size=100))
    for _ in range(batches_before):
        next(batches)
    path.write_text(text_of(flats(5_000)), encoding="utf-8")
    with refused("file-changing"):
        list(batches)


def test_hundreds_beside_pointed_thousands_read_alike_in_training_and_scoring(save):
    path = save([["side", "v"]] + [["a", cell] for cell in ("950", "1.250", "800", "2.400", "675")])
    column = read(path).column("v")
    (batch,) = BatchReader(Source(path=str(path)), [column.rule])
    assert column.numbers().tolist() == batch.values["v"].tolist() == [950, 1250, 800, 2400, 675]


def test_a_dotted_date_is_scored_and_explained_beside_one_in_doubt(score):
    batch, batches = score("listed\n03/04/2025\n01.12.2025\n", [ColumnRule("listed", "date", basis="none")])
    in_doubt, dotted = batches.diagnostics
    assert (batch.scored.tolist(), in_doubt.rows, dotted.rows) == ([False, True], [2], [3])
    assert '"01.12.2025" was read day first, as 2025-12-01' in dotted.message


@pytest.mark.parametrize(("trained_on", "meant"), [("12.31.2024", "2025-01-12"), ("12/31/2024", "2025-12-01")])
def test_dots_put_the_day_first_unless_training_showed_otherwise(save, score, trained_on, meant):
    rule = read(save(f"side,listed\na,{trained_on}\n")).column("listed").rule
    assert score("side,listed\na,01.12.2025\n", [rule])[0].values["listed"] == [meant]
