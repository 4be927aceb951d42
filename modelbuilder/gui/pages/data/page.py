"""The Data page, where the user chooses the data and sees how it reads."""

from typing import Any

from PySide6.QtWidgets import QFrame, QMenu, QPushButton, QTabWidget

from modelbuilder.gui.pages.base import Page
from modelbuilder.gui.pages.data.columns import ColumnEditor
from modelbuilder.gui.pages.data.format import FormatBar, format_in_brief
from modelbuilder.gui.services import Services
from modelbuilder.gui.source_commands import source_name
from modelbuilder.gui.theme import GRID
from modelbuilder.gui.widgets.basics import STRETCH, ElidedLabel, Icon, button, column, frame, group, row, tooltip
from modelbuilder.gui.widgets.columns import ProfileHeader
from modelbuilder.gui.widgets.fields import ValueMenu
from modelbuilder.gui.widgets.rows import RowsTable
from modelbuilder.gui.widgets.states import EmptyState, NoDataNotice, ProgressLine
from modelbuilder.presentation.wording import counted


class DataPage(Page):
    def __init__(self, services: Services) -> None:
        super().__init__(services, "Data", "Choose the table to learn from, and see that it reads as you expect.")
        session, sources = services.session, services.sources
        self._sources = sources
        self._shown: tuple[Any, ...] = (None, None)
        self._ways = (
            ("File…", "mdi6.file-table-outline", sources.choose_file),
            ("Paste cells", "mdi6.content-paste", sources.paste),
            ("Folder of texts…", "mdi6.folder-outline", sources.choose_folder),
            ("Database…", "mdi6.database-outline", sources.connect_database),
        )
        self.back.hide()
        self.cards.limit = 1
        self._invitation = self._make_invitation()
        self._change = self._make_change_button()
        self.tools.addWidget(self._change)

        self._name, self.facts = ElidedLabel("strong"), ElidedLabel("muted")
        self.parts = ValueMenu("Sheet or table", self._choose_part)
        self.parts.setMinimumWidth(22 * GRID)
        self.format_button = button("Format", self._toggle_format, "mdi6.tune-variant")
        self.format_button.setCheckable(True)
        icon, words = Icon("mdi6.table-large", "accent", 28), column(self._name, self.facts, spacing=0)
        self._summary = group(row(icon, words, self.parts, self.format_button, spacing=12))
        self.format_bar, self._busy = FormatBar(session), ProgressLine()

        self.rows = RowsTable(session)
        self.rows.narrowest = 19 * GRID
        self._header = ProfileHeader(self.rows)
        self.rows.setHorizontalHeader(self._header)
        self.rows.setMinimumHeight(24 * GRID)
        self.editor = ColumnEditor(session)
        self.tabs = QTabWidget()
        self.tabs.addTab(self.rows, "Rows")
        self.tabs.addTab(self.editor, "Columns")
        self.tabs.currentChanged.connect(lambda place: session.remember("data tab", place))
        self._header.sectionDoubleClicked.connect(self._edit_column)
        self._blank = NoDataNotice()

        self.body.insertWidget(0, self._summary)
        self.body.insertWidget(1, self.format_bar)
        self.body.addWidget(self._busy)
        for filling in (self._invitation, self.tabs, self._blank):
            self.body.addWidget(filling, 1)

    def refresh(self) -> None:
        state, data = self.session.state, self.data
        source, preview, profile = state.settings.source, data.preview.result, data.profile.result
        self.tabs.setCurrentIndex(1 if state.view.get("data tab") == 1 else 0)
        self._invitation.setVisible(source is None)
        self._change.setVisible(source is not None)
        self._summary.setVisible(source is not None)
        self.format_bar.setVisible(source is not None and bool(state.view.get("format")))
        self.tabs.setVisible(bool(preview))
        self._blank.refresh(source is None or bool(preview), data.obstacle is not None)
        found = data.profile.diagnostics if data.profile.reply else data.preview.diagnostics
        self.cards.show_diagnostics([each for each in found if each.severity != "note"])
        if source is None:
            self.hint.clear()
            self.set_primary("Choose a file…", self._sources.choose_file)
            self._busy.hide()
            return

        detected = self._detected()
        size = [counted(profile["rows"], "row"), counted(len(data.columns), "column")] if profile else []
        kept = ["a copy is kept in the project"] if state.embedded else []
        self._name.show_text(source_name(source))
        self._name.setToolTip(tooltip(source.path or source.database or ""))
        self.facts.show_text("  ·  ".join([*size, *format_in_brief(detected), *kept]) or "Not read yet")
        self.format_button.setChecked(not self.format_bar.isHidden())
        self.format_bar.refresh(detected)
        self._show_parts(detected)
        self._show_tables(preview, profile)
        self._busy.track(data.preview.busy, "Opening the data", None)
        fraction = (data.profile.progress or {}).get("fraction")
        self.hint.setText(f"Reading every row… {f'{fraction:.0%}' if fraction else ''}" if data.profile.busy else "")
        self.set_primary("Next", enabled=not state.data_failed)

    def _detected(self) -> dict[str, Any]:
        return self.data.profile.result.get("format") or self.data.preview.result.get("format") or {}

    def _show_parts(self, detected: dict[str, Any]) -> None:
        source, names = self.session.state.settings.source, self.data.parts.result.get("parts", [])
        assert source is not None
        self.parts.setVisible(len(names) > 1 and not source.query)
        chosen = source.table or source.sheet or detected.get("sheet") or detected.get("table")
        self.parts.offer([(name, name) for name in names], chosen)

    def _show_tables(self, preview: dict[str, Any], profile: dict[str, Any]) -> None:
        count = profile.get("rows", len(preview.get("cells", ())))
        if preview and (preview is not self._shown[0] or bool(profile) != self._shown[1]):
            self._shown = preview, bool(profile)
            self.rows.show_all(count, preview)
            if profile:  # The whole file can overturn a verdict that was drawn from its start.
                self.rows.rows.want(0)
        self._header.show_columns(self.data.columns, count)
        self.editor.refresh(self.data.columns, count, self.data.leaks_left_out)

    def _choose_part(self, name: str) -> None:
        source = self.session.state.settings.source
        assert source is not None
        field = "table" if source.database or source.table or self._detected().get("type") == "database" else "sheet"
        self._sources.use(source.model_copy(update={field: name, "header_row": None}))

    def _toggle_format(self) -> None:
        self.session.remember("format", self.format_button.isChecked())
        self.refresh()

    def _edit_column(self, section: int) -> None:
        self.editor.table.search.clear()
        self.tabs.setCurrentWidget(self.editor)
        self.editor.table.selectRow(section)

    def _make_invitation(self) -> QFrame:
        ways = row(STRETCH, *(button(text, action, icon) for text, icon, action in self._ways), STRETCH)
        ways.setContentsMargins(0, 2 * GRID, 0, 0)
        advice = "CSV, Excel, OpenDocument, Parquet or JSON, with one example in each row. It is never changed."
        return frame(column(EmptyState("mdi6.tray-arrow-down", "Drop a data file here", advice, ways)), "drop")

    def _make_change_button(self) -> QPushButton:
        change = button("Change data", lambda: None, "mdi6.swap-horizontal")
        menu = QMenu(change)
        for text, _, action in self._ways:
            menu.addAction(text, action)
        change.setMenu(menu)
        return change
