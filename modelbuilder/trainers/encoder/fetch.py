"""Finds an encoder in a folder or in the hub's cache. The network is not used."""

import os
from pathlib import Path

from huggingface_hub import constants, try_to_load_from_cache
from huggingface_hub.file_download import repo_folder_name

from modelbuilder.trainers.encoder.folder import CONFIG, WEIGHTS, EncoderFolder, unavailable
from modelbuilder.trainers.encoder.language import REVISIONS

GO_ONLINE = "Train again with an internet connection, or name a folder that holds the model."


def snapshots_of(name: str) -> Path:
    """Return the cache's folder in which each commit of a model has a folder of its own."""
    return Path(constants.HF_HUB_CACHE, repo_folder_name(repo_id=name, repo_type="model"), "snapshots")


def find_encoder(name: str) -> EncoderFolder | None:
    """Return the folder of that name, or a whole copy in the cache.

    The pinned commit comes first, then the latest that the cache has heard of, then the newest copy. Any program that
    asks the hub for one file moves the cache on to a commit of which it may hold nothing else.
    """
    path = Path(os.path.expanduser(name))  # noqa: PTH111 (Path's own raises for an unknown user)
    if os.path.isdir(path):  # noqa: PTH112 (and for a name that is too long)
        return EncoderFolder(path.resolve().name, path)
    try:
        configs = [try_to_load_from_cache(name, CONFIG, revision=each) for each in (REVISIONS.get(name), None)]
        copies = [each for each in snapshots_of(name).iterdir() if EncoderFolder(name, each).is_complete()]
        copies.sort(key=lambda each: (each / WEIGHTS).stat().st_mtime, reverse=True)
    except (ValueError, OSError):
        return None
    preferred = [Path(each).parent for each in configs if isinstance(each, str)]
    return next((EncoderFolder(name, each) for each in (*preferred, *copies) if each in copies), None)


def require_encoder(name: str) -> EncoderFolder:
    found = find_encoder(name)
    if found is None:
        raise unavailable(name, "it has not been downloaded, and downloads are turned off", GO_ONLINE)
    found.check()
    return found
