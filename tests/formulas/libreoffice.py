"""Compares seeded random formulas with LibreOffice. `python -m tests.formulas.libreoffice COUNT SEED` runs many."""

import datetime
import math
import random
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import openpyxl

from modelbuilder.formulas.parser import parse
from modelbuilder.runtime.formulas.values import BLANK, TEXT

ROWS = 12
KINDS = {"a": "number", "b": "number", "i": "number", "s": "text", "t": "text", "d": "date", "e": "date"}
WORDS = ["Rush", "rush", "plain", "Café", "cafe", "  two  words ", "a-b-c", "north east", "x", "Zoë", "o'neil", "b2b"]


def _templates(text):
    return [each.strip() for line in text.strip().splitlines() for each in line.split(" | ")]


# n is any number, k a small whole one, p a position, s a text, d a date and c a condition. Each stays clear of the
# differences that docs/formulas.md lists: for example, no date is blank, and no truth is compared or written as text.
TEMPLATES = {
    "n": _templates("""
        {n}+{n} | {n}-{n} | {n}*{n} | {n}/{n} | ({n}+{n})*{n} | -{n} | ({n})% | -[a]^2 | ({n})^{p} | 2^-{p}^2
        ABS({n}) | SIGN({n}) | ROUND({n},{k}) | ROUNDUP({n},{k}) | ROUNDDOWN({n},{k}) | TRUNC({n}) | INT({n})
        CEILING({n},{p}) | FLOOR({n},0.25) | MROUND(ABS({n}),{p}) | MOD({n},{k}) | MOD([a],[b]) | QUOTIENT({n},{k})
        POWER({n},{p}) | SQRT({n}) | EXP({k}) | LN({n}) | LOG({n},{p}+1) | LOG10({n}) | PI()*{n} | SIN([a])
        COS(RADIANS([b])) | SUM({n},[a],[s]) | PRODUCT({n},[b]) | AVERAGE([a],[b]) | AVERAGE({n},[b],[t])
        MEDIAN({n},[a],[b]) | MIN({n},[a]) | MAX({n},[b],[s]) | COUNT([a],[s],[d]) | COUNTA([a],[s]) | ({c})*{n}
        IF({c},{n},{n}) | IFS({c},{n},{c},{n}) | SWITCH({k},1,{n},2,{n},{n}) | CHOOSE({p},{n},{n},{n})
        IFERROR({n},{n}) | IF({c},{n},NA()) | LEN({s}) | SEARCH(LEFT({s}&"r"),{s}) | SEARCH("u*h",{s})
        SEARCH("?e",{s},{p})
        FIND("a",{s}) | VALUE(ROUND([a],2)&"") | "12"+{n} | YEAR({d}) | MONTH({d}) | DAY({d}) | HOUR([e]) | MINUTE([e])
        SECOND([e]) | WEEKDAY({d}) | WEEKDAY({d},2) | WEEKDAY({d},3) | WEEKDAY({d},15) | ISOWEEKNUM({d})
        WEEKNUM(DATE(YEAR({d}),{p},{p})) | WEEKNUM({d},21) | DAYS(INT({d}),INT({d})) | ({d})-({d})
        DATEDIF({d},{d},"Y") | DATEDIF({d},{d},"M") | DATEDIF({d},{d},"d") | DATEDIF({d},{d},"YM")
        NETWORKDAYS({d},{d}) | YEARFRAC({d},{d}) | YEARFRAC({d},{d},1) | YEARFRAC({d},{d},3) | YEARFRAC({d},{d},4)
        TIME({p},{p}*20,{p}) | TIMEVALUE(TEXT([e],"hh:mm:ss")) | TAN([a]) | ASIN([b]/9) | ACOS([b]/9) | ATAN({n})
        ATAN2([a],{p}) | DEGREES({n}) | CEILING.MATH({n},{k}) | FLOOR.MATH({n},{k}) | FLOOR.MATH({n})
    """),
    "s": _templates("""
        {s}&{s} | {s}&ROUND([a]/7,{p}) | [i]&[b] | LEFT({s},{p}) | LEFT({s}) | RIGHT({s},{p}) | MID({s},{p},{p})
        LOWER({s}) | UPPER({s}) | PROPER({s}) | TRIM({s}) | SUBSTITUTE({s},"a",{s}) | SUBSTITUTE({s},"-","",{p})
        REPLACE({s},{p},{p},{s}) | REPT({s},{p}) | CONCAT({s},[i]) | CONCATENATE({s},{s}) | CHAR(64+{p})
        TEXTJOIN("-",TRUE,{s},[t]) | TEXTJOIN(", ",FALSE,[s],{s}) | IF({c},{s},{s}) | IFERROR({s},"none")
        SWITCH({s}&"","rush","R","x","X",{s}) | TEXT([a],"0.00") | TEXT([b]*1000,"#,##0") | TEXT([a],"0.0%")
        TEXT({k},"000") | TEXT([b],"$0.0#") | TEXT({d},"yyyy-mm-dd") | TEXT({d},"ddd d mmm yy")
        TEXT({d},"dddd, mmmm") | TEXT([e],"hh:mm:ss") | TEXT([e],"h:mm AM/PM") | CLEAN({s}&CHAR(9))
    """),
    "d": _templates("""
        {d}+{k} | {d}-30*{p} | DATE(2019+{k},{k}*3,{k}*11) | EDATE({d},{k}) | EOMONTH({d},{k}) | WORKDAY([d],{k}*3)
        MAX({d},{d}) | INT({d}) | IF({c},{d},{d}) | DATEVALUE(TEXT({d},"yyyy-mm-dd"))
    """),
    "c": _templates("""
        {n}>{n} | {n}<={n} | {n}={n} | {n}<>{n} | {s}={s} | {s}<>{s} | [s]<[t] | [t]>="north" | {d}<{d} | [a]=""
        [s]=0 | [s]>[a] | [a]*0.1*3=[a]*0.3 | AND({c},{c}) | OR({c},{c},[a]) | XOR({c},{c}) | NOT({c}) | ISBLANK([a])
        ISBLANK([s]) | ISNUMBER([b]) | ISNUMBER(SEARCH("r",{s})) | ISTEXT([t]) | ISERROR({n}) | ISEVEN({k})
        ISODD([a]+0) | EXACT({s},{s})
    """),
}
LEAVES = {
    "n": ["[a]", "[b]", "[i]", "[a]", "[b]", "2", "0.5", "2.675", "100", "0"],
    "k": ["[i]", "[i]", "0", "1", "2", "-1"],
    "p": ["1", "2", "3", "(ABS([i])+1)"],
    "s": ["[s]", "[t]", "[s]", '"rush"', '"a"', '"say ""hi"""'],
    "d": ["[d]", "[e]", "[d]", "DATE(2020,2,29)"],
    "c": ["[a]>0", "[i]=1", '[s]="RUSH"', "[d]<[e]"],
}


