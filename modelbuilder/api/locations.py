"""Turns the frames that a caller gives into files that the worker can read."""

import os
from typing import Any

from modelbuilder.api.join_options import place_and_sheet
from modelbuilder.api.options import Location
from modelbuilder.api.related_tables import GivenTable, located
from modelbuilder.api.session import JobSession


def related_tables(given: Any, session: JobSession) -> list[GivenTable]:
    tables = located(given, lambda: session.worker.workspace.folder("frames"))
    for each in tables:
        session.share_password(place_and_sheet(each.location)[0])
    return tables


def locate_related(options: dict[str, Any], session: JobSession) -> bool:
    """Make the option "join" name only what the worker can read, and return whether there was a frame in it."""
    tables = related_tables(options.get("join"), session)
    options["join"] = [{each.name_for_training: each.location} for each in tables] or None
    return any(each.is_frame for each in tables)


def save_appended_frames(options: dict[str, Any], session: JobSession) -> bool:
    """Put a file in place of each frame that is to be appended, and return whether there was one."""
    if (given := options.get("append")) is None:
        return False
    given = given if isinstance(given, list | tuple) else [given]
    options["append"] = [as_location(each, session)[0] for each in given]
    return not all(isinstance(each, str | os.PathLike) for each in given)


def as_location(data: Any, session: JobSession, label: Any = None) -> tuple[Location, Any]:
    """Return where the worker can read the data, and the label's name. Labels that are given apart join the frame."""
    given_apart = len(getattr(label, "shape", ())) > 0
    if isinstance(data, str | os.PathLike):
        if given_apart:
            raise TypeError("the labels themselves go only with a frame; for a file, name the label's column")
        return data, label
    from modelbuilder.api.frames import as_table, with_labels, write_table

    table, label = with_labels(data, label) if given_apart else (as_table(data), label)
    # No file beside the project may have this name, or that file would be taken for the data.
    path = session.worker.workspace.folder("frames") / f"dataframe-{os.urandom(6).hex()}.parquet"
    write_table(table, path)
    return path, label
