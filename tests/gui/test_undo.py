from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QSlider

import modelbuilder
from modelbuilder.gui.state import Step
from modelbuilder.project.store import ProjectStore
from modelbuilder.scenarios.registry import METRICS
from tests.analysis.test_small_class import payments
from tests.analysis.trained import customers
from tests.cli.command import write_table
from tests.gui.test_evaluate_and_use import show
from tests.gui.test_projects import reopen


def in_the_file(path):
    with ProjectStore.open(path) as project:
        return project.run().name, project.settings().label, project.keeps_data()


def test_what_is_done_to_runs_and_to_the_copy_is_undone_in_order(wizard, trained):
    reopen(wizard, trained)
    wizard.session.edit({"roles": {"label": "sex"}}, "Choose what to predict")
    wizard.menu("Keep a copy")
    wizard.click("History")
    history = wizard.dialog
    history.runs.selectRow(1)
    history.name.selectAll()
    QTest.keyClicks(history.name, "Kinds")
    QTest.keyClick(history.name, Qt.Key.Key_Return)
    wizard.settle()
    wizard.click("Restore")
    wizard.settle()
    wizard.click("Close")
    assert in_the_file(trained) == ("Kinds", "species", True)

    titles = ['Restore "Kinds"', 'Rename "Run 1"', "Keep a copy of the data"]
    for title in titles:
        wizard.menu(f"Undo: {title}")
        assert f"Undone: {title}" in wizard.words()
    wizard.settle()
    assert in_the_file(trained) == ("Run 2", "sex", False) and wizard.state.runs[0].name == "Run 1"
    for title in reversed(titles):
        wizard.menu(f"Redo: {title}")
    wizard.settle()
    assert in_the_file(trained) == ("Kinds", "species", True)


def test_undo_says_that_a_deletion_is_final_before_it_reaches_past_it(wizard, trained):
    reopen(wizard, trained)
    wizard.session.edit({"training": {"seed": 7}}, "Change random seed")
    wizard.click("History")
    wizard.click("Delete…")
    wizard.click("Delete")
    wizard.click("Close")
    wizard.menu('Undo: Delete "Run 2" (not possible)')
    assert 'Cannot be undone: Delete "Run 2"' in wizard.words() and wizard.state.settings.training.seed == 7
    wizard.menu("Undo: Change random seed")
    assert wizard.state.settings.training.seed == 0


def test_undoing_a_relink_takes_the_runs_back_too(wizard, trained, pick, tmp_path):
    data, other = trained.with_name("penguins.csv"), tmp_path / "other.csv"
    other.write_bytes(data.read_bytes())
    reopen(wizard, trained)
    pick(other)
    wizard.menu("Relink")
    wizard.settle()
    assert wizard.state.run.settings.source.path == str(other)
    wizard.menu("Undo: Relink data")
    wizard.settle()
    assert wizard.state.run.settings.source.path == wizard.state.settings.source.path == str(data)


def saved_choices(wizard):
    wizard.settle()
    with ProjectStore.open(wizard.state.project) as project:
        run = project.run()
    return run.positive, run.threshold, run.chosen


def drag(slider, *percents):
    slider.setSliderDown(True)
    for percent in percents:
        slider.setSliderPosition(percent)
    slider.setSliderDown(False)


