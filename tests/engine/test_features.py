"""Each array that training sees has a twin in the graph."""

import datetime

import numpy as np
import onnxruntime
import pytest
from hypothesis import given
from hypothesis import strategies as st

from modelbuilder.features.bounds import bounded
from modelbuilder.features.centres import centre_of
from modelbuilder.features.dates import calendar, emit_calendar
from modelbuilder.features.feature_graph import FeatureGraph
from modelbuilder.features.graph import Graph
from modelbuilder.features.table import Features
from modelbuilder.runtime.graph_runner import GraphRunner, graph_bundle
from modelbuilder.runtime.schema import GraphInput, Schema
from modelbuilder.tasks.table.prepare import prepare_arrays
from tests.engine.tables import examples_of, homes, saved


@pytest.fixture(scope="module")
def calendar_session():
    graph = Graph()
    parts = emit_calendar(graph, graph.input(GraphInput("day", "string", ("day",))))
    return onnxruntime.InferenceSession(graph.finish({"parts": (parts, np.float64, ["rows", 7])}))


@given(st.lists(st.none() | st.dates() | st.datetimes().map(lambda moment: moment.replace(microsecond=0)), min_size=1))
def test_calendar_features_are_the_same_in_the_graph(calendar_session, moments):
    iso = np.array([moment.isoformat() if moment else "" for moment in moments], object)
    stamps = iso.astype("datetime64[s]")
    seconds = np.where(np.isnat(stamps), np.nan, stamps.astype(np.int64))
    np.testing.assert_array_equal(calendar_session.run(None, {"day": iso})[0], calendar(seconds))


def test_calendar_features_mean_what_they_say():
    leap_day = datetime.datetime(2024, 2, 29, 18, 30, tzinfo=datetime.UTC).timestamp()
    assert calendar(np.array([leap_day]))[0, 1:].tolist() == [2024, 2, 29, 3, 60, 18.5]


def test_a_stored_graph_gives_the_arrays_that_training_saw(tmp_path):
    random = np.random.default_rng(0)
    words = ["the", "roof", "leaks", "sunny", "garden", "needs", "work", "très", "calme", "静か", "near", "shops"]
    columns = homes(200) | {
        "prediction": random.choice(["", "1e60", "-2.5", "7", "0.125"], 200),
        "mb/0.constant": random.choice(["", "Köln", "東京", "🙂"], 200),
        "sold": np.where(
            random.random(200) < 0.1, "", (np.datetime64("2023-06-01") + random.integers(400, size=200)).astype(str)
        ),
        "ticks": random.choice(["", "1", "2", "3", "1,3", "1, 2", "2,3", "1,2,3"], 200),
        "ozone": np.where(random.random(200) < 0.1, -200, random.uniform(0, 9, 200).round(2)),
        "northing": (5_400_000 + random.random(200)).round(4),
        "seen at": (np.datetime64("2024-05-01T10:00:00") + random.integers(600, size=200)).astype(str),
        "remarks": [" ".join(random.choice(words, random.integers(5, 14))) for _ in range(200)],
    }
    settings = saved(tmp_path / "data.csv", columns)
    examples = examples_of(settings)
    prepared = prepare_arrays(examples, settings, tmp_path / "arrays")
    assert {column.kind for column in examples.inputs} == {"number", "category", "date", "text"}
    graph = FeatureGraph(Features.from_arrays(prepared.features.to_arrays()), list(columns))
    onnx = graph.finish(
        {"lower": (graph.numbers, np.float32, ["rows", "n"]), "upper": (graph.categories, np.int64, ["rows", "c"])}
    )
    schema = Schema("regression", "y", [], [column.rule.to_dict() for column in examples.inputs], inputs=graph.inputs)
    outputs = GraphRunner(graph_bundle(onnx, schema, graph.files)).run(
        {each.name: each.values(examples.rows) for each in examples.inputs} | {"ozone": columns["ozone"]}
    )
    np.testing.assert_allclose(outputs["lower"], prepared.arrays.numbers, atol=1e-5)
    np.testing.assert_array_equal(outputs["upper"], prepared.arrays.categories)
    assert len(prepared.features.layout.centres) == 2
    assert prepared.features.layout.ticks["ticks"].options == ["1", "2", "3"]
    ticked = [[option in cell for option in "123"] for cell in columns["ticks"]]
    np.testing.assert_array_equal(outputs["lower"][:, : prepared.arrays.summary.own_numbers][:, -3:], ticked)


@pytest.mark.parametrize("far", [5_400_000, -3e11, 1.7e9])
def test_numbers_far_from_zero_keep_their_differences(far):
    numbers = np.append(far + np.arange(100) * 0.01, [0, 0, np.nan, 1e60])
    centred = bounded(numbers - centre_of(numbers))
    np.testing.assert_allclose(np.diff(centred[:100]), 0.01, atol=1e-4)
    assert centre_of(numbers) not in numbers[1:]


@pytest.mark.parametrize("numbers", [[0.1, 5.3, 80.7], [2021, 2022, 2023, 2024], [0.1, 0.1], [np.nan], []])
def test_other_numbers_are_not_centred(numbers):
    assert centre_of(np.array(numbers, np.float64)) == 0
