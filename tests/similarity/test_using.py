"""Predicting, matching and exporting with a model that compares texts."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy.stats import spearmanr

import modelbuilder
from modelbuilder.analysis.evaluated import open_evaluated
from modelbuilder.engine.stored_run import open_run
from modelbuilder.jobs import analysis, scoring
from modelbuilder.locations import resource
from modelbuilder.project.source import Source
from modelbuilder.project.store import ProjectStore
from modelbuilder.tasks.similarity.predictor import PairComparer, matching
from modelbuilder.tasks.similarity.predictor.chances import in_a_search
from modelbuilder.tasks.similarity.predictor.head import logistic
from modelbuilder.tasks.similarity.target import LikenessTarget
from modelbuilder.tasks.similarity.trainers import specs
from modelbuilder.tasks.texts.comparing import fair_rows_for
from modelbuilder.trainers.contract import DataSummary, SearchState
from tests.cli import command
from tests.cli.command import write_table
from tests.contract.samples.sentence_similarity import HEADER, pairs
from tests.contract.using import read_scored, without_the_app
from tests.project import conftest as project
from tests.support import found, refused
from tests.tiny_encoder import tiny_encoder

job = project.job
OURS, THEIRS = "our product", "their listing"
LISTINGS = pd.read_csv(resource("samples", "product-listings.csv"))
SAME = LISTINGS[LISTINGS["same"] == "yes"].reset_index(drop=True)
SHOP = pd.DataFrame({"code": SAME.index, "title": SAME[OURS]})
SUPPLIER = pd.DataFrame({"rank": 7, "name": SAME[THEIRS]})
QUICKLY = {"scenario": "sentence-similarity", "trainers": "overlap", "max_trials": 1, "time": 200}


@pytest.fixture(scope="module")
def products(tmp_path_factory):
    data = LISTINGS.assign(same=(LISTINGS["same"] == "yes").astype(int))
    data.to_csv(path := tmp_path_factory.mktemp("products") / "listings.csv", index=False)
    return modelbuilder.train(path, out=path.with_suffix(".mbproj"), **QUICKLY)


@pytest.fixture(scope="module")
def of_matches(tmp_path_factory):
    SAME[[OURS, THEIRS]].to_csv(path := tmp_path_factory.mktemp("matches") / "matches.csv", index=False)
    return modelbuilder.train(path, out=path.with_suffix(".mbproj"), **QUICKLY)


@pytest.fixture(scope="module")
def tuned(tmp_path_factory):
    """A frozen and a tuned model of grades, of which the second is in use."""
    folder, rows = tmp_path_factory.mktemp("grades"), pairs(80)
    rows[1][0] *= 4
    plan = {"trainers": "pair-encoder", "encoder": str(tiny_encoder(folder / "encoder")), "max_trials": 2, "time": 200}
    data, named = write_table(folder / "pairs.csv", rows), {"scenario": "sentence-similarity", "text": HEADER[:2]}
    trained = modelbuilder.train(data, "alike", out=folder / "p.mbproj", validation="holdout", **named, **plan)
    trained.choose("trial-2")
    return trained


def test_the_agreement_is_spearmans():
    labels, predicted = np.random.default_rng(0).integers(0, 6, (2, 200))
    value, _ = LikenessTarget.formulas["spearman"](labels[:, None], predicted + labels, np.ones(200))
    assert value == pytest.approx(spearmanr(labels, predicted + labels).statistic)


def test_each_encoder_model_predicts_as_it_was_scored(tuned):
    rows = np.array(pairs(80)[1:], object)
    rows[0, 0] *= 4
    with ProjectStore.open(tuned.path) as store:
        run = open_run(store)
        held = [dict(zip(HEADER, row, strict=True)) for row in rows[run.held.rows]]
        scored = [5 * run.held_out(model).predicted for model in ("trial-1", "trial-2")]
        for model, expected in zip(("trial-1", "trial-2"), scored, strict=True):
            said = PairComparer(run.bundle(model, fold=0)).predict(held)
            assert [each["prediction"] for each in said] == pytest.approx(expected, abs=2e-3)
    assert np.abs(scored[0] - scored[1]).max() > 0.01 and not any(each.misses_rows for each in run.record.trials)
    assert "64 word pieces" in found(run.record.findings, "texts-cut").message


def test_neither_order_nor_spacing_nor_other_rows_change_an_answer(tuned):
    rows = pd.DataFrame(pairs(40, first=9)[1:], columns=HEADER)
    turned = pd.DataFrame({"first": " " + rows["second"], "second": rows["first"].str.replace(" ", " \n")})
    said = tuned.predict(rows)["prediction"]
    assert said.tolist() == tuned.predict(turned)["prediction"].tolist() and said.between(0, 5).all()
    assert tuned.predict(rows[7:8])["prediction"].item() == pytest.approx(said[7], abs=1e-5)


def test_a_scored_file_keeps_blank_rows_and_knows_a_turned_training_pair(job, tuned, tmp_path):
    first, second, grade = pairs(80)[5]
    data = write_table(tmp_path / "new.csv", [*pairs(30, first=9), ["", "alone", 1], [second, first, grade]])
    result = scoring.score_file(job, tuned.path, Source(path=str(data)), tmp_path / "out.csv")
    assert (result.rows, result.unscored, result.labelled.rows) == (32, 1, 30) and result.labelled.score > 0.6
    assert [found(job.diagnostics, code).rows for code in ("text-blank", "rows-seen-in-training")] == [[32], [33]]
    assert read_scored(result.out)["prediction"].isna().tolist() == [False] * 30 + [True, False]


def test_a_differing_number_is_no_match_and_answers_are_as_the_label_was(products):
    listings = ["NEW ZEDCO 1.5L kettle red", "NEW ZEDCO 1.7L kettle red"]
    said = products.predict(pd.DataFrame({OURS: "Zedco kettle, 1.5 L, red", THEIRS: listings}))
    assert said["prediction"].tolist() == [1, 0] and said["probability"][0] > 0.5 > said["probability"][1]
    assert products.runs[0].metric == "f1"


def test_graded_matches_have_the_figure_that_predict_gives(tuned, monkeypatch):
    monkeypatch.setattr(matching, "_ALL_PAIRS_UP_TO", 0)
    lines = tuned.match(SHOP[:20], SUPPLIER, top=2)
    own = ["row", "code", "title", "rank", "match row", "match rank", "match name"]
    assert list(lines)[:8] == [*own, "prediction"] and lines["rank"].tolist() == [1, 2] * 20
    asked = lines[["title", "match name"]].set_axis(tuned.runs[0].source_names, axis=1)
    scores = lines.iloc[:, -1].to_numpy()
    assert scores == pytest.approx(tuned.predict(asked).iloc[:, -1], abs=1e-5) and (scores[::2] >= scores[1::2]).all()


@pytest.mark.parametrize(("matches", "others"), [(0, 5000), (300, 20_000), (2000, 200)])
def test_a_search_promises_far_fewer_false_matches_and_keeps_the_true_ones(matches, others):
    random = np.random.default_rng(0)
    known, true, false = (logistic(random.normal(at, 2, size)) for at, size in ((5, 300), (5, matches), (-3, others)))
    found = np.append(true, false)
    listed = (chances := in_a_search(found, found, known)) >= 0.5
    overstated = found[found >= 0.5].sum() - np.sum(true >= 0.5)
    assert chances[listed].sum() == pytest.approx(listed[:matches].sum(), rel=0.05, abs=max(overstated, 0) / 10)
    assert listed[:matches].sum() >= 0.65 * matches and (np.diff(chances[np.argsort(found)]) > -1e-12).all()


def test_a_model_of_matches_alone_calls_few_near_misses_duplicates(of_matches):
    assert len(of_matches.match(pd.DataFrame({"name": LISTINGS[OURS].unique()[:90]}))) < 30


def test_a_search_only_ever_lowers_a_probability(products):
    lines = products.match(SHOP[:20], SUPPLIER, top=2)
    asked = lines[["title", "match name"]].set_axis([OURS, THEIRS], axis=1)
    lowered = products.predict(asked)["probability"] - lines["probability"]
    assert lowered.min() > -1e-6 and lowered.max() > 0.01


def test_the_quick_search_finds_the_matches_that_comparing_all_pairs_does(products, monkeypatch):
    everything = products.match(SHOP[:30], SUPPLIER, top=1)
    for name, value in {"_ALL_PAIRS_UP_TO": 0, "_PAIRS_TO_SPEND": 0, "_TEXTS_AT_ONCE": 16}.items():
        monkeypatch.setattr(matching, name, value)
    monkeypatch.setattr("modelbuilder.tasks.similarity.predictor.candidates._TEXTS_AT_ONCE", 50)
    quick = products.match(SHOP[:30], SUPPLIER, top=1)
    assert (quick["match name"] == everything["match name"]).mean() > 0.9
    assert (quick["match name"] == SAME[THEIRS][:30]).mean() > 0.8


def test_duplicates_never_include_the_row_itself(products, tmp_path):
    names = ["Zedco kettle, 1.5 L, red", "Oak rug, 120x170", "", "ZEDCO red kettle 1.5L", "Zedco kettle, 1.5 L, red"]
    lines = products.match(write_table(tmp_path / "stock.csv", [["id", "name"], *enumerate([*names, "N/A", "N/A"])]))
    assert sorted(zip(lines["row"], lines["match row"], strict=True)) == [
        (2, 5),
        (2, 6),
        (5, 2),
        (5, 6),
        (6, 2),
        (6, 5),
    ]
    assert found(products.diagnostics, "text-blank").rows == [4, 7, 8]
    assert (lines["probability"] == 1).tolist() == (lines["name"] == lines["match name"]).tolist()


def test_a_row_without_a_good_match_keeps_its_line(products):
    lines = products.match(pd.DataFrame({"title": ["A small dog", SHOP["title"][0]]}), SUPPLIER, min_score=0.5, top=1)
    assert lines["title"][0] == "A small dog" and lines["rank"].isna().tolist() == [True, False]


def test_unclear_columns_and_scores_off_the_scale_are_refused(products):
    both = SAME[[OURS, THEIRS]].set_axis(["left", "right"], axis=1)[:5]
    with refused("match-column-unclear") as caught:
        products.match(SHOP, both)
    assert "--against-column" in caught[0].help
    with refused("column-not-found"):
        products.match(SHOP, column="titel")
    with refused("setting-invalid"):
        products.match(SHOP, min_score=80)
    assert len(products.match(both, column="left", against_column="right", top=1)) == 5


def test_an_export_matches_as_the_command_does_and_holds_no_text(tuned, tmp_path):
    rows = pairs(12, first=9)
    own = write_table(tmp_path / "own.csv", [["name"], *([f"{a}, x"] for a, _, _ in rows[1:])])
    other = write_table(tmp_path / "other.csv", [["words", "n"], *(row[1:] for row in rows[1:])])
    options = "--against", str(other), "--top", "2", "--min-score", "1"
    assert command.run("match", tuned.path, own, "--out", tmp_path / "app.csv", *options)["rows"] >= 12
    tuned.export(folder := tmp_path / "export")
    words = [sys.executable, "match.py", str(own), "out.csv", *options]
    subprocess.run(words, cwd=folder, env=without_the_app(), check=True)
    pd.testing.assert_frame_equal(read_scored(folder / "out.csv"), read_scored(tmp_path / "app.csv"), atol=1e-5)
    content = b"".join(each.read_bytes() for each in folder.rglob("*") if each.is_file())
    assert not [word for a, _, _ in pairs(80)[1:10] for word in a.split()[:1] if word.encode() in content]


def test_try_it_answers_and_names_the_word_that_differs(job, products):
    assert [field.name for field in analysis.form(job, products.path).fields] == [OURS, THEIRS]
    cells = {OURS: "Zedco flask, 350 ml, red", THEIRS: "Zedco red flask 750 ml"}
    assert analysis.answer(job, products.path, cells).prediction == "0"
    worst = min(analysis.reasons(job, products.path, cells).reasons, key=lambda reason: reason.effect)
    assert worst.cause in ('"350" in only one', '"750" in only one')
    assert analysis.answer(job, products.path, cells | {OURS: " "}).prediction == "No prediction"


def test_the_rows_behind_a_cell_of_the_matrix_are_its_pairs(job, products):
    matrix = analysis.view(job, products.path, "agreement").figures[0].matrix
    for actual, predicted, count in matrix.cells:
        rows = analysis.rows(job, products.path, matrix.selection(actual, predicted)).table.rows
        assert [row[1:3] for row in rows] == [[str(actual), str(predicted)]] * count
    assert sum(matrix.totals) == len(open_evaluated(products.path).rows) == 300


def test_runs_on_matches_alone_are_compared_on_the_made_pairs_too(job, of_matches):
    evaluated = open_evaluated(of_matches.path)
    assert len(fair_rows_for(evaluated, evaluated, None, print).columns["Row"]) > 2 * len(SAME)
    view = analysis.view(job, of_matches.path, "worst-pairs")
    worst, missed = view.table, sum(row[1:3] == ["match", "no match"] for row in view.table.rows)
    assert f"and {missed} missed match" in view.words
    partner = [heading.title for heading in worst.headings].index("Paired instead with")
    assert all((row[1] == "no match") == (row[partner] in set(SAME[THEIRS])) for row in worst.rows)


def test_time_that_is_too_short_to_tune_goes_to_the_pairs_that_are_still_unread(tuned):
    with ProjectStore.open(tuned.path) as store:
        record = open_run(store).record
    frozen = record.trials[0].model_copy(update={"rows": 1500, "info": record.trials[0].info | {"row_seconds": 0.004}})

    def proposed(rows, left):
        summary = DataSummary(rows=rows, folds=1, objective=specs.LIKENESS)
        proposal = specs.ENCODER.propose(SearchState(summary, record.settings.training, [frozen], [], 0.1, left, 2, 0))
        return proposal and proposal.name

    assert proposed(5000, 60) == "Encoder, tuned" and proposed(5000, 9) == "Encoder, frozen, on more pairs"
    assert proposed(5000, 3) is proposed(1500, 9) is None
