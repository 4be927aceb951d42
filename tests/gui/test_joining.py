"""Joining a workbook's second sheet in the window."""

from modelbuilder.gui.state import Step
from tests.preparing.accounts import accounts, save, save_workbook


def test_the_dialog_shows_the_outcome_before_it_changes_anything(wizard, pick, tmp_path):
    customers, tickets = accounts(60)
    wizard.load(save_workbook(tmp_path / "shop.xlsx", customers=customers, tickets=tickets))
    wizard.go_to(Step.DATA)
    wizard.click("Prepare…")
    wizard.click("Join a table…")
    wizard.settle()
    dialog = wizard.dialog
    assert dialog.verdict.text() == f"{len({row[1] for row in tickets[1:]})} of 60 rows found a partner"
    assert (dialog.columns.cells.lines[0][0], wizard.state.settings.steps) == ("tickets count", [])
    wizard.choose(dialog.keys[0][1], "topic")
    wizard.card("join-no-match")
    assert not dialog.join.isEnabled()

    pick(save(tmp_path / "calls.csv", tickets))
    wizard.click("Another file…")
    wizard.wait(lambda: "calls count" in [name for name, _ in dialog.columns.cells.lines])
    wizard.click("Join")
    (step,) = wizard.state.settings.steps
    assert (step.name, step.on, step.before) == ("calls", ("id", "customer_id"), ("opened", "snapshot"))
    wizard.click("Edit…")
    wizard.click(wizard.dialog.cut_off)
    wizard.card("join-cut-off")
    wizard.click("Save")
    wizard.click("Close")
    wizard.settle()
    assert [each.before for each in wizard.state.settings.steps] == ["none"]
    assert wizard.window.data.suggestion.result.label == "churn"

    new_customers, new_tickets = accounts(30, seed=1, first=7000)
    wizard.click("Prepare (1 step)…")
    pick(save(tmp_path / "february.csv", new_customers))
    wizard.click("Add rows…")
    wizard.click("Choose a file…")
    wizard.card("join-stale")
    pick(save(tmp_path / "february calls.csv", new_tickets))
    wizard.click("Choose its newer rows…")
    wizard.card("join-made")
    assert "join-stale" not in [each.code for each in wizard.cards()]
    wizard.click("OK")
    settings = wizard.state.settings
    assert settings.sources[settings.appends[0].related["calls"]].path.endswith("february calls.csv")
