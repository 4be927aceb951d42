"""Keeps a project's copy of its data up to date. Only what is read as rows goes into it."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import mkdtemp

from modelbuilder.diagnostics import Error, Fix
from modelbuilder.diagnostics.catalogue.general import FILE_NOT_FOUND, SETTING_INVALID
from modelbuilder.project import data_links
from modelbuilder.project.embedded import Files, extract_key, extracts_in
from modelbuilder.project.runs import RunRecord
from modelbuilder.project.source import Source
from modelbuilder.project.store import ProjectStore
from modelbuilder.worker.job import Job


def check_copyable(store: ProjectStore) -> None:
    source = store.settings().source
    if source and not source.path:
        advice = "Only files and folders can be kept in a project. Save the table as a file first."
        raise SETTING_INVALID.error(value=source.database, setting="data to keep", advice=advice)
    if source and data_links.availability(source, store.folder) == "missing":
        raise FILE_NOT_FOUND.error(path=source.path, fixes=[Fix(label="Find the data…", action="relink")])


def renew_copies(
    job: Job,
    store: ProjectStore,
    run: RunRecord | None = None,
    unchanged: Collection[Source] = (),
    skip_unreadable: bool = False,
) -> None:
    """Copy the data and the test data of the settings, but for those in `unchanged`. `run` is one that is starting.

    With `skip_unreadable`, a source that cannot be read, such as a database with no table chosen yet, is no error.
    """
    if not store.keeps_data():
        return
    known = {(source.path, extract_key(source)) for source in unchanged}
    sources = data_links.data_sources(store.settings())
    if store.settings().appends and store.settings().joins:
        from modelbuilder.data.preparing.joins.added_rows import sheets_that_came

        sources += sheets_that_came(store.settings())
    for source in reversed(sources):  # If two are one file, the data has the last word.
        if (source.path, extract_key(source)) in known or not store.has_original(source):
            continue
        try:
            files = _files_to_copy(job, store, source, [*store.runs(), *filter(None, [run])])
        except Error:
            if not skip_unreadable:
                raise
        else:
            store.save_copy(source, files)


def _files_to_copy(job: Job, store: ProjectStore, source: Source, runs: Sequence[RunRecord]) -> Files:
    from modelbuilder.data.data_files import data_files, has_table_apart

    named = data_files(source, store.settings())
    own = {f"{Path(source.path or '').name}/{name}": file for name, file in named.items()}
    return own if named and not has_table_apart(source, named) else {**own, **_table_to_copy(job, store, source, runs)}


def _table_to_copy(job: Job, store: ProjectStore, source: Source, runs: Sequence[RunRecord]) -> Files:
    from modelbuilder.data.reading.sources import is_kept_as_extract, source_hash, source_type
    from modelbuilder.data.reading.sources.folder import files_to_keep

    path = Path(source.path or "")
    if source_type(source) == "folder":
        return files_to_keep(path, source.encoding, job.scratch)
    if not is_kept_as_extract(source):
        return {path.name: path}
    held = extracts_in(store.copied_names(source))
    extracts: dict[str, Files] = {key: dict.fromkeys(names) for key, names in held.items()}
    key = extract_key(source)
    # An extract's files have the hash of their data in their names.
    if key not in held or f".{source_hash(source)}." not in " ".join(held[key]):
        extracts[key] = _extract(job, source, _test_columns(source, store, runs))
    for run in runs:
        earlier = run.settings.source
        if earlier and earlier.path == source.path and extract_key(earlier) not in extracts:
            with suppress(Error):
                # The hash proves that the run read these rows: a project from elsewhere may name any table.
                if source_hash(earlier) == run.data_hash:
                    extracts[extract_key(earlier)] = _extract(job, earlier)
    return {name: file for files in extracts.values() for name, file in files.items()}


def _test_columns(source: Source, store: ProjectStore, runs: Sequence[RunRecord]) -> list[str]:
    """Return the model's columns if the source is test data, which is read from the sheet that has them."""
    if source == store.settings().source or not runs:
        return []
    labels = runs[-1].settings.columns_for("label") if runs[-1].has_label_sets else [runs[-1].label]
    return [*labels, *(rule["name"] for rule in runs[-1].columns)]


def _extract(job: Job, source: Source, expected: Collection[str] = ()) -> Files:
    from modelbuilder.data.reading.sources import is_hashed_by_rows, open_grid, source_hash
    from modelbuilder.data.reading.sources.extract import write_extract

    file_hash = None if is_hashed_by_rows(source) else source_hash(source)
    written = write_extract(open_grid(source, expected), source, file_hash, Path(mkdtemp(dir=job.scratch)))
    return {f"{Path(source.path or '').name}/{file.name}": file for file in written}
