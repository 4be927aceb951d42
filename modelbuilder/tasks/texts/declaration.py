"""The parts of a declaration that the scenarios of exact texts share."""

from modelbuilder.scenarios.options import CLEANING, COLUMN_READING, INPUTS, PREPARING

EXPORT_PRIVACY = "An export comes with a model card. It holds none of your texts."
FAIR_ROWS = f"{__package__}.comparing:fair_rows_for"

_TAKEN = {
    *("scenario", "text", "kind"),
    *("filter", "append", "append_column", "replace_by", "remove_step"),  # Scoring need not replay these steps.
    *("drop_overlong_rows", "drop_duplicates"),
}
LACKS = tuple(each.name for each in (*COLUMN_READING, *INPUTS, *CLEANING, *PREPARING) if each.name not in _TAKEN)
