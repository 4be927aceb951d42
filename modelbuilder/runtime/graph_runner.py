"""Runs a model's ONNX graph, in batches that fit in memory."""

import ctypes
import os
import weakref
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import onnxruntime

from .parsing.cells import ColumnRule, parse_cells
from .schema import COPIES, Bundle, GraphInput, Schema
from .side_by_side import ENCODER_BATCH_TOKENS, run_side_by_side, usable_cores
from .unfamiliar import column_watches

GRAPH_FILE = "model.onnx"
ROWS_IN_BATCH = 2048
_CELLS_IN_BATCH = 1_000_000  # A network widens each cell to hundreds of bytes.
_TOKENS_IN_BATCH = 4096
# A tokenizer takes over 100 bytes for each character, even of the part of a text that it then cuts off.
_CHARACTERS_IN_BATCH = 500_000


class _Session(onnxruntime.InferenceSession):
    def _validate_input(self, feed_input_names: object) -> None:
        """Skip a check whose time grows with the square of the columns, and which the native code repeats.

        The one public call without it, IO binding, takes no strings.
        """


_sessions: weakref.WeakSet[_Session] = weakref.WeakSet()


def _keep_inherited_sessions() -> None:
    """Keep a forked child from freeing a session, which would wait for ever for threads that it does not have."""
    for session in _sessions:
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(session))


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_keep_inherited_sessions)


def graph_bundle(onnx: bytes, schema: Schema, tokenizers: Mapping[str, str]) -> Bundle:
    return Bundle(schema, {GRAPH_FILE: onnx} | {name: text.encode() for name, text in tokenizers.items()})


def open_session(onnx: bytes, threads: int | None = None) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4  # Failures arrive as exceptions.
    options.intra_op_num_threads = threads or 0
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    _sessions.add(session := _Session(onnx, options, providers=["CPUExecutionProvider"]))
    return session


class GraphRunner:
    """A bundle's graph and tokenizers, loaded. It takes values that are parsed already."""

    def __init__(self, bundle: Bundle, threads: int | None = None) -> None:
        self.schema = bundle.schema
        self.rules = [ColumnRule.from_dict(column) for column in bundle.schema.columns]
        self.watches = column_watches(self.rules, bundle.schema.familiar)
        has_encoder = any(each.feeds_an_encoder for each in self.schema.inputs)
        self._batches_at_once = (threads or usable_cores()) if has_encoder else 1
        self._session = open_session(bundle.files[GRAPH_FILE], 1 if has_encoder else threads)
        self._output_names = [output.name for output in self._session.get_outputs()]
        tokenizers = {each.tokenizer for each in self.schema.inputs if each.tokenizer}
        self._encoders = {name: batch_encoder(bundle.files[name].decode()) for name in tokenizers}

    def run(
        self, values: Mapping[str, Any], rows: int | None = None, progress: Callable[[int], None] | None = None
    ) -> dict[str, np.ndarray]:
        """Return the outputs, given each column as `parse_cells` returns it. `progress` is told the rows done."""
        rows = len(next(iter(values.values()))) if rows is None else rows
        if rows == 0:
            blank = self.run({rule.name: parse_cells(rule, [None]) for rule in self.rules}, 1)
            return {name: output[:0] for name, output in blank.items()}
        outputs: dict[str, np.ndarray] = {}
        done = 0
        for positions, parts in run_side_by_side(self._session, self._batches(values, rows), self._batches_at_once):
            for name, part in zip(self._output_names, parts, strict=True):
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
        if min(rows, step) * len(plain) * COPIES > _CELLS_IN_BATCH and not self.schema.classes:
            step = max(1, min(step, int(_CELLS_IN_BATCH / len(plain) / self._growth(values, rows))))
        tokenized = [values[column] for each in texts for column in each.columns]
        for part in _parts(rows, step, tokenized):
            arrays = {each.name: _array(each, values[each.columns[0]][part]) for each in plain}
            ids = {each: self._encode(each, [values[column][part] for column in each.columns]) for each in texts}
            for group in _grouped_by_length(ids, part.stop - part.start):
                feed = {name: array[group] for name, array in arrays.items()}
                feed |= {each.name: _padded([ids[each][row] for row in group], each.pad_id) for each in texts}
                yield part.start + group, feed

    def _growth(self, values: Mapping[str, Any], rows: int) -> float:
        """Return about how many rows the graph makes of each, as it copies those with an unfamiliar cell."""
        copied = np.zeros(rows, bool)
        for name, watch in self.watches.items():
            for _, marked in watch.marks(values[name]):
                copied[marked] = True
        return 1 + COPIES * float(copied.mean())

    def _encode(self, graph_input: GraphInput, columns: list[Sequence[str]]) -> list[list[int]]:
        joined = map(graph_input.separator.join, zip(*columns, strict=True))
        texts = _well_formed([text[:_CHARACTERS_IN_BATCH] for text in joined])  # No model reads that far.
        return [encoding.ids for encoding in self._encoders[graph_input.tokenizer or ""](texts)]


