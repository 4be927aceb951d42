"""From a file of pairs to its matches, in the window."""

import shutil

import pandas as pd

from modelbuilder.gui.state import Step
from modelbuilder.locations import resource
from tests.cli.command import write_table


def test_a_file_of_pairs_is_recognised_and_its_model_finds_matches(wizard, pick, tmp_path):
    wizard.load(shutil.copy(resource("samples", "product-listings.csv"), tmp_path / "pairs.csv"))
    wizard.session.edit({"training": {"trainers": ["overlap"], "max_trials": 1}}, "Hurry")
    wizard.next()
    wizard.wait(lambda: "from 300 pairs" in wizard.words())
    wizard.next()
    wizard.wait(lambda: "Ready to train" in wizard.words())
    wizard.train()
    wizard.go_to(Step.USE)
    wizard.page.bar.setCurrentIndex(2)
    tab = wizard.page.tab
    assert not tab.start.isEnabled()

    stock = [
        ["shelf", "name"],
        ["a", "Zedco kettle, 1.5 L, red"],
        ["b", "<b>Oak</b> rug"],
        ["c", "ZEDCO red kettle 1.5L"],
    ]
    wizard.page.take_drop(write_table(tmp_path / "stock.csv", stock))
    pick(tmp_path / "duplicates.csv")
    wizard.click("Find and save…")
    wizard.wait(lambda: 'likely duplicates in "name" for 2 of 3 rows' in wizard.words())

    offers = [["maker", "words"], ["Oakhaven Mills", "oak rug"], ["Zedco Limited", "red kettle 1.5 L by Zedco"]]
    wizard.page.take_drop(write_table(tmp_path / "offers.csv", offers))
    assert "likely duplicates" not in wizard.words()
    wizard.wait(tab.against.column.isVisible)
    wizard.choose(tab.against.column, "words")
    tab.top.setValue(1)
    pick(out := tmp_path / "matches.csv")
    wizard.click("Find and save…")
    wizard.wait(lambda: "Saved as matches.csv" in wizard.words())
    assert pd.read_csv(out)["match row"].tolist() == [3, 2, 3]
    assert [tab.preview.cells.text(1, column) for column in (1, 4)] == ["<b>Oak</b> rug", "oak rug"]
