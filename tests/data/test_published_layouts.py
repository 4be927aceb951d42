"""Tables among further header rows, boxes, footnotes and other tables, and innocent lookalikes of these."""

import pytest
import xlsxwriter

from modelbuilder.data.interpreting.batches import BatchReader
from modelbuilder.project.source import Source
from modelbuilder.runtime.parsing.cells import ColumnRule
from tests.data.published import ABOVE, BELOW, NAMES, OTHER, WORDING
from tests.data.tables import alarms, codes, contents, flats, messages, read
from tests.export.test_csv_reader import by_export
from tests.support import found, refused

KINDS = ["category", "number", "date"]


@pytest.fixture(params=["csv", "padded csv", "xlsx"])
def publish(request, save):
    """Saves rows as a program writes them, as a spreadsheet saves them, or in a workbook."""

    def publish(rows):
        if request.param == "xlsx":
            with xlsxwriter.Workbook(path := save(b"", suffix=".xlsx"), {"in_memory": True}) as book:
                sheet = book.add_worksheet()
                for number, row in enumerate(rows):
                    sheet.write_row(number, 0, row)
            return path
        width = max(map(len, rows)) if request.param == "padded csv" else 0
        return save([[*row, *[""] * (width - len(row))] for row in rows])

    return publish


def said(dataset):
    return {row for each in dataset.diagnostics for row in each.rows or ()}


def scored(path, names, **options):
    """Returns the numbers of the rows that a scored file has, and the sizes in those that get a prediction."""
    rules = [ColumnRule(name, kind) for name, kind in zip(names, KINDS, strict=False)]
    (batch,) = BatchReader(Source(path=str(path), **options), rules)
    return batch.row_numbers.tolist(), batch.only_scored(batch.values)[names[1]].tolist()


@pytest.mark.parametrize("kind", ABOVE)
def test_the_data_starts_below_all_of_the_header(publish, kind):
    above, names = ABOVE[kind]
    for count in (6, 60):
        dataset = read(publish(above + flats(count)[1:]))
        assert contents(dataset) == [names, *flats(count)[1:]]
        assert dataset.row_numbers[0] == len(above) + 1
        unsaid = {number for number, row in enumerate(above[:100], start=1) if any(row)} - said(dataset)
        assert len(unsaid) <= 1 or len(above) > 20
    for count in (1, 3):
        rows = flats(count)[1:]
        numbers, sizes = scored(publish(above + rows), names)
        assert (sizes, numbers[-1]) == ([row[1] for row in rows], len(above) + count)


@pytest.mark.parametrize("kind", ABOVE)
def test_an_export_finds_the_same_rows(save, kind):
    above, names = ABOVE[kind]
    assert by_export(save(above + flats(3)[1:]), names[:2], {})[1] == [str(row[1]) for row in flats(3)[1:]]


@pytest.mark.parametrize("kind", BELOW)
def test_the_data_ends_above_whatever_follows_it(publish, kind):
    for count in (12, 395):
        dataset = read(publish(flats(count) + BELOW[kind]))
        assert contents(dataset) == flats(count)
        assert set(alarms(dataset)) <= {"rows-skipped", "table-chosen"}
        aside = sum(each.count for each in dataset.diagnostics if each.severity == "warning")
        assert aside == sum(any(cell != "" for cell in row) for row in BELOW[kind])
    numbers, sizes = scored(publish(flats(4) + BELOW[kind]), NAMES)
    assert numbers == list(range(2, 6 + len(BELOW[kind])))
    if kind != "footnotes without a gap":
        assert [size for size in sizes if size == size] == [row[1] for row in flats(4)[1:]]


def raw(dataset):
    return [[column.name, *column.cells()] for column in dataset.columns]