def test_threshold_class_and_model_are_steps_of_the_one_history(wizard, opened):
    opened("customers")
    wizard.session.edit({"training": {"seconds": 100}}, "Change time to train")
    tab = show(wizard, "threshold")
    drag(tab.findChild(QSlider), 40, 30, 20)
    wizard.menu("Undo: Set the threshold to 20%")  # At once, before it has been saved.
    assert "Undone: Set the threshold to 20%" in wizard.words() and tab.words.text().startswith("At 50%")
    assert saved_choices(wizard) == ("yes", None, None) and wizard.state.settings.training.seconds == 100

    wizard.menu("Redo: Set the threshold to 20%")
    drag(tab.findChild(QSlider), 10)
    wizard.choose(tab.choice, "no")
    wizard.wait(lambda: tab.words.text().startswith("At 90%") and '"no" rows' in tab.words.text())
    assert saved_choices(wizard) == ("no", 0.9, None)

    other = next(model for model in wizard.state.run.models if model.id != wizard.state.run.winner)
    show(wizard, "models").table.selectRow(wizard.state.run.models.index(other))
    wizard.click("Use the selected model")
    assert saved_choices(wizard) == ("no", 0.9, other.id)
    for title, left in (
        (f'Use "{other.name}"'[:40], ("no", 0.9, None)),
        ('Make "no" the class of interest', ("yes", 0.1, None)),
        ("Set the threshold to 10%", ("yes", 0.2, None)),
        ("Set the threshold to 20%", ("yes", None, None)),
    ):
        wizard.menu(f"Undo: {title}")
        assert saved_choices(wizard) == left
    wizard.menu("Undo: Change time to train")


def test_every_page_shows_the_score_of_the_rule_in_use_which_outlives_training(wizard, opened, pick, tmp_path):
    opened("customers")
    wizard.session.edit({"training": {"metric": "accuracy", "max_trials": 1}}, "Aim for accuracy")
    drag(show(wizard, "threshold").findChild(QSlider), 5)
    wizard.go_to(Step.TRAIN)
    wizard.click(wizard.page.primary)  # At once: the new run must get the threshold that is still being saved.
    wizard.wait(lambda: wizard.window.training.busy)
    wizard.menu("Undo")
    assert "Cannot be undone until training ends" in wizard.words()
    wizard.wait(lambda: not wizard.window.training.busy)
    wizard.settle()
    run = wizard.state.run
    score, named = METRICS["accuracy"].show(run.model().score), f'Run 2  ·  {run.model().name}  ·  "yes" from 5% up'
    assert (run.id, run.threshold) == (2, 0.05) and score in wizard.words() and named in wizard.words()
    wizard.go_to(Step.EVALUATE)
    assert score in show(wizard, "summary").view.words and named in wizard.words()
    assert score in show(wizard, "models").table.cells.table.rows[0]
    wizard.click("History")
    assert f"Accuracy {score}" in wizard.dialog.runs.cells.lines[0]
    wizard.click("Close")

    wizard.go_to(Step.USE)
    wizard.page.take_drop(write_table(tmp_path / "new.csv", customers(100, seed=5)))
    pick(tmp_path / "out.csv")
    wizard.click("Score and save…")
    wizard.wait(lambda: f"it was {score}" in wizard.words())
    wizard.menu("Undo: Set the threshold to 5%")
    wizard.settle()
    assert wizard.state.run.threshold is None and wizard.state.run.model().score > run.model().score
    assert score not in wizard.words() and "threshold has changed since it was scored" in wizard.words()
    wizard.click("Score again")
    wizard.wait(lambda: f"it was {METRICS['accuracy'].show(wizard.state.run.model().score)}" in wizard.words())


def test_the_automatic_threshold_comes_back_by_undo_and_by_its_button(wizard, tmp_path):
    payments(3000, 0).to_csv(tmp_path / "data.csv", index=False)
    modelbuilder.train(tmp_path / "data.csv", "kind", out=tmp_path / "p.mbproj", trainers="sdca", max_trials=1)
    wizard.window.commands.open_project(tmp_path / "p.mbproj")
    wizard.wait(lambda: wizard.state.step is Step.EVALUATE)
    tab, automatic = show(wizard, "threshold"), wizard.state.run.thresholds()
    percent = f"{100 * automatic['fraud']:.4g}%"
    assert tab.words.text().startswith(f"At {percent}")
    for back in (lambda: wizard.menu("Undo: Set the threshold to 50%"), lambda: wizard.click(f"Automatic ({percent})")):
        drag(tab.findChild(QSlider), 50)
        assert saved_choices(wizard) == ("fraud", 0.5, None)
        back()
        assert saved_choices(wizard) == ("fraud", None, None) and wizard.state.run.thresholds() == automatic
