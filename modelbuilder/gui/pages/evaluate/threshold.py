"""The slider that sets from which probability the class of interest is predicted."""

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QSlider, QWidget

from modelbuilder.gui.choices import (
    ThresholdRule,
    choose_label_threshold,
    choose_rule,
    costs_in_use,
    label_thresholds_in_use,
    rule_in_use,
)
from modelbuilder.gui.session import WindowSession
from modelbuilder.gui.undo import UndoStep
from modelbuilder.gui.widgets import GRID, button, label, named, row, single_shot
from modelbuilder.presentation.views import Thresholds

_PAUSE_MILLISECONDS = 700  # Key presses and turns of the wheel that come closer than this are one step for Undo.


class ThresholdSlider(QWidget):
    moved = Signal(float)  # By the user, or by Undo.

    def __init__(self, session: WindowSession, thresholds: Thresholds) -> None:
        super().__init__()
        self._session, self._flagged = session, thresholds.flagged_class
        self._automatic = round((thresholds.automatic or 0) / 100, 12)
        self._step: UndoStep | None = None  # The step for Undo of the movement that is going on.
        self._pause = single_shot(self, _PAUSE_MILLISECONDS, self._end_movement)
        self.slider = named(QSlider(Qt.Orientation.Horizontal), "Threshold, in percent")
        self.slider.setRange(1, 99)
        self.slider.valueChanged.connect(self._move)
        self.slider.sliderReleased.connect(self._end_movement)
        self._percent = label(look="strong", wrap=False)
        self._percent.setMinimumWidth(5 * GRID)
        low, high = (label(words, "small", wrap=False) for words in ("Find more", "Fewer false alarms"))
        if (automatic := thresholds.automatic) is None:
            best = button(f"Best balance ({thresholds.balanced}%)", lambda: self._use(thresholds.balanced))
            offers = [best, button("Default (50%)", lambda: self._use(50))]
        else:  # With a small class the measured peak is partly luck, so it is not offered.
            offers = [button(f"Automatic ({automatic:.4g}%)", self._use_automatic)]
        self.setLayout(row(low, self.slider, high, self._percent, *offers, spacing=12))
        session.changed.connect(self.refresh)

    def refresh(self) -> None:
        """Show the threshold. While another class of interest is being saved, wait for that class's figures."""
        rule = rule_in_use(self._session.state)
        if rule is None:
            return
        if (costs := costs_in_use(self._session.state)) and costs.rule:  # The view is about to show the profit.
            self.setEnabled(False)
            return
        self.setEnabled(rule.positive == self._flagged and not self._session.state.training)
        self._show(100 * rule.about(self._flagged).threshold)

    def _show(self, percent: float) -> None:
        with QSignalBlocker(self.slider):
            self.slider.setValue(round(percent))
        self._percent.setText(f"{percent:.4g}%")
        self.moved.emit(percent)

    def _move(self, percent: int) -> None:
        self._step = self._use(percent, continuing=self._step)
        self._pause.start()

    def _end_movement(self) -> None:
        if not self.slider.isSliderDown():
            self._step = None

    def _use(self, percent: int, continuing: UndoStep | None = None) -> UndoStep | None:
        return choose_rule(self._session, ThresholdRule(self._flagged, percent / 100), continuing)

    def _use_automatic(self) -> None:
        choose_rule(self._session, ThresholdRule(self._flagged, self._automatic, automatic=True))


class LabelThresholdSlider(ThresholdSlider):
    """Sets the threshold of one label among several."""

    def refresh(self) -> None:
        self.setEnabled(not self._session.state.training)
        self._show(100 * label_thresholds_in_use(self._session.state).get(self._flagged, self._automatic))

    def _use(self, percent: int, continuing: UndoStep | None = None) -> UndoStep | None:
        return choose_label_threshold(self._session, self._flagged, percent / 100, continuing)

    def _use_automatic(self) -> None:
        choose_label_threshold(self._session, self._flagged, None)