@pytest.mark.parametrize(
    ("header", "names"),
    [
        (
            [["Region", "People", "", "Homes", ""], ["", 2011, 2021, 2011, 2021], ["", *["thousands"] * 4]],
            "People 2021",
        ),
        ([["Table 3"], [], ["", "People", "", "Homes", ""], ["Region", 2011, 2021, 2011, 2021]], "People 2021"),
        ([["Region", "Men", "", "", "Women"], ["", "Urban", "", "Rural", "Urban"], ["", "n", *"%%%"]], "Men Urban %"),
        ([["Title", "a", "b", "c", "d"], ["Release date", *["10-11-2023"] * 4], ["Notes", "", "", "", ""]], "b"),
    ],
)
def test_headers_of_statistics_offices(publish, header, names):
    first = (lambda at: 1950 + at) if header[0][0] == "Title" else "Area {}".format
    dataset = read(publish(header + [[first(at), *(at * 7 + each for each in range(4))] for at in range(30)]))
    assert (dataset.rows, dataset.columns[2].name, dataset.columns[2].kind) == (30, names, "number")


SURVEY = [["Where?", "Pick your fruit", "", "Happy?"], ["Response", "Apple", "Pear", "Response"]]
TICKS = [[["Bern", "Rome"][at % 2], "Apple" * (at % 2), "Pear" * (at % 3 == 0), "yn"[at % 3 > 0]] for at in range(40)]


def test_ticked_options_are_named_with_their_question(publish):
    dataset = read(publish(SURVEY + TICKS))
    assert [row[0] for row in raw(dataset)] == ["Where?", "Pick your fruit - Apple", "Pick your fruit - Pear", "Happy?"]
    finding = found(dataset.diagnostics, "rows-skipped")
    assert (dataset.rows, finding.rows) == (40, [1, 2])
    assert read(publish(SURVEY + TICKS), **finding.fixes[0].patch["source"]).rows == 41


def test_a_model_that_knows_the_names_of_one_row_still_finds_them(save):
    names = ["Where?", "Pick your fruit", "column 3"]
    (batch,) = BatchReader(Source(path=str(save(SURVEY + TICKS))), [ColumnRule(name, "category") for name in names])
    assert (batch.row_numbers[0], batch.values[names[2]][0]) == (3, "Pear")


def test_joined_exports_repeat_all_rows_of_their_header(publish):
    dataset = read(publish([NAMES, WORDING, *flats()[1:31], NAMES, WORDING, *flats()[31:]]))
    assert (contents(dataset), found(dataset.diagnostics, "header-repeated").rows) == (flats(), [33, 34])


PUPILS = [["pupil", "maths", "art"], *([f"Pupil {name}", 40 + at, 90 - at] for at, name in enumerate("abcdefghijkl"))]


@pytest.mark.parametrize(
    "rows",
    [
        [PUPILS[0], ["Alice", "absent", "sick"], *PUPILS[1:]],
        [*PUPILS, [], ["Alice", "absent", "absent"], *PUPILS[1:], ["Zoe", "absent", "sick"]],
        [*PUPILS[:5], [], [], *PUPILS[5:9], [], ["Zoe", 12, ""], ["Yan", "", 15]],
        [*PUPILS, ["Zoe", "", ""]],
        [*PUPILS, *[["Zoe", 0, 0]] * 5],
        [["a", "b"], *([at % 7, at % 5] for at in range(1, 30)), *[[0, 0]] * 9],
        [["day", "sold"], *([f"2024-01-{at:02}", at * (at < 20)] for at in range(1, 30))],
        [*messages(), [], ["please have a look at our flat", ""], ["the rent is due next week", ""]],
        [["question", "topic"], ["Where is my key?", "keys"], *messages()[1:]],
        [["grade", "size"], ["c", "s"], ["d", "s"], ["c", "t"], ["d", "t"]],
        [["", "note"], [1, ""], [2, "late"]],
        [["kind", "n"], *([word, at] for at, word in enumerate(["Alpha", "Beta", "Gamma", "Source", "Notes"]))],
        [PUPILS[0], ["Alice", "Absent", "Sick"], *PUPILS[1:]],
    ],
)
def test_odd_rows_of_data_are_kept(publish, rows):
    assert read(publish(rows)).row_numbers.tolist() == [at + 1 for at, row in enumerate(rows) if row and at]


def test_sections_with_their_own_header_are_one_table(publish):
    dataset = read(publish([*flats()[:21], [], ["Autumn", *NAMES[1:]], *flats()[21:]]))
    assert (contents(dataset), found(dataset.diagnostics, "header-repeated").rows) == (flats(), [23])


