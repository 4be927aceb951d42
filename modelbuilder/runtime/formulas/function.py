"""How a function of the formula language is declared."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from .values import NUMBER, TRUTH, Coded, Values

MOST_ARGUMENTS = 255
# A parameter's name says what it is given. All other names get numbers.
TEXT_PARAMETERS = frozenset({"text", "other text", "find", "replacement", "separator", "format", "unit"})
_TRUTH_PARAMETERS = frozenset({"condition", "skip blanks"})
_UNCONVERTED_PARAMETERS = frozenset({"value", "then", "otherwise", "test", "case", "fallback"})


@dataclass(frozen=True)
class Function:
    signature: str  # Optional parameters are in brackets, and a final "…" repeats the last one.
    # "alike" is a date if its arguments are, and "chosen" is whatever the argument that it picks is.
    gives: Literal["number", "text", "truth", "date", "alike", "chosen"]
    run: Callable[..., Any]
    summary: str = ""

    @cached_property
    def _parameters(self) -> list[str]:
        return [each.strip("[]") for each in self.signature.split(", ") if each not in ("", "…")]

    @property
    def fewest(self) -> int:
        return len(self._parameters) - self.signature.count("[")

    @property
    def most(self) -> int:
        return MOST_ARGUMENTS if self.signature.endswith("…") else len(self._parameters)

    def parameter(self, place: int) -> str:
        return self._parameters[min(place, len(self._parameters) - 1)]

    def __call__(self, arguments: Sequence[Values]) -> Values:
        result = self.run(*(_converted(each, self.parameter(place)) for place, each in enumerate(arguments)))
        if isinstance(result, Values):
            return result
        if isinstance(result, Coded) and self.gives == "text":
            return Values.of_texts(result.merged())
        numbers = result.spread(result.texts) if isinstance(result, Coded) else result
        return Values.of(TRUTH if self.gives == "truth" else NUMBER, numbers)


def _converted(values: Values, parameter: str) -> Any:
    if parameter in _UNCONVERTED_PARAMETERS:
        return values
    if parameter in TEXT_PARAMETERS:
        return values.as_texts()
    return values.as_truths() if parameter in _TRUTH_PARAMETERS else values.as_numbers()
