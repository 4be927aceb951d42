"""The stronger encoder of a run. A stand-in GPU computes on the CPU, and tiny models fill a made-up cache."""

import os
import time
from dataclasses import replace
from types import SimpleNamespace

import pytest
from huggingface_hub import constants

from modelbuilder.jobs import downloads
from modelbuilder.project.runs import TrialRecord
from modelbuilder.project.settings import Settings, TrainingSettings
from modelbuilder.tasks.entities.trainers import specs as entities
from modelbuilder.trainers.contract import DataSummary, SearchState
from modelbuilder.trainers.encoder import stronger
from modelbuilder.trainers.encoder.folder import EncoderFolder
from modelbuilder.trainers.encoder.language import (
    CASED_ENCODER,
    ENGLISH_ENCODER,
    STRONG_CASED_ENCODER,
    STRONG_ENGLISH_ENCODER,
)
from modelbuilder.trainers.encoder.spec import SPEC
from modelbuilder.trainers.hub.download import Download
from modelbuilder.trainers.hub.folder import snapshots_of
from modelbuilder.trainers.hub.travelling import noting_models
from modelbuilder.trainers.pytorch import device, probe
from modelbuilder.worker.job import Job
from modelbuilder.worker.workspace import Workspace
from tests.support import found
from tests.text.local_bench import LocalBench, messages
from tests.text.test_devices import GPU
from tests.tiny_encoder import tiny_encoder


@pytest.fixture
def cache(monkeypatch, tmp_path):
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(probe, "free_cuda_bytes", lambda: 8 * 2**30)
    monkeypatch.setattr(stronger, "usable_cores", lambda: 2)
    monkeypatch.setattr(device, "best_device", lambda: GPU)
    return lambda *names: [tiny_encoder(snapshots_of(name) / "main") for name in names]


def record(proposal, info, trial_id=1):
    about = {"trainer": "encoder", "name": proposal.name, "status": "done", "seconds": 5, "finished_at": 5}
    return TrialRecord(id=trial_id, settings=proposal.settings, info=info, first_fold_loss=0.3, **about)


def prepared(tmp_path, rows=9000, classes=3, **training):
    """The models that would travel to a cluster, and the diagnostics."""
    job = Job(1, lambda event: None, Workspace(tmp_path / "workspace"))
    summary = DataSummary(rows=rows, folds=5, objective="softmax", classes=classes, text_first=True, text_length=60)
    with noting_models() as files:
        SPEC.prepare(summary, TrainingSettings(**training), {"text": ["Where is the parcel?"]}, job)
    return len({place.split("/")[0] for place in files}), job.diagnostics


@pytest.mark.parametrize(
    ("training", "gigabytes", "models"),
    [
        ({}, 8, 2),
        ({}, 3, 1),
        ({"rows": 1000}, 0, 2),
        ({"classes": 70}, 0, 2),
        ({"rows": 90_000, "classes": 700}, 0, 1),
        ({"rows": 1000, "cores": 1}, 0, 1),
        ({"rows": 60}, 8, 1),
        ({"rows": 1000, "memory_limit_mb": 1500}, 8, 1),
        ({"seconds": 30}, 8, 1),
        ({"max_trials": 3}, 8, 1),
        ({"encoder": ENGLISH_ENCODER}, 8, 1),
    ],
)
def test_it_takes_a_large_gpu_or_few_texts_and_time_and_a_free_choice(
    cache, tmp_path, monkeypatch, training, gigabytes, models
):
    cache(ENGLISH_ENCODER, STRONG_ENGLISH_ENCODER)
    monkeypatch.setattr(probe, "free_cuda_bytes", lambda: gigabytes * 2**30)
    assert prepared(tmp_path, **training) == (models, [])


def test_a_failed_download_leaves_the_usual_model(cache, tmp_path):
    cache(ENGLISH_ENCODER)
    models, diagnostics = prepared(tmp_path)
    assert models == 1 and "is used alone" in found(diagnostics, "encoder-unavailable").message
    assert prepared(tmp_path, offline=True) == (1, [])


def test_a_failed_download_does_not_count_against_the_time(cache, tmp_path, monkeypatch):
    def fail_slowly(self):
        monkeypatch.setattr(stronger, "time", SimpleNamespace(time=lambda: time.time() + 100))
        raise EncoderFolder.unavailable("it", "the hub went quiet")

    cache(ENGLISH_ENCODER)
    monkeypatch.setattr(Download, "size", fail_slowly)
    summary, job = DataSummary(rows=900, folds=5, objective="softmax"), Job(1, id, Workspace(tmp_path / "workspace"))
    assert SPEC.prepare(summary, TrainingSettings(), {"text": ["Where is it?"]}, job) >= 100


