"""One value has one spelling, whatever carried it."""

import datetime
import json
import subprocess
import sys
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from modelbuilder.api.frames import as_table, write_table
from modelbuilder.data.reading.sources.typed_columns import as_text
from modelbuilder.runtime.parsing.cells import ColumnRule, cell_text, parse_cells
from tests.data.columns import read_column
from tests.data.tables import read

NOON = pd.Timestamp("2024-01-31 12:00:00.25")
SPELLINGS = {
    "barcode": (pd.Series([4006381333931, None]), "4006381333931"),
    "huge": (pd.Series([1.5e17, None]), "1.5e+17"),
    "tiny": (pd.Series([0.00001, None]), "1e-05"),
    "float32": (pd.Series([0.1, None], dtype="float32"), "0.1"),
    "float16": (pd.Series([0.1, None], dtype="float16"), "0.1"),
    "nullable": (pd.Series([2**60, None], dtype="Int64"), str(2**60)),
    "flag": (pd.Series([True, None], dtype="boolean"), "true"),
    "decimal": (pd.Series([Decimal("12.50"), None]), "12.5"),
    "long decimal": (pd.Series([Decimal("12345678901234567890.00"), None]), "12345678901234567890"),
    "midnight": (pd.Series([NOON.floor("D"), None]), "2024-01-31"),
    "time": (pd.Series([NOON + pd.Timedelta(1), None]), "2024-01-31 12:00:00.250000"),
    "zoned": (pd.Series([NOON.floor("h").tz_localize("Europe/Paris"), None]), "2024-01-31 11:00:00+00:00"),
    "duration": (pd.Series([pd.Timedelta(minutes=90), None]), "5400"),
    "categorical": (pd.Series([4006381333931.0, None], dtype="category"), "4006381333931"),
    "list": (pd.Series([[1, 2, None], None]), "[1, 2, null]"),
    "array": (pd.Series([np.array(["a", "b"]), None]), '["a", "b"]'),
    "struct": (pd.Series([{"at": NOON.date(), "n": [1.0]}, None]), '{"at": "2024-01-31", "n": [1]}'),
    "interval": (pd.Series([pd.Interval(0, 5, "left"), None]), "[0, 5)"),
    **{
        f"period {unit}": (pd.Series([NOON.to_period(unit), None]), str(NOON.to_period(unit)))
        for unit in ("Y", "Q", "Q-MAR", "M", "W", "W-WED", "D", "h", "min", "s")
    },
}
FRAME = pd.DataFrame({"side": ["a", "b"]} | {name: series for name, (series, _) in SPELLINGS.items()})
SPELT = {"side": ["a", "b"]} | {name: [text, ""] for name, (_, text) in SPELLINGS.items()}


def cells_in(path):
    return {column.name: column.cells() for column in read(path).columns}


def test_a_file_its_frame_and_their_values_are_spelt_alike(tmp_path):
    FRAME.to_parquet(tmp_path / "file.parquet")
    assert cells_in(tmp_path / "file.parquet") == SPELT
    for number, frame in enumerate([FRAME, pd.read_parquet(tmp_path / "file.parquet")]):
        write_table(as_table(frame), tmp_path / f"{number}.parquet")
        assert cells_in(tmp_path / f"{number}.parquet") == SPELT
        assert {name: [cell_text(cell) for cell in frame[name].array] for name in frame} == SPELT
    plain = ["midnight", "time", "duration", "float32"]
    assert all([cell_text(cell) for cell in FRAME[name].to_numpy()] == SPELT[name] for name in plain)


def test_periods_and_intervals_are_read_without_pandas(tmp_path):
    FRAME.to_parquet(tmp_path / "file.parquet")
    program = """import json, sys
from modelbuilder.data.interpreting.profile import Source, first_rows
print(json.dumps([first_rows(Source(path=sys.argv[1]))["cells"][0], "pandas" in sys.modules]))"""
    done = subprocess.run([sys.executable, "-c", program, tmp_path / "file.parquet"], capture_output=True, check=True)
    assert json.loads(done.stdout)[0] == [cells[0] for cells in SPELT.values()]


