"""Events as people bring them: order lines, ratings and grids."""

import numpy as np
import pandas as pd
import pytest

from modelbuilder.jobs import data as jobs
from modelbuilder.project.settings import Settings
from modelbuilder.project.source import Source
from modelbuilder.project.steps import Filter, Join
from modelbuilder.tasks.recommendation.checking import check_events
from tests.project import conftest as project
from tests.support import found, refused

job = project.job


def lines(users=30, each=4):
    """Each user has a few of twenty items, once."""
    random = np.random.default_rng(0)
    rows = [(f"{user:03}", f"P{item}") for user in range(users) for item in random.choice(20, each, replace=False)]
    return pd.DataFrame(rows, columns=["customer", "product"])


def with_rows(frame, *rows):
    return pd.concat([frame, pd.DataFrame(rows, columns=frame.columns)], ignore_index=True)


@pytest.fixture
def settings_for(tmp_path):
    def make(frame, header=True, **fields):
        frame.to_csv(path := tmp_path / f"{len(list(tmp_path.iterdir()))}.csv", index=False, header=header)
        return Settings(source=Source(path=str(path)), scenario="recommendation").patched(fields)

    return make


@pytest.fixture
def check(job, settings_for):
    return lambda frame, **fields: check_events(job, settings_for(frame, **fields), True)


def by_pair(checked, field):
    events, pairs = checked.events, checked.events.pairs()
    keys = ((events.user_ids[user], events.item_ids[item]) for user, item in zip(pairs.users, pairs.items, strict=True))
    return dict(zip(keys, getattr(pairs, field).tolist(), strict=True))


def said(checked, code):
    return found(checked.description.findings, code)


def test_guests_returns_and_repeats_in_order_lines(check):
    extra = [("", "P1", 1), ("Guest", "P2", 1), ("001", "A", 5), ("001", "A", -2), ("002", "A", 3), ("002", "A", -3)]
    extra += [("003", "A", 1), ("003", "A", 1), ("004", "A", 80995), ("005", "A", 0), ("006", "", 1), ("new", "A", -1)]
    checked = check(with_rows(lines().assign(quantity=1), *extra))
    weights, events = by_pair(checked, "weights"), checked.events
    assert {user: weight for (user, item), weight in weights.items() if item == "A"} == {
        "001": 3,
        "003": 2,
        "004": 80995,
    }
    assert by_pair(checked, "strengths")["004", "A"] < 20
    assert events.user_ids == [*(f"{user:03}" for user in range(30)), "new"]
    assert [events.user_ids[user] for user in events.returned[:, 0]] == ["002", "new"]
    left_out = [each.rows for each in checked.description.findings if each.code == "events-left-out"]
    assert left_out == [[122, 123], [132], [131]] and "guest" in said(checked, "events-left-out").message
    assert said(checked, "returns-netted").count == 3 and said(checked, "pairs-repeated").count == 1
    assert 'quantities from "quantity"' in said(checked, "events-read").message


def test_a_busy_zero_is_a_guest_unless_the_user_says_otherwise(check):
    frame = with_rows(lines().assign(customer=lambda rows: rows.customer.astype(int) + 1), *[(0, "P1")] * 40)
    checked = check(frame)
    assert "0" not in checked.events.user_ids
    assert "0" in check(frame, **said(checked, "events-left-out").fixes[0].patch).events.user_ids
    assert "0" in check(lines().assign(customer=lambda rows: rows.customer.astype(int))).events.user_ids


def test_ids_stay_as_typed_and_slips_are_merged_or_named(check):
    rows = [(" 001 ", "p1"), ('="002"', "P1"), ("7", "P1"), ("1.23457E+11", "P1"), ("", "P1")]
    checked = check(with_rows(lines(), *rows))
    assert (
        checked.events.user_ids == [*(f"{user:03}" for user in range(30)), "7"] and "p1" not in checked.events.item_ids
    )
    shortened, padded, merged = (each for each in checked.description.findings if each.code == "ids-altered")
    assert shortened.rows == [125] and '"007" and "7"' in padded.message
    assert "p1" in check(with_rows(lines(), *rows), **found([merged], "ids-altered").fixes[0].patch).events.item_ids
    codes = lines().assign(product=lambda rows: "x7K" + rows["product"])
    assert {"x7KP1", "x7kP1"} <= set(check(with_rows(codes, ("001", "x7kP1"))).events.item_ids)


def test_the_latest_rating_counts_and_a_constant_one_is_none(check):
    rated = lines().assign(
        stars=lambda rows: 1 + rows.index % 5, date=lambda rows: [f"2024-03-{1 + n % 27:02}" for n in rows.index]
    )
    rows = [("001", "A", 2, "2024-06-01"), ("001", "A", 5, "2024-01-01"), ("001", "A", None, "2024-07-01")]
    checked = check(with_rows(rated, *rows, ("002", "A", 4, "")))
    assert by_pair(checked, "ratings")["001", "A"] == 2 and said(checked, "events-undated").rows == [125]
    assert "latest" in said(checked, "pairs-repeated").help
    constant = check(lines().assign(rating=5))
    assert constant.events.ratings is None and "is 5" in said(constant, "ratings-constant").message


