"""What a table's scenarios name as their `fair_rows`."""

from modelbuilder.analysis.evaluated import EvaluatedModel
from modelbuilder.analysis.run_comparison import FairRows
from modelbuilder.data.preparing.joins.scoring import FreshTables, with_fresh_tables
from modelbuilder.data.reading.contents import Progress
from modelbuilder.diagnostics.catalogue.updating import TABLES_WITHOUT_FILE
from modelbuilder.project.source import Source
from modelbuilder.tasks.table.comparing.contestant import Contestant, pair
from modelbuilder.tasks.table.comparing.in_file import rows_in_file
from modelbuilder.tasks.table.comparing.in_project import rows_in_project


def fair_rows_for(
    earlier: EvaluatedModel, later: EvaluatedModel, source: Source | None, progress: Progress, fresh: FreshTables = ()
) -> FairRows:
    return rows_for_pair(pair(earlier, later), source, progress, fresh)


def rows_for_pair(
    runs: tuple[Contestant, Contestant], source: Source | None, progress: Progress, fresh: FreshTables
) -> FairRows:
    if source is None:
        if fresh:
            raise TABLES_WITHOUT_FILE.error()
        return rows_in_project(runs)
    joined = runs[1].run.settings if runs[1].run.settings.joins else runs[0].run.settings
    with_fresh_tables({}, joined, fresh)
    tables = {step.name: table for step, table in zip(joined.joins, fresh, strict=False)}
    return rows_in_file(runs, source, tables, progress)
