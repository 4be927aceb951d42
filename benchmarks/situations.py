"""Data for `honesty.py`: rows to train on and fresh rows to judge by, with and without each trap."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

FRESH = 5_000


@dataclass(frozen=True)
class Sample:
    train: pd.DataFrame
    fresh: pd.DataFrame  # As the model would meet them: new people, later days, and no cell that is filled in later.
    label: str
    metric: str
    unused: tuple[str, ...] = ()  # Columns that the user leaves out, for every tool.
    culprit: str = ""  # The column that the user would name, if asked which of two gives the label away.


Random = np.random.Generator
Maker = Callable[[Random, Path], Sample]


def _chance(odds: np.ndarray, random: Random) -> np.ndarray:
    return random.random(len(odds)) < 1 / (1 + np.exp(-odds))


def _measures(random: Random, count: int, names: str = "abcde") -> pd.DataFrame:
    return pd.DataFrame(random.normal(size=(count, len(names))).round(2), columns=list(names))


def _dates(days: np.ndarray) -> pd.Index:
    return (pd.Timestamp("2020-03-01") + pd.to_timedelta(days, "D")).strftime("%Y-%m-%d")


def _cut(rows: pd.DataFrame, count: int, label: str, metric: str) -> Sample:
    return Sample(rows[:count], rows[count:], label, metric)


def _shuffled(rows: pd.DataFrame, random: Random) -> pd.DataFrame:
    return rows.iloc[random.permutation(len(rows))]


def leavers(random: Random, data: Path, count: int = 2_000, ordered: bool = False) -> Sample:
    rows = _measures(random, count + FRESH)
    rows["left"] = np.where(_chance(1.2 * rows["a"] + rows["b"] * rows["c"] - 0.6, random), "yes", "no")
    sample = _cut(rows, count, "left", "accuracy")
    return replace(sample, train=sample.train.sort_values("left")) if ordered else sample


def amounts(random: Random, data: Path, count: int = 2_000, noise: float = 6) -> Sample:
    rows = _measures(random, count + FRESH)
    rows["amount"] = (100 + 12 * rows["a"] + 3 * np.sin(2 * rows["b"]) + random.normal(0, noise, len(rows))).round(1)
    return _cut(rows, count, "amount", "rmse")


def frauds(random: Random, data: Path) -> Sample:
    rows = _measures(random, 6_000 + 8 * FRESH)
    rows["kind"] = np.where(_chance(1.6 * rows["a"] + 0.9 * rows["b"] - 5.8, random), "fraud", "fine")
    return _cut(rows, 6_000, "kind", "auc")


def shops(random: Random, data: Path) -> Sample:
    """Forty shops differ, and new rows come from the same forty."""
    rows, shop = _measures(random, 4_000 + FRESH, "abc"), random.integers(0, 40, 4_000 + FRESH)
    rows["shop"] = [f"S{each:02}" for each in shop]
    rows["basket"] = (50 + random.normal(0, 10, 40)[shop] + 4 * rows["a"] + random.normal(0, 4, len(rows))).round(2)
    return _cut(rows, 4_000, "basket", "rmse")


def coarse_answers(random: Random, data: Path) -> Sample:
    """Few answers to few questions make many rows alike by chance."""
    rows = pd.DataFrame(random.integers(1, 5, (2_500 + FRESH, 4)), columns=["price", "speed", "staff", "choice"])
    rows["returns"] = np.where(_chance(0.8 * (rows["price"] + rows["staff"] - 5.0), random), "yes", "no")
    return _cut(rows, 2_500, "returns", "accuracy")


def patients(random: Random, data: Path, visits: tuple[int, ...], key: str, number: bool = False) -> Sample:
    """Each person has one outcome and several visits. `key` is number, text, unused or none."""
    people = int(2_000 / np.mean(visits))
    each = np.r_[random.choice(visits, people), np.ones(FRESH, int)]
    count = len(each)
    persons = pd.DataFrame({"ref": 10_000 + random.choice(900_000, count, replace=False)})
    persons["age"], persons["height"] = random.integers(18, 90, count), random.normal(171, 10, count).round()
    persons["weight"], odds = random.normal(80, 15, count), (persons["age"] - 54) / 25
    if number:
        persons["outcome"] = 120 + 8 * odds + random.normal(0, 12, count)
    else:
        persons["outcome"] = np.where(_chance(odds, random), "ill", "well")
    rows = persons.loc[persons.index.repeat(each)].reset_index(drop=True)
    rows["weight"] = (rows["weight"] + random.normal(0, 0.6, len(rows))).round(1)
    rows["pulse"] = random.normal(70, 9, len(rows)).round()
    if number:
        rows["outcome"] = (rows["outcome"] + random.normal(0, 3, len(rows))).round(1)
    if key == "text":
        rows["ref"] = [f"K-{ref:x}" for ref in rows["ref"]]
    rows = rows.drop(columns="ref") if key == "none" else rows
    train, metric = _shuffled(rows[:-FRESH], random), "rmse" if number else "accuracy"
    return Sample(train, rows[-FRESH:], "outcome", metric, ("ref",) if key == "unused" else ())


def daily_sales(random: Random, data: Path, level: str, dated: bool = True) -> Sample:
    """Three rows a day for 750 days, shuffled if they have dates. The fresh rows are the next 150 days."""
    day = np.arange(900).repeat(3)
    levels = {
        "steady": np.zeros(900),
        "weekly": np.resize([0, 4, 6, 5, 18, 30, -20], 900),
        "wandering": random.normal(0, 2, 900).cumsum(),
        "rising": 0.3 * np.arange(900),
        "bursts": random.normal(0, 15, 90).repeat(10),
    }
    rows = _measures(random, len(day), "ab").assign(date=_dates(day))
    rows["sales"] = (300 + levels[level][day] + 6 * rows["a"] + random.normal(0, 3, len(day))).round(1)
    if not dated:  # A slowly moving reading then tells the model where in the file a row lies.
        rows = rows.drop(columns="date").assign(pressure=(1_000 + random.normal(0, 0.5, len(day)).cumsum()).round(1))
    sample = _cut(rows, 2_250, "sales", "rmse")
    return replace(sample, train=_shuffled(sample.train, random)) if dated else sample


def changing_habits(random: Random, data: Path) -> Sample:
    """Which column decides the class changes every two months."""
    day = np.sort(random.integers(0, 900, 3_600))
    rows = _measures(random, len(day), "abc")
    slopes = random.normal(0, 2, (15, 3))[day // 60]
    rows["buys"] = np.where(_chance(rows["a"] + (slopes * rows.to_numpy()).sum(axis=1), random), "yes", "no")
    return _cut(rows.assign(date=_dates(day)), 3_000, "buys", "accuracy")


def notes_on_leavers(random: Random, data: Path, leak: bool) -> Sample:
    """A column that is often blank: either by chance, or until somebody leaves."""
    sample = leavers(random, data)

    def noted(rows: pd.DataFrame, filled: np.ndarray) -> pd.DataFrame:
        return rows.assign(refund=np.where(filled, random.gamma(2, 20, len(rows)).round(2), np.nan))

    left, by_chance = sample.train["left"] == "yes", [random.random(len(each)) for each in (sample.train, sample.fresh)]
    train = noted(sample.train, left & (by_chance[0] < 0.92) if leak else by_chance[0] < 0.3 + 0.15 * left)
    fresh = by_chance[1] < (0 if leak else 0.3 + 0.15 * (sample.fresh["left"] == "yes"))
    return replace(sample, train=train, fresh=noted(sample.fresh, fresh))


def published(random: Random, data: Path, name: str, label: str, metric: str, count: int = 3_000) -> Sample:
    """A sample of a public set's training rows, in their order, and its test rows."""
    train, fresh = (pd.read_csv(data / name / f"{part}.csv") for part in ("train", "test"))
    chosen = np.sort(random.permutation(len(train))[: min(count, len(train) * 9 // 10)])
    return Sample(train.iloc[chosen], fresh, label, metric)


def _published(name: str, label: str, metric: str, count: int = 3_000) -> Maker:
    return partial(published, name=name, label=label, metric=metric, count=count)


def listed_again(random: Random, data: Path) -> Sample:
    """Each district is there four times, with slightly different measures."""
    sample = published(random, data, "california-housing", "median_house_value", "rmse", 700)
    rows = pd.concat([sample.train] * 4, ignore_index=True)
    for name in ("total_rooms", "population", "households", "median_income"):
        rows[name] = (rows[name] * random.normal(1, 0.01, len(rows))).round(3)
    return replace(sample, train=_shuffled(rows, random))


def price_per_carat(random: Random, data: Path) -> Sample:
    sample = published(random, data, "diamonds", "price", "rmse")
    train = sample.train.assign(rate=(sample.train["price"] / sample.train["carat"]).round(1))
    return replace(sample, train=train, fresh=sample.fresh.assign(rate=np.nan), culprit="rate")


def forwarded_questions(random: Random, data: Path) -> Sample:
    sample = published(random, data, "trec", "label", "accuracy", 600)
    texts = sample.train["text"]
    forms = (texts, "FW: " + texts, texts + " Sent from my phone")
    return replace(sample, train=_shuffled(pd.concat([sample.train.assign(text=form) for form in forms]), random))


def tagged_questions(random: Random, data: Path) -> Sample:
    sample = published(random, data, "trec", "label", "accuracy", 1_500)
    return replace(sample, train=sample.train.assign(text=sample.train["text"] + " #queue-" + sample.train["label"]))


CLEAN: dict[str, Maker] = {
    "classes": leavers,
    "classes, 200 rows": partial(leavers, count=200),
    "classes, sorted by label": partial(leavers, ordered=True),
    "a 1% class": frauds,
    "numbers": amounts,
    "numbers, 150 rows": partial(amounts, count=150),
    "one strong predictor": partial(amounts, noise=1),
    "forty shops": shops,
    "coarse answers": coarse_answers,
    "one visit each": partial(patients, visits=(1,), key="number"),
    "dates, steady": partial(daily_sales, level="steady"),
    "dates, weekly pattern": partial(daily_sales, level="weekly"),
    "rows in order, steady": partial(daily_sales, level="steady", dated=False),
    "harmless blanks": partial(notes_on_leavers, leak=False),
    "adult": _published("adult", "income", "accuracy"),
    "ames-housing": _published("ames-housing", "Sale_Price", "rmse"),
    "california-housing": _published("california-housing", "median_house_value", "rmse"),
    "diamonds": _published("diamonds", "price", "rmse"),
    "telco-churn": _published("telco-churn", "Churn", "accuracy"),
    "trec": _published("trec", "label", "accuracy", 1_500),
}
TRAPS: dict[str, Maker] = {
    "eight visits, numeric key": partial(patients, visits=(8,), key="number"),
    "eight visits, text key": partial(patients, visits=(8,), key="text"),
    "eight visits, unused key": partial(patients, visits=(8,), key="unused"),
    "eight visits, no key": partial(patients, visits=(8,), key="none"),
    "one to six visits": partial(patients, visits=(1, 1, 2, 3, 6), key="number"),
    "five visits, a number": partial(patients, visits=(5,), key="text", number=True),
    "california-housing, near twins": listed_again,
    "trec, near twins": forwarded_questions,
    "dates, wandering": partial(daily_sales, level="wandering"),
    "dates, rising": partial(daily_sales, level="rising"),
    "dates, bursts": partial(daily_sales, level="bursts"),
    "rows in order, bursts": partial(daily_sales, level="bursts", dated=False),
    "dates, changing habits": changing_habits,
    "bike-sharing": _published("bike-sharing", "cnt", "rmse", 4_000),
    "blanks that leak": partial(notes_on_leavers, leak=True),
    "diamonds, a ratio that leaks": price_per_carat,
    "trec, a tag that leaks": tagged_questions,
}
