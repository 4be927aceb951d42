"""What a model card says about a label that is a class."""

import numpy as np

from modelbuilder.engine.export_contents import CardText
from modelbuilder.project.runs import RunRecord

_CLASSES_LISTED = 30


def classes_card(record: RunRecord, labels: np.ndarray) -> CardText:
    classes, scores = record.classes or [], []
    shares = np.bincount(labels, minlength=len(classes)) / len(labels)
    rows = [(classes[code], f"{shares[code]:.1%}") for code in np.argsort(-shares, kind="stable")[:_CLASSES_LISTED]]
    if record.threshold is not None:
        rule = f'"{record.threshold_class}" is predicted from a probability of {record.threshold:.4g}'
        scores = [f"{rule}, and the scores above are with that threshold."]
    return CardText(
        scores=scores,
        data=[f"schema.json lists all {len(classes)} classes."] if len(classes) > len(rows) else [],
        tables=[[("Class", "Share of rows"), *rows]],
        limits=["It always answers with one of its classes, even for a row that belongs to none."],
        reveals=["It names every class, however rare, because those are its answers."],
    )
