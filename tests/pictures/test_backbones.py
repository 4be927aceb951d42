"""Backbones: tracing them, training on them, and the plan of a run."""

import json
import shutil
import time

import numpy as np
import pytest
from safetensors.numpy import save_file

from modelbuilder.features.feature_graph import FeatureGraph
from modelbuilder.features.graph import one_thread_session
from modelbuilder.features.table import FeatureLayout, Features
from modelbuilder.jobs import downloads
from modelbuilder.project.runs import TrialRecord
from modelbuilder.project.settings import Settings, TrainingSettings
from modelbuilder.runtime.schema import GraphInput
from modelbuilder.tasks.pictures.backbone import tracer
from modelbuilder.tasks.pictures.backbone.folder import BackboneFolder
from modelbuilder.tasks.pictures.backbone.models import BEST, QUICK
from modelbuilder.tasks.pictures.backbone.network import PictureGraph
from modelbuilder.tasks.pictures.task import PictureTask
from modelbuilder.tasks.pictures.trainers import backend
from modelbuilder.tasks.pictures.trainers.model import PictureModel
from modelbuilder.tasks.pictures.trainers.run_pictures import RunPictures
from modelbuilder.tasks.pictures.trainers.specs import BACKBONE, OUTLINES
from modelbuilder.trainers.contract import ALL_ROWS, DataSummary, SearchState, Stopped, Trial
from tests.pictures.drawing import striped_folder
from tests.support import found, refused
from tests.text.test_fetching import job, serving  # noqa: F401
from tests.tiny_backbone import tiny_backbone
from tests.trainers.bench import TrialControl


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    """Gives a tiny random backbone of a family, traced."""

    def make(family):
        folder = BackboneFolder(family, tmp_path_factory.getbasetemp() / f"tiny-{family}")
        if not folder.path.exists():
            tiny_backbone(folder.path, family)
            folder.traced_file.parent.mkdir(parents=True, exist_ok=True)
            save_file(tracer.trace(folder.path, {}), folder.traced_file)
        return folder

    return make


def settings_for(folder, **training):
    return Settings(source={"path": str(folder)}, scenario="image-classification", training=training)


@pytest.fixture
def arrays(job, tmp_path):  # noqa: F811
    settings = settings_for(striped_folder(tmp_path / "stripes"))
    return PictureTask().check(job, settings, False).prepare(settings, tmp_path / "arrays").arrays


def fit(arrays, control=None, **settings):
    plan = {"folds": arrays.summary.folds_to_fit(), "arrays": str(arrays.folder), "deadline": time.time() + 600}
    trial = Trial(id=1, trainer="backbone", settings={"shrink": 1} | settings, seed=0, paced=False, **plan)
    return backend.fit(trial, arrays, control or TrialControl(threads=2))


def graph_of(*results, fold=0):
    graph = FeatureGraph(Features(FeatureLayout()))
    pictures = PictureGraph(graph, graph.input(GraphInput("pixels", "pixels", ("pixels",))))
    scores = [PictureModel.from_weights(each.weights).emit(graph, pictures, fold) for each in results]
    return graph.finish({"scores": (graph.op("Sum", *scores), np.float32, ["rows", 2])})


def assert_the_graph_gives_its_scores(result, arrays, tolerance=2e-3):
    pixels = RunPictures(arrays).pixels(arrays.split(0)[1])
    (scores,) = one_thread_session(graph_of(result)).run(None, {"pixels": pixels})
    assert np.ptp(scores) > 20 * tolerance
    np.testing.assert_allclose(scores, result.scores[0], atol=tolerance)


@pytest.mark.parametrize(
    ("family", "settings"),
    [
        ("resnet", {"way": "odd", "shrink": 2}),
        ("resnet", {"way": "parts", "mirrored": True}),
        ("dinov2", {"way": "odd"}),
        ("vit", {"way": "whole"}),
    ],
)
def test_a_frozen_model_ships_as_it_was_scored(tiny, arrays, family, settings):
    result = fit(arrays, backbone=str(tiny(family).path), **settings)
    assert list(result.scores) == [0, 1, 2, 3, 4] and result.info["pretrained"] == f"tiny-{family}"
    assert_the_graph_gives_its_scores(result, arrays)


def test_later_trials_embed_nothing_and_a_blend_holds_its_backbone_once(tiny, arrays):
    first, second = (fit(arrays, backbone=str(tiny("dinov2").path), way=way) for way in ("whole", "parts"))
    assert first.info["picture_seconds"] > 0 and second.info["picture_seconds"] is None
    assert len(graph_of(first, second)) < 1.1 * len(graph_of(first))


