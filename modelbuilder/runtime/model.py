"""A trained model, ready to predict. The app and the exports both run this class."""

import ctypes
import os
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import compress
from typing import Any

import numpy as np
import onnxruntime

from .cells import ColumnRule, parse_cells
from .clues import ROWS_OF_OTHER_COLUMNS
from .notices import Notices
from .output import output_rows, prediction_names
from .parsing import parse_columns, settle_each_row
from .schema import Bundle, GraphInput
from .settling import Origin, settle

ROWS_IN_BATCH = 2048
_CELLS_IN_BATCH = 1_000_000  # A network widens each cell to hundreds of bytes.
_TOKENS_IN_BATCH = 4096


class _Session(onnxruntime.InferenceSession):
    def _validate_input(self, feed_input_names: object) -> None:
        """Its time grows with the square of the number of columns, and the native code checks them again."""


_sessions: weakref.WeakSet[_Session] = weakref.WeakSet()


def _keep_inherited_sessions() -> None:
    """Freeing a session waits for its threads. A forked child does not have them, and would hang at its exit."""
    for session in _sessions:
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(session))


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_keep_inherited_sessions)


class Model:
    def __init__(self, bundle: Bundle, threads: int | None = None) -> None:
        self.schema = bundle.schema
        self.rules = [ColumnRule.from_dict(column) for column in bundle.schema.columns]
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 4  # Failures arrive as exceptions.
        options.intra_op_num_threads = threads or 0
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self._session = _Session(bundle.onnx, options, providers=["CPUExecutionProvider"])
        _sessions.add(self._session)
        self._output_names = [output.name for output in self._session.get_outputs()]
        self._encoders = {name: _batch_encoder(text) for name, text in bundle.files.items()}

    def predict(
        self,
        records: Iterable[Mapping[Any, Any]],
        probabilities: bool = False,
        origin: Origin | None = None,
        notices: Notices | None = None,
        each_alone: bool = False,
    ) -> list[dict[str, Any]]:
        """Return one answer for each record, with None in every output of a record that stays ambiguous.

        The records are read together, as a file would be, unless `each_alone`. An absent cell is blank.
        """
        rows, origin, notices = list(records), origin or Origin(), notices or Notices()
        first_rows = rows[:ROWS_OF_OTHER_COLUMNS]
        columns = {rule.name: [row.get(rule.name) for row in rows] for rule in self.rules}
        if each_alone:
            groups = list(settle_each_row(self.rules, columns, len(rows), origin))
        else:
            unused = {name for row in first_rows for name in row} - columns.keys()
            others = {name: [row.get(name) for row in first_rows] for name in unused}
            groups = [(settle(self.rules, columns | others, origin), list(range(len(rows))))]
        answers = [dict.fromkeys(prediction_names(self.schema, probabilities)) for _ in rows]
        for settled, members in groups:
            cells = {name: [column[row] for row in members] for name, column in columns.items()}
            values, scored = parse_columns(settled, cells, np.array(members), notices)
            predicted = output_rows(self.run(values, len(members)), self.schema, probabilities)
            for row, answer in compress(zip(members, predicted, strict=True), scored):
                answers[row] = answer
        return answers

    def run(
        self, values: Mapping[str, Any], rows: int | None = None, progress: Callable[[int], None] | None = None
    ) -> dict[str, np.ndarray]:
        """The graph's outputs, given each column as `parse_cells` returns it. `progress` hears of the rows done."""
        rows = len(next(iter(values.values()))) if rows is None else rows
        if rows == 0:
            blank = self.run({rule.name: parse_cells(rule, [None]) for rule in self.rules}, 1)
            return {name: output[:0] for name, output in blank.items()}
        outputs: dict[str, np.ndarray] = {}
        done = 0
        for positions, feed in self._batches(values, rows):
            for name, part in zip(self._output_names, self._session.run(None, feed), strict=True):
                if name not in outputs:
                    outputs[name] = np.empty((rows, *part.shape[1:]), part.dtype)
                outputs[name][positions] = part
            done += len(positions)
            if progress:
                progress(done)
        return outputs

    def _batches(self, values: Mapping[str, Any], rows: int) -> Iterator[tuple[np.ndarray, dict[str, np.ndarray]]]:
        texts = [each for each in self.schema.inputs if each.type == "tokens"]
        plain = [each for each in self.schema.inputs if each.type != "tokens"]
        step = min(ROWS_IN_BATCH, max(1, _CELLS_IN_BATCH // max(1, len(plain))))
        for start in range(0, rows, step):
            part = slice(start, min(start + step, rows))
            arrays = {each.name: _array(each, values[each.columns[0]][part]) for each in plain}
            ids = {each: self._encode(each, [values[column][part] for column in each.columns]) for each in texts}
            for group in _of_like_length(list(ids.values()), part.stop - start):
                feed = {name: array[group] for name, array in arrays.items()}
                feed |= {each.name: _padded([ids[each][row] for row in group], each.pad_id) for each in texts}
                yield start + group, feed

    def _encode(self, graph_input: GraphInput, columns: list[Sequence[str]]) -> list[list[int]]:
        texts = _well_formed([graph_input.separator.join(cells) for cells in zip(*columns, strict=True)])
        return [encoding.ids for encoding in self._encoders[graph_input.tokenizer or ""](texts)]


def _batch_encoder(definition: str) -> Callable[[Sequence[str]], Sequence[Any]]:
    from tokenizers import Tokenizer  # A model without text does not need it installed.

    tokenizer = Tokenizer.from_str(definition)
    if hasattr(tokenizer, "compile"):  # tokenizers 1.0 and later.
        return partial(tokenizer.compile().encode_batch, padding=None)
    tokenizer.no_padding()
    return tokenizer.encode_batch_fast


def _array(graph_input: GraphInput, values: Any) -> np.ndarray:
    return np.asarray(values, np.float64) if graph_input.type == "double" else np.array(_well_formed(values), object)


def _well_formed(texts: Sequence[str]) -> Sequence[str]:
    """JSON can carry half of a surrogate pair, which native code refuses."""
    try:
        "".join(texts).encode()
    except UnicodeEncodeError:
        return [text.encode(errors="replace").decode() for text in texts]
    return texts


def _of_like_length(inputs: list[list[list[int]]], rows: int) -> Iterator[np.ndarray]:
    """Groups of rows that need little padding, and that fit in memory however long the texts are."""
    if not inputs:
        yield np.arange(rows)
        return
    lengths = np.sum([[len(ids) for ids in texts] for texts in inputs], axis=0)
    order = np.argsort(-lengths, kind="stable")
    while len(order):
        size = max(1, _TOKENS_IN_BATCH // max(1, lengths[order[0]]))
        yield order[:size]
        order = order[size:]


def _padded(texts: list[list[int]], pad_id: int) -> np.ndarray:
    padded = np.full((len(texts), max(1, *map(len, texts))), pad_id, np.int64)
    for row, ids in zip(padded, texts, strict=True):
        row[: len(ids)] = ids
    return padded