def random_formula(chance, kind, depth, template=None):
    if not template and (kind not in TEMPLATES or chance.random() >= depth * 0.45):
        return chance.choice(LEAVES[kind])
    template = template or chance.choice(TEMPLATES[kind])
    return re.sub(r"\{(\w)\}", lambda slot: random_formula(chance, slot[1], depth - 1), template)


def random_formulas(count, seed):
    """Return formulas that start from each template in turn."""
    chance = random.Random(seed)
    starts = [(kind, template) for kind, templates in TEMPLATES.items() for template in templates]
    return [random_formula(chance, kind, 3, template) for kind, template in (starts * count)[:count]]


def random_cells(seed):
    chance = random.Random(seed)

    def day():
        first = datetime.datetime(chance.randint(2016, 2024), chance.choice([1, 1, 2, 3, 3, 7, 12]), 1)
        return first + datetime.timedelta(chance.choice([-1, -1, 0, 29, chance.randint(0, 27)]))

    makers = {
        "a": lambda: chance.choice([None, 0, chance.randint(-20, 20) / 2, *[round(chance.gauss(5, 20), 3)] * 3]),
        "b": lambda: chance.choice([None, 1.005, chance.randint(-5, 50), *[round(chance.uniform(-2, 9), 2)] * 3]),
        "i": lambda: chance.randint(-3, 4),
        "s": lambda: chance.choice([None, *WORDS]),
        "t": lambda: chance.choice([None, *WORDS]),
        "d": day,
        "e": lambda: day() + datetime.timedelta(seconds=chance.randrange(86_400)),
    }
    return {name: [make() for _ in range(ROWS)] for name, make in makers.items()}


def by_libreoffice(formulas, cells, folder):
    """Return each formula's results, with None for an error."""
    book = openpyxl.Workbook()
    for column in cells.values():
        book.active.append(column)
    letters = [openpyxl.utils.get_column_letter(place + 1) for place in range(ROWS)]
    for formula in formulas:
        formula = re.sub(r"\b(IFS|SWITCH|CONCAT|TEXTJOIN|XOR|DAYS|ISOWEEKNUM|\w+\.MATH)\(", r"_xlfn.\g<0>", formula)
        places = re.sub(r"\[(\w)\]", lambda name: f"{{0}}{list(cells).index(name[1]) + 1}", formula)
        book.active.append([f"={places.format(letter)}" for letter in letters])
    book.save(folder / "formulas.xlsx")
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", "xlsx", "--outdir", "out", "formulas.xlsx"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True, timeout=280)
    sheet = openpyxl.load_workbook(folder / "out" / "formulas.xlsx", data_only=True).active
    rows = sheet.iter_rows(min_row=len(cells) + 1, max_row=len(cells) + len(formulas), max_col=ROWS)
    return [[None if cell.data_type == "e" else "" if cell.value is None else cell.value for cell in r] for r in rows]


def by_us(formula, cells):
    columns = {
        name: np.array(column, float) if KINDS[name] == "number" else [str(cell or "") for cell in column]
        for name, column in cells.items()
    }
    values = parse(formula, KINDS, "result").evaluate(columns, ROWS).values
    for value_type, number in zip(*np.broadcast_arrays(values.types, values.numbers, np.zeros(ROWS))[:2], strict=True):
        if value_type == BLANK or math.isnan(number):
            yield "" if value_type == BLANK else None
        else:
            yield values.texts[int(number)] if value_type == TEXT else float(number)


def agree(ours, theirs):
    if isinstance(ours, float) and isinstance(theirs, int | float):
        return math.isclose(ours, theirs, rel_tol=1e-9, abs_tol=1e-10)
    return ours == theirs or (ours == "" and theirs == 0)  # A sheet shows a blank result as 0.


def differences(count, seed, folder):
    """Return the formula, the row's cells and both results, for the first row of each formula that differs."""
    formulas, cells, found = random_formulas(count, seed), random_cells(seed), []
    for formula, theirs in zip(formulas, by_libreoffice(formulas, cells, folder), strict=True):
        for row, results in enumerate(zip(by_us(formula, cells), theirs, strict=True)):
            if not agree(*results):
                found.append(
                    (formula, {name: str(cells[name][row]) for name in cells if f"[{name}]" in formula}, results)
                )
                break
    return found


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        differing = differences(int(sys.argv[1]), int(sys.argv[2]), Path(scratch))
    print(*sorted(differing, key=lambda each: len(each[0])), f"{len(differing)} of {sys.argv[1]} differ", sep="\n")
