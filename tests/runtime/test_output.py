import csv
import io

import numpy as np
import pytest

from modelbuilder.runtime.agreement import largest_difference
from modelbuilder.runtime.output import CsvWriter, guarded, header_names, output_columns, prediction_names
from modelbuilder.runtime.schema import Output, Schema

OUTPUTS = [
    Output("prediction", "string", "", score_prefix="probability:"),
    Output("confidence", "double", ""),
    Output("probabilities", "double", "", columns=("probability:-1", "probability:=x")),
]
CLASSES = Schema("classification", "topic", OUTPUTS)


@pytest.mark.parametrize(
    "cell", ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", " =1", "-1+cmd|' /C calc'!A0", "＝1", "-x"]
)
def test_formulas_stay_text(cell):
    assert guarded(cell) == f"'{cell}"


@pytest.mark.parametrize("cell", ["-1", "-1,5", "-3e-2", "+4%", "-$1,200.50", "-1 234,5 €", "-5 kr", "-", "", "a=b"])
def test_numbers_and_plain_text_are_left_alone(cell):
    assert guarded(cell) == cell


def test_an_input_with_an_outputs_name_steps_aside():
    names = header_names(["prediction", "prediction (input)", "confidence"], ["prediction", "lower", "upper"])
    assert names == ["prediction (input) (input)", "prediction (input)", "confidence", "prediction", "lower", "upper"]


def test_a_file_of_predictions():
    outputs = {
        "prediction": np.array(["-1", "=x"], object),
        "confidence": np.array([0.7, 0.9], np.float32),
        "probabilities": np.array([[0.7, 0.3], [0.1, 0.9]], np.float32),
    }
    file = io.StringIO(newline="")
    writer = CsvWriter(file, header_names(["=name", "n"], prediction_names(CLASSES, every_column=True)))
    writer.write(
        [['a,"b"\nc', "@x"], np.array([-1e9 - 0.25, np.nan]), *output_columns(outputs, CLASSES, True).values()]
    )
    assert list(csv.reader(io.StringIO(file.getvalue(), newline=""))) == [
        ["'=name", "n", "prediction", "confidence", "probability:-1", "probability:=x"],
        ['a,"b"\nc', "-1000000000.25", "-1", "0.7", "0.7", "0.3"],
        ["'@x", "", "'=x", "0.9", "0.1", "0.9"],
    ]


@pytest.mark.parametrize(
    ("change", "difference"),
    [
        ({}, 0),
        ({"confidence": 0.75}, 0.25),
        ({"prediction": "b"}, 0),  # An exact tie.
        ({"prediction": "c"}, np.inf),
        ({"prediction": "unknown"}, np.inf),
        ({"confidence": None}, np.inf),
        ({"confidence": np.nan}, np.inf),
        ({"another": 1}, np.inf),
    ],
)
def test_answers_agree_only_up_to_rounding(change, difference):
    answer = {"prediction": "a", "confidence": 0.5, "probability:a": 0.5, "probability:b": 0.5, "probability:c": 0.0}
    assert largest_difference([answer], [answer | change], CLASSES, 1e-5) == difference


def test_missing_answers_and_wholly_blank_ones_never_agree():
    blank = {"prediction": None, "confidence": None}
    assert largest_difference([blank], [blank], CLASSES, 1e-5) == largest_difference([blank], [], CLASSES, 1) == np.inf
