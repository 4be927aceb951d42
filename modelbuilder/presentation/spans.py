"""Texts with marked stretches, which views and Try it carry. Places count the code points of the text as it is."""

from bisect import bisect_right
from typing import Literal

from pydantic import BaseModel

Outcome = Literal["found", "missed", "false"]
GAP = " … "
_CONTEXT, _LONGEST_EXCERPT = 120, 700


class Span(BaseModel, frozen=True):
    start: int
    end: int
    kind: str = ""
    outcome: Outcome | None = None  # Only a span that was compared with the truth has one.
    confidence: float | None = None

    @property
    def is_mistake(self) -> bool:
        return self.outcome in ("missed", "false")


class MarkedText(BaseModel, frozen=True):
    text: str
    spans: list[Span] = []
    title: str = ""  # Such as the question that was asked of it.
    remark: str = ""
    row: int | None = None  # Its number, as a spreadsheet shows it.

    def excerpt(self, longest: int = _LONGEST_EXCERPT) -> "MarkedText":
        """Return about this many characters around its spans, of which the mistakes come first."""
        if len(self.text) <= longest:
            return self
        stretches = self._stretches(longest)
        text, starts, shifts = "", [start for start, _ in stretches], []
        for start, end in stretches:
            text += GAP if start else ""
            shifts.append(len(text) - start)
            text += self.text[start:end]
        spans = []
        for span in self.spans:
            place = bisect_right(starts, span.start) - 1
            if place >= 0 and span.start < stretches[place][1]:
                start, end = span.start + shifts[place], min(span.end, stretches[place][1]) + shifts[place]
                spans.append(span.model_copy(update={"start": start, "end": end}))
        return self.model_copy(update={"text": text + GAP * (stretches[-1][1] < len(self.text)), "spans": spans})

    def _stretches(self, longest: int) -> list[tuple[int, int]]:
        wanted: list[tuple[int, int]] = []
        for span in sorted(self.spans, key=lambda span: not span.is_mistake):
            end = min(span.end, span.start + longest) + _CONTEXT
            wanted = _joined([*wanted, (max(span.start - _CONTEXT, 0), min(end, len(self.text)))])
            if sum(end - start for start, end in wanted) >= longest:
                break
        return wanted or [(0, longest)]


def _joined(stretches: list[tuple[int, int]]) -> list[tuple[int, int]]:
    joined: list[tuple[int, int]] = []
    for start, end in sorted(stretches):
        if joined and start <= joined[-1][1]:
            joined[-1] = joined[-1][0], max(end, joined[-1][1])
        else:
            joined.append((start, end))
    return joined
