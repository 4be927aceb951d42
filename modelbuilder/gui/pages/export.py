"""The Export page, which takes the model out of the app and shows that it predicts the same there."""

import re
from functools import partial
from pathlib import Path

from modelbuilder.gui import files
from modelbuilder.gui.dialogs.question import ask
from modelbuilder.gui.model_in_use import prediction_key, run_args
from modelbuilder.gui.pages.base import ResultPage
from modelbuilder.gui.services import Services
from modelbuilder.gui.state import Step
from modelbuilder.gui.widgets import GRID, ElidedLabel, Icon, add, button, clear, column, group, label, panel, row
from modelbuilder.gui.widgets.states import JobLine, VerdictPanel
from modelbuilder.gui.widgets.tile import Tile
from modelbuilder.gui.workers import JobQueue, Reply
from modelbuilder.jobs.results import ExportResult
from modelbuilder.project.runs import RunRecord
from modelbuilder.scenarios import Scenario
from modelbuilder.scenarios.exports import ExportFormat

_FILES_NAMED = 14


class ExportPage(ResultPage):
    def __init__(self, services: Services) -> None:
        super().__init__(services, "Export", "Take the model with you. Every export is tested against the app first.")
        self._written: dict[object, ExportResult] = {}
        self.tiles: dict[str, Tile] = {}
        self._tile_row = row(spacing=2 * GRID)
        self._busy, self.verdict = JobLine(self.session, JobQueue.FRESH, self.refresh), VerdictPanel()
        self._folder, self._files = ElidedLabel("strong"), label(look="muted")
        show = button("Open folder", lambda: files.show(self._written[self._key()].out))
        place = row(Icon("mdi6.folder-outline", "accent"), self._folder, show)
        self.result = group(column(self.verdict, panel(place, self._files), spacing=2 * GRID))
        self._privacy = label(look="muted")
        add(self.body, self._tile_row, self._privacy, self.cards, self._busy, self.result)
        self.body.addStretch(1)

    def show_run(self, run: RunRecord, scenario: Scenario) -> None:
        busy = self._busy.runner.busy
        self._make_tiles(scenario.export_formats)
        self._privacy.setText(scenario.export_privacy)
        for name, tile in self.tiles.items():
            tile.setChecked(name == self._format())
            tile.setEnabled(not busy)
        self._busy.setVisible(busy)  # Closing the project can end the job unasked.
        written = self._written.get(self._key())
        self.result.setVisible(written is not None and not busy)
        if written:
            self.verdict.say("success", "Exported and verified", written.verification.summary)
            self._folder.show_text(str(written.out))
            names = written.files
            self._files.setText("   ".join(names[:_FILES_NAMED]) + ("   …" if len(names) > _FILES_NAMED else ""))
        self.set_primary("Export…", self._choose_folder, enabled=bool(self.tiles) and not busy)

    def _make_tiles(self, formats: tuple[ExportFormat, ...]) -> None:
        if list(self.tiles) != [each.name for each in formats]:
            clear(self._tile_row)
            self.tiles = {}
            for name, title, icon, summary in formats:
                self.tiles[name] = Tile(icon, title, summary, partial(self._choose, name))
                self._tile_row.addWidget(self.tiles[name], 1)

    def _format(self) -> str:
        chosen = self.session.state.view.get("export")
        return chosen if chosen in list(self.tiles) else next(iter(self.tiles), "")

    def _key(self) -> object:
        return self._format(), prediction_key(self.session)

    def _choose(self, name: str) -> None:
        self.session.remember("export", name)
        self.refresh()

    def _choose_folder(self) -> None:
        state = self.session.state
        parent = files.choose_folder(self, "Choose where to make the export's folder")
        if parent is None or state.run is None:
            return
        name = re.sub(r"\W+", "-", state.run.label if state.unnamed else self.project_file.name).strip("-")[:60]
        out = parent / f"{name or 'model'}-{self._format()}"
        if out.exists():
            text = f'"{out}" already exists. The new export replaces the old one. Files that you added stay.'
            ask(self, "Replace the export?", text, {"Replace": partial(self._write, out, force=True)})
        else:
            self._write(out, force=False)

    def _write(self, out: Path, force: bool) -> None:
        if self.session.state.unsaved_choices:  # The export must hold the threshold that was only just set.
            self.project_file.flush(lambda saved: self._write(out, force))
            return
        args = {"format": self._format(), "out": out, "force": force, **run_args(self.session)}
        self.cards.show_diagnostics([])
        self._busy.run("Exporting", "export.write", partial(self._finished, self._key()), **args)
        self.refresh()

    def _finished(self, key: object, reply: Reply) -> None:
        self.cards.show_diagnostics(reply.diagnostics)
        self._written.pop(key, None)
        if written := reply.result(ExportResult):
            self._written[key] = written
            self.session.state.mark_done(Step.EXPORT)
        self.session.notify()
