"""Finds tags in a text that give the label away: a prefix, a code, a signature, or the class's own name.

An honest word can tell a class just as well, so a phrase is only a tag if its form shows that it was added.
"""

import re
from dataclasses import dataclass

import numpy as np

from modelbuilder.data.interpreting.column import Column
from modelbuilder.data.sampling import even_sample, random_sample
from modelbuilder.data.selecting.checks import tag_forms as forms
from modelbuilder.data.selecting.checks.blanks import BEYOND_CHANCE, g_statistic
from modelbuilder.data.selecting.checks.phrases import Phrase, TokenStream
from modelbuilder.data.selecting.checks.ranges import FEWEST_ROWS
from modelbuilder.runtime.parsing.tags import ANY_NUMBER, EDGE, TOKEN, TagRemover, tag_of

_SAMPLE_TEXTS, _TEXTS_A_CLASS, _MOST_TEXTS = 1_200, 30, 3_000
_SAMPLE_CHARACTERS, _LEAST_CHARACTERS = 600_000, 300
_TEXTS_FOR_A_NUMBER = 300
_NUMBER, _NO_DIGIT = re.compile(r"\d+(?:[.,]\d+)*"), re.compile(r"\D")
_ROUNDS = 3  # Under one tag there may be another.
_FEW_CLASSES = 8
_FEWEST_ALONE = 10  # The texts that a tag needs if the other classes have none.
_SMALLEST_CLASS = 5  # A smaller one may have too few tags to show.
_MOST_CLASSES = 0.7  # Tags are a system if the classes that have one make up this share.
_LONE_SHARE, _NAME_SHARE, _WORD_SHARE = 0.55, 0.65, 0.85  # Of a class's texts.


@dataclass(frozen=True)
class Tags:
    tags: tuple[str, ...]  # As a column's rule holds them.
    examples: list[str]
    plain: bool  # Otherwise they are ordinary words, which may be honest.
    sentences: bool = False  # They may as well be the stock sentences that the messages are made of.


