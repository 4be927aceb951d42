"""The held-out texts with their found, missed and false entities. For a report, only how many there are."""

import numpy as np

from modelbuilder.analysis.views import ViewRequest
from modelbuilder.presentation.figures import Axis, Figure, Series
from modelbuilder.presentation.spans import MarkedText, Outcome, Span
from modelbuilder.presentation.views import View, ViewSubject
from modelbuilder.presentation.wording import counted
from modelbuilder.tasks.entities.matching import ALONE, FOUND, WRONG_EDGES, WRONG_KIND
from modelbuilder.tasks.entities.spans import KIND
from modelbuilder.tasks.entities.views.evaluated import EvaluatedEntities
from modelbuilder.trainers.ragged import Ragged

_MOST_SHOWN = 100
_SHOWN: dict[str, tuple[Outcome, ...]] = {
    "Mistakes": ("missed", "false"),
    "Missed": ("missed",),
    "False": ("false",),
    "Found": ("found",),
}
_STRICT = (
    "An entity is found only if its words and its kind are exactly right, so a near miss is both missed and false."
)


def found_and_missed(evaluated: EvaluatedEntities, request: ViewRequest) -> View:
    problems = [] if request.public else evaluated.data_problems()
    if request.public or problems:
        note = f"{_STRICT} {evaluated.provenance}" + " To show the texts, it needs the training data." * bool(problems)
        return View(words=_in_words(evaluated, None), note=note, figures=[_bars(evaluated)], diagnostics=problems)
    kinds = ["All kinds", *evaluated.kinds]
    of_kind, shown = divmod(request.option % (len(kinds) * len(_SHOWN)), len(_SHOWN))
    kind, wanted = of_kind - 1 if of_kind else None, list(_SHOWN.values())[shown]
    of_true, of_predicted = evaluated.outcomes
    chosen = (
        _of_kind(evaluated.true, kind) & np.where(of_true == FOUND, "found" in wanted, "missed" in wanted),
        _of_kind(evaluated.predicted, kind) & (of_predicted != FOUND) & ("false" in wanted),
    )
    counts = _in_each_row(evaluated.true, chosen[0]) + _in_each_row(evaluated.predicted, chosen[1])
    positions = np.argsort(-counts, kind="stable")[: min(np.count_nonzero(counts), _MOST_SHOWN)]
    with_rest = request.option == 0
    texts = [
        MarkedText(text=text, spans=_spans(evaluated, at, chosen, with_rest), row=evaluated.row_numbers[at]).excerpt()
        for at, text in zip(positions.tolist(), evaluated.texts(positions), strict=True)
    ]
    total = int(np.count_nonzero(counts))
    listed = f"{counted(total, 'text')} of {len(counts):,}" + f"; the first {_MOST_SHOWN} are shown" * (
        total > _MOST_SHOWN
    )
    return View(
        words=_in_words(evaluated, kind),
        note=f"{_STRICT} " + (f"Below: {listed}." if total else "No held-out text has any of these."),
        texts=texts,
        filters=[
            ViewSubject(title="Kind", options=kinds, current=of_kind),
            ViewSubject(title="Show", options=list(_SHOWN), current=shown),
        ],
    )


def _of_kind(spans: Ragged, kind: int | None) -> np.ndarray:
    return np.ones(len(spans.items), bool) if kind is None else spans.items[:, KIND] == kind


def _in_each_row(spans: Ragged, chosen: np.ndarray) -> np.ndarray:
    return np.diff(np.concatenate([[0], np.cumsum(chosen)])[spans.offsets])


def _spans(evaluated: EvaluatedEntities, position: int, chosen: tuple[np.ndarray, ...], with_rest: bool) -> list[Span]:
    """Return a text's chosen spans, and those that overlap them. With `with_rest`, return all."""
    spans, is_chosen = [], []
    sides: tuple[tuple[Ragged, Outcome], ...] = (evaluated.true, "missed"), (evaluated.predicted, "false")
    for (side, mistake), outcomes, picked in zip(sides, evaluated.outcomes, chosen, strict=True):
        for at in range(*side.offsets[position : position + 2]):
            start, end, kind = map(int, side.items[at, : KIND + 1])
            if (is_found := outcomes[at] == FOUND) and mistake == "false":
                continue  # The true span stands for it.
            spans.append(
                Span(start=start, end=end, kind=evaluated.kinds[kind], outcome="found" if is_found else mistake)
            )
            is_chosen.append(picked[at])
    covered = np.zeros(max(span.end for span in spans), bool)
    for span, picked in zip(spans, is_chosen, strict=True):
        covered[span.start : span.end] |= picked
    return sorted(
        (span for span in spans if with_rest or covered[span.start : span.end].any()), key=lambda span: span.start
    )


def _in_words(evaluated: EvaluatedEntities, kind: int | None) -> str:
    true, marked, right = (evaluated.counts.sum(axis=0) if kind is None else evaluated.counts[kind]).tolist()
    entities = counted(true, "entity", "entities") + ("" if kind is None else " of this kind")
    false = counted(marked - right, "false one") if marked > right else "no false one"
    if not true:
        return f"The held-out texts have {entities}, and it marks {false}."
    return f"Of {entities}, it finds {right:,} ({right / true:.0%}) and misses {true - right:,}. It marks {false}."


def _bars(evaluated: EvaluatedEntities) -> Figure:
    of_true, of_predicted = evaluated.outcomes
    named = {"Found": FOUND, "Taken for another kind": WRONG_KIND, "Too few or too many words": WRONG_EDGES}
    counts = {name: int(np.sum(of_true == each)) for name, each in (named | {"Missed wholly": ALONE}).items()}
    counts["False, where there is none"] = int(np.sum(of_predicted == ALONE))
    return Figure(
        title="Entities",
        x=Axis(title="Number", scale="count"),
        y=Axis(title="Outcome", labels=[f"{name}: {count:,}" for name, count in counts.items()]),
        series=[Series(kind="bars", x=[count], y=[at], tone=min(at, 1)) for at, count in enumerate(counts.values())],
    )
