"""The Export page, which takes the model out of the app and shows that it predicts the same there."""

import re
from functools import partial
from pathlib import Path
from typing import Any

from modelbuilder.gui import files
from modelbuilder.gui.dialogs.question import ask
from modelbuilder.gui.fix_targets import RunData
from modelbuilder.gui.model_in_use import prediction_key
from modelbuilder.gui.pages.base import Page
from modelbuilder.gui.services import Services
from modelbuilder.gui.state import Step
from modelbuilder.gui.theme import GRID
from modelbuilder.gui.widgets.basics import ElidedLabel, Icon, button, column, group, label, panel, row
from modelbuilder.gui.widgets.states import ProgressLine, VerdictPanel
from modelbuilder.gui.widgets.tile import Tile
from modelbuilder.gui.workers import JobQueue, Reply

_FORMATS = {
    "onnx": (
        "mdi6.cube-outline",
        "ONNX model",
        "Runs wherever onnxruntime does, with examples in Python, C# and JavaScript.",
    ),
    "python": (
        "mdi6.language-python",
        "Python package",
        "Install it with pip and call predict(), or score a file with its script.",
    ),
    "service": (
        "mdi6.server-network",
        "Web service",
        "Answers over HTTP with FastAPI, with its own API page and a Dockerfile.",
    ),
}
_FILES_NAMED = 14


class ExportPage(Page):
    def __init__(self, services: Services) -> None:
        purpose = "Take the model with you. Every export is tested against the app first."
        super().__init__(services, "Export", purpose, RunData(services.session))
        self._runner = self.session.runner(self, JobQueue.FRESH)
        self._written: dict[tuple[Any, ...], dict[str, Any]] = {}
        self.tiles = {name: Tile(*looks, partial(self._choose, name)) for name, looks in _FORMATS.items()}
        tiles = row(spacing=2 * GRID)
        for tile in self.tiles.values():
            tile.setCheckable(True)
            tiles.addWidget(tile, 1)
        self._busy, self.verdict = ProgressLine(self._cancel), VerdictPanel()
        self._folder, self._files = ElidedLabel("strong"), label(look="muted")
        place = row(Icon("mdi6.folder-outline", "accent"), self._folder, button("Open folder", self._open_folder))
        self.result = group(column(self.verdict, panel(place, self._files), spacing=2 * GRID))
        privacy = (
            "An export comes with a model card and made-up check rows. It holds none of your rows, and names only the "
            "categories and words that many rows share, unless you asked for more."
        )
        self.body.insertLayout(0, tiles)
        self.body.insertWidget(1, label(privacy, "muted"))
        self.body.addWidget(self._busy)
        self.body.addWidget(self.result)
        self.body.addStretch(1)

    def refresh(self) -> None:
        run, busy = self.session.state.run, self._runner.busy
        for name, tile in self.tiles.items():
            tile.setChecked(name == self._format())
            tile.setEnabled(not busy)
        self._busy.setVisible(busy)
        written = self._written.get(self._key())
        self.result.setVisible(written is not None and not busy)
        if written:
            self.verdict.say("success", "Exported and verified", written["verification"]["summary"])
            self._folder.show_text(written["out"])
            names = written["files"]
            self._files.setText("   ".join(names[:_FILES_NAMED]) + ("   …" if len(names) > _FILES_NAMED else ""))
        if run:
            self.name_model(run)
        self.set_primary("Export…", self._choose_folder, enabled=not busy)

    def _format(self) -> str:
        return next((name for name in _FORMATS if name == self.session.state.view.get("export")), "onnx")

    def _key(self) -> tuple[Any, ...]:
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
        state = self.session.state
        if state.unsaved_choices:  # The export must hold the threshold that was only just set.
            self.project_file.flush(lambda saved: self._write(out, force))
            return
        assert state.run is not None
        args = {"project": state.project, "run": state.run.id, "format": self._format(), "out": out, "force": force}
        self.cards.show_diagnostics([])
        self._runner.ask("export.write", partial(self._finished, self._key()), self._busy.follow, **args)
        self._busy.start("Exporting")
        self.refresh()

    def _finished(self, key: tuple[Any, ...], reply: Reply) -> None:
        self.cards.show_diagnostics(reply.diagnostics)
        self._written.pop(key, None)
        if reply.ok:
            self._written[key] = reply.result
            self.session.state.mark_done(Step.EXPORT)
        self.session.notify()

    def _cancel(self) -> None:
        self._runner.cancel()
        self.refresh()

    def _open_folder(self) -> None:
        files.show(Path(self._written[self._key()]["out"]))
