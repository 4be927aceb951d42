"""Ways to call the product and to read what it writes, as a user would."""

import csv
import html
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

from tests.cli.command import finish, start
from tests.fixtures.made_up import write_training_data

FORMAT_1 = Path(__file__).resolve().parents[1] / "fixtures" / "format-1"


def printed(*words, status=0):
    """Return what a command prints, without its progress."""
    return finish(start(*words), status)[0]


def python(*words, folder="."):
    done = subprocess.run([sys.executable, *words], cwd=folder, capture_output=True, encoding="utf-8", timeout=240)
    assert done.returncode == 0, done.stderr
    return done.stdout


def released_project(scenario, *, with_data=True):
    """Copy a project of format 1 into the current folder, and return its name."""
    if with_data:
        write_training_data(Path(), scenario)
    return Path(shutil.copy(FORMAT_1 / f"{scenario}.mbproj", ".")).name


def write_rows(name, rows, delimiter=",", encoding="utf-8"):
    rows = list(rows)
    with Path(name).open("w", encoding=encoding, newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), delimiter=delimiter)
        writer.writeheader()
        writer.writerows(rows)
    return name


def new_rows(scenario):
    """Write rows without labels. One is blank, and one holds values that cannot be read or were never seen."""
    records = json.loads((FORMAT_1 / f"{scenario}.json").read_bytes())["records"]
    return write_rows("new.csv", [{"note": f"row {at}", **row} for at, row in enumerate(records)], delimiter=";")


def scored_file(name):
    """Return a CSV file's rows. Long numbers are the model's, and become floats; all else stays as it is written."""
    rows = csv.reader(text_of(name).splitlines())
    return [[float(cell) if re.fullmatch(r"\d+\.\d{3,}(e-\d+)?", cell) else cell for cell in row] for row in rows]


def text_of(name):
    return Path(name).read_text(encoding="utf-8")


def report_text(name):
    """Return a report's words, a line for each block and table row, and the words and tick labels of its charts."""
    page = re.sub(r"<style>.*?</style>", "", text_of(name), flags=re.DOTALL)
    page = re.sub(r"\s+", " ", page)
    page = re.sub(r"</(td|th|dt|text)>", " | ", page)
    page = re.sub(r"</(p|h\d|tr|li|div|title|caption|figcaption|svg)>", "\n", page)
    page = html.unescape(re.sub(r"<[^>]*>", "", page.replace("</span>", " ")))
    page = re.sub(r"(Model report ·) .*", r"\1 (today)", page)
    return "\n".join(filter(None, (" ".join(line.split()).strip("| ") for line in page.splitlines())))
