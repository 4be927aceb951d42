"""Training the ranker and a tiny reader, and what their models do with awkward rows."""

import json
import random
import shutil
import time
from types import SimpleNamespace

import numpy as np
import pytest

import modelbuilder
from modelbuilder.diagnostics import Error
from modelbuilder.engine.selector import ModelSelector
from modelbuilder.engine.stored_run import open_run
from modelbuilder.features.weights import part_of
from modelbuilder.jobs import projects
from modelbuilder.project.runs import TrialRecord
from modelbuilder.project.settings import Settings, TrainingSettings
from modelbuilder.project.store import ProjectStore
from modelbuilder.runtime.predictor import UnusableInput, load_predictor
from modelbuilder.tasks.answers.judging import Said, packed, said_in
from modelbuilder.tasks.answers.matching import answer_f1
from modelbuilder.tasks.answers.predictor.ranker import Ranker
from modelbuilder.tasks.answers.splits import plan_small_folds
from modelbuilder.tasks.answers.trainers import ranking, reading
from modelbuilder.tasks.answers.trainers.specs import RANKER, READER, default_encoder
from modelbuilder.trainers.contract import DataSummary, SearchState, Trial
from modelbuilder.trainers.encoder.language import ANSWERING_ENCODER, MULTILINGUAL_ENCODER
from tests.answers.test_finding import answer_rows
from tests.cli.command import write_table
from tests.contract.samples.question_answering import deliveries
from tests.project import conftest as project
from tests.support import found, refused
from tests.tiny_encoder import tiny_encoder

job = project.job
NAMED = {"text": "note", "question": "asked", "label": "reply"}
FILLERS = ["invoice", "charge", "payment", "account", "parcel", "late", "tracking"]


def notes(count):
    """The answer is "Refund", if the note has that word. Each note also has a name of its own."""
    rng, rows = random.Random(0), []
    for number in range(count):
        words, answer = (
            [*rng.choices(FILLERS, k=7), f"Zq{chr(97 + number % 26)}{number // 26}"],
            "Refund" * (number % 4 > 0),
        )
        words.insert(rng.randrange(8), answer or "late")
        rows.append([" ".join(words), "courier?", answer])
    return rows


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    return tiny_encoder(tmp_path_factory.mktemp("reader"), heads={"qa_outputs": 2})


@pytest.fixture(scope="module")
def trained(tmp_path_factory, encoder):
    folder = tmp_path_factory.mktemp("notes")
    data = write_table(folder / "notes.csv", [list(NAMED.values()), *notes(160)])
    plan = {"encoder": str(encoder), "validation": "holdout", "max_trials": 3, "time": 200}
    return modelbuilder.train(data, out=folder / "p.mbproj", **NAMED, **plan)


@pytest.fixture(scope="module", params=["trial-1", "trial-3"], ids=["ranker", "reader"])
def predictor(trained, request):
    with ProjectStore.open(trained.path) as store:
        return load_predictor(open_run(store).bundle(request.param))


def ask(predictor, *passages, question="courier?", **options):
    return predictor.predict([{"note": passage, "asked": question} for passage in passages], **options)


def test_tuning_helps_and_stores_only_what_it_changed_even_through_compacting(trained, job, tmp_path):
    _, untuned, tuned = trained.runs[0].trials
    assert untuned.score < 0.5 < 0.9 < tuned.score and tuned.builds_on == untuned.id
    copy = modelbuilder.load(shutil.copy(trained.path, tmp_path / "copy.mbproj"))
    copy.choose(model="trial-3")
    projects.drop_weights(job, copy.path)
    with ProjectStore.open(copy.path) as store:
        run = open_run(store)
        assert {name.partition(".")[0] for name in run.weights(tuned.id)} == {"body/layer1", "head", "details"}
        assert ask(load_predictor(run.bundle()), "late Refund")[0]["prediction"] == "Refund"


