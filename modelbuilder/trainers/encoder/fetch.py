"""Finds an encoder in a folder or in the hub's cache, or downloads it.

The hub's client can wait for minutes, and the environment overrides its timeouts. So it runs on a thread that we can
walk away from, while the caller's thread keeps time and watches for Stop.
"""

import errno
import io
import os
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from pathlib import Path
from typing import Any, TypeVar

from huggingface_hub import constants, errors, get_hf_file_metadata, hf_hub_download, hf_hub_url, try_to_load_from_cache
from tqdm import tqdm

from modelbuilder.diagnostics import Error
from modelbuilder.trainers.encoder import folder as files
from modelbuilder.trainers.encoder.folder import EncoderFolder, unavailable
from modelbuilder.worker.job import Job

Result = TypeVar("Result")
FIRST_ANSWER_SECONDS = 5
STALL_SECONDS = 60
_GO_ONLINE = "Train again with an internet connection, or name a folder that holds the model."
_CHECK_NAME = 'Check the name. It is a folder, or a model on the Hugging Face hub such as "owner/model".'


def find_encoder(name: str) -> EncoderFolder | None:
    """Return the folder of that name, or a whole copy in the cache. The network is not used."""
    path = Path(os.path.expanduser(name))  # noqa: PTH111 (Path's own raises for an unknown user)
    if os.path.isdir(path):  # noqa: PTH112 (and for a name that is too long)
        return EncoderFolder(path.resolve().name, path)
    try:
        config = try_to_load_from_cache(name, files.CONFIG)
    except (ValueError, OSError):
        return None
    cached = EncoderFolder(name, Path(config).parent) if isinstance(config, str) else None
    return cached if cached and cached.is_complete() else None


def require_encoder(name: str) -> EncoderFolder:
    found = find_encoder(name)
    if found is None:
        raise unavailable(name, "it has not been downloaded, and downloads are turned off", _GO_ONLINE)
    found.check()
    return found


class Download:
    """One encoder's download. Its methods raise encoder-unavailable, or Cancelled when the job is stopped."""

    def __init__(self, name: str, job: Job) -> None:
        self._name, self._job = name, job
        self._received = 0
        self._heard_at = 0.0
        self._abandoned = False
        self._sizes: dict[str, int] = {}

    def size(self) -> int:
        """Ask the hub how many bytes there are to download."""
        if not self._sizes:
            if constants.is_offline_mode():
                raise unavailable(self._name, "it has not been downloaded, and HF_HUB_OFFLINE is set", _GO_ONLINE)
            config = self._watch(lambda: self._size_of(files.CONFIG), FIRST_ANSWER_SECONDS)
            if config is None:
                raise unavailable(self._name, f"it has no {files.CONFIG}")
            self._sizes = {files.CONFIG: config} | self._watch(self._other_sizes, STALL_SECONDS)
        return sum(self._sizes.values())

    def run(self) -> None:
        total = self.size()
        activity = f"Downloading the encoder ({megabytes(total)} MB)"
        self._job.progress(0.0, activity)
        self._watch(self._fetch_files, STALL_SECONDS, lambda: self._job.progress(self._received / total, activity))

    def _other_sizes(self) -> dict[str, int]:
        weights = self._size_of(files.WEIGHTS)
        if weights is None or weights > files.MAX_WEIGHT_BYTES:
            raise unavailable(self._name, files.NO_SAFETENSORS if weights is None else files.TOO_LARGE)
        sizes = {file: self._size_of(file) for file in (*files.OPTIONAL_FILES, files.TOKENIZER)}
        if sizes[files.TOKENIZER] is None:
            sizes[files.VOCABULARY] = self._size_of(files.VOCABULARY)
            if sizes[files.VOCABULARY] is None:
                raise unavailable(self._name, f"it lacks {files.TOKENIZER}")
        # The weights come last, so a copy that has them is whole.
        return {file: size for file, size in sizes.items() if size is not None} | {files.WEIGHTS: weights}

    def _size_of(self, file: str) -> int | None:
        try:
            size = get_hf_file_metadata(hf_hub_url(self._name, file), timeout=STALL_SECONDS).size or 1
        except errors.EntryNotFoundError:
            size = None
        except errors.HfHubHTTPError as failure:
            # A mirror may answer a bare 404 for a missing file. Only for the first one can that mean the model.
            if file == files.CONFIG or failure.response.status_code != 404:
                raise
            size = None
        self._heard_at = time.monotonic()
        return size

    def _fetch_files(self) -> None:
        done = 0

        def hear(received: int) -> None:
            if self._abandoned:
                raise InterruptedError
            self._received, self._heard_at = done + received, time.monotonic()

        class Progress(tqdm):
            def __init__(self, **options: Any) -> None:
                super().__init__(**options | {"file": io.StringIO(), "disable": False})

            def update(self, count: float | None = 1) -> None:
                self.n += int(count or 0)
                hear(self.n)

        for file, size in self._sizes.items():
            hf_hub_download(self._name, file, tqdm_class=Progress)
            hear(size)
            done += size

    def _watch(self, work: Callable[[], Result], patience: float, report: Callable[[], None] | None = None) -> Result:
        future: Future[Result] = Future()

        def run() -> None:
            try:
                future.set_result(work())
            except Exception as error:
                future.set_exception(error)

        self._heard_at = time.monotonic()
        threading.Thread(target=run, daemon=True).start()
        try:
            while wait([future], 0.05).not_done:
                self._job.check_stop()
                if time.monotonic() - self._heard_at > patience:
                    raise _explain(self._name, TimeoutError())
                if report:
                    report()
        finally:
            self._abandoned = not future.done()
        if failure := future.exception():
            raise _explain(self._name, failure) from failure
        return future.result()


def megabytes(size: int) -> int:
    return max(1, round(size / 1e6))


def _explain(name: str, failure: BaseException) -> Error:
    status = getattr(getattr(failure, "response", None), "status_code", None)
    if isinstance(failure, Error):
        return failure
    if isinstance(failure, errors.GatedRepoError):
        return unavailable(name, "its owner restricts who may download it", 'Ask for access and run "hf auth login".')
    if isinstance(failure, errors.HFValidationError) or status in (401, 403, 404):
        return unavailable(name, "there is no such folder, and the hub offers no such model", _CHECK_NAME)
    if getattr(failure, "errno", None) in (errno.ENOSPC, errno.EACCES, errno.EROFS, errno.ENOTDIR, errno.EEXIST):
        advice = "Free some disk space, or point HF_HOME to a folder that can be written."
        return unavailable(name, "it could not be saved in the cache", advice)
    return unavailable(name, "it has not been downloaded, and the model hub did not answer", _GO_ONLINE)
