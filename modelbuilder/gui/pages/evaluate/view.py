"""One tab of Evaluate: asks the worker for a view, and shows its words, then its pictures, then its table."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QBoxLayout, QSizePolicy, QWidget

from modelbuilder.gui import files
from modelbuilder.gui.charts.chart import Chart
from modelbuilder.gui.choices import CostsChoice, choose_costs, choose_rule, costs_in_use, rule_in_use
from modelbuilder.gui.fix_targets import RunData
from modelbuilder.gui.model_in_use import data_args, lacks_data, model_key, not_on_banner, prediction_key
from modelbuilder.gui.pages.evaluate.costs import CostsForm
from modelbuilder.gui.pages.evaluate.threshold import LabelThresholdSlider, ThresholdSlider
from modelbuilder.gui.pages.evaluate.top_columns import TopColumns
from modelbuilder.gui.pages.evaluate.trust import trust_panel
from modelbuilder.gui.pictures.looking import CLICK_TO_LOOK, JudgedPictures
from modelbuilder.gui.session import WindowSession
from modelbuilder.gui.spans.text_list import TextList
from modelbuilder.gui.widgets import GRID, STRETCH, button, clear, column, group, label, panel, row, single_shot
from modelbuilder.gui.widgets.cards import Cards
from modelbuilder.gui.widgets.fields import ValueMenu
from modelbuilder.gui.widgets.result_table import ResultTable
from modelbuilder.gui.widgets.scorecard import scorecard_panel
from modelbuilder.gui.widgets.states import EmptyState, JobLine
from modelbuilder.gui.workers import JobQueue, Reply
from modelbuilder.jobs.results import WrittenFile
from modelbuilder.presentation.figures import Figure, RowSelection, Table
from modelbuilder.presentation.views import Thresholds, View, ViewSubject
from modelbuilder.presentation.wording import counted
from modelbuilder.project.labels import LabelBatch
from modelbuilder.project.outputs.names import table_ending
from modelbuilder.scenarios.views import SUMMARY, ViewKind

CHART_HEIGHT, CHART_FRAME, LABEL_HEIGHT = 39 * GRID, 10 * GRID, 18
COSTS_HEIGHT = 8 * GRID  # Charts give up so much to the form above them, to stay in sight in a small window.
PANEL_FRAME = 4 * GRID + 2
TABLE_ROWS = 9


def _heights(figure: Figure) -> tuple[int, int]:
    """Return a chart's least and greatest height. A few bars need little room; others grow with the window."""
    labels = len(figure.y.labels or ())
    if figure.matrix or not labels:
        return max(CHART_HEIGHT, CHART_FRAME + min(labels, 14) * LABEL_HEIGHT), 2 * CHART_HEIGHT
    bars = max(labels, sum(len(series.x) for series in figure.series if series.kind == "bars"))
    roomy = CHART_FRAME + 2 * GRID + bars * 4 * GRID
    return min(roomy, CHART_HEIGHT), roomy


