"""Remakes docs/images/ by following the tutorial in the real window: `xvfb-run -a python -m docs.make_screenshots`."""

import os
import tempfile
from pathlib import Path

from PySide6.QtGui import QImage
from PySide6.QtWidgets import QApplication

from modelbuilder.gui import theme
from modelbuilder.gui.samples import samples
from modelbuilder.gui.window import MainWindow
from tests.gui.driver import Wizard, spin

IMAGES = Path(__file__).with_name("images")


def photograph(wizard: Wizard, name: str) -> None:
    wizard.settle()
    spin(300)
    wizard.window.grab().toImage().convertToFormat(QImage.Format.Format_RGB888).save(str(IMAGES / f"{name}.png"))


def follow_the_tutorial(wizard: Wizard) -> None:
    wizard.click("Penguin weight")
    photograph(wizard, "data")
    for _ in ("Data", "Scenario", "Check"):
        wizard.next()
        wizard.settle()
    wizard.train()
    photograph(wizard, "train")
    for name in ("evaluate", "use"):
        wizard.click(wizard.page.primary)
        photograph(wizard, name)


def look_at_entities(wizard: Wizard) -> None:
    wizard.click(next(each.title for each in samples() if each.scenario == "entity-recognition"))
    wizard.session.edit({"training": {"max_trials": 1, "offline": True}}, "Use only the quick tagger")
    for _ in ("Data", "Scenario", "Check"):
        wizard.next()
        wizard.settle()
    wizard.train()
    wizard.next()
    wizard.page.show_view("entities")
    photograph(wizard, "entities")


def main() -> None:
    IMAGES.mkdir(exist_ok=True)
    app = QApplication([])
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:  # Windows keeps the open lock file.
        os.environ["MODELBUILDER_HOME"] = home
        theme.apply_theme("light")
        for walk in (follow_the_tutorial, look_at_entities):
            window = MainWindow()
            window.resize(1280, 720)
            window.show()
            walk(Wizard(window))
            window.session.workers.close()
            window.hide()
    app.quit()


if __name__ == "__main__":
    main()
