"""The two trainers, in the test's own process, and the predictor that is made of what they store."""

import json
import math
import random
import time
from contextlib import suppress
from types import SimpleNamespace

import numpy as np
import pytest

from modelbuilder.project.runs import TrialRecord
from modelbuilder.project.settings import TrainingSettings
from modelbuilder.runtime.parsing.cells import ColumnRule
from modelbuilder.runtime.predictor import load_predictor
from modelbuilder.tasks.entities import assembly
from modelbuilder.tasks.entities.predictor.clues import clue_hashes
from modelbuilder.tasks.entities.predictor.decoding import decode
from modelbuilder.tasks.entities.predictor.pieces import pieces_of
from modelbuilder.tasks.entities.spans import ragged_spans
from modelbuilder.tasks.entities.trainers import encoder, tagger
from modelbuilder.tasks.entities.trainers.specs import ENCODER, TAGGER
from modelbuilder.trainers.arrays import write_arrays
from modelbuilder.trainers.contract import DataSummary, SearchState, Stopped, Trial, TrialResult
from modelbuilder.trainers.encoder.language import CASED_ENCODER, ENGLISH_ENCODER
from tests.support import found, refused
from tests.tiny_encoder import tiny_encoder
from tests.trainers.bench import TrialControl

KINDS = ["item", "who"]
FILLER = ["invoice", "charge", "refund", "payment", "account"]


def note(rng, who):
    before = " ".join(rng.choices(FILLER, k=rng.randrange(1, 9))) + " "
    text = f"{before}late parcel {rng.choice(FILLER)} courier {who} {rng.choice(FILLER)}"
    return text, [(len(before), len(before) + 11, 0), (at := text.index(f" {who} ") + 1, at + len(who), 1)]


def notes(count=100):
    rng = random.Random(0)
    return [note(rng, "".join(rng.choices("bdklmnrstv", k=4)).title()) for _ in range(count)]


def arrays_of(folder, labelled):
    texts, rows = [text for text, _ in labelled], np.arange(len(labelled))
    about = {"rows": len(rows), "folds": 2, "objective": "entities", "classes": len(KINDS), "text_columns": ["note"]}
    summary, spans = DataSummary(**about, text_length=50), ragged_spans(spans for _, spans in labelled)
    return write_arrays(
        folder,
        summary,
        splits=[(rows[20:], rows[:20]), (np.delete(rows, slice(20, 45)), rows[20:45])],
        texts={"note": texts},
        spans=spans,
    )


def search(summary, trials=(), left=None, **training):
    return SearchState(summary, TrainingSettings(**training), list(trials), [], 0.3 if trials else None, left, 2, 0)


def done(proposal, seconds=1.0, loss=0.3, **info):
    about = {"id": 1, "trainer": "", "name": "", "status": "done", "finished_at": 1}
    return TrialRecord(**about, settings=proposal.settings, seconds=seconds, loss=loss, info=info)


def fit(backend, arrays, control=None, seconds=math.inf, folds=(0,), **training):
    settings = (TAGGER if backend is tagger else ENCODER).propose(search(arrays.summary, **training)).settings
    timing = {"deadline": time.time() + seconds, "paced": seconds < math.inf}
    trial = Trial(id=1, trainer="any", settings=settings, seed=0, folds=folds, arrays="", **timing)
    return backend.fit(trial, arrays, control or TrialControl())


def finder_of(result):
    columns = [ColumnRule("note", "text").to_dict()]
    record = SimpleNamespace(scenario="entity-recognition", label="names", classes=KINDS, columns=columns)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(assembly, "training_dialect", lambda record: {})
        run = SimpleNamespace(record=record, weights=lambda trial: result.weights)
        return load_predictor(assembly.assemble(run, SimpleNamespace(members={1: 1.0})))


def places(entities):
    return [(start, end, KINDS.index(kind)) for start, end, kind, _ in entities]


@pytest.fixture(scope="module")
def arrays(tmp_path_factory):
    return arrays_of(tmp_path_factory.mktemp("arrays"), notes())


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    return str(tiny_encoder(tmp_path_factory.mktemp("encoders") / "tiny"))


