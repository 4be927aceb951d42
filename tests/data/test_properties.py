"""Seeded random tables, cells and damage."""

import csv
import gzip
import io
import json
import os
import random
from contextlib import suppress
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import xlsxwriter
from hypothesis import example, given, settings
from hypothesis import strategies as st

from modelbuilder.data import arrow
from modelbuilder.data.interpreting import profile
from modelbuilder.data.interpreting.batches import BatchReader
from modelbuilder.data.interpreting.column import Column
from modelbuilder.data.interpreting.kinds import detect_kind, plain_decimals
from modelbuilder.data.reading.cells import Cells
from modelbuilder.data.shapes import TextsByShape
from modelbuilder.diagnostics import Error
from modelbuilder.project.source import Source
from modelbuilder.runtime.parsing.cells import ColumnRule, parse_cells
from modelbuilder.runtime.parsing.evidence import FormatEvidence
from modelbuilder.runtime.parsing.file_mends import file_signs
from modelbuilder.runtime.splitting import Dialect
from tests.data.tables import examine, flats, messages, read, settings_for, text_of

ROUNDS = int(os.environ.get("MODELBUILDER_FUZZ_ROUNDS", "150"))

NUMBER_PIECES = [
    *"0123456789" * 2,
    "000",
    "250",
    *".,.,' -+()%$€eE",
    "\xa0",
    "３",
    "Rs.",
    "CR",
    "kg",
    "inf",
    "\u2060",
    "²",
]
DATE_PIECES = [
    "2024",
    "1999",
    "31",
    "12",
    "02",
    "7",
    "0",
    *"--//..  :T",
    "10:30",
    " pm",
    "Z",
    "+02:00",
    "Jan",
    "mai",
    "２",
]
WORD_PIECES = [
    "a",
    "A",
    "é",
    "e\u0301",
    " ",
    "\xa0",
    "N/A",
    "NA",
    "#REF!",
    "0",
    "1",
    ".0",
    '="',
    '"',
    "\t",
    "ß",
    "\u2060",
]


def cells_of(pieces):
    return st.lists(st.lists(st.sampled_from(pieces), max_size=7).map("".join), min_size=1, max_size=40)


def both_parsers_agree(rule, cells):
    column = Column(Cells.of([arrow.strings(cells)]), rule)
    np.testing.assert_array_equal(column.values(), parse_cells(rule, cells))


@settings(max_examples=ROUNDS)
@given(cells_of(NUMBER_PIECES), st.sampled_from(".,"), st.sampled_from(["", "kg"]))
def test_numbers_read_alike_in_the_app_and_in_an_export(cells, decimal, unit):
    rule = ColumnRule("v", "number", decimal=decimal, unit=unit)
    both_parsers_agree(rule, cells)
    assert (
        TextsByShape(arrow.strings(cells), np.ones(len(cells))).proofs("number")
        == FormatEvidence.of(rule, cells).proofs
    )


MENDABLE_PIECES = [*"0159" * 3, *".,%<>+-$€kM ", "e9", "LOD", "ND", "trace", " g", " kg", "true", "2024-01-31", "５"]
MENDABLE_PIECES += ["-999", "99", "*", " p", "²", ":30", ":30:00", "PT", "h", "1900-01-01", '="', '"', "B", "yes"]


@settings(max_examples=ROUNDS)
@given(
    cells_of(MENDABLE_PIECES),
    st.builds(
        partial(ColumnRule, "v", "number", mend=True),
        decimal=st.sampled_from(".,"),
        unit=st.sampled_from(["", "kg"]),
        usual=st.sampled_from([(), (0, 1), (-5, 90), (44_000, 46_000)]),
        percent=st.booleans(),
        percent_limit=st.sampled_from([0, 1, 500]),
        currency=st.sampled_from(["", "$"]),
        not_detected=st.booleans(),
        sentinels=st.sampled_from([(), (-999, 5)]),
        sentinel_limits=st.sampled_from([(), (-99, 99)]),
        multiples=st.booleans(),
        clock=st.sampled_from(["", "", "hours", "minutes"]),
    ),
)
def test_cells_are_mended_alike_in_the_app_and_in_an_export(cells, rule):
    both_parsers_agree(rule, cells)
    assert TextsByShape(arrow.strings(cells), np.ones(len(cells))).file_signs(rule) == file_signs(rule, cells)


