"""Shows the forecast for a series, redraws it as the user tries other plans, and saves it."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QSpinBox, QWidget

from modelbuilder.diagnostics import Fix
from modelbuilder.gui import files
from modelbuilder.gui.charts.chart import Chart
from modelbuilder.gui.fix_targets import FixTarget
from modelbuilder.gui.model_in_use import prediction_key, run_args
from modelbuilder.gui.pages.use.forecast.plan_table import PlanTable
from modelbuilder.gui.project_file import ProjectFile
from modelbuilder.gui.session import WindowSession
from modelbuilder.gui.undo import SideEffect
from modelbuilder.gui.widgets import (
    GRID,
    STRETCH,
    button,
    column,
    group,
    label,
    named,
    panel,
    row,
    single_shot,
    tooltip,
)
from modelbuilder.gui.widgets.cards import Cards
from modelbuilder.gui.widgets.fields import ValueMenu
from modelbuilder.gui.widgets.states import JobLine, ProgressLine
from modelbuilder.gui.workers import JobQueue, Reply
from modelbuilder.jobs.results import AnswerResult
from modelbuilder.jobs.results.forecasts import Outlook, PlanChange, SeriesKey
from modelbuilder.presentation.wording import counted, shorten
from modelbuilder.project.outputs.names import table_ending
from modelbuilder.project.settings import Settings
from modelbuilder.project.source import Source
from modelbuilder.scenarios.registry import SCENARIOS

_PATIENCE_MS = 300  # A quicker answer shows no progress line, which would make the page jump.
_HINT = "To see what another plan would bring, click a coloured cell in the table."
_TABLES = {"history": "Newer history", "future": "Future values"}


class _LoadedTables(FixTarget):
    """The tables that the user has loaded. A fix changes how the latest is read, or saves the future's sheet."""

    def __init__(self, session: WindowSession, apply: Callable[[Fix], None]) -> None:
        super().__init__(session)
        self._apply = apply

    def accepts(self, fix: Fix) -> bool:
        return fix.action == "future-sheet" or (fix.patch is not None and fix.patch.keys() == {"source"})

    def apply(self, fix: Fix, problem: str) -> None:
        self._apply(fix)