@pytest.mark.parametrize("rows", [[*OTHER, [], ["Flats"], *flats()], [*flats(), [], ["Agents"], *OTHER]])
def test_the_larger_of_two_tables_is_read_and_the_other_is_on_offer(publish, rows):
    dataset = read(path := publish(rows))
    assert contents(dataset) == flats()
    assert contents(read(path, **found(dataset.diagnostics, "table-chosen").fixes[0].patch["source"])) == OTHER
    (batch,) = BatchReader(Source(path=str(path)), [ColumnRule("flats", "number"), ColumnRule("office", "category")])
    assert batch.only_scored(batch.values)["flats"][:3].tolist() == [9, 10, 9]


def test_a_second_table_far_down_can_be_chosen(publish):
    path = publish([*flats(500), [], *OTHER])
    other, whole = found(read(path).diagnostics, "table-chosen").fixes
    assert contents(read(path, **other.patch["source"])) == OTHER
    assert read(path, **whole.patch["source"]).rows == 504


@pytest.mark.parametrize("order", [1, -1])
def test_tables_side_by_side(publish, order):
    pairs = zip(flats(), OTHER + [["", "", ""]] * 60, strict=False)
    dataset = read(path := publish([[*pair[::order][0], "", *pair[::order][1]] for pair in pairs]))
    other, whole = found(dataset.diagnostics, "table-chosen").fixes
    assert (contents(dataset), contents(read(path, **other.patch["source"]))) == (flats(), OTHER)
    assert len(read(path, **whole.patch["source"]).columns) == 7
    assert scored(path, NAMES)[1] == [row[1] for row in flats()[1:]]


def test_an_empty_column_inside_a_table_parts_nothing(publish):
    assert contents(read(publish([[*row[:2], "", *row[2:]] for row in flats()]))) == flats()


def test_the_user_marks_the_table(publish):
    path = publish([["Flats"], NAMES, [5, 6, 7, 8], *flats()[1:], ["Bern", 1, "2023-01-01", 2]])
    dataset = read(path, header_row=2, header_rows=2, last_row=63, table_columns="a:C")
    assert contents(dataset) == [row[:3] for row in flats()]
    assert (alarms(dataset), dataset.diagnostics[-1].rows) == ([], [64])
    assert read(publish([*flats(), [], ["Source: the agency"]]), last_row=63).rows == 61
    assert alarms(read(publish(flats()), last_row=40)) == ["rows-skipped"]
    for wrong in ({"header_row": 5, "last_row": 5}, {"table_columns": "X:Z"}):
        with refused("setting-invalid"):
            read(path, **wrong)


def test_rows_outside_the_table_keep_their_place_in_a_scored_file(save):
    source = Source(path=str(save([*flats(3), [], ["Source: the agency"]])))
    (batch,) = batches = BatchReader(source, [ColumnRule("size", "number")])
    assert (batch.cells["town"][-1], found(batches.diagnostics, "rows-skipped").rows) == ("Source: the agency", [6])


@pytest.mark.parametrize("numbers", [range(1, 61), [at * 37 % 401 for at in range(1, 61)]])
def test_row_names_of_r(publish, numbers):
    dataset = read(
        path := publish([NAMES, *([number, *row] for number, row in zip(numbers, flats()[1:], strict=True))])
    )
    assert [row[1:] for row in contents(dataset)] == flats()
    assert read(path, **found(dataset.diagnostics, "header-absent").fixes[0].patch["source"]).columns[0].name == "town"
    assert scored(publish([NAMES, [17, *flats()[1]], [4, *flats()[2]]]), NAMES)[1] == [row[1] for row in flats(2)[1:]]


@pytest.mark.parametrize(("name", "first"), [("id", int), ("animal", "Rex {}".format), ("x", lambda at: at * 1.5)])
def test_a_class_column_without_a_name(publish, name, first):
    dataset = read(publish([[name, "a", "b"], *([first(at), at * 0.3, at % 9, "yn"[at % 2]] for at in range(1, 41))]))
    assert [column.name for column in dataset.columns] == [name, "a", "b", "column 4"]
    assert name != "id" or {"header-absent", "row-ragged"} & set(codes(dataset))