def test_the_window_asks_for_all_that_the_run_will_fetch(cache, tmp_path, monkeypatch):
    def size(self):
        if self._name in missing:
            raise EncoderFolder.unavailable(self._name, "the mirror lacks it")
        return 7

    missing, path, job = [], tmp_path / "messages.csv", Job(1, id, Workspace(tmp_path / "workspace"))
    monkeypatch.setattr(Download, "size", size)
    monkeypatch.setattr(probe, "free_cuda_bytes", lambda: 0)
    rows = zip(*messages(2600).values(), strict=True)
    path.write_text("message,topic\n" + "".join(f"{text},{topic}\n" for text, topic in rows), encoding="utf-8")
    given = {"source": {"path": str(path)}, "roles": {"label": "topic"}, "scenario": "text-classification"}
    with_a_test = Settings(**given, validation={"test_share": 0.2})  # That leaves few texts to train on.
    assert downloads.needed(job, Settings(**given)).others == []
    assert downloads.needed(job, with_a_test).others == [STRONG_ENGLISH_ENCODER]
    missing.append(STRONG_ENGLISH_ENCODER)
    needed = downloads.needed(job, with_a_test)
    assert (needed.name, needed.others, needed.bytes) == (ENGLISH_ENCODER, [], 7)


def test_the_memory_estimate_grows_with_the_model(cache):
    cache(STRONG_ENGLISH_ENCODER)
    os.truncate(snapshots_of(STRONG_ENGLISH_ENCODER) / "main" / "model.safetensors", 440_000_000)
    summary = DataSummary(rows=900, folds=5, objective="softmax")
    usual, larger = (SPEC.memory_bytes(summary, {"encoder": name}, 900) for name in (None, STRONG_ENGLISH_ENCODER))
    assert larger > usual + 800_000_000


def test_it_follows_the_usual_model_and_only_where_trials_get_the_gpu(cache, tmp_path, monkeypatch):
    cache(ENGLISH_ENCODER, STRONG_ENGLISH_ENCODER)
    monkeypatch.setattr(stronger, "LEAST_ROWS", 100)
    bench = LocalBench("encoder", tmp_path, seconds=90)
    search = SearchState(bench.summary, bench.settings.training, [], [], None, 100, 1, 0)
    first = SPEC.propose(search)
    usual = record(first, bench.fit(first).info)
    second = SPEC.propose(search := replace(search, trials=[usual]))
    fitted = bench.fit(second)
    assert (usual.info["encoder"], fitted.info["encoder"]) == (ENGLISH_ENCODER, STRONG_ENGLISH_ENCODER)
    bench.check_onnx_agrees(fitted)
    both = replace(search, trials=[usual, record(second, fitted.info, 2)])
    assert (second.name, SPEC.propose(both).name) == ("Larger encoder, frozen", "Larger encoder, all layers tuned")
    on_a_cpu = usual.model_copy(update={"info": usual.info | {"device": "CPU"}})
    many = bench.summary.model_copy(update={"rows": 9000})
    assert SPEC.propose(replace(search, summary=many)).settings["encoder"] == STRONG_ENGLISH_ENCODER
    assert SPEC.propose(replace(search, summary=many, trials=[on_a_cpu])).settings["encoder"] is None
    assert SPEC.propose(replace(search, seconds_left=15)).settings["encoder"] is None
    assert SPEC.propose(replace(search, trials=[on_a_cpu])).settings["encoder"] is None  # It has too little time.
    with monkeypatch.context() as short:
        short.setattr(stronger, "free_memory", lambda: 2**29)
        assert SPEC.propose(search).settings["encoder"] is None
    monkeypatch.setattr(probe, "free_cuda_bytes", lambda: 0)  # The run is continued on another machine.
    assert SPEC.propose(both).settings["encoder"] is None


def test_entities_get_their_own_stronger_model(cache):
    cache(CASED_ENCODER, STRONG_CASED_ENCODER)
    search = SearchState(
        DataSummary(rows=900, folds=1, objective="entities"), TrainingSettings(), [], [], None, 100, 1, 0
    )
    usual = record(entities.ENCODER.propose(search), {"encoder": CASED_ENCODER, "device": GPU.title})
    assert entities.ENCODER.propose(replace(search, trials=[usual])).settings["encoder"] == STRONG_CASED_ENCODER
    usual.info |= {"whole": False, "tuning_seconds": 5}
    nothing = record(entities.ENCODER.propose(replace(search, trials=[usual])), {}).model_copy(
        update={"status": "stopped"}
    )
    assert entities.ENCODER.propose(replace(search, trials=[usual, nothing, nothing])).settings["encoder"] is None


@pytest.mark.parametrize(("driver", "answer", "free"), [(None, {"free": 9}, 0), ("x", None, 0), ("x", {"free": 9}, 9)])
def test_only_a_machine_with_the_driver_is_probed(monkeypatch, driver, answer, free):
    monkeypatch.setattr(probe.shutil, "which", lambda name: driver)
    monkeypatch.setattr(probe, "try_gpu", lambda seconds: answer)
    assert probe.free_cuda_bytes.__wrapped__() == free
