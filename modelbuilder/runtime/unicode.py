"""Tells Unicode text from text in an older encoding, in the same way for the app and for exports."""

import codecs
import re
from collections.abc import Iterable
from itertools import chain, filterfalse

_BYTE_ORDER_MARKS = {
    "utf-32": (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE),
    "utf-16": (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE),
    "utf-8-sig": (codecs.BOM_UTF8,),
}
# One or two Chinese characters in GBK can be valid UTF-8 by chance.
_SURELY_UTF8 = re.compile(
    rb"[A-Za-z][\xc2-\xc5]|[\xc2-\xc5].[a-z]|\xe2[\x80-\x84]|[\xe3-\xed]..[\xe3-\xed]|[\x80-\xff]{8}"
)
_WORD_BYTES = bytes(range(0x30, 0x100))  # In no encoding is a lower byte part of a longer character.
_SAMPLE_BYTES, _LINES_JUDGED, _LONGEST_WORD = 50_000, 30_000, 64_000_000


def marked_encoding(start: bytes) -> str | None:
    """Return the encoding that a file's first bytes declare."""
    return next((name for name, marks in _BYTE_ORDER_MARKS.items() if start.startswith(marks)), None)


def lines_not_utf8(blocks: Iterable[bytes]) -> tuple[bytes, bool]:
    """Return a sample of a file's lines that are not UTF-8, and whether they lie among lines that surely are."""
    sample, carried, foreign_lines, signs_of_utf8 = bytearray(), b"", 0, 0
    for block in chain(blocks, [b"\n"]):
        if block.isascii() and carried.isascii():  # Only its last word can matter, if the next block is not ASCII.
            carried = block[-100:]
            continue
        text = carried + block
        block = text.rstrip(_WORD_BYTES)
        carried = text[len(block) :]
        try:
            signs_of_utf8 += len(block) - len(block.decode("utf-8"))
        except UnicodeDecodeError:
            for line in filterfalse(bytes.isascii, block.splitlines(keepends=True)):
                is_valid = line.decode("utf-8", "ignore").encode() == line
                foreign_lines += not is_valid
                if is_valid and _SURELY_UTF8.search(line):
                    signs_of_utf8 += 1
                elif foreign_lines and len(sample) < _SAMPLE_BYTES:
                    sample += line
                elif foreign_lines > _LINES_JUDGED:
                    break
        if foreign_lines > _LINES_JUDGED or len(carried) > _LONGEST_WORD:
            break
    return bytes(sample), signs_of_utf8 > foreign_lines / 10
