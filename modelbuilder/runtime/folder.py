"""Reads a model from an export's folder."""

import dataclasses
import json
from pathlib import Path

from .schema import Bundle, GraphInput, Output, Schema

SCHEMA_FILE = "schema.json"


def read_bundle(folder: Path) -> Bundle:
    details = json.loads((folder / SCHEMA_FILE).read_bytes())
    files = {name: (folder / name).read_bytes() for name in details.pop("files")}
    fields = {each.name: details.pop(each.name) for each in dataclasses.fields(Schema) if each.name != "details"}
    fields["inputs"] = [
        GraphInput(each["name"], each["type"], tuple(each["columns"]), **each.get("tokens", {}))
        for each in fields["inputs"]
    ]
    fields["outputs"] = [Output(**{key: each[key] for key in each.keys() - {"shape"}}) for each in fields["outputs"]]
    return Bundle(Schema(**fields, details=details), files)
