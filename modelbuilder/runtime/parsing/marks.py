"""Takes off what publishers print beside a number: a word for its magnitude, a footnote mark or a statistical flag."""

import re

from .units import MULTIPLIERS

# Eurostat's lower-case flags, and the capitals by which other offices mark estimates and grade their quality.
FLAGS = re.compile(r"[bcdefnprsuz]{1,3}|[AEPR]")
SUPERSCRIPT_AFTER_A_DIGIT = re.compile(r"(?<=[\d%)]) ?⁽?[⁰¹²³⁴-⁹ᵃᵇᶜᵈᵉᶠᵖʳ][⁰¹²³⁴-⁹ᵃᵇᶜᵈᵉᶠᵖʳ,]*[⁾)]?\s*$")
_SIGNS = r"[*†‡§¶#]{1,4}"
_BRACKETS = r"\((?:[A-Za-z]{1,3}|\d|prov|est|rev)\.?\)|\[(?:[Nn]ote )?(?:[A-Za-z]{1,3}|\d{1,2})(?:, ?\w{1,2})*\]"
_FOOTNOTES = re.compile(rf"^(?:[*†‡~≈] ?)+|(?<=\S)(?: ?(?:{_SIGNS}|{_BRACKETS})| [\da-z][)/]){{1,3}}$")
# A letter that touches a whole number, as in 12b, more often makes a seat or a house number.
_LETTER_FLAG = re.compile(rf"(?P<number>.*[\d%](?= )|.*[.,]\d+|.*\d(?=[pr]$)|.*\d\d\d(?=e$)) ?(?:{FLAGS.pattern})")
_WORDS = "|".join(map(re.escape, sorted([*MULTIPLIERS, "m", "b"], key=len, reverse=True)))
_MAGNITUDE = re.compile(rf"(?P<number>.*\d) ?(?P<word>{_WORDS})\.?(?P<rest>(?![^\W\d_])\D*)")


def without_footnotes(text: str, letters: bool) -> str:
    """Return the text without its marks. `letters` says that a lone letter is a flag, and no unit."""
    text = _FOOTNOTES.sub("", text)
    flagged = _LETTER_FLAG.fullmatch(text) if letters else None
    return flagged["number"] if flagged else text


def split_magnitude(text: str) -> tuple[str, str]:
    """Return the text without the word that may scale its number, and that word: 1,2 € and Mio for 1,2 Mio. €."""
    found = _MAGNITUDE.fullmatch(text)
    return (found["number"] + found["rest"], found["word"]) if found else (text, "")
