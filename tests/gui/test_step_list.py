"""The list of steps behind the Data page's Prepare button."""

from modelbuilder.project.steps import Compute, Filter

SHAPE = Compute(name="bill shape", formula="[bill_length_mm] / [bill_depth_mm]")


def test_steps_show_in_the_preview_and_can_be_removed_and_undone(wizard, penguins):
    wizard.load(penguins)
    table = wizard.page.rows
    wizard.session.edit(wizard.state.settings.with_steps([SHAPE, Filter(formula="[year] = 2007")]), "Prepare")
    wizard.wait(lambda: table.rows.names[-1] == "bill shape")
    assert table.rows.cell(0, 8).startswith("2.0909")

    wizard.click("Prepare (2 steps)…")
    steps = wizard.dialog
    wizard.wait(lambda: "keeps 110 of 344 rows" in steps.outcome.text())
    steps.steps.selectRow(0)
    wizard.click("Remove")
    wizard.wait(lambda: "bill shape" not in table.rows.names)
    assert [line[0] for line in steps.steps.cells.lines] == ["Train only on rows where [year] = 2007"]
    wizard.click("Undo")
    wizard.wait(lambda: table.rows.names[-1] == "bill shape")
    wizard.click("Close")

    wizard.session.edit(wizard.state.settings.with_step(Filter(formula="[yaer] = 1"), 1), "Mistype")
    wizard.card("formula-invalid")
    wizard.click("Edit the steps…")
    wizard.wait(lambda: wizard.dialog and '"yaer"' in wizard.dialog.outcome.text())
    wizard.click("Close")