def find_tags(
    column: Column, rows: np.ndarray, outcomes: np.ndarray, names: list[str], texts_in_all: int
) -> Tags | None:
    """Return the tags in one of the table's `texts_in_all` text columns. `names` has the name of each outcome."""
    filled = ~column.is_missing(rows)
    rows, outcomes = rows[filled], outcomes[filled]
    if len(rows) < FEWEST_ROWS:
        return None
    most = min(max(_SAMPLE_TEXTS // texts_in_all, _TEXTS_A_CLASS * len(names), 200), _MOST_TEXTS)
    sample = even_sample(outcomes, most)
    texts = _ends(
        column.values(rows[sample]), max(_SAMPLE_CHARACTERS // texts_in_all // len(sample), _LEAST_CHARACTERS)
    )
    phrases: list[Phrase] = []
    examples, plain = [], True
    for _ in range(_ROUNDS):
        stream = TokenStream(texts, outcomes[sample])
        found, are_plain = _tags_among(list(stream.telling_phrases()), stream, names)
        if not found or (phrases and not are_plain):
            break
        phrases, plain = phrases + found, are_plain
        examples += [_as_written(phrase, stream, texts) for phrase in found]
        if not plain:
            break
        texts = list(map(TagRemover([tag_of(phrase.tokens) for phrase in found]), texts))
    if not phrases:
        return None
    tags = tuple(dict.fromkeys(tag_of(phrase.tokens) for phrase in phrases))
    sentences = any(sum(map(str.isalpha, each.tokens)) >= forms.SENTENCE_WORDS for each in phrases)
    return Tags(tags, list(dict.fromkeys(examples)), plain, sentences)


def find_quoted_label(column: Column, rows: np.ndarray, labels: np.ndarray) -> Tags | None:
    """Return a tag for all numbers if most of the texts hold their own row's label, which is a number."""
    sample = random_sample(len(rows), _TEXTS_FOR_A_NUMBER)
    texts, labels = _ends(column.values(rows[sample]), _LEAST_CHARACTERS * 4), labels[sample]
    written = [{_NO_DIGIT.sub("", each).strip("0"): each for each in _NUMBER.findall(text)} for text in texts]
    digits = [_NO_DIGIT.sub("", f"{label:.10g}").strip("0") for label in labels]  # Either decimal mark will do.
    own = [numbers[each] for numbers, each in zip(written, digits, strict=True) if each in numbers]
    strangers = np.random.default_rng(0).permutation(len(digits)).tolist()
    by_chance = sum(digits[other] in numbers for numbers, other in zip(written, strangers, strict=True))
    if len(own) - by_chance < max(len(texts) / 2, FEWEST_ROWS):
        return None
    shapes = [[ANY_NUMBER], [ANY_NUMBER, ".", ANY_NUMBER], [ANY_NUMBER, ",", ANY_NUMBER]]
    return Tags(tuple(map(tag_of, shapes)), own[:3], plain=True)


def _ends(texts: np.ndarray | list[str], most: int) -> list[str]:
    """Return the texts, of which long ones lose their middle."""
    return [text if len(text) <= most else f"{text[: most // 2]} {text[-most // 2 :]}" for text in texts]


def _tags_among(phrases: list[Phrase], stream: TokenStream, names: list[str]) -> tuple[list[Phrase], bool]:
    """Return the phrases that are tags, and whether that is plain."""
    # A phrase that is the whole text is the message itself.
    phrases = [each for each in phrases if set(each.tokens) - {EDGE, ANY_NUMBER} and each.tokens.count(EDGE) < 2]
    added = [forms.without_message(each, stream) for each in phrases if forms.looks_added(each, stream, names)]
    # Once one class's tag is gone, a tag that the other classes share would tell that class by its absence.
    shared = _apart([each for each in added if each.shared], stream)
    added, phrases = ([each for each in some if not each.shared] for some in (added, phrases))
    phrases = [forms.without_message(each, stream) for each in phrases]
    named = [each for each in phrases if each.share >= _NAME_SHARE and forms.is_name(each, names)]
    shouted = [each for each in phrases if forms.at_an_edge(each) and forms.in_capitals(each, stream)]
    if _is_system(tags := _apart([*added, *named, *shouted], stream), stream):
        return tags + shared, True
    if tags := [each for each in _apart(added, stream) if each.share >= _LONE_SHARE and _is_sure(each, stream)]:
        return tags + shared, True
    words = [each for each in phrases if each.share >= _WORD_SHARE and not forms.opens_a_sentence(each, stream)]
    words = [each for each in _apart(words, stream) if each.strays <= 0.01 * len(each.places)]
    # Among many classes, a few always have a word of their own.
    classes = np.count_nonzero(stream.sizes)
    told = classes <= _FEW_CLASSES or len({each.outcome for each in words}) >= classes / 2
    return [each for each in words if told and _is_sure(each, stream)], False


def _apart(phrases: list[Phrase], stream: TokenStream) -> list[Phrase]:
    """Leave out the phrases that overlap a commoner one, such as a tag together with a message's first word."""
    taken, kept = np.zeros(len(stream.tokens), bool), []
    for phrase in sorted(phrases, key=lambda each: (-_is_enclosed(each), -each.share, -len(each.tokens))):
        covered = phrase.places[:, None] + np.flatnonzero([token != EDGE for token in phrase.tokens])
        if taken[covered].any(axis=1).mean() < 0.5:
            taken[covered] = True
            kept.append(phrase)
    return kept


def _is_enclosed(phrase: Phrase) -> bool:
    """Return whether marks or an edge bound it. The same word may also come up, honestly, within a message."""
    return not all(map(forms.is_word, phrase.tokens))


def _is_system(phrases: list[Phrase], stream: TokenStream) -> bool:
    """Return whether most classes, and those of most texts, have a tag of their own."""
    tagged = list({each.outcome for each in phrases})
    most_texts = stream.sizes[tagged].sum() >= _MOST_CLASSES * stream.sizes.sum()
    most_classes = len(tagged) >= max(_MOST_CLASSES * int(np.sum(stream.sizes >= _SMALLEST_CLASS)), 2)
    return most_texts and most_classes and sum(_evidence(each, stream) for each in phrases) > BEYOND_CHANCE


def _is_sure(phrase: Phrase, stream: TokenStream) -> bool:
    pure = len(phrase.places) >= _FEWEST_ALONE and phrase.strays <= 0.05 * len(phrase.places)
    return pure and _evidence(phrase, stream) > BEYOND_CHANCE


def _evidence(phrase: Phrase, stream: TokenStream) -> float:
    size, hits = stream.sizes[phrase.outcome], len(phrase.places)
    return g_statistic(np.array([[hits, size - hits], [phrase.strays, stream.sizes.sum() - size - phrase.strays]]))


def _as_written(phrase: Phrase, stream: TokenStream, texts: list[str]) -> str:
    place = int(phrase.places[0])
    text = int(stream.text_at[place])
    first = place - int(np.searchsorted(stream.text_at, text)) - 1
    spans = [match.span() for match in TOKEN.finditer(texts[text])][max(first, 0) : first + len(phrase.tokens)]
    return texts[text][spans[0][0] : spans[-1][1]]
