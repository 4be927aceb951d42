"""What the worker tells the formula editor."""

import pytest

from modelbuilder.jobs import formulas as jobs
from modelbuilder.project.settings import Settings
from modelbuilder.project.source import Source
from modelbuilder.project.steps import Compute, Filter
from modelbuilder.runtime.formulas import texts
from modelbuilder.worker.job import Job
from modelbuilder.worker.workspace import Workspace
from tests.support import refused


@pytest.fixture
def job(tmp_path):
    return Job(1, lambda event: None, Workspace(tmp_path / "workspace"))


@pytest.fixture
def settings(tmp_path):
    lines = (f"0{1000 + n % 7};{n},5;{n % 28 + 1}.02.2024;{n % 24}:30" for n in range(80))
    (path := tmp_path / "orders.csv").write_text("\n".join(["zip;price;sent;at", *lines]), encoding="utf-8")
    return Settings(source=Source(path=str(path)))


@pytest.mark.parametrize(
    ("formula", "first"),
    [
        ("[price] / 3", "0.166667"),
        ("[price] * 0.2 + 0.2", "0.3"),
        ("[price] + 1234.0625", "1234.5625"),
        ("LEFT([zip], 2)", "01"),
        ("[price] / 4", "0.125"),
        ("[sent] + [at]", "2024-02-01T00:30:00"),
        ("1 = 1", "TRUE"),
    ],
)
def test_cells_are_read_as_the_file_means_them(job, settings, formula, first):
    preview = jobs.preview(job, settings, None, formula, "result")
    assert (preview.lines[0][:2], len(preview.lines), preview.rows) == (["2", first], 50, 80)


def test_a_step_can_be_edited_while_later_ones_need_it_or_are_broken(job, settings):
    net, other = Compute(name="net", formula="[gone] * 2"), Compute(name="other", formula="1")

    def offered(*steps):
        return [each.name for each in jobs.columns(job, settings.with_steps(steps), 0).columns][4:]

    assert offered(net, Filter(formula="[net] > 1"), other) == ["other"]
    assert offered(net, Compute(name="gross", formula="[net] * 2")) == []


def test_a_calculated_text_that_looks_like_a_date_stays_a_text(job, settings):
    settings = settings.with_steps([Compute(name="month", formula='TEXT([sent], "yyyy-mm-dd")')])
    assert jobs.preview(job, settings, None, "LEFT([month], 4)", "year").lines[0][1] == "2024"


def test_the_label_is_found_behind_another_formula(job, settings):
    settings = settings.patched({"roles": {"label": "price"}}).with_steps([Compute(name="net", formula="[Price] / 2")])
    assert [jobs.preview(job, settings, None, each, "x").uses_label for each in ("[net]", "[zip]")] == [True, False]


def test_numbers_are_offered_from_lowest_to_highest(job, settings):
    offered = jobs.columns(job, settings, None).columns[1].common_values
    assert (len(offered), offered[0], offered[-1]) == (15, "0,5", "79,5")


def test_too_much_text_is_refused(job, settings, monkeypatch):
    monkeypatch.setattr(texts, "MOST_CHARACTERS", 1000)
    with refused("formula-invalid") as caught:
        jobs.preview(job, settings, None, "REPT([zip], 100)", "long")
    assert "more text than there is room for" in caught[0].message
