"""Where bundled resources and the user's own files lie."""

import os
from pathlib import Path

import platformdirs


def resource(*parts: str) -> Path:
    """A file under `resources/`, in a checkout or in an installed package."""
    package = Path(__file__).resolve().parent
    installed = package / "_resources"
    return (installed if installed.is_dir() else package.parent / "resources").joinpath(*parts)


def user_folder(name: str) -> Path:
    """A folder of ours (logs, recovery, ...) in the user's profile, or under MODELBUILDER_HOME."""
    home = os.environ.get("MODELBUILDER_HOME") or platformdirs.user_state_dir("modelbuilder", appauthor=False)
    folder = Path(home, name)
    folder.mkdir(parents=True, exist_ok=True)
    return folder