def test_frames_that_parquet_cannot_hold(tmp_path):
    frame = pd.DataFrame(
        {
            "bins": pd.cut([3, 7], [0, 5, 10]),
            "coded": pd.Series([0.1, 0.2], dtype="float32").astype("category"),
            "sparse": pd.arrays.SparseArray([0, 1e12]),
            "mixed": [(1, 2.0), {"b", "a"}],
        }
    )
    write_table(as_table(frame), tmp_path / "frame.parquet")
    assert list(cells_in(tmp_path / "frame.parquet").values()) == [
        ["(0, 5]", "(5, 10]"],
        ["0.1", "0.2"],
        ["0", "1000000000000"],
        ["[1, 2]", '["a", "b"]'],
    ]


@given(st.lists(st.floats()), st.lists(st.floats(width=32)), st.lists(st.decimals(-(10**20), 10**20, places=9)))
def test_arrays_of_numbers_are_spelt_as_their_values_are(doubles, floats, decimals):
    for values, kind in ((doubles, pa.float64()), (np.float32(floats), pa.float32()), (decimals, pa.decimal128(38, 9))):
        assert as_text(pa.array(values, kind), pa.field("v", kind)).to_pylist() == list(map(cell_text, values))


@pytest.mark.parametrize(
    ("category", "cell"),
    [
        ("4.006381333931e+12", 4006381333931.0),
        ("4006381333931", "4.006381333931E+12"),
        ("0012345678905", 12345678905.0),
        ("123456789012345678", 123456789012345678.0),
        ("12.50", Decimal("12.50")),
        ("12.5", "12.50"),
        ("0.00001", 1e-5),
        ("True", 1),
        ("0", False),
        ("2024-01-31 11:00:00", datetime.datetime.fromisoformat("2024-01-31 12:00:00.5+01:00")),
        ("['a' 'b']", np.array(["a", "b"])),
        ("[1.0, 2.5]", [1.0, 2.5]),
        ('{"left": 0, "right": 5}', pd.Interval(0, 5)),
        ("(0.0, 5.0]", pd.Interval(0.0, 5.0)),
    ],
)
def test_a_category_is_found_in_another_programs_spelling(category, cell):
    assert parse_cells(ColumnRule("v", "category", categories=(category, "other")), [cell]) == [category]


def test_codes_that_only_look_alike_stay_apart():
    rule = ColumnRule("v", "category", categories=("1.1", "1.10", "12000", "123456789012345678"))
    unseen = ["1.100", "12E3", "123456789012345679"]
    assert parse_cells(rule, ["1.1", "1.10", *unseen]) == ["1.1", "1.10", *unseen]


@pytest.mark.parametrize(
    "trained", [("True", "False"), ("Y", "N"), ("ja", "nein"), ("WAHR", "FALSCH"), ("S", "N"), (1, 0)]
)
def test_true_and_false_are_found_however_new_rows_spell_them(save, trained):
    column = read_column(save, trained * 9)[0]
    for new in [(True, False), (1, 0), ("1.0", "0.0"), ("y", "n"), ("Yes", "No"), ("VRAI", "FAUX"), ("T", "F")]:
        assert list(parse_cells(column.rule, new)) == list(column.values()[:2])


def test_letters_that_are_no_truth_values_stay_unknown(save):
    assert parse_cells(read_column(save, ["M", "F"] * 9)[0].rule, ["no"]) == ["no"]
    assert parse_cells(read_column(save, list("NSEW") * 9)[0].rule, ["no", "1"]) == ["no", "1"]


def test_a_dot_after_a_value_is_no_difference(save):
    assert parse_cells(read_column(save, [">50K", "<=50K"] * 9)[0].rule, [">50K.", " <=50K."]) == [">50K", "<=50K"]
    assert parse_cells(read_column(save, ["good.", "bad."] * 9)[0].rule, ["good"]) == ["good."]
    assert read_column(save, [">50K", "<=50K", ">50K", ">50K."] * 9)[0].levels == ["<=50K", ">50K"]