DECIMALS = st.floats(-1e5, 1e5).flatmap(lambda x: st.sampled_from([f"{x:.2f}", f"{x:.3f}", f"{x / 1e4:.3f}", f"{x:e}"]))
NEARLY_DECIMALS = st.lists(st.sampled_from([*"0159.-eE+", "0005", "250", ".5"]), max_size=4).map("".join)


@given(st.lists(DECIMALS, min_size=2, max_size=6), st.lists(NEARLY_DECIMALS, max_size=2))
@example(["0.5", "1.250", "2.5"], ["1e0005", ""])
@example(["1.250", "2.500"], [])
def test_the_short_cut_for_plain_decimals_changes_nothing(decimals, others):
    cells = Cells.of([arrow.strings(decimals + others)])
    if (numbers := plain_decimals(cells)) is not None:
        np.testing.assert_array_equal(numbers, parse_cells(ColumnRule("v", "number"), cells.texts.to_pylist()))
        by_shapes = detect_kind("v", cells, "id")
        assert (by_shapes.value_kind, set(by_shapes.shapes.proofs("number"))) == ("number", {"."})


FULL_DATES = st.builds(
    lambda day, style: day.strftime(style),
    st.datetimes(),
    st.sampled_from(["%d/%m/%Y", "%m/%d/%y %H:%M", "%Y-%m-%dT%H:%M:%S-03:30", "%d.%m.%y", "%Y%m%d", "%d Mar %Y"]),
)


