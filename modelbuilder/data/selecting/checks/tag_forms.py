"""Tells from a phrase's marks, place and capitals whether it was added to a message or belongs to it."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from modelbuilder.data.selecting.checks.phrases import Phrase, TokenStream
from modelbuilder.runtime.parsing.tags import ANY_NUMBER, EDGE, TOKEN

_MARKS = frozenset("[](){}<>|#=*~【】「」（）")
_SEPARATORS = frozenset(":;-–—：/@")
_LINK_WORDS = frozenset({"http", "https", "www"})
_SENTENCE_ENDS = frozenset(".!?。")
SENTENCE_WORDS = 3
_USUAL_ENDING = 0.2  # The share of texts from which a closing mark is part of the message.


def looks_added(phrase: Phrase, stream: TokenStream, names: list[str]) -> bool:
    """Return whether the phrase stands apart from the message, by its marks or by its place."""
    tokens, words = phrase.tokens, _words(phrase)
    if _LINK_WORDS.intersection(words):  # A link is part of the message.
        return False
    if _MARKS.intersection(tokens) or any("_" in word for word in words):
        return True
    has_code = any(map(str.isdecimal, words))
    if (has_code or ANY_NUMBER in tokens) and in_capitals(phrase, stream):  # Q7, or a reference such as RF-1042.
        return True
    if not at_an_edge(phrase):
        return ":" in tokens[:-1] and _holds_name(phrase, names)
    if has_code or _SEPARATORS.intersection(tokens) or is_name(phrase, names):
        return True
    if tokens[0] == EDGE:  # The message then begins anew, after it.
        return words != ["i"] and _mostly(stream, phrase, len(tokens), _is_capitalised)
    after_a_sentence = tokens[0] in _SENTENCE_ENDS or _mostly(stream, phrase, -1, _SENTENCE_ENDS.__contains__)
    is_a_sentence = len(words) >= SENTENCE_WORDS and _mostly(stream, phrase, 0, str.istitle)
    return bool(words) and (after_a_sentence or is_a_sentence or _holds_name(phrase, names))


def without_message(phrase: Phrase, stream: TokenStream) -> Phrase:
    """Give back what all the class's messages begin or end with. Its absence would tell the class in turn."""
    tokens = phrase.tokens
    if tokens[0] in _SENTENCE_ENDS and stream.share_elsewhere(tokens[0], phrase.outcome) > _USUAL_ENDING:
        return replace(phrase, tokens=tokens[1:], places=phrase.places + 1)
    if tokens[:2] == (EDGE, "[") and "]" in tokens and all(map(str.isalpha, tokens[(end := tokens.index("]") + 1) :])):
        return replace(phrase, tokens=tokens[:end])
    return phrase


def _words(phrase: Phrase) -> list[str]:
    return [token for token in phrase.tokens if is_word(token)]


def is_word(token: str) -> bool:
    return token.replace("_", "").isalnum()


def _name_words(phrase: Phrase, names: list[str]) -> list[str]:
    return list(filter(is_word, TOKEN.findall(names[phrase.outcome].casefold())))


def is_name(phrase: Phrase, names: list[str]) -> bool:
    own, name = (" ".join(words).replace("_", " ") for words in (_words(phrase), _name_words(phrase, names)))
    return bool(own) and own == name


def _holds_name(phrase: Phrase, names: list[str]) -> bool:
    return bool(name := _name_words(phrase, names)) and set(name) <= set(phrase.tokens)


def at_an_edge(phrase: Phrase) -> bool:
    return EDGE in phrase.tokens


def in_capitals(phrase: Phrase, stream: TokenStream) -> bool:
    steps = [step for step, token in enumerate(phrase.tokens) if token.isalpha()]
    return any(_mostly(stream, phrase, step, str.isupper) for step in steps)


def opens_a_sentence(phrase: Phrase, stream: TokenStream) -> bool:
    """Return whether it is how the message itself begins, as "Who" begins a question about a person."""
    return phrase.tokens[0] == EDGE and _mostly(stream, phrase, 1, str.istitle)


def _is_capitalised(token: str) -> bool:
    return token[:1].isupper()


def _mostly(stream: TokenStream, phrase: Phrase, step: int, test: Callable[[str], bool]) -> bool:
    """Return whether the token that lies `step` from the phrase's start passes the test in most of its texts."""
    return bool(np.mean([test(stream.tokens[place + step]) for place in phrase.places[:50].tolist()]) >= 0.8)
