"""What goes with a list: the sheet that tells its readers where it came from, and its first rows for the window."""

from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import Any

from modelbuilder.data.writers.columns import SHARE, styled_predictions, with_blanks
from modelbuilder.engine.file_scorer import ScoredBatch
from modelbuilder.engine.list_maker import RANK, Listing
from modelbuilder.presentation.figures import Heading, Table
from modelbuilder.presentation.wording import shorten
from modelbuilder.project.label_style import LabelStyle
from modelbuilder.project.runs import ModelRecord, RunRecord
from modelbuilder.project.source import Source
from modelbuilder.runtime.schema import Schema

LIST_SHEET, ABOUT_SHEET = "List", "About this list"
PREVIEW_ROWS, PREVIEW_INPUTS = 5, 2


def about_the_list(
    listing: Listing, project: Path, run: RunRecord, model: ModelRecord, source: Source
) -> dict[str, str]:
    """Return a sentence for each topic. Files are named without their folders, and a database not at all."""
    trained = datetime.fromisoformat(run.started).astimezone()
    place = [Path(source.path).name if source.path else "A database", source.sheet or source.table]
    lines = {
        **listing.about,
        "Made": f"{datetime.now().astimezone():%Y-%m-%d %H:%M}",
        "From": ", ".join(filter(None, place)),
        "Project": project.name,
        "Run": f'{run.name}, trained on {trained:%Y-%m-%d} to predict "{run.label}" from {run.rows_used:,} rows',
        "Model": f"{model.name}. {model.in_words(run.declared_metric())}",
        "Rule": f"It predicts {run.rule_in_words}." if run.rule_in_words else listing.usual_rule,
        "Review": run.review_in_words,
    }
    return {topic: words for topic, words in lines.items() if words}


def list_preview(batch: ScoredBatch, ranked: bool, schema: Schema) -> Table:
    """Return the first rows, with so few of the other columns that the reasons are in sight."""
    ranks = range(1, 1 + min(PREVIEW_ROWS, len(batch.scored)))
    columns: list[tuple[Heading, list[Any]]] = [(Heading(title=RANK, style="count"), list(ranks))] if ranked else []
    for name, cells in islice(batch.inputs.items(), PREVIEW_INPUTS):
        columns.append((Heading(title=name), [shorten(cell, 200) for cell in cells[:PREVIEW_ROWS]]))
    for name, (values, look) in styled_predictions(batch.predictions, schema, LabelStyle()).items():
        style: Any = "percent" if look is SHARE else "number" if values.dtype.kind == "f" else "text"
        if not (ranked and name == "confidence"):  # The probability that they are ranked by says as much.
            columns.append((Heading(title=name, style=style), with_blanks(values[:PREVIEW_ROWS])))
    rows = zip(*(cells for _, cells in columns), strict=True)
    return Table(title="The first rows", headings=[heading for heading, _ in columns], rows=list(map(list, rows)))
