"""Model Builder: from a spreadsheet to a trained, understood, exported model."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from modelbuilder.api.estimators import ModelBuilderClassifier, ModelBuilderRegressor
    from modelbuilder.api.project import Project, check, load, start_labelling, train
    from modelbuilder.diagnostics import Diagnostic, Error
    from modelbuilder.trainers.sdca.estimators import SdcaClassifier, SdcaRegressor

__version__ = "1.0.0"
__all__ = [
    "Diagnostic",
    "Error",
    "ModelBuilderClassifier",
    "ModelBuilderRegressor",
    "Project",
    "SdcaClassifier",
    "SdcaRegressor",
    "check",
    "load",
    "start_labelling",
    "train",
]

# Unless told so before it loads, onnxruntime reports its use to Microsoft, and leaves a file in the temporary folder.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

# Every process of ours imports this module, so each name is loaded when it is first used.
_HOMES = {
    "Diagnostic": "diagnostics",
    "Error": "diagnostics",
    "ModelBuilderClassifier": "api.estimators",
    "ModelBuilderRegressor": "api.estimators",
    "Project": "api.project",
    "check": "api.project",
    "load": "api.project",
    "start_labelling": "api.project",
    "train": "api.project",
    "SdcaClassifier": "trainers.sdca.estimators",
    "SdcaRegressor": "trainers.sdca.estimators",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
