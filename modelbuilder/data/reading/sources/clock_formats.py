"""Finds the durations that an xlsx sheet formats as times of day. From those, calamine drops the sign and the days."""

import datetime
import io
import re
import zipfile
from contextlib import suppress
from xml.etree import ElementTree

from modelbuilder.data.reading.sources.percent_formats import column_number, sheet_path
from modelbuilder.data.reading.sources.sheet_extent import row_blocks

Durations = dict[int, dict[int, datetime.timedelta]]  # By row and column, both from 0.

_BUILT_IN_CLOCKS = {"18", "19", "20", "21", "45", "47"}
_CLOCK = re.compile(r"(?i)[^dy]*(?:h|m):(?:m|s)[^dy]*")
_ELAPSED = re.compile(r"(?i)\[[hms]+\]")  # These calamine knows for durations.
_LITERAL = re.compile(r'"[^"]*"|\\.|\[[^\]]*\]')
# Below zero, or from 1 to 999 days. Anything larger is a moment of which only the time is shown.
_NO_TIME_OF_DAY = (
    rb'c r="([A-Z]{1,3})(\d+)" s="(?:%b)"(?: t="n")?>(?:<(?:\w+:)?f\b[^<]*(?:</(?:\w+:)?f>)?)?'
    rb"<(?:\w+:)?v>(-\d{1,3}(?:\.\d+)?(?:[eE]-\d+)?|[1-9]\d{0,2}(?:\.\d+)?)<"
)


def durations_shown_as_times(content: bytes, sheet: str) -> Durations:
    found: Durations = {}
    unreadable = zipfile.BadZipFile, KeyError, ElementTree.ParseError
    with suppress(*unreadable), zipfile.ZipFile(io.BytesIO(content)) as archive:
        if styles := _clock_styles(ElementTree.fromstring(archive.read("xl/styles.xml"))):
            cells = re.compile(_NO_TIME_OF_DAY % "|".join(styles).encode())
            with archive.open(sheet_path(archive, sheet)) as file:
                for block in row_blocks(file, b"row>"):
                    for letters, row, days in cells.findall(block):
                        duration = datetime.timedelta(seconds=round(float(days) * 86_400, 3))
                        found.setdefault(int(row) - 1, {})[column_number(letters) - 1] = duration
    return found


def clock_text(duration: datetime.timedelta) -> str:
    """Write a duration as the times of day in its column are written."""
    minutes, seconds = divmod(abs(duration.total_seconds()), 60)
    clock = f"{minutes // 60:02.0f}:{minutes % 60:02.0f}:{seconds:06.3f}".removesuffix(".000")
    return f"-{clock}" if duration.days < 0 else clock


def _clock_styles(styles: ElementTree.Element) -> list[str]:
    own = {each.get("numFmtId"): each.get("formatCode", "") for each in styles.iterfind("{*}numFmts/*")}
    clocks = {number for number, code in own.items() if _is_clock(code)} | (_BUILT_IN_CLOCKS - own.keys())
    return [str(place) for place, each in enumerate(styles.iterfind("{*}cellXfs/*")) if each.get("numFmtId") in clocks]


def _is_clock(code: str) -> bool:
    return bool(_CLOCK.fullmatch(_LITERAL.sub("", code.replace("\\:", ":")[:255]))) and not _ELAPSED.search(code)
