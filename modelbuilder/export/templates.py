"""Fills in the templates of `resources/export`. A user's text enters them only through the filters below."""

import html
import json
import re
import unicodedata
from functools import cache
from typing import Any

import jinja2

from modelbuilder.locations import resource

_MARKUP = re.compile(r"[\\`*\[\]|~#$@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.")


def render(name: str, **context: Any) -> bytes:
    return _environment().get_template(f"{name}.j2").render(context).encode()


def markdown(text: object) -> str:
    """Return the text on one line, escaped so that it stays text in a paragraph, a heading or a table."""
    line = "".join(" " if unicodedata.category(each) in ("Cc", "Cs", "Zl", "Zp") else each for each in str(text))
    return html.escape(_MARKUP.sub(r"\\\g<0>", line), quote=False)


def python_literal(value: Any) -> str:
    return (
        '"' + value.encode("unicode_escape").decode().replace('"', '\\"') + '"'
        if isinstance(value, str)
        else ascii(value)
    )


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(resource("export"), encoding="utf-8"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    # A JSON string or number in ASCII is also a JavaScript and a C# literal.
    environment.filters.update(markdown=markdown, python=python_literal, json=json.dumps)
    return environment
