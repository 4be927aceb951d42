"""The predictor of a model that finds entities."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ....runtime.header_names import by_model_names
from ....runtime.notices import Notices
from ....runtime.predictor import DATA, Columns, Predictions, Predictor
from ....runtime.schema import Bundle, Schema
from ....runtime.side_by_side import usable_cores
from ....runtime.windows import WindowCutter, run_windows
from .clues import tagger_logits
from .decoding import decode
from .pieces import pieces_of
from .tokens import piece_logits

TAGGER_FILE, TOKENIZER_FILE = "tagger.npz", "tokenizer.json"
BETWEEN_ENTITIES = "; "
# What labelling tools call the text. One of these stands in for a model's own column, where a table lacks that.
TEXT_NAMES = tuple(f"{within}{name}" for within in ("", "data.") for name in ("text", "content", "sentence"))
_CHARACTERS_AT_ONCE = 100_000


class Entity(NamedTuple):
    start: int  # In code points of the text as it was given.
    end: int
    kind: str
    confidence: float


class EntityFinder(Predictor):
    """Gives each text's entities as a list of places, and their words in a column for each kind."""

    row_for_row = True

    def __init__(self, bundle: Bundle) -> None:
        super().__init__(bundle)
        self.kinds, self._about = bundle.schema.classes or [], bundle.schema.details
        self._tagger = bundle.arrays(TAGGER_FILE) if TAGGER_FILE in bundle.files else None
        if self._tagger is None:
            from ....runtime.graph_runner import GRAPH_FILE, open_session  # The quick tagger needs only numpy.

            self.requirements = ("onnxruntime>=1.24.4", "tokenizers>=0.23,<1")
            self._session = open_session(bundle.files[GRAPH_FILE], threads=1)
            tokenizer = bundle.files[TOKENIZER_FILE].decode()
            self._cutter = WindowCutter(tokenizer, self._about["window_tokens"], self._about["window_overlap"])

    def run(self, tables: Mapping[str, Columns], **options: Any) -> Predictions:
        name = next(name for name in (self.rules[0].name, *TEXT_NAMES) if name in tables[DATA])
        texts = [_as_text(cell) for cell in tables[DATA][name]]
        found = self.find(texts)
        columns: list[list[Any]] = [[json.dumps([entity[:3] for entity in own], ensure_ascii=False) for own in found]]
        for kind in self.kinds:
            columns.append([_words(text, own, kind) for text, own in zip(texts, found, strict=True)])
        return {each.name: np.array(column, object) for each, column in zip(self.schema.outputs, columns, strict=True)}

    def table_of(self, records: Iterable[Mapping[Any, Any]]) -> Columns:
        names = self.rules[0].name, *TEXT_NAMES
        rows = [by_model_names(record, names) for record in records]
        name = next((name for name in names if any(name in row for row in rows)), None)
        return {names[0]: [row.get(name) for row in rows]} if name else super().table_of(rows)

    def read(self, path: Path, notices: Notices, schema: Schema | None = None) -> tuple[Columns, Notices]:
        try:
            return super().read(path, notices, schema)
        except ValueError:
            for name in TEXT_NAMES:
                with suppress(ValueError):
                    renamed = replace(self.schema, columns=[self.schema.columns[0] | {"name": name}])
                    return super().read(path, notices, renamed)
            raise

    def find(self, texts: Sequence[str]) -> list[list[Entity]]:
        """Return each text's entities in order, with their confidences."""
        found = []
        for batch in _batches(texts):
            pieces = [*map(pieces_of, batch)]
            for own, logits in zip(pieces, self._logits(batch, pieces), strict=True):
                rows = decode(own, logits, self._about["eagerness"]).tolist()
                found.append(
                    [Entity(int(start), int(end), self.kinds[int(kind)], sure) for start, end, kind, sure in rows]
                )
        return found

    def _logits(self, texts: Sequence[str], pieces: Sequence[np.ndarray]) -> list[np.ndarray]:
        if self._tagger is not None:
            return tagger_logits(self._tagger, texts, pieces)
        windows = self._cutter.cut(texts)
        outputs = run_windows(self._session, windows, self._about["pad_id"], usable_cores())
        return piece_logits(pieces, windows, outputs, 1 + 2 * len(self.kinds))


def _as_text(cell: Any) -> str:
    return "" if cell is None or cell != cell else str(cell)


def _words(text: str, entities: Sequence[Entity], kind: str) -> str | None:
    """Return the different entities of that kind, each on one line."""
    words = (" ".join(text[each.start : each.end].split()) for each in entities if each.kind == kind)
    return BETWEEN_ENTITIES.join(dict.fromkeys(words)) or None


def _batches(texts: Sequence[str]) -> Iterator[Sequence[str]]:
    first, characters = 0, 0
    for end, text in enumerate(texts, 1):
        characters += len(text) + 1
        if characters >= _CHARACTERS_AT_ONCE or end == len(texts):
            yield texts[first:end]
            first, characters = end, 0
