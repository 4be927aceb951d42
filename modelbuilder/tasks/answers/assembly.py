"""Assembles a model that answers questions from what its trial stored."""

import json

from modelbuilder.engine.export_contents import CardText
from modelbuilder.engine.stored_run import StoredRun
from modelbuilder.features.weights import part_of
from modelbuilder.project.runs import ModelRecord
from modelbuilder.runtime.graph_runner import GRAPH_FILE
from modelbuilder.runtime.schema import Bundle, Output, Schema, array_file
from modelbuilder.tasks.answers.predictor.finder import RANKER_FILE, TOKENIZER_FILE
from modelbuilder.tasks.answers.trainers.graph import reader_graph
from modelbuilder.tasks.table.dialect import training_dialect

OUTPUTS = [
    Output("prediction", "string", "The passage's words that answer the question. Blank if it gives no answer."),
    Output(
        "confidence",
        "double",
        "How likely the best words that were found are to be the answer. Where that is low, no answer is given.",
        is_share=True,
    ),
    Output("start", "int64", "How many characters of the passage come before the answer."),
    Output("end", "int64", "How many characters of the passage there are up to the answer's end."),
]


def assemble(run: StoredRun, model: ModelRecord, fold: int | None = None) -> Bundle:
    """Return the model that ships. No trial keeps a fold's own model, as that would double a project's size."""
    record, (trial,) = run.record, model.members
    weights = run.weights(trial)
    if base := record.trial(trial).builds_on:
        weights = run.weights(base) | weights
    if ranker := part_of(weights, "ranker"):
        files = {RANKER_FILE: array_file(ranker)}
    else:
        files = {GRAPH_FILE: reader_graph(weights), TOKENIZER_FILE: weights["body/tokenizer"].tobytes()}
    schema = Schema(
        record.scenario,
        record.label,
        OUTPUTS,
        record.columns,
        "tasks.answers.predictor:AnswerFinder",
        dialect=training_dialect(record),
        details=json.loads(weights["details"].tobytes()),
    )
    return Bundle(schema, files)


def card(run: StoredRun, model: ModelRecord) -> CardText:
    (trial,) = map(run.record.trial, model.members)
    limits = [f"It gives no answer where its confidence is under {trial.info['least_confidence']:.0%}."]
    if trial.info["made_up_questions"]:
        limits.append(
            "The data had few or no questions without an answer. So that limit was chosen with held-out passages from "
            "which the answer's sentence was taken out. Those are no part of the score."
        )
    if "encoder" not in trial.info:
        return CardText(limits=limits, reveals=["It lists words that many of the passages or questions share."])
    is_untuned = not trial.settings["level"]
    data = [
        "The pretrained model is unchanged. The data only set its confidence, and when it gives no answer."
    ] * is_untuned
    return CardText(data=data, limits=limits)
