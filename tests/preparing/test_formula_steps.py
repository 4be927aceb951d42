"""Calculated columns and filters, from the options to the rows and columns that training gets."""

import numpy as np
import pytest

from modelbuilder.api.options import settings_from
from modelbuilder.data import arrow
from modelbuilder.data.interpreting.batches import BatchReader
from modelbuilder.data.interpreting.profile import numbered_rows
from modelbuilder.data.preparing.dataset import prepared_dataset
from modelbuilder.data.selecting.examples import prepare_examples
from modelbuilder.features.naming import NamingRule
from modelbuilder.formulas.public import without_values
from modelbuilder.project.source import Source
from modelbuilder.runtime.parsing.cells import parse_cells
from modelbuilder.runtime.steps import Replay
from tests.preparing.orders import orders, save
from tests.support import found, refused

DAYS = "days=DAYS([came on], [sent on])"


@pytest.fixture
def examples_of(tmp_path):
    def examples(rows=None, label="cost", **options):
        settings = settings_from({"label": label, **options}, save(tmp_path / "orders.csv", rows or orders(120)))
        return prepare_examples(prepared_dataset(settings), settings, thorough=False)

    return examples


def inputs(examples):
    return [column.name for column in examples.inputs]


def test_options_add_replace_and_remove_steps():
    first = settings_from({"compute": ["a=[x] = 1", "b = [a]"], "filter": "[x] > 0", "ignore": "b", "label": "a"})
    assert [step.formula for step in first.steps] == ["[x] = 1", "[a]", "[x] > 0"]
    again = settings_from({"compute": {"A": "2"}, "filter": "[x] > 0"}, base=first)
    assert [step.formula for step in again.steps] == ["2", "[a]", "[x] > 0"]
    fewer = settings_from({"remove_step": ["B", 3]}, base=first)
    assert (fewer.steps, fewer.columns, fewer.label) == (first.steps[:1], {}, "a")
    assert settings_from({"remove_step": "all"}, base=first).label is None
    assert settings_from({"remove_step": "all", "compute": "a=3"}, base=first).label == "a"
    for options in ({"remove_step": 4}, {"compute": "[x] + 1"}, {"compute": "=[x]"}):
        with refused("setting-invalid"):
            settings_from(options, base=first)


def test_a_calculated_column_is_an_ordinary_one(examples_of):
    formulas = ["weeks=[days] / 7", DAYS, "due=[sent on] + 14", "depot=LEFT([order], 1)", "heavy=[weight] > 450"]
    examples = examples_of(compute=formulas, ignore="came on")
    kinds = {column.name: column.kind for column in examples.inputs[-5:]}
    assert kinds == {"days": "number", "weeks": "number", "due": "date", "depot": "category", "heavy": "category"}
    row, page = orders(1)[0], numbered_rows(examples.dataset, [2])
    assert dict(zip(page["names"], page["cells"][0], strict=True))["days"] == str(
        (row["came on"] - row["sent on"]).days
    )


@pytest.mark.parametrize("hashes_collide", [False, True])
def test_many_different_results_are_each_kept_once(monkeypatch, hashes_collide):
    if hashes_collide:
        monkeypatch.setattr(arrow, "_MIXER", np.uint64(1 << 60))
    numbers = np.random.default_rng(0).uniform(-2000, 2000, 150_000).round(2)
    numbers[[5, 70_000]] = np.nan
    codes, different = arrow.encode_floats(numbers)
    np.testing.assert_array_equal(different[codes], numbers)
    assert len(different) == len(np.unique(numbers))


def test_a_choice_about_a_calculated_column_is_not_about_its_namesake(examples_of):
    examples = examples_of(compute="weight each=[weight] / [boxes]", ignore="Weight Each")
    assert "weight" in inputs(examples) and "weight each" not in inputs(examples)
    assert not [each for each in examples.diagnostics if each.severity != "note"]


def test_a_formula_is_worked_out_again_only_when_what_it_reads_changes(tmp_path):
    settings = settings_from({"compute": "twice=2 * [boxes]"}, save(tmp_path / "orders.csv", orders(30)))
    first = prepared_dataset(settings).column("twice")
    assert prepared_dataset(settings_from({"filter": "[twice] > 2"}, base=settings)).column("twice") is first
    save(tmp_path / "orders.csv", [row | {"boxes": 50 + row["boxes"]} for row in orders(30)])
    assert np.array_equal(prepared_dataset(settings).column("twice").numbers(), first.numbers() + 100)


@pytest.mark.parametrize("german", [False, True])
def test_scoring_gives_the_values_of_training(examples_of, tmp_path, german):
    rows = [row | {"boxes": ["", 0, row["boxes"]][min(number % 9, 2)]} for number, row in enumerate(orders(90))]
    formulas = {
        "each": "[weight] / [boxes]",
        "tiny": "-[each] / 1e9",
        "midway": "[sent on] + ([came on] - [sent on]) / 7",
        "hour": "HOUR([midway])",
        "month": 'TEXT([sent on], "mmm")',
        "period": 'TEXT([sent on], "yyyy-mm")',
        "period's code": 'SUBSTITUTE([period], "-", "M")',
        "words": '[weight] & " kg by " & LOWER([kind]) & " to " & [customer name]',
        "digits": "RIGHT([order], 2)",
        "joined": '[member] = "yes"',
        "band": "ROUND([weight] / 400, 0) / 4",
        "bands": '[band] & "/" & [digits]',
    }
    dataset = examples_of(rows, compute=formulas, kind={"band": "category"}).dataset
    made = [dataset.column(name) for name in formulas]
    replay = Replay([column.as_kind(column.value_kind).rule.to_dict() for column in made], dataset.steps)
    fresh = [row | {"member": {"yes": "TRUE", "no": "FALSE"}[row["member"]]} for row in rows]
    source = Source(path=str(save(tmp_path / "new.csv", fresh, german, without=["cost"])))
    (batch,) = BatchReader(source, replay.rules, replays=[replay])
    cells = {rule.name: dataset.column(rule.name).cells() for rule in replay.rules}
    by_the_runtime = replay.add_derived(
        {rule.name: parse_cells(rule, cells[rule.name]) for rule in replay.rules}, cells, 90
    )
    for column in made:
        expected = column.as_kind(column.value_kind).values()
        np.testing.assert_array_equal(batch.values[column.name], expected, column.name)
        np.testing.assert_array_equal(by_the_runtime[column.name], expected, column.name)


