import numpy as np
import pytest

from modelbuilder.api.options import options_for
from modelbuilder.diagnostics.unquoted import unquoted
from tests.data.dependent_tables import (
    clusters,
    messages,
    panel,
    places,
    renamed,
    sales,
    shuffled,
    sorted_by,
    visits,
    wandering,
    without,
)
from tests.data.tables import codes, names
from tests.engine.tables import examples_of, saved
from tests.support import found

SIGNATURE = " Kind regards from all of us at the help desk, and please do not answer this message"


@pytest.fixture
def examine(tmp_path):
    def examine(columns, *patches):
        settings = saved(tmp_path / "data.csv", columns)
        for patch in patches:
            settings = settings.patched(patch)
        return examples_of(settings)

    return examine


def causes(examples):
    return [(each.kind, each.column) for each in examples.structure.found]


def counted(columns, name, unit):
    """Put numbered steps of time in place of the date."""
    return without(columns, "date") | {name: (columns["date"] - columns["date"].min()).astype(int) // unit + 1}


def as_years(columns, name):
    years = counted(columns, name, 90)
    return years | {name: years[name] + 2010}


def rising(day):
    return day / 200


DEPENDENT = {
    "a numeric key": (visits(), "rows-grouped", ("groups", "c7")),
    "a third repeated": (visits((1, 1, 3), people=400), "rows-grouped", ("groups", "c7")),
    "few large subjects": (places(12, "patient"), "rows-grouped", ("groups", "patient")),
    "a study of products": (renamed(visits(), "c7", "product_id"), "rows-grouped", ("groups", "product_id")),
    "long recordings": (renamed(visits((90,), people=24), "c7", "ref"), "rows-grouped", ("groups", "ref")),
    "long nameless recordings": (visits((60,), people=30), "rows-grouped", ("groups", "c7")),
    "no key": (without(visits(), "c7"), "rows-near-duplicate", ("twins", None)),
    "long recordings with no key": (clusters(24, 80, classes=2), "rows-near-duplicate", ("twins", None)),
    "loose twins": (clusters(400, 4, classes=2, spread=0.26), "rows-near-duplicate", ("twins", None)),
    "replies": (messages("{}", "Re: {}", "{}" + SIGNATURE), "rows-near-duplicate", ("twins", "text")),
    "a shuffled series": (shuffled(sales(wandering)), "rows-ordered", ("time", "date")),
    "days of making": (shuffled(renamed(sales(rising), "date", "built")), "rows-ordered", ("time", "built")),
    "years": (shuffled(as_years(sales(rising), "year")), "rows-ordered", ("time", "year")),
    "numbered weeks": (shuffled(counted(sales(wandering), "week", 7)), "rows-ordered", ("time", "week")),
    "bursts": (without(sales(lambda day: 2 * np.sin(day // 9 * 99)), "date"), "rows-ordered", ("order", None)),
}
INDEPENDENT = {
    "a key that tells nothing": visits(effect=0),
    "one visit each": visits((1,), people=500),
    "thirty neighbourhoods": places(30, "c7"),
    "postcodes": places(150, "postcode"),
    "each product in each shop": shuffled(
        places(1, "c7")
        | {
            "product": np.arange(600) // 6,
            "shop": np.arange(600) % 6,
            "y": np.arange(600) // 6 * 37 % 11 + places(1, "c7")["y"],
        }
    ),
    "sorted by postcode": sorted_by(places(150, "postcode"), "postcode"),
    "sorted by label": sorted_by(places(5, "c7"), "y"),
    "sorted by an input": sorted_by(places(5, "c7"), "x"),
    "a tight cluster for each class": clusters(30, 20, classes=30),
    "no drift": sales(lambda day: 0),
    "weekdays": sales(lambda day: 4 * (day % 7 == 2)),
    "seasons": sales(lambda day: 2 * np.sin(day / 365.25 * 2 * np.pi), days=1400),
    "dates of birth": shuffled(renamed(sales(rising), "date", "birth date")),
    "decades of building": shuffled(renamed(sales(rising, days=20_000), "date", "built")),
    "years of building": shuffled(as_years(sales(rising), "YearBuilt")),
    "one signature": messages("{}" + SIGNATURE, count=400),
}


@pytest.mark.parametrize(("columns", "code", "cause"), DEPENDENT.values(), ids=DEPENDENT)
def test_dependence_is_measured_and_allowed_for(examine, columns, code, cause):
    examples = examine(columns)
    assert causes(examples) == [cause]
    (measured,), finding = examples.structure.found, found(examples.diagnostics, code)
    assert (measured.random_score < measured.cautious_score) == (measured.measure == "mae")
    assert (finding.severity, measured.cautious, examples.structure.by_time) == ("warning", True, measured.is_drift)
    assert (examples.structure.units is None) == measured.is_drift
    assert unquoted(finding, list(columns)).message == finding.message  # A report shows both figures too.


@pytest.mark.parametrize("columns", INDEPENDENT.values(), ids=INDEPENDENT)
def test_lookalikes_keep_the_random_split(examine, columns):
    structure = examine(columns).structure
    assert (structure.found, structure.units, structure.by_time, structure.questions) == ([], None, False, [])
    assert structure.cleared


@pytest.mark.parametrize(("columns", "column"), [(visits(), "c7"), (shuffled(sales(wandering)), "date")])
def test_an_ignored_column_is_a_suspect_too(examine, columns, column):
    examples = examine(columns, {"columns": {column: {"role": "ignore"}}})
    assert (causes(examples)[0][1], column in names(examples)) == (column, False)
    assert all("columns" not in answer.patch for answer in examples.structure.questions[0].answers)


@pytest.mark.parametrize("people", [120, 2_000])
def test_twins_are_the_true_subjects(examine, people):
    columns = visits(people=people)
    units, keys = examine(without(columns, "c7")).structure.units, columns["c7"]
    order = np.argsort(keys)
    same_person = keys[order][1:] == keys[order][:-1]
    assert np.mean((units[order][1:] == units[order][:-1])[same_person]) > 0.95
    assert len(np.unique(units)) > 0.7 * people


def test_a_long_recording_is_not_left_in_pieces(examine):
    columns = clusters(24, 80, classes=24, spread=0.27)
    classes = np.array([int(name[1:]) for name in columns["y"]])
    units = examine(columns | {"y": np.where(classes % 2, "yes", "no")}).structure.units
    assert sum(np.bincount(units[classes == each]).max() for each in range(24)) > 0.97 * len(units)


def test_the_same_customers_make_their_key_an_input_until_the_answer_changes(examine):
    columns = renamed(visits(), "c7", "customer_no")
    first = examine(columns)
    (question,) = first.structure.questions
    assert question.text == "Will you predict for the same customers, or for new ones?"
    assert ([answer.chosen for answer in question.answers], "customer_no" in names(first)) == ([True, False], False)
    same = question.answers[1].patch
    assert options_for(same) == [
        ("validation", "cross-validation"),
        ("keep", "customer_no"),
        ("kind", "customer_no=category"),
    ]
    second = examine(columns, same)
    assert (second.structure.units, "rows-grouped" in codes(second), second.inputs[0].kind) == (None, False, "category")
    assert [answer.chosen for answer in second.structure.questions[0].answers] == [False, True]
    assert names(examine(columns, same, second.structure.questions[0].answers[0].patch)) == names(first)


@pytest.mark.parametrize(("answered", "left"), [(0, "rows-grouped"), (1, "rows-ordered")])
def test_a_panel_has_two_questions_with_separate_answers(examine, answered, left):
    first = examine(panel())
    assert causes(first) == [("groups", "CustomerID"), ("time", "date")]
    second = examine(panel(), first.structure.questions[answered].answers[1].patch)
    assert [each.cautious for each in second.structure.found] == [answered != 0, answered != 1]
    assert (second.structure.by_time, second.structure.units is None) == (answered == 0, answered == 0)
    assert found(second.diagnostics, left).severity == "note"


def test_days_that_are_numbered_like_an_id_become_an_input(examine):
    columns = without(sales(rising), "date") | {"day": np.arange(1, 601)}
    examples = examine(shuffled(columns))
    assert (names(examples), codes(examples)) == (["x", "day"], ["rows-ordered"])


ODD_CELLS = {
    "nearly all blank": lambda random, count: np.where(np.arange(count) < 2, "2024-01-05", ""),
    "one value": lambda random, count: np.full(count, "2024-01-05"),
    "immense": lambda random, count: random.normal(size=count) * 1e300,
    "minute": lambda random, count: random.integers(40, size=count) * 1e-320,
    "far dates": lambda random, count: [f"{year:04}-03-01" for year in random.integers(1000, 9999, count)],
    "no words": lambda random, count: [" ".join(random.choice(list("!?-+"), 9)) for _ in range(count)],
    "unspaced": lambda random, count: ["".join(map(chr, random.integers(0x4E00, 0x4F00, 20))) for _ in range(count)],
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("cells", ODD_CELLS.values(), ids=ODD_CELLS)
@pytest.mark.parametrize("method", ["auto", "time"])
def test_odd_cells_are_no_dependence(examine, cells, method):
    columns = places(5, "kind", rows=120) | {"odd": cells(np.random.default_rng(0), 120)}
    assert examine(columns, {"validation": {"method": method}, "roles": {"time_column": "odd"}}).structure.found == []
