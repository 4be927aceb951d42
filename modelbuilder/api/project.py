"""The public API: `check`, `train`, `load`, and the project that the last two return."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from modelbuilder.api.docstrings import lists_options
from modelbuilder.api.locations import as_location, locate_related, related_tables, save_appended_frames
from modelbuilder.api.options import Location, absolute, missing_options, settings_from, take_job_options
from modelbuilder.api.related_tables import fresh_sources
from modelbuilder.api.session import JobSession
from modelbuilder.api.simplifying import add_simple_model, with_top_columns
from modelbuilder.api.table_sources import table_sources
from modelbuilder.api.temporary import TemporaryProjectFile
from modelbuilder.api.training import has_piped_data, train_again, train_new
from modelbuilder.api.updating import comparison_fields, update_outcome
from modelbuilder.diagnostics import Diagnostic
from modelbuilder.engine.records import up_to_date
from modelbuilder.jobs.results import CheckResult, ProjectSummary
from modelbuilder.project.lock import ProjectLock
from modelbuilder.project.outputs.names import predictions_path
from modelbuilder.project.runs import ModelRecord, RunRecord
from modelbuilder.project.settings import Settings
from modelbuilder.project.source import DateOrder, Decimal
from modelbuilder.project.store import ProjectStore
from modelbuilder.scenarios.registry import named_or_implied, options_of
from modelbuilder.worker.protocol import plain

if TYPE_CHECKING:
    import numpy as np
    from narwhals.typing import IntoFrame, IntoSeries

Loaded = TypeVar("Loaded")


@lists_options("check")
def check(
    data: Location | IntoFrame | IntoSeries,
    label: str | list[str] | IntoSeries | IntoFrame | np.ndarray | None = None,
    **options: Any,
) -> dict[str, Any]:
    """Look for leaks, dependent rows and other faults without training, and return what `check --json` prints.

    Its "diagnostics" are the warnings and notes. Data that cannot be trained on raises `Error`.

    Parameters
    ----------
    data : path, URL, DataFrame or Series
        The rows to check, as for `train`.
    label : str, list, Series, DataFrame or array
        The column to predict or, beside a frame, the labels themselves. Several columns are each a yes/no label.
    """
    if missing := [option.name for option in missing_options({**options, "label": label}, data)]:
        raise TypeError(f"a check needs {' and '.join(missing)}")
    with JobSession() as session:
        location, label = as_location(data, session, label)
        locate_related(options, session)
        save_appended_frames(options, session)
        settings = settings_from({**options, "label": label}, location)
        session.share_password(location)
        session.require_columns(settings, settings.columns)
        result = CheckResult.model_validate(session.call("data.check", settings=settings))
    return plain(result.for_scripts() | {"diagnostics": session.diagnostics})


@lists_options("train")
def train(
    data: Location | IntoFrame | IntoSeries,
    label: str | list[str] | IntoSeries | IntoFrame | np.ndarray | None = None,
    *,
    out: Location | None = None,
    force: bool = False,
    embed: bool | None = None,
    test: Location | IntoFrame | None = None,
    **options: Any,
) -> Project:
    """Train a model, and return its project.

    A failure raises `Error`. Ctrl-C saves the best model so far in `out`, and is then raised as usual.

    Parameters
    ----------
    data : path, URL, DataFrame or Series
        A file, a folder, a database, or a frame of pandas, Polars or Arrow, with the rows to learn from.
    label : str, list, Series, DataFrame or array
        The column to predict or, beside a frame, the labels themselves. Several columns are each a yes/no label.
    out : path, optional
        The project file to make. Without it, the project lasts as long as the object returned, unless it is saved.
    force : bool
        Whether to replace `out` if it exists.
    embed : bool, optional
        Whether to keep a copy of the data in the project. The default is to do so if `data`, `test` or a related
        table is a DataFrame or a pipe.
    test : path or DataFrame, optional
        Further rows to score on, which the search never sees.
    """
    started_at, rule = time.time(), take_job_options("train", options)
    if missing := [option.name for option in missing_options({**options, "label": label, "test": test}, data)]:
        raise TypeError(f"training on data needs {' and '.join(missing)}")
    project = Project(TemporaryProjectFile() if out is None else absolute(out))
    with project._session() as session:
        if not rule.get("cluster"):
            session.warm(options.get("trainers"), named_or_implied(options, data), options.get("simple"))
        location, label = as_location(data, session, label)
        test_location = None if test is None else as_location(test, session)[0]
        has_frames = locate_related(options, session) | save_appended_frames(options, session)
        settings = settings_from({**options, "label": label, "test": test_location}, location)
        session.share_password(location)
        if embed is None:
            embed = has_frames or location is not data or test_location is not test or has_piped_data(settings)
        train_new(session, project.path, settings, force, started_at=started_at, embed=embed, **rule)
    return project


def start_labelling(data: Location | IntoFrame, label: str, *, out: Location | None = None, **options: Any) -> Project:
    """Make a project without training, for data that has too few labels. `label` may name a new column.

    The other arguments are those of `train`. An existing `out` is never replaced.
    """
    project = Project(TemporaryProjectFile() if out is None else absolute(out))
    with project._session() as session, ProjectLock(project.path):
        location = as_location(data, session)[0]
        session.share_password(location)
        settings = settings_from({**options, "label": label}, location)
        session.call("labelling.start", project=project.path, settings=settings, embed=location is not data)
    return project


def load(path: Location) -> Project:
    """Open the project file at `path`. No code in it is run, and its data is not needed."""
    project = Project(absolute(path))
    with ProjectStore.open(project.path) as stored:
        stored.database.check()
    return project


class Project:
    """A project file, as `train` and `load` return it. It holds no lock, process or open file between calls.

    Its `diagnostics` are the warnings and notes of the latest call. After `train(append=...)`, `update` has the
    `changes` in the data, and the `comparison` of the new run with the `earlier_run`.
    """

    def __init__(self, file: Path | TemporaryProjectFile) -> None:
        self._file = file
        self.diagnostics: list[Diagnostic] = []
        self.update: dict[str, Any] = {}
        self._models: dict[str, tuple[object, Any]] = {}  # By command: the file's version, and the loaded model.

    def __repr__(self) -> str:
        return f"<modelbuilder.Project {str(self.path)!r}>"

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_models": {}}  # A loaded model cannot be pickled.

    @property
    def path(self) -> Path:
        return Path(self._file)

    @property
    def settings(self) -> Settings:
        with ProjectStore.open(self.path) as stored:
            return stored.settings()

    @property
    def runs(self) -> list[RunRecord]:
        with ProjectStore.open(self.path) as stored:
            return [up_to_date(stored, run) for run in stored.runs()]

    @property
    def model(self) -> ModelRecord:
        """The model that `predict` uses, with its `name`, `score`, `interval` and `baseline`."""
        with ProjectStore.open(self.path) as stored:
            model = up_to_date(stored, stored.run()).model()
        assert model is not None
        return model

    def summary(self) -> dict[str, Any]:
        """Return the fields that `modelbuilder show --json` prints."""
        return plain(ProjectSummary.model_validate(self._call("projects.show")).for_scripts())

    def predict(
        self,
        rows: IntoFrame | IntoSeries | Iterable[Mapping[str, Any]] | Iterable[str],
        probabilities: bool = False,
        *,
        decimal: Decimal | None = None,
        date_order: DateOrder | None = None,
        join: Any = None,
        **options: Any,
    ) -> Any:
        """Return the frame's own columns, types and index, followed by the predictions.

        A predicted class has the label's own type. A frame of Polars or Arrow gives one of its own kind, and all else
        gives one of pandas. It runs in this process, and the model stays loaded until the project file changes.

        Parameters
        ----------
        rows : DataFrame, Series or list of dict
            The rows to predict for. A Series is one row, or the one column that the model needs.
        probabilities : bool
            Whether to add a column for each class.
        decimal, date_order : str, optional
            How to read cells such as 1,250 or 03/04/2025. A row with such a cell that nothing settles gets missing
            outputs, and `diagnostics` names it.
        join : path or DataFrame, or a list or dict of them, optional
            Fresh related tables, in the order of the joins or by their names. The default is the saved ones.
        top, reasons, effects, column, where, towards : optional
            They make a list, as in `predict_file`. Its rows keep their index.
        """
        from modelbuilder.api.predictor import FramePredictor

        predictor = self._loaded("predict", lambda: FramePredictor(self.path))
        options |= take_job_options("predict", options)
        options |= {"probabilities": True} if probabilities else {}
        reading = {"decimal": decimal, "date_order": date_order}
        predicted, self.diagnostics = predictor.predict(rows, options, join, **reading)
        return predicted

    @lists_options("predict")
    def predict_file(
        self, data: Location, out: Location | None = None, *, force: bool = False, join: Any = None, **options: Any
    ) -> Path:
        """Add predictions to each row of a file of any size, and return the new file's path.

        Parameters
        ----------
        data : path or URL
            A file, a folder or a database with the rows to predict for.
        out : path, optional
            The .csv, .xlsx or .parquet file to make. The default is "NAME predictions" beside the data, in its format.
        force : bool
            Whether to replace `out` if it exists.
        join : path or DataFrame, or a list or dict of them, optional
            Fresh related tables. The default for each is the sheet of its name in `data`, or else the saved one.
        """
        own, source = take_job_options("predict", options), settings_from(options, data).source
        out = absolute(out or predictions_path(source.path if source else None))
        with self._session() as session:
            session.share_password(data)
            tables, output = related_tables(join, session), {"project": self.path, "out": out, "force": force}
            with ProjectStore.open(self.path) as stored:
                fresh = fresh_sources(tables, stored.run().settings.joins, source) if tables else None
            session.call("scoring.score_file", source=source, options=own, join=fresh, **output)
        return out

    @lists_options("forecast")
    def forecast(
        self,
        history: Location | IntoFrame | None = None,
        future: Location | IntoFrame | None = None,
        *,
        out: Location | None = None,
        force: bool = False,
        **options: Any,
    ) -> Any:
        """Return a frame with a row for each series and period ahead. Given `out`, write that and return its path.

        The frame is of the same library as one that is given, and otherwise of pandas. It is made in this process, and
        the model stays loaded until the project file changes.

        Parameters
        ----------
        history : path, URL or DataFrame, optional
            The whole sheet again, or only its new rows. The default is the history in the project.
        future : path, URL or DataFrame, optional
            The known columns' values in the periods ahead, as in `future_sheet`.
        out : path, optional
            The .csv, .xlsx or .parquet file to make.
        force : bool
            Whether to replace `out` if it exists.
        """
        return self._answer("forecast", {"history": history, "future": future}, out, force, options)

    def future_sheet(self, history: Location | IntoFrame | None = None, **options: Any) -> Any:
        """Return or write the periods ahead, with the known columns to fill in. The options are those of `forecast`."""
        return self.forecast(history, future_sheet=True, **options)

    @lists_options("recommend")
    def recommend(
        self,
        history: Location | IntoFrame | None = None,
        *,
        out: Location | None = None,
        force: bool = False,
        **options: Any,
    ) -> Any:
        """Return a frame with the top items for each user. Given `out`, write that and return its path.

        The frame is of the same library as one that is given, and otherwise of pandas. It is made in this process, and
        the model stays loaded until the project file changes.

        Parameters
        ----------
        history : path, URL or DataFrame, optional
            The users to recommend to, new or known, with any items that they have. The default is all in the project.
        out : path, optional
            The .csv, .xlsx or .parquet file to make.
        force : bool
            Whether to replace `out` if it exists.
        """
        return self._answer("recommend", {"history": history}, out, force, options)

    @lists_options("match")
    def match(
        self,
        data: Location | IntoFrame,
        against: Location | IntoFrame | None = None,
        *,
        out: Location | None = None,
        force: bool = False,
        **options: Any,
    ) -> Any:
        """Return a frame with each row's best matches. Given `out`, write that and return its path.

        The frame is of the same library as one that is given, and otherwise of pandas.

        Parameters
        ----------
        data : path, URL or DataFrame
            The rows to find matches for.
        against : path, URL or DataFrame, optional
            The table to find them in. Without it, the likely duplicates within the data are listed.
        out : path, optional
            The .csv, .xlsx or .parquet file to make.
        force : bool
            Whether to replace `out` if it exists.
        """
        return self._answer("match", {"data": data, "against": against}, out, force, options)

    @lists_options("train")
    def train(self, *, longer: bool = False, top_columns: int | None = None, **options: Any) -> Project:
        """Make another run, with the saved settings as changed by the options, and return this project.

        Parameters
        ----------
        longer : bool
            Whether to carry on from the trials of the current run.
        top_columns : int, optional
            Keep only so many inputs: those that matter most to the model in use.
        """
        started_at, rule = time.time(), take_job_options("train", options)
        with self._session() as session:
            if not rule.get("cluster"):
                session.warm(options.get("trainers"), named_or_implied(options), options.get("simple"))
            options = with_top_columns(session, self.path, options, top_columns)
            embed = locate_related(options, session) | save_appended_frames(options, session)
            earlier = train_again(
                session, self.path, options, started_at=started_at, resume=longer, embed=embed, **rule
            )
            self.update = update_outcome(session, self.path, earlier) if earlier and options.get("append") else {}
        return self

    @lists_options("compare")
    def compare(
        self,
        runs: Iterable[int] | None = None,
        data: Location | IntoFrame | None = None,
        *,
        join: Any = None,
        out: Location | None = None,
        force: bool = False,
        **options: Any,
    ) -> dict[str, Any]:
        """Compare two runs on rows that neither trained on, and return the fields that `compare --json` prints.

        Parameters
        ----------
        runs : pair of int, optional
            The runs' numbers. The default is the latest two.
        data : path, URL or DataFrame, optional
            Labelled rows. Without it, the project's own rows are used, as far as they are fair to both.
        join : path or DataFrame, or a list or dict of them, optional
            Fresh related tables that go with `data`, as for `predict_file`.
        out : path, optional
            A .csv, .xlsx or .parquet file to make, with the rows where the answers differ.
        force : bool
            Whether to replace `out` if it exists.
        """
        runs = runs and list(runs)
        with self._session() as session:
            location = None if data is None else as_location(data, session)[0]
            session.share_password(location or "")
            source, tables = settings_from(options, location).source, related_tables(join, session)
            with ProjectStore.open(self.path) as stored:
                joins = stored.run(max(runs) if runs else None).settings.joins if tables else []
            fresh = fresh_sources(tables, joins, source)
            given = {"source": source, "join": fresh, "out": out and absolute(out), "force": force}
            result = session.call("updating.compare", project=self.path, runs=runs, **given)
        return comparison_fields(result)

    def simplify(self, *, use: bool = False) -> dict[str, Any]:
        """Give the current run a model that fits on a page, and return the fields that `simplify --json` prints.

        They hold its `score` beside the `best_score`, its `cost` in words, and its whole `description`.

        Parameters
        ----------
        use : bool
            Whether to use it in place of the best model.
        """
        from modelbuilder.jobs.results.analysis import SimpleResult

        with self._session() as session:
            add_simple_model(session, self.path, use)
            return plain(SimpleResult.model_validate(session.call("simple.show", project=self.path)).for_scripts())

    def restore(self, run: int) -> None:
        """Make the run of this number the current one, with its settings."""
        with ProjectLock(self.path):
            self._call("projects.restore_run", run=run)

    @lists_options("choose")
    def choose(self, model: str | None = None, **options: Any) -> None:
        """Use another model of the current run, or change how it decides.

        Parameters
        ----------
        model : str, optional
            The model's id, such as "blend" or "trial-3".
        """
        rule = take_job_options("choose", options)
        if options:
            raise TypeError(f"unknown option {min(options)!r}")
        with ProjectLock(self.path):
            self._call("projects.choose", model=model, **rule)

    def rows_to_label(self, count: int, out: Location, *, force: bool = False) -> Path:
        """Write the `count` unlabelled rows that are most worth labelling to `out`, and return its path."""
        self._call("labelling.write_next", count=count, out=absolute(out), force=force)
        return absolute(out)

    def doubtful_labels(self, out: Location, *, force: bool = False) -> Path:
        """Write the rows whose label the model doubts to `out`, to be filled in and applied, and return its path."""
        self._call("labelling.write_doubtful", out=absolute(out), force=force)
        return absolute(out)

    def apply_labels(self, labels: Location | IntoFrame, **options: Any) -> int:
        """Keep the labels of a file or a frame in the project, and return how many were new.

        The options are those for reading a file.
        """
        with ProjectLock(self.path), self._session() as session:
            source = settings_from(options, as_location(labels, session)[0]).source
            return session.call("labelling.apply", project=self.path, source=source)["applied"]

    def undo_labels(self) -> int:
        """Take back the labels that were given last, and return how many there were."""
        with ProjectLock(self.path):
            return self._call("labelling.undo")["undone"]

    def save_labelled(self, out: Location, *, force: bool = False) -> Path:
        """Write the whole table with its labels, or all the boxes as COCO (.json), to `out`, and return its path."""
        self._call("labelling.write_all", out=absolute(out), force=force)
        return absolute(out)

    def export(
        self,
        out: Location,
        format: str | None = None,
        *,
        dialect: str | None = None,
        keep: str | Iterable[str] = (),
        nearest: bool = False,
        force: bool = False,
    ) -> Path:
        """Write the model for use in other programs, and return the folder's path.

        Parameters
        ----------
        out : path
            The folder to make.
        format : str, optional
            One of the formats that `modelbuilder export --help` lists. The default is the scenario's first.
        dialect : str, optional
            For "sql": "sqlite" (the default), "postgresql", "sqlserver", "bigquery" or "snowflake".
        keep : str or list of str
            For "sql": the columns to give beside the outputs, such as a key. The default is the model's inputs.
        nearest : bool
            For "excel" and "sql": whether to export the best model that fits, if the one in use does not.
        force : bool
            Whether to replace an earlier export in `out`.
        """
        options = {"dialect": dialect, "keep": [keep] if isinstance(keep, str) else list(keep), "nearest": nearest}
        self._call("export.write", out=absolute(out), format=format, force=force, **options)
        return absolute(out)

    def report(self, out: Location, *, by: str | Iterable[str] = (), force: bool = False) -> Path:
        """Write a self-contained report, and return its path.

        Parameters
        ----------
        out : str or path
            The file to make: a PDF if its name ends in .pdf, and otherwise HTML.
        by : str or list of str
            Columns of the training data, for whose groups the report gives scores and errors.
        force : bool
            Whether to replace an existing file.
        """
        columns = [str(name) for name in (by if isinstance(by, Iterable) and not isinstance(by, str) else [by])]
        self._call("report.write", out=absolute(out), by=columns, force=force)
        return absolute(out)

    def save(self, path: Location, *, force: bool = False) -> Project:
        """Save a copy of the project as `path`, and return the copy. `force` replaces an existing project."""
        with ProjectLock(absolute(path)):
            self._call("projects.save_as", path=absolute(path), force=force)
        return Project(absolute(path))

    def _answer(
        self, command: str, given: Mapping[str, Any], out: Location | None, force: bool, options: dict[str, Any]
    ) -> Any:
        """Carry out a scenario's own command."""
        own, tables = (
            take_job_options(command, options),
            {name: each for name, each in given.items() if each is not None},
        )
        if unknown := options.keys() - options_of(command).keys():
            raise TypeError(f"unknown option {min(unknown)!r}")
        if out is not None:
            with self._session() as session:
                places = {name: as_location(each, session)[0] for name, each in tables.items()}
                args = {"tables": table_sources(places, options, session), "out": absolute(out), "force": force}
                session.call("answering.write", project=self.path, command=command, options=own, **args)
            return absolute(out)
        from modelbuilder.api.answers import FrameAnswerer

        answerer = self._loaded(command, lambda: FrameAnswerer(self.path, command))
        frame, self.diagnostics = answerer.answer(tables, own, options)
        return frame

    def _loaded(self, command: str, load: Callable[[], Loaded]) -> Loaded:
        """Return the model as this command needs it. It is loaded again if the project file has changed."""
        version = self._file_version()
        if command not in self._models or version not in (None, self._models[command][0]):
            self._models[command] = version, load()
        return self._models[command][1]

    def _call(self, kind: str, /, **args: Any) -> dict[str, Any]:
        with self._session() as session:
            return session.call(kind, project=self.path, **args)

    @contextmanager
    def _session(self) -> Iterator[JobSession]:
        """Yield a session, and keep its diagnostics if it ends well."""
        with JobSession() as session:
            yield session
        self.diagnostics = [Diagnostic.model_validate(each) for each in session.diagnostics]

    def _file_version(self) -> object:
        try:
            status = self.path.stat()
        except OSError:
            return None  # A model that is loaded goes on working without its file.
        return status.st_ino, status.st_size, status.st_mtime_ns
