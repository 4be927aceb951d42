"""How well each kind of entity is found."""

from modelbuilder.analysis.views import ViewRequest
from modelbuilder.presentation.figures import Axis, Cell, Figure, Heading, Series, Table
from modelbuilder.presentation.views import View
from modelbuilder.presentation.wording import shorten
from modelbuilder.tasks.entities.views.evaluated import EvaluatedEntities

_MOST_DRAWN, _FEW = 10, 10
_HEADINGS = [
    Heading(title="Kind"),
    Heading(title="Entities", style="count", explanation="How many the held-out texts have."),
    Heading(title="Missed", style="count"),
    Heading(title="False", style="count"),
    Heading(title="Recall", style="percent", explanation="The share of the true entities that it finds."),
    Heading(title="Precision", style="percent", explanation="The share of what it marks that is right."),
    Heading(title="F1", style="percent", explanation="Recall and precision in one figure."),
]


def _share(part: int, whole: int) -> float | None:
    return part / whole if whole else None


def each_kind(evaluated: EvaluatedEntities, request: ViewRequest) -> View:
    counts = {kind: each for kind, each in zip(evaluated.kinds, evaluated.counts.tolist(), strict=True) if any(each)}
    f1 = {kind: 2 * right / (true + marked) for kind, (true, marked, right) in counts.items()}
    order = sorted(counts, key=lambda kind: (f1[kind], -counts[kind][0]))
    if not (present := [kind for kind in order if counts[kind][0]]):
        return View(words="The held-out texts have no entity to judge it by.", note=evaluated.provenance)
    rows: list[list[Cell]] = [
        [kind, true, true - right, marked - right, _share(right, true), _share(right, marked), f1[kind]]
        for kind, (true, marked, right) in ((kind, counts[kind]) for kind in order)
    ]
    few = sum(counts[kind][0] < _FEW for kind in present)
    note = f" The figures of a kind with fewer than {_FEW} entities are rough." * bool(few)
    return View(
        words=_in_words([kind for kind in present if counts[kind][0] >= _FEW] or present, counts),
        note=evaluated.provenance + note,
        figures=[_bars(present[:_MOST_DRAWN], counts, len(present) > _MOST_DRAWN)],
        table=Table(title="Each kind, the hardest first", headings=_HEADINGS, rows=rows),
    )


def _in_words(hardest_first: list[str], counts: dict[str, list[int]]) -> str:
    true, marked, right = counts[hardest := hardest_first[0]]
    name = f'"{shorten(hardest, 40)}"'
    if not marked:
        return f"It never marks {name}, of which there are {true:,}."
    figures = f"finds {right / true:.0%} of them, and {right / marked:.0%} of those that it marks are right."
    if all(2 * counts[kind][2] == counts[kind][0] + counts[kind][1] for kind in hardest_first):
        kinds = "every kind" if len(counts) == len(hardest_first) else "the common kinds"
        return f"Of {kinds}, it finds every entity and marks no false one."
    return f"{name} is the hardest kind. It {figures}" if len(counts) > 1 else f"Of {name}, it {figures}"


def _bars(kinds: list[str], counts: dict[str, list[int]], are_some: bool) -> Figure:
    def series(name: str, tone: int, verb: str) -> Series:
        pairs = [(counts[kind][2], counts[kind][tone]) for kind in kinds]
        return Series(
            kind="bars",
            name=name,
            tone=tone,
            x=[right / max(whole, 1) for right, whole in pairs],
            y=[place - 0.19 + 0.38 * tone for place in range(len(kinds))],
            size=0.36,
            tips=[f"{right:,} of {whole:,} were {verb}" for right, whole in pairs],
        )

    return Figure(
        title="The hardest kinds" if are_some else "Each kind",
        x=Axis(title="Share", scale="percent", limits=(0, 1)),
        y=Axis(title="Kind", labels=kinds),
        series=[series("Found (recall)", 0, "found"), series("Right when marked (precision)", 1, "right")],
    )
