"""The one-folder desktop bundle, for PyInstaller. One executable is the window, the command line and their children."""

import shutil
import subprocess
import sys
from fnmatch import fnmatch
from pathlib import Path

from PyInstaller import isolated
from PyInstaller.utils.hooks import collect_data_files, collect_submodules, copy_metadata

HERE = Path(SPECPATH)
ROOT = HERE.parents[1]
sys.path.insert(0, str(ROOT))

# The Python API and the estimators are out of a bundle's reach, and so are the libraries that only they need.
UNREACHABLE = ["modelbuilder.api.frames", "modelbuilder.trainers.sdca.estimators", "pandas", "sklearn", "joblib"]
# Found through optional imports, if they are installed where the bundle is built.
BYSTANDERS = [
    "_pytest", "fastapi", "hypothesis", "mypy", "openpyxl", "pytest", "setuptools", "snapml", "starlette", "tkinter",
    "uvicorn", "pydantic.mypy", "pydantic.v1", "PySide6.QtNetwork", "pyqtgraph.examples", "pyqtgraph.opengl",
]
UNUSED_FILES = [
    "onnx/backend/test/*", "onnxruntime/capi/libonnxruntime.so*", "pyarrow/include/*", "pyarrow/src/*",
    "pyarrow/tests/*", "pyarrow/*.pyx", "pyarrow/*.pxi", "pyarrow/*.pxd", "PySide6/Qt/translations/*",
    "torch/bin/test_*", "torch/bin/protoc*", "torch/bin/*Test*", "torch/include/*", "torch/lib/*test*", "torch/test/*",
    "torch/testing/_internal/common_methods_invocations.py",
    *(f"*{name}*" for name in ("arrow_azure", "arrow_flight", "arrow_gcs", "arrow_python_flight", "arrow_s3")),
    *(f"pyarrow/_{name}.*" for name in ("azurefs", "flight", "gcsfs", "s3fs")),
]
WITH_LARGE_SYMBOL_TABLES = ["libtorch_cpu.so", "libtorch_python.so", "libllvmlite.so"]


@isolated.decorate
def imports_of_transformers():
    """It finds its models by reading its own folder, so it goes in as source. This is what it then needs of others."""
    import sys

    from transformers import AutoModel, DistilBertModel, T5EncoderModel

    return [name for name, module in list(sys.modules.items()) if getattr(module, "__spec__", None)]


def used(entries):
    """An entry is a place in the bundle, a source and a kind. A link's source is the place that it points to."""
    def unused(place):
        return any(fnmatch(Path(place).as_posix(), pattern) for pattern in UNUSED_FILES)

    return [entry for entry in entries if not (unused(entry[0]) or (entry[2] == "SYMLINK" and unused(entry[1])))]


excluded = [*UNREACHABLE, *BYSTANDERS, "transformers"]
by_name = [*collect_submodules("modelbuilder"), *imports_of_transformers(), "psycopg"]
analysis = Analysis(
    [HERE / "entry.py"],
    pathex=[ROOT],
    hiddenimports=sorted(name for name in by_name if not any(f"{name}.".startswith(f"{each}.") for each in excluded)),
    excludes=excluded,
    datas=[
        (ROOT / "resources", "modelbuilder/_resources"),
        *collect_data_files("transformers", include_py_files=True),
        # Each library's version and licence.
        *(entry for entry in copy_metadata("modelbuilder", recursive=True) if not entry[1].startswith("modelbuilder")),
        *copy_metadata("psycopg"),
    ],
    # Exports copy the runtime's source, and numba keeps compiled kernels beside theirs.
    module_collection_mode={"modelbuilder.runtime": "pyz+py", "modelbuilder.trainers.sdca": "py"},
)
executable = EXE(
    PYZ(analysis.pure), analysis.scripts, name="modelbuilder", exclude_binaries=True, upx=False, hide_console="hide-early"
)
bundle = Path(COLLECT(executable, used(analysis.binaries), used(analysis.datas), name="modelbuilder", upx=False).name)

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
