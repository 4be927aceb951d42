"""The one-folder desktop bundle, for PyInstaller. One executable is the window, the command line and their children."""

import py_compile
import re
import shutil
import subprocess
import sys
from fnmatch import fnmatch
from importlib.metadata import files
from importlib.util import find_spec
from pathlib import Path

from PyInstaller import isolated
from PyInstaller.depend.bindepend import get_imports
from PyInstaller.utils.hooks import collect_data_files, collect_submodules, copy_metadata

HERE = Path(SPECPATH)
ROOT = HERE.parents[1]
sys.path.insert(0, str(ROOT))

# These read their own source and import by name, which no analysis can follow. They are copied as they are.
COPIED = ["functorch", "mpmath", "networkx", "sympy", "torch", "torchgen", "transformers"]
LEFT_OUT = [
    # The Python API and the estimators are out of a bundle's reach, and so is what only they need.
    "modelbuilder.api.frames", "modelbuilder.trainers.sdca.estimators", "sklearn", "joblib",
    "modelbuilder.api.estimators", "modelbuilder.api.predicted_frames", "narwhals", "polars",
    # Reached only by optional imports.
    "dask", "distributed",
    "_pytest", "fastapi", "hypothesis", "mypy", "openpyxl", "pytest", "setuptools", "snapml", "starlette", "uvicorn",
    "numba.cuda", "numba.tests", "onnx.reference", "pydantic.mypy", "pydantic.v1", "PySide6.QtNetwork",
    "pyqtgraph.examples", "pyqtgraph.opengl", "scipy.io", "scipy.ndimage", "scipy.signal",
    "scipy.stats", "antigravity", "ensurepip", "idlelib", "lib2to3", "pydoc_data", "tkinter", "turtle", "turtledemo",
    "curses", "readline",
]
UNUSED_FILES = [
    "*/__pycache__", "*/tests", "*.pyi", "onnx/backend/test/*", "onnxruntime/capi/libonnxruntime.so*",
    "pyarrow/include/*", "pyarrow/src/*", "pyarrow/tests/*", "pyarrow/*.pyx", "pyarrow/*.pxi", "pyarrow/*.pxd",
    "PySide6/Qt/translations/*", "torch/bin/test_*", "torch/bin/protoc*", "torch/bin/*Test*", "torch/include",
    "torch/lib/*test*", "torch/test", "transformers/models/*/modular_*", "pyarrow/libarrow_python*.so", "*.so.*00.0.0",
    # For devices with no desktop, and GTK's dialogs, which would bring all of GTK. The desktop's portal has its own.
    *(f"PySide6/Qt/plugins/{name}*" for name in ("egldevice", "generic", "platformthemes/libqgtk3")),
    *(f"PySide6/Qt/plugins/platforms/libq{name}*" for name in ("eglfs", "linuxfb", "minimal", "vk", "vnc")),
    "*libQt6EglF*", "*libQt6Network*",
    *(f"*libarrow_{name}*" for name in ("azure", "flight", "gcs", "python_flight", "s3")),
    *(f"pyarrow/_{name}.*" for name in ("azurefs", "flight", "gcsfs", "s3fs")),
]
WITH_LARGE_SYMBOL_TABLES = ["_ml_dtypes_ext.*", "libllvmlite.so", "libpython3*", "libtorch_cpu.so", "libtorch_python.so"]


@isolated.decorate
def modules_that_torch_trainers_load(left_out):
    import sys

    sys.modules.update(dict.fromkeys(left_out))
    import torch.onnx.utils
    from transformers import AutoModel, Dinov2Model, DistilBertModel, ResNetModel, ViTModel

    from modelbuilder.tasks.forecasting.trainers.pretrained import tracer  # Its library imports pandas.
    from modelbuilder.tasks.pictures.trainers import tuning
    from modelbuilder.trainers.encoder import backend
    from modelbuilder.trainers.network import backend

    specs = (getattr(module, "__spec__", None) for module in list(sys.modules.values()))
    return {spec.name: spec.origin for spec in specs if spec and spec.has_location}


def within(module, packages):
    return any(f"{module}.".startswith(f"{package}.") for package in packages)


def unused(place):
    return any(fnmatch(Path(place).as_posix(), pattern) for pattern in UNUSED_FILES)


def used(entries):
    """An entry is a place in the bundle, a source and a kind. A link's source is the place that it points to."""
    return [entry for entry in entries if not (unused(entry[0]) or (entry[2] == "SYMLINK" and unused(entry[1])))]


