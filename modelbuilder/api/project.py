"""`train`, `load`, and the project that both return."""

from __future__ import annotations

import os
import time as clock
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from modelbuilder.api.options import (
    Location,
    absolute,
    missing_options,
    password_in,
    settings_from,
    split_predict_options,
)
from modelbuilder.api.session import Session
from modelbuilder.api.temporary import TemporaryFile
from modelbuilder.api.training import train_again, train_new
from modelbuilder.diagnostics import Diagnostic
from modelbuilder.engine.records import up_to_date
from modelbuilder.jobs.results import ProjectSummary
from modelbuilder.project import store
from modelbuilder.project.lock import ProjectLock
from modelbuilder.project.runs import ModelRecord, RunRecord
from modelbuilder.project.settings import Settings
from modelbuilder.project.source import DateOrder, Decimal
from modelbuilder.worker.protocol import plain

if TYPE_CHECKING:
    import pandas as pd

    from modelbuilder.api.predictor import FramePredictor


def train(
    data: Location | pd.DataFrame,
    label: str | list[str] | None = None,
    *,
    out: Location | None = None,
    force: bool = False,
    embed: bool | None = None,
    test: Location | pd.DataFrame | None = None,
    positive: object = None,
    **options: Any,
) -> Project:
    """Train on a file, a folder, a database URL or a DataFrame, and save the project as `out`.

    The options are the command line's, with underscores: `time=30`, `ignore=["id"]`, `max_trials=5`. A DataFrame is
    kept inside the project unless `embed` is False, and a file if it is True or the other table is a DataFrame.
    Without `out`, the project lasts as long as the object returned, unless it is saved.
    Raises `Error`. Ctrl-C saves the best model so far in `out`, and is then raised as usual.
    """
    started_at = clock.time()
    if missing := [option.name for option in missing_options({**options, "label": label, "test": test})]:
        raise TypeError(f"training on data needs {' and '.join(missing)}")
    with Session() as session:
        session.warm(options.get("trainers"))
        location, test_location = _located(data, session), None if test is None else _located(test, session)
        settings = settings_from({**options, "label": label, "test": test_location}, location)
        session.share_password(settings.source, password_in(location))
        project = Project(TemporaryFile() if out is None else absolute(out))
        if embed is None:
            embed = location is not data or test_location is not test
        train_new(
            session, project.path, settings, started_at=started_at, force=force, embed=embed, positive=_class(positive)
        )
    return project._after(session)


def load(path: Location) -> Project:
    """Open a project. No code in it is run, and its data is not needed."""
    project = Project(absolute(path))
    with store.ProjectStore.open(project.path) as stored:
        stored.database.check()
    return project


