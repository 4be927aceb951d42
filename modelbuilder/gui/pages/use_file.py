"""Score a file: predictions for every row, saved beside the input's own columns."""

from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QComboBox, QFrame, QWidget

from modelbuilder.gui import files
from modelbuilder.gui.bridge import Lane, Reply
from modelbuilder.gui.model_in_use import run_args
from modelbuilder.gui.session import Session
from modelbuilder.gui.theme import GRID
from modelbuilder.gui.widgets.basics import STRETCH, Glyph, button, column, group, label, row
from modelbuilder.gui.widgets.cards import Cards
from modelbuilder.gui.widgets.result_table import ResultTable
from modelbuilder.gui.widgets.states import Busy
from modelbuilder.project.source import Source
from modelbuilder.scenarios.figures import Table
from modelbuilder.scenarios.wording import counted, shorten

FORMATS = {"CSV": "csv", "Excel": "xlsx", "Parquet": "parquet"}
COLUMNS_NAMED = 6


class FileTab(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._scorer, self._lister = session.channel(self, Lane.OWN), session.channel(self)
        self._path: Path | None = None
        self._out: Path | None = None

        self.name, self.needs = label("Drop a file here, or choose one", "heading"), label(look="muted")
        self.choose = button("Choose a file…", self._ask_for_file, "mdi6.folder-open-outline")
        inside = row(Glyph("mdi6.file-table-outline", "accent", 5 * GRID), spacing=2 * GRID)
        inside.addLayout(column(self.name, self.needs, spacing=4), 1)
        inside.addWidget(self.choose)
        inside.setContentsMargins(3 * GRID, 2 * GRID, 3 * GRID, 2 * GRID)
        drop = QFrame()
        drop.setProperty("look", "drop")
        drop.setLayout(inside)

        self.part, self._part_title = QComboBox(), label("Read", "muted", wrap=False)
        self.part.setAccessibleName("Sheet or table to score")
        self.format = QComboBox()
        self.format.setAccessibleName("Format of the result")
        self.format.addItems(list(FORMATS))
        self.probabilities = QCheckBox("Add a column with each class's probability")
        self.start = button("Score and save…", self._ask_for_destination, "mdi6.play")
        self.start.setEnabled(False)
        save_as = label("Save as", "muted", wrap=False)
        options = row(
            self._part_title, self.part, save_as, self.format, self.probabilities, STRETCH, self.start, spacing=12
        )
        self._show_parts([])

        self.busy, self.cards = Busy(self._cancel), Cards(session, rows_are_ours=False)
        self.outcome, self.score = label(look="heading"), label()
        self.preview = ResultTable(most_rows=5)
        header = row(Glyph("mdi6.check-circle-outline", "success"), self.outcome)
        header.setStretch(1, 1)
        header.addWidget(button("Show in folder", self._show_folder, "mdi6.open-in-new", "quiet"))
        self._result = group(column(header, self.score, spacing=4))
        self.setLayout(column(drop, options, self.busy, self._result, self.cards, self.preview, STRETCH, spacing=12))
        self._forget_result()

    def refresh(self) -> None:
        if run := self._session.state.run:
            names = [shorten(rule["name"], 30) for rule in run.columns]
            more = f" and {len(names) - COLUMNS_NAMED:,} more" if len(names) > COLUMNS_NAMED else ""
            needed = ", ".join(names[:COLUMNS_NAMED]) + more
            label_name = shorten(run.label, 30)
            self.needs.setText(f"Columns needed: {needed}. If it has {label_name} too, you also get a score.")
            self.probabilities.setVisible(run.classes is not None)

    def take(self, path: Path) -> None:
        if self._scorer.busy:
            self._session.announced.emit("Wait for this file to be scored, or cancel")
            return
        self._path = path
        self.name.setText(path.name)
        self.start.setEnabled(True)
        self.start.setFocus()
        self._forget_result()
        self._show_parts([])
        self._lister.ask("data.parts", self._listed, source=Source(path=str(path)))

    def _listed(self, reply: Reply) -> None:
        self._show_parts(reply.result.get("parts", []))

    def _show_parts(self, parts: list[str]) -> None:
        self.part.clear()
        self.part.addItems(parts)
        self.part.setVisible(len(parts) > 1)
        self._part_title.setVisible(len(parts) > 1)

    def _ask_for_file(self) -> None:
        if path := files.choose_file(self, "Choose a file to score", files.DATA_FILES):
            self.take(path)

    def _ask_for_destination(self) -> None:
        assert self._path is not None
        title, ending = self.format.currentText(), FORMATS[self.format.currentText()]
        name = f"{self._path.stem} predictions.{ending}"
        if out := files.choose_destination(self, "Save the predictions", name, f"{title} (*.{ending})"):
            part = self.part.currentText() if self.part.count() > 1 else None
            source = Source(path=str(self._path), sheet=part)  # Which also picks an SQLite file's table.
            self._forget_result()
            self._set_busy(True)
            args = {"source": source, "out": out, "probabilities": self.probabilities.isChecked(), "force": True}
            self._scorer.ask(
                "scoring.score_file", self._scored, self.busy.follow, preview=True, **args, **run_args(self._session)
            )

    def _cancel(self) -> None:
        self._scorer.cancel()
        self._set_busy(False)
        self._session.announced.emit("Cancelled. Nothing was saved")

    def _scored(self, reply: Reply) -> None:
        self._set_busy(False)
        self.cards.show_diagnostics(reply.diagnostics)
        if reply.ok:
            self._out, labelled = Path(reply.result["out"]), reply.result["labelled"]
            self.outcome.setText(f"Scored {counted(reply.result['rows'], 'row')} into {self._out.name}")
            self.score.setText(labelled["words"] if labelled else "")
            self.score.setVisible(bool(labelled))
            self.preview.show_table(Table.model_validate(reply.result["preview"]))
            self._result.show()
            self.preview.show()

    def _set_busy(self, busy: bool) -> None:
        self.start.setEnabled(not busy)
        self.choose.setEnabled(not busy)
        self.busy.start("Starting")
        self.busy.setVisible(busy)

    def _forget_result(self) -> None:
        self._result.hide()
        self.preview.hide()
        self.cards.show_diagnostics([])

    def _show_folder(self) -> None:
        if self._out:
            files.show(self._out.parent)
