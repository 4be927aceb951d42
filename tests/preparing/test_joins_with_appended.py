"""Next month's rows in a project with a join: the related table must grow with the data."""

import datetime
from collections import Counter

import pytest

import modelbuilder
from modelbuilder.api.options import settings_from
from modelbuilder.data.preparing.dataset import prepared_dataset
from tests.preparing.accounts import SNAPSHOT, accounts, save, save_workbook
from tests.support import found

CUSTOMERS, TICKETS = accounts(120)
NEW_CUSTOMERS, NEW_TICKETS = accounts(60, seed=1, first=7000)
EARLIER = Counter(row[1] for row in TICKETS[1:] + NEW_TICKETS[1:] if row[2] < SNAPSHOT)
COUNTS = [EARLIER[row[0]] for row in CUSTOMERS[1:] + NEW_CUSTOMERS[1:]]


@pytest.fixture
def january(tmp_path):
    tickets = save(tmp_path / "tickets.csv", TICKETS)
    return settings_from({"label": "churn", "join": tickets}, save(tmp_path / "january.csv", CUSTOMERS))


def counts(settings):
    return prepared_dataset(settings).column("tickets count").numbers().tolist()


def test_a_table_that_is_named_with_the_file_adds_its_rows_and_goes_with_it(january, tmp_path):
    files = {
        "append": save(tmp_path / "feb.csv", NEW_CUSTOMERS),
        "join": save(tmp_path / "calls.csv", NEW_TICKETS, ";"),
    }
    settings = settings_from(files, base=january)
    assert ([step.name for step in settings.joins], counts(settings)) == (["tickets"], COUNTS)
    (said,) = [each for each in prepared_dataset(settings).diagnostics if each.title == "Related rows were added"]
    assert f"gains {len(NEW_TICKETS) - 1} rows" in found([said], "join-made").message
    assert settings_from(files, base=settings) == settings
    assert settings_from({"remove_step": 2}, base=settings) == january
    assert list(settings_from({"remove_step": 1}, base=settings).sources) == ["append 1"]


def test_a_whole_new_export_counts_no_ticket_twice_although_some_have_changed(january, tmp_path):
    revised = [[*row[:4], row[4] + 1, row[5]] if row[0] % 3 else row for row in TICKETS[1:]]
    book = save_workbook(tmp_path / "feb.xlsx", **{"Tickets Feb": NEW_TICKETS + revised, "Customers": NEW_CUSTOMERS})
    settings = settings_from({"append": book}, base=january)
    assert counts(settings) == COUNTS
    minutes = sum(row[4] for row in NEW_TICKETS[1:] + revised if row[2] < SNAPSHOT)
    assert prepared_dataset(settings).column("tickets total minutes").numbers().sum() == minutes


def test_added_rows_that_the_table_does_not_cover_are_named(january, tmp_path):
    later = [CUSTOMERS[0], *([*row[:2], SNAPSHOT + datetime.timedelta(120), *row[3:]] for row in CUSTOMERS[1:9])]
    for name, rows in (("new.csv", NEW_CUSTOMERS), ("later.csv", later)):
        dataset = prepared_dataset(settings_from({"append": save(tmp_path / name, rows)}, base=january))
        warning = found(dataset.diagnostics, "join-stale")
        assert (warning.count, warning.files[0].file, warning.rows[0]) == (len(rows) - 1, name, 2)


def test_a_lookup_takes_the_newer_row_of_a_key(tmp_path):
    sales, shops = [["shop", "sales"], *([f"S{n % 9}", n] for n in range(40))], [["shop", "size"]]
    shops += [[f"S{n}", 10 + n] for n in range(9)]
    base = settings_from(
        {"label": "sales", "join": save(tmp_path / "shops.csv", shops)}, save(tmp_path / "a.csv", sales)
    )
    newer = save(tmp_path / "more.csv", [shops[0], ["S0", 99], ["S9", 19]])
    settings = settings_from({"append": save(tmp_path / "b.csv", [sales[0], ["S9", 1]]), "join": newer}, base=base)
    assert prepared_dataset(settings).column("size").numbers()[[0, 1, -1]].tolist() == [99, 11, 19]


def test_a_join_of_the_data_to_itself_sees_the_added_rows(tmp_path):
    rows = [["who", "date", "y"], *([f"c{n % 10}", SNAPSHOT + datetime.timedelta(n), n * 7 % 11] for n in range(60))]
    data = save(tmp_path / "visits.csv", rows[:41])
    options = {
        "label": "y",
        "join": data,
        "join_on": "who",
        "append": save(tmp_path / "more.csv", rows[:1] + rows[41:]),
    }
    assert prepared_dataset(settings_from(options, data)).column("visits count").numbers()[-1] == 5


def test_a_project_that_keeps_its_data_trains_compares_and_scores_with_the_added_sheet(tmp_path):
    first = save_workbook(tmp_path / "jan.xlsx", customers=CUSTOMERS, tickets=TICKETS)
    second = save_workbook(tmp_path / "feb.xlsx", customers=NEW_CUSTOMERS, tickets=NEW_TICKETS)
    options = {"trainers": "sdca", "max_trials": 1, "out": tmp_path / "p.mbproj", "embed": True}
    project = modelbuilder.train(first, "churn", join="tickets", **options).train(append=second)
    assert project.update["comparison"]["rows"] == 60
    assert project.settings.joins[0].before == ("opened", "snapshot")
    rows = {name: list(cells) for name, *cells in zip(*NEW_CUSTOMERS, strict=True)}
    expected = project.predict(rows, join=second)
    first.unlink()
    second.unlink()
    assert modelbuilder.load(project.path).predict(rows).equals(expected)
