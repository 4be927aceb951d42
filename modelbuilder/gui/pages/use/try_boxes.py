"""The tab that finds things in one picture."""

from collections import Counter
from pathlib import Path

from PySide6.QtWidgets import QWidget

from modelbuilder.gui import files
from modelbuilder.gui.fix_targets import RunData
from modelbuilder.gui.model_in_use import data_args, model_key, run_args
from modelbuilder.gui.pictures.confidence import ConfidenceSlider
from modelbuilder.gui.pictures.large import LargePicture
from modelbuilder.gui.project_file import ProjectFile
from modelbuilder.gui.session import WindowSession
from modelbuilder.gui.widgets import GRID, PADDING, ElidedLabel, button, column, frame, label, panel, row
from modelbuilder.gui.widgets.cards import Cards
from modelbuilder.gui.widgets.result_table import ResultTable
from modelbuilder.gui.workers import Reply
from modelbuilder.presentation.boxes import FoundBoxes
from modelbuilder.presentation.figures import Heading, Table
from modelbuilder.presentation.try_it import Form
from modelbuilder.presentation.wording import counted

_HEADINGS = [Heading(title="Class"), Heading(title="Count", style="count")]


class TryBoxesTab(QWidget):
    def __init__(self, session: WindowSession, project: ProjectFile) -> None:
        super().__init__()
        self._session, self._runner = session, session.runner(self)
        self._key: object = None  # The model that the boxes are from.
        self._own: Path | None = None  # The user's picture, which stays when the model changes.
        self._pictures_drawn = 0
        self.found: FoundBoxes | None = None

        self.cards, self.origin = Cards(session, about=RunData(session)), ElidedLabel("muted")
        self.another = button("Another", self._draw_another, "mdi6.shuffle-variant", "quiet")
        choose = button("Choose a picture…", self._choose, "mdi6.image-outline")
        self.picture, self.slider = LargePicture(session), ConfidenceSlider(session)
        self.slider.moved.connect(self._show_boxes)
        self.answer, self.detail, self.counts = label(look="verdict"), label(look="muted"), ResultTable()
        policy = self.counts.sizePolicy()
        policy.setRetainSizeWhenHidden(True)
        self.counts.setSizePolicy(policy)
        side = panel(label("Found", "muted"), self.answer, self.detail, self.counts)
        side.setFixedWidth(36 * GRID)
        drop = frame(column(self.picture, margins=PADDING), "drop")
        main = row(drop, side, spacing=2 * GRID, grow=drop)
        header = row(self.origin, self.another, choose, grow=self.origin)
        self.setLayout(column(self.cards, header, main, self.slider, grow=main))

    def refresh(self) -> None:
        if (key := model_key(self._session)) != self._key:
            self._key = key
            if self._own:
                self.take(self._own)
            else:
                self._ask_for_picture()
        self._show_boxes()

    def take(self, path: Path) -> None:
        self._own = path
        self._session.thumbnails.forget()  # It may have been edited since it was last dropped.
        self._try(str(path), path.name)

    def _choose(self) -> None:
        if path := files.choose_file(self, "Choose a picture", files.PICTURE_FILES):
            self.take(path)

    def _draw_another(self) -> None:
        self._own, self._pictures_drawn = None, self._pictures_drawn + 1
        self._ask_for_picture()

    def _ask_for_picture(self) -> None:
        self._runner.ask("analysis.form", self._offered, draw=self._pictures_drawn, **data_args(self._session))

    def _offered(self, reply: Reply) -> None:
        self.cards.show_diagnostics(reply.diagnostics)
        if form := reply.result(Form):
            self.another.setVisible(form.real)
            self._try(form.picture, form.origin)

    def _try(self, path: str | None, origin: str) -> None:
        self.found = None
        self.origin.show_text(origin)
        self.picture.show_picture(path)
        if path is not None:
            self._runner.ask("pictures.found", self._answered, path=path, **run_args(self._session))
        self._show_boxes()

    def _answered(self, reply: Reply) -> None:
        self.cards.show_diagnostics(reply.diagnostics)
        self.found = reply.result(FoundBoxes)
        self._show_boxes()

    def _show_boxes(self) -> None:
        found = self.found
        self.slider.refresh(found.confidence if found else None)
        boxes = [box for box in found.boxes if (box.confidence or 0) >= self.slider.value] if found else []
        self.picture.show_boxes(boxes)
        counts = Counter(box.label for box in boxes).most_common()
        self.counts.show_table(Table(title="Counts", headings=_HEADINGS, rows=[list(each) for each in counts]))
        self.counts.setVisible(bool(counts))
        if found is None:
            self.answer.setText("…" if self._runner.busy else "")
            self.detail.show_or_hide("")
        elif found.problem:
            self.answer.setText("No prediction")
            self.detail.show_or_hide(f"The file cannot be used: {found.problem}.")
        else:
            more = len(found.boxes) - len(boxes)
            self.answer.setText(counted(len(boxes), "object") if boxes else "Nothing")
            self.detail.show_or_hide(f"Lower the confidence to see {more:,} more." if more else "")