class ForecastTab(QWidget):
    def __init__(self, session: WindowSession, project: ProjectFile) -> None:
        super().__init__()
        self._session, self._project, self._job = session, project, session.runner(self)
        self._tables: dict[str, Source] = {}  # In the order in which they were loaded.
        self._changes: list[PlanChange] = []
        self._view: dict[str, Any] = {}  # The series and the horizon, once the user has chosen them.
        self._asked: object = None  # All that the latest question depended on.
        self._run: int | None = None

        self.series = ValueMenu("Series to show", self._choose_series)
        self.series.setMaximumWidth(36 * GRID)
        self.horizon = named(QSpinBox(minimum=1), "Periods ahead")
        self.horizon.setKeyboardTracking(False)
        self.horizon.setFixedWidth(10 * GRID)
        self.horizon.valueChanged.connect(self._choose_horizon)
        history = button("Newer history…", partial(self._ask_for_table, "history"), "mdi6.history", "quiet")
        self._future = button("Future values…", partial(self._ask_for_table, "future"), "mdi6.table-edit", "quiet")
        history.setToolTip(tooltip("Forecast from the whole sheet again, or from only its new rows, without training"))
        self._future.setToolTip(tooltip("Load a sheet with the known columns' values in the periods ahead"))
        self.save = button("Save the forecast…", self._ask_to_save, "mdi6.tray-arrow-down")
        ahead = label("Periods ahead", "muted", wrap=False), self.horizon
        tools = row(self.series, *ahead, STRETCH, history, self._future, grow={self.series: 4})

        self._loaded = {name: label(look="muted", wrap=False) for name in _TABLES}
        self._removes = {name: button("Remove", partial(self._load, name, None), look="link") for name in _TABLES}
        pairs = (part for name in _TABLES for part in (self._loaded[name], self._removes[name]))
        self._loaded_line = group(row(*pairs, STRETCH))

        self.cards = Cards(session, limit=2, about=_LoadedTables(session, self._fix))
        self.busy, self.saving = ProgressLine(), JobLine(session, JobQueue.FRESH, self.refresh)
        self._slow = single_shot(self, _PATIENCE_MS, lambda: self.busy.start("Forecasting"))
        self.words, self.chart, self.table = label(look="heading"), Chart(session), PlanTable()
        self.table.entered.connect(self._enter)
        self.chart.setMinimumHeight(30 * GRID)
        self.reset = button("Take back changes", partial(self._change_plan, [], "Take back changes"), look="link")
        sheet = button("Save a sheet to fill in…", partial(self._ask_to_save, future_sheet=True), look="link")
        self.effect, self._what_if = label(look="muted"), group(row(sheet, STRETCH, self.reset))
        words = column(self.words, self.effect, spacing=2)
        chart, self._side = panel(self.chart), group(column(self.table, self._what_if, grow=self.table))
        both = row(chart, self._side, spacing=2 * GRID, grow={chart: 1, self._side: 1})
        self._main = group(column(row(words, self.save, grow=words), both, spacing=12, grow=both))
        parts = tools, self._loaded_line, self.saving, self._main, self.busy, self.cards, STRETCH
        self.setLayout(column(*parts, spacing=12, grow={self._main: 1000}))
        for part in (self._main, self.series, self._future):
            part.hide()

    def refresh(self) -> None:
        if run := self._session.state.run:
            if run.id != self._run:  # Another run may have other columns and periods.
                self._run, self._changes, self._view = run.id, [], {}
            limits = {each.name: each.maximum for each in SCENARIOS[run.scenario].predict_options}
            self.horizon.setMaximum(int(limits["horizon"] or 1))
        for name, title in _TABLES.items():
            source = self._tables.get(name)
            self._loaded[name].show_or_hide(f"{title}: {shorten(Path(source.path or '').name, 40)}" if source else "")
            self._removes[name].setVisible(source is not None)
        self._loaded_line.setVisible(bool(self._tables))
        self.reset.setVisible(bool(self._changes))
        self.save.setEnabled(not self.saving.runner.busy)
        # A question under way is left to finish, so that answers come however fast one types.
        if run and self._question() != self._asked and not self._job.busy:
            self._asked = self._question()
            self._slow.start()
            self._job.ask("forecasts.outlook", self._answered, **self._args(), **self._view)

    def take(self, path: Path) -> None:
        self._load("history", Source(path=str(path)))

    def _args(self) -> dict[str, Any]:
        return {"tables": dict(self._tables), "changes": self._changes, **run_args(self._session)}

    def _question(self) -> object:
        stamps = [files.stamp(each.path or "") for each in self._tables.values()]
        return prediction_key(self._session), dict(self._tables), stamps, self._changes, self._view

    def _answered(self, reply: Reply) -> None:
        self._slow.stop()
        self.busy.hide()
        outlook = reply.result(Outlook)
        if self._question() == self._asked:
            if outlook and outlook.history_is_future:
                self._tables = {"future": self._tables["history"]}
            else:
                self.cards.show_diagnostics(reply.diagnostics)
                self._main.setVisible(outlook is not None)
                if outlook:
                    self._show(outlook)
        self.refresh()

    def _show(self, outlook: Outlook) -> None:
        self.series.offer(outlook.offered, outlook.shown)
        self.series.setVisible(len(outlook.offered) > 1)
        if self.horizon.value() != outlook.horizon:
            with QSignalBlocker(self.horizon):
                self.horizon.setValue(outlook.horizon)
        self.words.setText(outlook.words)
        self.effect.show_or_hide(outlook.effect or _HINT * bool(outlook.known))
        self.chart.show_figure(outlook.figure)
        self.table.show_outlook(outlook)
        self._side.setMaximumWidth(self.table.natural_width)
        self._what_if.setVisible(bool(outlook.known))
        self._future.setVisible(bool(outlook.known))

    def _choose_series(self, key: SeriesKey | None) -> None:
        self._view = self._view | {"series": key, "total": key is None}
        self.refresh()

    def _choose_horizon(self, horizon: int) -> None:
        self._view = self._view | {"horizon": horizon}
        self.refresh()

    def _enter(self, known: str, periods: list[int], value: float | str | None) -> None:
        if value is None:
            self._session.announced.emit(f"{shorten(known, 40)} takes a number")
        elif outlook := self.table.cells.outlook:
            made = [PlanChange(series=outlook.shown, period=each, column=known, value=value) for each in periods]
            self._change_plan([*self._changes, *made], f"Change {shorten(known, 40)}")

    def _change_plan(self, changes: list[PlanChange], title: str) -> None:
        run = self._run
        self._session.change(title, SideEffect(self._use_changes, self._changes, changes, lambda: self._run == run))

    def _use_changes(self, changes: list[PlanChange]) -> None:
        self._changes = changes

    def _ask_for_table(self, name: str) -> None:
        if path := files.choose_file(self, f"Choose the {_TABLES[name].lower()}", files.DATA_FILES):
            self._load(name, Source(path=str(path)))

    def _load(self, name: str, source: Source | None) -> None:
        others = {other: each for other, each in self._tables.items() if other != name}
        self._tables = others | ({name: source} if source else {})
        self.refresh()

    def _fix(self, fix: Fix) -> None:
        if fix.patch is None:
            self._ask_to_save(future_sheet=True)
        elif self._tables:
            name, source = list(self._tables.items())[-1]
            self._load(name, Settings(source=source).patched(fix.patch).source)

    def _ask_to_save(self, future_sheet: bool = False) -> None:
        if run := self._session.state.run:
            what, source = "future values" if future_sheet else "forecast", run.settings.source
            name = f"{shorten(run.label or '', 40)} {what}{table_ending(source.path if source else None)}".strip()
            files.save(self, f"Save the {what}", name, files.TABLE_FILES, partial(self._write, future_sheet))

    def _write(self, future_sheet: bool, out: Path) -> None:
        # What is saved is what the page shows, where a card names any known column that is taken as usual.
        options = {"horizon": self._view.get("horizon"), "future_sheet": future_sheet, "as_usual": True}

        def start(saved: bool) -> None:
            args = {"out": out, "options": options, **self._args()}
            self.saving.run("Saving", "forecasts.save", partial(self._written, future_sheet), **args)
            self.refresh()

        self._project.flush(start)  # A model that was only just chosen must be in the file first.

    def _written(self, future_sheet: bool, reply: Reply) -> None:
        if written := reply.result(AnswerResult):
            then = '. Fill it in, and load it with "Future values"' * future_sheet
            self._session.announced.emit(f"Saved {counted(written.rows, 'row')} as {written.out.name}{then}")
        else:
            self._session.problems_found.emit(reply.diagnostics)
        self.refresh()
