"""Which legacy encoding makes the most believable words of some bytes.

General detectors want running prose. A table may hold three accented names among its numbers, so this asks of each
word whether one language could have spelt it.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable
from functools import partial

_WESTERN = ("äöüß", "àâçéèêëîïôöùûüœ", "áéíóúüñºª", "áàâãçéêíóôõúºª", "àèéìòù", "åäöé", "æøåé", "áéíóúýþæðö")
_CENTRAL = ("ąćęłńóśźż", "áčďéěíňóřšťúůýž", "áäčďéíĺľňóôŕšťúýž", "áéíóöőúüű", "ăâîşţ", "čćđšž")
_BALTIC = ("ąčęėįšųūž", "āčēģīķļņšūž", "äöõüšž")
_TURKISH = ("çğıİöşüâ",)
_SYMBOLS = set("€£¥¢°±×§©®™µ²³½¼«»‘’“”„–—…•·´¿¡№\xa0\xad")
_WORDS = re.compile(r"(?:[A-Za-z]|[^\x00-\x7f])+")
_MISPLACED = re.compile(r"[a-z]þ|^[ðÐýÝ]|[ºª][^\W\d]")  # What Turkish and Romanian letters look like in cp1252.
_MOST_WORDS = 1500
_TIE = 0.02


def _well_cased(word: str) -> bool:
    return all(part.islower() or part.isupper() or part.istitle() for part in re.findall(r"[^\W\d_]{2,}", word))


def _latin(alphabet: str, word: str) -> float:
    foreign = [each for each in word if not each.isascii()]
    known = sum(each in alphabet or each.lower() in alphabet for each in foreign)
    symbols = sum(each in _SYMBOLS for each in foreign)
    letters = sum(each.isalpha() for each in word)
    if re.search(r"[^\W\d_][^\w’´–—…\xa0\xad·/][^\W\d_]|[a-z][³¹][a-z]|^[£¥][a-z]{2}", word) or symbols > 2:
        return 0.0
    if re.search(r"[^\W\d_a-zA-Z]{4}", word) or (letters > 1 and not re.search("[A-Za-z]", word)):
        return 0.1
    if _MISPLACED.search(word) or ("ã" in alphabet and re.search("õ(?!e)|ã(?![oeis]|$)", word)):
        return 0.3
    unknown_letters = sum(each.isalpha() and each not in _SYMBOLS for each in foreign) - known
    return min((known + symbols + 0.5 * unknown_letters) / len(foreign), 1) * (1 if _well_cased(word) else 0.5)


def _alphabetic(script: str, commonest: str, word: str) -> float:
    """A word of another alphabet has no Latin letters in it, and about half of it is that alphabet's commonest."""
    letters = [each for each in word if each not in _SYMBOLS]
    if all(each.isascii() for each in letters):
        return 0.9
    if not all(unicodedata.name(each, "").startswith(script) for each in letters):
        return 0.0
    if not (_well_cased(word) or word.lower() == word.upper()) or re.search(r"[ךםןףץς]\w|^[ъыьЪЫЬ]", word):
        return 0.2
    common = sum(each.lower() in commonest for each in letters) / len(letters)
    return (0.6 + 0.5 * min(common, 0.7)) * (1 if len(letters) > 1 else 0.8)


def _east_asian(codec: str, common: tuple[tuple[int, int], ...], word: str) -> float:
    """Each standard puts its everyday characters in ranges of their own."""
    foreign = [each for each in word if not each.isascii()]
    codes = [int.from_bytes(each.encode(codec, "replace")) for each in foreign]
    lowest_trail = 0xA1 if codec in ("gb18030", "cp949", "euc_jp") else 0x40
    everyday = sum(any(low <= code <= high for low, high in common) and code % 256 >= lowest_trail for code in codes)
    inside_a_latin_word = len(foreign) <= 2 and re.search(r"[A-Za-z][^\x00-\x7f]|[^\x00-\x7f][a-z]", word)
    return (0.3 + 0.65 * everyday / len(foreign)) * (0.5 if inside_a_latin_word else 1)