def test_a_stopped_trial_leaves_its_embeddings_to_the_next(arrays, monkeypatch):
    monkeypatch.setattr("modelbuilder.tasks.pictures.trainers.embeddings._USUAL_PICTURES", 4)
    with pytest.raises(Stopped):
        fit(arrays, TrialControl(patience=2), filters=0, way="odd")
    sample = fit(arrays, filters=0, way="odd", sample=10)
    assert (list(sample.scores), sample.info["rows"], sample.info["whole"]) == ([0], 10, False)
    whole = fit(arrays, filters=0, way="odd")
    assert whole.info["whole"] and (whole.scores[0].argmax(axis=1) == arrays.target[arrays.split(0)[1]]).all()


def test_a_picture_that_is_spoilt_after_the_check_is_named(arrays, tmp_path):
    (tmp_path / "stripes/lying/3.png").write_bytes(b"")
    with refused("image-unreadable") as caught:
        fit(arrays, filters=0, way="parts")
    assert "3.png" in caught[0].message


@pytest.mark.parametrize(("family", "share"), [("resnet", 1.0), ("dinov2", 0.3)])
def test_a_tuned_model_ships_as_it_was_scored(tiny, arrays, family, share):
    result = fit(arrays, backbone=str(tiny(family).path), tuned=share, epochs=1, mirrored=True)
    assert_the_graph_gives_its_scores(result, arrays, tolerance=3e-3)
    before, networks = tiny(family).traced_weights(), PictureModel.from_weights(result.weights).networks
    changed = [not np.array_equal(each, before[f"constant/{name}"]) for name, each in networks[0].constants.items()]
    assert 0.1 < np.mean(changed) <= share + 0.05 and graph_of(result, fold=None) == graph_of(result, fold=ALL_ROWS)
    assert graph_of(result, fold=None) != graph_of(result)


def summary(pictures):
    return DataSummary(
        rows=pictures, folds=1 if pictures > 3000 else 5, objective="softmax", details={"listed": pictures}
    )


def planned(pictures, seconds, spec=BACKBONE):
    """Return the names and settings of a run's trials on two cores, if each took no time."""
    search, trials = SearchState(summary(pictures), TrainingSettings(seconds=seconds), [], [], None, seconds, 2, 0), {}
    while proposal := spec.propose(search):
        trials[proposal.name] = settings = proposal.settings
        speed = (BEST if settings.get("backbone") == BEST.name else QUICK).picture_seconds
        ended = {"status": "done", "seconds": 0, "finished_at": 0, "info": {"whole": True, "picture_seconds": speed}}
        search.trials.append(TrialRecord(id=len(trials), trainer="", name="", settings=settings, **ended))
    return trials


@pytest.fixture
def everything_here(tiny, monkeypatch):
    monkeypatch.setattr(BackboneFolder, "find", lambda name: tiny("resnet"))
    monkeypatch.setattr("os.sched_getaffinity", lambda pid: {0, 1}, raising=False)
    monkeypatch.setattr("modelbuilder.tasks.pictures.trainers.specs._may_have_a_gpu", lambda: False)


def test_the_plan_fits_the_time(everything_here):
    def backbones(trials):
        return list(dict.fromkeys(each["backbone"] for each in trials.values()))

    short, middling, long, large = planned(150, 30), planned(1000, 180), planned(1000, 3600), planned(20_000, 120)
    assert [backbones(each) for each in (short, middling, large)] == [
        [BEST.name],
        [QUICK.name, BEST.name],
        [QUICK.name],
    ]
    assert not any("tuned" in name for name in (*short, *large)) and long["resnet-18, tuned"]["tuned"] == 1
    assert next(iter(large)) == "resnet-18, the whole, from a sample" and {
        each["shrink"] for each in large.values()
    } == {2}
    assert len(planned(150, 30, OUTLINES)) == 1


def test_without_a_backbone_the_outlines_carry_on():
    assert not planned(150, 30) and len(planned(150, 30, OUTLINES)) > 1


@pytest.mark.parametrize(("training", "severity"), [({}, "note"), ({"trainers": ["backbone"]}, "error")])
def test_no_network_is_one_note_unless_a_backbone_was_asked_for(job, training, severity):  # noqa: F811
    with refused("backbone-unavailable") as caught:
        BACKBONE.prepare(summary(1000), TrainingSettings(seconds=600, **training), {}, job)
    assert [each.severity for each in caught] == [severity] and not job.diagnostics


def test_the_window_asks_before_a_download(tiny, job, monkeypatch, tmp_path):  # noqa: F811
    settings = settings_for(striped_folder(tmp_path / "stripes"))
    with serving(monkeypatch, tmp_path, BEST.name, tiny("dinov2").path):
        assert downloads.needed(job, settings).name == BEST.name
        BACKBONE.download(BEST.name, False, job)
        assert downloads.needed(job, settings).name is None
    assert BEST.name in found(job.diagnostics, "backbone-download").message


def test_another_kind_of_model_is_refused(tiny, tmp_path):
    copy = shutil.copytree(tiny("vit").path, tmp_path / "copy")
    (copy / "config.json").write_text(json.dumps({"model_type": "bert"}))
    with refused("backbone-unavailable") as caught:
        BackboneFolder.require(str(copy))
    assert "not a ResNet" in caught[0].message
