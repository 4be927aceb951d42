"""Lists, pairs, views and the Use page, for a shop's orders and for ratings."""

import shutil
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

import modelbuilder
from modelbuilder.analysis.evaluated import open_evaluated
from modelbuilder.analysis.report import render_report
from modelbuilder.analysis.rows import rows_behind
from modelbuilder.analysis.views import ViewRequest, compute_view, view_kind
from modelbuilder.gui.state import Step
from modelbuilder.jobs import answering, scoring
from modelbuilder.locations import resource
from modelbuilder.project.source import Source
from tests.gui import conftest as gui
from tests.project import conftest as project
from tests.support import found, refused

open_window, pick, wizard, job = gui.open_window, gui.pick, gui.wizard, project.job
ORDERS = pd.read_csv(resource("samples", "shop-orders.csv"), dtype={"customer": str})
PRODUCTS = pd.read_csv(resource("samples", "shop-products.csv")).set_index("product")
BREAD = set(PRODUCTS.index[:7])


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    data, products = (resource("samples", f"shop-{name}.csv") for name in ("orders", "products"))
    plan = {
        "trainers": "neighbours",
        "max_trials": 1,
        "time": 200,
        "out": tmp_path_factory.mktemp("shop") / "shop.mbproj",
    }
    return modelbuilder.train(data, user="customer", item="product", join=products, **plan)


