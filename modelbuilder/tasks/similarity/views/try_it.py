"""Try-it: two texts, how alike they are, and the words that do most to that."""

from collections.abc import Mapping

import numpy as np

from modelbuilder.presentation.try_it import Answer, Field, Form, Reason
from modelbuilder.presentation.wording import shorten
from modelbuilder.runtime.words import WORD
from modelbuilder.tasks.similarity.predictor.overlap import tidied
from modelbuilder.tasks.similarity.predictor.scale import PREDICTION
from modelbuilder.tasks.similarity.views.evaluated import EvaluatedPairs
from modelbuilder.worker.job import Job

_MOST_REASONS, _LEAST_EFFECT = 7, 0.01
_CHARACTERS_TO_PROBE = 8000  # Each word that is probed costs a reading of the pair.


def form(evaluated: EvaluatedPairs, draw: int = 0) -> Form:
    if not (inputs := evaluated.inputs_if_readable()):
        fields = [Field(name=name, kind="text", value="") for name in evaluated.record.source_names]
        return Form(fields=fields, origin="Type two texts.", real=False)
    row = evaluated.rows[np.random.default_rng(draw).integers(len(evaluated.rows), size=1)]
    dataset, label = evaluated.dataset(), evaluated.record.label
    truth = f", whose {label} is {shorten(dataset.column(label).shown(row)[0], 40)}" if label else ""
    fields = [Field(name=column.name, kind="text", value=column.cells(row)[0]) for column in inputs]
    return Form(fields=fields, origin=f"Filled from training row {dataset.row_numbers[row[0]]:,}{truth}.", real=True)


def answer(evaluated: EvaluatedPairs, cells: Mapping[str, str]) -> Answer:
    if not all(pair := _pair(evaluated, cells)):
        return Answer(prediction="No prediction", detail="Both texts are needed.")
    scale, likeness = evaluated.scale, evaluated.comparer.likeness([pair])
    if scale.match:
        chances = sorted([(scale.match, likeness[0]), (scale.no_match, 1 - likeness[0])], key=lambda each: -each[1])
        return Answer(prediction=scale.outputs(likeness)[PREDICTION][0], detail="", classes=chances)
    return Answer(prediction=evaluated.show(likeness[0]), detail=f"On a scale {evaluated.record.details['words']}.")


def reasons(job: Job, evaluated: EvaluatedPairs, cells: Mapping[str, str]) -> tuple[list[Reason], str]:
    """Take each word out of both texts in turn, and see how the prediction moves."""
    if not all(pair := _pair(evaluated, cells)):
        return [], ""
    own = [dict.fromkeys(WORD.findall(text.lower())) for text in pair]
    probed = list(own[0] | own[1])[: 1 + _CHARACTERS_TO_PROBE // sum(map(len, pair))]
    without = {word: rest for word in probed if all(rest := tuple(_without(word, text) for text in pair))}
    whole, *others = evaluated.scale.score(evaluated.comparer.likeness([pair, *without.values()]))
    effects = sorted(zip(without, (whole - each for each in others), strict=True), key=lambda each: -abs(each[1]))
    span, found = evaluated.scale.span, []
    for word, effect in (each for each in effects[:_MOST_REASONS] if abs(each[1]) >= _LEAST_EFFECT * span):
        where = "in both" if all(word in each for each in own) else "in only one"
        size = f"{abs(effect):.0%}" if evaluated.scale.match else evaluated.show_amount(abs(effect))
        found.append(Reason(cause=f'"{word}" {where}', effect=effect, shown=("+" if effect > 0 else "−") + size))
    subject = "the chance of a match" if evaluated.scale.match else "the prediction"
    return found, f"How {subject} differs from what it would be without each word."


def _pair(evaluated: EvaluatedPairs, cells: Mapping[str, str]) -> tuple[str, ...]:
    return tuple(tidied(cells.get(name, "")) for name in evaluated.record.source_names)


def _without(word: str, text: str) -> str:
    return tidied(WORD.sub(lambda found: "" if found[0].lower() == word else found[0], text))
