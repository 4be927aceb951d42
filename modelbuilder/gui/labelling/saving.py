"""Saves the whole table, with the project's labels in it, to a file of the user's choice."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QWidget

from modelbuilder.diagnostics import Diagnostic
from modelbuilder.gui import files
from modelbuilder.gui.session import WindowSession
from modelbuilder.gui.workers import Reply
from modelbuilder.jobs.results.labelling import LabellingResult
from modelbuilder.presentation.wording import counted
from modelbuilder.project.outputs.names import table_ending
from modelbuilder.project.settings import Settings


def save_labelled_table(
    parent: QWidget, session: WindowSession, settings: Settings, show_findings: Callable[[list[Diagnostic]], object]
) -> None:
    def write(out: Path) -> None:
        args = {"project": session.state.project, "out": out, "force": True, "settings": settings}
        session.runner(parent).ask("labelling.write_all", written, **args)

    def written(reply: Reply) -> None:
        show_findings(reply.diagnostics)
        if result := reply.result(LabellingResult):
            session.announced.emit(f"Saved {counted(result.rows, 'row')}")

    name = "labelled" + table_ending(settings.source.path if settings.source else None)
    files.save(parent, "Save the table with its labels", name, files.TABLE_FILES, write)
