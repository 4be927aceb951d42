"""A pretrained model's files on this machine. Only data is read from them; code beside them is never run."""

import json
import math
import os
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Self

from huggingface_hub import constants, try_to_load_from_cache
from huggingface_hub.file_download import repo_folder_name
from safetensors import SafetensorError, safe_open

from modelbuilder.diagnostics import Error
from modelbuilder.diagnostics.entry import Entry
from modelbuilder.trainers.hub.travelling import note_model, sent_copy

CONFIG, WEIGHTS, CARD = "config.json", "model.safetensors", "README.md"
MAX_WEIGHT_BYTES = 1_500_000_000  # An ONNX file ends at 2 GB.
TOO_LARGE = "its weights are larger than the 1.5 GB that an exported model can hold"
NO_SAFETENSORS = "it has no model.safetensors, and weights in other formats are not read, because they can run code"
GO_ONLINE = "Train again with an internet connection, or name a folder that holds the model."
CACHE_UNWRITABLE = (
    "it could not be saved in the cache",
    "Free some disk space, or point HF_HOME to a folder that can be written.",
)


def snapshots_of(name: str) -> Path:
    """Return the cache's folder in which each commit of a model has a folder of its own."""
    return Path(constants.HF_HUB_CACHE, repo_folder_name(repo_id=name, repo_type="model"), "snapshots")


@dataclass(frozen=True)
class ModelFolder(ABC):
    """Each kind of pretrained model has a subclass. Nothing here uses the network."""

    name: str  # To show. It is never a path.
    path: Path

    called: ClassVar[str]  # What users know this kind as.
    revisions: ClassVar[Mapping[str, str]]  # The commits that the defaults were measured with.
    files: ClassVar[tuple[str, ...]] = (CONFIG, WEIGHTS, CARD)  # All that is ever read. A cluster gets no others.
    unavailable_entry: ClassVar[Entry]
    download_entry: ClassVar[Entry]

    @classmethod
    def unavailable(cls, name: str, reason: str, advice: str | None = None) -> Error:
        advice = advice or f"Choose another {cls.called}, or none for the default."
        return cls.unavailable_entry.error(name=name, reason=reason, advice=advice)

    @classmethod
    def find(cls, name: str) -> Self | None:
        """Return the folder of that name, or a whole copy in the cache.

        The pinned commit comes first, then the latest that the cache has heard of, then the newest copy. Any program
        that asks the hub for one file moves the cache on to a commit of which it may hold nothing else.
        """
        if copy := sent_copy(name):
            return cls(*copy)
        path = Path(os.path.expanduser(name))  # noqa: PTH111 (Path's own raises for an unknown user)
        if os.path.isdir(path):  # noqa: PTH112 (and for a name that is too long)
            return cls(path.resolve().name, path)
        try:
            configs = [try_to_load_from_cache(name, CONFIG, revision=each) for each in (cls.revisions.get(name), None)]
            copies = [each for each in snapshots_of(name).iterdir() if cls(name, each).is_complete()]
            copies.sort(key=lambda each: (each / WEIGHTS).stat().st_mtime, reverse=True)
        except (ValueError, OSError):
            return None
        preferred = [Path(each).parent for each in configs if isinstance(each, str)]
        return next((cls(name, each) for each in (*preferred, *copies) if each in copies), None)

    @classmethod
    def require(cls, name: str) -> Self:
        found = cls.find(name)
        if found is None:
            raise cls.unavailable(name, "it has not been downloaded, and downloads are turned off", GO_ONLINE)
        found.check()
        note_model(name, found.name, (found.path / file for file in cls.files if found._has(file)))
        return found

    @classmethod
    def other_files(cls, name: str, size_of: Callable[[str], int | None]) -> dict[str, int | None]:
        """Return the files to download besides the config and the weights, with their sizes on the hub."""
        return {CARD: size_of(CARD)}

    def missing(self) -> str | None:
        """Return the first file that it needs and lacks."""
        return next((file for file in (WEIGHTS, CONFIG) if not self._has(file)), None)

    def is_complete(self) -> bool:
        return self.missing() is None

    def check(self) -> None:
        """Raise its diagnostic for whatever can be told without loading the model."""
        if missing := self.missing():
            raise self.unavailable(self.name, NO_SAFETENSORS if missing == WEIGHTS else f"it lacks {missing}")
        if self.config().get("auto_map"):
            raise self.unavailable(self.name, "it comes with code of its own, which is never run")
        if (self.path / WEIGHTS).stat().st_size > MAX_WEIGHT_BYTES:
            raise self.unavailable(self.name, TOO_LARGE)
        try:
            tensors = safe_open(self.path / WEIGHTS, "numpy")
        except (SafetensorError, OSError) as error:
            raise self._damaged(WEIGHTS) from error
        self._check_config(sum(math.prod(tensors.get_slice(name).get_shape()) for name in tensors.keys()))  # noqa: SIM118

    def check_before_weights(self, file_bytes: int) -> None:
        """Refuse weights before they are downloaded, if the config shows that they will be of no use."""
        config = self.config()
        halved = (config.get("dtype") or config.get("torch_dtype")) in ("float16", "bfloat16")
        self._check_config(file_bytes // (2 if halved else 4))

    @abstractmethod
    def _check_config(self, weights: int) -> None:
        """Raise its diagnostic unless a model with this config and so many weights can be used."""

    def config(self) -> dict[str, Any]:
        return self._json(CONFIG)

    def licence(self) -> str | None:
        card = (self.path / CARD).read_text(encoding="utf-8", errors="replace") if self._has(CARD) else ""
        stated = re.search(r"^license:\s*(?:- )?[\"']?(\w[\w.+-]{0,60})", card, re.MULTILINE)
        return stated[1] if stated else None

    def _damaged(self, file: str) -> Error:
        # In the hub's cache the files are links, so the model's whole folder must go.
        cached = self.path.parent.name == "snapshots"
        advice = f'Delete "{self.path.parents[1]}" to have it downloaded again.' if cached else "Copy it afresh."
        return self.unavailable(self.name, f"its {file} is damaged", advice)

    def _has(self, file: str) -> bool:
        return (self.path / file).is_file()

    def _json(self, file: str) -> dict[str, Any]:
        try:
            return dict(json.loads((self.path / file).read_bytes())) if self._has(file) else {}
        except (ValueError, TypeError, OSError) as error:
            raise self._damaged(file) from error
