"""Carries out `match`: each row's best matches in another table, or the likely duplicates within one."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from modelbuilder.data import arrow
from modelbuilder.data.interpreting.dataset import column_not_found
from modelbuilder.data.limits import Limit
from modelbuilder.data.reading.table import TableReader
from modelbuilder.data.writers.columns import Cells, styled_predictions, with_blanks
from modelbuilder.diagnostics import Diagnostic
from modelbuilder.diagnostics.catalogue.general import SETTING_INVALID
from modelbuilder.diagnostics.catalogue.reading import NO_ROWS
from modelbuilder.engine.answerer import Answerer, AnswerTable
from modelbuilder.engine.stored_run import StoredRun
from modelbuilder.presentation.wording import counted
from modelbuilder.project.source import Source
from modelbuilder.tasks.similarity import diagnostics as wordings
from modelbuilder.tasks.similarity.predictor import PairComparer
from modelbuilder.tasks.similarity.predictor.match_table import USUAL_TOP, MatchTable, Sheet, UnclearColumn, match_table
from modelbuilder.tasks.similarity.predictor.scale import MATCH_FROM, PROBABILITY

ROWS = Limit(200_000, "rows in a table to match", "Split it, for example by country or by kind, and match each part.")
LINES = Limit(5_000_000, "lines of matches", "Ask for fewer matches for each row, or split the table.")
_CHECK = "The figures are estimates, so check some lines before you merge any rows."


class MatchAnswerer(Answerer):
    def __init__(self, run: StoredRun) -> None:
        self.comparer, self._label_style = PairComparer(run.bundle()), run.record.label_style

    def answer(self, tables: Mapping[str, Source], options: Mapping[str, Any]) -> AnswerTable:
        if "data" not in tables:
            raise SETTING_INVALID.error(
                value="nothing", setting="the data", advice="Give the rows to find matches for."
            )
        self._check_least_score(options.get("min_score"))
        data, findings = read_sheet(tables["data"])
        against, about_other = read_sheet(tables["against"]) if "against" in tables else (None, [])
        LINES.check(len(data.row_numbers) * min(options.get("top") or USUAL_TOP, len((against or data).row_numbers)))
        try:
            found = match_table(self.comparer.model, self.comparer.names, data, against, self.progress, **options)
        except UnclearColumn as unclear:
            if unclear.given:
                raise column_not_found(unclear.given, unclear.names) from None
            raise wordings.COLUMN_UNCLEAR.error(names=unclear.names, option=unclear.option.replace("_", "-")) from None
        if len(blank := found.blank_rows):
            findings.append(wordings.NOTHING_TO_MATCH(count=len(blank), column=found.column, rows=blank))
        outputs = {each.name: found.columns[each.name] for each in self.comparer.schema.outputs}
        columns: dict[str, Cells] = {
            name: with_blanks(cells) if cells.dtype == object else cells for name, cells in found.columns.items()
        }
        columns |= styled_predictions(outputs, self.comparer.schema, self._label_style)
        words = self._in_words(found, len(data.row_numbers))
        return AnswerTable(columns, len(found.columns["row"]), words, findings + about_other, found.main_columns)

    def _check_least_score(self, score: float | None) -> None:
        scale = self.comparer.model.scale
        if score is not None and not 0 <= scale.likeness(score) <= 1:
            advice = "It must be between {:g} and {:g}.".format(*sorted((scale.unlike, scale.alike)))
            raise SETTING_INVALID.error(value=score, setting=f"the least {scale.score_column}", advice=advice)

    def _in_words(self, found: MatchTable, rows: int) -> str:
        scale, least = self.comparer.model.scale, found.least_score
        beyond = "more" if scale.alike > scale.unlike else "less"
        limit = "" if least is None else f", with a {scale.score_column} of {least:.4g} or {beyond}"
        among = f"{found.matched:,} of {counted(rows, 'row')}"
        if not found.against_column:
            more = f" Ask for a lower {PROBABILITY} to see more." if scale.match and least else ""
            return f'Found likely duplicates in "{found.column}" for {among}{limit}.{more} {_CHECK}'
        words = f'Compared "{found.column}" with "{found.against_column}", and listed the best for {among}{limit}.'
        if scale.match and least is None:
            likely = np.unique(found.columns["row"][found.columns[PROBABILITY] >= MATCH_FROM])
            words += f" For {len(likely):,} of them a match is likely."
        return f"{words} {_CHECK}"


def read_sheet(source: Source) -> tuple[Sheet, list[Diagnostic]]:
    table, row_numbers = TableReader(source), list[int]()
    cells: dict[str, list[str]] = {name: [] for name in table.names}
    for chunk in table.chunks():
        row_numbers += chunk.row_numbers.tolist()
        ROWS.check(len(row_numbers))
        for own, column in zip(cells.values(), chunk.columns, strict=True):
            own += arrow.as_shown(column)
    if not row_numbers:
        raise NO_ROWS.error(name=table.grid.title)
    return Sheet(cells, np.array(row_numbers)), table.diagnostics()
