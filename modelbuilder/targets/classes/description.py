"""What `check` and `show` say about a label that is a class."""

from typing import TYPE_CHECKING

from modelbuilder.presentation.wording import counted
from modelbuilder.scenarios.description import Description, list_some

if TYPE_CHECKING:
    from modelbuilder.project.runs import DataDescription, RunRecord


def describe_data(data: "DataDescription") -> Description:
    classes = data.classes or []
    phrase = f"in {counted(len(classes), 'class', 'classes')}"
    return Description({"classes": classes}, [("Classes", list_some(classes))], phrase)


def describe_run(run: "RunRecord") -> Description:
    details, facts, phrase = describe_data(run)
    if run.positive is not None:
        details, facts = {**details, "positive": run.positive}, [*facts, ("Of interest", run.positive)]
    if run.threshold is not None:
        details = {**details, "threshold": run.threshold, "threshold_class": run.threshold_class}
        facts = [*facts, ("Threshold", f'{run.threshold} for "{run.threshold_class}"')]
    return Description(details, facts, phrase)
