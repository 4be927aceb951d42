"""`export.json` lists an export's files, so that a later export knows which files are ours to replace."""

import json
from contextlib import suppress
from pathlib import Path

MANIFEST = "export.json"


def earlier_export(folder: Path) -> set[str]:
    """Return the names of the files that an earlier export says it left in the folder. Anyone may have written them."""
    with suppress(OSError, ValueError, RecursionError):
        if (folder / MANIFEST).is_file():
            match json.loads((folder / MANIFEST).read_bytes()):
                case {"exported_by": str(maker), "files": list(names)} if maker.startswith("Model Builder"):
                    return {MANIFEST, *(name for name in names if isinstance(name, str))}
    return set()
