"""The menu bar, with the platform's shortcuts."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QMenu

from modelbuilder.gui import files, preferences, theme
from modelbuilder.gui.dialogs.help import DoctorDialog, show_about
from modelbuilder.gui.scenario_needs import needs_only_label
from modelbuilder.gui.state import Step
from modelbuilder.gui.widgets import Action, without_mnemonic
from modelbuilder.locations import user_folder
from modelbuilder.presentation.wording import shorten

if TYPE_CHECKING:
    from modelbuilder.gui.window import MainWindow

Key = QKeySequence.StandardKey
_Keys = tuple[Key | str, ...]
_THEMES: dict[theme.Mode, str] = {"system": "Follow the &system", "light": "&Light", "dark": "&Dark"}


class Menus:
    def __init__(self, window: "MainWindow") -> None:
        self._window = window
        self._conditions: list[tuple[QAction, Action]] = []
        bar = window.menuBar()
        self._add_file(bar.addMenu("&File"))
        self._add_edit(bar.addMenu("&Edit"))
        self._add_data(bar.addMenu("&Data"))
        self._add_view(bar.addMenu("&View"))
        self._add_help(bar.addMenu("&Help"))

    def refresh(self) -> None:
        state = self._window.session.state
        for action, condition in self._conditions:
            action.setEnabled(bool(condition()))
        for action, verb, edits in ((self._undo, "&Undo", state.undoable), (self._redo, "&Redo", state.redoable)):
            what = f": {without_mnemonic(shorten(edits[-1].title, 50))}" if edits else ""
            action.setText(verb + what + (" (not possible)" if edits and not edits[-1].possible else ""))
        self._embed.setChecked(state.embedded)

    def _add(self, menu: QMenu, text: str, command: Action, keys: _Keys = (), when: Action | None = None) -> QAction:
        action = menu.addAction(text)
        action.setMenuRole(QAction.MenuRole.NoRole)  # Else macOS takes an item about "settings" for its Preferences.
        action.triggered.connect(lambda: command())
        bindings = (QKeySequence.keyBindings(key) if isinstance(key, Key) else [QKeySequence(key)] for key in keys)
        action.setShortcuts(list({each.toString(): each for found in bindings for each in found}.values()))
        if when:
            self._conditions.append((action, when))
        return action

    def _add_file(self, menu: QMenu) -> None:
        window, commands = self._window, self._window.commands

        def is_open() -> object:
            return window.session.state.project

        self._add(menu, "&New project", commands.new, (Key.New,))
        self._add(menu, "&Open…", commands.open, (Key.Open,))
        recent = menu.addMenu("Open &recent")
        recent.aboutToShow.connect(partial(self._list_recent, recent))
        self._add(menu, "&Import ML.NET settings…", commands.import_mbconfig)
        menu.addSeparator()
        self._add(menu, "&Save", commands.save, (Key.Save,), is_open)
        self._add(menu, "Save &as…", commands.save_as, (Key.SaveAs, "Ctrl+Shift+S"), is_open)
        self._add(menu, "&History…", window.show_history, ("Ctrl+Shift+H",), lambda: window.session.state.runs)
        menu.addSeparator()
        self._add(menu, "&Close project", commands.close, (Key.Close,), is_open)
        self._add(menu, "&Quit", window.close, (Key.Quit, "Ctrl+Q")).setMenuRole(QAction.MenuRole.QuitRole)

    def _add_edit(self, menu: QMenu) -> None:
        session = self._window.session
        self._undo = self._add(menu, "&Undo", session.undo, (Key.Undo,), lambda: session.state.undoable)
        self._redo = self._add(menu, "&Redo", session.redo, (Key.Redo,), lambda: session.state.redoable)
        menu.addSeparator()
        paste = self._window.sources.paste
        self._add(menu, "&Paste cells as data", paste, (Key.Paste,), lambda: session.state.step in (None, Step.DATA))

    def _add_data(self, menu: QMenu) -> None:
        window, sources = self._window, self._window.sources

        def has_file() -> object:
            source = window.session.state.settings.source
            return source and source.path

        self._add(menu, "Choose a &file…", sources.choose_file)
        self._add(menu, f"Choose a {sources.folder_kind}…".replace("folder", "f&older"), sources.choose_folder)
        self._add(menu, "Connect to a &database…", sources.connect_database)
        menu.addSeparator()
        self._add(menu, "&Update with new data…", window.updater.start, when=window.updater.possible)
        read = window.data.read_again
        self._add(menu, "Read &again", read, (Key.Refresh,), lambda: window.session.state.settings.source)
        self._add(menu, "&Relink…", sources.relink, when=has_file)
        self._embed = self._add(menu, "&Keep a copy in the project", self._toggle_copy, when=has_file)
        self._embed.setCheckable(True)
        menu.addSeparator()
        self._add_labelling(menu)

    def _add_labelling(self, menu: QMenu) -> None:
        session, data = self._window.session, self._window.data

        def can_label() -> object:
            return data.columns and needs_only_label(data.scenario)

        def can_sort() -> object:
            return data.columns and data.has_pictures and not data.shows_boxes

        def has_own_labels() -> object:
            return session.state.settings.label_batches or session.state.settings.renamings

        ask = session.action_wanted.emit
        self._add(menu, "&Label rows…", partial(ask, "choose-column-to-label"), when=can_label)
        self._add(menu, "Sort &pictures…", partial(ask, "label-rows"), when=can_sort)
        self._add(menu, "Draw &boxes…", partial(ask, "draw-boxes"), when=lambda: data.shows_boxes)
        self._add(menu, "Mark &entities…", partial(ask, "mark-entities"), when=lambda: data.has_spans)
        self._add(menu, "&Save table with labels…", partial(ask, "save-labelled"), when=has_own_labels)
        self._add(menu, "Save boxes as &COCO…", partial(ask, "save-boxes"), when=lambda: data.shows_boxes)

    def _add_view(self, menu: QMenu) -> None:
        session = self._window.session

        def is_open(step: Step) -> bool:
            return session.state.project is not None and not session.state.lock_reason(step)

        for number, step in enumerate(Step, 1):
            self._add(menu, step.value, partial(session.go_to, step), (f"Ctrl+{number}",), partial(is_open, step))
        press = self._window.press_primary
        self._add(menu, "Co&ntinue", press, ("Ctrl+Return", "Ctrl+Enter"), lambda: session.state.project)
        menu.addSeparator()
        themes = menu.addMenu("&Theme")
        exclusive = QActionGroup(themes)
        for mode, text in _THEMES.items():
            action = exclusive.addAction(self._add(themes, text, partial(_choose_theme, mode)))
            action.setCheckable(True)
            action.setChecked(mode == preferences.theme_mode())

    def _add_help(self, menu: QMenu) -> None:
        window = self._window
        self._add(menu, "&Check this computer…", lambda: DoctorDialog(window, window.session).open())
        self._add(menu, "Show the &logs", lambda: files.show(user_folder("logs")))
        self._add(menu, "&About Model Builder", partial(show_about, window)).setMenuRole(QAction.MenuRole.AboutRole)

    def _list_recent(self, menu: QMenu) -> None:
        menu.clear()
        for path in preferences.recent_projects():
            self._add(menu, without_mnemonic(path.name), partial(self._window.commands.open_project, path))
        if menu.isEmpty():
            menu.addAction("No recent projects").setEnabled(False)

    def _toggle_copy(self) -> None:
        self._window.sources.toggle_copy()
        self.refresh()


def _choose_theme(mode: theme.Mode) -> None:
    preferences.store().setValue("theme", mode)
    theme.apply_theme(mode)
