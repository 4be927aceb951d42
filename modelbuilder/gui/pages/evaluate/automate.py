"""The tab that says which rows go through alone: the rule's fields, above the view of what the rule gives."""

from collections.abc import Callable
from typing import Any, cast

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QBoxLayout, QCheckBox, QDoubleSpinBox

from modelbuilder.gui.charts.chart import Chart
from modelbuilder.gui.choices import choose_review, review_in_use
from modelbuilder.gui.pages.evaluate.view import ViewTab
from modelbuilder.gui.session import WindowSession
from modelbuilder.gui.widgets import GRID, label, named, panel, row
from modelbuilder.gui.widgets.fields import ValueMenu
from modelbuilder.presentation.figures import RowSelection
from modelbuilder.presentation.views import View
from modelbuilder.project.review import USUAL_RULE
from modelbuilder.scenarios.views import ViewKind

_READINGS = [("target_accuracy", "with an accuracy of at least"), ("least_confidence", "each with a confidence of")]


class _PercentField(QDoubleSpinBox):
    def __init__(self) -> None:
        super().__init__(minimum=1, maximum=99.9, decimals=1, suffix="%")
        self.setKeyboardTracking(False)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()


class AutomateTab(ViewTab):
    """Changing any field turns the rule on, so that what is on screen is always what scored files get."""

    widest_beside_a_chart = 76 * GRID

    def __init__(self, session: WindowSession, kind: ViewKind, show_rows: Callable[[RowSelection], None]) -> None:
        super().__init__(session, kind, show_rows)
        self._reviewable: list[str] = []
        self.switch = QCheckBox("Let rows go through alone")
        self.switch.clicked.connect(lambda on: self._change() if on else choose_review(session, None))
        self.reading = ValueMenu("What the percentage is of", lambda reading: self._change_level())
        self.reading.setFixedWidth(30 * GRID)
        self.level = named(_PercentField(), "Percentage")
        self.level.setFixedWidth(12 * GRID)
        self.level.valueChanged.connect(lambda: self._change_level())
        self.always = ValueMenu("Always review", lambda names: self._change(always_review=names))
        always = label("Always review", "muted", wrap=False)
        always.setContentsMargins(3 * GRID, 0, 0, 0)
        fields = row(self.switch, self.reading, self.level, always, self.always, grow=self.always)
        cast(QBoxLayout, self.layout()).insertWidget(0, panel(fields))

    def refresh(self) -> None:
        super().refresh()
        self._show_rule()

    def _show(self, view: View, charts: list[Chart]) -> None:
        super()._show(view, charts)
        self._reviewable = view.reviewable
        self._show_rule()

    def _show_rule(self) -> None:
        in_use = review_in_use(self._session.state)
        rule, chosen = in_use or USUAL_RULE, (in_use or USUAL_RULE).always_review
        self.switch.setChecked(in_use is not None)
        self.reading.offer(_READINGS, "least_confidence" if rule.target_accuracy is None else "target_accuracy")
        if (level := round(100 * getattr(rule, self.reading.value), 1)) != self.level.value():
            with QSignalBlocker(self.level):
                self.level.setValue(level)
        remove = [(tuple(each for each in chosen if each != name), f"Remove {name}") for name in chosen]
        add = [(tuple(sorted((*chosen, name))), f"Add {name}") for name in self._reviewable if name not in chosen]
        self.always.offer([(chosen, ", ".join(chosen) or "No class"), *remove, *add], chosen)
        for field in (self.switch, self.reading, self.level, self.always):
            field.setEnabled(not self._session.state.training)

    def _change_level(self) -> None:
        self._change(**{name: None for name, _ in _READINGS} | {self.reading.value: round(self.level.value() / 100, 3)})

    def _change(self, **changes: Any) -> None:
        rule = review_in_use(self._session.state) or USUAL_RULE
        choose_review(self._session, rule.model_copy(update=changes))
