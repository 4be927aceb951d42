"""`inspect` and `check`."""

import pytest

from tests.cli.command import run
from tests.golden.surface import printed, write_rows
from tests.golden.tables import messages, orders, untidy_orders


@pytest.fixture
def untidy():
    return write_rows("untidy.csv", untidy_orders(), delimiter=";")


def test_inspect(untidy, golden):
    golden("checks/inspect.json", run("inspect", untidy))
    golden("checks/inspect.txt", printed("inspect", untidy, "--kind", "items=category", "--keep-apart", "region"))


def test_quick_check_of_a_number(untidy, golden):
    golden("checks/number.json", run("check", untidy, "--label", "total"))


def test_check_prints_the_options_that_would_mend(untidy, golden):
    golden("checks/number.txt", printed("check", untidy, "--label", "total"))
    golden("checks/classes.txt", printed("check", untidy, "--label", "late"))


def test_check_with_those_options(untidy, golden):
    options = "--ignore gross --keep order --drop-duplicates --drop-rare-classes --drop-outliers items"
    options += " --drop-blanks distance --balance-classes --time-column day --test-share 0.2"
    golden("checks/mended.json", run("check", untidy, "--label", "late", *options.split()))


def test_check_with_a_weight_a_group_and_a_test_file(golden):
    columns = "customer region items distance importance size"
    data, test = write_rows("orders.csv", orders(150, 1, columns)), write_rows("test.csv", orders(40, 1, columns))
    options = ("--weight", "importance", "--group", "customer", "--test", test)
    golden("checks/roles.json", run("check", data, "--label", "size", *options))


def test_check_of_texts(golden):
    golden("checks/text.json", run("check", write_rows("messages.csv", messages(90, 1)), "--label", "topic"))
