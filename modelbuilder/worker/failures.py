"""Turns any exception into the diagnostics that a user sees."""

import errno

from modelbuilder.diagnostics import Diagnostic, Error
from modelbuilder.diagnostics.catalogue.general import INTERNAL_ERROR, NO_STATE_FOLDER, WRITE_FAILED
from modelbuilder.diagnostics.catalogue.processes import OUT_OF_MEMORY
from modelbuilder.locations import NoStateFolderError
from modelbuilder.worker import logs
from modelbuilder.worker.workspace import temporary_root

_NO_ROOM = {errno.ENOSPC: "the disk is full", errno.EDQUOT: "the disk quota is used up", errno.EFBIG: "it is too large"}
# torch, onnxruntime and LightGBM report a failed allocation as an ordinary error.
_NO_MEMORY = ("out of memory", "can't allocate memory", "not enough memory", "bad_alloc", "failed to allocate memory")


def lacks_memory(error: BaseException) -> bool:
    if isinstance(error, OSError):
        return error.errno == errno.ENOMEM
    return isinstance(error, MemoryError) or any(words in str(error).lower() for words in _NO_MEMORY)


def _lack_of_room(error: OSError) -> str | None:
    # Neither numpy's short write nor tempfile's vain search has the error's own number.
    if "requested and" in str(error) or "No usable temporary directory" in str(error):
        return _NO_ROOM[errno.ENOSPC]
    return _NO_ROOM.get(error.errno or 0)


def diagnose_exception(error: BaseException, activity: str) -> list[Diagnostic]:
    """Return an Error's own diagnostics. Log anything else, as internal-error unless memory or disk ran out."""
    if isinstance(error, Error):
        return error.diagnostics
    if isinstance(error, NoStateFolderError) and not _lack_of_room(error):
        return [NO_STATE_FOLDER(path=error.filename)]
    logs.log_exception(error, activity)
    log = str(logs.own_log())
    if lacks_memory(error):
        return [OUT_OF_MEMORY(activity=activity, log=log)]
    if isinstance(error, OSError) and (reason := _lack_of_room(error)):
        return [WRITE_FAILED(path=error.filename or temporary_root(), reason=reason, log=log)]
    return [INTERNAL_ERROR(kind=type(error).__name__, activity=activity, log=log)]
