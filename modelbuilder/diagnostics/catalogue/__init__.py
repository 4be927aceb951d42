"""Every diagnostic that Model Builder can give, one module for each area."""

import importlib
import pkgutil

from modelbuilder.diagnostics.entry import Entry


def entries() -> dict[str, list[Entry]]:
    """The wordings of each code. The first one's explanation stands for the code."""
    by_code: dict[str, list[Entry]] = {}
    for area in sorted(module.name for module in pkgutil.iter_modules(__path__)):
        for entry in vars(importlib.import_module(f"{__name__}.{area}")).values():
            if isinstance(entry, Entry) and entry not in by_code.setdefault(entry.code, []):
                by_code[entry.code].append(entry)
    return dict(sorted(by_code.items()))