class ViewTab(QWidget):
    widest_beside_a_chart = 54 * GRID  # A wider table goes below.

    def __init__(self, session: WindowSession, kind: ViewKind, show_rows: Callable[[RowSelection], None]) -> None:
        super().__init__()
        self.view: View | None = None
        self.charts: list[Chart] = []
        self._session, self._kind, self._show_rows = session, kind, show_rows
        self._saver = session.runner(self)
        self._key: object = None
        self._option = 0
        self._views: dict[int, View] = {}
        self._pending_view: View | None = None
        self._pending_charts: list[Chart] = []
        self._next_turn = single_shot(self, 2, self._prepare_more)

        self.words, self.note = label(look="verdict" if kind is SUMMARY else "heading"), label(look="muted")
        self.choice = ValueMenu("", self._choose_class if kind.sets_threshold else self._choose)
        self._choice_title = label(look="muted", wrap=False)
        self.choice.setFixedWidth((18 if kind.sets_threshold else 28) * GRID)
        self.save = button("Save list…", self._ask_where_to_save, "mdi6.tray-arrow-down")
        words, action = kind.action or ("", "")
        self.act = button(words, partial(session.action_wanted.emit, action))
        queue = JobQueue.ANALYSIS if kind.slow else JobQueue.QUICK
        self.busy = JobLine(session, queue, self._cancelled if kind.slow else None)
        self.cards = Cards(session, about=RunData(session))
        self._content = column(spacing=2 * GRID)
        headline, below = row(self.words, self.act, self.save, grow=self.words), row(self.note, grow=self.note)
        # The threshold's words change as the slider moves. With the whole line, they seldom wrap and push it about.
        for part in (self.choice, self._choice_title):
            (below if kind.sets_threshold or kind.sets_label_threshold else headline).insertWidget(1, part)
        self._choice_title.setContentsMargins(3 * GRID, 0, 0, 0)
        self._header = group(column(headline, below, spacing=4))
        self.costs = CostsForm(session) if kind.sets_threshold else None
        parts = *filter(None, [self.costs]), self._header, self.busy, self.cards, self._content, STRETCH
        self.setLayout(column(*parts, spacing=12, grow={self._content: 1000}))
        self._clear()

    def refresh(self) -> None:
        # Slow views look at probabilities only, and the threshold's own view follows its slider.
        follows_threshold = not (self._kind.slow or self._kind.sets_threshold or self._kind.sets_label_threshold)
        run = self._session.state.run
        key: tuple[object, ...] = (
            model_key(self._session),
            follows_threshold and prediction_key(self._session),
            self._labels(),
        )
        if self.costs:
            key += (run and run.money,)
            self.costs.refresh()
            self._show_choice(self._classes())
            self.choice.setEnabled(not self._session.state.training)
        if key != self._key:
            self._key = key
            self._views.clear()
            self._retry()

    def pause(self) -> None:
        """Cancel this tab's job, so that the tab which has come forward need not wait for it."""
        if self.busy.runner.busy:
            self.busy.cancel()
            self._key = None

    def _labels(self) -> list[LabelBatch] | None:
        """Return the project's labels if the view lists rows that labelling settles. They may not be saved yet."""
        return self._session.state.settings.labels if self._kind.action and self._kind.savable else None

    def _ask(self) -> None:
        if self._option in self._views:
            self.busy.cancel()
            self._prepare(self._views[self._option])
            return
        args = {"name": self._kind.name, "option": self._option, "labels": self._labels(), **data_args(self._session)}
        self.busy.run("Working it out", "analysis.view", self._answered, **args)

    def _answered(self, reply: Reply) -> None:
        if view := reply.result(View):
            self._views[self._option] = view
            self.busy.show()  # Until the charts are made.
            self._prepare(view)
        elif lacks_data(reply.diagnostics):
            advice = "It runs the model on the rows that it was trained with, and those are not at hand."
            self._offer_retry("mdi6.database-off-outline", "This view needs the training data", advice)
        else:
            self._offer_retry("mdi6.chart-box-outline", "This view could not be worked out", "")
            self.cards.show_diagnostics(reply.diagnostics)

    def _cancelled(self) -> None:
        self._offer_retry("mdi6.chart-box-outline", "Cancelled", "The model and the other views are as they were.")

    def _offer_retry(self, icon: str, heading: str, advice: str) -> None:
        self._clear()
        retry = row(STRETCH, button("Try again", self._retry), STRETCH)
        self._content.addWidget(EmptyState(icon, heading, advice, retry))

    def _retry(self) -> None:
        self._clear()
        self._ask()

    def _clear(self) -> None:
        self._drop_pending()
        self.view, self.charts = None, []
        self._header.hide()
        self.cards.show_diagnostics([])
        clear(self._content)

    def _choose(self, option: int) -> None:
        self._option = option
        self._ask()

    def _classes(self) -> ViewSubject | None:
        offered, costs = self.view and self.view.choice, costs_in_use(self._session.state)
        if offered and costs and costs.positive in offered.options:
            return offered.model_copy(update={"current": offered.options.index(costs.positive)})
        return offered or None

    def _choose_class(self, place: int) -> None:
        classes, rule, costs = self._classes(), rule_in_use(self._session.state), costs_in_use(self._session.state)
        if classes and costs and (costs.rule or rule is None):
            choose_costs(self._session, CostsChoice(classes.options[place], costs.rule))
        elif classes and rule:
            choose_rule(self._session, rule.about(classes.options[place]))

    def _prepare(self, view: View) -> None:
        self._drop_pending()
        self._pending_view = view
        self._prepare_more()

    def _prepare_more(self) -> None:
        """Make one more chart, or show the view once all are made. One in each turn never stalls the window."""
        view, ready = self._pending_view, self._pending_charts
        assert view is not None
        if len(ready) < len(view.figures):
            ready.append(self._chart(view.figures[len(ready)], max(map(_heights, view.figures))))
            self._next_turn.start()
        else:
            self._pending_charts = []
            self._show(view, ready)

    def _drop_pending(self) -> None:
        self._next_turn.stop()
        while self._pending_charts:
            self._pending_charts.pop().deleteLater()

    def _show(self, view: View, charts: list[Chart]) -> None:
        self.view, self.charts = view, charts
        self.busy.hide()
        clear(self._content)
        self.words.setText(view.words)
        self.note.setText(view.note)
        self._show_choice(self._classes() if self._kind.sets_threshold else view.choice)
        self.save.setVisible(self._kind.savable and view.table is not None)
        self.act.setVisible(bool(self._kind.action) and (view.table is not None or not self._kind.savable))
        self._header.show()
        self.cards.show_diagnostics(not_on_banner(view.diagnostics))
        if view.lines:
            self._content.addWidget(trust_panel(view.lines))
        if view.thresholds:
            slider_type = LabelThresholdSlider if self._kind.sets_label_threshold else ThresholdSlider
            slider = slider_type(self._session, view.thresholds)
            slider.moved.connect(partial(self._show_threshold, view.thresholds))
            self._content.addWidget(slider)
            slider.refresh()
        if view.ranking:
            self._content.addWidget(TopColumns(self._session, view.ranking))
        if view.scorecard:
            self._content.addWidget(scorecard_panel(view.scorecard))
        results = column(spacing=2 * GRID)
        if self.charts:
            frame = panel(row(*self.charts, spacing=3 * GRID))
            frame.setMaximumHeight(self.charts[0].maximumHeight() + PANEL_FRAME)
            results.addWidget(frame, 1)
        if view.pictures:
            pictures = JudgedPictures(self._session, self._kind.title)
            pictures.show_pictures(view.pictures)
            results.addLayout(column(label(CLICK_TO_LOOK, "muted"), pictures, grow=pictures))
        elif view.texts:
            results.addWidget(self._text_list(view), 1)
        elif view.table:
            self._add_table(results, view.table)
        self._content.addLayout(results, 1000)
        self._content.addStretch(1)

    def _text_list(self, view: View) -> TextList:
        texts = TextList(self._kind.title)
        texts.show_texts(view.texts)
        return texts

    def _add_table(self, results: QBoxLayout, record: Table) -> None:
        """Put the table beside a single chart if it is narrow, and otherwise below the charts."""
        in_steps = bool(self.view and self.view.scorecard)  # A worked row is read whole, and in its order.
        table = ResultTable(len(record.rows) if in_steps else TABLE_ROWS, sortable=not in_steps)
        table.show_table(record)
        table.selected.connect(self._show_rows)
        if len(self.charts) == 1 and table.natural_width <= self.widest_beside_a_chart:
            results.setDirection(QBoxLayout.Direction.LeftToRight)
            table.setMinimumSize(table.natural_width, 0)
            table.setMaximumSize(table.natural_width, self.charts[0].maximumHeight() + PANEL_FRAME)
            table.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Ignored)
            results.addWidget(table)
        else:
            if not (self.charts or in_steps) and len(record.rows) > TABLE_ROWS:  # It has the page to itself.
                table.setMaximumHeight(table.height_of(len(record.rows)))
                table.setMinimumHeight(table.height_of(TABLE_ROWS // 2))
            titled = column(label(record.title, "strong"), table, grow={table: 1000})
            titled.addStretch(0 if self.charts else 1)
            results.addLayout(titled)

    def _chart(self, figure: Figure, heights: tuple[int, int]) -> Chart:
        chart, (least, most) = Chart(self._session, self), heights
        chart.setMinimumHeight(least - COSTS_HEIGHT * bool(self.costs))
        chart.setMaximumHeight(most)
        chart.show_figure(figure)
        chart.selected.connect(self._show_rows)
        return chart

    def _show_choice(self, choice: ViewSubject | None) -> None:
        self.choice.setVisible(choice is not None)
        self._choice_title.show_or_hide(choice.title if choice else "")
        if choice:
            self.choice.setAccessibleName(choice.title)
            self.choice.offer(list(enumerate(choice.options)), choice.current if choice.current >= 0 else None)

    def _show_threshold(self, thresholds: Thresholds, percent: float) -> None:
        if not self.charts:  # The view is being worked out again.
            return
        self.words.setText(thresholds.in_words(percent))
        *others, precision_recall = self.charts
        for roc in others:
            roc.mark_point(thresholds.false_alarm_rate(percent), thresholds.recall(percent))
        precision_recall.mark_point(thresholds.recall(percent), thresholds.precision(percent))

    def _ask_where_to_save(self) -> None:
        source = self._session.state.settings.source
        name = self._kind.name + table_ending(source.path if source else None)
        files.save(self, "Save the list", name, files.TABLE_FILES, self._save_rows)

    def _save_rows(self, out: Path) -> None:
        args = {"name": self._kind.name, "out": out, "force": True, **data_args(self._session)}
        self._saver.ask("analysis.save_rows", self._saved, **args)

    def _saved(self, reply: Reply) -> None:
        self.cards.show_diagnostics(not_on_banner(reply.diagnostics))
        if written := reply.result(WrittenFile):
            self._session.announced.emit(f"Saved {counted(written.rows, 'row')}")
