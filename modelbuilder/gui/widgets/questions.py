"""A question about how the model will be used, with what each answer would mean for its score."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtWidgets import QButtonGroup, QFrame, QRadioButton, QWidget

from modelbuilder.gui.session import WindowSession
from modelbuilder.gui.widgets import GRID, PADDING, Icon, clear, column, label, row, without_mnemonic
from modelbuilder.project.dependence import Answer, Question


class QuestionCard(QFrame):
    def __init__(self, session: WindowSession, question: Question) -> None:
        super().__init__()
        self._session = session
        self.setProperty("look", "panel")
        self.setAccessibleName(question.text)
        self.choices = QButtonGroup(self)
        self._reason, answers = label(look="muted"), row(spacing=3 * GRID, margins=(0, GRID // 2, 0, 0))
        self._details = [label(look="muted") for _ in question.answers]
        for place, (answer, details) in enumerate(zip(question.answers, self._details, strict=True)):
            choice = QRadioButton(without_mnemonic(answer.label))
            choice.clicked.connect(partial(self._choose, place))
            self.choices.addButton(choice, place)
            details.setContentsMargins(3 * GRID, 0, 0, 0)
            answers.addLayout(column(choice, details, None, spacing=0), 1)
        words = column(label(question.text, "strong"), self._reason, answers, spacing=GRID // 2)
        icon = column(Icon("mdi6.help-circle-outline", "accent"), None)
        self.setLayout(row(icon, words, spacing=12, grow=words, margins=PADDING))
        self.show_question(question)

    def show_question(self, question: Question) -> None:
        self.question = question
        self._reason.setText(f"{question.reason} Your answer decides what the score is measured on.")
        for choice, details, answer in zip(self.choices.buttons(), self._details, question.answers, strict=True):
            details.setText(_details(answer))
            choice.setAccessibleDescription(details.text())
            choice.setChecked(answer.chosen)

    def _choose(self, place: int) -> None:
        answer = self.question.answers[place]
        if self._session.state.settings.patched(answer.patch) != self._session.state.settings:
            self._session.edit(answer.patch, f"Answer: {answer.label}")


class Questions(QWidget):
    """The check's questions. A card stays while its answer changes, so that it keeps the keyboard's focus."""

    def __init__(self, session: WindowSession) -> None:
        super().__init__()
        self.cards: list[QuestionCard] = []
        self._session, self._list = session, column()
        self.setLayout(self._list)
        self.hide()

    def show_questions(self, questions: Sequence[Question]) -> None:
        if [each.text for each in questions] != [card.question.text for card in self.cards]:
            clear(self._list)
            self.cards = [QuestionCard(self._session, question) for question in questions]
            for card in self.cards:
                self._list.addWidget(card)
        for card, question in zip(self.cards, questions, strict=True):
            card.show_question(question)
        self.setVisible(bool(questions))


def _details(answer: Answer) -> str:
    return f"A quick model gets {answer.figure}. {answer.remark}".strip() if answer.figure else answer.remark
