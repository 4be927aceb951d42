"""Puts a model's features, members, trend and answer together as a calculation, as `assemble` does for the graph."""

from collections.abc import Iterator

import numpy as np

from modelbuilder.engine.stored_run import StoredRun
from modelbuilder.export.calculation import Calculation, Unwritable
from modelbuilder.export.calculation.terms import Term, plus, total
from modelbuilder.features.profile import Profile
from modelbuilder.features.weights import part_of
from modelbuilder.project.runs import ModelRecord
from modelbuilder.runtime.schema import COPIES
from modelbuilder.targets.classes.unfamiliar_rows import reviewed_cells
from modelbuilder.tasks.table.assembly import stored_features
from modelbuilder.tasks.table.export.calculation import linear, simple, trees
from modelbuilder.tasks.table.export.calculation.classes import ClassesAnswer
from modelbuilder.tasks.table.export.calculation.features import FeatureTerms
from modelbuilder.tasks.table.export.calculation.points import PointsSheet
from modelbuilder.tasks.table.export.calculation.ranges import NumberAnswer
from modelbuilder.tasks.table.export.calculation.row import Row
from modelbuilder.tasks.table.export.calculation.trend import TrendTerms
from modelbuilder.tasks.table.export.withholding import bundle_for_others
from modelbuilder.tasks.table.simple.describe import simple_model
from modelbuilder.tasks.table.trends.trend import Trend
from modelbuilder.trainers.contract import ALL_ROWS

_MEMBERS = {"sdca": (linear.linear_scores, linear.METHOD), "boosting": (trees.tree_scores, trees.METHOD)}
_POINTS_ADD_UP = "A row's total is the base plus the points of each part."


def _branches(run: StoredRun, model: ModelRecord) -> int:
    """Return how many branches the model's trees have. Raise Unwritable if it is of a kind that has no calculation."""
    if run.record.is_simple(model):
        return 0
    trials = [run.record.trial(member) for member in model.members]
    if any(rule["kind"] == "text" for rule in run.record.columns):
        raise Unwritable("it reads free text")
    if any(trial.trainer == "kernel" for trial in trials):
        raise Unwritable("it contains a smooth surface of many hundreds of terms")
    if any(trial.trainer not in _MEMBERS for trial in trials):
        raise Unwritable("it contains a neural network")
    return sum(trees.count_branches(run.weights(trial.id)) for trial in trials if trial.trainer == "boosting")


def calculations(run: StoredRun, model: ModelRecord, room: int) -> Iterator[Calculation]:
    """Yield the model's whole calculation, and then any shorter one. There is `room` for so many operations."""
    if (branches := _branches(run, model)) > room:
        raise Unwritable("its trees are too large")
    record, layout, profile = run.record, stored_features(run).layout, Profile.from_arrays(run.arrays("profile"))
    schema = bundle_for_others(run, model, profile)[0].schema
    for rule in schema.columns:
        if levels := layout.categories.get(rule["name"]):
            named = {"", *rule["categories"]}
            layout.categories[rule["name"]] = [level if level in named else None for level in levels]
    row = Row(schema, profile)
    features, classes = FeatureTerms.of(layout, row.cells), record.classes or []
    # Points read best when they count towards the class of interest.
    about = classes.index(record.positive) if len(classes) == 2 and record.positive else 1
    scores, method = _scores(run, model, features, about)
    answers: Iterator[ClassesAnswer | NumberAnswer]
    if classes:
        unfamiliar = bool(model.automation) and row.goes_to_review(reviewed_cells(profile, layout), features.categories)
        answers = iter([ClassesAnswer(run, model, schema.outputs, row.cells, scores, about, unfamiliar)])
    else:
        choices = [True] * (branches * (1 + COPIES) <= room) + [False]
        answers = (NumberAnswer(run, model, features, scores[0], widen) for widen in choices)
    for answer in answers:
        inputs, results, unreadable = row.finish(answer.results, features.categories, record.data_columns)
        yield Calculation(inputs, results, unreadable, answer.close_call, [*method, *answer.method], answer.omissions)


def _scores(run: StoredRun, model: ModelRecord, features: FeatureTerms, about: int) -> tuple[list[Term], list[str]]:
    """Return the prediction of a number, the log-odds of the class `about`, or the logits of many classes."""
    classes = run.record.classes or []
    sheet = PointsSheet(classes if len(classes) > 2 else (), spread=1 if classes else float(np.std(run.held.labels)))
    if page := simple_model(run, model):
        method = [simple.FACTORS] if page.link == "exp" else [_POINTS_ADD_UP, simple.POINTS]
        return simple.simple_scores(features, page, sheet), method
    stored = part_of(run.arrays("trends"), ALL_ROWS)
    trend = TrendTerms(Trend(**stored), features) if stored else None
    seen, members, method = trend.held_back() if trend else features, list[list[Term]](), [_POINTS_ADD_UP]
    for member, share in model.members.items():
        scores_of, words = _MEMBERS[run.record.trial(member).trainer]
        own = sheet.of_member(f"model {len(members) + 1}") if len(model.members) > 1 else sheet
        members.append(scores_of(seen, run.weights(member), share if about else -share, own))
        method += [words] * (words not in method)
    scores = (
        members[0] if len(members) == 1 else sheet.steps("Total", [total(each) for each in zip(*members, strict=True)])
    )
    if classes:
        return scores, method
    score = trend.added_to(scores[0]) if trend else scores[0]
    return [plus(score, run.held.constants["offset"].item())], method + ([trend.method] if trend else [])
