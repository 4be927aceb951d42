"""What the dialogs that label rows share: they ask for rows ahead, and save the answers as they come."""

from typing import Any

from PySide6.QtWidgets import QWidget

from modelbuilder.gui.dialogs.question import Dialog
from modelbuilder.gui.fix_targets import FixTarget
from modelbuilder.gui.labelling.saving import save_labelled_table
from modelbuilder.gui.labelling.sitting import Sitting
from modelbuilder.gui.services import Services
from modelbuilder.gui.undo import UndoStep
from modelbuilder.gui.widgets import GRID, single_shot
from modelbuilder.gui.widgets.cards import Cards
from modelbuilder.gui.workers import JobQueue, Reply
from modelbuilder.jobs.results.labelling import OfferedRows
from modelbuilder.presentation.wording import counted

BATCH, AHEAD = 10, 3  # More rows are asked for, with all the answers so far, when only this many are left.
_SAVE_MILLISECONDS = 800


class SittingDialog(Dialog):
    def __init__(self, parent: QWidget, services: Services, title: str, chosen: list[int] | None) -> None:
        """Offer the rows with the `chosen` numbers, or else the unlabelled ones."""
        super().__init__(parent, title, 100 * GRID)
        self._session = session = services.session
        self._noun = services.data.scenario.row_noun if services.data.scenario else "row"
        self.sitting, self._chosen, self._ahead = Sitting(session.state.settings), chosen, AHEAD
        self._runner = session.runner(self, JobQueue.ANALYSIS)  # Choosing rows must not wait for the checks.
        self._has_all = services.data.obstacle is not None
        self._undo_step: UndoStep | None = None
        self._save_soon = single_shot(self, _SAVE_MILLISECONDS, self._keep_answers)
        self.cards = Cards(session, about=FixTarget(session))
        self.cards.show_diagnostics([services.data.obstacle] if services.data.obstacle else [])
        self.finished.connect(self._keep_answers)
        self.finished.connect(session.notify)
        session.replaced.connect(self._abandon)

    def _show(self) -> None:
        """Show the row that the sitting is at."""
        raise NotImplementedError

    def _begin_with(self, offer: OfferedRows) -> None:
        """Take up what the first offer says of the labels so far."""

    def _undo(self) -> None:
        self.sitting.undo()
        self._save_soon.start()
        self._show()

    def _keep_answers(self) -> None:
        """Put the answers into the project, as one step for Undo however often this is called."""
        state, settings = self._session.state, self.sitting.settings
        self._save_soon.stop()
        if settings == state.settings:
            return
        if state.undoable and state.undoable[-1] is self._undo_step:
            state.undo()
            state.redoable.pop()
        if self.sitting.answers:
            self._session.edit(settings, f"Label {counted(len(self.sitting.answers), self._noun)}")
            self._undo_step = state.undoable[-1]
        elif self._undo_step:
            self._session.notify()

    def _abandon(self) -> None:
        """Close without touching the project that has taken this one's place."""
        self.sitting.answers.clear()
        self.reject()

    def _ask_for_rows(self) -> None:
        if not (self._has_all or self._runner.busy or self.sitting.rows_ahead > self._ahead):
            job, args = self._request()
            self._runner.ask(job, self._offered, settings=self.sitting.settings, **args)

    def _request(self) -> tuple[str, dict[str, Any]]:
        """Return the job that gives the next rows, and its arguments."""
        rows, project = self.sitting.rows, {"project": self._session.state.project}
        if self._chosen:
            return "labelling.chosen", project | {"row_numbers": self._chosen[len(rows) :][:BATCH]}
        return "labelling.offer", project | {"count": BATCH, "passed_over": [each.number for each in rows]}

    def _offered(self, reply: Reply) -> None:
        offer, was_waiting = reply.result(OfferedRows), self.sitting.row is None
        self.cards.show_diagnostics(reply.diagnostics)
        self._has_all = self._has_all or offer is None or len(offer.rows) < BATCH
        if offer:
            if self.sitting.first_offer is None:
                self._begin_with(offer)
            self.sitting.take(offer)
        if was_waiting:
            self._show()

    def _counts(self, offer: OfferedRows) -> tuple[int, int]:
        """Return how many rows have a label by now, and how many there are."""
        added = sum(not self.sitting.rows[place].label for place in self.sitting.answers)
        return offer.labelled + added, offer.labelled + offer.unlabelled

    def _save_table(self) -> None:
        save_labelled_table(self, self._session, self.sitting.settings, self.cards.show_diagnostics)
