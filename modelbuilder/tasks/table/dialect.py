"""What a model remembers of its training file, to read new files by."""

from typing import Any

from modelbuilder.project.runs import RunRecord
from modelbuilder.runtime.headerless import column_order
from modelbuilder.runtime.steps import source_columns


def training_dialect(record: RunRecord) -> dict[str, Any]:
    """Return the file's format, and the order of its columns. Format 1 kept that only in names such as "column 2"."""
    used = {record.label, *(rule["name"] for rule in source_columns(record.columns, record.steps))}
    joined = {name for each in record.joins for name in each.columns}
    in_the_file = [name for name in record.data_columns if not record.settings.is_derived(name) and name not in joined]
    has_header = record.data_format.get("header_row") != 0
    return record.data_format | {"order": column_order(in_the_file, used, has_header)}
