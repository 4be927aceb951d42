"""The files and the hash of a scenario's data, which may be more than a table."""

from pathlib import Path
from pkgutil import resolve_name

from modelbuilder.data.preparing.hashes import hash_with_steps
from modelbuilder.data.reading.sources import source_hash
from modelbuilder.data.reading.sources.folder import files_hash
from modelbuilder.project.settings import Settings
from modelbuilder.project.source import Source
from modelbuilder.scenarios.registry import scenario_or_default


def data_files(source: Source, settings: Settings) -> dict[str, Path]:
    """Return the files of a source that the scenario reads in its own way, or none for a table."""
    function = scenario_or_default(settings.scenario).data_files
    return resolve_name(function)(source, settings) if function else {}


def data_hash(source: Source, settings: Settings) -> str:
    named = data_files(source, settings)
    return files_hash(named.items()) if named else hash_with_steps(source_hash(source), settings)
