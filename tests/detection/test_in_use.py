"""A trained detector in use: its summary, report and outputs, and the window's pages for it."""

import json
import shutil
from functools import partial
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import modelbuilder
from modelbuilder.gui.state import Step
from modelbuilder.jobs import projects, report, scoring
from modelbuilder.project.settings import Settings
from modelbuilder.project.source import Source
from modelbuilder.tasks.detection.outputs.scoring import write_predictions
from modelbuilder.tasks.pictures.exporting import data_url
from modelbuilder.worker.job import Job
from modelbuilder.worker.workspace import Workspace
from tests.detection.shapes import draw_shapes, shapes_set
from tests.export.test_service import serving
from tests.gui.conftest import open_window, pick, wizard
from tests.support import refused

__all__ = ["open_window", "pick", "wizard"]
LOW = {"min_confidence": 0.2}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shapes")
    options = {"trainers": "small-detector", "max_trials": 1, "holdout_share": 0.3, "time": 200}
    modelbuilder.train(shapes_set(folder / "data", 80), out=folder / "p.mbproj", **options)
    for things, name in enumerate(["none.png", "a/same.png", "a/same.jpg"]):
        draw_shapes(folder / "new" / name, things, 1000 + things)
    (folder / "new" / "broken.png").write_bytes(b"no picture")
    return folder


@pytest.fixture
def job(tmp_path_factory):
    return Job(1, lambda message: None, Workspace(tmp_path_factory.mktemp("job")))


@pytest.fixture
def score(job, folder):
    def scored(out, force=False, **options):
        source = Source(path=str(folder / "new"))
        return scoring.score_file(job, folder / "p.mbproj", source, out, force, options=LOW | options)

    return scored


def contents(folder):
    return {each.relative_to(folder).as_posix(): each.read_bytes() for each in folder.rglob("*") if each.is_file()}


def test_boxes_counts_coco_and_copies_agree(score, folder, tmp_path):
    result = score(tmp_path / "boxes.csv")
    boxes = pd.read_csv(result.out).dropna()
    assert len(boxes) and result.found == f"Found {len(boxes)} objects in 3 pictures"

    for ending, read in (
        (".csv", pd.read_csv),
        (".parquet", pd.read_parquet),
        (".xlsx", partial(pd.read_excel, engine="calamine")),
    ):
        counts = read(score(tmp_path / f"counts{ending}", counts=True).out).set_index("file")
        assert list(counts) == ["total", "ball", "brick"] and counts.loc["broken.png"].isna().all()
        by_class = counts[["ball", "brick"]].stack()
        assert by_class[by_class > 0].to_dict() == boxes.groupby(["file", "prediction"]).size().to_dict()
        assert counts["total"].sum() == len(boxes) and counts["total"].count() == 3

    coco = json.loads(score(tmp_path / "found.json", copy_to=str(tmp_path / "copies")).out.read_text())
    assert [[*each["bbox"], each["score"]] for each in coco["annotations"]] == boxes[
        ["x", "y", "width", "height", "confidence"]
    ].values.tolist()
    assert sorted(contents(tmp_path / "copies")) == ["a/same.jpg", "a/same.png", "none.png"]
    before, after = (np.asarray(Image.open(each / "a" / "same.png")) for each in (folder / "new", tmp_path / "copies"))
    assert before.shape == after.shape and (before != after).any()


def test_an_archive_of_labelled_pictures_is_scored_into_one_new_folder(job, folder, tmp_path):
    shapes_set(tmp_path / "set", 3)
    (tmp_path / "set" / "notes.csv").write_text("file,note\npictures/0.png,blurred\n")
    source, out = Source(path=shutil.make_archive(str(tmp_path / "set"), "zip", tmp_path / "set")), tmp_path / "out"
    scoring.score_file(job, folder / "p.mbproj", source, out / "boxes.csv", False, options={"copy_to": str(out)})
    assert sorted(contents(out)) == ["boxes.csv", "pictures/0.png", "pictures/1.png", "pictures/2.png"]


def test_no_output_touches_the_pictures_or_their_labels(score, folder, tmp_path):
    before = contents(folder)
    for among in ("new", "new/copies", "data/pictures"):
        with refused("copies-among-originals"):
            score(tmp_path / "boxes.csv", force=True, copy_to=str(folder / among))
    with refused("output-unsuitable"):
        score(folder / "data" / "shapes.json", force=True)
    with refused("setting-invalid"):
        score(tmp_path / "counts.json", counts=True)
    assert contents(folder) == before and not list(tmp_path.iterdir())


