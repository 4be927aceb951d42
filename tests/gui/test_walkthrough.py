from itertools import chain, cycle

import pytest

from modelbuilder.gui.samples import samples
from modelbuilder.gui.state import Step, StepStatus
from modelbuilder.scenarios.exports import ONNX
from modelbuilder.scenarios.registry import SCENARIOS
from tests.gui.driver import QUICKLY

BASELINES = {
    "multi-label": "commonest labels",
    "object-detection": "It finds",
    "forecasting": "same as last year",
    "recommendation": "most popular",
}
BASELINES["entity-recognition"] = "of the entities"
BASELINES["sentence-similarity"] = "calling every pair a match"


def test_each_scenario_has_a_sample():
    assert sorted(sample.scenario for sample in samples()) == sorted(SCENARIOS)


@pytest.mark.parametrize(
    ("sample", "export"),
    list(zip(samples(), chain(["ONNX model"], cycle(["Python package", "Web service"])), strict=False)),
    ids=[sample.scenario for sample in samples()],
)
def test_from_a_sample_to_an_export_and_back_again(open_window, pick, tmp_path, sample, export):
    wizard = open_window()
    wizard.click(sample.title)
    is_table = "sdca" in (trainers := SCENARIOS[sample.scenario].trainers)
    wizard.session.edit({"training": QUICKLY | ({} if is_table else {"trainers": list(trainers)[:1]})}, "Hurry")
    noun = "row" if SCENARIOS[sample.scenario].has_spans else SCENARIOS[sample.scenario].row_noun  # It shows a table.
    wizard.wait(lambda: f" {noun}s" in wizard.words())
    if SCENARIOS[sample.scenario].has_boxes:
        assert wizard.wait(lambda: wizard.page.gallery.grid.count) and wizard.page.gallery.grid.picture_at(0).boxes
    else:
        assert not sample.label or sample.label in wizard.page.rows.rows.names
    wizard.next()

    wizard.wait(lambda: wizard.page.tiles[sample.scenario].isChecked())
    table = getattr(wizard.page.form, "columns", wizard.page.table)
    assert not is_table or [column.name for column in table.chosen()] == [sample.label]
    wizard.next()
    wizard.wait(lambda: "Ready to train" in wizard.words())
    wizard.next()

    wizard.train()
    run = wizard.state.run
    assert (run.scenario, run.label) == (sample.scenario, sample.label)
    assert BASELINES.get(sample.scenario, "guessing") in wizard.page.verdict.headline.text()
    assert wizard.page.results.board.cells.lines[0][0] == f"{run.model().name} (in use)"
    if is_table:
        wizard.page.results.tabs.setCurrentIndex(1)
        assert "duality gap" in wizard.page.results.chart.figure.y.title

    for step in (Step.EVALUATE, Step.USE, Step.EXPORT):
        wizard.next()
        wizard.settle()
        assert wizard.state.step is step
        assert [card for card in wizard.cards() if card.severity == "error"] == []
    wizard.click(export)
    pick(tmp_path)
    wizard.click("Export…")
    wizard.settle()
    assert "Exported and verified" in wizard.words()
    assert list(
        tmp_path.glob("*/**/*.npz" if ONNX not in SCENARIOS[sample.scenario].export_formats else "*/**/model.onnx")
    )
    assert {wizard.state.status(step) for step in Step} == {StepStatus.DONE}

    before = wizard.state
    pick(tmp_path / "kept.mbproj")
    wizard.window.close()
    wizard.click("Save…")
    wizard.wait(wizard.window.isHidden)

    again = open_window()
    again.click("kept")
    again.wait(lambda: again.state.step is Step.EXPORT)
    assert (again.state.settings, again.state.view) == (before.settings, before.view)
    assert again.state.run.models == run.models and again.state.embedded
    assert again.page.tiles[before.view["export"]].isChecked()
    assert {again.state.status(step) for step in Step} == {StepStatus.DONE}
