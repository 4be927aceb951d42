"""Scoring, testing and comparing a model that finds entities."""

import json
import re

import numpy as np
import pandas as pd
import pytest

import modelbuilder
from modelbuilder.analysis.evaluated import open_evaluated
from modelbuilder.analysis.report import render_report
from modelbuilder.engine.held_out import Truth
from modelbuilder.engine.stored_run import open_run
from modelbuilder.jobs import scoring
from modelbuilder.project.source import Source
from modelbuilder.project.store import ProjectStore
from modelbuilder.runtime.predictor import load_predictor
from modelbuilder.tasks.entities.known_names import KnownNames
from modelbuilder.tasks.entities.matching import ALONE, FOUND, WRONG_EDGES, WRONG_KIND, by_kind, outcomes
from modelbuilder.tasks.entities.spans import IS_NEW, LOOKED_UP, ragged_spans, true_spans
from tests.cli.command import write_table
from tests.contract.samples.entity_recognition import as_rows, trips
from tests.entities.test_reading import lines
from tests.project import conftest as project
from tests.support import found

job = project.job
OLD, NEW = trips(150), trips(40, first=500)


def as_conll(texts):
    rows = []
    for text, spans in texts:
        tags = {text[start:end]: f"B-{kind}" for start, end, kind in spans}
        rows += [f"{word} {tags.get(word, 'O')}" for word in text.split()] + [""]
    return "\n".join(rows)


@pytest.fixture(scope="module")
def flights(tmp_path_factory):
    """Two runs. The second has a test file in another form than its data."""
    folder = tmp_path_factory.mktemp("flights")
    (test := folder / "test.conll").write_text(as_conll(NEW))
    bad = ["Trip of Zebedee", '[{"start": 0, "end": 900, "label": "who", "text": "Quux"}]']
    data = write_table(folder / "trips.csv", [*as_rows(OLD), bad])
    plan = {"trainers": "tagger", "max_trials": 1, "time": 200}
    return modelbuilder.train(data, out=folder / "p.mbproj", **plan).train(test=test, seed=1)


@pytest.fixture
def run(flights):
    with ProjectStore.open(flights.path) as store:
        yield open_run(store)


def score(job, flights, path, content):
    path.write_text(content, encoding="utf-8", newline="")
    result = scoring.score_file(job, flights.path, Source(path=str(path)), path.with_suffix(".out.csv"))
    return result, pd.read_csv(result.out, keep_default_na=False)


def f1_of(cells, texts):
    said = {(row, *span) for row, cell in enumerate(cells) for span in json.loads(cell)}
    true = {(row, *span) for row, (_, spans) in enumerate(texts) for span in spans}
    return 2 * len(said & true) / (len(said) + len(true))


def test_each_span_gets_its_outcome():
    true = ragged_spans([[(0, 3, 0), (5, 9, 0), (12, 20, 1)], [], [(0, 3, 1)]])
    predicted = ragged_spans([[(0, 3, 0), (5, 9, 1), (12, 14, 1), (15, 20, 1), (20, 22, 1)], [(0, 3, 1)], []])
    of_true, of_predicted = outcomes(true, predicted)
    assert of_true.tolist() == [FOUND, WRONG_KIND, WRONG_EDGES, ALONE]
    assert of_predicted.tolist() == [FOUND, WRONG_KIND, WRONG_EDGES, WRONG_EDGES, ALONE, ALONE]
    assert by_kind(true, predicted, 2).tolist() == [[2, 1, 1], [2, 5, 0]]


def test_the_baseline_looks_up_the_longest_known_name():
    known = KnownNames.of(["New York, York, 北京"], ragged_spans([[(0, 8, 0), (10, 14, 1), (16, 18, 0)]]))
    labels = known.judging_labels(["New York or Yorkshire 在北京"], ragged_spans([[(0, 8, 0), (12, 21, 0)]]))
    assert labels.items.tolist() == [[0, 8, 0, 0], [12, 21, 0, 1], [0, 8, 0, LOOKED_UP], [23, 25, 0, LOOKED_UP]]


