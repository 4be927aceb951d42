"""The dialog that compares two runs on rows that neither trained on, and lets the user choose one."""

from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtWidgets import QWidget

from modelbuilder.gui import files
from modelbuilder.gui.dialogs.question import Dialog
from modelbuilder.gui.fix_targets import ScoredFile
from modelbuilder.gui.pages.use.related_tables import RelatedTables
from modelbuilder.gui.run_commands import restore_run
from modelbuilder.gui.services import Services
from modelbuilder.gui.widgets import GRID, add, button, column, group, label, row, scrolling
from modelbuilder.gui.widgets.cards import Cards
from modelbuilder.gui.widgets.result_table import ResultTable
from modelbuilder.gui.widgets.states import JobLine, VerdictPanel
from modelbuilder.gui.workers import JobQueue, Reply
from modelbuilder.jobs.results import PartsResult
from modelbuilder.jobs.results.updating import Comparison
from modelbuilder.presentation.wording import counted, shorten
from modelbuilder.project.runs import RunRecord
from modelbuilder.project.source import Source


class CompareDialog(Dialog):
    def __init__(
        self, parent: QWidget, services: Services, old: RunRecord, new: RunRecord, updated: bool = False
    ) -> None:
        """With `updated`, it ends an update, and speaks of the old model and the new."""
        super().__init__(parent, "The old model or the new?" if updated else "Compare two runs", 108 * GRID)
        self._services, self._session, self._runs = services, services.session, (old, new)
        self._file = ScoredFile(self._session, lambda source, _: self._compare_on(source))
        self._joined = new if new.settings.joins else old
        self.related = RelatedTables(lambda: self._compare_on(self._file.source))
        self._sheet_lister = self._session.runner(self)
        self.progress = JobLine(self._session, JobQueue.ANALYSIS)
        self.verdict, self.basis = VerdictPanel(), label(look="muted")
        self.cards = Cards(self._session, about=self._file)
        self.count, self.table = label(look="strong"), ResultTable()
        self.table.setMinimumHeight(self.table.height_of(4))
        ask = partial(files.save, self, "Save the rows", "differences.csv", files.TABLE_FILES, self._save)
        self.save = button("Save the list…", ask, "mdi6.content-save-outline", "quiet")
        differences = row(self.count, self.save, grow=self.count)
        self._outcome = group(column(self.verdict, self.basis, differences, self.table, grow=self.table))
        parts = column(self.related, self.progress, self._outcome, self.cards, grow={self._outcome: 100})
        parts.addStretch(1)
        results = scrolling(parts)
        going_back = "Keeping the old model also takes the new file out of the data"
        switching = going_back if updated else "Each run brings back its own data and settings"
        advice = label(f"{switching}. Both runs stay in History.", "muted")
        add(self.body, results, advice, grow=results)

        titles = [f"Use {shorten(run.name, 24)}" for run in self._runs]
        if updated:
            titles = [f"Keep the old model ({shorten(old.name, 16)})", f"Use the new model ({shorten(new.name, 16)})"]
        self.choices = {
            run.id: button(title, partial(self._use, run)) for run, title in zip(self._runs, titles, strict=True)
        }
        self.buttons.insertWidget(0, button("Compare on a file…", self._choose_file, "mdi6.file-outline"))
        add(self.buttons, *[button("Close", self.reject)] * (not updated), *self.choices.values())
        self.resize(self.minimumWidth(), min(84 * GRID, self.screen().availableSize().height() - 6 * GRID))
        self._session.replaced.connect(self.reject)
        self._compare_on(Source())

    def _choose_file(self) -> None:
        if path := files.choose_file(self, "Choose labelled rows that neither run has seen", files.DATA_FILES):
            self._compare_on(Source(path=str(path)))

    def _args(self) -> dict[str, Any]:
        state, source = self._session.state, self._file.source
        connect = all(state.trusts(run.settings.source) for run in self._runs)
        runs = [run.id for run in self._runs]
        rows = {"source": source, "join": self.related.fresh_for(self._joined)} if source.path else {}
        return {"project": state.project, "runs": runs, "connect": connect, **rows}

    def _compare_on(self, source: Source) -> None:
        self._file.source = source
        self._outcome.hide()
        self.cards.show_diagnostics([])
        self._recommend(None)
        self.progress.run("Comparing the models", "updating.compare", self._show, **self._args())
        self.related.hide()
        if source.path and self._joined.settings.joins:
            self._sheet_lister.ask("data.parts", self._show_related, source=source)

    def _show_related(self, reply: Reply) -> None:
        sheets = found.parts if (found := reply.result(PartsResult)) else []
        self.related.show_for(self._joined, sheets if len(sheets) > 1 else [])

    def _show(self, reply: Reply) -> None:
        self.cards.show_diagnostics(reply.diagnostics)
        if not (found := reply.result(Comparison)):
            return
        self.verdict.say("even" if found.better is None else "success", found.verdict, found.detail)
        self.basis.setText(found.basis)
        shown = len(found.table.rows)
        first = f". These are the first {shown:,}" if shown < found.differing else ""
        self.count.setText(f"Their answers differ in {counted(found.differing, 'row')}{first}")
        self.table.show_table(found.table)
        self.save.setEnabled(bool(found.differing))
        self._outcome.show()
        self._recommend(found.suggested)
        if found.suggested:
            self.choices[found.suggested].setFocus()

    def _recommend(self, suggested: int | None) -> None:
        for run, choice in self.choices.items():
            choice.setProperty("look", "primary" if run == suggested else "")
            choice.style().polish(choice)
            choice.update()

    def _save(self, out: Path) -> None:
        self.progress.run("Saving the rows", "updating.compare", self._saved, out=out, force=True, **self._args())

    def _saved(self, reply: Reply) -> None:
        self.cards.show_diagnostics(reply.diagnostics)
        if reply.ok:
            self._session.announced.emit("List saved")

    def _use(self, run: RunRecord) -> None:
        if run.id != self._session.state.current_run:
            restore_run(self._services, run)
        self._session.announced.emit(f"{run.name} is in use")
        self.accept()
