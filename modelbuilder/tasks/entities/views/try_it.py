"""Try it: a text to type, and the entities in it."""

from collections.abc import Mapping

import numpy as np

from modelbuilder.presentation.try_it import Answer, Field, Form
from modelbuilder.presentation.wording import counted, shorten
from modelbuilder.scenarios.description import list_some
from modelbuilder.tasks.entities.views.evaluated import EvaluatedEntities


def form(evaluated: EvaluatedEntities, draw: int = 0) -> Form:
    """Return a held-out text, by preference one with entities, and another for each `draw`."""
    field = Field(name=evaluated.text_column, kind="text", value="")
    if evaluated.data_problems():
        return Form(fields=[field], origin="Type or paste a text.", real=False, kinds=evaluated.kinds)
    with_entities = np.flatnonzero(np.diff(evaluated.true.offsets))
    position = np.random.default_rng(draw).choice(with_entities if len(with_entities) else len(evaluated.rows), 1)
    field = field.model_copy(update={"value": evaluated.texts(position)[0]})
    origin = f"Filled from training row {evaluated.row_numbers[position[0]]:,}."
    return Form(fields=[field], origin=origin, real=True, kinds=evaluated.kinds)


def answer(evaluated: EvaluatedEntities, cells: Mapping[str, str]) -> Answer:
    """`cells` holds one text, under any name."""
    (text,) = cells.values()
    spans = evaluated.find(text)
    by_kind: dict[str, dict[str, None]] = {}
    for span in spans:
        by_kind.setdefault(span.kind, {})[shorten(text[span.start : span.end], 60)] = None
    lines = [f"{shorten(kind, 40)}: {list_some(list(by_kind[kind]))}" for kind in sorted(by_kind)]
    return Answer(
        prediction=counted(len(spans), "entity", "entities") if spans else "Nothing found",
        detail="\n\n".join(lines) or f"It looks for {list_some(evaluated.kinds)}.",
        spans=spans,
    )
