"""The questions that the Evaluate and Use pages ask about a run's model.

`connect` says that the user has agreed to read data that lies on a server.
"""

from pathlib import Path

from modelbuilder.analysis import leaderboard, tryout
from modelbuilder.analysis.evaluated import open_evaluated
from modelbuilder.analysis.rows import outcome_columns, rows_behind
from modelbuilder.analysis.views import SAVED_ROWS, compute_view
from modelbuilder.data.writers import Cells, check_table_output, table_writer
from modelbuilder.jobs.results import WrittenFile
from modelbuilder.jobs.results.analysis import (
    AnswerResult,
    FormResult,
    LeaderboardRemark,
    ReasonsResult,
    SpeedsResult,
    ViewResult,
)
from modelbuilder.presentation.figures import RowSelection
from modelbuilder.project.leaderboard import usable
from modelbuilder.runtime.model import Model
from modelbuilder.worker.job import Job


def view(
    job: Job, project: Path, name: str, option: int = 0, run: int | None = None, connect: bool = False
) -> ViewResult:
    return ViewResult(view=compute_view(job, open_evaluated(project, run, connect), name, option))


def rows(job: Job, project: Path, selection: RowSelection, run: int | None = None, connect: bool = False) -> ViewResult:
    return ViewResult(view=rows_behind(open_evaluated(project, run, connect), selection))


def save_rows(
    job: Job, project: Path, name: str, out: Path, force: bool = False, run: int | None = None, connect: bool = False
) -> WrittenFile:
    """The whole list behind a view, with every column of the data if that is at hand."""
    evaluated = open_evaluated(project, run, connect)
    check_table_output(out, force, evaluated.own_files)
    positions = SAVED_ROWS[name](evaluated)
    columns: dict[str, Cells] = {heading.title: cells for heading, cells in outcome_columns(evaluated, positions)}
    problems = evaluated.data_problems()
    for column in [] if problems else evaluated.dataset().columns:
        title = column.name
        while title in columns:
            title += " (input)"
        columns[title] = column.cells(evaluated.rows[positions])
    with table_writer(job, out, list(columns), force, evaluated.record.data_format.get("decimal") or ".") as writer:
        writer.write(list(columns.values()))
    for problem in problems:
        job.diagnose(problem)
    return WrittenFile(out=out, rows=len(positions))


def compare(job: Job, project: Path, first: str, second: str, run: int | None = None) -> LeaderboardRemark:
    with open_evaluated(project, run).stored() as stored:
        models = {model.id: model for model in stored.record.models}
        return LeaderboardRemark(words=leaderboard.comparison_in_words(stored, models[first], models[second]))


def smallest(job: Job, project: Path, run: int | None = None) -> LeaderboardRemark:
    with open_evaluated(project, run).stored() as stored:
        offer = leaderboard.smallest_about_as_good(stored)
    return LeaderboardRemark(model=offer[0].id if offer else None, words=offer[1] if offer else None)


def speeds(job: Job, project: Path, models: list[str], run: int | None = None, connect: bool = False) -> SpeedsResult:
    """Emits a "speed" event for each model as soon as it has been timed."""
    evaluated = open_evaluated(project, run, connect)
    values, measured = leaderboard.rows_to_time(evaluated), {}
    for model in [each for each in evaluated.record.models if each.id in models and usable(evaluated.record, each)]:
        job.check_stop()
        with evaluated.stored() as stored:
            measured[model.id] = leaderboard.rows_per_second(Model(stored.bundle(model.id)), values)
        job.emit("speed", model=model.id, rows_per_second=measured[model.id])
    return SpeedsResult(speeds=measured)


def form(job: Job, project: Path, draw: int = 0, run: int | None = None, connect: bool = False) -> FormResult:
    return FormResult(form=tryout.form(open_evaluated(project, run, connect), draw))


def answer(job: Job, project: Path, cells: dict[str, str], run: int | None = None) -> AnswerResult:
    return AnswerResult(answer=tryout.answer(open_evaluated(project, run), cells))


def reasons(job: Job, project: Path, cells: dict[str, str], run: int | None = None) -> ReasonsResult:
    evaluated = open_evaluated(project, run)
    return ReasonsResult(reasons=tryout.reasons(job, evaluated, cells), how=tryout.how_reasons_work(evaluated))
