"""Try it: a passage and a question to type, and the words that answer it."""

from collections.abc import Mapping

import numpy as np

from modelbuilder.presentation.spans import Span
from modelbuilder.presentation.try_it import Answer, Field, Form
from modelbuilder.presentation.wording import shorten
from modelbuilder.tasks.answers.views.evaluated import NO_ANSWER, EvaluatedAnswers


def form(evaluated: EvaluatedAnswers, draw: int = 0) -> Form:
    """Return one of the held-out questions, and another for each `draw`."""
    if evaluated.data_problems():
        fields = [Field(name=name, kind="text", value="") for name in evaluated.record.source_names]
        return Form(fields=fields, origin="Type or paste a passage and a question.", real=False)
    position = int(np.random.default_rng(draw).integers(len(evaluated.asked)))
    asked, texts = evaluated.asked[position], evaluated.held_out_texts(np.array([position]))
    fields = [Field(name=name, kind="text", value=text) for name, (text,) in texts.items()]
    truth = f'whose answer is "{shorten(asked.accepted[0], 60)}"' if asked.spans else "which has no answer"
    return Form(
        fields=fields, origin=f"Filled from training row {evaluated.row_numbers[position]:,}, {truth}.", real=True
    )


def answer(evaluated: EvaluatedAnswers, cells: Mapping[str, str]) -> Answer:
    row = {name: cells.get(name, "") for name in evaluated.record.source_names}
    if not all(map(str.strip, row.values())):
        return Answer(prediction=NO_ANSWER, detail="It needs a passage and a question.")
    (found,) = evaluated.predictor.predict([row])
    confidence = found["confidence"] or 0.0
    if not found["prediction"]:
        return Answer(
            prediction=NO_ANSWER, detail=f"No words in the passage are more than {confidence:.0%} likely to be it."
        )
    span = Span(start=int(found["start"]), end=int(found["end"]), confidence=confidence)
    return Answer(prediction=shorten(found["prediction"], 200), detail=f"{confidence:.0%} sure", spans=[span])
