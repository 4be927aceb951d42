"""The tab that predicts for one picture, and shows where the model looked."""

from pathlib import Path

from PySide6.QtWidgets import QCheckBox

from modelbuilder.gui import files
from modelbuilder.gui.model_in_use import prediction_key
from modelbuilder.gui.pages.use.try_it import TryItTab
from modelbuilder.gui.pictures.large import LargePicture, looked_in_words
from modelbuilder.gui.project_file import ProjectFile
from modelbuilder.gui.session import WindowSession
from modelbuilder.gui.widgets import GRID, PADDING, button, column, frame
from modelbuilder.gui.workers import Reply
from modelbuilder.presentation.try_it import PICTURE, Answer, Form


class TryPictureTab(TryItTab):
    def __init__(self, session: WindowSession, project: ProjectFile) -> None:
        super().__init__(session, project)
        self._own: Path | None = None  # The user's picture, which stays when the model changes.
        self._predicted: str | None = None
        self.picture = LargePicture(session)
        self.another.setText("Another")
        self._header.addWidget(button("Choose a picture…", self._choose, "mdi6.image-outline"))
        self._inputs.insertWidget(1, frame(column(self.picture, margins=PADDING), "drop"), 2)
        self._inputs.setSpacing(GRID)
        self.looking = QCheckBox("Show where the model looked")
        self.looking.setChecked(True)
        self.looking.toggled.connect(self._ask_for_reasons)
        self.answer.explain_with(self.looking)

    def take(self, path: Path) -> None:
        self._own = path
        self._session.thumbnails.forget()  # It may have been edited since it was last dropped.
        self._show_picture(str(path))
        self.origin.setText(path.name)
        if not self._main.isHidden():  # Else the form is on its way, and will ask.
            self._ask_for_answer()

    def _choose(self) -> None:
        if path := files.choose_file(self, "Choose a picture", files.PICTURE_FILES):
            self.take(path)

    def _draw_another(self) -> None:
        self._own = None
        super()._draw_another()

    def _show_form(self, form: Form) -> None:
        super()._show_form(form)
        self._fields.setVisible(bool(form.fields))
        self._show_picture(str(self._own) if self._own else form.picture)
        if self._own:
            self.origin.setText(self._own.name)

    def _show_picture(self, path: str | None) -> None:
        self._predicted = None
        self.picture.show_picture(path)
        self.answer.show_answer(Answer(prediction="…", detail=""), "class")
        self.answer.say_how("")

    def _ask_for_answer(self) -> None:
        if self.picture.path is not None:
            super()._ask_for_answer()

    def _row(self) -> dict[str, object]:
        return super()._row() | {"cells": self.form.cells | {PICTURE: self.picture.path}}

    def _answered(self, reply: Reply) -> None:
        answer = reply.result(Answer)
        self._predicted = answer.prediction if answer and answer.classes and not self._outdated else None
        super()._answered(reply)

    def _ask_for_reasons(self) -> None:
        answer = self._predicted if self.looking.isChecked() else None
        self.picture.show_where_looked(answer, prediction_key(self._session))
        self.answer.say_how(looked_in_words(answer) if answer else "")