@pytest.fixture(scope="module")
def grid():
    """Stars from 90 people for 16 films. Those of even numbers like the first eight, and the others the rest."""
    random = np.random.default_rng(0)
    stars = np.where(np.arange(90)[:, None] % 2 == np.arange(16) // 8, 4, 1) + random.integers(0, 2, (90, 16))
    stars = np.where(random.random(stars.shape) < 0.6, stars, 99)
    return pd.DataFrame(stars, columns=[f"Film {n}" for n in range(16)]).rename_axis("user").reset_index()


@pytest.fixture(scope="module")
def films(grid, tmp_path_factory):
    plan = {"trainers": "rating-factors", "max_trials": 1, "time": 200}
    return modelbuilder.train(grid, user="user", out=tmp_path_factory.mktemp("films") / "films.mbproj", **plan)


def history(*rows):
    return pd.DataFrame(rows, columns=["customer", "product", "quantity"])


def test_everyone_gets_named_items_that_they_lack_with_a_reason_from_their_history(shop):
    lists, had = shop.recommend(top=3, because=True), ORDERS[["customer", "product"]].dropna().drop_duplicates()
    assert lists.groupby("customer")["rank"].agg(list).tolist() == [[1, 2, 3]] * had.customer.nunique()
    assert lists.merge(had).empty and np.isfinite(lists.score).all()
    assert lists["name"].tolist() == PRODUCTS.name[lists["product"]].tolist()
    reasons = lists[lists.basis == "history"][["customer", "because"]].rename(columns={"because": "product"})
    assert len(reasons.merge(had)) == len(reasons) > 0.9 * len(lists)
    assert not shop.recommend(repeats=True).merge(had).empty


@pytest.mark.parametrize("ending", ["csv", "xlsx", "parquet"])
def test_ids_keep_their_zeros_in_every_form(shop, job, tmp_path, ending):
    out, options = tmp_path / f"lists.{ending}", {"user": ["7", "0012"], "top": 1}
    answering.write(job, shop.path, "recommend", out, options=options)
    read = {"csv": pd.read_csv, "xlsx": partial(pd.read_excel, engine="openpyxl")}.get(ending)
    assert (read(out, dtype=object) if read else pd.read_parquet(out)).customer.tolist() == ["0007", "0012"]


def test_the_whole_sheet_again_gives_the_same_lists(shop):
    pd.testing.assert_frame_equal(shop.recommend(), shop.recommend(resource("samples", "shop-orders.csv")))
    assert "knows 599" in found(shop.diagnostics, "events-read").message
    assert found(shop.diagnostics, "events-left-out").severity == "note"


def test_a_history_adds_to_known_users_and_folds_new_ones_in(shop):
    before = shop.recommend(user="0012")["product"].tolist()
    rows = [(12, before[0], 1), ("baker", "P101", 2), ("baker", "p102 ", 1), ("nobody", "X9", 1), ("back", "P129", -1)]
    lists = dict(list(shop.recommend(history(*rows).astype(str), top=3).groupby("customer")))
    assert not {before[0], *ORDERS[ORDERS.customer == "0012"]["product"]} & set(lists["12"]["product"])
    assert set(lists["baker"]["product"]) <= BREAD - {"P101", "P102"} and set(lists["baker"].basis) == {"history"}
    assert set(lists["nobody"].basis) == {"popular"} and lists["nobody"]["product"].iloc[0] == "P129"
    assert "P129" not in set(lists["back"]["product"])
    assert found(shop.diagnostics, "user-new").count == 2 and found(shop.diagnostics, "input-unfamiliar").rows == [5]
    assert shop.recommend(pd.DataFrame({"Customer": ["0012"]}))["product"].tolist() == before


def test_a_user_who_has_nearly_everything_gets_a_short_list(shop):
    rows = [(name, product, 1) for name, start in (("all", 0), ("most", 2)) for product in PRODUCTS.index[start:]]
    assert set(shop.recommend(history(*rows))["product"]) == set(PRODUCTS.index[:2])
    assert found(shop.diagnostics, "lists-short").count == 2


def test_a_basket_similar_items_and_users_for_a_new_item(shop):
    assert set(shop.recommend(basket=["bread FLOUR", "P102"], top=3)["product"]) <= BREAD
    assert set(shop.recommend(like="Bread flour", top=3)["product"]) <= BREAD
    assert shop.recommend(like_each=True, top=1).like.nunique() == len(PRODUCTS)
    users = shop.recommend(users_for="Rye bread flour", top=10)
    assert users.customer.isin(ORDERS[ORDERS["product"].isin(BREAD)].customer).sum() >= 8
    assert users.score.is_monotonic_decreasing


@pytest.mark.parametrize(
    ("options", "code", "words"),
    [
        ({"user": []}, "setting-invalid", "at least one"),
        ({"like": "Bred flour"}, "item-not-found", "Bread flour"),
        ({"history": history(("a", "Bread flour", 1))}, "item-not-found", "Bread flour"),
        ({"history": history(("", "P101", 1))}, "events-not-found", "customer"),
        ({"history": history(("a", "P101", 1)).drop(columns="product")}, "setting-invalid", "product"),
        ({"like": "P101", "user": "0012"}, "setting-invalid", "one at a time"),
    ],
)
def test_what_cannot_be_answered_is_refused(shop, options, code, words):
    with refused(code) as caught:
        shop.recommend(**options)
    assert words in caught[0].message + caught[0].help


def test_pairs_get_the_scores_of_the_lists_and_unknown_ones_are_marked(shop):
    lists = shop.recommend(user="0012")
    pairs = pd.DataFrame({"customer": [12] * 10 + [9999, 12], "product": [*lists["product"], "P101", "X9"]})
    predicted = shop.predict(pairs)
    assert np.allclose(predicted.prediction[:10], lists.score) and np.isfinite(predicted.prediction).all()
    assert predicted.basis.tolist()[9:] == ["history", "new user", "new item"]
    assert found(shop.diagnostics, "pair-unknown").rows == [12]


def test_a_file_of_ratings_is_scored_on_the_pairs_that_are_new(films, grid, job, tmp_path):
    pairs = grid.melt("user", var_name="item", value_name="rating")
    is_new = pairs.rating == 99
    pairs["rating"] = np.where(pairs.user % 2 == pairs.item.str[5:].astype(int) // 8, 4.5, 1.5)
    pairs.to_csv(data := tmp_path / "pairs.csv", index=False)
    result = scoring.score_file(job, films.path, Source(path=str(data)), tmp_path / "out.csv")
    error = np.sqrt(np.mean((pd.read_csv(result.out).prediction - pairs.rating)[is_new] ** 2))
    assert result.labelled.score == pytest.approx(error, rel=1e-4) and error < 0.6 < result.labelled.baseline
    assert found(job.diagnostics, "rows-seen-in-training").count == (~is_new).sum()


def test_a_new_grid_or_its_lines_give_the_same_lists_with_ratings(films, grid):
    new = grid[:4].assign(user=[900, 901, 902, 903])
    lines = new.melt("user", var_name="item", value_name="rating").sort_values("user")
    lists = films.recommend(new, top=3)
    pd.testing.assert_frame_equal(lists, films.recommend(lines, top=3))
    assert lists.user.dtype == np.int64
    unrated = grid[:1].melt("user", var_name="item").query("value != 99")[["user", "item"]]
    pd.testing.assert_frame_equal(films.recommend(unrated), films.recommend(user=0))
    assert ((lists.prediction > 3) == (lists.user % 2 == lists.item.str[5:].astype(int) // 8)).all()
    assert films.recommend(like="Film 0").empty and found(films.diagnostics, "lists-short").count == 1


def view(project, job, name, **request):
    evaluated = open_evaluated(project.path)
    return compute_view(evaluated, view_kind(evaluated, name), ViewRequest(job, **request))


def test_the_views_agree_with_the_scores_and_with_each_other(shop, films, job):
    evaluated, hits = open_evaluated(shop.path), view(shop, job, "hits")
    rate = evaluated.target.evaluate(evaluated.predicted, evaluated.truth, "hit-rate")
    users, own, popular = np.array([row[1:4] for row in hits.table.rows]).T
    assert np.average([own, popular], axis=1, weights=users) == pytest.approx([rate.value, rate.baseline])
    assert len(rows_behind(evaluated, hits.table.selections[0]).table.rows) == users[0]
    assert f"show {len(np.unique(evaluated.lists))} of the 84 items" in view(shop, job, "variety").words
    one = view(shop, job, "user", option=3)
    had, listed, _, took = ({*column} - {""} for column in zip(*one.table.rows, strict=True))
    bought = ORDERS[ORDERS.customer == one.choice.options[3]]
    assert had | took <= set(PRODUCTS.name[bought["product"]]) and had and not had & (took | listed)
    assert {each.removesuffix("  ✓") for each in listed if each.endswith("✓")} <= took
    evaluated = open_evaluated(films.path)
    error = evaluated.target.evaluate(evaluated.predicted, evaluated.truth, "mae").value
    assert f"from 1 to 5, a predicted rating is off by {error:.2f}" in view(films, job, "ratings").words


def test_the_report_names_no_user_and_no_rare_item(shop, job):
    page = render_report(job, open_evaluated(shop.path))
    assert "Tomato seeds" in page and "Rye bread flour" not in page and "One user" not in page
    assert "143 rows have no user" in page and "Not used as input" not in page
    assert not [each for each in ORDERS.customer.dropna().unique() if f">{each}<" in page or f"{each}&#34;" in page]


def test_the_use_page_from_a_user_to_a_basket_and_the_saved_lists(shop, wizard, pick, tmp_path):
    def shown(table, place):
        wizard.settle()
        return [row[place] for row in table.cells.table.rows]

    def enter(text):
        QTest.keyClicks(tab.finder, text)
        QTest.keyClick(tab.finder, Qt.Key.Key_Return)
        wizard.wait(lambda: not tab.finder.text())

    wizard.window.commands.open_project(Path(shutil.copy(shop.path, tmp_path)))
    wizard.wait(lambda: wizard.state.run)
    wizard.go_to(Step.USE)
    tab = wizard.page.tab
    enter("12")
    assert shown(tab.right, 1) == shop.recommend(user="0012")["product"].tolist()

    tab.bar.setCurrentIndex(1)
    QTest.keyClicks(tab.finder, "flour rye")
    wizard.wait(lambda: tab.finder.matches.model().stringList() == ["Rye bread flour (P107)"])
    tab.finder.clear()
    enter("Loaf tin")
    first = shown(tab.right, 1)[0]
    tab.right.doubleClicked.emit(tab.right.cells.index(0, 1))
    assert shown(tab.left, 0) == ["P105", first]
    enter("no such thing")
    assert shown(tab.left, 0) == ["P105", first] and wizard.card("item-not-found")

    tab.bar.setCurrentIndex(2)
    enter("P101")
    assert shown(tab.right, 1) == shop.recommend(users_for="P101").customer.tolist()

    history(("baker", "P101", 1)).to_csv(tmp_path / "new.csv", index=False)
    wizard.page.take_drop(tmp_path / "new.csv")
    assert shown(tab.left, 0) == ["P101"]
    pick(out := tmp_path / "lists.csv")
    wizard.click(tab.save)
    wizard.wait(out.exists)
    assert pd.read_csv(out)["product"].tolist() == shown(tab.right, 1)


def test_the_scenario_page_suggests_the_roles_and_one_can_be_left_empty(wizard):
    wizard.load(resource("samples", "shop-orders.csv"))
    wizard.go_to(Step.SCENARIO)
    form = wizard.wait(lambda: wizard.page.form and wizard.page.form.sketch and wizard.page.form)
    assert [each.currentText() for each in form.fields.values()][:5] == [
        "customer",
        "product",
        "None",
        "quantity",
        "date",
    ]
    wizard.choose(form.fields["time_column"], "None")
    wizard.settle()
    assert form.sketch.roles["time_column"] is None and form.fields["time_column"].currentText() == "None"


def test_an_empty_basket_and_a_history_of_one_new_item_get_the_most_popular(shop):
    for listed in (shop.recommend(basket=[], top=3), shop.recommend(history(("new", "P999", 1)), top=3)):
        assert listed["basis"].tolist() == ["popular"] * 3