def _parts(rows: int, most_rows: int, texts: list[Sequence[str]]) -> Iterator[slice]:
    """Yield runs of rows, which are the shorter the longer their texts are."""
    start = 0
    while start < rows:
        stop = min(start + most_rows, rows)
        if texts:
            characters = np.sum([[len(text) for text in column[start:stop]] for column in texts], axis=0).cumsum()
            stop = start + max(1, int(characters.searchsorted(_CHARACTERS_IN_BATCH, "right")))
        yield slice(start, stop)
        start = stop


def batch_encoder(definition: str) -> Callable[[Sequence[str]], Sequence[Any]]:
    from tokenizers import Tokenizer  # A model without text does not need it installed.

    tokenizer = Tokenizer.from_str(definition)
    if hasattr(tokenizer, "compile"):  # tokenizers 1.0 and later.
        return partial(tokenizer.compile().encode_batch, padding=None)
    tokenizer.no_padding()
    return tokenizer.encode_batch_fast


def _array(graph_input: GraphInput, values: Any) -> np.ndarray:
    if graph_input.type == "pixels":
        return np.asarray(values, np.uint8)
    return np.asarray(values, np.float64) if graph_input.type == "double" else np.array(_well_formed(values), object)


def _well_formed(texts: Sequence[str]) -> Sequence[str]:
    """Replace any half of a surrogate pair, which JSON can carry and native code refuses."""
    try:
        "".join(texts).encode()
    except UnicodeEncodeError:
        return [text.encode(errors="replace").decode() for text in texts]
    return texts


def _grouped_by_length(inputs: Mapping[GraphInput, list[list[int]]], rows: int) -> Iterator[np.ndarray]:
    """Yield groups of rows that need little padding, and that fit in memory however long the texts are."""
    if not inputs:
        yield np.arange(rows)
        return
    lengths = {each: np.array([*map(len, texts)]) for each, texts in inputs.items()}
    tokens = np.sum(list(lengths.values()), axis=0)
    # An encoder's word pieces cost far more than the characters of n-grams, so they decide the order.
    pieces = np.sum([counts * each.feeds_an_encoder for each, counts in lengths.items()], axis=0)
    order = np.lexsort((-tokens, -pieces))
    while len(order):
        most = max(1, ENCODER_BATCH_TOKENS // pieces[order[0]]) if pieces[order[0]] else len(order)
        padded = np.maximum.accumulate(tokens[order[:most]]) * np.arange(1, min(most, len(order)) + 1)
        size = max(1, int(padded.searchsorted(_TOKENS_IN_BATCH, "right")))
        yield order[:size]
        order = order[size:]


def _padded(texts: list[list[int]], pad_id: int) -> np.ndarray:
    padded = np.full((len(texts), max(1, *map(len, texts))), pad_id, np.int64)
    for row, ids in zip(padded, texts, strict=True):
        row[: len(ids)] = ids
    return padded
