"""Messages between processes: one JSON object a line."""

import json
import math
import os
import threading
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import date
from typing import IO, Any

Message = dict[str, Any]

# RFC 7464's record separator. Whatever precedes it on a line is noise, or what is left of half a message.
_START = b"\x1e"


def plain(value: Any) -> Any:
    """Return the value in JSON's own types, with None for NaN, without importing numpy or pydantic."""
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | set | frozenset | range):
        return [plain(item) for item in value]
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, date):
        return value.isoformat()
    for convert in ("to_json", "model_dump", "tolist"):
        if hasattr(value, convert):
            return plain(getattr(value, convert)())
    raise TypeError(f"a {type(value).__name__} cannot be sent")


class MessagePipe:
    """One end of a pair of pipes. Any thread may send; one receives."""

    def __init__(self, incoming: IO[bytes], outgoing: IO[bytes]) -> None:
        self._incoming = incoming
        self._outgoing = outgoing
        self._sending = threading.Lock()

    def send(self, message: Message) -> None:
        line = _START + json.dumps(plain(message), separators=(",", ":")).encode("ascii") + b"\n"
        with self._sending, suppress(OSError, ValueError):  # If the other end is gone, whoever receives will find out.
            self._outgoing.write(line)
            self._outgoing.flush()

    def __iter__(self) -> Iterator[Message]:
        """Yield messages until the other end closes."""
        for line in self._incoming:
            _, start, content = line.rpartition(_START)
            try:
                message = json.loads(content) if start else None
            except ValueError:
                continue
            if isinstance(message, dict):
                yield message
