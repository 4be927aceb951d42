"""Lists the declared options in the API's docstrings."""

import inspect
from collections.abc import Callable
from typing import Any, TypeVar

from modelbuilder.scenarios.registry import options_of

Function = TypeVar("Function", bound=Callable[..., Any])


def lists_options(command: str) -> Callable[[Function], Function]:
    """End a docstring with the options of a command, as they are declared."""

    def decorate(function: Function) -> Function:
        lines = [inspect.getdoc(function) or "", "", "Other Parameters", "----------------"]
        for name, option in (options_of(command) | options_of(command, for_job=True)).items():
            if name not in inspect.signature(function).parameters:
                kind = " or ".join(map(repr, option.choices)) or option.type.__name__
                kind = "dict by column" if option.takes_pairs else f"list of {kind}" if option.repeats else kind
                lines += [f"{name} : {kind}", f"    {option.help}"]
        function.__doc__ = "\n".join(lines)
        return function

    return decorate
