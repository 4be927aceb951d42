"""Finding matches, in the window."""

import pandas as pd

import modelbuilder
from modelbuilder.gui.state import Step
from modelbuilder.locations import resource
from tests.cli.command import write_table


def test_duplicates_and_matches_are_found_and_saved(wizard, pick, tmp_path):
    plan = {"scenario": "sentence-similarity", "trainers": "overlap", "max_trials": 1, "time": 200}
    trained = modelbuilder.train(resource("samples", "product-listings.csv"), out=tmp_path / "p.mbproj", **plan)
    wizard.window.commands.open_project(trained.path)
    wizard.wait(lambda: wizard.state.run)
    wizard.go_to(Step.USE)
    wizard.page.bar.setCurrentIndex(2)
    tab = wizard.page.tab
    assert not tab.start.isEnabled()

    stock = [
        ["shelf", "name"],
        ["a", "Zedco kettle, 1.5 L, red"],
        ["b", "<b>Oak</b> rug"],
        ["c", "ZEDCO red kettle 1.5L"],
        ["d", "A small dog"],
    ]
    wizard.page.take_drop(write_table(tmp_path / "stock.csv", stock))
    pick(tmp_path / "duplicates.csv")
    wizard.click("Find and save…")
    wizard.wait(lambda: 'likely duplicates in "name" for 2 of 4 rows' in wizard.words())

    offers = [["maker", "words"], ["Oakhaven Mills", "oak rug"], ["Zedco Limited", "red kettle 1.5 L by Zedco"]]
    wizard.page.take_drop(write_table(tmp_path / "offers.csv", offers))
    assert "likely duplicates" not in wizard.words()
    wizard.wait(tab.against.column.isVisible)
    wizard.choose(tab.against.column, "words")
    tab.top.setValue(1)
    pick(out := tmp_path / "matches.csv")
    wizard.click("Find and save…")
    wizard.wait(lambda: "For 3 of them a match is likely." in wizard.words())
    assert pd.read_csv(out)["match row"].tolist()[:3] == [3, 2, 3]
    assert [tab.preview.cells.text(1, column) for column in (1, 4)] == ["<b>Oak</b> rug", "oak rug"]