def linked(binaries):
    """Without the system libraries that came along only for what was then left out."""
    if sys.platform != "linux":
        return binaries
    system = {place: source for place, source, kind in binaries if kind == "BINARY" and "/" not in place}
    needed = {name for name in system if name.startswith("libpython")}
    for place, source, kind in binaries:
        if kind != "SYMLINK" and place not in system:
            needed |= {name for name, _ in get_imports(source)}  # Those of its libraries too.
    return [entry for entry in binaries if entry[0] not in system or entry[0] in needed]


def models_of_pictures_and_sound(loaded):
    for folder in Path(find_spec("transformers").origin).with_name("models").iterdir():
        source = "".join(file.read_text(encoding="utf-8") for file in folder.glob("modeling_*.py"))
        in_use = f"transformers.models.{folder.name}" in loaded
        if not in_use and re.search("pixel_values|input_features|input_values", source):
            yield f"transformers/models/{folder.name}"


def copy_package(name, into, loaded):
    """Only the modules that are known to load get bytecode, of a kind that outlives a change of the files' dates."""
    folder = Path(find_spec(name).origin).parent
    site = folder.parent
    shutil.copytree(
        folder, into / name, ignore=lambda at, names: [each for each in names if unused(Path(at, each).relative_to(site))]
    )
    for module, origin in loaded.items():
        if within(module, [name]) and origin.endswith(".py"):
            place = Path(origin).relative_to(site)
            py_compile.compile(into / place, dfile=place, invalidation_mode=py_compile.PycInvalidationMode.UNCHECKED_HASH)


loaded = modules_that_torch_trainers_load(LEFT_OUT)
UNUSED_FILES += models_of_pictures_and_sound(loaded)
standard = [name for name in sys.stdlib_module_names if not name.startswith("_") and find_spec(name)]
# Jobs, tasks, targets and trainers are named only in strings. A package that fails to import must not be skipped.
by_name = [*collect_submodules("modelbuilder", on_error="raise"), *loaded, *standard, "numba._devicearray", "psycopg"]
# These are compiled, so their own imports cannot be followed either.
by_name += [*collect_submodules("chardet"), *collect_submodules("pyreadstat"), *collect_submodules("holidays")]
by_name += collect_submodules("sqlglot")  # It loads a dialect by its name.
by_name += [file.name.partition(".")[0] for file in files("chardet") if "__mypyc" in file.name]
analysis = Analysis(
    [HERE / "entry.py"],
    pathex=[ROOT],
    hiddenimports=sorted(name for name in by_name if not within(name, COPIED + LEFT_OUT)),
    excludes=COPIED + LEFT_OUT,
    datas=[
        (ROOT / "resources", "modelbuilder/_resources"),
        *collect_data_files("chardet"),
        *collect_data_files("holidays"),
        *collect_data_files("kernels", includes=["**/*.json"]),  # transformers cannot load a model without them.
        # Each library's version and licence.
        *(entry for entry in copy_metadata("modelbuilder", recursive=True) if not entry[1].startswith("modelbuilder")),
    ],
    # A mode also holds for sub-packages. Exports copy predictors' source, and numba keeps kernels beside theirs.
    module_collection_mode={
        "modelbuilder.runtime": "pyz+py", "modelbuilder.tasks": "pyz+py", "modelbuilder.trainers.sdca": "py",
        "modelbuilder.trainers.boosting.blocks": "py",
        "psycopg": "py",  # Its licence asks that it can be replaced.
    },
)
executable = EXE(
    PYZ(analysis.pure), analysis.scripts, name="modelbuilder", exclude_binaries=True, upx=False, hide_console="hide-early"
)
binaries = linked(used(analysis.binaries))
bundle = Path(COLLECT(executable, binaries, used(analysis.datas), name="modelbuilder", upx=False).name)

for name in COPIED:
    copy_package(name, bundle / "_internal", loaded)
shutil.copytree(HERE / "licences", bundle / "licences")
for name in ("LICENSE", "NOTICES.md"):
    shutil.copy(ROOT / name, bundle / "licences")
if sys.platform == "linux":
    (bundle / "desktop").mkdir()
    for file in (HERE / "modelbuilder.desktop", HERE / "modelbuilder.xml", ROOT / "resources" / "icon.svg"):
        shutil.copy(file, bundle / "desktop")
    shutil.copy(HERE / "add-to-desktop.sh", bundle)
    for name in WITH_LARGE_SYMBOL_TABLES:
        subprocess.run(["strip", "--strip-unneeded", next(bundle.rglob(name)).resolve()], check=True)
