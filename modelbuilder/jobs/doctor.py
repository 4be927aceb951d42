"""Tries what training depends on: each back end, the GPU, the model cache, free space and memory."""

import importlib
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from modelbuilder.diagnostics import Diagnostic
from modelbuilder.diagnostics.catalogue.commands import CHECK_FAILED
from modelbuilder.engine.executor import Unavailable
from modelbuilder.engine.pool import TrainerPool
from modelbuilder.jobs.results import DoctorCheck, DoctorResult
from modelbuilder.locations import state_folder
from modelbuilder.presentation.wording import show_size
from modelbuilder.scenarios.registry import TRAINERS
from modelbuilder.trainers.pytorch.probe import try_gpu
from modelbuilder.trainers.registry import trainer_spec
from modelbuilder.worker import logs
from modelbuilder.worker.job import Job
from modelbuilder.worker.monitor import free_memory
from modelbuilder.worker.workspace import temporary_root

_CORE_LIBRARIES = ("numpy", "scipy", "pyarrow", "onnx", "onnxruntime", "tokenizers")
_ENOUGH_BYTES = 500_000_000
_GPU_SECONDS = 120


def check(job: Job) -> DoctorResult:
    versions = logs.versions()
    about = _passed("Model Builder", "{modelbuilder}, on Python {python}, {system}.".format(**versions))
    libraries = _libraries(job)
    trainers = _trainers(job, versions) if libraries.ok else ()  # The trainers need those libraries.
    checks = [about, libraries, *trainers, _gpu(job), _model_cache(job), *_folders(job), _memory(job)]
    return DoctorResult(checks=checks, versions=versions)


def _passed(name: str, detail: str) -> DoctorCheck:
    return DoctorCheck(name=name, ok=True, detail=detail)


def _failed(job: Job, name: str, detail: str, advice: str) -> DoctorCheck:
    job.diagnose(CHECK_FAILED(name=name, detail=detail, advice=advice))
    return DoctorCheck(name=name, ok=False, detail=detail)


def _libraries(job: Job) -> DoctorCheck:
    name = "Reading and predicting"
    for library in _CORE_LIBRARIES:
        try:
            importlib.import_module(library)
        except Exception as error:
            advice = f'Run "python -m pip install --force-reinstall {library}", or install Model Builder again.'
            return _failed(job, name, f"{library} could not be loaded: {error}", advice)
    return _passed(name, f"Loads {', '.join(_CORE_LIBRARIES)}.")


def _trainers(job: Job, versions: dict[str, str]) -> Iterator[DoctorCheck]:
    job.progress(None, "Loading each trainer")
    pool, problems = TrainerPool(), dict[str, Diagnostic]()
    try:
        for name in TRAINERS:
            pool.warm(name)
        while any(map(pool.starting, TRAINERS)):
            job.check_stop()
            problems |= {each.trainer: each.diagnostic for each in pool.poll(0.2) if isinstance(each, Unavailable)}
    finally:
        pool.close()
    for name in TRAINERS:
        library, problem = trainer_spec(name).library, problems.get(name)
        if problem:
            job.diagnose(problem.model_copy(update={"severity": "error"}))
        detail = problem.message if problem else f"Loads {library} {versions.get(library, '')}".strip() + "."
        yield DoctorCheck(name=f"Trainer: {name}", ok=not problem, detail=detail)


def _gpu(job: Job) -> DoctorCheck:
    job.progress(None, "Looking for a GPU")
    answer = try_gpu(_GPU_SECONDS)
    if not (answer and answer["works"]):
        advice = "If the network trainer loads, update the graphics driver. Until then the CPU is used."
        return _failed(job, "GPU", "PyTorch could not try it.", advice)
    return _passed("GPU", f"{answer['device']} works." if answer["device"] else "None found, so the CPU is used.")


def _model_cache(job: Job) -> DoctorCheck:
    name = "Model cache"
    try:
        from huggingface_hub import constants, scan_cache_dir
    except ImportError:
        return _failed(job, name, "huggingface_hub could not be loaded.", "Install Model Builder again.")
    folder = Path(constants.HF_HUB_CACHE)
    try:
        cache = scan_cache_dir(folder) if folder.is_dir() else None
    except OSError:
        return _failed(job, name, f"{folder} cannot be read.", "Set HF_HOME to a folder of your own.")
    models = sorted(repo.repo_id for repo in cache.repos if repo.repo_type == "model") if cache else []
    if not cache or not models:
        return _passed(name, f"Empty. A pretrained model is downloaded to {folder} when it is first needed.")
    listed = ", ".join(models[:4]) + (f" and {len(models) - 4} more" if len(models) > 4 else "")
    return _passed(name, f"{listed}: {show_size(cache.size_on_disk)} in {folder}.")


def _folders(job: Job) -> Iterator[DoctorCheck]:
    places: dict[str, tuple[Callable[[], Path], str]] = {
        "Temporary folder": (temporary_root, "TMPDIR"),
        "Logs and recovery": (state_folder, "MODELBUILDER_HOME"),
    }
    for name, (find, variable) in places.items():
        advice = f"Free some disk space, or set {variable} to another folder."
        try:
            folder = find()
            folder.mkdir(0o700, parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
            free = shutil.disk_usage(folder).free
        except OSError as error:
            yield _failed(job, name, f"It cannot be written: {error.strerror}.", advice)
            continue
        detail = f"{show_size(free)} free in {folder}."
        yield _passed(name, detail) if free >= _ENOUGH_BYTES else _failed(job, name, f"Only {detail}", advice)


def _memory(job: Job) -> DoctorCheck:
    free = max(0, free_memory())
    if free < _ENOUGH_BYTES:
        return _failed(job, "Memory", f"Only {show_size(free)} free.", "Close other programs.")
    return _passed("Memory", f"{show_size(free)} free, and {os.cpu_count()} cores.")
