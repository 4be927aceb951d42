"""The data jobs, in a real worker."""

import subprocess
import sys

import pytest

from modelbuilder.project.source import ColumnChoice
from modelbuilder.worker.client import Worker
from tests.data.tables import flats, settings_for, with_column
from tests.support import found

ROWS = [["To let"], *with_column(flats(500), "ref", lambda i, _: f"F-{i}")]


@pytest.fixture(scope="module")
def worker():
    with Worker() as worker:
        assert worker.run("data.warm")["ok"]
        yield worker


@pytest.fixture(scope="module")
def settings(save):
    return settings_for(save(ROWS, delimiter=";"), None)


def test_preview_and_rows(worker, settings):
    preview = worker.run("data.preview", source=settings.source)["result"]
    assert (preview["names"], preview["row_numbers"][0], preview["format"]["delimiter"]) == (ROWS[1], 3, ";")
    assert worker.run("data.rows", settings=settings, start=0, count=200)["result"]["cells"] == preview["cells"]
    assert worker.run("data.rows", settings=settings, start=499, count=9)["result"]["row_numbers"] == [502]
    listed = worker.run("data.rows", settings=settings, row_numbers=[40, 9_999, 1])["result"]
    assert (listed["row_numbers"], [row[0] for row in listed["cells"]]) == ([40, 1], [ROWS[39][0], "To let"])
    assert worker.run("data.parts", source=settings.source)["result"] == {"parts": []}


def test_the_preview_of_a_short_file_has_its_last_row(worker, save):
    assert worker.run("data.preview", source={"path": str(save(flats(3)))})["result"]["row_numbers"] == [2, 3, 4]


def test_inspect_follows_the_users_choices(worker, settings):
    chosen = settings.model_copy(update={"columns": {"town": ColumnChoice(kind="number")}})
    final = worker.run("data.inspect", settings=chosen)
    assert found(final["diagnostics"], "value-unreadable").count == 500
    columns = worker.run("data.inspect", settings=settings)["result"]["columns"]
    assert [(each["kind"], each["role"]) for each in columns[::4]] == [("category", "input"), ("id", "ignore")]


def test_inspect_tells_the_format_of_a_header_without_rows(worker, save):
    final = worker.run("data.inspect", settings=settings_for(save("town;rent\n"), None))
    assert (final["result"]["format"]["delimiter"], found(final["diagnostics"], "file-empty").severity) == (
        ";",
        "error",
    )


def test_suggest_and_check(worker, settings):
    suggestion = worker.run("data.suggest", settings=settings)["result"]
    assert (suggestion["label"], suggestion["scenario"]) == ("rent", "regression")
    final = worker.run("data.check", settings=settings.patched({"roles": {"label": "town"}}))
    assert (final["result"]["rows_used"], len(final["result"]["classes"])) == (500, 3)
    assert found(final["diagnostics"], "column-is-id").column == "ref"


def test_reading_and_checking_import_neither_pandas_nor_scipy(settings):
    script = (
        "import sys; from modelbuilder.jobs.data import *; s = Settings.model_validate_json(sys.argv[1]);"
        "from modelbuilder.data.selecting.examples import prepare_examples;"
        "d = load_dataset(s.source); prepare_examples(d, s); [(profile.describe(c), c.values()) for c in d.columns];"
        "sys.exit('pandas' in sys.modules or 'scipy' in sys.modules)"
    )
    assert (
        subprocess.run(
            [sys.executable, "-c", script, settings.patched({"roles": {"label": "rent"}}).model_dump_json()]
        ).returncode
        == 0
    )