def test_predictions_are_not_saved_where_they_would_become_the_labels(job, folder):
    source = Source(path=str(folder / "new"))
    run = SimpleNamespace(classes=[], settings=Settings(source=source))
    options = {"copy_to": None, "counts": False}
    with refused("output-unsuitable") as caught:
        write_predictions(job, run, None, source, folder / "new" / "found.json", False, [], options)
    assert "taken for their labels" in caught[0].message


def test_the_summary_and_the_report_have_the_figures_and_no_picture(job, folder, tmp_path):
    summary = projects.show(job, folder / "p.mbproj").for_scripts()
    classes = summary["breakdown"]["classes"]
    assert np.mean([each["score_ap50"] for each in classes]) == pytest.approx(summary["model"]["score"])
    report.write(job, folder / "p.mbproj", tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert summary["breakdown"]["words"] in page and "It finds" in page
    assert ".png" not in page and "<img" not in page


def test_the_window_redraws_suggests_and_scores(folder, wizard, pick, tmp_path):
    own = shutil.copytree(folder, tmp_path / "own")
    wizard.window.commands.open_project(own / "p.mbproj")
    wizard.wait(lambda: wizard.state.step is Step.EVALUATE)
    wizard.page.show_view("boxes")
    tab = wizard.page.tab
    wizard.wait(lambda: tab.grid and tab.grid.count == 24)
    assert wizard.state.run.model().headline.startswith(tab.words.text())

    def looks():
        return [box.look for at in range(tab.grid.count) for box in tab.grid.picture_at(at).boxes]

    found = looks().count("found")
    tab.slider.slider.setValue(99)
    wizard.wait(lambda: "confidence of 99%" in tab.note.text())
    assert looks().count("found") < found and f"{looks().count('missed')} missed" in tab.note.text()
    tab.slider.slider.setValue(20)

    tab.grid.opened.emit(0)
    name = tab.grid.picture_at(0).name
    wizard.click("Correct its labels…")
    dialog = wizard.wait(lambda: wizard.dialog)
    wizard.wait(lambda: dialog.canvas.place)
    wizard.click("Nothing in it")
    dialog.confidence.slider.setValue(5)
    dialog.suggest.toggle()
    dialog.suggest.toggle()
    suggested = wizard.wait(lambda: dialog.canvas.boxes)
    assert {box.look for box in suggested} == {"suggested"}
    wizard.click("Accept all")
    wizard.click("Done")
    drawn = wizard.state.settings.drawn[name]
    assert drawn.accepted and [box.label for box in drawn.boxes] == [box.label for box in suggested]
    assert wizard.state.stale

    wizard.go_to(Step.USE)
    wizard.page.take_drop(own / "new" / "a" / "same.jpg")
    tried = wizard.page.tab
    wizard.wait(lambda: tried.found)
    tried.slider.slider.setValue(20)
    wizard.page.take_drop(own / "new")
    wizard.choose(wizard.page.tab.result, "Counts for each picture")
    pick(tmp_path / "counts.csv")
    wizard.click("Score and save…")
    wizard.wait(lambda: "in 3 pictures, saved in counts.csv" in wizard.words())
    assert pd.read_csv(tmp_path / "counts.csv", index_col="file")["total"]["a/same.jpg"] == len(tried.picture.boxes) > 0
    wizard.page.take_drop(own / "new" / "broken.png")
    wizard.wait(lambda: tried.answer.text() == "No prediction")


def test_the_service_finds_boxes_in_pictures_that_are_sent_and_opens_no_path(folder, tmp_path):
    modelbuilder.load(folder / "p.mbproj").export(out=tmp_path / "service", format="service")
    picture = folder / "new/a/same.png"
    with serving(tmp_path / "service") as client:
        rows = [{"file": data_url(picture.read_bytes())}, {"file": str(picture)}]
        answer = client.post("/predict", json=rows, params=LOW).json()
        assert client.post("/predict", json=rows, params={"min_confidence": 2}).status_code == 422
    *sent, named = answer["rows"]
    assert sent and all(each["file"] == "picture 1" and each["confidence"] >= 0.2 for each in sent)
    assert named["prediction"] is None and "base64" in answer["warnings"][0]
