"""Testing, scoring, comparing and looking at a model that answers questions."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import modelbuilder
from modelbuilder.analysis.evaluated import open_evaluated
from modelbuilder.analysis.report import render_report
from modelbuilder.engine.stored_run import open_run
from modelbuilder.jobs import analysis, scoring, updating
from modelbuilder.project.source import Source
from modelbuilder.project.store import ProjectStore
from modelbuilder.tasks.answers.judging import asked_in, labels_of
from modelbuilder.tasks.answers.matching import answer_f1
from modelbuilder.tasks.answers.task import AnswersTask
from modelbuilder.tasks.texts import files, labelled
from modelbuilder.tasks.texts.comparing import fair_rows_for
from modelbuilder.tasks.texts.final_test import TextTest
from modelbuilder.trainers.ragged import Ragged
from tests.answers.test_reading import NAMED, flattened, squad
from tests.cli.command import write_table
from tests.contract.samples.question_answering import HEADER, deliveries
from tests.project import conftest as project
from tests.support import found, refused

job = project.job
NEW = deliveries(15, first=500)
MORE = [*deliveries(6, first=30), [deliveries()[1][0], "Which town?", deliveries()[1][2]]]
TRAINED = deliveries() + MORE


@pytest.fixture(scope="module")
def parcels(tmp_path_factory):
    """Two runs. The second has six more notes, one more question on an old one, and a test file with three old rows."""
    folder = tmp_path_factory.mktemp("parcels")
    data, test = write_table(folder / "a.csv", deliveries()), write_table(folder / "b.csv", NEW + deliveries()[1:4])
    more = write_table(folder / "c.csv", MORE)
    plan = {"trainers": "answer-ranker", "max_trials": 1, "time": 200}
    return modelbuilder.train(data, out=folder / "p.mbproj", **NAMED, **plan).train(test=test, append=more)


def score(job, parcels, path):
    result = scoring.score_file(job, parcels.path, Source(path=str(path)), path.with_suffix(".out.csv"))
    return result, pd.read_csv(result.out, keep_default_na=False, skip_blank_lines=False)


def test_the_test_score_is_that_of_the_predictions_for_its_new_rows(parcels):
    said = parcels.predict(pd.DataFrame(NEW[1:], columns=HEADER))["prediction"].fillna("")
    expected = sum(answer_f1(each, [row[2]]) for each, row in zip(said, NEW[1:], strict=True)) / 45
    assert parcels.model.test_score == pytest.approx(expected) and 0 < expected < 1
    assert found(parcels.runs[-1].findings, "rows-seen-in-training").rows == [47, 48, 49]


def test_a_test_that_runs_out_of_time_scores_a_sample(parcels, tmp_path, monkeypatch):
    monkeypatch.setattr(files, "CHARACTERS_IN_STEP", 100)
    with ProjectStore.open(parcels.path) as store:
        run = open_run(store)
        test = TextTest.of_file(AnswersTask(), run.record, Source(path=str(write_table(tmp_path / "t.csv", NEW))))
        run.record.settings, test.seconds = run.record.settings.patched({"training": {"max_trials": None}}), 0
        assert found(test.judge(run)[1], "test-sampled").count == 30
        with refused("setting-invalid") as caught:
            bare = write_table(tmp_path / "bare.csv", [row[:2] for row in NEW])
            TextTest.of_file(AnswersTask(), run.record, Source(path=str(bare)))
    assert '"reply"' in caught[0].help


def test_a_labelled_file_keeps_every_row_and_gets_a_score(job, parcels, tmp_path, monkeypatch):
    monkeypatch.setattr(files, "ROWS_IN_BATCH", 7)
    odd = [
        [f" \r\n{NEW[1][0]}", "When does it arrive then?", ""],
        ["", "", ""],
        ["A note.", "Who?", "Bob"],
        deliveries()[1],
    ]
    result, out = score(job, parcels, write_table(tmp_path / "new.csv", [HEADER, *odd, *NEW[1:]]))
    assert (result.rows, result.labelled.rows) == (49, 45)
    assert result.labelled.score == pytest.approx(parcels.model.test_score)
    rows = [
        found(job.diagnostics, code).rows
        for code in ("label-missing", "answer-not-in-passage", "rows-seen-in-training")
    ]
    assert rows == [[2], [4], [5]] and found(job.diagnostics, "text-empty").rows == [3] and result.unscored == 1
    assert odd[0][0][int(out["start"][0]) : int(out["end"][0])] == out["prediction"][0] == NEW[2][2]
    assert out["prediction"][1] == ""


def test_a_long_file_is_judged_on_a_sample(job, parcels, tmp_path, monkeypatch):
    monkeypatch.setattr(labelled, "MOST_ROWS", 30)
    result, _ = score(job, parcels, write_table(tmp_path / "new.csv", NEW))
    assert result.rows == 45 and 10 < result.labelled.rows <= 30 and "a sample of" in result.labelled.words


@pytest.mark.parametrize("records", [squad(NEW), flattened(squad(NEW))], ids=["nested", "flat"])
def test_a_squad_file_is_scored_whatever_the_training_columns_were_called(job, parcels, tmp_path, records):
    (path := tmp_path / "dev.json").write_text(json.dumps(records))
    result, out = score(job, parcels, path)
    assert list(out["question"]) == [row[1] for row in NEW[1:]]
    assert result.labelled.score == pytest.approx(parcels.model.test_score)


def test_two_runs_are_compared_on_a_file_or_on_the_passages_that_were_added(job, parcels):
    on_a_file = updating.compare(job, parcels.path, source=Source(path=str(parcels.path.with_name("b.csv"))))
    assert (on_a_file.rows, on_a_file.scores[1].score) == (45, pytest.approx(parcels.model.test_score))
    assert updating.compare(job, parcels.path).rows == 18
    first, second = (open_evaluated(parcels.path, run) for run in (1, 2))
    assert len(fair_rows_for(first, first, None, print).sides[0].predicted) == 90
    with refused("runs-not-comparable"):
        fair_rows_for(second, first, None, print)


def test_a_project_holds_no_passage_or_question_and_its_views_do_without(job, parcels, tmp_path):
    held = (path := Path(shutil.copy(parcels.path, tmp_path))).read_bytes()
    assert b"Oslo" in held and not [words for words in (b"is packed.", b"It weighs", b"does it") if words in held]
    shown = analysis.view(job, path, "examples")
    assert len(shown.table.rows) == 100 and not shown.texts and found(shown.diagnostics, "data-missing")
    assert [field.value for field in analysis.form(job, path).fields] == ["", ""]
    assert open_evaluated(path).rows_per_second("trial-1") is None
    assert open_evaluated(parcels.path).rows_per_second("trial-1") > 0


def test_the_baseline_scores_as_its_sentence_does():
    passage, spans = "It is red. The big gate is at Mill Lane, by the lane.", Ragged.of([np.array([[30, 39]])])
    (asked,) = asked_in(labels_of([passage], ["Where is the gate?"], spans))
    assert answer_f1(asked.guess, asked.accepted) == answer_f1(passage[11:], ["Mill Lane"]) == 0.4


def test_the_views_agree_with_the_score(job, parcels):
    outcomes = analysis.view(job, path := parcels.path, "answers")
    counts = {row[0]: row[1] for row in outcomes.table.rows}
    evaluated = open_evaluated(path)
    exact = evaluated.target.evaluate(evaluated.predicted, evaluated.truth, "exact-answer").value
    assert sum(counts.values()) == 109 and counts["Right"] == round(109 * exact)
    shown = analysis.view(job, path, "examples")
    wrong = analysis.view(job, path, "examples", shown.choice.options.index("Wrong")).texts
    assert len(wrong) == counts["Wrong"] > 0
    for each in wrong:
        marked = {span.outcome: each.text[span.start : span.end] for span in each.spans}
        assert [each.text, each.title, marked["missed"]] in TRAINED and marked["false"]
        assert each.row > 91 or each.text == deliveries()[each.row - 1][0]
    bands = analysis.view(job, path, "confidence").table
    assert [len(analysis.rows(job, path, each).table.rows) for each in bands.selections] == [
        row[1] for row in bands.rows
    ]


def test_try_it_marks_the_answer(job, parcels):
    cells = {field.name: field.value for field in analysis.form(job, parcels.path, 3).fields}
    assert list(cells.values()) in [row[:2] for row in TRAINED]
    note, question, day = f"  🎉 {NEW[2][0]}", *NEW[2][1:]
    answer = analysis.answer(job, parcels.path, {"note": note, "asked": question})
    assert note[answer.spans[0].start : answer.spans[0].end] == answer.prediction == day
    assert "needs a passage" in analysis.answer(job, parcels.path, {"note": note, "asked": " "}).detail


def test_the_report_quotes_no_text(job, parcels):
    page = render_report(job, open_evaluated(parcels.path))
    assert "partly right" in page and not [word for word in ("Parcel", "Oslo", "kilos") if word in page]