def test_many_zeros_are_taken_as_unrated_and_a_few_as_ratings(check):
    frame = lines().assign(**{"Book-Rating": lambda rows: np.where(rows.index % 2, 0, 1 + rows.index % 9)})
    checked = check(frame)
    assert np.isnan(checked.events.ratings).sum() == 60 == len(checked.events) / 2
    answered = check(frame, **said(checked, "rating-zero").fixes[1].patch)
    assert answered.description.details["rating_range"] == [0, 9]
    assert "rating-zero" not in [each.code for each in answered.description.findings]
    few = check(lines().assign(rating=lambda rows: rows.index % 6))
    assert said(few, "rating-zero").severity == "note" and not np.isnan(few.events.ratings).any()


def test_a_grid_with_no_header_a_count_and_99_for_unrated(check):
    random = np.random.default_rng(0)
    ratings = np.where(random.random((40, 12)) < 0.6, random.uniform(-10, 10, (40, 12)).round(2), 99)
    checked = check(pd.DataFrame(np.column_stack([(ratings != 99).sum(axis=1), ratings])), header=False)
    expected = {(str(row + 1), f"column {at + 2}"): each for (row, at), each in np.ndenumerate(ratings) if each != 99}
    assert by_pair(checked, "ratings") == pytest.approx(expected)
    assert "99 means" in said(checked, "events-read").message
    assert any('"column 1"' in each.message for each in checked.description.findings)


@pytest.mark.parametrize("across", ["product", "customer"])
@pytest.mark.parametrize(("cell", "blank"), [("rating", ""), ("rating", 0), ("x", ""), (1, 0)])
def test_a_grid_gives_what_its_lines_would(check, across, cell, blank):
    long = lines().assign(rating=lambda rows: 1 + rows.index % 5)
    filled = long.assign(cell=long.rating if cell == "rating" else cell).astype(object)
    grid = filled.pivot(index="customer" if across == "product" else "product", columns=across, values="cell")
    checked = check(grid.fillna(blank).reset_index())
    assert (checked.events.ratings is None) == (cell != "rating")
    assert checked.description.data_columns == [grid.index.name]
    field = "ratings" if cell == "rating" else "weights"
    assert by_pair(checked, field) == by_pair(check(long), field)


def test_a_pivot_table_of_quantities_is_no_grid_of_ratings(check):
    long = lines().assign(quantity=np.random.default_rng(0).geometric(0.7, 120))
    checked = check(long.pivot_table(index="customer", columns="product", values="quantity").reset_index())
    assert checked.events.ratings is None and by_pair(checked, "weights") == by_pair(check(long), "weights")


def test_a_catalogue_names_the_items_and_brings_new_ones_but_no_filtered_one(job, settings_for):
    products = pd.DataFrame(
        [(f"P{n}", f"Thing number {n}", "abc"[n % 3]) for n in range(22)], columns=["sku", "title", "kind"]
    )
    steps = [Join(table="join 1", name="products"), Filter(formula='[product] <> "P3"')]
    checked = check_events(
        job, settings_for(lines()).with_steps(steps, {"join 1": settings_for(products).source}), True
    )
    ids = checked.events.item_ids
    assert ids[-2:] == ["P20", "P21"] and "P3" not in ids and said(checked, "items-new").count == 2
    assert checked.catalogue.names == [f"Thing number {each[1:]}" for each in ids]
    assert checked.catalogue.descriptions["kind"][-1] == "a"


