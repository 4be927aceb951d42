"""Declares the scenario in which each row gets any number of labels."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from modelbuilder.presentation.wording import counted
from modelbuilder.scenarios import Role
from modelbuilder.scenarios.description import Description, list_some
from modelbuilder.scenarios.options import Option
from modelbuilder.scenarios.use_tabs import SCORE_FILE, TRY_IT
from modelbuilder.tasks.multilabel.metrics import METRICS, TARGET
from modelbuilder.tasks.multilabel.views import EVALUATED, VIEWS
from modelbuilder.tasks.table.scenarios import TEXT_CLASSIFICATION

if TYPE_CHECKING:
    from modelbuilder.project.runs import DataDescription, RunRecord

FEWEST_ROWS, MOST_LABELS = 3, 1_000  # A label needs so many rows, and only so many of the commonest are learnt.
MARK_NAMES = {"space": " ", "tab": "\t", "line": "\n", "comma": ",", "semicolon": ";", "pipe": "|", "none": ""}
_HERE = __package__
_LABEL = Role(
    "label",
    "Labels",
    "the column that lists each row's labels, or a yes/no column for each label",
    required=True,
    repeats=True,
    kind="category",
)
_OPTIONS = (
    Option(
        "label_mark",
        "MARK",
        'what stands between two labels in a cell, such as ";", space or none (default: detected)',
        title="Between labels",
    ),
    Option(
        "blank_labels",
        "",
        "what a blank says: that the row is unlabelled (the default), or that none applies",
        choices=("unlabelled", "none"),
        title="A blank means",
        words={None: "Not labelled yet", "unlabelled": "Not labelled yet", "none": "No label applies"},
    ),
)
_THRESHOLD = Option("label_threshold", "LABEL=P", "give this label from P up; LABEL=auto undoes it", repeats=True)


def blank_patch(meaning: str) -> dict[str, Any]:
    """Return the patch of the settings that says what blank labels mean."""
    return {"scenario": MULTI_LABEL.name, "options": {"blank_labels": meaning}}


def _describe_data(data: "DataDescription") -> Description:
    labels = data.classes or []
    details = {"classes": labels, "label_mark": data.details["mark"]}
    return Description(details, [("Labels", list_some(labels))], f"with {counted(len(labels), 'label')}")


def _describe_run(run: "RunRecord") -> Description:
    details, facts, phrase = _describe_data(run)
    if own := [f"{name} {100 * each:.4g}%" for name, each in run.label_thresholds.items()]:
        facts = [*facts, ("Thresholds", f"{list_some(own)}; the others are automatic")]
    return Description({**details, "thresholds": run.thresholds()}, facts, phrase)


MULTI_LABEL = replace(
    TEXT_CLASSIFICATION,
    name="multi-label",
    title="Give several labels",
    summary="Topics, tags or ticked options, where a text or a row can have any number of them.",
    icon="mdi6.tag-multiple-outline",
    task=f"{_HERE}.task:MultiLabelTask",
    target=TARGET,
    evaluated=EVALUATED,
    roles=(_LABEL, *TEXT_CLASSIFICATION.roles[1:]),
    options=_OPTIONS,
    implied_by=("label_mark", "blank_labels"),
    trainers={name: spec for name, spec in TEXT_CLASSIFICATION.trainers.items() if name not in ("simple", "kernel")},
    metrics=METRICS,
    views=VIEWS,
    breakdown="labels",
    hint=f"{_HERE}.reading.suggesting:hint",
    sketch=f"{_HERE}.reading.sketching:sketch",
    form="modelbuilder.gui.pages.scenario_labels:LabelsForm",
    fair_rows=f"{_HERE}.comparing:fair_rows_for",
    needs_text=False,
    text_columns=0,
    question="Which {label} apply to each row?",
    use_tabs=(TRY_IT, SCORE_FILE),
    use_purpose="Try the model on one row, or score a whole file.",
    describe_data=_describe_data,
    describe_run=_describe_run,
    choose_options=(
        _THRESHOLD,
        *(each for each in TEXT_CLASSIFICATION.choose_options if each.name == "auto_threshold"),
    ),
    train_choose_options=(),
    list_options=(),
    list_candidates=lambda run: [],
    lacks=("balance_classes", "drop_rare_classes", "increasing", "decreasing", "either_way", "simple"),
)
SCENARIOS = (MULTI_LABEL,)
