"""Inputs that each show and change one setting, named by its path, such as "training.seed"."""

from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QBoxLayout, QCheckBox, QComboBox, QGridLayout, QLineEdit, QSpinBox, QWidget

from modelbuilder.gui.session import WindowSession
from modelbuilder.gui.theme import GRID
from modelbuilder.gui.widgets.basics import STRETCH, column, label
from modelbuilder.presentation.wording import shorten

Options = Sequence[tuple[Any, str]]  # Each value, and the words for it.


class BoundSetting:
    """Reads and changes the setting at one path."""

    def __init__(self, session: WindowSession, path: str, title: str) -> None:
        self.title = title
        self._session, self.path = session, path

    def get(self) -> Any:
        value: Any = self._session.state.settings
        for key in self.path.split("."):
            value = value.get(key) if isinstance(value, dict) else getattr(value, key, None)
        return value

    def set(self, value: Any) -> None:
        patch = reduce(lambda inner, key: {key: inner}, reversed(self.path.split(".")), value)
        self._session.edit(patch, f"Change {self.title.lower()}")


class DropDown(QComboBox):
    """A drop-down list that long entries do not widen, and that the wheel scrolls past without changing it."""

    def __init__(self) -> None:
        super().__init__(minimumContentsLength=6, maxVisibleItems=16)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()


class ValueMenu(DropDown):
    """A drop-down list of values."""

    def __init__(self, name: str, on_choice: Callable[[Any], object]) -> None:
        super().__init__()
        self._options: Options = []
        self.setAccessibleName(name)
        self.activated.connect(lambda place: on_choice(self._options[place][0]))

    def offer(self, options: Options, chosen: Any) -> None:
        """List the options and select `chosen`. If it is not among them it is added, so the list never misleads."""
        if chosen is not None and all(value != chosen for value, _ in options):
            options = [*options, (chosen, str(chosen))]
        if options != self._options:
            self._options = options
            self.clear()
            self.addItems([shorten(words, 80) for _, words in options])
        self.setCurrentIndex(next((place for place, (value, _) in enumerate(options) if value == chosen), -1))


class SettingMenu(ValueMenu):
    def __init__(self, setting: BoundSetting) -> None:
        super().__init__(setting.title, setting.set)
        self._setting = setting

    def refresh(self, options: Options) -> None:
        self.offer(options, self._setting.get())


class SettingSpinBox(QSpinBox):
    """A field for a whole number. `unset` is shown for None, and `per_unit` is 100 for a share in percent."""

    def __init__(
        self, setting: BoundSetting, lowest: int, highest: int, suffix: str = "", unset: str = "", per_unit: int = 1
    ) -> None:
        super().__init__(minimum=lowest - bool(unset), maximum=highest, suffix=suffix)
        self._setting, self._per_unit = setting, per_unit
        self.setAccessibleName(setting.title)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setKeyboardTracking(False)
        self.setSpecialValueText(unset)
        self.valueChanged.connect(self._commit)

    def refresh(self, default: float | None = None) -> None:
        value = default if self._setting.get() is None else self._setting.get()
        shown = self.minimum() if value is None else min(round(value * self._per_unit), self.maximum())
        if shown != self.value():
            with QSignalBlocker(self):
                self.setValue(shown)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()

    def _commit(self, shown: int) -> None:
        if self.specialValueText() and shown == self.minimum():
            self._setting.set(None)
        else:
            self._setting.set(shown if self._per_unit == 1 else shown / self._per_unit)


class SettingCheckBox(QCheckBox):
    def __init__(self, setting: BoundSetting, words: str) -> None:
        super().__init__(words)
        self._setting = setting
        self.clicked.connect(lambda: setting.set(self.isChecked()))

    def refresh(self) -> None:
        self.setChecked(bool(self._setting.get()))


class SettingLineEdit(QLineEdit):
    def __init__(self, setting: BoundSetting, unset: str) -> None:
        super().__init__(placeholderText=unset)
        self._setting = setting
        self.setAccessibleName(setting.title)
        self.editingFinished.connect(self._commit)

    def refresh(self) -> None:
        if not self.isModified():
            self.setText(self._setting.get() or "")

    def _commit(self) -> None:
        self.setModified(False)
        self._setting.set(self.text().strip() or None)


def field_grid(fields: Sequence[QWidget], per_line: int) -> QGridLayout:
    grid = QGridLayout()
    grid.setSpacing(12)
    for place, field in enumerate(fields):
        grid.addLayout(titled(field), *divmod(place, per_line))
        grid.setColumnStretch(place % per_line, 1)
    return grid


def titled(field: QWidget) -> QBoxLayout:
    """Return the field with its accessible name above it as a title."""
    title = label(field.accessibleName(), "small", wrap=False)
    return column(title, field, STRETCH, spacing=GRID // 2)
