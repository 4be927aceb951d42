"""Chooses the encoder that suits the texts' language, when the user names none."""

import re
import unicodedata
from collections.abc import Mapping, Sequence

ENGLISH_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
ANSWERING_ENCODER = "deepset/tinyroberta-squad2"
CASED_ENCODER = "distilbert/distilroberta-base"
STRONG_ENGLISH_ENCODER = "sentence-transformers/all-mpnet-base-v2"
STRONG_MULTILINGUAL_ENCODER = "FacebookAI/xlm-roberta-base"
STRONG_CASED_ENCODER = "FacebookAI/roberta-base"
# The commits that the defaults were measured with. A later one on the hub changes nobody's results.
REVISIONS = {
    CASED_ENCODER: "fb53ab8802853c8e4fbdbcd0529f21fc6f459b2b",
    ANSWERING_ENCODER: "12b287c9df677e28b07f0a023850dba68c997dbf",
    ENGLISH_ENCODER: "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    MULTILINGUAL_ENCODER: "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    STRONG_ENGLISH_ENCODER: "e8c3b32edf5434bc2275fc9bab85f82640a19130",
    STRONG_MULTILINGUAL_ENCODER: "e73636d4f797dec63c3081bb6ed5c7b0bb3f2089",
    STRONG_CASED_ENCODER: "e2da8e2f811d1448a5b465c236feacd80ffbac7b",
}

_SAMPLE_TEXTS, _SAMPLE_CHARACTERS = 1000, 400
_FOREIGN_SHARE = 0.15  # Of the texts. Some names and quotations are to be expected in English data.
_ENGLISH_WORDS = """
    the and of to is it you that for with this are was have has not my your can what how why when where from be will
    would please there they but at on or been does did
"""
# Common words of other languages in the Latin script that are not also common in English.
_OTHER_WORDS = """
    der das und ist nicht ich ein eine mit zu den von auf wie mein meine wurde kann bitte sich auch wir sie
    le les des est une je pas que pour dans ne et du qui sur vous avec mon au il la
    el los las una por para con del es mi como pero esta muy se en de
    che di non per sono della mio gli uma nao meu minha os foi em ao
    het een ik niet van mijn dat voor op zijn och att det jag inte som og jeg ikke har er til
    nie na jest czy mam sie jak ja ei olen se mutta ve bir bu ama icin este nu si cu az egy nem
    yang dan tidak saya ini itu untuk dengan ke sudah ang ng mga sa ako ya wa kwa ni
"""
_ENGLISH, _OTHER = frozenset(_ENGLISH_WORDS.split()), frozenset(_OTHER_WORDS.split())
_WORD = re.compile(r"[^\W\d_]+")


def choose_encoder(
    named: str | None,
    texts: Mapping[str, Sequence[str]],
    english: str = ENGLISH_ENCODER,
    multilingual: str = MULTILINGUAL_ENCODER,
) -> str:
    if named:
        return named
    sample = [text for cells in texts.values() for text in cells[:: 1 + len(cells) // _SAMPLE_TEXTS]]
    worded = [words for text in sample if (words := _words(text))]
    return multilingual if sum(map(_is_foreign, worded)) > _FOREIGN_SHARE * len(worded) else english


def _words(text: str) -> list[str]:
    return _WORD.findall(unicodedata.normalize("NFKC", text[:_SAMPLE_CHARACTERS]).lower())


def _is_foreign(words: list[str]) -> bool:
    foreign = sum(word in _OTHER or not word.isascii() for word in words)
    return foreign > sum(word in _ENGLISH for word in words) and foreign >= 0.1 * len(words)
