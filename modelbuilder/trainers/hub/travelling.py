"""How a pretrained model reaches a cluster: the app notes the files that a trainer needs, and workers read copies."""

import hashlib
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from urllib.parse import quote, unquote

COPIES_VARIABLE = "MODELBUILDER_SENT_MODELS"  # On a cluster's worker, the folder of the models that the app sent.
_noted: ContextVar[dict[str, Path]] = ContextVar("noted")


@contextmanager
def noting_models() -> Iterator[dict[str, Path]]:
    """Collect the files of each model that is required in the block, by their places in the folder of copies."""
    token = _noted.set(files := dict[str, Path]())
    try:
        yield files
    finally:
        _noted.reset(token)


def note_model(name: str, shown_as: str, files: Iterable[Path]) -> None:
    _noted.get({}).update({f"{_key(name)}/{quote(shown_as, safe='')}/{file.name}": file for file in files})


def sent_copy(name: str) -> tuple[str, Path] | None:
    """Return the name to show and the folder of a model that the app has sent to this machine."""
    copies = os.environ.get(COPIES_VARIABLE)
    folder = next(Path(copies, _key(name)).glob("*"), None) if copies else None
    return None if folder is None else (unquote(folder.name), folder)


def _key(name: str) -> str:
    return hashlib.sha256(name.encode(errors="replace")).hexdigest()[:16]
