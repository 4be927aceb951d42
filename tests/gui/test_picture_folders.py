import shutil

from modelbuilder.gui.state import Step
from tests.pictures.drawing import KINDS, striped_folder


def test_an_archive_of_pictures_is_trained_on_and_a_folder_sorted_into_copies(wizard, pick, tmp_path):
    archive = shutil.make_archive(tmp_path / "photos", "zip", striped_folder(tmp_path / "photos"))
    wizard.window.commands.open_path(tmp_path / archive)
    wizard.session.edit({"training": {"trainers": ["outlines"], "max_trials": 1}}, "Hurry")
    wizard.settle()
    wizard.next()
    wizard.wait(lambda: wizard.page.tiles["image-classification"].isChecked())
    wizard.next()
    wizard.wait(lambda: "Ready to train" in wizard.words())
    wizard.next()
    wizard.train()

    wizard.go_to(Step.USE)
    wizard.page.take_drop(new := striped_folder(tmp_path / "new", [40]))
    wizard.page.tab.copies.setChecked(True)
    pick(new / "out.csv")
    wizard.click("Score and save…")
    wizard.wait(lambda: "The copies are in" in wizard.words())
    assert sorted((tmp_path / "new sorted").glob("*/*")) == [
        tmp_path / "new sorted" / kind / "40.png" for kind in KINDS
    ]
