"""One log for each process, and the details for a bug report.

The text of an exception or a warning can quote a user's cell, so only kinds and places are ever written.
"""

import contextlib
import os
import re
import sys
import threading
import time
import warnings
from functools import cache
from pathlib import Path

from modelbuilder import __version__
from modelbuilder.locations import user_folder

LOG_VARIABLE = "MODELBUILDER_LOG"
KEPT_LOGS = 50
MAX_LOG_BYTES = 2_000_000
_LINES_IN_DETAILS = 120
_LIBRARIES = ("numpy", "pyarrow", "numba", "lightgbm", "torch", "transformers", "onnxruntime", "PySide6-Essentials")
# Our own lines and faulthandler's. What a native library prints stays in the file: nobody vouches for it.
_SHAREABLE = re.compile(r'\[\d\d:\d\d:\d\d\] |  File "|Fatal Python error|Windows fatal exception|Current thread')


def new_log(role: str) -> Path:
    """Start a log, for which the oldest make way. Where no folder can be written, nothing is logged."""
    try:
        folder = user_folder("logs")
        for old in sorted(folder.glob("*.log"))[: 1 - KEPT_LOGS]:
            with contextlib.suppress(OSError):  # Windows keeps one that is in use.
                old.unlink()
        log = folder / f"{time.strftime('%Y%m%d-%H%M%S', time.gmtime())}-{role}-{os.urandom(3).hex()}.log"
        log.touch()
    except OSError:
        return Path(os.devnull)
    return log


def log_quietly() -> None:
    """Send every warning and uncaught exception to this process's log, and not to the screen."""
    sys.excepthook = lambda kind, error, frames: log_exception(error, "running")
    sys.unraisablehook = lambda event: log_exception(event.exc_value, "tidying up")
    threading.excepthook = lambda event: log_exception(event.exc_value, "running a thread")
    warnings.showwarning = lambda message, category, filename, lineno, file=None, line=None: write(
        f"{category.__name__} from {filename}, line {lineno}"
    )


@cache
def own_log() -> Path:
    """Return this process's log. A child is given one by its parent."""
    return Path(os.environ.pop(LOG_VARIABLE, "") or new_log("app"))


def write(text: str, log: Path | None = None) -> None:
    with contextlib.suppress(OSError), (log or own_log()).open("a", encoding="utf-8", errors="replace") as file:
        file.write(f"\n[{time.strftime('%H:%M:%S')}] {text}\n")


def log_exception(error: BaseException | None, activity: str) -> None:
    """Write the kind and the stack of an exception, and of those behind it."""
    import traceback

    seen: list[BaseException] = []
    while error is not None and error not in seen:
        frames = "".join(
            f'\n  File "{frame.f_code.co_filename}", line {line} in {frame.f_code.co_name}'
            for frame, line in traceback.walk_tb(error.__traceback__)
        )
        number = f" (errno {error.errno})" if isinstance(error, OSError) else ""
        write(f"{type(error).__name__}{number} {'behind that' if seen else f'while {activity}'}{frames}")
        seen.append(error)
        error = error.__cause__ or error.__context__


def versions() -> dict[str, str]:
    import platform
    from importlib import metadata

    found = {"modelbuilder": __version__, "python": platform.python_version(), "system": platform.platform()}
    for library in _LIBRARIES:
        with contextlib.suppress(metadata.PackageNotFoundError):
            found[library] = metadata.version(library)
    return found


def details(code: str | None = None, log: str | None = None) -> str:
    """Return the text for "Copy details". The diagnostic's message is left out, as it may quote cells."""
    lines = [f"problem: {code}"] if code else []
    lines += [f"{name}: {version}" for name, version in versions().items()]
    if log:
        with contextlib.suppress(OSError):
            logged = Path(log).read_text(encoding="utf-8", errors="replace").splitlines()
            lines += ["", f"log: {log}", *[line for line in logged if _SHAREABLE.match(line)][-_LINES_IN_DETAILS:]]
    return "\n".join(lines).replace(str(Path.home()) + os.sep, "~" + os.sep)
