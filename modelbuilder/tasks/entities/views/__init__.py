"""Declares the views of a model that finds entities. The front ends import this, so it stays light."""

from modelbuilder.scenarios.views import ViewKind

EVALUATED = f"{__package__}.evaluated:EvaluatedEntities"
VIEWS = (
    ViewKind(
        "entities", "Found and missed", f"{__package__}.outcomes:found_and_missed", corrects_spans=True, clickable=False
    ),
    ViewKind("kinds", "Each kind", f"{__package__}.kinds:each_kind", clickable=False),
)
