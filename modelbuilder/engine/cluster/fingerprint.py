"""Tells two copies of the app apart. Clones of different commits have one version number, but may not agree."""

import hashlib
from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[2]


def code_fingerprint() -> str:
    digest = hashlib.sha256()
    for name in sorted(path.relative_to(PACKAGE).as_posix() for path in PACKAGE.rglob("*.py")):
        if not name.startswith("_resources/"):  # Only a wheel has that folder.
            digest.update((PACKAGE / name).read_bytes().replace(b"\r\n", b"\n"))  # Git on Windows changes line ends.
    return digest.hexdigest()[:8]
