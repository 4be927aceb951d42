"""The process that draws a PDF. It is sent the HTML, and answers with what went wrong, if anything."""

from pathlib import Path
from typing import NoReturn

from modelbuilder.worker import logs
from modelbuilder.worker.parent import ParentConnection


def serve(connection: ParentConnection, out: Path) -> NoReturn:
    html = next(iter(connection.channel))["html"]
    try:
        from PySide6.QtGui import QFont, QGuiApplication, QRawFont

        from modelbuilder.analysis.pdf.pages import PagedReport

        _application = QGuiApplication([])
        # Without fonts, Qt makes up one that draws boxes. Only a real one has tables.
        fault = "" if QRawFont.fromFont(QFont()).fontTable("cmap").size() else "this computer has no fonts"
        if not fault:
            PagedReport(html).write(out)
    except (ImportError, OSError) as error:
        logs.log_exception(error, "drawing the PDF")
        fault = str(error)
    connection.channel.send({"fault": fault})
    connection.end()