def test_a_held_out_name_is_new_unless_a_training_row_marks_it(run):
    first = run.held.positions([0])
    held = run.held.rows[first].tolist()
    known = {text[s:e] for row, (text, spans) in enumerate(OLD) if row not in held for s, e, _ in spans}
    expected = [OLD[row][0][s:e] not in known for row in held for s, e, _ in OLD[row][1]]
    assert true_spans(run.held.labels[first]).items[:, IS_NEW].tolist() == expected and 0.3 < np.mean(expected) < 0.9
    assert f"({run.model().parts['new-recall'].score:.0%} of the names that it never saw" in run.model().headline


def test_a_model_that_only_knows_its_names_is_said_to(run):
    labels = ragged_spans([[(0, 4, 0, 0), (0, 4, 0, LOOKED_UP)]] * 20, width=4)
    assert "in training too" in run.target.evaluate(true_spans(labels), Truth(labels)).headline
    assert not run.target.beats_guessing(true_spans(labels), Truth(labels), 1)
    assert "looking up" in found([run.target.no_better_than_guessing()], "no-better-than-guessing").message


def test_the_test_score_is_that_of_the_predictions(flights):
    expected = f1_of(flights.predict([{"note": text} for text, _ in NEW])["prediction"], NEW)
    assert flights.model.test_score == pytest.approx(expected) and 0.6 < expected < 1


def test_any_form_is_scored_exactly_in_its_own_text(job, flights, tmp_path):
    lead = "  🎉\r\n"
    shifted = [(lead + text, [[s + len(lead), e + len(lead), kind] for s, e, kind in spans]) for text, spans in NEW]
    tasks = [
        {
            "data": {"text": text},
            "annotations": [
                {"result": [{"value": {"start": s + 1, "end": e + 1, "labels": [k.upper()]}} for s, e, k in spans]}
            ],
        }
        for text, spans in shifted
    ]
    result, out = score(job, flights, tmp_path / "studio.json", json.dumps(tasks))
    assert result.labelled.score == pytest.approx(f1_of(out["prediction"], shifted)) and result.labelled.score > 0.6
    for (text, _), row in zip(shifted, out.itertuples(), strict=True):
        assert row.where == "; ".join(text[s:e] for s, e, kind in json.loads(row.prediction) if kind == "where")
    _, out = score(job, flights, tmp_path / "tokens.jsonl", lines({"tokens": text.split()} for text, _ in NEW))
    assert f1_of(out["prediction"], NEW) == pytest.approx(flights.model.test_score)


def test_a_kind_that_the_model_lacks_counts_as_missed(job, flights, tmp_path):
    more = [(text, [[0, 4, "what"], *spans]) for text, spans in NEW]
    result, out = score(job, flights, tmp_path / "more.jsonl", lines({"text": t, "spans": spans} for t, spans in more))
    assert result.labelled.score == pytest.approx(f1_of(out["prediction"], more))
    assert '"what"' in found(job.diagnostics, "label-unknown").message


def test_a_file_of_one_text_is_one_row(job, flights, tmp_path):
    _, out = score(job, flights, tmp_path / "one.jsonl", lines([{"text": NEW[0][0], "spans": NEW[0][1]}]))
    assert out["text"].tolist() == [NEW[0][0]]


def test_the_predictor_of_an_export_takes_the_usual_names_for_the_text(job, flights, run, tmp_path):
    predictor, path = load_predictor(run.bundle(run.model().id)), tmp_path / "plain.csv"
    _, in_app = score(job, flights, path, "id;Content\n" + "".join(f"7;{text}\n" for text, _ in NEW))
    predictor.score_file(path, tmp_path / "exported.csv")
    assert pd.read_csv(tmp_path / "exported.csv")["prediction"].tolist() == in_app["prediction"].tolist()
    assert predictor.predict([{"Text": NEW[0][0]}])[0]["prediction"] == in_app["prediction"][0] != "[]"
    with pytest.raises(ValueError, match="lacks these columns: 'note'"):
        predictor.score_file(write_table(path, [["id", "remark"], [1, "Hello"]]), tmp_path / "none.csv")


def test_two_runs_are_compared_on_a_file(flights, tmp_path):
    compared = flights.compare([1, 2], data=write_table(tmp_path / "new.csv", as_rows(NEW)))
    assert compared["rows"] == len(NEW)


def test_the_report_names_no_entity(job, flights):
    page = render_report(job, open_evaluated(flights.path))
    names = {text[s:e] for text, spans in OLD for s, e, _ in spans} | {"Zebedee", "Quux"}
    assert "cannot be used" in page and not names & set(re.findall(r"\w+", page))
