"""The list of steps behind the Data page's Prepare button."""

import sqlite3
from contextlib import closing

from modelbuilder.api.options import settings_from
from modelbuilder.project.steps import Compute, Filter
from modelbuilder.project.store import ProjectStore

SHAPE = Compute(name="bill shape", formula="[bill_length_mm] / [bill_depth_mm]")


def test_steps_show_in_the_preview_and_can_be_removed_and_undone(wizard, penguins):
    wizard.load(penguins)
    table = wizard.page.rows
    wizard.session.edit(wizard.state.settings.with_steps([SHAPE, Filter(formula="[year] = 2007")]), "Prepare")
    wizard.wait(lambda: table.rows.names[-1] == "bill shape")
    assert table.rows.cell(0, 8) == "2.09091"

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


def test_a_steps_saved_query_waits_for_consent(wizard, penguins, tmp_path):
    with closing(sqlite3.connect(tmp_path / "islands.db")) as database:
        database.execute("CREATE TABLE islands AS SELECT 'Dream' AS island, 3 AS size UNION SELECT 'Biscoe', 8")
    settings = settings_from({"join": tmp_path / "islands.db", "join_on": "island"}, penguins)
    settings = settings.patched({"sources": {settings.step_tables[0]: {"query": "SELECT * FROM islands"}}})
    ProjectStore.create(tmp_path / "joined.mbproj", settings).close()
    wizard.window.commands.open_project(tmp_path / "joined.mbproj")
    assert "islands.db" in wizard.wait(lambda: wizard.window.data.obstacle).message
    wizard.settle()
    assert wizard.window.data.profile.reply is None
    wizard.click("Connect")
    wizard.wait(lambda: any("size" in column.name for column in wizard.window.data.columns))
