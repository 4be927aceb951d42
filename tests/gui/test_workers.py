import time

from PySide6.QtCore import QObject

from modelbuilder.gui.workers import JobQueue
from tests.gui.driver import spin
from tests.support import found


def test_only_the_last_question_on_a_channel_is_answered(wizard, tmp_path):
    wizard.settle()
    replies, runner = [], wizard.session.runner(wizard.window, JobQueue.PROJECT)
    runner.ask("projects.recoverable", replies.append)
    time.sleep(0.2)  # Its answer is now waiting in the window's queue.
    runner.ask("projects.open", replies.append, project=tmp_path / "absent.mbproj")
    wizard.settle()
    [reply] = replies
    assert found(reply.diagnostics, "file-not-found") and not runner.busy


def test_nothing_lands_on_an_owner_that_is_gone(wizard):
    replies, owner = [], QObject(wizard.window)
    wizard.session.runner(owner, JobQueue.PROJECT).ask("projects.recoverable", replies.append)
    owner.deleteLater()
    spin(0)
    wizard.settle()
    assert replies == []


def test_a_job_that_comes_after_closing_is_dropped(wizard):
    replies, runner = [], wizard.session.runner(wizard.window, JobQueue.PROJECT)
    wizard.session.workers.close()
    runner.ask("projects.recoverable", replies.append)
    assert not runner.busy and wizard.session.workers.idle
