"""`export.json` lists an export's files, so that a later export knows which files are ours to replace."""

import json
from pathlib import Path

MANIFEST = "export.json"


def earlier_export(folder: Path) -> set[str]:
    """The entries that an earlier export left in the folder."""
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        ours = manifest["exported_by"].startswith("Model Builder")
        return {name.split("/")[0] for name in manifest["files"] if ours}
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return set()
