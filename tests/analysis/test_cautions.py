"""Scoring says when it is out of its depth: for a file, for a frame, and in try-it."""

import numpy as np
import pandas as pd
import pytest

import modelbuilder
from modelbuilder.jobs import analysis
from modelbuilder.jobs.scoring import score_file
from modelbuilder.project.source import Source
from modelbuilder.runtime.unfamiliar import UnfamiliarCells
from modelbuilder.tasks.table.cautions import worded
from modelbuilder.tasks.table.seen_rows import SeenRows
from tests.analysis.trained import customers, homes, tickets
from tests.cli.command import write_table
from tests.engine.tables import examples_of, saved
from tests.support import found


@pytest.fixture
def findings(job, tmp_path):
    def score(path, rows):
        job.diagnostics.clear()
        source = Source(path=str(write_table(tmp_path / "new.csv", rows, ";")))
        score_file(job, path, source, tmp_path / "out.csv", force=True)
        return job.diagnostics

    return score


def test_a_file_names_each_unfamiliar_cell_once(findings, project):
    rows = homes(8, seed=5)
    rows[1][0], rows[2][1], rows[3][2], rows[4][1], rows[5][3] = "Oslo", "12500", "", "lots", "2090-01-01"
    given = findings(project("homes"), rows)
    assert sorted((each.code, each.column, each.rows) for each in given) == [
        ("input-unfamiliar", "area", [3]),
        ("input-unfamiliar", "city", [2]),
        ("input-unfamiliar", "noise", [4]),
        ("input-unfamiliar", "sold", [6]),
        ("value-unreadable", "area", [5]),
    ]
    assert '"12500"' in found([each for each in given if each.column == "area"], "input-unfamiliar").message
    text = found(findings(project("tickets"), [["message"], ["Hvor er pakken min?"]]), "input-unfamiliar")
    assert text.rows == [2] and "hardly a word" in text.message


def test_many_columns_share_one_card():
    card = found([worded(UnfamiliarCells("blank", [*"abcdefg"], "", [2, 3], 2))], "input-unfamiliar")
    assert card.message.startswith("7 columns have blanks") and (card.column, card.rows) == ("a", [2, 3])


@pytest.mark.parametrize("table", [homes, customers, tickets])
def test_ordinary_rows_raise_no_alarm(findings, project, table):
    assert findings(project(table.__name__), [row[:-1] for row in table(3000, seed=31)]) == []


def test_training_rows_are_known_without_their_label_from_one_row_up(findings, project):
    path, (names, *known), new = project("homes"), homes(), homes(300, seed=6)[1:]
    assert found(findings(path, [names[:-1], known[7][:-1]]), "rows-seen-in-training").rows == [2]
    to_predict = [[*row[:-1], ""] for row in (*new[:100], known[3], *new[100:])]
    assert found(findings(path, [names, *to_predict]), "rows-seen-in-training").rows == [102]


def test_rows_that_coarse_columns_make_alike_are_not_called_seen(tmp_path):
    def table(rows, seed):
        random = np.random.default_rng(seed)
        return {name: random.integers(10, 40, rows).astype(float) for name in "abcy"}

    for rows in (40, 3000):
        examples, new = examples_of(saved(tmp_path / "data.csv", table(rows, 0))), table(20_000, 1)
        seen, rules = SeenRows.of(examples, np.arange(rows)), [column.rule for column in examples.inputs]
        matching = seen.input_matches(rules, new).sum()
        assert matching > 10 and not seen.inputs_beyond_chance(matching, 20_000)
        assert seen.inputs_beyond_chance(seen.input_matches(rules, table(rows, 0)).sum(), rows)


def test_a_frame_gets_the_same_findings(project):
    opened, (names, *rows) = modelbuilder.load(project("customers")), customers()
    opened.predict(pd.DataFrame([[9000, "monthly", 0.5, "no"], [12, "weekly", 0.25, "left"], *rows[:5]], columns=names))
    assert [(each.code, each.column, each.rows) for each in opened.diagnostics] == [
        ("input-unfamiliar", "tenure", [2]),
        ("input-unfamiliar", "plan", [3]),
        ("label-unknown", "churn", [3]),
        ("rows-seen-in-training", None, [4, 5, 6, 7, 8]),
    ]
    assert found(opened.diagnostics, "label-unknown") and found(opened.diagnostics, "rows-seen-in-training")


def test_try_it_cautions_for_an_unfamiliar_row_and_for_a_training_row(job, project):
    path, (names, row, *_) = project("homes"), homes()
    cells = dict(zip(names[:-1], row, strict=False))
    assert "trained on this very row" in analysis.answer(job, path, cells).caution
    assert analysis.answer(job, path, cells | {"area": "201"}).caution == ""
    assert analysis.answer(job, path, cells | {"city": "Oslo"}).caution.startswith('Trust this less: "city" is')
