"""The views of a model that gives several labels."""

from dataclasses import replace

from modelbuilder.scenarios.views import ViewKind
from modelbuilder.tasks.table.views import DEPENDENCE, IMPORTANCE, WORDS

EVALUATED = f"{__name__}.evaluated:EvaluatedLabelSets"
VIEWS = (
    ViewKind("labels", "Each label", f"{__name__}.each_label:each_label"),
    ViewKind(
        "label-threshold",
        "Decide",
        f"{__name__}.threshold:label_threshold",
        sets_label_threshold=True,
        reported=lambda run: False,
    ),
    replace(WORDS, applies=lambda run: any(rule["kind"] == "text" for rule in run.columns)),
    IMPORTANCE,
    replace(DEPENDENCE, applies=lambda run: any(rule["kind"] != "text" for rule in run.columns)),
)
