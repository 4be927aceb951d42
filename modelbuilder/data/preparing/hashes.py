"""The hash of data whose steps read further tables."""

import hashlib

from modelbuilder.data.reading.sources import source_hash
from modelbuilder.project.settings import Settings


def hash_with_steps(own_hash: str, settings: Settings) -> str:
    """Return a hash that also changes with each table that a step reads. With no such table it is `own_hash`."""
    if not (others := list(map(source_hash, settings.step_sources))):
        return own_hash
    return "steps:" + hashlib.sha256(" ".join([own_hash, *others]).encode()).hexdigest()
