"""What counts as rare or personal, and what a model then learns."""

import numpy as np
import pytest

from modelbuilder.diagnostics import Diagnostic
from modelbuilder.diagnostics.catalogue import checks, entries, values
from modelbuilder.diagnostics.unquoted import unquoted
from modelbuilder.features.naming import blurred, may_show_range, nameable_words, usual_range
from modelbuilder.features.ngrams.tfidf import Ngrams
from modelbuilder.features.personal import is_personal_column, is_personal_value
from modelbuilder.features.pooling import plan_pooling
from modelbuilder.tasks.table.prepare import prepare_arrays
from modelbuilder.trainers.sdca.inputs import _edges
from tests.engine.tables import examples_of, saved
from tests.support import found


def prepared(tmp_path, cells, copies=1, name="c", **patch):
    """The levels that a model of these cells knows, its codes for them, and the findings."""
    random = np.random.default_rng(0)
    columns = {name: cells, "x": random.random(len(cells)).round(4), "y": random.random(len(cells)).round(4)}
    settings = saved(tmp_path / "data.csv", {key: [*each] * copies for key, each in columns.items()}).patched(patch)
    ready = prepare_arrays(examples_of(settings), settings, tmp_path / "arrays")
    return (
        ready.features.layout.categories[name],
        ready.arrays.categories[:, 0].tolist(),
        plan_pooling(ready.examples).findings,
    )


def numbered(form, count=12):
    return [form.format(at) for at in range(10, 10 + count)]


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        *(("c", numbered(form)) for form in ("p{}@example.org", "+49 30 1234{}", "(212) 555-01{}", "212-555-01{}")),
        *(("c", numbered(form)) for form in ("020 7946 00{}", "077009001{}", "078-05-11{}", "4111 1111 1111 11{}")),
        *(("c", numbered(form)) for form in ("DE893704004405320130{}", "GB29 NWBK 6016 1331 9268 {}", "203.0.113.{}")),
        *(("c", numbered(form)) for form in ("2001:db8::{}", "{} Elm Street, Leeds", "Hauptstraße {}", "{} rue Cler")),
        ("c", ["4111111111111111", "5500005555555559", "4012888888881881"]),
        ("c", ["Maria Ito", "Okafor, John", "Dr Quill", "Xiu Ying", "PETER NG"]),
        ("c", ["Okafor, A.", "X. Ying", "J.R. Quill"]),
        ("c", numbered("@user{}")),
        ("Sales rep", ["Xiu Ying", "Adaeze Okafor"]),
        ("lastName", ["Ito", "Okafor", "Quill"]),
        ("Mobile", numbered("55501{}", 4)),
        *((name, numbered("K{}")) for name in ("customer", "patient_id", "AccountNo", "user name", "client IP")),
        ("Name", [f"Adaeze Okaf{letter}" for letter in "abcdefghij"]),
        ("owner", ["Maria Ito", "Xiu Ying", "Adaeze Okafor"]),
        ("name of customer", numbered("K{}")),
    ],
)
def test_people_are_recognised_by_content_or_by_heading(name, cells):
    assert is_personal_column(name, cells)


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("PhoneService", ["Yes", "No"]),
        ("phone", ["iPhone 15", "Pixel 8", "Galaxy S24"]),
        ("address", ["urban", "rural"]),
        ("owner", ["First Owner", "Second Owner", "Third Owner"]),
        ("customer type", numbered("tier {}")),
        ("product name", ["Ralph Lauren", "John Deere", "Tom Ford"]),
        ("c", ["New York", "San Jose", "Santa Clara", "Virginia Beach"]),
        ("c", ["4 Wheel Drive", "2 Wheel Drive"]),
        ("c", ["2 bed terrace", "4 lane road", "500 GB drive"]),
        ("c", ["Ann Arbor", "George Town", "Boston", "Leeds", "Paris"]),
        ("c", ["Jack Russell Terrier", "Beagle"]),
        ("c", ["MS Word", "MS Excel"]),
        ("c", ["E. coli", "S. aureus"]),
        ("c", numbered("10.0.1.{}")),
        ("name", ["Blue Whale", "Red Fox", "Grey Wolf"]),
        ("customer", ["Small Business", "Home Office"]),
        *((name, numbered("K{}")) for name in ("name", "manager", "type of customer")),
        *(("c", numbered(form)) for form in ("P-00{}", "04006381333{}", "1.2.0.{}", "12:30:{}", "2024-01-{}")),
    ],
)
def test_things_are_not_taken_for_people(name, cells):
    assert not is_personal_column(name, cells)
    assert not any(is_personal_value(name, cell) for cell in cells)


