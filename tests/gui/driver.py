"""Uses the window as a person does: by clicking what is on screen, and waiting for what comes."""

import threading
import time

from PySide6.QtCore import QEvent, QEventLoop, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QDialog, QLabel

from modelbuilder.gui.state import Step
from modelbuilder.gui.widgets.cards import Card
from modelbuilder.gui.workers import JobQueue

QUICKLY = {"trainers": ["sdca"], "max_trials": 1, "seconds": 60}


def spin(milliseconds=10):
    """Unlike QTest.qWait, this lets the workers' reader threads have the interpreter."""
    loop = QEventLoop()
    QTimer.singleShot(milliseconds, loop.quit)
    loop.exec()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)


class Wizard:
    def __init__(self, window, earlier_threads=()):
        self.window = window
        self.session = window.session
        self._earlier_threads = earlier_threads  # Other tests' fixtures keep workers too.

    @property
    def state(self):
        return self.session.state

    @property
    def page(self):
        return self.window.page

    @property
    def dialog(self):
        return next((each for each in self.window.findChildren(QDialog)[::-1] if each.isVisible()), None)

    def wait(self, condition, seconds=90):
        end = time.monotonic() + seconds
        while not (result := condition()):
            assert time.monotonic() < end, f"it never happened; on screen: {self.words()}"
            spin()
        return result

    def settle(self):
        """Until no job is open, and none follows from the last."""
        spin()
        while not self.session.workers.idle or self.window.file.saving:
            self.wait(lambda: self.session.workers.idle and not self.window.file.saving)
            spin()

    def end_workers(self):
        for queue in JobQueue:
            self.session.workers.retire(queue)
        own = [thread for thread in threading.enumerate() if thread not in self._earlier_threads]
        self.wait(lambda: not any(thread.name == "modelbuilder-worker" and thread.is_alive() for thread in own))

    def buttons(self, name=None):
        shown = [each for each in (self.dialog or self.window).findChildren(QAbstractButton) if each.isVisible()]
        return [each for each in shown if name in (None, each.text().strip(), each.accessibleName())]

    def click(self, target):
        """A button, or the words on one. It waits until there is such a button to click."""
        if isinstance(target, str):
            name = target
            target = self.wait(lambda: [each for each in self.buttons(name) if each.isEnabled()])[-1]
        self.wait(lambda: target.isVisible() and target.isEnabled())
        QTest.mouseClick(target, Qt.MouseButton.LeftButton)

    def choose_kind(self, title):
        """A kind of model on the Scenario page, wherever it is listed."""
        if not self.buttons(title):
            self.click("Other kinds of model…")
        self.click(title)

    def next(self):
        self.wait(lambda: self.page.primary.text() == "Next")
        self.click(self.page.primary)

    def go_to(self, step):
        self.click(self.window.rail.steps[step])

    def choose(self, menu, words):
        """An entry of a drop-down list."""
        place = menu.findText(words)
        assert menu.isVisible() and menu.isEnabled() and place >= 0
        menu.setCurrentIndex(place)
        menu.activated.emit(place)

    def menu(self, words):
        actions = (action for entry in self.window.menuBar().actions() for action in entry.menu().actions())
        action = next(action for action in actions if action.text().replace("&", "").startswith(words))
        assert action.isEnabled()
        action.trigger()

    def words(self):
        return "\n".join(each.text() for each in self.window.findChildren(QLabel) if each.isVisible())

    def cards(self):
        return [each.diagnostic for each in self.window.findChildren(Card) if each.isVisible()]

    def card(self, code):
        """Waits for the card with this code."""
        cards = self.window.findChildren
        return self.wait(lambda: [each for each in cards(Card) if each.isVisible() and each.diagnostic.code == code])[0]

    def load(self, path, label=None, **training):
        self.window.commands.open_path(path)
        self.settle()
        if label:
            self.session.edit({"roles": {"label": label}, "training": training}, "Set up")

    def train(self, words=None):
        self.go_to(Step.TRAIN)
        self.click(words or self.page.primary)
        self.wait(lambda: self.page.stop.isHidden() and not self.window.training.busy)
