"""Words what a model's joins noted about the rows that were scored."""

from collections.abc import Iterator, Sequence
from typing import Any

from modelbuilder.diagnostics import Diagnostic
from modelbuilder.diagnostics.catalogue.joins import AS_USUAL, NEW_UNMATCHED, OUTCOMES, STALE
from modelbuilder.runtime.joins.step import JoinStep
from modelbuilder.runtime.notices import Notices
from modelbuilder.runtime.parsing.dates import iso_dates


def join_findings(joins: Sequence[JoinStep], notices: Notices, rows: int) -> Iterator[Diagnostic]:
    for notice in notices:
        step = next(each for each in joins if notice.what in (each.unmatched, each.stale))
        plan, share = step.plan, notice.count / rows
        place: dict[str, Any] = {
            "table": plan.name,
            "column": notice.column,
            "rows": notice.rows,
            "count": notice.count,
        }
        if notice.what == step.stale:
            yield STALE(**place, last=iso_dates(step.related.moments[-1:])[0][:10])
            continue
        # Where many had no partner in training, as many now are no sign of an old table.
        usual = plan.unmatched_share
        is_usual = not plan.is_lookup and share <= usual + 0.02 + 3 * (usual * (1 - usual) / rows) ** 0.5 and share < 1
        wording: dict[str, Any] = {
            "examples": [notice.example],
            "how": OUTCOMES[plan.is_lookup],
            "share": share,
            "usual": usual,
        }
        yield (AS_USUAL if is_usual else NEW_UNMATCHED)(**place, **wording)