@pytest.mark.parametrize(("gained", "lost", "winner"), [(3, 2, "trial-2"), (8, 2, "trial-3")])
def test_a_tuned_reader_wins_only_by_more_than_luck(trained, gained, lost, winner):
    with ProjectStore.open(trained.path) as store:
        run = open_run(store)
        right, wrong = said_in(run.scores(3)[0]), Said("late")
        untuned, tuned = packed([wrong] * gained + right[gained:]), packed(right[:-lost] + [wrong] * lost)
        run.record.models = []
        selector = ModelSelector(run.target, {2: {0: untuned}, 3: {0: tuned}}.get)
        for trial in run.record.trials[1:]:
            selector.enter(trial)
        selector.blend()
    assert run.record.trial(3).score > run.record.trial(2).score and run.record.winner == winner


def test_places_are_exact_in_the_passage_as_given_and_blanks_stay_blank(predictor):
    long = f"  🙂\r\n{'parcel late ' * 400}Refund charge"
    late, none, *blanks = ask(predictor, long, "parcel late invoice charge account payment late", " \n", None)
    assert (late["prediction"], late["start"], late["end"]) == ("Refund", len(long) - 13, len(long) - 7)
    assert long[late["start"] : late["end"]] == "Refund"
    assert none["prediction"] is none["start"] is None and none["confidence"] < 0.5 < late["confidence"]
    for blank in (*blanks, *ask(predictor, long, question="")):
        assert set(blank.values()) == {None}


def test_a_least_confidence_replaces_the_models_own(predictor):
    assert ask(predictor, "parcel late", min_confidence=0)[0]["prediction"]
    assert ask(predictor, "parcel Refund", min_confidence=1)[0]["prediction"] is None
    with pytest.raises(UnusableInput, match="from 0 to 1"):
        ask(predictor, "parcel", min_confidence=50)


def test_a_ranker_lists_no_rare_word(trained):
    with ProjectStore.open(trained.path) as store:
        listed = open_run(store).weights(1)["ranker/words"].tobytes().decode().split()
    assert set(FILLERS) <= set(listed) and not any(word.startswith("zq") for word in listed)


def fit(backend, folder, rows, settings, seconds=100, seed=0, folds=(0,)):
    arrays, deadline = answer_rows(folder, rows, len(folds)).arrays, time.time() + seconds
    trial = Trial(id=1, trainer="", settings=settings, seed=seed, folds=folds, arrays=str(folder), deadline=deadline)
    control = SimpleNamespace(should_stop=lambda: time.time() > deadline, threads=lambda: 1, report=lambda **_: None)
    return backend.fit(trial, arrays, control)


def test_a_ranker_learns_characters_where_there_are_no_spaces(tmp_path):
    towns = ["東京", "大阪", "名古屋", "札幌", "鹿児島"]
    rows = [(f"{'荷物は今日'[: n % 6]}宛先は{towns[n % 5]}です。{n}番", "宛先は?", towns[n % 5]) for n in range(30)]
    scores = fit(ranking, tmp_path, rows, {"epochs": 2, "rate": 0.15, "seconds": 50}).scores[0]
    assert [each.text for each in said_in(scores)] == [row[2] for row in rows]


@pytest.mark.parametrize("seed", range(4))
def test_a_ranker_is_not_spoilt_by_the_wrong_answers_that_it_happens_to_see_last(tmp_path, seed):
    result = fit(ranking, tmp_path, deliveries()[1:], {"epochs": 2, "rate": 0.15, "seconds": 50}, seed=seed)
    notes, questions, answers = zip(*deliveries(15, first=500)[1:], strict=True)
    found = Ranker.from_arrays(part_of(result.weights, "ranker"), 40).candidates(notes, questions)
    said = [note[each.start : each.end] for note, each in zip(notes, found, strict=True)]
    assert np.mean([answer_f1(each, [answer]) for each, answer in zip(said, answers, strict=True)]) > 0.85


def test_an_encoder_without_a_head_learns_one_and_a_changed_folder_is_stored_anew(tmp_path):
    settings = {"encoder": str(tiny_encoder(tmp_path / "plain")), "level": 1, "rate": 1.0, "cores": 1}
    rows = notes(40)
    result = fit(reading, tmp_path, rows, settings | {"stored": [7, 12345], "character_seconds": None})
    said = [each.text for each in said_in(result.scores[0])]
    assert np.mean([row[2] == each for row, each in zip(rows, said, strict=True)]) > 0.9
    assert "builds_on" not in result.info and "body/words" in result.weights


