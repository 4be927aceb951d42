"""The files of each export format, by their names in its folder."""

import json
import re
import unicodedata
from collections.abc import Callable
from pathlib import Path
from typing import Any

from modelbuilder import __version__, runtime
from modelbuilder.export.card import card_facts
from modelbuilder.export.description import describe
from modelbuilder.export.manifest import MANIFEST
from modelbuilder.export.subject import Subject
from modelbuilder.export.templates import render
from modelbuilder.locations import resource
from modelbuilder.runtime.folder import GRAPH_FILE, SCHEMA_FILE

Files = dict[str, bytes]

_MAX_NAME_LENGTH = 40


def export_files(subject: Subject, format: str) -> Files:
    files = FORMATS[format](subject) | {"MODEL_CARD.md": render("MODEL_CARD.md", **card_facts(subject))}
    manifest = {"exported_by": f"Model Builder {__version__}", "format": format, "files": sorted(files)}
    return files | {MANIFEST: _json(manifest)}


def package_name(title: str) -> str:
    """An identifier that is no keyword and no standard module, whatever the title."""
    letters = unicodedata.normalize("NFKD", title).encode("ascii", "ignore").decode().lower()
    stem = re.sub(r"[^a-z0-9]+", "_", letters)[:_MAX_NAME_LENGTH].strip("_").removesuffix("_model") or "trained"
    return f"model_{stem}" if stem[0].isdigit() else f"{stem}_model"


def _onnx(subject: Subject) -> Files:
    names = ("README.md", "example.py", "example.mjs", "Example.cs")
    return _model(subject) | {name: render(f"onnx/{name}", **_context(subject)) for name in names}


def _python(subject: Subject, service: bool = False) -> Files:
    context = _context(subject) | {"service": service}
    package = _model(subject) | {"__init__.py": resource("export", "python", "package.py").read_bytes()}
    package |= {f"runtime/{file.name}": file.read_bytes() for file in Path(runtime.__file__).parent.glob("*.py")}
    files = {name: render(f"python/{name}", **context) for name in ("README.md", "pyproject.toml", "predict.py")}
    return files | {f"{context['package']}/{name}": content for name, content in package.items()}


def _service(subject: Subject) -> Files:
    context = _context(subject)
    files = {name: render(f"service/{name}", **context) for name in ("serve.py", "Dockerfile")}
    files["request.json"] = _json([context["row"]])
    files[f"{context['package']}/service.py"] = resource("export", "service", "service.py").read_bytes()
    return _python(subject, service=True) | files


FORMATS: dict[str, Callable[[Subject], Files]] = {"onnx": _onnx, "python": _python, "service": _service}


def _model(subject: Subject) -> Files:
    bundle = subject.bundle
    checks = [{"input": row, "expected": answer} for row, answer in zip(*subject.check_rows, strict=True)]
    return {
        GRAPH_FILE: bundle.onnx,
        SCHEMA_FILE: _json(describe(bundle.schema)),
        "check_rows.json": _json({"tolerance": subject.tolerance, "rows": checks}),
        **{Path(name).name: text.encode() for name, text in bundle.files.items()},
    }


def _context(subject: Subject) -> dict[str, Any]:
    schema = subject.bundle.schema
    return {
        "title": subject.title,
        "package": package_name(subject.title),
        "schema": schema,
        "texts": [each for each in schema.inputs if each.type == "tokens"],
        "row": subject.check_rows.records[0],
    }


def _json(value: Any) -> bytes:
    """In ASCII, so that it reads the same whatever encoding its reader assumes."""
    return (json.dumps(value, indent=2, allow_nan=False) + "\n").encode()
