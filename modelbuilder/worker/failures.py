"""From any exception to the diagnostics that a user sees."""

import errno
import tempfile

from modelbuilder.diagnostics import Diagnostic, Error
from modelbuilder.diagnostics.catalogue.general import INTERNAL_ERROR, WRITE_FAILED
from modelbuilder.diagnostics.catalogue.processes import OUT_OF_MEMORY
from modelbuilder.worker import logs

_NO_ROOM = {errno.ENOSPC: "the disk is full", errno.EDQUOT: "the disk quota is used up", errno.EFBIG: "it is too large"}
# torch, onnxruntime and LightGBM report a failed allocation as an ordinary error.
_NO_MEMORY = ("out of memory", "can't allocate memory", "not enough memory", "bad_alloc", "failed to allocate memory")


def lacks_memory(error: BaseException) -> bool:
    if isinstance(error, OSError):
        return error.errno == errno.ENOMEM
    return isinstance(error, MemoryError) or any(words in str(error).lower() for words in _NO_MEMORY)


def diagnose_exception(error: BaseException, activity: str) -> list[Diagnostic]:
    """An Error's own diagnostics. Anything else is logged, and is `internal-error` unless the machine is to blame."""
    if isinstance(error, Error):
        return error.diagnostics
    logs.log_exception(error, activity)
    log = str(logs.own_log())
    if lacks_memory(error):
        return [OUT_OF_MEMORY(activity=activity, log=log)]
    if isinstance(error, OSError) and error.errno in _NO_ROOM:
        return [WRITE_FAILED(path=error.filename or tempfile.gettempdir(), reason=_NO_ROOM[error.errno], log=log)]
    return [INTERNAL_ERROR(kind=type(error).__name__, activity=activity, log=log)]
