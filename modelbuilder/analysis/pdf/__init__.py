"""Turns the report's HTML into a PDF. Qt draws it in a process of its own, since it aborts where it cannot start."""

import os
import sys

from modelbuilder.diagnostics.catalogue.reports import PDF_FAILED
from modelbuilder.worker.job import Job
from modelbuilder.worker.process import ChildProcess

# Windows and macOS need no display for their own platforms, and have their fonts only there.
_PLATFORM = {"win32": "windows", "darwin": "cocoa"}.get(sys.platform, "offscreen")
_VARIABLES = {
    "QT_QPA_PLATFORM": _PLATFORM,
    "QT_QPA_PLATFORMTHEME": "",  # A desktop's theme would look for its display.
    "QT_MAC_DISABLE_FOREGROUND_APPLICATION_TRANSFORM": "1",  # No icon in the Dock.
}


def pdf_of(job: Job, html: str) -> bytes:
    job.progress(None, "Drawing the pages")
    out = job.scratch / "report.pdf"
    child = ChildProcess("printer", os.fspath(out), variables=_VARIABLES)
    try:
        child.channel.send({"html": html})
        with child.ended_if_frozen():
            answer = next(iter(child.channel), None)
        if cause := answer["fault"] if answer else child.ending():
            raise PDF_FAILED.error(cause=cause, log=str(child.log))
    finally:
        child.release()
    job.check_stop()
    return out.read_bytes()
