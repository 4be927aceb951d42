"""The words that point to each class: those whose removal makes the model least sure of it."""

from collections import Counter, defaultdict
from collections.abc import Collection

import numpy as np

from modelbuilder.analysis.views import ViewRequest
from modelbuilder.features.naming import looks_personal, nameable_words
from modelbuilder.presentation.figures import Axis, Figure, Heading, RowSelection, Series, Table
from modelbuilder.presentation.views import View, ViewSubject
from modelbuilder.runtime.words import WORD, words
from modelbuilder.targets.classes.evaluated import SMALLEST_PROBABILITY, EvaluatedClasses
from modelbuilder.tasks.table.views.probing import FoldProbe, FoldProbes, provenance
from modelbuilder.worker.job import Job

SECONDS_FOR_ALL, SECONDS_FOR_ONE = 8.0, 2.5
MIN_TEXTS, MAX_TEXTS = 4, 200  # These are for each class.
MIN_CLASSES, MAX_CLASSES = 20, 200  # The overview takes so many of the largest.
COUNTED_TEXTS = 5_000
WORDS_PER_TEXT = 5
BARS, LISTED = 10, 6


def without(text: str, removed: Collection[str]) -> str:
    return " ".join(WORD.sub(lambda word: "" if word[0].lower() in removed else word[0], text).split())


