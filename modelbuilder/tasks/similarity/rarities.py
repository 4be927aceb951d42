"""Weighs the common words, which say less about a pair than rare ones do."""

import math
from collections import Counter

from modelbuilder.features.naming import MANY, nameable_words
from modelbuilder.runtime.words import words
from modelbuilder.tasks.similarity.predictor.overlap import plain_words
from modelbuilder.tasks.texts.rows import Cells

_SAMPLE_TEXTS, _CHARACTERS_READ = 2000, 300


def word_rarities(texts: Cells) -> dict[str, float]:
    """Return a weight below 1 for each common word that an export may name. All other words weigh 1."""
    different = list(dict.fromkeys(text for column in texts.values() for text in column))
    sample = [text[:_CHARACTERS_READ] for text in different[:: 1 + len(different) // _SAMPLE_TEXTS]]
    counts = Counter(word for text in sample for word in set(words(text)))
    named = nameable_words(sample, [word for word, count in counts.items() if count > MANY])
    rarest = math.log1p(len(sample) / MANY)
    return {
        plain: round(math.log1p(len(sample) / counts[word]) / rarest, 2)
        for word in sorted(named)
        for plain in plain_words(word)
    }
