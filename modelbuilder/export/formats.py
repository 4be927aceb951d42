"""The files of each export format, by their names in its folder."""

import inspect
import json
import re
import unicodedata
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

from modelbuilder import __version__, runtime
from modelbuilder.diagnostics.catalogue.general import SETTING_INVALID
from modelbuilder.export.card import card_facts
from modelbuilder.export.description import describe
from modelbuilder.export.exported_model import ExportedModel
from modelbuilder.export.manifest import MANIFEST
from modelbuilder.export.templates import render
from modelbuilder.locations import resource
from modelbuilder.runtime.folder import SCHEMA_FILE
from modelbuilder.scenarios import Scenario
from modelbuilder.scenarios.exports import ExportFormat
from modelbuilder.scenarios.registry import options_of

Files = dict[str, bytes]

_MAX_NAME_LENGTH = 40
_WHY_NOT_OFFERED = {
    "onnx": "This kind of model is not one ONNX graph that takes a table's columns. ",
    "service": "The service needs a model whose input can be sent as rows of JSON. ",
    **dict.fromkeys(("excel", "sql"), "This kind of model has no form in plain formulas. "),
}


def offered_format(scenario: Scenario, format: str | None) -> ExportFormat:
    """Return the format of this name, by default the scenario's first."""
    offered = {each.name: each for each in scenario.export_formats}
    if format is not None and format not in offered:
        advice = f"{_WHY_NOT_OFFERED.get(format, '')}Choose one of: {', '.join(offered)}."
        raise SETTING_INVALID.error(value=format, setting="the format", advice=advice)
    return offered[format] if format else scenario.export_formats[0]


def export_files(exported: ExportedModel, format: str, in_formulas: Files | None = None) -> Files:
    """Return all the files of a folder. A format in formulas brings its own, and has no check rows."""
    context = _context(exported) | ({"row": None} if in_formulas else {})
    files = in_formulas or FORMATS[format](exported)
    files |= {"MODEL_CARD.md": render("MODEL_CARD.md", **context, **card_facts(exported))}
    manifest = {"exported_by": f"Model Builder {__version__}", "format": format, "files": sorted(files)}
    return files | {MANIFEST: _json(manifest)}


def package_name(title: str) -> str:
    """Return an identifier that is no keyword and no standard module, whatever the title."""
    letters = unicodedata.normalize("NFKD", title).encode("ascii", "ignore").decode().lower()
    stem = re.sub(r"[^a-z0-9]+", "_", letters)[:_MAX_NAME_LENGTH].strip("_").removesuffix("_model") or "trained"
    return f"model_{stem}" if stem[0].isdigit() else f"{stem}_model"


def _onnx(exported: ExportedModel) -> Files:
    names = ("README.md", "example.py", "example.mjs", "Example.cs")
    context = _context(exported, "onnx")
    folder = "onnx" if exported.predictor.row_for_row else "onnx/one_picture"
    return _model_files(exported, "onnx") | {name: render(f"{folder}/{name}", **context) for name in names}


def _python(exported: ExportedModel, service: bool = False) -> Files:
    context = _context(exported) | {"service": service}
    package = _model_files(exported) | {"__init__.py": resource("export", "python", "package.py").read_bytes()}
    package |= _source_files(runtime)
    for name in (exported.schema.predictor.partition(":")[0], *exported.predictor.imports):
        package |= _source_files(import_module(f"modelbuilder.{name}"))
    files = {name: render(f"python/{name}", **context) for name in ("README.md", "pyproject.toml", "predict.py")}
    if (command := exported.run.scenario.command) and command.beside_predict:
        files[f"{command.name}.py"] = render(f"python/{command.name}.py", **context)
    return files | {f"{context['package']}/{name}": content for name, content in package.items()}


def _service(exported: ExportedModel) -> Files:
    context = _context(exported)
    files = {name: render(f"service/{name}", **context) for name in ("serve.py", "Dockerfile")}
    files["request.json"] = _json([context["row"]] if exported.predictor.row_for_row else exported.check_rows.records)
    files[f"{context['package']}/service.py"] = resource("export", "service", "service.py").read_bytes()
    return _python(exported, service=True) | files


FORMATS: dict[str, Callable[[ExportedModel], Files]] = {"onnx": _onnx, "python": _python, "service": _service}


def _model_files(exported: ExportedModel, format: str = "python") -> Files:
    bundle, (records, expected, related) = exported.contents.bundle, exported.check_rows_for(format)
    checks: dict[str, Any] = {"tolerance": exported.tolerance} | ({"join": related} if related else {})
    if exported.predictor.row_for_row:
        checks["rows"] = [{"input": row, "expected": answer} for row, answer in zip(records, expected, strict=True)]
    else:
        checks |= {"input": records, "expected": expected}
    scenario = exported.run.scenario
    ignored = [option for option in options_of("predict", for_job=True).values() if option.name in scenario.ignores]
    schema = describe(bundle, [*scenario.export_options, *ignored])  # The export accepts what the app accepts.
    return bundle.files | {SCHEMA_FILE: _json(schema), "check_rows.json": _json(checks)}


def _source_files(module: ModuleType) -> Files:
    """Return a module's source, or all of a package's, at the same place as in the app, so relative imports hold."""
    file, place = Path(inspect.getfile(module)), module.__name__.partition(".")[2].replace(".", "/")
    if file.stem != "__init__":
        return {f"{place}.py": file.with_suffix(".py").read_bytes()}
    names = [each.relative_to(file.parent).as_posix() for each in file.parent.rglob("*.py")]
    return {f"{place}/{name}": (file.parent / name).read_bytes() for name in names}


def _context(exported: ExportedModel, format: str = "python") -> dict[str, Any]:
    return {
        "title": exported.title,
        "package": package_name(exported.title),
        "schema": exported.schema,
        "predictor": exported.predictor,
        "joins": [step.plan for step in exported.predictor.replay.joins],
        "options": exported.run.scenario.export_options,
        "command": exported.run.scenario.command,
        "texts": [each for each in exported.schema.inputs if each.type == "tokens"],
        "pictures": [each for each in exported.schema.inputs if each.type == "pixels"],
        "row": next(iter(exported.check_rows_for(format).records), {}),
    }


def _json(value: Any) -> bytes:
    """Return JSON in ASCII, so that it reads the same whatever encoding its reader assumes."""
    return (json.dumps(value, indent=2, allow_nan=False) + "\n").encode()
