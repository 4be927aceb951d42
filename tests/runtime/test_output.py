import csv
import io

import numpy as np
import pytest

from modelbuilder.runtime.output import CsvWriter, guarded, output_columns, output_names
from modelbuilder.runtime.schema import Schema

NUMBERS = Schema("regression", "price", None, [], [])
CLASSES = Schema("classification", "topic", ["-1", "=x"], [], [])


@pytest.mark.parametrize(
    "cell", ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", " =1", "-1+cmd|' /C calc'!A0", "＝1", "-x"]
)
def test_formulas_stay_text(cell):
    assert guarded(cell) == f"'{cell}"


@pytest.mark.parametrize("cell", ["-1", "-1,5", "-3e-2", "+4%", "-$1,200.50", "-1 234,5 €", "-5 kr", "-", "", "a=b"])
def test_numbers_and_plain_text_are_left_alone(cell):
    assert guarded(cell) == cell


def test_an_input_with_an_outputs_name_steps_aside():
    names = output_names(["prediction", "prediction (input)", "confidence"], NUMBERS)
    assert names == ["prediction (input) (input)", "prediction (input)", "confidence", "prediction", "lower", "upper"]


def test_a_file_of_predictions():
    outputs = {
        "prediction": np.array(["-1", "=x"], object),
        "confidence": np.array([0.7, 0.9], np.float32),
        "probabilities": np.array([[0.7, 0.3], [0.1, 0.9]], np.float32),
    }
    file = io.StringIO(newline="")
    writer = CsvWriter(file, output_names(["=name", "n"], CLASSES, probabilities=True))
    writer.write(
        [['a,"b"\nc', "@x"], np.array([-1e9 - 0.25, np.nan]), *output_columns(outputs, CLASSES, True).values()]
    )
    assert list(csv.reader(io.StringIO(file.getvalue(), newline=""))) == [
        ["'=name", "n", "prediction", "confidence", "probability:-1", "probability:=x"],
        ['a,"b"\nc', "-1000000000.25", "-1", "0.7", "0.7", "0.3"],
        ["'@x", "", "'=x", "0.9", "0.1", "0.9"],
    ]