def _latin_judges(alphabets: tuple[str, ...]) -> list[Callable[[str], float]]:
    return [partial(_latin, alphabet) for alphabet in alphabets]


# A tie goes to the earlier. Korean precedes Chinese because its everyday range lies inside the Chinese one.
_JUDGES: dict[str, list[Callable[[str], float]]] = {
    "cp1252": _latin_judges(_WESTERN),
    "cp1250": _latin_judges(_CENTRAL),
    "cp1254": _latin_judges(_TURKISH),
    "cp1257": _latin_judges(_BALTIC),
    "cp932": [partial(_east_asian, "cp932", ((0x8140, 0x8396), (0x8740, 0x879C), (0x889F, 0x9872)))],
    "cp949": [partial(_east_asian, "cp949", ((0xA1A1, 0xA3FE), (0xB0A1, 0xC8FE)))],
    "gb18030": [partial(_east_asian, "gb18030", ((0xA1A1, 0xA3FE), (0xB0A1, 0xD7FE)))],
    "euc_jp": [partial(_east_asian, "euc_jp", ((0xA1A1, 0xA5FE), (0xB0A1, 0xCFD3)))],
    "cp950": [partial(_east_asian, "cp950", ((0xA140, 0xC67E),))],
    "cp1251": [partial(_alphabetic, "CYRILLIC", "оеаинтсрвлкмі")],
    "cp1253": [partial(_alphabetic, "GREEK", "αοιετσνηρςάίέό")],
    "cp1255": [partial(_alphabetic, "HEBREW", "יוהלארתבמש")],
    "cp1256": [partial(_alphabetic, "ARABIC", "اليمونرتبةد")],
    "cp874": [partial(_alphabetic, "THAI", "านรอกเงมยว่้ัีลด")],
    "mac_roman": _latin_judges(_WESTERN[:7]),
    "cp850": _latin_judges(_WESTERN[:7]),
    "iso8859-2": _latin_judges(_CENTRAL),
    "cp866": [partial(_alphabetic, "CYRILLIC", "оеаинтсрвлкм")],
    "koi8-r": [partial(_alphabetic, "CYRILLIC", "оеаинтсрвлкм")],
}


def _believability(text: str, judges: list[Callable[[str], float]], worldwide: bool) -> float:
    words = list(Counter(word for word in _WORDS.findall(text) if not word.isascii()))[:_MOST_WORDS]
    sound = [word for word in words if "\ufffd" not in word]
    scores = [[judge(word) for word in sound] for judge in judges]
    one_language, any_language = max(map(sum, scores)), sum(map(max, zip(*scores, strict=True)))
    # Western files mix the names of many countries. Elsewhere a mix of languages is the sign of a wrong guess.
    total = 0.9 * any_language + 0.1 * one_language if worldwide else one_language
    return (total - (len(words) - len(sound))) / max(len(words), 1)


def rank_code_pages(sample: bytes) -> list[str]:
    """The likeliest encoding, followed by any that are as likely and read differently."""
    pieces = dict.fromkeys(piece for piece in re.split(rb"[\s,;\"]+", sample) if not piece.isascii())
    sample = b"\n".join(list(pieces)[:_MOST_WORDS])
    texts = {name: sample.decode(name, "replace") for name in _JUDGES}
    scores = {
        name: _believability(texts[name], judges, name == "cp1252") + (_TIE * 3 if name == "cp1252" else -place / 1000)
        for place, (name, judges) in enumerate(_JUDGES.items())
    }
    ranked = sorted(scores, key=scores.__getitem__, reverse=True)
    close: dict[str, str] = {}
    for name in ranked:
        if scores[name] >= scores[ranked[0]] - _TIE:
            close.setdefault(texts[name], name)
    return list(close.values())
