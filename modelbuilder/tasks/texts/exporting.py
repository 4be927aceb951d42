"""A text model's part of an export."""

from collections.abc import Sequence

from modelbuilder.engine.export_contents import CardText, ExportContents
from modelbuilder.runtime.schema import Bundle

_REVEALS = (
    "The export holds no text of the training data, nor a fingerprint of one. It names the columns. Its weights were "
    "fitted to the texts, and may let an expert tell whether a given text was among them."
)


def text_contents(bundle: Bundle, made_up: Sequence[Sequence[str]], card: CardText) -> ExportContents:
    """Each of the `made_up` rows has a text for each of the model's columns, in order."""
    names = [column["name"] for column in bundle.schema.columns]
    rows = [dict(zip(names, row, strict=True)) for row in made_up]
    return ExportContents(bundle, card._replace(reveals=[_REVEALS, *card.reveals]), rows)