def test_rare_values_share_a_code_that_is_not_that_of_blanks(tmp_path):
    levels, codes, findings = prepared(tmp_path, ["red"] * 190 + [""] * 20 + ["blue"] * 5 + ["teal"] * 4 + ["tan"])
    assert (levels, codes[:1], codes[209:211], codes[-5:], findings) == (["red", "", "blue"], [1], [2, 3], [0] * 5, [])


@pytest.mark.parametrize("copies", [1, 6])
def test_a_small_table_learns_its_categories(tmp_path, copies):
    levels, _, findings = prepared(tmp_path, ["red", "green", "blue"] * 4, copies)
    assert (levels, findings) == (["blue", "green", "red"], [])


@pytest.mark.parametrize("plots", [3, 4])
def test_a_trial_of_twenty_varieties_learns_them(tmp_path, plots):
    assert prepared(tmp_path, numbered("V{}", 20) * plots)[0] == numbered("V{}", 20)


def test_copies_of_a_row_are_not_many_rows(tmp_path):
    assert prepared(tmp_path, ["red", "blue"] * 30 + ["teal"], copies=6)[0] == ["blue", "red"]


def test_rows_that_are_alike_by_chance_are_many_rows(tmp_path):
    settings = saved(tmp_path / "data.csv", {"c": numbered("P{}", 60) * 10, "y": ["a", "b", "c"] * 200})
    ready = prepare_arrays(examples_of(settings), settings, tmp_path / "arrays")
    assert ready.features.layout.categories["c"] == numbered("P{}", 60)


def test_a_column_that_is_lost_says_so_and_can_be_kept(tmp_path):
    products, people = numbered("P{}", 40) * 3, numbered("p{}@example.org") * 30
    for cells, finding in (
        (products, found(prepared(tmp_path, products)[2], "values-pooled")),
        (people, found(prepared(tmp_path, people)[2], "column-personal")),
    ):
        assert prepared(tmp_path, cells)[0] == [] and (finding.severity, finding.count) == ("warning", len(set(cells)))
        levels, _, findings = prepared(tmp_path, cells, **finding.fixes[0].patch)
        assert levels == sorted(set(cells)) and found(findings, "values-named").count == len(levels)


def test_keeping_a_column_for_another_reason_names_nothing_more(tmp_path):
    kept = {"columns": {"c": {"role": "input"}}}
    assert prepared(tmp_path, ["red", "blue"] * 60 + ["teal", "tan"] * 2, **kept)[0] == ["blue", "red"]
    assert prepared(tmp_path, numbered("K{}", 92) + numbered("K{}", 8), **kept)[0] == []
    assert prepared(tmp_path, numbered("p{}@example.org", 50) * 2, **kept)[0] == []


def test_a_linear_model_bends_between_values_and_not_at_them():
    assert _edges(np.array([1, 1, 2, 731_943], np.float32), bins=4).tolist() == [-np.inf, 1.5, 400_000]


def test_classes_that_look_personal_are_pointed_out(tmp_path):
    settings = saved(tmp_path / "data.csv", {"x": np.arange(40) / 7, "y": ["Maria Ito", "John Okafor"] * 20})
    findings = plan_pooling(examples_of(settings)).findings
    assert found(findings, "values-named").column == "y"


