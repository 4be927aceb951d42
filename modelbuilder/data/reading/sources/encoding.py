"""Finds a text file's encoding, and gives its content as UTF-8."""

import codecs
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import filterfalse, islice
from pathlib import Path

from modelbuilder.data.reading.sources import files
from modelbuilder.diagnostics import Diagnostic, Fix
from modelbuilder.diagnostics.catalogue.general import SETTING_INVALID
from modelbuilder.diagnostics.catalogue.reading import ENCODING_GUESSED, ENCODING_MIXED, ENCODING_WRONG, NOT_A_TABLE
from modelbuilder.runtime.unicode import lines_not_utf8, marked_encoding

# Each rarer encoding that chardet may choose takes more short files from the usual ones than it gets right.
_CANDIDATES = (
    *("ascii", "utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be", "cp932", "euc_jp", "gbk", "big5", "cp949"),
    *(f"cp{number}" for number in (*range(1250, 1258), 874, 850, 866)),
    *("mac-roman", "iso8859-2", "koi8-r"),
)
_CONTROLS = bytes(set(range(32)) - set(b"\t\n\r\x0b\x0c\x01\x1a\x1b\x1e\x1f"))
_BEYOND_ASCII_IN_A_WORD = re.compile(rb"[\x80-\xff][@-\xff]|[@-\xff][\x80-\xff]")
_WESTERN_SIGN = re.compile(
    rb"\d*(?:\xb5[A-Za-z]{1,3}|\xb0[CFNSEW]|[ck]?m[\xb2\xb3]|[Nn]?[\xaa\xb0\xba])\d*"
)  # µg, °C, m², nº
# Accents where the Western languages put them. Other code pages have other letters there, as in Gdañsk and Rîga.
_WESTERN_ACCENT = re.compile(
    r"[áéíóúäöüåß]|(?<=[aeiouáéíóú])(?:[ëï]|ñ(?=[aeiouáéíóú]))|ç(?=[aouãõ])|ã(?=[oe])|õ(?=e)|"
    r"[âô](?=[cglmnt])|î(?=[lmnt])|(?<![aeiou])(?:ø(?![aeiouáéíy])|(?<=.)[èæ](?=[b-df-hl-np-tvz]))"
)
_MISPLACED_ACCENT = re.compile(r"ñ(?![aeiouáéíóú])|(?<=[a-z])þ")
_MOST_RIVALS = 3
_CLOSE_RIVAL = 2 / 3  # The share of the best encoding's confidence from which a guess is a warning.
_STRAYS_AS_CP1252 = "modelbuilder-as-cp1252"


def _as_cp1252(problem: UnicodeError) -> tuple[str, int]:
    assert isinstance(problem, UnicodeDecodeError)
    return problem.object[problem.start : problem.end].decode("cp1252", "replace"), problem.end


codecs.register_error(_STRAYS_AS_CP1252, _as_cp1252)


@dataclass(frozen=True)
class TextEncoding:
    """How to decode a file, and what to tell the user about it."""

    name: str
    errors: str = "strict"
    diagnostics: Sequence[Diagnostic] = ()
    fixes: Sequence[Fix] = (Fix(label="Detect the encoding", patch={"source": {"encoding": None}}),)  # If it fails.


def detect_encoding(path: Path, chosen: str | None, quick: bool = False, trained_on: str | None = None) -> TextEncoding:
    """Judge by the whole file, or if `quick` by its first megabytes.

    A file to be scored is in Unicode or in the encoding that the model was `trained_on`. Any other is only offered.
    """
    if chosen:
        return TextEncoding(codec_name(chosen))
    start = files.first_block(path)
    if (marked := marked_encoding(start)) and marked != "utf-8-sig":
        return TextEncoding(marked)
    content = start.rstrip(b"\0") or start
    has_controls = len(content) - len(content.translate(None, _CONTROLS)) > 2 + len(content) / 100
    if has_controls and (likeliest := next(iter(_confidences(path, start)))).startswith(("utf-16", "utf-32")):
        return TextEncoding(likeliest)  # Without a byte order mark, only their zero bytes show them.
    sample, among_utf8 = lines_not_utf8(block for block, _ in islice(files.blocks(path), 4 if quick else None))
    if not sample:
        return TextEncoding(marked or "utf-8")
    if trained_on and trained_on.startswith("utf"):
        trained_on = "utf-8"  # The other kinds of Unicode have been ruled out.
    if not (marked or among_utf8):
        return _code_page(path, sample, trained_on)
    if trained_on not in (None, "utf-8", "cp1252"):  # Its stray bytes are not cp1252, which they would be read as.
        return TextEncoding("utf-8", fixes=())
    example = sample.splitlines()[0].decode("utf-8", _STRAYS_AS_CP1252)
    return TextEncoding("utf-8", _STRAYS_AS_CP1252, [ENCODING_MIXED(example=example)])


