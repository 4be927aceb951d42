"""The slider that sets from which probability the second class is predicted."""

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import QSlider, QWidget

from modelbuilder.gui.session import Session
from modelbuilder.gui.theme import GRID
from modelbuilder.gui.widgets.basics import button, label, row
from modelbuilder.scenarios.views import Thresholds

SAVE_DELAY_MS = 300


class ThresholdSlider(QWidget):
    moved = Signal(int)

    def __init__(self, session: Session, thresholds: Thresholds) -> None:
        super().__init__()
        self._session, self._run = session, session.state.run
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setRange(1, 99)
        self.slider.setValue(thresholds.current)
        self.slider.setAccessibleName("Threshold, in percent")
        self._percent = label(f"{thresholds.current}%", "strong", wrap=False)
        self._percent.setFixedWidth(5 * GRID)
        self._saving = QTimer(self, singleShot=True, interval=SAVE_DELAY_MS)
        self._saving.timeout.connect(self._save)
        self.slider.valueChanged.connect(self._move)
        layout = row(
            label("Find more", "small", wrap=False),
            self.slider,
            label("Fewer false alarms", "small", wrap=False),
            self._percent,
            button(f"Best balance ({thresholds.balanced}%)", lambda: self.slider.setValue(thresholds.balanced)),
            button("Default (50%)", lambda: self.slider.setValue(50)),
            spacing=12,
        )
        self.setLayout(layout)

    def hideEvent(self, event: object) -> None:
        if self._saving.isActive():  # Whatever is opened next must already see it.
            self._save()

    def _move(self, percent: int) -> None:
        self._percent.setText(f"{percent}%")
        self.moved.emit(percent)
        self._saving.start()

    def _save(self) -> None:
        self._saving.stop()
        if self._run:
            self._session.change_runs("projects.choose", run=self._run.id, threshold=self.slider.value() / 100)
