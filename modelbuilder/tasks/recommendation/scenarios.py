"""Declares recommendation."""

from collections.abc import Mapping
from typing import Any

from modelbuilder.presentation.wording import counted
from modelbuilder.scenarios import Role, Scenario
from modelbuilder.scenarios.commands import Command
from modelbuilder.scenarios.description import Description
from modelbuilder.scenarios.exports import PYTHON, SERVICE
from modelbuilder.scenarios.metrics import Metric
from modelbuilder.scenarios.options import CLEANING, VALIDATION, Option
from modelbuilder.scenarios.use_tabs import PAGE, UseTab
from modelbuilder.tasks.recommendation.views import EVALUATED, VIEWS

_HERE = __package__
_FOR_TABLES = ("text", "balance_classes", "encoder", "keep_tags", "drop_tags", "rename_class")
_DIRECTIONS = ("increasing", "decreasing", "either_way")
_PACKAGE = "Install it with pip and give predict() some users' histories, or make lists from a file with its script."
DEFAULT_TOP = 10
_TOP = Option("top", "N", "how long each list is", int, default=DEFAULT_TOP, minimum=1)
_REPEATS = Option("repeats", "", "also offer items that the user already has", bool)
_UNRATED = Option("unrated", "", "answer only for the rows that have no rating, in place of lists", bool)
_QUESTIONS = (
    Option("because", "", "also name the item in the user's history that does most for each", bool),
    Option("user", "ID", "only this user's list", repeats=True),
    Option("basket", "ITEM", "one list, for someone who has these items; each is an id or a name", repeats=True),
    Option("like", "ITEM", "the items that are most like this one", repeats=True),
    Option("like_each", "", "the same for every item", bool),
    Option("users_for", "ITEM", "the users who are likeliest to want this item", repeats=True),
)
_ZEROS = Option(
    "zeros",
    "",
    "what a rating of 0 stands for",
    choices=("unrated", "rating"),
    title="A rating of 0",
    words={"unrated": "Means not rated", "rating": "Is a rating"},
    advanced=True,
)
_RECOMMEND = Command(
    "recommend",
    "list the best items for each user",
    tables=(Option("history", "DATA", "new or known users, with any items of theirs (default: all in the project)"),),
    options=(_TOP, _REPEATS, *_QUESTIONS),
    in_exports="The data is the whole history of the users who want a list, laid out as in training: the package "
    "holds none. A user with no item that the model knows gets the popular ones.",
    export_options=(_TOP, _REPEATS, _UNRATED),
)


def _described(details: Mapping[str, Any]) -> Description:
    users, items = counted(details["users"], "user"), counted(details["items"], "item")
    facts = [("Users", f"{details['users']:,}"), ("Items", f"{details['items']:,}")]
    facts += [("Ratings", "From {:g} to {:g}".format(*details["rating_range"]))] if details["rated"] else []
    fields = {name: details[name] for name in ("users", "items", "events", "rating_range")}
    return Description(fields, facts, f"of {users} and {items}")


def _of_lists(name: str, title: str, explanation: str, verdict: str, is_share: bool = False) -> Metric:
    return Metric(name, title, explanation, verdict, True, True, (0.0, 1.0), is_share, baseline_title="Most popular")


METRICS = (
    Metric(
        "rmse",
        "Error (RMSE)",
        "How far predicted ratings are from the real ones, with large misses counting extra.",
        "Ratings are off by {score} when large misses count extra; each item's average is off by {baseline}.",
        needs_label=True,
    ),
    Metric(
        "mae",
        "Average error",
        "How far predicted ratings are from the real ones on average.",
        "Ratings are off by {score} on average; each item's average is off by {baseline}.",
        absolute_error=True,
        needs_label=True,
    ),
    _of_lists(
        "recall",
        "Items found",
        "The share of a user's hidden items that their list has, averaged over users (recall). With ratings, only "
        "items that they liked count.",
        "The top of the list has {score} of a user's hidden items; the most popular items have {baseline}.",
    ),
    _of_lists(
        "hit-rate",
        "Users with a hit",
        "The share of users whose list has at least one of their hidden items.",
        "The top of the list has a hit for {score} of users; the most popular items have one for {baseline}.",
        is_share=True,
    ),
    _of_lists(
        "ndcg",
        "Ranking quality (NDCG)",
        "Hits count for more the higher they are in the list. 100% is the best possible list.",
        "The top of the list is {score} as good as the best possible; the most popular items reach {baseline}.",
    ),
)
RECOMMENDATION = Scenario(
    name="recommendation",
    title="Recommend items",
    question="Which {item} will each {user} want?",
    summary="Products, films or articles: a list for each customer, from purchases or ratings.",
    icon="mdi6.thumb-up-outline",
    task=f"{_HERE}.task:RecommendationTask",
    target=f"{_HERE}.target:RecommendationTarget",
    evaluated=EVALUATED,
    roles=(
        Role("user", "Users", "who bought, watched or rated", suggested=True),
        Role("item", "Items", "what they bought, watched or rated", suggested=True),
        Role("label", "Ratings", "the rating, if there is one", suggested=True, dispensable=True, kind="number"),
        Role(
            "weight",
            "Quantities",
            "how many or how much; below zero for a return",
            suggested=True,
            dispensable=True,
            kind="number",
        ),
        Role("time_column", "Dates", "when it happened", suggested=True, dispensable=True, kind="date"),
    ),
    options=(_ZEROS,),
    hint=f"{_HERE}.reading.suggesting:hint",
    sketch=f"{_HERE}.reading.sketching:sketch",
    implied_by=("user", "item"),
    command=_RECOMMEND,
    use_tabs=(UseTab("Recommend", f"{PAGE}.recommend.tab:RecommendTab", "data"),),
    use_purpose="See what it recommends to a user or for a basket, and save everyone's lists.",
    export_formats=(PYTHON._replace(summary=_PACKAGE), SERVICE),
    export_privacy="An export holds no history and names no user: give it the histories each time. It leaves out the "
    "items that only a few users have, and comes with a model card. There is no ONNX form, since each user is fitted "
    "to their history as their list is made.",
    trainers={
        "popular": f"{_HERE}.trainers.popular:SPEC",
        "neighbours": f"{_HERE}.trainers.neighbours:SPEC",
        "biases": f"{_HERE}.trainers.ratings:BIASES",
        "ease": f"{_HERE}.trainers.ease:SPEC",
        "als": f"{_HERE}.trainers.als:SPEC",
        "rating-factors": f"{_HERE}.trainers.ratings:FACTORS",
    },
    metrics=METRICS,
    views=VIEWS,
    default_seconds=30,
    has_two_jobs=lambda run: run.details["rated"],
    describe_data=lambda data: _described(data.details),
    describe_run=lambda run: _described(run.details),
    predict_needs=lambda run: [run.details["layout"][role] for role in ("user", "item")],
    lacks=(*_FOR_TABLES, *_DIRECTIONS, *(option.name for option in (*CLEANING, *VALIDATION))),
)
SCENARIOS = (RECOMMENDATION,)
