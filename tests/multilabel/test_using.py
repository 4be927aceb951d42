"""A trained model's views, thresholds and scores, in Python and in the window."""

import shutil

import numpy as np
import pandas as pd
import pytest

import modelbuilder
from modelbuilder.analysis.evaluated import open_evaluated
from modelbuilder.analysis.views import ViewRequest, compute_view, view_kind
from modelbuilder.api.frames import with_labels
from modelbuilder.gui.pages.evaluate.threshold import LabelThresholdSlider
from modelbuilder.gui.state import Step
from modelbuilder.project.source import Source
from modelbuilder.tasks.multilabel.comparing import fair_rows_for
from modelbuilder.tasks.table import try_it
from modelbuilder.tasks.table.labelled import LabelledRows
from tests.cli.command import write_table
from tests.contract.samples.multi_label import WORDS, tagged
from tests.gui.conftest import open_window, wizard  # noqa: F401
from tests.support import found

TOPICS = sorted(WORDS)


def ticked(count, seed):
    return [
        ["message", *TOPICS],
        *([text, *(int(each in has) for each in TOPICS)] for text, has in tagged(count, seed)),
    ]


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("labels")
    rows = [*ticked(120, 0), *([f"hello again, thanks {word}", 0, 0, 0] for word in ("all", "so much", "a lot", "now"))]
    data, test = write_table(folder / "data.csv", rows), write_table(folder / "test.csv", ticked(40, 1))
    return modelbuilder.train(data, TOPICS, out=folder / "p.mbproj", test=test, trainers="sdca", max_trials=1)


def view_of(evaluated, name, option=0):
    return compute_view(evaluated, view_kind(evaluated, name), ViewRequest(None, option))


def test_the_test_score_is_that_of_the_predictions(project):
    test = pd.read_csv(project.path.with_name("test.csv"))
    given = project.predict(test)["prediction"].str.get_dummies("|")[TOPICS].to_numpy()
    has = test[TOPICS].to_numpy()
    f1 = 2 * (given * has).sum() / (given.sum() + has.sum())
    assert open_evaluated(project.path).model.test_score == pytest.approx(f1) and f1 > 0.8


def test_each_labels_figures_agree_with_its_rows_and_its_slider(project):
    evaluated = open_evaluated(project.path)
    table = view_of(evaluated, "labels").table
    for place, (name, rows, recall, precision, _, threshold) in enumerate(table.rows):
        behind = {h.title: cells for h, cells in evaluated.outcome_columns(evaluated.matching(table.selections[place]))}
        missed = [name in each for each in behind["Missed"]]
        assert (len(missed), 1 - sum(missed) / rows) == (rows, pytest.approx(recall))
        assert missed == sorted(missed, reverse=True)
        slider = view_of(evaluated, "label-threshold", place).thresholds
        assert (slider.flagged_class, slider.current) == (name, pytest.approx(100 * threshold))
        assert (slider.recall(slider.current), slider.precision(slider.current)) == pytest.approx((recall, precision))


def test_try_it_gives_each_chance_and_may_give_no_label(project):
    evaluated = open_evaluated(project.path)
    answer = try_it.answer(evaluated, {"message": "my refund is locked"})
    assert answer.prediction == "billing, login" and [name for name, _ in answer.classes][2] == "late parcel"
    assert try_it.answer(evaluated, {"message": "hello again, thanks a lot"}).prediction == "No label"


def test_a_label_that_the_model_lacks_is_named(project):
    with open_evaluated(project.path).stored() as run:
        labelled, values = LabelledRows(run, None), {"labels": ['["billing"]', '["billing", "legal"]']}
    labelled.add(values, {"probabilities": run.target.guess(run.held.truth([0, 1]))}, run.held.row_numbers[:2])
    assert '"legal"' in found(labelled.findings(), "label-unknown").message
    assert labelled.score().score.parts["recall"].value == pytest.approx(2 / 3)


