"""Scores a delimited file row by row, in flat memory, for an export's script."""

from collections.abc import Sequence
from pathlib import Path

from .csv_reader import CsvReader
from .graph_runner import ROWS_IN_BATCH, GraphRunner
from .notices import Notices
from .output import CsvWriter, extra_columns, guarded_output, header_names, output_columns, prediction_names
from .parsing.adapting import AdaptedRule, FormatHints, adapt_to_evidence
from .parsing.cells import PADDING
from .parsing.columns import parse_columns
from .parsing.evidence import ROWS_OF_OTHER_COLUMNS, FormatEvidence

_SLIPPED = "no prediction, because cells are missing or extra, and the rest stand under the wrong names"


def score_file(
    model: GraphRunner,
    data: Path,
    out: Path,
    probabilities: bool = False,
    decimal: str | None = None,
    date_order: str | None = None,
) -> Notices:
    """Write `out` whole or not at all. Raise ValueError for a file that does not fit the model, or that changes."""
    schema, notices = model.schema, Notices()
    with guarded_output(data, out) as file:
        table = CsvReader(data, schema)
        hints = FormatHints(decimal, date_order, table.delimiter, schema.dialect.get("delimiter"))
        adapted, shown, extra = _survey(table, model, hints)
        slips = table.slip_finder([each.rule for each in adapted])
        names = header_names([table.names[at] for at in shown], prediction_names(schema, probabilities), extra)
        writer = CsvWriter(file, names)
        for batch in table.batches(ROWS_IN_BATCH, notices):
            cells = {name: batch.columns[place] for name, place in table.places.items()}
            values, scored = parse_columns(adapted, cells, batch.row_numbers, notices)
            slipped = slips.find(batch.widths, values, batch.cells_at) | [bool(each) for each in batch.extra_cells]
            notices.add("row-ragged", _SLIPPED, batch.row_numbers[slipped].tolist())
            predictions = output_columns(model.run(values, len(scored)), schema, probabilities, scored & ~slipped)
            beyond = extra_columns(batch.extra_cells, extra, table.delimiter)
            writer.write([*(batch.columns[place] for place in shown), *predictions.values(), *beyond])
    return notices


def _survey(table: CsvReader, model: GraphRunner, hints: FormatHints) -> tuple[list[AdaptedRule], list[int], int]:
    """Return the rules as adapted to the whole file, the columns with a name or a value, and the most extra cells."""
    evidence = {rule.name: FormatEvidence() for rule in model.rules if rule.convention}
    used = set(table.places.values())
    empty = {place for place, cell in enumerate(table.header) if not cell.strip(PADDING)} - used
    unused: list[Sequence[str]] | None = None
    extra = 0
    for batch in table.batches(ROWS_IN_BATCH, Notices()):
        if unused is None:
            unused = [cells[:ROWS_OF_OTHER_COLUMNS] for place, cells in enumerate(batch.columns) if place not in used]
        empty = {place for place in empty if not "".join(batch.columns[place]).strip(PADDING)}
        extra = max(extra, *map(len, batch.extra_cells))
        for rule in (rule for rule in model.rules if rule.convention):
            evidence[rule.name].add(FormatEvidence.of(rule, batch.columns[table.places[rule.name]]))
    if unused is None:
        raise ValueError(f'"{table.path}" has no rows')
    shown = [place for place in range(len(table.names)) if place not in empty]
    return adapt_to_evidence(model.rules, evidence, hints, unused), shown, extra
