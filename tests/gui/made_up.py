"""Scenarios that the window has never heard of. `register` is called in the window's process and in each worker."""

from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

from modelbuilder.scenarios import Role
from modelbuilder.scenarios.description import Description
from modelbuilder.scenarios.exports import PYTHON
from modelbuilder.scenarios.options import Option
from modelbuilder.scenarios.registry import SCENARIOS
from modelbuilder.scenarios.use_tabs import SCORE_FILE

_NUMBER = SCENARIOS["regression"]

# The table task trains it, so it really goes from data to an export.
SERIES = replace(
    _NUMBER,
    name="series",
    title="Look ahead",
    summary="What a number will do next, for one series or many.",
    icon="mdi6.chart-timeline-variant",
    roles=(
        Role("label", "Column to look ahead for", "the number to carry on", required=True, kind="number"),
        Role("time_column", "Time", "when each row happened", required=True),
        Role("series", "Series", "what tells the series apart", repeats=True),
        Role("mood", "Mood", "how the day felt"),
    ),
    options=(
        Option("horizon", "N", "how far to look", int, title="Steps ahead", required=True, minimum=1),
        Option("period", "", "the length of a step", choices=("day", "week"), title="Period"),
        Option("damping", "SHARE", "how fast trends fade", float, title="Damping", default=0.9),
    ),
    predict_options=(Option("reach", "N", "how far to go", float, title="Reach", maximum=10),),
    trainers={"sdca": _NUMBER.trainers["sdca"]},
    metrics=_NUMBER.metrics[1:2],
    views=tuple(view for view in _NUMBER.views if view.title == "Errors"),
    lacks=("test", "test_share"),
    try_it=None,
    use_tabs=(SCORE_FILE,),
    export_formats=(PYTHON,),
)
PICTURES = replace(
    SERIES,
    name="pictures",
    title="Count things in scans",
    summary="Boxes around the things in each picture.",
    icon="mdi6.image-outline",
    task=f"{__name__}:PictureCounter",
    roles=(),
    options=(),
    predict_options=(),
    describe_data=lambda data: Description(phrase="with 2 kinds of thing"),
)
MADE_UP = {each.name: each for each in (SERIES, PICTURES)}


class PictureCounter:
    """A task that gets as far as checking."""

    def check(self, job, settings, for_training):
        from modelbuilder.project.runs import DataDescription

        count = len(list(Path(settings.source.path).glob("*.scan")))
        found = DataDescription(scenario="pictures", rows_used=count, data_hash=f"{count} picture")
        return SimpleNamespace(description=found, questions=list, input_names=list)


def register():
    SCENARIOS.update(MADE_UP)