def test_roles_and_names_are_found_among_a_shops_columns(check, job, settings_for):
    rows = lines()
    users, items = rows.customer.astype(int), rows["product"].str[1:].astype(int)
    frame = pd.DataFrame(
        {
            "InvoiceNo": 500 + rows.index // 2,
            "StockCode": rows["product"],
            "Description": "Red mug " + rows["product"],
            "UnitPrice": 1.5 + items,
            "signup": pd.Timestamp("2020-01-01") + pd.to_timedelta(users, "D"),
            "InvoiceDate": pd.Timestamp("2024-01-01") + pd.to_timedelta(rows.index // 2, "D"),
            "CustomerID": 12000.0 + users,
        }
    )
    checked = check(frame)
    layout = checked.layout
    assert (layout.user, layout.item, layout.time, layout.rating) == ("CustomerID", "StockCode", "InvoiceDate", "")
    assert checked.catalogue.names == [f"Red mug {each}" for each in checked.events.item_ids]
    assert jobs.suggest(job, settings_for(frame, scenario=None)).scenario == "recommendation"
    assert jobs.sketch(job, settings_for(frame)).words == "Recommend from 20 items to 30 users"
    other = jobs.suggest(job, settings_for(frame.assign(late=rows.index % 2), scenario=None))
    assert other.scenario != "recommendation" and other.offers["recommendation"].roles["item"] == "StockCode"


@pytest.mark.parametrize(
    ("frame", "roles", "code", "words"),
    [
        (lines()[["customer"]].assign(size=np.arange(120) / 7), {}, "events-not-found", "--item"),
        (lines().assign(view="good"), {"label": "view"}, "events-not-found", "no rating"),
        (lines().assign(view="liked"), {"weight": "view"}, "events-not-found", "no quantity"),
        (lines().assign(view="liked"), {"time_column": "view"}, "events-not-found", "another column"),
        (lines(2), {}, "events-too-few", "3 users"),
        (lines().assign(quantity=-1), {}, "events-not-found", "written as negative"),
        (lines(each=1), {}, "events-too-few", "a row of its own"),
        (lines().assign(product=np.arange(120)), {}, "events-too-few", "names the product"),
        (lines(), {"user": "product", "item": "product"}, "setting-invalid", "once"),
    ],
)
def test_what_cannot_be_learnt_from_is_refused(check, frame, roles, code, words):
    with refused(code) as caught:
        check(frame, roles=roles)
    assert words in caught[0].help


def test_users_who_mostly_have_one_item_are_warned_of(check):
    frame = pd.concat([lines(5), lines(60, 1).assign(customer=lambda rows: "once " + rows.customer)])
    assert "92%" in said(check(frame), "events-too-few").message


@pytest.mark.parametrize("marker", ["blank order", "repeated order", "date"])
def test_further_lines_of_an_order_belong_to_its_first(check, marker):
    whole = lines().assign(
        order=np.arange(120) // 2 + 500, date=[f"2024-03-{1 + at // 2 % 28:02}" for at in range(120)]
    )
    whole.loc[2:3, "customer"] = ""  # A guest's order must not go to the customer above.
    sparse = whole.astype(str).drop(columns=["order"] * (marker == "date"))
    sparse.loc[1::2, ["customer", "date", *["order"] * (marker == "blank order")]] = ""
    checked, clean = check(sparse), check(whole)
    assert by_pair(checked, "times") == by_pair(clean, "times") and len(checked.events) == 118
    assert any("go with the line above" in each.message for each in checked.description.findings)
    assert not clean.layout.order


@pytest.mark.parametrize("step", [1, 10])
def test_the_number_of_a_line_is_not_the_item(check, step):
    frame = lines().assign(**{"Item No": (np.arange(120) % 4 + 1) * step})
    assert check(frame).layout.item == "product"


def test_names_stand_in_for_codes_that_many_items_lack(check):
    frame = lines().rename(columns={"product": "Lineitem name"})
    frame["Lineitem sku"] = frame["Lineitem name"].str.replace("P1.*", "", regex=True)
    assert len(check(frame).events) == 120


@pytest.mark.parametrize("words", [("1/5", "3/5", "4,5 out of 5 stars"), ("★☆☆☆☆", "★★★", "★★★★½")])
def test_ratings_in_words(check, words):
    assert check(lines().assign(rating=words * 40)).events.ratings[:3].tolist() == [1, 3, 4.5]


def test_dislikes_are_never_taken_for_purchases(check):
    assert check(lines().assign(rating=["Like", "dislike"] * 60)).events.ratings[:2].tolist() == [1, 0]
    with refused("events-not-found") as caught:
        check(lines().assign(rating=["good", "poor"] * 60))
    assert "not numbers" in caught[0].message


@pytest.mark.parametrize("strays", [[-1] * 30, [55]])
def test_ratings_off_the_scale_are_not_rated(check, strays):
    frame = lines().assign(rating=[*strays, *[1, 2, 3, 4, 5] * 24][:120])
    checked = check(frame)
    assert checked.description.details["rating_range"] == [1, 5] and len(checked.events) == 120
    finding = said(checked, "rating-off-scale")
    assert finding.count == len(strays) and "outside 1 to 5" in finding.message
    assert strays[0] in check(frame, **finding.fixes[0].patch).events.ratings


@pytest.mark.parametrize("name", ["Grand Total", "All"])
def test_the_last_column_of_a_pivot_table_is_no_item(check, name):
    frame = lines().assign(count=np.arange(120) % 7 + 1).pivot(index="customer", columns="product", values="count")
    assert name not in check(frame.assign(**{name: frame.sum(axis=1)}).reset_index()).events.item_ids


def test_sales_as_negative_quantities_are_refused(check):
    with refused("events-not-found") as caught:
        check(lines().assign(quantity=[-1, -2, -1, 1] * 30))
    assert "more returns than purchases" in caught[0].message


def test_lists_in_a_cell_are_refused_but_not_names_with_commas(check):
    frame = lines()
    with refused("events-not-found") as caught:
        check(frame.assign(product=frame["product"] + ", " + np.roll(frame["product"], 1)))
    assert "lists of items" in caught[0].message
    assert len(check(frame.assign(product=frame["product"] + ", blue")).events) == 120


def test_a_status_or_a_region_is_not_taken_for_the_user(check):
    frame = lines().set_axis(["Who", "What"], axis=1)
    frame.insert(0, "Region", ["North", "South", "East"] * 40)
    layout = check(frame).layout
    assert (layout.user, layout.item) == ("Who", "What")


def test_a_rating_counts_without_a_view(check):
    assert len(check(lines().assign(rating=[1, 3, 5] * 40, views=[0, 1, 2, 2] * 30)).events) == 120
