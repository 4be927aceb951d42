"""Chooses the rows of a table's data on which an export is checked."""

from typing import Any

from modelbuilder.data.interpreting.batches import BatchReader
from modelbuilder.engine.export_contents import CheckRows
from modelbuilder.project.source import Source
from modelbuilder.runtime.output import as_records
from modelbuilder.runtime.parsing.adapting import AdaptedRule, FormatHints, adapt_rules
from modelbuilder.runtime.row_predictor import RowPredictor
from modelbuilder.tasks.table.export.related_rows import MOST_ROWS, as_written, rows_needed


def first_rows(source: Source, predictor: RowPredictor, count: int, parsed: bool) -> CheckRows:
    """Return the data's first rows, scored as a file is."""
    rules, replay = predictor.rules, predictor.replay
    batches = BatchReader(source, rules, size=count, training_format=predictor.schema.dialect, replays=[replay])
    batch = next(iter(batches))
    values, scored = batch.only_scored(batch.values), batch.scored[batch.scored]
    # A package gets the cells as they are spelt, unless it takes more than these cells to know how to read them.
    cells = batch.only_scored({rule.name: batch.cells[rule.name] for rule in rules})
    as_in_the_file = adapt_rules(rules, cells, FormatHints()) == list(map(AdaptedRule, batches.rules))
    if parsed:
        columns, rules = values, predictor.graph.rules
    elif batches.format["type"] == "text" and as_in_the_file:
        columns = cells
    else:  # A bare 12.0 among percents would be taken for 12%.
        columns = values | {rule.name: as_written(rule, values[rule.name]) for rule in rules}
        columns |= {name: cells[name] for name in replay.read_as_cells}
    records = [{rule.name: columns[rule.name][row] for rule in rules} for row in range(len(scored))]
    answers, related = as_records(predictor.run_parsed(values, scored, probabilities=True)), list[dict[str, Any]]()
    if replay.joins and not parsed:
        replay.add_derived(values, cells, len(scored), lambda step, read: related.append(rows_needed(step, read)))
    if any(len(column) == MOST_ROWS for table in related for column in table.values()):  # Some rows were cut off.
        answers = predictor.with_related(related).predict(records, probabilities=True)
    return CheckRows(records, answers, related)
