"""Assembles a model that finds entities from what its trial stored."""

from collections.abc import Collection, Sequence

from modelbuilder.engine.export_contents import CardText
from modelbuilder.engine.stored_run import StoredRun
from modelbuilder.features.naming import MANY
from modelbuilder.features.weights import part_of
from modelbuilder.project.runs import ModelRecord
from modelbuilder.runtime.graph_runner import GRAPH_FILE
from modelbuilder.runtime.schema import OUTPUT_NAMES, Bundle, Output, Schema, array_file
from modelbuilder.tasks.entities.predictor.finder import BETWEEN_ENTITIES, TAGGER_FILE, TOKENIZER_FILE
from modelbuilder.tasks.entities.trainers.graph import tags_graph
from modelbuilder.tasks.table.dialect import training_dialect
from modelbuilder.trainers.encoder.model import Encoder

_PREDICTION = Output(
    "prediction",
    "string",
    "The entities, as a JSON list of [start, end, kind]. Places count the text's characters from 0, up to the end.",
)


def assemble(run: StoredRun, model: ModelRecord, fold: int | None = None) -> Bundle:
    """Return the model that ships. No trial keeps a fold's own model, as that would double a project's size."""
    record, (trial,) = run.record, model.members
    weights, kinds = run.weights(trial), record.classes or []
    details = {"eagerness": weights["eagerness"].item()}
    if tagger := part_of(weights, "tagger"):
        files = {TAGGER_FILE: array_file(tagger)}
    else:
        encoder = Encoder.from_weights(weights)
        files = {GRAPH_FILE: tags_graph(weights), TOKENIZER_FILE: encoder.weights["tokenizer"].tobytes()}
        details |= zip(("window_tokens", "window_overlap"), weights["window"].tolist(), strict=True)
        details["pad_id"] = encoder.pad_id
    schema = Schema(
        record.scenario,
        record.label,
        [_PREDICTION, *kind_outputs(kinds, [record.label, *(column["name"] for column in record.columns)])],
        record.columns,
        "tasks.entities.predictor:EntityFinder",
        classes=kinds,
        dialect=training_dialect(record),
        details=details,
    )
    return Bundle(schema, files)


def kind_outputs(kinds: Sequence[str], columns: Collection[str]) -> list[Output]:
    """Name a column after each kind. One that would pass for another column, even by its case, gains " (found)"."""
    taken, outputs = {name.casefold() for name in (*OUTPUT_NAMES, "warnings", *columns)}, []
    for name in kinds:
        while name.casefold() in taken:
            name += " (found)"
        taken.add(name.casefold())
        about = f'The words of each different entity of this kind, with "{BETWEEN_ENTITIES}" between them.'
        outputs.append(Output(name, "string", about))
    return outputs


def card(run: StoredRun, model: ModelRecord) -> CardText:
    (trial,) = map(run.record.trial, model.members)
    limits = ["An entity is a run of whole words, numbers and signs. Entities never overlap or lie inside each other."]
    if "encoder" in trial.info:
        return CardText(limits=limits)
    limits.append("It knows no language beyond the training texts, so it misses many names that stand in new wording.")
    reveals = [
        f"It holds hashes of the words that at least {MANY} different texts share, or fewer in a set of under 100. "
        "They let a guess at such a word be checked. Rarer names and the digits of numbers leave no hash."
    ]
    return CardText(limits=limits, reveals=reveals)
