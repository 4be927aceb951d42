"""Assembles a run's trials into a model that compares texts."""

import numpy as np

from modelbuilder.engine.stored_run import StoredRun
from modelbuilder.features.graph import Graph
from modelbuilder.features.weights import Weights, part_of
from modelbuilder.project.runs import ModelRecord
from modelbuilder.runtime.graph_runner import GRAPH_FILE
from modelbuilder.runtime.schema import Bundle, Output, Schema, array_file
from modelbuilder.tasks.similarity.labels import LIKENESS
from modelbuilder.tasks.similarity.predictor.model import HEAD_FILE, WORDS_FILE
from modelbuilder.tasks.similarity.predictor.scale import MATCH_FROM, PREDICTION, PROBABILITY, Scale
from modelbuilder.tasks.similarity.trainers.specs import SHIPPED
from modelbuilder.tasks.table.dialect import training_dialect

_MATCHES_KEPT = 300


def assemble(run: StoredRun, model: ModelRecord, fold: int | None) -> Bundle:
    record, files, width = run.record, {WORDS_FILE: run.arrays("words")["rarities"].tobytes()}, 0
    for at, trial in enumerate(model.members):
        weights = run.weights(trial)
        own = part_of(weights, SHIPPED if fold is None else fold)
        files[HEAD_FILE.format(at)] = array_file(part_of(own, "head"))
        if "width" in weights:  # A blend has only one encoder.
            files, width = files | _encoder_files(weights, part_of(own, "tuned")), int(weights["width"][0])
    schema = Schema(
        record.scenario,
        record.label,
        _outputs(Scale.of(record.details)),
        record.columns,
        "tasks.similarity.predictor:PairComparer",
        dialect=training_dialect(record),
        details={"scale": record.details["scale"], "shares": list(model.members.values()), "meaning_width": width},
    )
    if Scale.of(record.details).match:
        schema.details["held_out_matches"] = _held_out_matches(run, model)
    return Bundle(schema, files)


def _held_out_matches(run: StoredRun, model: ModelRecord) -> list[float]:
    """Return the probabilities of an even sample of the matches that the model did not train on."""
    held = run.held_out(model.id)
    own = np.sort(held.predicted[run.held.labels[held.positions, LIKENESS] >= MATCH_FROM])
    return own[np.linspace(0, len(own) - 1, min(len(own), _MATCHES_KEPT)).astype(int)].round(7).tolist()


def _outputs(scale: Scale) -> list[Output]:
    if not scale.match:
        meaning = f"How alike the texts are, from {scale.unlike:g} (least) to {scale.alike:g} (most)."
        return [Output(PREDICTION, "double", meaning)]
    return [
        Output(PREDICTION, "string", f'"{scale.match}" if a match is the likelier, and otherwise "{scale.no_match}".'),
        Output(PROBABILITY, "double", "How likely it is that the texts match.", is_share=True),
    ]


def _encoder_files(weights: Weights, tuned: Weights) -> dict[str, bytes]:
    from modelbuilder.tasks.similarity.predictor.meanings import TOKENIZER_FILE  # These load the tokenizers.
    from modelbuilder.trainers.encoder.model import Encoder, EncoderGraph

    graph, encoder = Graph(), Encoder.from_weights(weights).with_weights(tuned)
    onnx = graph.finish({"meaning": (EncoderGraph(graph, encoder).view(0), np.float32, ["rows", "width"])})
    return {GRAPH_FILE: onnx, TOKENIZER_FILE: encoder.weights["tokenizer"].tobytes()}