@pytest.fixture(scope="module", params=[tagger, encoder], ids=["tagger", "encoder"])
def finder(request, arrays, tiny):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(encoder, "_RATE", 1e-3)  # It has learnt nothing before.
        patch.setattr(encoder, "WINDOW_TOKENS", 20)
        return finder_of(fit(request.param, arrays, encoder=tiny))


def test_a_new_name_is_found_at_its_place_in_an_untidy_text(finder):
    text = " \r\n invoice\u00a0charge late\r\n parcel refund courier Stkl payment\t"
    [row, blank, absent] = finder.predict([{"note": text}, {"note": " "}, {"note": None}])
    assert [text[start:end] for start, end, _ in json.loads(row["prediction"])] == ["late\r\n parcel", "Stkl"]
    assert (row["item"], row["who"]) == ("late parcel", "Stkl")
    assert blank == absent == {"prediction": "[]", "item": None, "who": None}


def test_nothing_is_lost_or_parted_in_a_long_text(finder):
    text, expected = "", []
    for part, spans in notes(130)[100:]:
        expected += [(start + len(text), end + len(text), kind) for start, end, kind in spans]
        text += f"{part}\n"
    [entities] = finder.find([text])
    assert places(entities) == expected
    assert all(0.5 < entity.confidence <= 1 for entity in entities)


def test_the_encoder_ships_as_it_was_scored_and_then_learns_the_held_out_rows(arrays, tiny, monkeypatch):
    monkeypatch.setattr(encoder, "_LEAST_STEPS", 40)
    monkeypatch.setattr(encoder, "_RATE", 1e-3)
    texts, shipped = arrays.all_texts()["note"][:20], []
    for rate in (0.0, encoder.TOP_UP_RATE):
        monkeypatch.setattr(encoder, "TOP_UP_RATE", rate)
        result = fit(encoder, arrays, encoder=tiny)
        shipped.append([entity for own in finder_of(result).find(texts) for entity in own])
    scored = result.scores[0].items
    assert len(scored) > 30 and places(shipped[0]) == [tuple(row) for row in scored[:, :3].tolist()]
    np.testing.assert_allclose([entity.confidence for entity in shipped[0]], scored[:, 3], atol=1e-4)
    assert np.mean([entity.confidence for entity in shipped[1]]) > scored[:, 3].mean() + 1e-3


def test_the_tagger_keeps_no_hash_of_a_rare_name_however_often_its_text_is_copied(tmp_path):
    rng = random.Random(1)
    labelled = [*notes(), *[note(rng, "Rare")] * 20, *(note(rng, "Usual") for _ in range(20))]
    known = fit(tagger, arrays_of(tmp_path, labelled)).weights["tagger/known"]
    own_word = [*clue_hashes(["Rare Usual"], [pieces_of("Rare Usual")])][3]
    assert np.isin(own_word, known).tolist() == [False, True]


def test_names_are_found_where_no_space_parts_the_words(tmp_path):
    rng = random.Random(0)
    names = ["".join(rng.choices("王李张刘陈杨黄赵周吴徐孙", k=rng.choice([2, 3]))) for _ in range(80)]
    labelled = [(f"今天{name}去了北京。", [(2, 2 + len(name), 1)]) for name in names]
    assert places(finder_of(fit(tagger, arrays_of(tmp_path, labelled))).find(["今天林小明去了北京。"])[0]) == [
        (2, 5, 1)
    ]


@pytest.mark.parametrize("backend", [tagger, encoder])
def test_a_trial_can_be_stopped(backend, arrays, tiny):
    result, control = TrialResult(), TrialControl(patience=120)
    with suppress(Stopped):
        result = fit(backend, arrays, control, encoder=tiny)
    assert (control.looks, result.scores, result.diagnostics) == (121, {}, [])


