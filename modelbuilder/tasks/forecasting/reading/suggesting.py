"""Recognises a sheet that is for forecasting, and draws its series before any training."""

from typing import Any

import numpy as np

from modelbuilder.data.interpreting.dataset import Dataset
from modelbuilder.diagnostics import Error
from modelbuilder.engine.task import stoppable_progress
from modelbuilder.presentation.sketch import DataSketch
from modelbuilder.project.settings import Settings
from modelbuilder.scenarios.description import Hint
from modelbuilder.tasks.forecasting.charts import history_of, series_figure
from modelbuilder.tasks.forecasting.predictor.wide import month_columns, period_columns
from modelbuilder.tasks.forecasting.reading.arranging import Arrangement, arrange
from modelbuilder.tasks.forecasting.reading.guessing import guess_time
from modelbuilder.tasks.forecasting.reading.meaning import is_amount_by_name
from modelbuilder.tasks.forecasting.reading.sheet import LEAST_PERIOD_COLUMNS, open_sheet
from modelbuilder.worker.job import Job

_LEAST_PERIODS = 12
_MOST_CELLS, _FEW_COLUMNS = 3_000_000, 4  # Every table is asked, and a large ordinary one should not have to wait.
_MOST_SERIES_LISTED = 200
_PLAIN = {"name": "", "tone": 0}  # With no forecast beside it, the history needs no legend.


def hint(dataset: Dataset, settings: Settings) -> Hint | None:
    """Say whether the table looks like series. It is sure only where the other scenarios have nothing to go by."""
    names = [column.name for column in dataset.columns]
    is_wide = max(len(period_columns(names).names), len(month_columns(names).names)) >= LEAST_PERIOD_COLUMNS
    is_large = dataset.rows * len(names) > _MOST_CELLS and len(names) > _FEW_COLUMNS
    if not is_wide and (is_large or not guess_time(dataset.columns)):
        return None
    bare = settings.model_copy(update={"roles": {}, "options": {}})
    try:
        arranged = arrange(open_sheet(bare, lambda fraction, activity: None), bare)
    except Error:
        return None
    layout, panel, others = arranged.layout, arranged.history.panel, arranged.sheet.unused
    period = layout.calendar.noun(1)
    goal = f"see the {layout.calendar.noun()} ahead"
    if np.median(panel.lengths) < _LEAST_PERIODS:
        return None
    if layout.wide:  # Beside many other columns, the periods may be what something else is predicted from.
        return Hint(
            f"The table has a column for each {period}.", goal, all(each.kind != "category" for each in others[2:])
        )
    roles = {} if settings.label else {"label": layout.label}
    is_all = all(each.constant for each in others)
    if layout.one_row_each:
        each = f", in {len(panel):,} series" * (len(panel) > 1)
        return Hint(
            f'"{layout.label}" has a value for each {period}{each}.', goal, is_all or _has_plans(arranged), roles
        )
    if is_amount_by_name(layout.label) and layout.calendar.period != "year":
        return Hint(f'"{layout.label}" can be added up for each {period}.', goal, is_all, roles)
    return None


def _has_plans(arranged: Arrangement) -> bool:
    """Say whether the sheet goes on into the future, with only the label left blank."""
    rows = arranged.sheet.rows()
    return len(np.unique(rows.times[rows.times > rows.times[rows.filled].max()])) > 1


def sketch(job: Job, settings: Settings, shown: int) -> DataSketch:
    """Return what the settings come to, and the chart of one series or of their total."""
    arranged = arrange(open_sheet(settings, stoppable_progress(job)), settings)
    layout, history, panel = arranged.layout, arranged.history, arranged.history.panel
    calendar, names = layout.calendar, history.names
    sizes = np.nan_to_num(panel.means(np.abs(panel.values))) * panel.lengths
    listed: list[int | None] = np.argsort(-sizes, kind="stable")[:_MOST_SERIES_LISTED].tolist()
    if len(panel) > 1 and layout.combine != "mean":
        listed.insert(0, None)
    titles = [f"Total of {len(panel):,} series" if at is None else names[at] or layout.label for at in listed]
    shown = shown if shown < len(listed) else 0
    figure = series_figure(titles[shown], layout.label, calendar, history_of(panel, listed[shown]))
    first = int(np.quantile(history.starts, 0.5, method="higher"))
    ahead = " to ".join(dict.fromkeys(map(calendar.in_words, (first, first + panel.horizon - 1))))
    words = f"Forecast {panel.horizon:,} {calendar.noun(panel.horizon)}, {ahead}"
    roles: dict[str, Any] = {"series": list(layout.series) or None, "known": layout.known or None}
    roles |= {} if layout.wide else {"label": layout.label, "time_column": arranged.sheet.time_names[-1]}
    options = {"horizon": panel.horizon, "combine": layout.combine, "gaps": "zero" if layout.zeros else "unknown"}
    return DataSketch(
        words=words + (f", for {len(panel):,} series" if len(panel) > 1 else ""),
        figure=figure.model_copy(update={"series": [each.model_copy(update=_PLAIN) for each in figure.series]}),
        titles=titles,
        roles=roles,
        options=options | ({"period": calendar.period} if calendar.step == 1 else {}),
        needless=["label", "time_column", "known"] if layout.wide else [],
    )
