"""A mistake is refused with its place, and with what was probably meant."""

import random

import pytest

from modelbuilder.formulas.parser import Mistake, parse
from modelbuilder.runtime.formulas.formula import Formula
from tests.formulas import libreoffice
from tests.support import found, refused

KINDS = {"total rooms": "number", "households": "number", "kind": "text", "sent": "date", "Q1": "number"}


@pytest.mark.parametrize(
    ("text", "marked", "words"),
    [
        (
            "=2 / [total roms]",
            "[total roms]",
            "at character 6, but the data has none of that name. The nearest is [total rooms].",
        ),
        ("RUOND([Q1])", "RUOND", "The nearest is ROUND."),
        ('__import__("os")', "__import__", "not one of the functions"),
        ("1 + housholds", "housholds", "as in [households]"),
        ("1 + Total Rooms / 2", "Total Rooms", "as in [total rooms]"),
        ("[kind] = Rush", "Rush", "a text in double quotes"),
        ("Q1 * 2", "Q1", "bare name"),
        ("$B$2 * 2", "$B$2", "Name the column instead, as in [households]"),
        ("SUM(A2:A9)", "A2:A9", "as in [total rooms]"),
        ("PI * 2", "PI", "Write PI()."),
        ("2 * ln[Q1]", "ln[Q1]", "Write LN(number)."),
        ("1 + ", "+", "Add a value."),
        ("", "", "Add a value."),
        ("ABS([Q1]", "]", "Add a closing bracket."),
        ("ABS(1))", ")", "each ) has its ("),
        ("[Q1] != 1", "!", "<>"),
        ("[Q1] == 1", "=", "Compare with one of"),
        ("[Q1] > 1 and [Q1] < 3", "and", "AND(first, second)"),
        ("0 < [Q1] <= 5", "<=", "AND([size] > 0, [size] < 5)"),
        ("[sent] >= 2024-01-31", "2024-01-31", "DATE(2024, 1, 31)"),
        ("1/31/2024 < [sent] + 1", "1/31/2024", "DATE(2024, 1, 31)"),
        ('[kind] IN ("a", "b")', "IN", "OR([size] = 1, [size] = 2)"),
        ("[Q1] > $5", "$", "without its currency"),
        ("IFNA([Q1], 0)", "IFNA", "The nearest is IFERROR."),
        ("[Q1] > 1,000", ",", "thousands"),
        ("[kind] = 'Rush'", "'", "double quotes"),
        ('[kind] = "Rush', '"', "Close the text"),
        ("[Q1] [Q1]", "[Q1]", "missing operator"),
        ("1e999", "1e999", "smaller"),
        ("[@[total rooms]:[households]] + 1", "[@[total rooms]:[households]]", "several columns"),
        ("MID([kind], 2)", "MID", "MID(text, position, count)"),
        ("IFS([Q1] > 1, 2, 3)", "IFS", "3 arguments"),
        ('[sent] > "03/04/2024"', '"03/04/2024"', "DATE(2024, 1, 31)"),
        ('"n/a" = [Q1]', '"n/a"', "ISBLANK"),
        ('TEXT([sent], "JJJJ")', '"JJJJ"', "yyyy-mm-dd"),
        ('DATEDIF([sent], [sent], "W")', '"W"', "The unit is"),
        ("[Q1] / SUM([Q1])", "SUM", "whole column"),
        ("[Q1] - average([Q1] * 2)", "average", "whole column"),
        ("MAX(Sales[Q1], Sales[households])", "MAX", "whole column"),
        ('COUNTIF([kind], "a")', "COUNTIF", "whole column"),
        ("VLOOKUP([kind], 1, 2)", "VLOOKUP", "Join"),
        ("TODAY() - [sent]", "TODAY", "each row's own date"),
        ("RAND() < 0.5", "RAND", "another in scoring"),
        pytest.param("-" * 101 + "1", "-" * 101 + "1", "100 operations deep", id="deep"),
        pytest.param("1" * 8193, "1" * 8193, "8,192 characters", id="long"),
    ],
)
def test_a_mistake_is_pointed_at(text, marked, words):
    with pytest.raises(Mistake) as raised:
        parse(text, KINDS, "result")
    said = found(raised.value.diagnostics, "formula-invalid")
    assert text[raised.value.start : raised.value.end] == marked
    assert words in f"{said.message} {said.help}"


def test_a_filter_must_be_a_condition():
    with refused("formula-invalid") as caught:
        parse('[kind] & "x"', KINDS)
    assert caught[0].message == "The filter does not give true or false."


def test_the_deepest_formula_can_be_stored_and_worked_out():
    stored = Formula.from_dict(parse("(" * 3000 + "-" * 100 + "1" + ")" * 3000, KINDS).to_dict())
    assert stored.evaluate({}, 1).numbers().tolist() == [1]


def test_a_slip_of_the_keys_gives_a_formula_or_a_mistake():
    chance, refusals = random.Random(0), 0
    for text in libreoffice.random_formulas(400, 0):
        place = chance.randrange(len(text))
        slipped = text[:place] + chance.choice(["", *"[]()\"',;@:#%“ .!"]) + text[place + chance.randrange(2) :]
        try:
            Formula.from_dict(parse(slipped, libreoffice.KINDS, "result").to_dict())
        except Mistake as mistake:
            refusals += 1
            assert 0 <= mistake.start <= mistake.end <= len(slipped), slipped
    assert 100 < refusals < 400