def test_rows_that_fail_are_blank_and_counted_unless_filtered_out(examples_of):
    rows = [row | {"boxes": 0} if number % 10 == 0 else row for number, row in enumerate(orders(120))]
    rows[1]["weight"] = ""
    examples = examples_of(rows, compute="each=[weight] / [boxes]")
    finding = found(examples.diagnostics, "formula-rows-blank")
    assert (finding.count, finding.rows[:2], examples.dataset.column("each").missing) == (12, [2, 12], 12)
    assert found(examples.diagnostics, "formula-blank-as-zero").rows == [3]
    assert found(examples_of(rows, compute="light=[weight] < 5").diagnostics, "formula-blank-as-zero").rows == [3]
    guarded = examples_of(rows, compute="each=[weight] / [boxes]", filter=["[boxes] > 0", "[weight] / [boxes] >= 0"])
    assert "formula-rows-blank" not in [each.code for each in guarded.diagnostics]
    assert found(examples_of(rows, filter="[weight] / [boxes] >= 0").diagnostics, "formula-rows-blank").count == 12


def test_a_filter_chooses_training_rows_and_may_use_the_label(examples_of):
    examples = examples_of(filter=["[cost] < 300", '[kind] <> "freight"'])
    kept = [at for at, row in enumerate(orders(120)) if row["cost"] < 300 and row["kind"] != "Freight"]
    assert examples.rows.tolist() == kept
    assert f"keep {len(kept)} of 120 rows" in found(examples.diagnostics, "rows-left-out").message
    assert examples.inputs[inputs(examples).index("kind")].rule.categories == ("Rush", "Standard")
    with refused("filter-keeps-none"):
        examples_of(filter=['[kind] = "Rush"', '[kind] = "Freight"'])


@pytest.mark.parametrize("formulas", [["Cost=1"], ["a=[b]", "b=[a]"], ["a=[a] + 1"], ["a=[wieght]"]])
def test_a_step_that_cannot_be_carried_out_leads_to_the_list(examples_of, formulas):
    with refused("formula-invalid") as caught:
        examples_of(compute=formulas)
    assert caught[0].fixes[0].action == "edit-steps"


def test_what_is_made_from_the_label_is_no_input(examples_of):
    formulas = ["each=[cost] / [boxes]", "dear=[each] > 50"]
    with refused("formula-invalid") as caught:
        examples_of(compute=formulas, ignore="each")
    assert caught[0].column == "dear"
    assert "boxes" in inputs(examples_of(compute=formulas, ignore=["each", "dear"], filter="[dear]"))


def test_what_the_label_is_made_from_stays_out_until_it_is_kept(examples_of):
    formulas = [DAYS, "late=[days] > 15", "month=MONTH([sent on])", "weeks=[days] / 7"]
    examples = examples_of(compute=formulas, label="late")
    assert not {"days", "weeks", "month", "sent on", "came on"} & set(inputs(examples))
    assert found(examples.diagnostics, "column-leaks-label").column == "sent on"
    kept = inputs(examples_of(compute=formulas, label="late", keep="sent on"))
    assert {"sent on", "month"} <= set(kept) and not {"came on", "weeks"} & set(kept)


def test_a_label_is_not_worked_out_from_a_blank(examples_of):
    rows = [row | {"cost": ""} if number < 20 else row for number, row in enumerate(orders(120))]
    examples = examples_of(rows, compute=["each=[cost] / [boxes]", "dear=[each] > 50"], label="dear")
    assert examples.rows.tolist() == list(range(20, 120))
    assert found(examples.diagnostics, "formula-rows-blank").count == 20
    for formula in ("ISBLANK([cost])", "[cost] > 0", 'IF([cost] = "", FALSE, [cost] > 200)'):
        assert len(examples_of(rows, compute=f"billed={formula}", label="billed").rows) == 120


def test_a_personal_column_stays_unnamed_under_another_name(examples_of):
    formulas = ['who=LOWER(SUBSTITUTE([customer name], " ", "_"))', 'early=LEFT([customer name], 1) < "C"']
    dataset = examples_of(compute=formulas).dataset
    assert not NamingRule(dataset).levels(dataset.column("who")).any()
    assert NamingRule(dataset).levels(dataset.column("early")).all()


def test_others_see_a_formula_without_its_values():
    formula = 'AND([q"1 4711] <> "A ""b""", [pay] <> 183500, LOG10([x]) < 3000, [born] > DATE(1984, 3, 14), [y] <> "")'
    hidden = 'AND([q"1 4711] <> "…", [pay] <> …, LOG10([x]) < 3000, [born] > DATE(…, 3, 14), [y] <> "")'
    assert without_values(formula) == hidden
