"""Chooses a vocabulary of n-grams, and gives their TF-IDF as a sparse matrix and as ONNX."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import pairwise

import numpy as np
from scipy import sparse

from modelbuilder.features.graph import Graph, one_thread_session
from modelbuilder.features.naming import vocabulary_sources
from modelbuilder.features.ngrams.alphabet import PAD, Alphabet, normalised
from modelbuilder.features.ngrams.graph import character_stream, emit_tfidf, vocabulary_positions
from modelbuilder.features.ngrams.hashing import HASH_BITS, RowValues, character_hashes, with_names_split, word_hashes
from modelbuilder.features.weights import text_array
from modelbuilder.runtime.schema import GraphInput

Texts = Mapping[str, Sequence[str]]

MAX_WEIGHTS = 12_000_000  # Of one linear model: n-grams times outputs.
MAX_NGRAMS = 250_000
MAX_COMPACT_NGRAMS = 20_000
_SEPARATOR = "\n"
_TOKENIZER_FILE = "ngrams.tokenizer.json"
_ROW_BITS = 63 - HASH_BITS
_CHUNK = 2_000_000  # Characters counted at once. The vocabulary comes from a sample of this size.
_DIRECTION_ROWS, _POWER_STEPS = 10_000, 2
_LIMITS = (4000, 2000, 1000, 500, 250, 125)
# The more characters there are, the less is taken from each: (most characters, character lengths, most words).
_DETAIL = ((4_000_000, (2, 3, 4, 5), 3), (14_000_000, (4,), 2), (60_000_000, (), 2))
_COMPACT_DETAIL = ((1_500_000, (3, 4), 2), (10_000_000, (), 2))
# Where this share of the texts have words like "getFullPath", those are names from code, whose parts carry the meaning.
_JOINED_NAME, _SHARE_WITH_NAMES, _SAMPLE_TEXTS = re.compile("[a-z][A-Z][a-z]"), 0.25, 1000


@dataclass(frozen=True)
class _NgramSettings:
    limit: int  # Characters read from each text.
    lengths: Sequence[int]  # Of character n-grams.
    words: int  # In the longest word n-gram.
    views: Sequence[Sequence[str]]  # Each view is some columns, joined.
    splits_names: bool = False

    @classmethod
    def choose(cls, texts: Texts, compact: bool) -> "_NgramSettings":
        sizes = {column: np.fromiter(map(len, cells), np.int64, len(cells)) for column, cells in texts.items()}
        columns = sorted(texts, key=lambda column: sizes[column].sum())
        # Joined, a title and a body share what they teach. Short columns also speak alone, or they would be drowned.
        views = [[column] for column in columns] if compact else [columns, *([column] for column in columns[:-1])]
        details = _COMPACT_DETAIL if compact else _DETAIL
        splits_names = not compact and any(map(_has_joined_names, texts.values()))
        for limit in _LIMITS:
            total = sum(np.minimum(sum(sizes[column] for column in view), limit).sum() for view in views)
            for most, lengths, words in details:
                if total <= most:
                    return cls(limit, lengths, words, views, splits_names)
        return cls(_LIMITS[-1], (), 1, views, splits_names)

    def read(self, texts: Texts) -> list[list[str]]:
        joined = ([*map(_SEPARATOR.join, zip(*(texts[c] for c in view), strict=True))] for view in self.views)
        return [normalised(cells, self.limit) for cells in joined]

    def hashes(self, graph: Graph, alphabet: Alphabet, ids: RowValues) -> list[RowValues]:
        """Return the blocks of one view: the hashes of its word n-grams, and those of its character n-grams."""
        ids = with_names_split(graph, alphabet, ids) if self.splits_names else ids
        words = word_hashes(graph, alphabet, ids, self.words)
        return [words, character_hashes(graph, alphabet, ids, self.lengths)] if self.lengths else [words]


@dataclass(frozen=True)
class Ngrams:
    """A vocabulary. Each block (a view's words or its characters) is scaled alone, so that a full row has length 1."""

    settings: _NgramSettings
    alphabet: Alphabet
    hashes: np.ndarray  # Of each n-gram, block after block, ascending within a block.
    idf: np.ndarray
    bounds: np.ndarray  # Where each block starts, and the last one ends.

    @classmethod
    def fit(cls, texts: Texts, outputs: int, compact: bool = False) -> tuple["Ngrams", sparse.csr_matrix]:
        """Return the vocabulary and the texts' matrix. A `compact` one is smaller and quicker, for texts in a table."""
        settings = _NgramSettings.choose(texts, compact)
        views = settings.read(texts)
        step = 1 + max(sum(map(len, cells)) + 2 * len(cells) for cells in views) // (2 * _CHUNK)
        samples = [cells[::step] for cells in views]
        sources = [vocabulary_sources(cells) for cells in samples]
        alphabet = Alphabet.of(sources)
        counter = _HashCounter(settings, alphabet)
        by_view = [counter.count(cells) for cells in samples]
        counts = [block for blocks in by_view for block in blocks]
        support = np.concatenate([_support(counter, *view) for view in zip(by_view, samples, sources, strict=True)])
        usual, affordable = MAX_COMPACT_NGRAMS if compact else MAX_NGRAMS, MAX_WEIGHTS // outputs
        # What tells many classes apart is mostly rare words, which common fragments would crowd out.
        favoured = _single_words(settings, alphabet, samples) if affordable < usual else np.empty(0, np.int64)
        kept = _commonest(counts, support, min(usual, affordable), favoured)
        hashes = np.concatenate([block.hashes[keep] for block, keep in zip(counts, kept, strict=True)])
        frequencies = np.concatenate([block.frequencies[keep] for block, keep in zip(counts, kept, strict=True)])
        idf = (1 + np.log((1 + len(samples[0])) / (1 + frequencies))).astype(np.float32)
        ngrams = cls(settings, alphabet, hashes, idf, bounds=np.cumsum([0, *map(len, kept)]))
        return ngrams, ngrams._weigh(counts) if step == 1 else ngrams._transform(views, counter)

    def emit(self, graph: Graph) -> Callable[..., str]:
        """Add the TF-IDF matrix to the graph, and return a function that multiplies it by weights."""
        graph.files[_TOKENIZER_FILE] = self.alphabet.tokenizer_json(self.settings.limit)
        blocks = []
        for view in self.settings.views:
            name = f"{' + '.join(view)} (characters)"
            ids = graph.input(GraphInput(name, "tokens", tuple(view), _TOKENIZER_FILE, PAD, _SEPARATOR))
            blocks += self.settings.hashes(graph, self.alphabet, character_stream(graph, ids))
        found = [
            vocabulary_positions(graph, block, self.hashes[start:end], start)
            for block, (start, end) in zip(blocks, pairwise(self.bounds), strict=True)
            if end > start
        ]
        return emit_tfidf(graph, found, graph.op("Shape", ids, end=1), self.idf, self.bounds)

    @staticmethod
    def main_directions(matrix: sparse.csr_matrix, count: int) -> np.ndarray:
        """Return the leading singular vectors [n-grams, at most `count`], which turn a text into a few numbers."""
        sample = matrix[:: max(1, matrix.shape[0] // _DIRECTION_ROWS)]
        basis = np.random.default_rng(0).standard_normal((sample.shape[0], min(count, *sample.shape)), np.float32)
        for _ in range(_POWER_STEPS):  # This is randomised subspace iteration.
            basis = np.linalg.qr(sample @ (sample.T @ basis))[0]
        return np.ascontiguousarray(np.linalg.svd(sample.T @ basis, full_matrices=False)[0], np.float32)

    def to_arrays(self) -> dict[str, np.ndarray]:
        vocabulary = {"hashes": self.hashes, "idf": self.idf, "bounds": self.bounds}
        # A run is continued only if its arrays come out the same, so a setting that is off is not written.
        recipe = {name: value for name, value in asdict(self.settings).items() if value is not False}
        return {"recipe": text_array(json.dumps(recipe))} | vocabulary | asdict(self.alphabet)

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> "Ngrams":
        settings = _NgramSettings(**json.loads(arrays["recipe"].tobytes()))
        alphabet = Alphabet(arrays["points"], arrays["folded"], arrays["roles"])
        return cls(settings, alphabet, arrays["hashes"], arrays["idf"], arrays["bounds"])

    def transform(self, texts: Texts) -> sparse.csr_matrix:
        return self._transform(self.settings.read(texts), _HashCounter(self.settings, self.alphabet))

    def _transform(self, views: list[list[str]], counter: "_HashCounter") -> sparse.csr_matrix:
        counts = ([block for cells in views for block in counter.count(cells[rows])] for rows in _chunks(views))
        return sparse.vstack([*map(self._weigh, counts)], format="csr")

    def _weigh(self, counts: list["_HashCounts"]) -> sparse.csr_matrix:
        blocks = []
        for block, (start, end) in zip(counts, pairwise(self.bounds), strict=True):
            matrix = block.matrix(self.hashes[start:end])
            matrix.data = (1 + np.log(matrix.data)) * np.repeat(self.idf[start:end], np.diff(matrix.indptr))
            squares = np.bincount(matrix.indices, matrix.data**2, block.texts) * len(counts)
            matrix.data /= np.sqrt(squares).astype(np.float32)[matrix.indices]
            blocks.append(matrix)
        return sparse.hstack(blocks, format="csc").tocsr()


class _HashCounts:
    """How often each hash occurs in each text. One sort of (hash, row) pairs gives the columns of a sparse matrix."""

    def __init__(self, hashes: np.ndarray, rows: np.ndarray, texts: int) -> None:
        pairs = hashes << _ROW_BITS
        pairs |= rows
        pairs.sort()
        pairs, runs = _runs(pairs)
        self.hashes, starts = _runs(pairs >> _ROW_BITS)
        self.frequencies = np.diff(starts)
        self.texts = texts
        entries = (np.diff(runs).astype(np.float32), (pairs & (2**_ROW_BITS - 1)).astype(np.int32))
        # An empty last column stands for the n-grams that these texts lack.
        self._columns = sparse.csc_matrix((*entries, np.r_[starts, len(pairs)]), shape=(texts, len(starts)))

    def frequencies_of(self, vocabulary: np.ndarray) -> np.ndarray:
        return np.append(self.frequencies, 0)[self._positions(vocabulary)]

    def matrix(self, vocabulary: np.ndarray) -> sparse.csc_matrix:
        return self._columns[:, self._positions(vocabulary)]

    def _positions(self, vocabulary: np.ndarray) -> np.ndarray:
        positions = np.searchsorted(self.hashes, vocabulary)
        present = np.r_[self.hashes, -1][positions] == vocabulary
        return np.where(present, positions, len(self.hashes))


class _HashCounter:
    """Runs the hashing graph that the model will ship with."""

    def __init__(self, settings: _NgramSettings, alphabet: Alphabet) -> None:
        graph = Graph()
        inputs = (graph.input(GraphInput(name, "tokens", (name,))) for name in ("values", "rows"))
        ids = RowValues(*(graph.op("Reshape", each, [-1]) for each in inputs))
        tensors = [tensor for block in settings.hashes(graph, alphabet, ids) for tensor in block]
        model = graph.finish({f"output {at}": (tensor, np.int64, [f"size {at}"]) for at, tensor in enumerate(tensors)})
        self._session = one_thread_session(model, keep_memory=False)
        self._alphabet = alphabet

    def count(self, texts: list[str]) -> list[_HashCounts]:
        ids, rows = self._alphabet.encode(texts)
        found = self._session.run(None, {"values": ids[None], "rows": rows[None]})
        return [_HashCounts(hashes, rows, len(texts)) for hashes, rows in zip(found[::2], found[1::2], strict=True)]


def _has_joined_names(cells: Sequence[str]) -> bool:
    sample = cells[:: 1 + len(cells) // _SAMPLE_TEXTS]
    return sum(bool(_JOINED_NAME.search(text, 0, _LIMITS[0])) for text in sample) > _SHARE_WITH_NAMES * len(sample)


def _runs(ascending: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the distinct values, and where each starts and the last one ends."""
    changes = np.ones(len(ascending) + 1, bool)
    np.not_equal(ascending[1:], ascending[:-1], out=changes[1:-1])
    starts = np.flatnonzero(changes)
    return ascending[starts[:-1]], starts


def _single_words(settings: _NgramSettings, alphabet: Alphabet, views: list[list[str]]) -> np.ndarray:
    counter = _HashCounter(replace(settings, lengths=(), words=1), alphabet)
    return np.concatenate([block.hashes for cells in views for block in counter.count(cells)])


def _support(counter: _HashCounter, blocks: list[_HashCounts], texts: list[str], sources: list[str]) -> np.ndarray:
    """Count how many of the sources have each n-gram of the texts. Only the texts that differ are counted again."""
    changes = Counter(sources)
    changes.subtract(texts)
    support = np.concatenate([block.frequencies for block in blocks])
    for sign, changed in ((1, +changes), (-1, -changes)):
        if changed:
            pairs = zip(counter.count([*changed.elements()]), blocks, strict=True)
            support += sign * np.concatenate([change.frequencies_of(block.hashes) for change, block in pairs])
    return support


def _commonest(counts: list[_HashCounts], support: np.ndarray, most: int, favoured: np.ndarray) -> list[np.ndarray]:
    """Return the n-grams to keep in each block. Of those in two sources, the favoured lead, then the commonest."""
    wanted = support >= min(2, support.max())
    frequencies = np.concatenate([block.frequencies for block in counts]) * wanted
    if wanted.sum() > most:
        first = wanted & np.isin(np.concatenate([block.hashes for block in counts]), favoured)
        wanted[np.argsort(-frequencies - first * frequencies.max(), kind="stable")[most:]] = False
    return [np.flatnonzero(part) for part in np.split(wanted, np.cumsum([len(block.hashes) for block in counts])[:-1])]


def _chunks(views: list[list[str]]) -> Iterator[slice]:
    sizes = np.cumsum([sum(map(len, cells)) + 2 for cells in zip(*views, strict=True)])
    cuts = np.searchsorted(sizes, np.arange(_CHUNK, sizes[-1], _CHUNK))
    return (slice(start, end) for start, end in pairwise(np.unique([0, *cuts, len(sizes)])))
