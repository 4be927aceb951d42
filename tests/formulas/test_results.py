"""What formulas give, above all where Excel and LibreOffice differ or a model needs something else."""

import json
import math

import numpy as np
import pytest

from modelbuilder.formulas.parser import parse
from modelbuilder.runtime.formulas import texts
from modelbuilder.runtime.formulas.formula import CALLABLE, DEEPEST, Formula
from modelbuilder.runtime.formulas.values import Coded, FormulaError
from tests.formulas.libreoffice import KINDS, ROWS, random_cells, random_formulas

COLUMNS = {
    "Sales Amount": ("number", np.array([-10.5, math.nan, 4])),
    "q2": ("number", np.array([1.0, math.nan, math.nan])),
    "q3": ("number", np.array([2.0, 3, 5])),
    "kind": ("text", ["Rush", "", "Café"]),
    "code": ("text", ["12", "true", "x"]),
    "member": ("text", ["yes", "No", ""]),
    "sent": ("date", ["2024-01-31T23:00:00", "", "2024-03-01"]),
    "at": ("time", ["1970-01-01T06:00:00", "", "1970-01-01T18:00:00"]),
    "weight [kg]": ("number", np.ones(3)),
    "#'s": ("number", np.ones(3)),
}
VALUES = {name: values for name, (_, values) in COLUMNS.items()}


def parsed(text, name="result"):
    return parse(text, {name: kind for name, (kind, _) in COLUMNS.items()}, name)


def plain(result):
    values = result.parsed()
    return values if isinstance(values, list) else ["" if math.isnan(each) else each for each in values.tolist()]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        # Where LibreOffice rounds the other way.
        ("MROUND(100 * 1.005, 1)", [101] * 3),
        ("ROUNDDOWN(MOD(-21.213, 2), 4)", [0.7869] * 3),
        # How it may be written.
        ("=ROUND([@[Sales Amount]], 0)", [-11, 0, 4]),
        (" = +round( Orders[@[sales  amount]] ;0)", [-11, 0, 4]),
        ("Orders[[#This Row],[q3]] + [@q3]", [4, 6, 10]),
        ("[weight '[kg']] + [weight [kg]] + [@[weight '[kg']]] + ['#''s] + [#'s]", 5),
        ("MAX(1,5; 0.5) + ,5", 2),
        ("[q3] * 1,5", [3, 4.5, 7.5]),
        ("MAX(1,5)", 5),
        ('“a;b” & „c“ & "“d” ""e"""', 'a;bc“d” "e"'),
        ("6 ÷ 2 × −1\n≤\u00a0−3", "TRUE"),
        ("_xlfn.CONCAT(1,,2)", "12"),
        ("SUM([@[q2]:[q3]])", [3, 3, 5]),
        # Precedence and digits.
        ("-2^2", 4),
        ("-2^2^3", 64),
        ('1+2&3*4="312"', "TRUE"),
        ("2^200%", 4),
        ('(0.1+0.2)&""', "0.3"),
        ('1/3&" "&1e15&" "&1e21&" "&0.00001&" "&-0', "0.333333333333333 1000000000000000 1E+21 0.00001 0"),
        ("0.3-0.1-0.2", 0),
        ("999999999999998=999999999999999", "FALSE"),
        ("ROUND(1.005,2)+INT(4.35*100)", 436.01),
        ("ROUND(1e300,20)", 1e300),
        ("(-8)^(1/3)", -2),
        ("IFERROR(0^0,7)+IFERROR(1e308*10,1)+IFERROR((1/0)^0,1)+IFERROR(1/(1/0),1)", 10),
        # Truths are not numbers.
        ('TRUE&(TRUE=1)&ISNUMBER(TRUE)&(TRUE>"z")&("a">9)&(TRUE+TRUE)', "TRUEFALSEFALSETRUETRUE2"),
        ("IF(FALSE,1)", 0),
        # Blanks.
        ("[q2]*2", [2, 0, 0]),
        ("[q2]", [1, "", ""]),
        ('AND([q2]=0,[q2]="")', ["FALSE", "TRUE", "TRUE"]),
        ("AVERAGE([Sales Amount],[q2])", [-4.75, "", 4]),
        ("COUNTBLANK([q2],[kind])", [0, 2, 1]),
        ('IF(ISBLANK([q2]),"",[q2]*2)', [2, "", ""]),
        ('IF([q3]>2,"many",[q3])', ["2", "many", "many"]),
        # Text.
        ('[kind]="RUSH"', ["TRUE", "FALSE", "FALSE"]),
        ('([kind]="cafe")&([kind]="CAFE\u0301")', ["FALSEFALSE", "FALSEFALSE", "FALSETRUE"]),
        ('AND("é"<"f","e"<"é","_"<"1","a b"<"ab")', "TRUE"),
        ("[code]=12", ["TRUE", "FALSE", "FALSE"]),
        ('[code]="12"', ["TRUE", "FALSE", "FALSE"]),
        ("[code]*2", [24, 2, ""]),
        ('[q3]="3"', ["FALSE", "TRUE", "FALSE"]),
        ("IF([member],1,2)", [1, 2, 2]),
        ('SEARCH("","a")&SEARCH("~*","a*")&SEARCH("B*?D","abcd")', "122"),
        (
            'TEXTBEFORE("a-b-c","-")&TEXTAFTER("a-b-c","-")&TEXTBEFORE("a-b-c","-",-1)&TEXTAFTER("a-b-c","-",-1)',
            "ab-ca-bc",
        ),
        ('TEXT(26,"0.##")&TEXT(-0.001," 0.0")&TEXT("x","0")&TEXT(0.5,"\\%0%")', "26. 0.0x%50%"),
        ('VALUE("$1,200.50")+VALUE("50%")', 1201),
        ('REPT("ab",20000)', ""),
        ('ISERROR(SEARCH("*a*a*a*a*a*a*a*a*b",REPT("a",30000)))', "TRUE"),
        # Dates.
        ("DAYS(DATE(2024,2,1),[sent])", [1, "", -29]),
        ("EDATE([sent],1)", ["2024-02-29", "", "2024-04-01"]),
        ("[sent]+0.5", ["2024-02-01T11:00:00", "", "2024-03-01T12:00:00"]),
        ('IFERROR(YEAR([sent]),0)&TEXT([sent]," yyyy-mm")', ["2024 2024-01", "0", "2024 2024-03"]),
        ('[sent]>="2024-02-01"', ["FALSE", "FALSE", "TRUE"]),
        ('DATE(2024,1,1)&""', "45292"),
        ("DATE(99,14,0)", "2000-01-31"),
        ("[at]*24", [6, "", 18]),
        ('[at]>"12:00"', ["FALSE", "FALSE", "TRUE"]),
        ('DATEVALUE("03/04/2024")', ""),
        ('DATEVALUE("13/04/2024")', "2024-04-13"),
        ("WEEKNUM(DATE(2024,12,31))", 53),
        ('DATEDIF(DATE(2020,1,15),DATE(2024,3,10),"MD")&DATEDIF(DATE(2021,1,15),DATE(2023,3,10),"YD")', "2454"),
    ],
)
def test_a_formula_gives(text, expected):
    stored = Formula.from_dict(json.loads(json.dumps(parsed(text).to_dict())))
    assert plain(stored.evaluate(VALUES, 3)) == (expected if isinstance(expected, list) else [expected] * 3)


