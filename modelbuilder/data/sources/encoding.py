"""Which encoding a text file has, judged by all of it, and its content as UTF-8."""

import codecs
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from modelbuilder.data.sources import files
from modelbuilder.data.sources.code_pages import rank_code_pages
from modelbuilder.diagnostics import Diagnostic, Fix
from modelbuilder.diagnostics.catalogue.general import SETTING_INVALID
from modelbuilder.diagnostics.catalogue.reading import ENCODING_GUESSED, ENCODING_MIXED, ENCODING_WRONG, NOT_A_TABLE
from modelbuilder.runtime.records import marked_encoding

_CONTROLS = bytes(set(range(1, 32)) - set(b"\t\n\r\x0b\x0c\x01\x1a\x1b\x1e\x1f"))
# One or two Chinese characters in GBK can be valid UTF-8 by chance.
_SURELY_UTF8 = re.compile(
    rb"[A-Za-z][\xc2-\xc5]|[\xc2-\xc5].[a-z]|\xe2[\x80-\x84]|[\xe3-\xed]..[\xe3-\xed]|[\x80-\xff]{8}"
)
_SAMPLE_BYTES = 30_000
_AS_WINDOWS = "modelbuilder-as-cp1252"


def _as_windows(problem: UnicodeError) -> tuple[str, int]:
    assert isinstance(problem, UnicodeDecodeError)
    return problem.object[problem.start : problem.end].decode("cp1252", "replace"), problem.end


codecs.register_error(_AS_WINDOWS, _as_windows)


@dataclass(frozen=True)
class Encoding:
    name: str
    errors: str = "strict"
    diagnostics: list[Diagnostic] = field(default_factory=list)


def detect_encoding(path: Path, chosen: str | None, quick: bool = False) -> Encoding:
    """`quick` judges by the first few megabytes only."""
    if chosen:
        return Encoding(_known(chosen))
    start = files.opening(path)
    marked = marked_encoding(start) or _unmarked_utf16(start)
    if marked and marked != "utf-8-sig":
        return Encoding(marked)
    controls = len(start) - len(start.translate(None, _CONTROLS))
    if controls > 2 + len(start) / 100 or start.rstrip(b"\0").count(0) > len(start) / 2 or not start.strip(b"\0"):
        raise NOT_A_TABLE.error(name=path.name, what="binary data")
    valid, foreign = _survey(path, quick)
    if not foreign:
        return Encoding(marked or "utf-8")
    sample = b"\n".join(foreign)
    if marked or valid > len(foreign) / 10:
        example = next((line for line in foreign if not _is_utf8(line)), foreign[0]).decode("utf-8", _AS_WINDOWS)
        return Encoding("utf-8", _AS_WINDOWS, [ENCODING_MIXED(example=example)])
    best, *rivals = rank_code_pages(sample)
    fixes = [
        Fix(label=f"Read as {name}: {_example(foreign[0], name)}", patch={"source": {"encoding": name}})
        for name in rivals[:3]
    ]
    guess = ENCODING_GUESSED(
        encoding=best, example=_example(foreign[0], best), fixes=fixes, severity="warning" if rivals else "note"
    )
    return Encoding(best, "replace", [guess])


def _known(name: str) -> str:
    try:
        "a".encode(name).decode(name)
    except (LookupError, ValueError):
        advice = "Use a name such as utf-8, utf-16, cp1252, shift_jis or gbk."
        raise SETTING_INVALID.error(value=name, setting="an encoding", advice=advice) from None
    return codecs.lookup(name).name


def _unmarked_utf16(start: bytes) -> str | None:
    """Delimiters and line ends are ASCII, so in UTF-16 every script has zero bytes, nearly all on one side."""
    even, odd = start[0::2].count(0), start[1::2].count(0)
    if max(even, odd) < len(start) / 50 or min(even, odd) > max(even, odd) / 3:
        return None
    name = "utf-16-be" if even > odd else "utf-16-le"
    text = start[: len(start) // 2 * 2 - 2].decode(name, "replace")
    return name if text.count("\ufffd") < 2 and ("\n" in text or "\r" in text or text.isascii()) else None


def _survey(path: Path, quick: bool) -> tuple[int, list[bytes]]:
    """Among the lines that are not ASCII: about how many are UTF-8, and a sample of those that are not."""
    valid, size, carried = 0, 0, b""
    foreign: list[bytes] = []
    for block, _ in islice(files.blocks(path), 4 if quick else None):
        if block.isascii() and carried.isascii():  # Only its last line can matter, if the next block is not.
            carried = block[block.rfind(b"\n") + 1 :][-_SAMPLE_BYTES:]
            continue
        block = carried + block
        end = max(block.rfind(b"\n"), block.rfind(b"\r")) + 1
        block, carried = block[:end], block[end:]
        if len(carried) > files.BLOCK_BYTES:
            end = max(carried.rfind(b" "), carried.rfind(b",")) + 1 or len(carried)
            block, carried = block + carried[:end], carried[end:]
        if block.isascii():
            continue
        if _is_utf8(block):
            valid += len(block) - len(block.decode("utf-8"))
            continue
        for line in block.splitlines():
            if line.isascii():
                continue
            if _SURELY_UTF8.search(line) and _is_utf8(line):
                valid += 1
            else:
                foreign.append(line)
                size += len(line) - len(line.decode("ascii", "ignore"))
                if size > _SAMPLE_BYTES and not _is_utf8(line):
                    return valid, foreign
    return valid, foreign if quick or _is_utf8(carried) else [*foreign, carried]


def _is_utf8(content: bytes) -> bool:
    try:
        content.decode("utf-8")
    except UnicodeDecodeError:
        return False
    return True


def _example(line: bytes, name: str) -> str:
    words = re.split(r"[,;\t|\" ]", line.decode(name, "replace"))
    return next((word for word in words if not word.isascii()), "")[:30]


def utf8_blocks(path: Path, encoding: Encoding, size: int = files.BLOCK_BYTES) -> Iterator[tuple[bytes, float]]:
    """Without byte order marks, also where files were joined."""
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
        before = problem.object[: problem.start] if isinstance(problem, UnicodeDecodeError) else b""
        fix = Fix(label="Detect the encoding", patch={"source": {"encoding": None}})
        raise ENCODING_WRONG.error(encoding=encoding.name, line=line + before.count(b"\n"), fixes=[fix]) from None