def class_words(evaluated: EvaluatedClasses, request: ViewRequest) -> View:
    """Show an overview or, for a later option, one class, from more of its texts."""
    folds, classes = FoldProbes(request.job, evaluated), evaluated.classes
    current = min(request.option, len(classes))
    (noun, nouns), codes = evaluated.class_nouns, evaluated.class_codes(current - 1 if current else None)
    choice = ViewSubject(title=noun.capitalize(), options=[f"All {nouns}", *classes], current=current)
    labels = codes[folds.positions]
    texts = folds.affordable(SECONDS_FOR_ONE if current else SECONDS_FOR_ALL) // (WORDS_PER_TEXT + 1)
    listed = min(max(texts // MIN_TEXTS, MIN_CLASSES), MAX_CLASSES)
    largest = Counter(labels[labels >= 0].tolist()).most_common(listed)
    wanted = [current - 1] if current else [code for code, _ in largest] or [0]
    each = min(max(texts // len(wanted), MIN_TEXTS), MAX_TEXTS)
    positions = np.concatenate([folds.positions[labels == code][:each] for code in wanted])
    strengths = _strengths(request.job, evaluated, folds, positions, codes)
    if request.naming:
        _keep_nameable(evaluated, strengths)
    wanted = [code for code in wanted if strengths[code]]
    if not wanted:
        return View(words="No word stands out in these rows.", choice=choice)
    strongest = ", ".join(f'"{word}"' for word, _ in strengths[wanted[0]].most_common(3))
    overview = Table(
        title=f"Words for each {noun}" if len(classes) <= listed else f"Words for the {listed} largest {nouns}",
        headings=[Heading(title=noun.capitalize()), Heading(title="Words that point to it")],
        rows=[[classes[c], ", ".join(word for word, _ in strengths[c].most_common(LISTED))] for c in sorted(wanted)],
        selections=[RowSelection(title=f'Rows that are "{classes[code]}"', actual=code) for code in sorted(wanted)],
    )
    return View(
        words=f'What points most to "{classes[wanted[0]]}": {strongest}.',
        note=f"A word's pull is how far the odds of the {noun} fall when the word is taken out, averaged over the "
        f"{noun}'s texts. {provenance(len(positions))}",
        choice=choice,
        figures=[_figure(classes[code], strengths[code], tone) for tone, code in enumerate(wanted[:2])],
        table=None if current else overview,
    )


def _strengths(
    job: Job, evaluated: EvaluatedClasses, folds: FoldProbes, positions: np.ndarray, codes: np.ndarray
) -> dict[int, Counter[str]]:
    columns = [column.name for column in evaluated.inputs() if column.kind == "text"]
    typical_words = evaluated.remember(
        ("typical words", hash(codes.tobytes())), lambda: _TypicalWords(evaluated, codes)
    )
    texts_of_class = Counter(codes[positions].tolist())
    strengths: dict[int, Counter[str]] = defaultdict(Counter)
    done = 0
    for probe in folds.probes(positions):
        for start in range(0, len(probe.positions), 32):
            job.progress(done / len(positions), "Taking out one word at a time")
            rows = np.arange(start, min(start + 32, len(probe.positions)))
            for code, word, fall in _falls(probe, rows, codes[probe.positions], columns, typical_words):
                strengths[code][word] += fall / texts_of_class[code]  # type: ignore[assignment]
            done += len(rows)
    return defaultdict(Counter, {code: +counter for code, counter in strengths.items()})


def _keep_nameable(evaluated: EvaluatedClasses, strengths: dict[int, Counter[str]]) -> None:
    rows = np.random.default_rng(0).permutation(evaluated.dataset().rows)[: 4 * COUNTED_TEXTS]
    columns = [column for column in evaluated.inputs() if column.kind == "text" and not looks_personal(column)]
    texts = map("\n".join, zip(*(column.values(rows) for column in columns), strict=True))
    nameable = nameable_words(texts, set().union(*strengths.values()))
    for code, counter in strengths.items():
        strengths[code] = Counter({word: pull for word, pull in counter.items() if word in nameable})


class _TypicalWords:
    """Picks the few words of a text that there is time to try: those that are most typical of its class."""

    def __init__(self, evaluated: EvaluatedClasses, codes: np.ndarray) -> None:
        sample = np.random.default_rng(0).permutation(len(evaluated.rows))[:COUNTED_TEXTS]
        texts = [column.values(evaluated.rows[sample]) for column in evaluated.inputs() if column.kind == "text"]
        self._anywhere: Counter[str] = Counter()
        self._in_class: dict[int, Counter[str]] = defaultdict(Counter)
        for code, *parts in zip(codes[sample].tolist(), *texts, strict=True):
            distinct = set(words(" ".join(parts)))
            self._anywhere.update(distinct)
            self._in_class[code].update(distinct)

    def of(self, text: str, code: int) -> list[str]:
        def typicality(word: str) -> float:
            return self._in_class[code][word] / (self._anywhere[word] + 10)

        return sorted(dict.fromkeys(words(text)), key=typicality, reverse=True)[:WORDS_PER_TEXT]


def _falls(
    probe: FoldProbe, rows: np.ndarray, codes: np.ndarray, columns: list[str], typical_words: _TypicalWords
) -> list[tuple[int, str, float]]:
    """Take each typical word out of each of these rows. Return the class, the word and the fall in log-odds."""
    trials = [
        (row, word)
        for row in rows.tolist()
        for word in ("", *typical_words.of(" ".join(probe.values[column][row] for column in columns), int(codes[row])))
    ]
    tried = np.array([row for row, _ in trials])
    changes = {
        column: np.array([without(probe.values[column][row], {word}) for row, word in trials], object)
        for column in columns
    }
    own = probe.ask(changes, tried)[np.arange(len(tried)), codes[tried]].astype(np.float64)
    odds = dict(zip(trials, np.log(own + SMALLEST_PROBABILITY) - np.log(1 - own + SMALLEST_PROBABILITY), strict=True))
    return [(int(codes[row]), word, float(odds[row, ""] - odds[row, word])) for row, word in trials if word]


def _figure(name: str, strengths: Counter[str], tone: int) -> Figure:
    top = strengths.most_common(BARS)
    bars = Series(
        kind="bars",
        tone=tone,
        x=[strength for _, strength in top],
        y=list(range(len(top))),
        tips=[f'"{word}" pulls by {strength:.2f} towards "{name}"' for word, strength in top],
        selections=[RowSelection(title=f'Rows with the word "{word}"', word=word) for word, _ in top],
    )
    return Figure(
        title=f'Words that point to "{name}"',
        x=Axis(title="Pull (log-odds)"),
        y=Axis(title="Word", labels=[word for word, _ in top]),
        series=[bars],
    )
