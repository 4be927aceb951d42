"""The formats in which a model can be exported. `export/formats.py` writes their files."""

from typing import NamedTuple


class ExportFormat(NamedTuple):
    name: str
    title: str
    icon: str
    summary: str


_RUNS_ANYWHERE = "Runs wherever onnxruntime does, with examples in Python, C# and JavaScript."
_INSTALLS = "Install it with pip and call predict(), or score a file with its script."
_ANSWERS = "Answers over HTTP with FastAPI, with its own API page and a Dockerfile."

ONNX = ExportFormat("onnx", "ONNX model", "mdi6.cube-outline", _RUNS_ANYWHERE)
PYTHON = ExportFormat("python", "Python package", "mdi6.language-python", _INSTALLS)
SERVICE = ExportFormat("service", "Web service", "mdi6.server-network", _ANSWERS)
