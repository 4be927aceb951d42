"""What a table's scenarios name as their `fair_rows`."""

from modelbuilder.analysis.evaluated import EvaluatedModel
from modelbuilder.analysis.run_comparison import FairRows
from modelbuilder.data.reading.contents import Progress
from modelbuilder.project.source import Source
from modelbuilder.tasks.table.comparing.contestant import pair
from modelbuilder.tasks.table.comparing.in_file import rows_in_file
from modelbuilder.tasks.table.comparing.in_project import rows_in_project


def fair_rows_for(
    earlier: EvaluatedModel, later: EvaluatedModel, source: Source | None, progress: Progress
) -> FairRows:
    runs = pair(earlier, later)
    return rows_in_file(runs, source, progress) if source else rows_in_project(runs)
