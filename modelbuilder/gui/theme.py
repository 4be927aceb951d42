"""The light and dark themes, which come from one palette, and icons that follow them."""

import tomllib
from functools import cache
from string import Template
from typing import Literal

import qtawesome
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QIcon, QPalette
from PySide6.QtWidgets import QAbstractButton, QApplication

from modelbuilder.locations import resource

Mode = Literal["system", "light", "dark"]
LOGO = "icon.png"  # The name of the app's own icon.
SEVERITY_ICONS = {  # The worst comes first.
    "error": "mdi6.alert-octagon-outline",
    "warning": "mdi6.alert-outline",
    "note": "mdi6.information-outline",
}

_SCHEMES = {"system": Qt.ColorScheme.Unknown, "light": Qt.ColorScheme.Light, "dark": Qt.ColorScheme.Dark}
_Role = QPalette.ColorRole
_ROLES = {
    "window": (_Role.Window,),
    "surface": (_Role.Base, _Role.Button, _Role.ToolTipBase, _Role.Light),
    "raised": (_Role.AlternateBase, _Role.Midlight),
    "line": (_Role.Mid, _Role.Dark),
    "text": (_Role.WindowText, _Role.Text, _Role.ButtonText, _Role.ToolTipText),
    "muted": (_Role.PlaceholderText,),
    "accent": (_Role.Highlight, _Role.Link, _Role.Accent),
    "on_accent": (_Role.HighlightedText,),
}


@cache
def colours(dark: bool) -> dict[str, str]:
    pairs = tomllib.loads(resource("themes", "palette.toml").read_text(encoding="utf-8"))
    return {name: pair[dark] for name, pair in pairs.items()}


def is_dark() -> bool:
    return QApplication.palette().window().color().lightness() < 128


def colour(name: str) -> QColor:
    """Return a colour of palette.toml in the current theme."""
    return QColor(colours(is_dark())[name])


def icon(name: str, tone: str = "muted") -> QIcon:
    """Return an icon to paint now. It does not follow later changes of theme, as one from `set_icon` does."""
    return _icon(name, tone, is_dark())


@cache
def _icon(name: str, tone: str, dark: bool) -> QIcon:
    if name == LOGO:
        return QIcon(str(resource(LOGO)))
    return qtawesome.icon(name, color=colours(dark)[tone], color_disabled=colours(dark)["faint"])


def set_icon(button: QAbstractButton, name: str, tone: str = "muted") -> None:
    if button.property("themedIcon") != [name, tone]:
        button.setProperty("themedIcon", [name, tone])
        button.setIcon(icon(name, tone))


def apply_theme(mode: Mode) -> None:
    app = QApplication.instance()
    assert isinstance(app, QApplication)
    app.styleHints().setColorScheme(_SCHEMES[mode])  # For the title bar and the platform's own dialogs.
    dark = app.styleHints().colorScheme() == Qt.ColorScheme.Dark if mode == "system" else mode == "dark"
    values = colours(dark)
    palette = QPalette()
    for name, roles in _ROLES.items():
        for role in roles:
            palette.setColor(role, QColor(values[name]))
    for role in _ROLES["text"]:
        palette.setColor(QPalette.ColorGroup.Disabled, role, QColor(values["faint"]))
    template = Template(resource("themes", "style.qss").read_text(encoding="utf-8"))
    sheet = template.substitute(values, images=resource("themes").as_posix())
    if sheet == app.styleSheet():
        return
    if not app.styleSheet():
        app.setStyle("Fusion")
    app.setPalette(palette)
    app.setStyleSheet(sheet)
    for widget in app.allWidgets():
        if isinstance(widget, QAbstractButton) and (themed := widget.property("themedIcon")):
            widget.setIcon(icon(*themed))