def _confidences(path: Path, sample: bytes) -> dict[str, float]:
    """Return the encodings that chardet finds possible, the likeliest first."""
    import chardet  # It takes a tenth of a second to start, which plain UTF-8 is spared.

    found = chardet.detect_all(
        sample, ignore_threshold=True, compat_names=False, include_encodings=_CANDIDATES, empty_input_encoding="cp1252"
    )
    if not found[0]["encoding"]:
        raise NOT_A_TABLE.error(name=path.name, what="binary data")
    return {str(each["encoding"]): each["confidence"] for each in found}


def _code_page(path: Path, sample: bytes, trained_on: str | None) -> TextEncoding:
    """Choose an encoding for lines that are not UTF-8, with a fix for each runner-up that reads them differently."""
    # Only words tell a language. The rest of a table misleads chardet, and so does a sign such as £ on its own.
    runs = filter(_BEYOND_ASCII_IN_A_WORD.search, re.findall(rb"[0-9@-\xff]+", sample))
    telling = list(filterfalse(_WESTERN_SIGN.fullmatch, runs))
    confidences = _confidences(path, b"".join(b"\n" + word for word in telling))
    likeliest = next(iter(confidences))
    name = trained_on or ("cp1252" if _is_western(telling, confidences) else likeliest)
    words = _foreign_words(sample, name)
    readings = {words: name}
    for rival in confidences:
        if len(readings) <= _MOST_RIVALS:
            readings.setdefault(_foreign_words(sample, rival), rival)
    # Each is shown with the first word that it reads in another way.
    rivals = {rival: min(reading, key=set(words).__contains__) for reading, rival in readings.items() if rival != name}
    fixes = [Fix(label=f"Read as {each}: {rivals[each]}", patch={"source": {"encoding": each}}) for each in rivals]
    if trained_on and "\ufffd" in sample.decode(name, "replace"):
        return TextEncoding(name, fixes=fixes)  # Reading it will fail, and name the line.
    close = not trained_on and any(confidences[rival] >= _CLOSE_RIVAL * confidences.get(name, 0) for rival in rivals)
    guess = ENCODING_GUESSED(encoding=name, example=words[0], fixes=fixes, severity="warning" if close else "note")
    return TextEncoding(name, "replace", [guess])


def _is_western(telling: list[bytes], confidences: dict[str, float]) -> bool:
    """Return whether cp1252 spells these words as Western ones. Most such files are, so it also wins a close call."""
    words = {word.decode("cp1252", "replace").lower() for word in telling}
    plain = {word: _WESTERN_ACCENT.sub("", word) for word in words}
    if all(rest.isascii() and 2 * len(rest) > len(word) for word, rest in plain.items()):
        return True
    is_close = confidences.get("cp1252", -1) >= _CLOSE_RIVAL * max(confidences.values())
    return is_close and not any(map(_MISPLACED_ACCENT.search, words))


def _foreign_words(sample: bytes, encoding: str) -> tuple[str, ...]:
    """Return the first words that are not ASCII. One line of JSON can make a sample of megabytes."""
    words = (found[0] for found in re.finditer(r'[^,;|"\x00- ]+', sample.decode(encoding, "replace")))
    return tuple(islice((word[:30] for word in words if not word.isascii()), 5_000)) or ("",)


def codec_name(name: str) -> str:
    try:
        "a".encode(name).decode(name)
    except (LookupError, ValueError):
        advice = "Use a name such as utf-8, utf-16, cp1252, shift_jis or gbk."
        raise SETTING_INVALID.error(value=name, setting="an encoding", advice=advice) from None
    return codecs.lookup(name).name


def utf8_blocks(path: Path, encoding: TextEncoding, size: int = files.BLOCK_BYTES) -> Iterator[tuple[bytes, float]]:
    """Yield the content and the share read so far. Byte order marks are left out, also where files were joined."""
    decoder = codecs.getincrementaldecoder(encoding.name)(encoding.errors)
    passes_ascii, line, first = encoding.name.startswith("utf-8"), 1, True
    try:
        for block, fraction in files.blocks(path, size):
            if not (passes_ascii and block.isascii() and not decoder.getstate()[0]):
                text = decoder.decode(block).replace("\n\ufeff", "\n")
                block = (text.lstrip("\ufeff") if first else text).encode("utf-8", "replace")
            line, first = line + (block.count(b"\n") if encoding.errors == "strict" else 0), False
            yield block, fraction
        yield decoder.decode(b"", final=True).encode("utf-8", "replace"), 1.0
    except UnicodeError as problem:
        line += problem.object.count(b"\n", 0, problem.start) if isinstance(problem, UnicodeDecodeError) else 0
        raise ENCODING_WRONG.error(encoding=encoding.name, line=line, fixes=list(encoding.fixes)) from None
