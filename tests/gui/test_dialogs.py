import pytest
from PySide6.QtWidgets import QLabel

from modelbuilder.gui.dialogs.download import DownloadDialog
from modelbuilder.gui.state import Step
from tests.faults.inject import Fault, Faults
from tests.support import found
from tests.text.test_fetching import hub  # noqa: F401
from tests.tiny_encoder import tiny_encoder as write_tiny_encoder


@pytest.fixture
def tiny_encoder(tmp_path):
    return write_tiny_encoder(tmp_path / "encoder")


def test_a_first_download_is_asked_about_shows_progress_and_can_be_cancelled(hub, wizard):  # noqa: F811
    training = wizard.window.training
    wizard.click("Support messages")
    wizard.go_to(Step.TRAIN)
    wizard.click(wizard.page.primary)
    wizard.wait(lambda: isinstance(wizard.dialog, DownloadDialog))
    assert "all-MiniLM-L6-v2" in wizard.words() and " kB)" in wizard.words() and not training.busy

    hub.flowing.clear()
    wizard.click("Download")
    wizard.wait(lambda: "Downloading" in wizard.words())
    wizard.click("Cancel")
    assert wizard.dialog is None and not training.busy

    hub.flowing.set()
    wizard.click(wizard.page.primary)
    wizard.wait(lambda: wizard.dialog)
    wizard.click("Download")
    wizard.wait(lambda: training.busy)
    assert list(hub.cache.rglob("model.safetensors"))
    wizard.click("Stop")
    wizard.wait(lambda: not training.busy)


def test_the_doctor_lists_each_trainer_and_says_which_are_broken(open_window, tmp_path):
    with Faults(tmp_path, *(Fault("missing-library", trainer, "import") for trainer in ("network", "encoder"))):
        wizard = open_window()
        wizard.menu("Check this computer")
        wizard.wait(lambda: wizard.dialog.checks)
        marks = {each.text(): each.accessibleDescription() for each in wizard.dialog.findChildren(QLabel)}
        assert [marks[f"Trainer: {name}"] for name in ("sdca", "boosting", "network")] == [
            "Works",
            "Works",
            "Has a problem",
        ]
        assert found(wizard.cards(), "trainer-unavailable")
        wizard.end_workers()
