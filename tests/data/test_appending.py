"""Appended files give the table that one clean file would, and no row twice."""

import numpy as np
import pandas as pd
import pytest

from modelbuilder.api.options import settings_from
from modelbuilder.data.interpreting.profile import numbered_rows
from modelbuilder.data.preparing.appending.repeats import repeated_rows
from modelbuilder.data.preparing.dataset import prepared_dataset
from modelbuilder.data.selecting.examples import prepare_examples
from modelbuilder.data.writers.label_styles import label_style
from modelbuilder.diagnostics.render import render
from modelbuilder.diagnostics.unquoted import unquoted
from modelbuilder.project.appending import already_listed
from tests.support import found, refused


def orders(start, count):
    random = np.random.default_rng(start)
    return pd.DataFrame(
        {
            "order": [f"A{number:04}" for number in range(start, start + count)],
            "unit price": random.uniform(1, 9, count).round(3),
            "sent": pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(0, 300, count), "D"),
            "region": random.choice(["Nord", "Süd"], count),
            "late": random.choice(["yes", "no"], count),
        }
    )


OLD, NEW = orders(0, 60), orders(60, 40)
WRITERS = {
    "plain.csv": lambda rows, path: rows.to_csv(path, index=False),
    "german.csv": lambda rows, path: rows.to_csv(
        path, index=False, sep=";", decimal=",", date_format="%d.%m.%Y", encoding="cp1252"
    ),
    "american.tsv": lambda rows, path: rows.to_csv(path, index=False, sep="\t", date_format="%m/%d/%Y"),
    "british.csv": lambda rows, path: rows.to_csv(path, index=False, date_format="%d/%m/%Y"),
    "book.xlsx": lambda rows, path: rows.to_excel(path, index=False),
    "table.parquet": lambda rows, path: rows.to_parquet(path),
}


@pytest.fixture
def appended(tmp_path):
    def settings_for(old, *new, formats=("plain.csv", "plain.csv"), **options):
        paths = [tmp_path / f"{place}-{formats[bool(place)]}" for place in range(len(new) + 1)]
        for place, rows in enumerate((old, *new)):
            WRITERS[formats[bool(place)]](rows, paths[place])
        return settings_from({"label": "late", "append": paths[1:], **options}, paths[0])

    return settings_for


def values(settings):
    return {each.name: (each.kind, [str(v) for v in each.values()]) for each in prepared_dataset(settings).columns}


@pytest.mark.parametrize("first", ["plain.csv", "german.csv", "american.tsv", "table.parquet"])
@pytest.mark.parametrize("second", WRITERS)
def test_any_two_formats_give_one_clean_table_without_the_repeated_rows(appended, first, second):
    export = pd.concat([OLD[-20:], NEW]).iloc[:, ::-1].rename(columns={"unit price": "Unit_Price", "late": "LATE"})
    settings = appended(OLD, export.assign(notes="x"), formats=(first, second))
    dataset, whole = prepared_dataset(settings), values(settings)
    assert found(dataset.diagnostics, "rows-repeated").rows == list(range(2, 22))
    respelt, extra = (each for each in dataset.diagnostics if each.code == "columns-differ")
    assert (
        "Unit_Price" in found([respelt], "columns-differ").message
        and "notes" in found([extra], "columns-differ").message
    )
    assert "40 rows were added" in found(dataset.diagnostics, "rows-appended").message
    label_style(dataset, dataset.column("late"), ["no", "yes"])
    assert whole == values(appended(pd.concat([OLD, NEW])))


def test_open_dates_follow_the_data_or_else_are_a_guess_with_a_fix_for_their_file(appended):
    early = NEW.assign(sent=pd.Timestamp("2025-02-03"))
    assert values(appended(OLD, early, formats=("british.csv",) * 2))["sent"][1][-1] == "2025-02-03"
    settings = appended(OLD, early, formats=("plain.csv", "american.tsv"))
    doubt = found(prepared_dataset(settings).diagnostics, "date-ambiguous")
    assert doubt.message.startswith('In "1-american.tsv": ')
    assert values(settings.patched(doubt.fixes[0].patch))["sent"][1][-1] == "2025-02-03"


def test_later_rows_settle_the_order_of_dates_that_the_first_file_left_open(appended):
    settings = appended(OLD.assign(sent=pd.Timestamp("2024-02-03")), NEW, formats=("british.csv",) * 2)
    assert values(settings)["sent"][1][0] == "2024-02-03"


def test_reading_options_beside_a_project_are_for_the_appended_file(appended, tmp_path):
    settings = settings_from({"append": tmp_path / "b.csv", "decimal": ","}, base=appended(OLD))
    assert (settings.source.decimal, settings.sources["append 1"].decimal) == (None, ",")


def test_findings_name_the_file_and_its_own_rows(appended):
    settings = appended(OLD, NEW.assign(late=NEW["late"].mask(NEW.index == 5)), orders(100, 9))
    dataset = prepared_dataset(settings)
    finding = found(prepare_examples(dataset, settings, thorough=False).diagnostics, "label-missing")
    assert finding.rows == [7] and finding.message.startswith('In "1-plain.csv": 1 row')
    assert numbered_rows(dataset, finding.rows_in_data)["cells"][0][0] == "A0065"
    assert unquoted(finding, ["late"]).message.startswith('In an added file: 1 row has no value in "late"')

    settings = appended(*(each.assign(late=each["late"].mask(each.index == 1)) for each in (OLD, NEW)))
    finding = found(prepare_examples(prepared_dataset(settings), settings, False).diagnostics, "label-missing")
    assert 'rows: 3; 3 of "1-plain.csv"' in render(finding)


