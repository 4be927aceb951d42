"""Reads series from a table, lays out their backtests, and assembles a forecaster."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from modelbuilder.tasks.forecasting.diagnostics import HISTORY_TOO_SHORT
from modelbuilder.tasks.forecasting.predictor import SEASONS, History, histories, seasonal, usual_change
from modelbuilder.tasks.forecasting.scenarios import FORECASTING
from modelbuilder.tasks.forecasting.target import ACTUAL, STEP, USUAL_CHANGE
from modelbuilder.tasks.forecasting.trainers import OBJECTIVE

from modelbuilder.data.interpreting.dataset import load_dataset
from modelbuilder.engine.held_out import HeldOutRows
from modelbuilder.engine.stored_run import StoredRun
from modelbuilder.engine.task import CheckedData, PreparedData, Task, stoppable_progress
from modelbuilder.project.runs import DataDescription, ModelRecord
from modelbuilder.project.settings import Settings
from modelbuilder.runtime.schema import Bundle, Output, Schema, array_file
from modelbuilder.trainers.arrays import write_arrays
from modelbuilder.trainers.contract import DataSummary
from modelbuilder.worker.job import Job

BACKTESTS = 3  # Their origins are one period apart, so their windows overlap.


@dataclass
class CheckedSeries(CheckedData):
    series: list[History]
    row_numbers: np.ndarray

    def prepare(self, settings: Settings, folder: Path) -> PreparedData:
        season, horizon = SEASONS[self.description.details["period"]], self.description.details["horizon"]
        values = np.concatenate([each.values for each in self.series])
        rows = np.concatenate([each.rows for each in self.series])
        bounds = np.cumsum([0, *(len(each.values) for each in self.series)])
        origins = bounds[1:] - horizon - np.arange(BACKTESTS)[:, None]
        places, labels = [], []
        for (fold, unit), origin in np.ndenumerate(origins):
            past = values[bounds[unit] : origin]
            guess, change = seasonal(past, season, horizon, 0.0), usual_change(past, season)
            for step in np.flatnonzero(rows[origin : origin + horizon] >= 0):
                places.append((fold, unit, origin + step))
                labels.append((values[origin + step], guess[step], change, step + 1))
        folds, units, at = np.array(places).T
        earlier = [np.concatenate(list(map(np.arange, bounds, each))) for each in origins]
        details = {"season": season, "horizon": horizon}
        arrays = write_arrays(
            folder,
            DataSummary(rows=len(values), folds=BACKTESTS, objective=OBJECTIVE, details=details),
            splits=[(earlier[fold], at[folds == fold]) for fold in range(BACKTESTS)],
            values=values,
            starts=bounds[:-1],
            origins=origins,
        )
        ones = np.ones(len(at))
        held = HeldOutRows(rows[at], self.row_numbers[rows[at]], folds, np.array(labels), ones, ones, units)
        return PreparedData(arrays, held, f"{BACKTESTS} backtests of {horizon} periods, in each series.", len(values))


class ForecastTask(Task):
    rows_to_verify = 5000  # A forecast needs whole series.

    def check(self, job: Job, settings: Settings, for_training: bool) -> CheckedData:
        dataset = load_dataset(settings.source, settings.columns, stoppable_progress(job), fresh=for_training)
        label, time, *keys = (
            dataset.column(name).as_kind(role.kind or "category")
            for role in FORECASTING.roles
            for name in settings.columns_for(role.name)
        )
        dates, horizon = list(time.values()), int(str(settings.options["horizon"]))
        period = "M" if all(date.endswith("-01") for date in dates if date) else "D"
        needed = 2 * SEASONS[period] + horizon + BACKTESTS
        found = list(histories([list(key.values()) for key in keys], dates, label.numbers(), period))
        series = [each for each in found if len(each.values) >= needed]
        short = [", ".join(each.key) or label.name for each in found if len(each.values) < needed]
        if not series:
            raise HISTORY_TOO_SHORT.error(count=len(short) or 1, needed=needed, names=short or [label.name])
        findings = [HISTORY_TOO_SHORT(count=len(short), needed=needed, names=short)] if short else []
        description = DataDescription(
            scenario=FORECASTING.name,
            rows_used=sum(int((each.rows >= 0).sum()) for each in series),
            data_hash=dataset.hash,
            data_columns=[column.name for column in dataset.columns],
            data_format=dataset.format,
            columns=[column.rule.to_dict() for column in (*keys, time, label)],
            label=label.name,
            details={"period": period, "horizon": horizon, "series": len(series)},
            findings=dataset.diagnostics + findings,
        )
        return CheckedSeries(description, series, dataset.row_numbers)

    def bundle(self, run: StoredRun, model: ModelRecord, fold: int | None) -> Bundle:
        record, backtests = run.record, run.held_out(model.id)
        labels = run.held.labels[backtests.positions]
        errors = np.abs(backtests.predicted - labels[:, ACTUAL]) / labels[:, USUAL_CHANGE]
        spread = [np.quantile(errors[labels[:, STEP] > step], 0.9) for step in range(int(labels[:, STEP].max()))]
        members = [
            (record.trial(trial).trainer, float(run.weights(trial)["memory"]), weight)
            for trial, weight in model.members.items()
        ]
        outputs = [
            *(Output(rule["name"], "string", "As in the history.") for rule in record.columns[:-1]),
            Output("prediction", "double", "The forecast."),
            Output("lower", "double", "The low end of a range that holds 90% of values."),
            Output("upper", "double", "The high end of that range."),
        ]
        schema = Schema(
            record.scenario,
            record.label,
            outputs,
            record.columns,
            "tasks.forecasting.predictor:Forecaster",
            dialect=record.data_format,
            details={"period": record.details["period"], "members": members},
        )
        return Bundle(schema, {"ranges.npz": array_file({"spread": np.array(spread)})})
