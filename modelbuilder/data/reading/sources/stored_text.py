"""Decodes the text of a database that stores whatever bytes it is given."""

from dataclasses import dataclass
from typing import Any

from modelbuilder.data.reading.sources.encoding import codec_name


class TextDecoder:
    """Takes each cell for UTF-8 if it can be, and otherwise for the chosen encoding or Western European."""

    def __init__(self, encoding: str | None) -> None:
        self.encoding = codec_name(encoding) if encoding else None

    def __call__(self, stored: bytes) -> str:
        try:
            return stored.decode("utf-8")
        except UnicodeDecodeError:
            return stored.decode(self.encoding or "cp1252", "replace")


@dataclass
class RawText:
    """Text on a connection that is set to Latin-1 only to carry each byte as it is."""

    decode: TextDecoder

    def from_server(self, value: Any) -> Any:
        if isinstance(value, list):
            return list(map(self.from_server, value))
        if isinstance(value, dict):
            return {self.from_server(key): self.from_server(each) for key, each in value.items()}
        is_raw = isinstance(value, str) and not value.isascii() and max(value) <= "\xff"  # JSON may have had escapes.
        return self.decode(value.encode("latin-1")) if is_raw else value

    def to_server(self, query: str) -> str:
        return query.encode(self.decode.encoding or "utf-8").decode("latin-1")