@pytest.mark.parametrize(
    ("rows", "options", "words", "numbers", "kept"),
    [
        ([NAMES, WORDING, *flats(9)[1:]], {}, "wording", [2], 10),
        ([*flats(9), *[["", "", "", 0]] * 3], {}, "formula", [11, 12, 13], 12),
        (flats(9), {"last_row": 8}, "Below row 8", [9, 10], 9),
    ],
)
def test_each_finding_names_its_rows_and_can_bring_them_back(save, rows, options, words, numbers, kept):
    finding = found(read(path := save(rows), **options).diagnostics, "rows-skipped")
    assert (words in finding.message, finding.rows) == (True, numbers)
    assert read(path, **options | finding.fixes[0].patch["source"]).rows == kept


def test_an_unnamed_last_column_may_be_a_sign_of_row_names(save):
    path = save([["id", "a", ""], *([at, at * 0.5, "yn"[at % 2]] for at in range(1, 20))])
    moved = read(path, **found(read(path).diagnostics, "header-absent").fixes[0].patch["source"])
    assert [column.name for column in moved.columns] == ["column 1", "id", "a"]


def test_tables_of_one_length_side_by_side(publish):
    others = [NAMES, *flats(61)[2:]]
    dataset = read(publish([[*left, "", *right] for left, right in zip(flats(), others, strict=True)]))
    assert (contents(dataset), "table-chosen" in codes(dataset)) == (flats(), True)
    lower = [["", ""]] * 3 + [["agent", "flats"]] + [[f"Agent {at}", at] for at in range(57)]
    assert contents(read(publish([[*left, "", *right] for left, right in zip(flats(), lower, strict=True)]))) == flats()
    assert len(read(publish([[*row, "", row[0], row[3]] for row in flats()])).columns) == 6


def test_a_section_has_a_title_and_the_file_a_preface(save):
    preface = [["This file was made from the 202312 database."], ["The rents are from Lettings", " Inc."], []]
    dataset = read(save([*preface, *flats(50), [], ["Offers of earlier years"], NAMES, *flats(54)[51:]]))
    assert contents(dataset) == flats(54)


def test_a_comment_below_a_column_of_numbers(publish):
    assert contents(read(publish([*flats(), ["", "Sizes before 1999 are our own estimates"]]))) == flats()


def test_dates_that_are_named_below_the_other_columns(publish):
    days = [row[2:] for row in flats()[1:]]
    path = publish([["Price", "Close", "Open"], ["Ticker", "AB", "AB"], ["Date", "", ""], *([*row, 7] for row in days)])
    assert [row[:2] for row in contents(read(path))] == [["Date", "Close"], *days]


def test_words_as_the_row_names_of_r(save):
    lines = [f'"Flat no {at}" {row[1]} {row[3]} "{row[0]}"\n' for at, row in enumerate(flats()[1:])]
    dataset = read(save("".join(['"a" "b" "c"\n', *lines])))
    assert list(dataset.column("a").values()) == [row[1] for row in flats()[1:]]


def test_only_the_columns_of_figures_have_names(publish):
    rows = [[town, day, size, rent] for town, size, day, rent in flats()[1:]]
    dataset = read(publish([["Table 12"], ["", "", "Offer", ""], ["", "", "size", "rent"], *rows]))
    assert contents(dataset) == [["column 1", "column 2", "size", "rent"], *rows]


def test_a_framed_list_below_its_title(save):
    header, *lines = ["|" + "|".join(f"{cell:>10}" for cell in row) + "|" for row in flats(40)]
    text = "\n".join(["01.02.2023   List of flats    1", "-" * 45, header, f"|{'-' * 43}|", *lines, "-" * 45])
    assert contents(read(save(text))) == flats(40)


def test_a_sentence_with_a_double_space_above_lined_up_columns(save):
    lines = [f"{town:<10}{size:>7}{day:>12}{rent:>9}" for town, size, day, rent in flats()]
    title = "Unanswered questions (altogether twelve of them) are marked by  ---."
    assert contents(read(save("\n".join([title, *lines])))) == flats()