def test_a_file_that_has_no_label_at_all_gets_no_score(project):
    with open_evaluated(project.path).stored() as run:
        labelled = LabelledRows(run, None)
    labelled.add({"labels": ["[]"]}, {"probabilities": run.target.guess(run.held.truth([0]))}, run.held.row_numbers[:1])
    assert labelled.score() is None


def test_labels_may_come_as_a_frame_or_a_matrix_beside_the_data():
    texts, labels = pd.DataFrame({"text": ["x", "y"]}, [7, 3]), pd.DataFrame({"a": [0, 1], "b": [1, 1]}, [3, 7])
    table, names = with_labels(texts, labels)
    assert names == ["a", "b"] and table.to_pydict() == {"text": ["x", "y"], "a": [1, 0], "b": [1, 1]}
    table, names = with_labels(texts, labels.to_numpy())
    assert names == ["label 0", "label 1"] and table["label 0"].to_pylist() == [0, 1]


def test_runs_are_compared_row_by_row(project):
    evaluated = open_evaluated(project.path)
    rows = fair_rows_for(evaluated, evaluated, Source(path=str(project.path.with_name("test.csv"))), lambda *_: None)
    assert rows.columns["Actual"].tolist() == ["|".join(sorted(has)) for _, has in tagged(40, 1)]


def test_a_later_run_keeps_the_thresholds_and_misses_a_label_that_became_rare(project, tmp_path):
    folder = shutil.copytree(project.path.parent, tmp_path / "copy")
    later = modelbuilder.load(folder / project.path.name)
    later.choose(label_threshold=["late parcel=100%", "login=0.9"])
    earlier, data = open_evaluated(later.path), pd.read_csv(folder / "data.csv")
    data.loc[data.index[data["login"] == 1][2:], "login"] = 0
    data.to_csv(folder / "data.csv", index=False)
    notes = later.train().diagnostics
    assert '"late parcel" from 100% up' in found(notes, "choice-kept").message
    assert '"login"' in found(notes, "choice-not-kept").message

    evaluated, new = open_evaluated(later.path), {"message": "my refund and the courier"}
    behind = {h.title: cells for h, cells in evaluated.outcome_columns(np.arange(len(evaluated.rows)))}
    assert sum("1 too rare to learn" in each for each in behind["Missed"]) == 2
    found_labels = (evaluated.has & evaluated.given).sum()
    assert evaluated.model.parts["recall"].score == pytest.approx(found_labels / data[TOPICS].to_numpy().sum())
    side = fair_rows_for(earlier, evaluated, Source(path=str(folder / "test.csv")), lambda *_: None).sides[1]
    assert side.target.evaluate(side.predicted, side.truth).value == pytest.approx(evaluated.model.test_score)
    assert side.truth.labels[:, -1].sum() == pd.read_csv(folder / "test.csv")["login"].sum()

    assert try_it.answer(evaluated, new).prediction == "billing"
    later.choose(auto_threshold=True)
    assert try_it.answer(open_evaluated(later.path), new).prediction == "billing, late parcel"


def test_the_window_chooses_columns_and_sets_one_threshold(project, wizard, tmp_path):  # noqa: F811
    folder = shutil.copytree(project.path.parent, tmp_path / "copy")
    wizard.window.commands.open_project(folder / project.path.name)
    wizard.wait(lambda: wizard.state.step is Step.EVALUATE)
    wizard.page.show_view("label-threshold")
    slider = wizard.wait(lambda: wizard.page.tab.findChild(LabelThresholdSlider))
    name = wizard.page.tab.view.thresholds.flagged_class
    slider.slider.setValue(5)
    wizard.wait(lambda: wizard.state.run.label_thresholds == {name: 0.05})
    assert "At 5%" in wizard.words()
    wizard.session.undo()
    wizard.wait(lambda: wizard.state.run.label_thresholds == {})

    wizard.go_to(Step.SCENARIO)
    wizard.wait(lambda: "Learn 3 labels from 124 rows" in wizard.words())
    wizard.page.form.columns.choose(set(TOPICS[:2]))
    wizard.wait(lambda: "Learn 2 labels" in wizard.words())
    assert wizard.state.settings.roles["label"] == TOPICS[:2]
