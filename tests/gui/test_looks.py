import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSpinBox,
    QComboBox,
    QHeaderView,
    QLabel,
    QLineEdit,
    QWidget,
)

from modelbuilder.gui import preferences, theme
from modelbuilder.gui.state import Step
from modelbuilder.gui.widgets import tooltip
from modelbuilder.gui.widgets.tables import copy_cells
from tests.gui.driver import QUICKLY

CONTROLS = (QAbstractButton, QAbstractItemView, QAbstractSpinBox, QComboBox, QLineEdit)


def luminance(name):
    channels = QColor(name).getRgbF()[:3]
    linear = [each / 12.92 if each <= 0.04045 else ((each + 0.055) / 1.055) ** 2.4 for each in channels]
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]


@pytest.mark.parametrize("dark", [False, True])
def test_text_has_the_contrast_that_wcag_asks_for(dark):
    colours = theme.colours(dark)
    papers = ("window", "rail", "surface", "accent_wash", "warning_wash", "error_wash")
    for ink, paper in [
        ("on_accent", "accent"),
        *((ink, paper) for ink in ("text", "muted", "accent") for paper in papers),
    ]:
        low, high = sorted((luminance(colours[ink]), luminance(colours[paper])))
        assert (high + 0.05) / (low + 0.05) >= 4.5, (ink, paper)


def test_a_tooltip_shows_markup_as_text():
    assert "<img" not in tooltip('<img src="x">')


def test_copied_cells_stay_cells_and_never_run_as_formulas(qapp):
    copy_cells([["=1+1", "-2.5", "two\nlines"], ["a\tb", "", "plain"]])
    assert qapp.clipboard().text() == '\'=1+1\t-2.5\t"two\nlines"\n"a\tb"\t\tplain'


def test_every_page_fits_and_every_control_has_a_name_and_takes_the_keyboard(wizard, trained):
    wizard.window.commands.open_project(trained)
    wizard.wait(lambda: wizard.state.run)
    wizard.state.view.update({"format": True, "advanced": True, "data tab": 1})
    for step in Step:
        wizard.menu(step.value)
        wizard.settle()
        assert wizard.window.size().toTuple() == (1280, 720)
        assert wizard.page.scroller.horizontalScrollBar().maximum() == 0, step
        for widget in filter(QWidget.isVisible, wizard.window.findChildren(QWidget)):
            part_of_another = isinstance(widget.parent(), CONTROLS) or isinstance(widget, QHeaderView)
            if isinstance(widget, CONTROLS) and not part_of_another:
                assert widget.accessibleName() or (isinstance(widget, QAbstractButton) and widget.text()), (
                    step,
                    widget,
                )
                assert widget.focusPolicy() & Qt.FocusPolicy.TabFocus, (step, widget)
            if isinstance(widget, QLabel) and widget.text():
                assert widget.textFormat() != Qt.TextFormat.AutoText, (step, widget.text())


def test_from_the_start_page_to_training_by_keyboard_alone(wizard):
    def tab_to(name):
        for _ in range(60):
            focused = wizard.window.focusWidget()
            if focused in wizard.buttons(name):
                return focused
            QTest.keyClick(focused or wizard.window, Qt.Key.Key_Tab)
        pytest.fail(f"Tab never reaches {name}")

    QTest.keyClick(tab_to("Penguin species"), Qt.Key.Key_Return)
    wizard.session.edit({"training": QUICKLY}, "Hurry")
    for _ in range(3):
        wizard.settle()
        QTest.keyClick(tab_to("Next"), Qt.Key.Key_Return)
    QTest.keyClick(tab_to("Advanced"), Qt.Key.Key_Space)
    QTest.keyClick(wizard.window.focusWidget(), Qt.Key.Key_Tab)
    assert wizard.window.focusWidget() is wizard.page.advanced.aim


def test_the_theme_and_the_size_are_remembered(open_window):
    wizard = open_window()
    [themes] = [entry.menu() for entry in wizard.window.menuBar().actions()[3].menu().actions() if entry.menu()]
    themes.actions()[2].trigger()
    assert theme.is_dark() and preferences.theme_mode() == "dark"
    wizard.window.resize(950, 600)
    wizard.window.close()
    assert open_window(size=None).window.height() == 600
