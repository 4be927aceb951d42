"""In each scenario, an encoder that was tuned in torch and ships in int8 is scored as it ships."""

import time
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from modelbuilder.features.weights import part_of
from modelbuilder.runtime.schema import Bundle, Schema
from modelbuilder.tasks.answers.trainers import pretrained, reading
from modelbuilder.tasks.answers.trainers.graph import reader_graph
from modelbuilder.tasks.entities.trainers import encoder as entity_encoder
from modelbuilder.tasks.similarity.assembly import _encoder_files
from modelbuilder.tasks.similarity.predictor.head import likeness
from modelbuilder.tasks.similarity.predictor.meanings import MeaningReader
from modelbuilder.tasks.similarity.predictor.overlap import Overlap
from modelbuilder.tasks.similarity.trainers import encoder as pair_encoder
from modelbuilder.trainers.arrays import write_arrays
from modelbuilder.trainers.contract import DataSummary, Trial
from modelbuilder.trainers.encoder import precision, scoring
from modelbuilder.trainers.encoder.model import Encoder
from tests.answers import test_trainers as answers
from tests.entities import test_models as entities
from tests.support import refused
from tests.text.local_bench import LocalBench, messages
from tests.text.test_encoder import tuning
from tests.tiny_encoder import WIDTH
from tests.trainers.bench import TrialControl


@pytest.fixture(autouse=True)
def wide_enough(monkeypatch):
    monkeypatch.setattr(precision, "LEAST_WIDTH", WIDTH)


def test_classes_frozen_and_tuned(tmp_path, tiny_encoder):
    bench = LocalBench("encoder", tmp_path, messages(90), encoder=str(tiny_encoder))
    for fitted in (frozen := bench.fit(), bench.fit(replace(tuning(bench, frozen), folds=1))):
        assert Encoder.from_weights(fitted.weights).is_int8 and bench.accuracy(fitted) > 0.9
        shipped = bench.scorer(fitted.weights, 0)(bench.arrays.split(0)[1])
        np.testing.assert_allclose(shipped, fitted.scores[0], atol=1e-4)


def test_entities(tmp_path, tiny_encoder, monkeypatch):
    for name, value in {"_LEAST_STEPS": 40, "_RATE": 1e-3, "TOP_UP_RATE": 0.0}.items():
        monkeypatch.setattr(entity_encoder, name, value)
    arrays = entities.arrays_of(tmp_path, entities.notes())
    result = entities.fit(entity_encoder, arrays, encoder=str(tiny_encoder))
    shipped = [each for own in entities.finder_of(result).find(arrays.all_texts()["note"][:20]) for each in own]
    assert Encoder.from_weights(result.weights).is_int8 and len(shipped) > 30
    np.testing.assert_allclose([each.confidence for each in shipped], result.scores[0].items[:, 3], atol=2e-6)


def test_similarity(tmp_path, tiny_encoder):
    texts, rows = messages(80)["message"], np.arange(80)
    others = [texts[(row + 2 + row % 2) % 80] for row in rows]
    about = {"rows": 80, "folds": 1, "objective": "likeness", "text_columns": ["a", "b"], "details": {"rarities": {}}}
    given = {"texts": {"a": texts, "b": others}, "likeness": rows % 2 * 1.0}
    arrays = write_arrays(tmp_path, DataSummary(**about), splits=[(rows[20:], rows[:20])], **given)
    settings = {"encoder": str(tiny_encoder), "cores": 1, "epochs": 1, "rate": 1e-3}
    trial = Trial(id=1, trainer="any", settings=settings, seed=0, folds=(0,), arrays="", deadline=time.time() + 100)
    result = pair_encoder.fit(trial, arrays, TrialControl())
    files = _encoder_files(result.weights, part_of(result.weights, "0/tuned"))
    reader = MeaningReader(Bundle(Schema("", "", [], details={"meaning_width": WIDTH}), files))
    first, second = (reader.read(each[:20], lambda share: None) for each in (texts, others))
    measures = np.c_[Overlap({}).measure(zip(texts[:20], others[:20], strict=True)), (first * second).sum(axis=1)]
    assert Encoder.from_weights(result.weights).is_int8
    np.testing.assert_allclose(likeness(part_of(result.weights, "0/head"), measures), result.scores[0][:, 0], atol=2e-6)


def test_a_reader_builds_only_on_one_of_its_own_precision(tmp_path, tiny_encoder, monkeypatch):
    judged = []
    monkeypatch.setattr(pretrained, "reader_graph", lambda given: judged.append(reader_graph(given)) or judged[-1])

    def fit(name, stored=None):
        settings = {"encoder": str(tiny_encoder), "level": 0, "cores": 1, "stored": stored}
        return answers.fit(reading, tmp_path / name, answers.notes(8), settings)

    first = fit("first")
    assert Encoder.from_weights(first.weights).is_int8 and judged == [reader_graph(first.weights)]
    assert fit("again", [1, first.info["checksum"]]).info["builds_on"] == 1
    monkeypatch.setattr(precision, "MOST_ERROR", 0.0)
    assert "builds_on" not in fit("precise", [1, first.info["checksum"]]).info


def test_weights_that_diverged_are_refused_before_rounding_hides_it():
    with refused("training-diverged"):
        scoring.shipped_meanings(None, {"any": np.array([np.nan])}, [], SimpleNamespace(trainer="encoder"), None)