@settings(max_examples=ROUNDS // 2)
@given(
    cells_of(DATE_PIECES),
    st.lists(FULL_DATES),
    st.sampled_from(["dmy", "mdy", "ymd"]),
    st.sampled_from([2026, 2049, 2080]),
    st.booleans(),
    st.sampled_from([{}, {}, {"seasons": True}, {"clock": "hours"}]),
)
def test_dates_read_alike_in_the_app_and_in_an_export(pieces, dates, order, last_year, swapped, notation):
    rule, cells = (
        ColumnRule("v", "date", date_order=order, last_year=last_year, swapped=swapped, **notation),
        pieces + dates,
    )
    both_parsers_agree(rule, cells)
    assert (
        TextsByShape(arrow.strings(cells), np.ones(len(cells))).proofs("date") == FormatEvidence.of(rule, cells).proofs
    )


@given(cells_of(WORD_PIECES), st.booleans(), st.booleans())
def test_words_read_alike_in_the_app_and_in_an_export(cells, merge, keep):
    both_parsers_agree(ColumnRule("v", "text"), cells)
    rule = ColumnRule("v", "category", merge_values=merge, keep_missing_words=keep)
    column = Column.of_categories(Cells.of([arrow.strings(cells)]), rule)
    assert column.values() == parse_cells(column.rule, cells) == parse_cells(column.rule, column.values())


@given(
    st.lists(st.lists(st.text(" ab,;\t'\"\r\n\\é", max_size=6), min_size=2, max_size=4), max_size=6),
    st.sampled_from(",;\t"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_the_forgiving_splitter_reads_well_formed_text_exactly(rows, delimiter, quoting):
    assert Dialect(delimiter).split(text_of(rows, delimiter=delimiter, quoting=quoting)).rows == rows


def random_table(rng):
    """Rows as a person's program would write them, and the values that they stand for."""
    marks = str.maketrans(",.", rng.choice([",.", ".,", " ,", "'."]))
    money, grouping = rng.choice(["{}", "{}", "${}", "{} €"]), rng.choice(["", ","])
    style = rng.choice(["{0}-{1:02}-{2:02}", "{2:02}.{1:02}.{0}", "{2}/{1}/{0}", "{1}/{2}/{0}"])
    words = ["tap", "Tür", "café", "it's", '"so"', "a,b", "then,", "x;y", "p|q", "two\nlines", "5%", "done.", "the"]

    def number(first):
        value = rng.randint(-(10**7), 10**7) / 100
        return money.format(f"{value:{grouping}.2f}".translate(marks)), value

    def date(first):
        parts = rng.randint(1990, 2030), rng.randint(1, 12), rng.randint(13 if first else 1, 28)
        return style.format(*parts), "{}-{:02}-{:02}".format(*parts)

    def category(first):
        return (rng.choice(["north", "Süd", "east side"]),) * 2

    def text(first):
        return (" ".join(rng.choices(words, k=rng.randint(5, 9))),) * 2

    makers = rng.choices([number, date, category, text], k=rng.randint(2, 6))
    names = [f"{maker.__name__} {'abcdef'[place]}" for place, maker in enumerate(makers)]
    rows = [[maker(row == 0) for maker in makers] for row in range(rng.randint(4, 40))]
    return [names] + [[cell for cell, _ in row] for row in rows], [[value for _, value in row] for row in rows]


def test_random_tables_in_random_dialects_read_back_equal(save):
    for seed in range(ROUNDS):
        rng = random.Random(seed)
        rows, values = random_table(rng)
        titles = rng.choice([[], [], [["Monthly report"]], [["Report"] + [""] * (len(rows[0]) - 1), []]])
        line_end = rng.choice(["\n", "\r\n"])
        text = text_of(
            titles + rows,
            delimiter=rng.choice(",;\t|"),
            quoting=rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
            lineterminator=line_end,
        )
        content = text.removesuffix(rng.choice(["", line_end])).encode(
            rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"])
        )
        dataset = read(save(gzip.compress(content) if rng.random() < 0.2 else content))
        assert [column.name for column in dataset.columns] == rows[0], seed
        assert [list(column.values()) for column in dataset.columns] == [
            list(each) for each in zip(*values, strict=True)
        ], seed


def sound_files():
    rows, book, parquet = flats(25), io.BytesIO(), io.BytesIO()
    records = [dict(zip(rows[0], row, strict=True)) for row in rows[1:]]
    with xlsxwriter.Workbook(book, {"in_memory": True}) as workbook:
        sheet = workbook.add_worksheet()
        for number, row in enumerate(rows):
            sheet.write_row(number, 0, row)
    pq.write_table(pa.Table.from_pylist(records), parquet)
    text = text_of(rows)
    return [
        *[text.encode(), text_of(messages(25), delimiter=";", quoting=csv.QUOTE_ALL).encode()] * 2,
        text_of(flats(2), delimiter="\t").encode("cp1252"),
        text.encode("utf-16"),
        gzip.compress(text.encode(), mtime=0),
        json.dumps({"items": records}).encode(),
        "\n".join(map(json.dumps, records)).encode(),
        book.getvalue(),
        parquet.getvalue(),
    ]


def damaged(content, rng):
    pieces = [
        b'"',
        b",",
        b";",
        b"\n",
        b"\r",
        b"\0",
        b"\xff",
        b"{",
        b"]",
        b"\\ud800",
        b"1e999",
        b"-1e308",
        b"9" * 400,
        b"\nTotal,",
    ]
    for _ in range(rng.choice([1, 2, 5, 30])):
        start = rng.randrange(len(content) + 1)
        end = start + rng.choice([0, 0, 1, 1, 8, 200, len(content) * (rng.random() < 0.2)])
        content = content[:start] + rng.choice([*pieces, b"", rng.randbytes(rng.randint(1, 9))]) + content[end:]
    return content


def test_damaged_files_give_a_table_or_a_diagnostic(save):
    files, tables = sound_files(), 0
    for seed in range(ROUNDS * 2):
        rng = random.Random(seed)
        path = save(damaged(rng.choice(files), rng))
        with suppress(Error):
            profile.first_rows(Source(path=str(path)))
            dataset = read(path)
            json.dumps([profile.describe(column) for column in dataset.columns], allow_nan=False)
            tables += 1
            examples = examine(settings_for(path, rng.choice(dataset.columns).name))
            list(BatchReader(Source(path=str(path)), [column.rule for column in examples.inputs]))
    assert tables > ROUNDS / 2
