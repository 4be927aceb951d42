"""A model as files: `model.onnx`, `schema.json` and its tokenizers."""

import dataclasses
import json
from pathlib import Path

from .schema import Bundle, GraphInput, Schema

GRAPH_FILE = "model.onnx"
SCHEMA_FILE = "schema.json"


def read_bundle(folder: Path) -> Bundle:
    described = json.loads((folder / SCHEMA_FILE).read_bytes())
    inputs = [
        GraphInput(each["name"], each["type"], tuple(each["columns"]), **each.get("tokens", {}))
        for each in described["inputs"]
    ]
    fields = {field.name: described[field.name] for field in dataclasses.fields(Schema) if "puts" not in field.name}
    tokenizers = {each.tokenizer for each in inputs if each.tokenizer}
    files = {name: (folder / name).read_bytes().decode("utf-8") for name in tokenizers}
    return Bundle((folder / GRAPH_FILE).read_bytes(), Schema(inputs=inputs, outputs=[], **fields), files)
