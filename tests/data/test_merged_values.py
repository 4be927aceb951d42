"""Spellings of a category that mean different things, and those that don't."""

import random

import pytest

from modelbuilder.project.source import ColumnChoice
from modelbuilder.runtime.parsing.cells import ColumnRule, parse_cells
from tests.data.tables import codes, flats, with_column
from tests.support import found

GENOTYPES = ["AA", "Aa", "aa"]


def with_genotype(extra=()):
    """The genotype follows the town, which it replaces, and so tells something of the rent."""
    rows = with_column(flats(300), "gene", lambda i, _: extra[i] if i < len(extra) else GENOTYPES[i % 3])
    return [row[1:] for row in with_column(rows, "cost", lambda i, row: round(row[3] + 400 * (i % 3)))]


@pytest.mark.parametrize("label", [lambda i, row: row[4], lambda i, row: row[4] > 2600])
def test_spellings_whose_labels_differ_are_kept_apart_unless_merged(check, fixed, label):
    rows = [[row[0], row[3], row[5]] for row in with_column(with_genotype(), "y", label)]
    examples = check(rows, "y")
    assert (examples.inputs[1].levels, "values-merged" in codes(examples)) == (GENOTYPES, False)
    finding, after = fixed(rows, "y", "values-kept-apart")
    assert (finding.column, found(after.diagnostics, "column-constant").column) == ("gene", "gene")


def test_strays_stay_merged_beside_spellings_that_are_kept_apart(check):
    examples = check(with_genotype(["AA ", " Aa", "aA", "none", "none", "NONE"]), "cost")
    gene = examples.inputs[-1]
    assert (gene.levels, found(examples.diagnostics, "values-merged").rows) == ([*GENOTYPES, "none"], [2, 3, 4, 7])
    stored = ColumnRule.from_dict(gene.rule.to_dict())
    assert parse_cells(stored, ["aa ", "Aa", "AA", "None"]) == ["aa", "Aa", "AA", "none"]


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("label", ["rent", "town"])
def test_spellings_that_mean_the_same_stay_merged(check, seed, label):
    rng = random.Random(seed)
    spellings = [str.lower, str.upper, str.title, "{} ".format]
    rows = with_column(
        flats(400), "view", lambda i, _: rng.choices(spellings, [9, 1, 5, 1])[0](["lake", "yard"][i % 2])
    )
    examples = check(rows, label)
    assert (examples.inputs[-1].distinct, found(examples.diagnostics, "values-merged").column) == (2, "view")


def test_spellings_of_the_label_are_classes_if_the_inputs_differ(check):
    rows = with_genotype(["B"] * 30)
    assert check(rows, "gene").classes == ["AA", "Aa", "B", "aa"]
    assert check(with_genotype(), "gene").classes == GENOTYPES
    assert len(check(rows, "gene", columns={"gene": ColumnChoice(merge_values=True)}).classes) == 2


def test_labels_from_two_sources_stay_merged(check):
    rows = with_column(flats(200), "let", lambda i, row: (str.upper if row[1] > 90 else str)(["yes", "no"][i % 2]))
    assert len(check(rows, "let").classes) == 2