class Project:
    """A project file. It holds no lock, process or open file between calls.

    `diagnostics` are the warnings and notes of the latest call.
    """

    def __init__(self, file: Path | TemporaryFile) -> None:
        self._file = file
        self.diagnostics: list[Diagnostic] = []
        self._predictor: tuple[object, FramePredictor] | None = None

    def __repr__(self) -> str:
        return f"<modelbuilder.Project {str(self.path)!r}>"

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_predictor": None}  # A loaded model cannot be pickled.

    @property
    def path(self) -> Path:
        return Path(self._file)

    @property
    def settings(self) -> Settings:
        with store.ProjectStore.open(self.path) as stored:
            return stored.settings()

    @property
    def runs(self) -> list[RunRecord]:
        with store.ProjectStore.open(self.path) as stored:
            return [up_to_date(stored, run) for run in stored.runs()]

    @property
    def model(self) -> ModelRecord:
        """The model that `predict` uses, with its `name`, `score`, `interval` and `baseline`."""
        with store.ProjectStore.open(self.path) as stored:
            model = up_to_date(stored, stored.run()).model()
        assert model is not None
        return model

    def summary(self) -> dict[str, Any]:
        """What `modelbuilder show --json` gives."""
        return plain(ProjectSummary.model_validate(self._call("projects.show")).for_scripts())

    def predict(
        self,
        rows: pd.DataFrame | Iterable[Mapping[str, Any]],
        probabilities: bool = False,
        *,
        decimal: Decimal | None = None,
        date_order: DateOrder | None = None,
    ) -> pd.DataFrame:
        """The frame's own columns, types and index, followed by the predictions.

        A row with a cell such as 03/04/2025 that nothing settles gets missing outputs, and `diagnostics` names it.
        `decimal` and `date_order` settle such cells.

        It runs in this process, and the model stays loaded until the project file changes.
        """
        from modelbuilder.api.predictor import FramePredictor

        version = self._version()
        if self._predictor is None or version not in (None, self._predictor[0]):
            self._predictor = version, FramePredictor(self.path)
        predicted, self.diagnostics = self._predictor[1].predict(rows, probabilities, decimal, date_order)
        return predicted

    def predict_file(self, data: Location, out: Location, *, force: bool = False, **options: Any) -> Path:
        """Score a file of any size, as `modelbuilder predict` does."""
        reading, own = split_predict_options(options)
        settings = settings_from(reading, data)
        with Session() as session:
            session.share_password(settings.source, password_in(data))
            output = {"out": absolute(out), "options": own, "force": force}
            session.call("scoring.score_file", project=self.path, source=settings.source, **output)
        self._after(session)
        return absolute(out)

    def train(self, *, longer: bool = False, positive: object = None, **options: Any) -> Project:
        """Make another run, with the saved settings as changed by the options. `longer` carries on the current one."""
        started_at = clock.time()
        with Session() as session:
            session.warm(options.get("trainers"))
            train_again(session, self.path, options, started_at=started_at, longer=longer, positive=_class(positive))
        return self._after(session)

    def choose(self, model: str | None = None, *, threshold: float | None = None, positive: object = None) -> None:
        """Use another `model` ("blend", "trial-3"), `threshold` between two classes, or class of interest (`positive`).

        The threshold is about the class of interest where one was named, and otherwise about the second class.
        """
        with ProjectLock(self.path):
            self._call("projects.choose", model=model, threshold=threshold, positive=_class(positive))

    def export(self, out: Location, format: str = "onnx", *, force: bool = False) -> Path:
        self._call("export.write", out=absolute(out), format=format, force=force)
        return absolute(out)

    def report(self, out: Location, *, force: bool = False) -> Path:
        self._call("report.write", out=absolute(out), force=force)
        return absolute(out)

    def save(self, path: Location, *, force: bool = False) -> Project:
        """Save a copy, and return that."""
        with ProjectLock(absolute(path)):
            self._call("projects.save_as", path=absolute(path), force=force)
        return Project(absolute(path))

    def _call(self, kind: str, /, **args: Any) -> dict[str, Any]:
        with Session() as session:
            result = session.call(kind, project=self.path, **args)
        self._after(session)
        return result

    def _after(self, session: Session) -> Project:
        self.diagnostics = [Diagnostic.model_validate(each) for each in session.diagnostics]
        return self

    def _version(self) -> object:
        try:
            status = self.path.stat()
        except OSError:
            return None  # A model that is loaded goes on working without its file.
        return status.st_ino, status.st_size, status.st_mtime_ns


def _class(value: object) -> str | None:
    """A class may be given as a frame holds it: 1, or True."""
    if value is None or isinstance(value, str):
        return value
    from modelbuilder.runtime.cells import cell_text  # It loads numpy, which training need not wait for.

    return cell_text(value)


def _located(data: Location | pd.DataFrame, session: Session) -> Location:
    if isinstance(data, str | os.PathLike):
        return data
    from modelbuilder.api.frames import write_frame

    # A name that no file beside the project will ever have, or that file would be taken for the data.
    path = session.worker.workspace.folder("frames") / f"dataframe-{os.urandom(6).hex()}.parquet"
    write_frame(data, path)
    return path
