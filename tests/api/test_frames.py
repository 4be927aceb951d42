"""Frames of pandas, Polars and Arrow, on their way in and out."""

import datetime

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from polars.testing import assert_frame_equal, assert_series_equal

import modelbuilder
from modelbuilder.api.frames import as_frame, with_labels, write_table
from modelbuilder.api.predicted_frames import native_result, pandas_result
from modelbuilder.data.interpreting.dataset import load_dataset
from modelbuilder.data.writers.columns import StyledColumn
from modelbuilder.data.writers.label_styles import label_style
from modelbuilder.project.label_style import LabelStyle
from modelbuilder.project.source import Source


def perfect_predictions(labels, tmp_path):
    """Return each row's own class as a model would, with the style that a project would have saved."""
    table, name = with_labels(pd.DataFrame({"x": range(len(labels))}), labels)
    write_table(table, tmp_path / "frame.parquet")
    dataset = load_dataset(Source(path=str(tmp_path / "frame.parquet")))
    label = dataset.column(name).as_kind("category")
    style = LabelStyle.model_validate_json(label_style(dataset, label, label.levels).model_dump_json())
    return {"prediction": StyledColumn(np.array([each or None for each in label.values()], object), style)}


@pytest.mark.parametrize(
    ("values", "given", "returned"),
    [
        ([3, -1], "int64", None),
        ([3, 200], "uint8", None),
        ([2**53 + 1, 2**53 + 2], "int64", None),
        ([3, 1], "Int32", None),
        ([3, 1, None], "Int64", None),
        ([3, 1, None], "object", "Int64"),
        ([True, False], "bool", None),
        ([True, False, None], "object", "boolean"),
        ([0.0, 1.0, None], "float64", None),
        ([0.1, 1.234], "float32", None),
        (["0", "1", None], "str", None),
        (["true", "false"], "object", "str"),
        (["b", "a", None], "category", None),
        ([" Low ", "high"], pd.CategoricalDtype([" Low ", "unused", "high"], ordered=True), None),
        ([10, 2, None], pd.CategoricalDtype([10, 5, 2]), None),
        ([True, False], "category", None),
    ],
)
def test_classes_come_back_with_the_labels_type(tmp_path, values, given, returned):
    labels = pd.Series(values * 5, dtype=given, name="prediction")
    predicted = pandas_result(None, perfect_predictions(labels, tmp_path))["prediction"]
    pd.testing.assert_series_equal(predicted, labels.astype(returned or given), check_exact=True)


@pytest.mark.parametrize(
    ("values", "dtype"),
    [
        ([3, 1, None], pl.Int8),
        ([True, False, None], pl.Boolean),
        ([0.5, 1.0], pl.Float32),
        (["0", "1"], pl.String),
        (["b", "a", None], pl.Categorical),
        (["low", "high"], pl.Enum(["low", "unused", "high"])),
    ],
)
def test_classes_come_back_to_polars_with_the_labels_type(tmp_path, values, dtype):
    labels = pl.Series("prediction", values * 5, dtype)
    result = native_result(as_frame(labels), perfect_predictions(labels, tmp_path), with_inputs=True)
    assert result.columns == ["prediction (input)", "prediction"]
    assert_series_equal(result["prediction"], labels)


def test_a_categorical_label_of_a_parquet_file_comes_back_as_one(tmp_path):
    labels = pd.Series(["low", "high"] * 5, dtype=pd.CategoricalDtype(["low", "middle", "high"], ordered=True))
    pd.DataFrame({"y": labels}).to_parquet(tmp_path / "data.parquet")
    dataset = load_dataset(Source(path=str(tmp_path / "data.parquet")))
    column = StyledColumn(labels.to_numpy(object), label_style(dataset, dataset.column("y"), ["high", "low"]))
    pd.testing.assert_series_equal(pandas_result(None, {"y": column})["y"], labels, check_names=False)


def test_labels_that_are_given_apart_join_their_own_rows():
    frame = pd.DataFrame({"label": [1, 2, 3], "y": 0}, index=[7, 8, 9])
    table, name = with_labels(frame, pd.Series([30, 10, 20], [9, 7, 8], name="y"))
    assert (name, table.to_pydict()) == ("y", {"label": [1, 2, 3], "y": [10, 20, 30]})
    table, name = with_labels(frame, np.array([4, 5, 6]))
    assert (table["label"].to_pylist(), table[name].to_pylist()) == ([1, 2, 3], [4, 5, 6])
    with pytest.raises(ValueError, match="2 labels for 3 rows"):
        with_labels(frame, np.zeros(2))
    with pytest.raises(TypeError, match="only with a frame"):
        modelbuilder.train("data.csv", np.zeros(2))


@pytest.fixture(scope="module")
def frame():
    sizes = np.random.default_rng(0).uniform(0, 10, 120).round(1)
    days = [datetime.date(2024, 1 + row % 12, 1 + row % 7) for row in range(120)]
    shops = pl.Series(["north", "south", None] * 40, dtype=pl.Categorical)
    return pl.DataFrame({"size": sizes, "shop": shops, "day": days, "note": ["x", "y"] * 60})


@pytest.fixture(scope="module")
def project(frame, tmp_path_factory):
    out, labels = tmp_path_factory.mktemp("frames") / "p.mbproj", (frame["size"] > 5).cast(pl.Int8).alias("big")
    modelbuilder.train(frame.lazy(), labels, out=out, keep="size", trainers="sdca", max_trials=1)
    return modelbuilder.load(out)


def test_each_library_gets_its_own_frame_with_the_same_predictions(project, frame):
    predicted = project.predict(frame)
    assert_frame_equal(predicted.select(frame.columns), frame)
    assert predicted["prediction"].dtype == pl.Int8
    assert (predicted["prediction"] == (frame["size"] > 5)).mean() > 0.9
    assert project.predict(frame.clear()).schema == predicted.schema
    in_pandas, in_arrow = project.predict(frame.to_pandas()), project.predict(frame.to_arrow())
    assert isinstance(in_arrow, pa.Table) and in_pandas["prediction"].dtype == np.int8
    assert in_pandas["confidence"].tolist() == in_arrow["confidence"].to_pylist() == predicted["confidence"].to_list()


def test_a_series_can_be_one_row(project, frame):
    rows = frame.to_pandas().set_axis([f"row {number}" for number in range(len(frame))])
    pd.testing.assert_frame_equal(project.predict(rows.iloc[4]).iloc[:, 4:], project.predict(rows).iloc[[4], 4:])


def test_a_row_without_an_answer_makes_the_type_nullable(project):
    rows = [{"size": 9, "shop": "north", "day": day, "note": "x"} for day in ("2024-03-04", "03/04/2024")]
    predicted = project.predict(rows)["prediction"]
    assert predicted.dtype == "Int8" and predicted.tolist() == [1, pd.NA]


def test_a_workbook_gives_a_workbook_with_typed_predictions(project, frame, tmp_path):
    frame.to_pandas().to_excel(tmp_path / "new.xlsx", index=False)
    out = project.predict_file(tmp_path / "new.xlsx")
    assert out == tmp_path / "new predictions.xlsx"
    written = pd.read_excel(out, dtype=object, engine="openpyxl")["prediction"].tolist()
    assert written == project.predict(frame)["prediction"].to_list()