def test_the_encoder_scores_further_folds_when_there_is_time(arrays, tiny, monkeypatch):
    monkeypatch.setattr(encoder, "_LEAST_STEPS", 1)
    monkeypatch.setattr(encoder, "_EPOCHS", 1)
    result = fit(encoder, arrays, seconds=1000, folds=(0, 1), encoder=tiny)
    assert {fold: len(scores) for fold, scores in result.scores.items()} == {0: 20, 1: 25} and result.info["whole"]


def test_an_encoder_that_is_too_slow_says_so(arrays, tiny, monkeypatch):
    monkeypatch.setattr(encoder, "steady_seconds", lambda work: 100.0)
    result = fit(encoder, arrays, seconds=30, encoder=tiny)
    assert not result.scores and "no time to tune" in found(result.diagnostics, "encoder-too-slow").message


def test_an_encoder_that_cannot_be_tuned_is_refused(arrays, tmp_path):
    config = tiny_encoder(tmp_path) / "config.json"
    config.write_text(config.read_text().replace('"bert"', '"electra"'))
    with refused("encoder-unavailable") as caught:
        ENCODER.prepare(arrays.summary, TrainingSettings(encoder=str(tmp_path), offline=True), {}, None)
    assert "can be tuned to find entities" in caught[0].message


def test_the_encoder_is_planned_by_the_time(arrays):
    def proposal(*trials, left=170, seconds=180):
        return ENCODER.propose(search(arrays.summary, trials, left, seconds=seconds))

    assert [proposal(seconds=each).settings["english"] for each in (20, 180)] == [ENGLISH_ENCODER, CASED_ENCODER]
    assert (proposal().seconds, proposal(left=1000).seconds) == (None, 150)
    assert proposal().whole_machine and not proposal(left=9).whole_machine
    cut, whole = (done(proposal(), whole=each, tuning_seconds=150) for each in (False, True))
    assert proposal(cut) is None
    assert [proposal(each, left=400).settings["effort"] for each in (cut, whole)] == [1, 2]
    assert proposal(whole, done(proposal(whole, left=400), loss=0.4, whole=True, tuning_seconds=1)) is None


def test_the_tagger_reads_more_before_it_tries_other_settings(arrays):
    summary, trials = arrays.summary.model_copy(update={"rows": 100_000}), []
    while proposal := TAGGER.propose(search(summary, trials, 100)):
        trials.append(done(proposal))
    assert [(each.settings["variant"], each.settings["characters"] // 100_000) for each in trials[:4]] == [
        (0, 2),
        (0, 12),
        (0, 50),
        (1, 50),
    ]
    assert TAGGER.propose(search(summary, trials[:1], 1.5)) is None


@pytest.mark.parametrize(
    ("text", "pieces"),
    [
        ("Anna's 50kg", "Anna|'|s|50|kg"),
        ("Zoe\u0308l नमस्ते", "Zoe\u0308l|नमस्ते"),
        ("在Oslo서울에 ที่👍🏽", "在|Oslo|서|울|에|ที่|👍🏽"),
    ],
)
def test_pieces_keep_their_accents(text, pieces):
    assert "|".join(text[start:end] for start, end in pieces_of(text)) == pieces


def test_an_entity_has_one_kind_and_a_beginning_and_eagerness_finds_more():
    chances = [[0.1, 0.2, 0.6, 0.05, 0.05], [0.1, 0.05, 0.35, 0.05, 0.45], [0.1, 0.7, 0.1, 0.05, 0.05]]
    logits, pieces = np.log([*chances, [0.6, 0.02, 0.02, 0.34, 0.02]]), pieces_of("a b c d")
    assert decode(pieces, logits, 0)[:, :3].tolist() == [[0, 3, 0], [4, 5, 0]]
    assert decode(pieces, logits, 1)[2].tolist() == pytest.approx([6, 7, 1, 0.34])


def test_a_kind_never_takes_the_name_of_another_column():
    names = [output.name for output in assembly.kind_outputs(["Prediction", "note", "Note", "PER"], ["note"])]
    assert names == ["Prediction (found)", "note (found)", "Note (found) (found)", "PER"]