def test_words_are_named_if_many_texts_use_them_as_words():
    texts = [f"Refund {at} for Mr Quill and then Xiu Okafor, at bo@site.org, card 55501234" for at in range(30)]
    texts += [f"rare {at}" for at in range(4)] + ["pasted"] * 30
    candidates = {"refund", "card", "quill", "xiu", "okafor", "bo", "site", "55501234", "rare", "pasted"}
    assert nameable_words(texts, candidates) == {"refund", "card"}


def test_a_capital_marks_a_name_unless_every_noun_has_one():
    assert nameable_words(numbered("please send the bill {} on to Quill"), {"bill", "quill"}) == {"bill"}
    assert nameable_words(numbered("Xiu Quill sent us the bill {} again today"), {"xiu", "quill", "bill"}) == {"bill"}
    assert nameable_words(numbered("bitte die Rechnung {} an Herr Quill"), {"rechnung", "quill"}) == {"rechnung"}


def test_no_ngram_comes_from_a_text_and_its_copy_or_from_contact_details():
    def hashes(*texts):
        return set(Ngrams.fit({"text": [*numbered("ask us {} ", 60), *texts]}, 2)[0].hashes)

    assert hashes("jinx", "jinx") == hashes("jinx") < hashes("jinx", "jinx now")
    assert hashes("ask jinx@wyvl.cz", "jinx@wyvl.cz us") <= hashes("ask", "us")


def test_numbers_and_dates_lose_their_extremes_and_their_last_digits():
    salaries = np.array([31_207, *range(40_123, 90_000, 500), 987_654, np.nan])
    assert blurred("number", salaries, usual_range(salaries))[[0, 50, -2]].tolist() == [42_000, 65_000, 88_000]
    assert usual_range(salaries[:4]) is None
    assert blurred("number", np.array([4400123017.0]), (4400123001, 4400123040)).tolist() == [4400100000]
    assert [*map(may_show_range, ("customer_id", "Home phone", "phone calls", "salary"))] == [False, False, True, True]
    assert all(map(may_show_range, ("revenue per customer", "years at address", "days since last contact")))
    born = np.array(["1911-03-17", "1984-06-05"], "datetime64[s]").astype(float)
    assert blurred("date", born, (0, 1e9)).astype("datetime64[s]").astype("datetime64[D]").astype(str).tolist() == [
        "1970-01-01",
        "1984-01-01",
    ]


def test_findings_keep_their_use_without_their_quotes():
    wild = checks.VALUE_OUTLIER(count=1200, column="pay", examples=['a", lie "b'], low="31207", high="89701")
    assert unquoted(wild, ["pay"]).message.startswith('1,200 values in "pay" lie far from the rest')
    assert "31207" not in unquoted(wild, ["pay"]).message
    unit = unquoted(values.UNIT_DROPPED(column="pay", unit="secret"), ["pay"])
    assert (unit.message, unit.help) == ('"pay" was read as numbers of […].', values.UNIT_DROPPED.help)
    older = Diagnostic(**wild.model_dump() | {"message": "Once it said secret.", "help": "A secret."})
    assert unquoted(older, ["pay"]).message == 'Column: "pay". Count: 1,200.'


def test_every_wording_can_be_reworded_and_quotes_nothing():
    for entry in (entry for wordings in entries().values() for entry in wordings):
        marked = {name: ["zq", "zq"] if isinstance(each, list) else each for name, each in entry.example.items()}
        marked |= dict.fromkeys({"example", "value", "path", "name", "reason", "sheet", "into"} & {*marked}, "zq")
        finding = unquoted(entry(**marked), [entry.example.get(each) for each in ("column", "label")])
        assert finding.message and not finding.message.startswith(("Column:", "Count:")), entry.code
        assert "{scores}" not in entry.message or marked["scores"] in finding.message
        assert "zq" not in finding.message + finding.help, entry.code
