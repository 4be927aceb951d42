"""One tab of Evaluate: asks the worker for a view, and shows its words, then its pictures, then its table."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QWidget

from modelbuilder.gui import files
from modelbuilder.gui.bridge import Lane, Reply
from modelbuilder.gui.charts.chart import Chart
from modelbuilder.gui.pages.evaluate_subject import data_args, lacks_data, model_key, unannounced
from modelbuilder.gui.pages.evaluate_table import ResultTable
from modelbuilder.gui.pages.evaluate_threshold import ThresholdSlider
from modelbuilder.gui.session import Session
from modelbuilder.gui.theme import GRID
from modelbuilder.gui.widgets.basics import STRETCH, button, clear, column, counted, group, label, panel, row
from modelbuilder.gui.widgets.cards import Cards
from modelbuilder.gui.widgets.states import Busy, Empty
from modelbuilder.scenarios.figures import Figure, Selection, shorten
from modelbuilder.scenarios.views import SUMMARY, Choice, Thresholds, View, ViewKind

TABLE_FILES = "CSV (*.csv);;Excel (*.xlsx);;Parquet (*.parquet)"
CHART_HEIGHT, CHART_FRAME, LABEL_HEIGHT = 36 * GRID, 10 * GRID, 18
TABLE_ROWS = 9


def _height(figure: Figure) -> int:
    labels = len(figure.y.labels or ())
    if figure.matrix or not labels:
        return max(CHART_HEIGHT, CHART_FRAME + min(labels, 20) * LABEL_HEIGHT)
    return min(CHART_FRAME + labels * 5 * GRID, max(CHART_HEIGHT, CHART_FRAME + labels * LABEL_HEIGHT))


class ViewTab(QWidget):
    selected = Signal(Selection)

    def __init__(self, session: Session, kind: ViewKind) -> None:
        super().__init__()
        self.view: View | None = None
        self.charts: list[Chart] = []
        self._session, self._kind = session, kind
        self._channel = session.channel(self, Lane.ANALYSIS if kind.slow else Lane.QUICK)
        self._saver = session.channel(self)
        self._key: object = None
        self._option = 0
        self._views: dict[int, View] = {}

        self.words, self.note = label(look="verdict" if kind is SUMMARY else "heading"), label(look="muted")
        self.choice, self._choice_title = QComboBox(), label(look="muted", wrap=False)
        self.choice.setFixedWidth(28 * GRID)
        self.choice.setMaxVisibleItems(16)
        self.choice.activated.connect(self._choose)
        self.save = button("Save list…", self._ask_to_save, "mdi6.tray-arrow-down")
        self.busy = Busy(self._cancel if kind.slow else None)
        self.cards = Cards(session)
        self._content = column(spacing=2 * GRID)
        header = row(spacing=2 * GRID)
        header.addLayout(column(self.words, self.note, spacing=4), 1)
        header.addLayout(column(row(self._choice_title, self.choice, self.save), STRETCH))
        self._header = group(header)
        self.setLayout(column(self._header, self.busy, self.cards, self._content, STRETCH, spacing=12))
        self._clear()

    def refresh(self) -> None:
        run = self._session.state.run
        # Slow views look at probabilities only, and the threshold's own view follows its slider.
        threshold = run.threshold if run and not self._kind.slow and not self._kind.sets_threshold else None
        key = model_key(self._session), threshold
        if key != self._key:
            self._key = key
            self._views.clear()
            self._retry()

    def pause(self) -> None:
        """Another tab has come forward, and must not wait for this one."""
        if self._channel.busy:
            self._channel.cancel()
            self._key = None

    def _ask(self) -> None:
        if self._option in self._views:
            self._channel.cancel()
            self._show(self._views[self._option])
            return
        self.busy.start("Working it out")
        args = {"name": self._kind.name, "option": self._option, **data_args(self._session)}
        self._channel.ask("analysis.view", self._answered, self.busy.follow, **args)

    def _answered(self, reply: Reply) -> None:
        if reply.ok:
            self._views[self._option] = View.model_validate(reply.result["view"])
            self._show(self._views[self._option])
        elif lacks_data(reply.diagnostics):
            advice = "It runs the model on the rows that it was trained with, and those are not at hand."
            self._offer_retry("mdi6.database-off-outline", "This view needs the training data", advice)
        else:
            self._offer_retry("mdi6.chart-box-outline", "This view could not be worked out", "")
            self.cards.show_diagnostics(reply.diagnostics)

    def _cancel(self) -> None:
        self._channel.cancel()
        self._offer_retry("mdi6.chart-box-outline", "Cancelled", "The model and the other views are as they were.")

    def _offer_retry(self, icon: str, heading: str, advice: str) -> None:
        self._clear()
        self._content.addWidget(Empty(icon, heading, advice, row(STRETCH, button("Try again", self._retry), STRETCH)))

    def _retry(self) -> None:
        self._clear()
        self._ask()

    def _clear(self) -> None:
        self.view, self.charts = None, []
        self._header.hide()
        self.busy.hide()
        self.cards.show_diagnostics([])
        clear(self._content)

    def _choose(self, option: int) -> None:
        self._option = option
        self._ask()

    def _show(self, view: View) -> None:
        self.view = view
        self.busy.hide()
        clear(self._content)
        self.words.setText(view.words)
        self.note.setText(view.note)
        self._show_choice(view.choice)
        self.save.setVisible(self._kind.savable and view.table is not None)
        self._header.show()
        self.cards.show_diagnostics(unannounced(view.diagnostics))
        self.charts = [self._chart(figure) for figure in view.figures]
        if view.thresholds:
            slider = ThresholdSlider(self._session, view.thresholds)
            slider.moved.connect(partial(self._show_threshold, view.thresholds))
            self._content.addWidget(slider)
            self._show_threshold(view.thresholds, view.thresholds.current)
        if self.charts:
            self._content.addWidget(panel(row(*self.charts, spacing=3 * GRID)))
        if view.table:
            table = ResultTable(TABLE_ROWS)
            table.show_table(view.table)
            table.selected.connect(self.selected)
            self._content.addLayout(column(label(view.table.title, "strong"), table))

    def _chart(self, figure: Figure) -> Chart:
        chart = Chart()
        chart.setFixedHeight(_height(figure))
        chart.show_figure(figure)
        chart.selected.connect(self.selected)
        return chart

    def _show_choice(self, choice: Choice | None) -> None:
        self.choice.setVisible(choice is not None)
        self._choice_title.setVisible(choice is not None)
        if choice:
            self._choice_title.setText(choice.title)
            self.choice.setAccessibleName(choice.title)
            self.choice.clear()
            self.choice.addItems([shorten(option, 60) for option in choice.options])
            self.choice.setCurrentIndex(choice.current)

    def _show_threshold(self, thresholds: Thresholds, percent: int) -> None:
        self.words.setText(thresholds.in_words(percent))
        roc, precision_recall = self.charts
        roc.mark_point(thresholds.false_alarm_rate(percent), thresholds.recall(percent))
        precision_recall.mark_point(thresholds.recall(percent), thresholds.precision(percent))

    def _ask_to_save(self) -> None:
        if out := files.choose_destination(self, "Save the list", f"{self._kind.name}.csv", TABLE_FILES):
            args = {"name": self._kind.name, "out": out, "force": True, **data_args(self._session)}
            self._saver.ask("analysis.save_rows", self._saved, **args)

    def _saved(self, reply: Reply) -> None:
        self.cards.show_diagnostics(unannounced(reply.diagnostics))
        if reply.ok:
            self._session.announced.emit(f"Saved {counted(reply.result['rows'], 'row')}")
