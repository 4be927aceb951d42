"""The views of a model that gives several labels."""

from modelbuilder.tasks.table.views import IMPORTANCE

EVALUATED = f"{__name__}.evaluated:EvaluatedLabelSets"
VIEWS = (IMPORTANCE,)