@pytest.mark.parametrize(("tuning_needs", "judged"), [(10, [0]), (1000, [0, 1])])
def test_time_that_tuning_cannot_use_goes_to_a_surer_score(encoder, tmp_path, monkeypatch, tuning_needs, judged):
    monkeypatch.setattr(reading, "_JUDGING_SHARE", 0.0)
    monkeypatch.setattr(reading, "least_tuning_seconds", lambda first_fold_seconds: tuning_needs)
    settings = {"encoder": str(encoder), "level": 0, "cores": 1, "stored": None}
    assert list(fit(reading, tmp_path, notes(8), settings, folds=(0, 1)).scores) == judged


def prepared(**training):
    notes_given, details = [], {"default_encoder": training.pop("default", None)}
    summary = DataSummary(rows=9, folds=1, objective="answers", details=details)
    READER.prepare(summary, TrainingSettings(**training), {}, SimpleNamespace(diagnose=notes_given.append))
    return notes_given


def test_the_user_hears_why_a_reader_is_missing_or_weak(encoder, tmp_path):
    plain = str(tiny_encoder(tmp_path / "plain"))
    assert prepared(encoder=str(encoder)) == []
    assert '"plain" has not been taught' in found(prepared(encoder=plain), "reader-starts-afresh").message
    assert "do not look English" in found(prepared(default=plain), "reader-starts-afresh").message
    with pytest.raises(Error) as caught:
        prepared(encoder=plain, seconds=5)
    assert "30 seconds" in found(caught.value.diagnostics, "reader-needs-time").help
    late = fit(
        reading, tmp_path, notes(4), {"encoder": str(encoder), "level": 0, "cores": 1, "stored": None, "seconds": 15}, 0
    )
    assert not late.scores and "60 seconds" in found(late.diagnostics, "reader-needs-time").help
    config = json.loads((tmp_path / "plain/config.json").read_bytes()) | {"model_type": "deberta-v2"}
    (tmp_path / "plain/config.json").write_text(json.dumps(config), encoding="utf-8")
    with refused("encoder-unavailable"):
        prepared(encoder=plain)
    assert default_encoder({"": ["Where is the parcel?"]}) == ANSWERING_ENCODER
    assert default_encoder({"": ["Wo ist das Paket?"]}) == MULTILINGUAL_ENCODER


def test_more_tuning_is_tried_only_where_less_has_helped(encoder):
    def after(*losses, spec=READER, left=500):
        info = {"checksum": 0, "whole": True, "first_fold_seconds": 2, "character_seconds": 1e-4}
        shared = {
            "trainer": "",
            "name": "",
            "status": "done",
            "seconds": 20,
            "finished_at": 0,
            "folds": [0],
            "info": info,
        }
        trials = [
            TrialRecord(id=1 + at, loss=loss, settings={"encoder": str(encoder), "level": at, "seconds": 500}, **shared)
            for at, loss in enumerate(losses)
        ]
        summary, training = DataSummary(rows=9, folds=1, objective="answers"), TrainingSettings(encoder=str(encoder))
        proposal = spec.propose(SearchState(summary, training, trials, [], None, left, 1, 0))
        return proposal and proposal.settings["level"]

    assert [after(), after(0.3), after(0.3, 0.2), after(0.3, 0.2, 0.1)] == [0, 1, 2, None]
    assert after(0.3, 0.31) is after(0.001) is after(0.3, left=15) is after(0.3, spec=RANKER) is None


@pytest.mark.parametrize(("rows", "sizes"), [(100, [20] * 5), (1000, [39, 80, 81]), (50_000, [39, 80, 160, 320, 401])])
def test_much_data_is_held_out_once_in_growing_parts(rows, sizes):
    plan = plan_small_folds(["x" * 1000] * rows, np.arange(rows), "", Settings())
    assert [len(held) for _, held in plan.splits] == sizes == np.bincount(plan.folds[plan.folds >= 0]).tolist()
    assert not any(np.intersect1d(*split).size for split in plan.splits)