def test_the_same_rows_again_add_nothing(appended):
    settings = appended(OLD, NEW, NEW[::-1])
    dataset = prepared_dataset(settings)
    assert dataset.rows == 100 and found(dataset.diagnostics, "rows-repeated").severity == "warning"
    for source in (settings.source, settings.sources["append 1"]):
        assert settings_from({"append": source.path}, base=settings) == settings
        found(already_listed(settings, source), "rows-repeated")


def test_new_rows_that_coarse_columns_make_alike_are_kept(appended):
    old, new = (each[["region", "late"]] for each in (orders(0, 400), orders(400, 100)))
    dataset = prepared_dataset(appended(old, new))
    assert dataset.rows == 500 and "added as new" in found(dataset.diagnostics, "rows-repeated").message
    assert prepared_dataset(appended(old, pd.concat([old, new]))).rows == 500


@pytest.mark.parametrize("kinds", [4, 50, 2000, 10**5, 10**9])
def test_an_overlap_is_found_and_chance_is_not_however_coarse_the_rows(kinds):
    random = np.random.default_rng(kinds)
    old, new = (random.integers(kinds, size=size).astype(np.uint64) for size in (3000, 1000))
    assert not repeated_rows(old, new).any()
    marked = repeated_rows(old, np.append(old[-500:], new))
    assert marked[:500].all() and marked[500:].sum() <= (2 if kinds != 10**5 else 0)


def test_a_key_replaces_rows_and_keeps_the_columns_that_the_file_lacks(appended):
    outcomes = pd.DataFrame({"order": ["A0003", "A0004", "A0999"], "late": ["maybe", OLD["late"][4], "no"]})
    settings = appended(OLD, outcomes, replace_by="Order")
    dataset, table = prepared_dataset(settings), values(settings)
    assert [(part.added, part.replaced, part.repeated) for part in dataset.parts] == [(1, 1, 1)]
    assert table["order"][1].count("A0003") == 1 and table["late"][1][-2] == "maybe"
    assert table["unit price"][1][-2:] == [str(OLD["unit price"][3]), "nan"]
    assert found(dataset.diagnostics, "columns-differ").rows == [4]
    assert "1 earlier row was replaced" in found(dataset.diagnostics, "rows-appended").message


def test_blank_keys_match_nothing_and_a_shared_key_replaces_all_its_rows(appended):
    blanked = (each.assign(order=each["order"].mask(each.index < 3)) for each in (OLD, NEW))
    assert prepared_dataset(appended(*blanked, replace_by="order")).rows == 100
    dataset = prepared_dataset(appended(OLD, NEW[:2].assign(region="Nord"), replace_by="region"))
    assert found(dataset.diagnostics, "key-not-unique").count == 62 - dataset.rows == (OLD["region"] == "Nord").sum()


def test_new_versions_of_rows_are_not_doubled_in_silence(appended):
    dataset = prepared_dataset(appended(OLD, pd.concat([NEW, OLD[:3].assign(region="West")])))
    assert found(dataset.diagnostics, "ids-repeated").rows == [42, 43, 44]


def test_a_key_that_the_new_file_doubles_is_named(appended):
    dataset = prepared_dataset(appended(OLD, pd.concat([OLD[:2], OLD[:1].assign(region="West")]), replace_by="order"))
    assert found(dataset.diagnostics, "key-not-unique").rows == [2, 4]


def test_a_count_of_rows_that_starts_anew_hides_no_overlap(appended):
    old, new = (rows.assign(line=np.arange(len(rows))) for rows in (OLD, pd.concat([OLD[-20:], NEW])))
    assert prepared_dataset(appended(old, new)).rows == 100
    old, new = (orders(at, 200)[["region", "late"]].assign(line=np.arange(200)) for at in (0, 200))
    assert prepared_dataset(appended(old, new)).rows == 400
    assert prepared_dataset(appended(old, pd.concat([old, new]).assign(line=np.arange(400)))).rows == 400


@pytest.mark.parametrize("words", [(False, True), ("No", "Yes")])
def test_truth_words_join_a_label_of_ones_and_zeros(appended, words):
    old, new = (rows.assign(late=(rows["late"] == "yes") * 1) for rows in (OLD, NEW))
    expected = values(appended(pd.concat([old, new])))
    assert values(appended(old, new.assign(late=new["late"].map(words.__getitem__)))) == expected


def test_a_renamed_column_is_named_once_for_its_file_and_later_ones(appended, tmp_path):
    names, third = {"late": "overdue", "unit price": "cost"}, orders(100, 9)
    expected = values(appended(pd.concat([OLD, NEW, third])))
    settings = appended(OLD, NEW.rename(columns=names), append_column=["Late=overdue", {"unit price": "COST"}])
    third.rename(columns=names).to_csv(tmp_path / "third.csv", index=False)
    assert values(settings_from({"append": tmp_path / "third.csv"}, base=settings)) == expected
    with refused("column-not-found"):
        prepared_dataset(appended(OLD, NEW, append_column="late=overdue"))
    with refused("setting-invalid"):
        appended(OLD, append_column="late=overdue")


def test_a_file_that_does_not_fit_is_refused_by_name(appended):
    for rows in (NEW[["order", "late"]], NEW.drop(columns="late")):
        with refused("append-unfit") as caught:
            prepared_dataset(appended(OLD, rows))
        assert "1-plain.csv" in caught[0].message
    with refused("column-not-found"):
        prepared_dataset(appended(OLD, NEW.drop(columns="order"), replace_by="order"))
    with refused("setting-invalid"):
        appended(OLD, replace_by="order")
