"""`schema.json`: a model's inputs and outputs for people, and its column rules for the runtime."""

from typing import Any

from modelbuilder.runtime.schema import GraphInput, Schema

_DIALECT = ("encoding", "delimiter", "quote", "backslash", "decimal", "header_row")
_CALLER_STEPS = {
    "number": "A number, or NaN where missing. Read currencies and thousands marks first, and give 12% as 0.12.",
    "date": 'An ISO date, "2025-01-31" or "2025-01-31T14:30:00", in UTC if it had an offset; "" where missing.',
    "category": 'Spelt as in this column\'s "categories", or "" where missing. All other values count as one.',
    "text": 'Text in Unicode form NFC, without spaces around it; "" where missing.',
}
_TOKEN_STEPS = (
    'Take the text of each of "columns" (in Unicode form NFC, without spaces around it, "" where missing), and join '
    'them with "separator". Encode that with the "tokenizer" file, with its special tokens and its truncation. Pad '
    'the ids on the right with "pad_id" to the longest row, and to a length of at least 1.'
)


def describe(schema: Schema) -> dict[str, Any]:
    kinds = {column["name"]: column["kind"] for column in schema.columns}
    return {
        "scenario": schema.scenario,
        "label": schema.label,
        "classes": schema.classes,
        "positive": schema.positive,
        "threshold": schema.threshold,
        "threshold_class": schema.threshold_class,
        "inputs": [_input(each, kinds[each.columns[0]]) for each in schema.inputs],
        "outputs": _outputs(schema),
        "columns": schema.columns,
        "dialect": {name: schema.dialect[name] for name in _DIALECT if name in schema.dialect},
    }


def _input(graph_input: GraphInput, kind: str) -> dict[str, Any]:
    fields = {"name": graph_input.name, "type": graph_input.type, "columns": graph_input.columns}
    if graph_input.type != "tokens":
        return fields | {"shape": ["rows"], "description": _CALLER_STEPS.get(kind, _CALLER_STEPS["text"])}
    tokens = {"tokenizer": graph_input.tokenizer, "pad_id": graph_input.pad_id, "separator": graph_input.separator}
    return fields | {"shape": ["rows", "tokens"], "description": f"int64 ids. {_TOKEN_STEPS}", "tokens": tokens}


def _outputs(schema: Schema) -> list[dict[str, Any]]:
    def output(name: str, type: str, description: str, *shape: int) -> dict[str, Any]:
        return {"name": name, "type": type, "shape": ["rows", *shape], "description": description}

    if schema.classes is None:
        return [
            output("prediction", "double", "The predicted value."),
            output("lower", "double", "The low end of a range that holds the true value 9 times in 10."),
            output("upper", "double", "The high end of that range."),
        ]
    by_threshold = '"threshold_class" once its probability reaches "threshold", and otherwise the other class.'
    rule = "The likeliest class." if schema.threshold is None else by_threshold
    return [
        output("prediction", "string", rule),
        output("confidence", "double", "The probability of the predicted class."),
        output("probabilities", "double", 'The probability of each of "classes", in order.', len(schema.classes)),
    ]
