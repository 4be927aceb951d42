"""The catalogue declares every diagnostic, in a module here for each area or in a task's own `diagnostics.py`."""

from importlib import import_module, util
from pkgutil import iter_modules

from modelbuilder.diagnostics.entry import Entry


def entries() -> dict[str, list[Entry]]:
    """Return the wordings of each code. The first one's explanation stands for the code."""
    tasks = [task.name for task in iter_modules(import_module("modelbuilder.tasks").__path__) if task.ispkg]
    modules = sorted(f"{__name__}.{area.name}" for area in iter_modules(__path__))
    modules += filter(util.find_spec, (f"modelbuilder.tasks.{task}.diagnostics" for task in sorted(tasks)))
    by_code: dict[str, list[Entry]] = {}
    for module in modules:
        for entry in vars(import_module(module)).values():
            if isinstance(entry, Entry) and entry not in by_code.setdefault(entry.code, []):
                by_code[entry.code].append(entry)
    return dict(sorted(by_code.items()))