def test_a_filter_drops_errors_and_blanks_counted_as_zero_are_told():
    result = parsed("[q3] / [q2] > 1", "").evaluate(VALUES, 3)
    assert (result.holds().tolist(), result.failed.tolist()) == ([True, False, False], [False, True, True])
    assert parsed("[q2] + 1").counts_blank_as_zero(VALUES, 3).tolist() == [False, True, True]
    for careful in ('IF(ISBLANK([q2]), "", [q2] + 1)', "SUM([q2], [q3])", "1 / [q2]"):
        assert not parsed(careful).counts_blank_as_zero(VALUES, 3).any()


def test_a_row_gets_the_same_result_alone_as_among_many():
    """Many rows take shortcuts that few don't, and training must agree with scoring."""
    cells = random_cells(3)
    cells["d"] = [None, *(f"2024-02-{day + 17}" for day in range(1, ROWS))]
    few = {
        name: np.array(column, float)
        if KINDS[name] == "number"
        else np.array([str(each or "") for each in column], object)
        for name, column in cells.items()
    }

    def result(formula, rows):
        values = plain(formula.evaluate({name: column[rows] for name, column in few.items()}, len(rows)))
        return [each if isinstance(each, str) else f"{each:.12g}" for each in values]

    for place, text in enumerate(random_formulas(150, 3)):
        formula = parse(text, KINDS, "result")
        usual, cut = result(formula, np.arange(ROWS)), place % ROWS
        assert result(formula, np.arange(ROWS * 90) % ROWS) == usual * 90, text
        pieces = np.split(np.arange(ROWS), [cut, cut + 1])  # One has a single row, and another may have none.
        assert [each for rows in pieces for each in result(formula, rows)] == usual, text


def test_every_function_takes_any_kind_of_argument():
    odd = [{"column": name, "kind": kind} for name, (kind, _) in COLUMNS.items()][:8]
    odd += [1e308, -1e308, 0, 0.5, "", "*", True, ["NA"]]
    chance = np.random.default_rng(0)
    for name, function in CALLABLE.items():
        for _ in range(12):
            count = chance.integers(function.fewest, min(function.most, function.fewest + 3) + 1)
            tree = [name, *(odd[place] for place in chance.integers(len(odd), size=count))]
            kind = str(chance.choice(["number", "text", "date", "truth"]))
            assert len(Formula.from_dict({"kind": kind, "tree": tree}).evaluate(VALUES, 3).parsed()) == 3, tree


def test_texts_are_worked_on_once_each_and_within_a_limit(monkeypatch):
    monkeypatch.setattr(texts, "MOST_CHARACTERS", 1000)
    many = {"kind": Coded(np.arange(5000) % 3 - 1, ["ab", "cd"])}
    assert parsed("REPT([kind], 200)").evaluate(many, 5000).coded().texts == ["ab" * 200, "cd" * 200]
    with pytest.raises(FormulaError):
        parsed("REPT([kind], 300)").evaluate(many, 5000)


def nested(depth):
    return ["ABS", nested(depth - 1)] if depth else 1


@pytest.mark.parametrize(
    "tree",
    [
        None,
        [],
        ["eval", "1"],
        [["ABS"], 1],
        ["ABS"],
        ["ABS", 1, 2],
        {"column": "a"},
        math.nan,
        10**400,
        nested(DEEPEST + 1),
    ],
    ids=range(10),
)
def test_a_stored_tree_is_checked(tree):
    with pytest.raises(FormulaError):
        Formula.from_dict({"kind": "number", "tree": tree})
