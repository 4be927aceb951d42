"""Labels as people really save them, and the checks that keep their scores honest."""

import json
import random

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from modelbuilder.api.options import settings_from
from modelbuilder.data.preparing.dataset import prepared_dataset
from modelbuilder.engine.task import checked_settings, task_for
from modelbuilder.runtime.parsing.label_sets import labels_in, listed_labels
from modelbuilder.tasks.multilabel import checks
from modelbuilder.tasks.multilabel.reading.suggesting import hint
from tests.cli.command import write_table
from tests.contract.samples.multi_label import WORDS, tagged, tagged_table
from tests.support import found, refused

ROWS = tagged(60)
TOPICS = sorted(WORDS)


@pytest.fixture
def check(tmp_path):
    def run(rows, label="topics", scenario="multi-label", **options):
        data = write_table(tmp_path / f"{len(list(tmp_path.iterdir()))}.csv", rows) if isinstance(rows, list) else rows
        settings = checked_settings(settings_from({"scenario": scenario, "label": label, **options}, data))
        checked = task_for(settings.scenario).check_dataset(prepared_dataset(settings), settings)
        checked.settings, checked.findings = settings, checked.description.findings
        return checked

    return run


def sets_of(checked):
    return [labels_in(cell) for cell in checked.examples.label.values(checked.examples.rows)]


def written(form, rows=ROWS):
    return [["message", "topics"], *([text, form(labels)] for text, labels in rows)]


def as_columns(yes=1, no=0, rows=ROWS):
    return [["message", *TOPICS], *([text, *(yes if each in has else no for each in TOPICS)] for text, has in rows)]


@pytest.mark.parametrize(
    ("form", "mark"),
    [
        (json.dumps, "|"),
        (repr, "|"),
        (lambda labels: str(np.array(labels)), "|"),
        (lambda labels: repr(tuple(labels)), "|"),
        (lambda labels: repr(list(np.array(labels))), "|"),
        (lambda labels: repr(np.array(labels, object)), "|"),
        (lambda labels: repr(labels)[1:-1], ", "),
        (lambda labels: "{" + ",".join(labels) + "}", "|"),
        (lambda labels: f"c({json.dumps(labels)[1:-1]})", "|"),
        (lambda labels: json.dumps({"choices": labels}) if len(labels) > 1 else labels[0], "|"),
        (lambda labels: repr([{"id": 7, "name": each} for each in labels]), "|"),
        (lambda labels: "".join(f"<{each}>" for each in labels), "|"),
        *((mark.join, mark) for mark in ("|", "; ", ",", ", ", "#", "\n", "/", " ", ";#", "، ")),
    ],
)
def test_every_way_to_write_labels_reads_alike(check, form, mark):
    checked = check(written(form))
    assert sets_of(checked) == [sorted(labels) for _, labels in ROWS]
    assert (checked.description.classes, checked.description.details["mark"]) == (TOPICS, mark)


@pytest.mark.parametrize(
    ("cell", "labels"),
    [
        ("[]", []),
        ("[3 27]", ["3", "27"]),
        ("[0, 1, 0, 1]", ["1", "3"]),
        ("[False, True, True]", ["1", "2"]),
        ("{'spam': 1, 'ham': 0}", ["spam"]),
        ('[{"taxonomy": [["Food", "Fish"]]}]', ["Food > Fish"]),
        ('[[0, 5, "LOC"]]', None),
        ("[a]|[b]", None),
        ("(none of these)", None),
        ("[" * 5000 + "]" * 5000, None),
    ],
    ids=range(10),
)
def test_only_lists_of_labels_are_lists(cell, labels):
    assert listed_labels(cell) == labels


def test_lists_in_parquet_and_label_studios_json(check, tmp_path):
    texts, lists = zip(*ROWS, strict=True)
    pq.write_table(pa.table({"message": texts, "topics": lists}), parquet := tmp_path / "a.parquet")
    records = [{"message": text, "topics": {"choices": has} if has[1:] else has[0]} for text, has in ROWS]
    (studio := tmp_path / "a.json").write_text(json.dumps(records))
    for data in (parquet, studio):
        checked = check(data)
        assert sets_of(checked) == list(map(sorted, lists)) and checked.input_names() == ["message"]


@pytest.mark.parametrize(
    ("names", "mark"),
    [
        (["C#", "F#", "Java"], "#"),
        (["Arts, crafts", "Music", "Social (clubs, bars, etc.)"], ", "),
        (["Yes, often", "Yes, at times", "Other"], ", "),
        (["1", "4", "12"], " "),
        (["1", "4", "12"], ","),
        (["python", "2.7", "3.11"], ","),
    ],
)
def test_a_label_may_hold_the_mark(check, names, mark):
    rows = [(text, [name for name, topic in zip(names, TOPICS, strict=True) if topic in has]) for text, has in ROWS]
    assert sets_of(check(written(mark.join, rows))) == [sorted(labels) for _, labels in rows]


@pytest.mark.parametrize("mark", [", ", " | ", " / "])
def test_labels_that_share_words_stay_whole(check, mark):
    names, rng = [f"{what} {how}" for what in ("food", "service") for how in ("price", "quality")], random.Random(0)
    assert check(written(lambda labels: mark.join(rng.sample(names, len(labels))))).description.classes == names


def test_typed_labels_may_change_their_mark(check):
    rng, codes = random.Random(0), dict(zip(TOPICS, "147", strict=True))
    checked = check(written(lambda labels: rng.choice([", ", ", ", "; "]).join(labels)))
    assert sets_of(checked) == [sorted(labels) for _, labels in ROWS]
    assert labels_in(checked.examples.label.rule.category("login|billing")) == ["billing", "login"]
    as_decimals = check(written(lambda labels: ".".join(map(codes.get, labels))))
    assert sets_of(as_decimals) == [sorted(map(codes.get, labels)) for _, labels in ROWS]


def test_a_yes_or_no_for_each_place_in_one_cell(check):
    rows = written(lambda labels: " ".join(str(int(each in labels)) for each in TOPICS))
    assert sets_of(check(rows)) == [sorted(str(TOPICS.index(each)) for each in labels) for _, labels in ROWS]
    with refused("label-not-yes-or-no"):
        check(written(lambda labels: str([int(each in labels) for each in TOPICS[:2]])))


def test_a_row_for_each_label_is_asked_about(check):
    findings = check([["message", "topics"], *([text, each] for text, labels in ROWS for each in labels)]).findings
    assert [each.code for each in findings if "label" in each.code] == ["texts-labelled-again"]
    assert "Every row has one label" in found(findings, "texts-labelled-again").message


def test_a_topic_and_its_subtopic_are_two_labels(check):
    cells = {"billing": "Money, Bills", "login": "Account, Login", "late parcel": "Money, Refunds"}
    assert check(written(lambda labels: cells[labels[0]])).description.classes[:2] == ["Account", "Bills"]


def test_whole_labels_are_shown_and_the_user_has_the_last_word(check):
    rows = written(lambda labels: ", ".join(labels).replace("login", "Arts, crafts"))
    assert "Arts, crafts" in found(check(rows).findings, "labels-hold-mark").message
    assert {"Arts", "crafts"} < set(check(rows, as_written="topics").description.classes)
    assert check(written(" and ".join), label_mark="and").description.classes == TOPICS
    found(check(written("|".join), label_mark="none").findings, "one-label-each")
    with refused("setting-invalid"):
        check(rows, label_mark="")


@pytest.mark.parametrize(("yes", "no"), [(1, 0), ("1.0", "0.0"), ("Yes", "no"), ("TRUE", "FALSE"), ("x", "")])
def test_a_column_for_each_label(check, yes, no):
    checked = check(as_columns(yes, no), TOPICS, scenario=None)
    assert sets_of(checked) == [sorted(labels) for _, labels in ROWS]
    assert checked.input_names() == ["message"] and checked.description.data_columns == ["message", *TOPICS]
    assert checked.findings == []


def test_columns_that_hold_the_names_of_labels(check):
    rows = [["message", "first", "second"], *([text, *labels, ""][:3] for text, labels in ROWS)]
    assert sets_of(check(rows, ["first", "second"])) == [sorted(labels) for _, labels in ROWS]


def test_columns_that_each_list_several(check):
    rows = [["message", "first", "later"], *([text, "; ".join(has), has[0]] for text, has in ROWS)]
    assert sets_of(check(rows, ["first", "later"])) == [sorted(labels) for _, labels in ROWS]


def test_columns_that_are_ticked_with_their_own_names(check):
    rows = [["message", *TOPICS], *([text, *(each * (each in has) for each in TOPICS)] for text, has in ROWS)]
    assert sets_of(check(rows, TOPICS)) == [sorted(labels) for _, labels in ROWS]


def test_cells_that_are_not_yes_or_no(check):
    rows = as_columns()
    rows[3][1] = "maybe"
    checked = check(rows, TOPICS)
    assert found(checked.findings, "label-not-yes-or-no").rows == [4] and checked.description.rows_used == 59
    with refused("label-not-yes-or-no"):
        check(as_columns(0.8, 0.25), TOPICS)


@pytest.mark.parametrize("in_columns", [False, True])
def test_a_blank_is_unlabelled_until_the_user_says_otherwise(check, in_columns):
    none = [("nothing applies to this one", [])]
    rows, label = (as_columns(rows=ROWS + none), TOPICS) if in_columns else (written(repr, ROWS + none), "topics")
    rows.append(["nobody has read this yet", *[""] * (len(rows[0]) - 1)])
    checked = check(rows, label)
    assert found(checked.findings, "labels-blank").rows == [63] and sets_of(checked)[60:] == [[]]
    assert [answer.chosen for answer in checked.questions()[0].answers] == [True, False]
    checked = check(rows, label, blank_labels="none")
    assert checked.findings == [] and sets_of(checked)[60:] == [[], []]


def test_spellings_are_merged_or_asked_about(check):
    rows = written("|".join)
    for row, cell in zip(rows[1:], ["Billing ", "late-parcel|login", "biling"], strict=False):
        row[1] = cell
    checked = check(rows)
    assert sets_of(checked)[:2] == [["billing"], ["late parcel", "login"]]
    assert "late-parcel" in found(checked.findings[::-1], "values-merged").message
    assert "biling" in found(checked.findings, "labels-alike").message
    assert found(checked.findings, "labels-rare").rows == [4] and checked.description.classes == TOPICS
    renamed, (fix,) = check(rows, rename_class="biling=billing"), found(checked.findings, "labels-alike").fixes
    assert sets_of(renamed)[2] == ["billing"] and checked.settings.patched(fix.patch).steps == renamed.settings.steps


def test_too_many_labels_and_too_few(check, monkeypatch):
    monkeypatch.setattr(checks, "MOST_LABELS", 2)
    checked = check(written("|".join))
    assert "at most 2" in found(checked.findings, "labels-rare").message and len(checked.description.classes) == 2
    with refused("labels-rare"):
        check(written(lambda labels: '["urgent"]' if "login" in labels else "[]"))


def test_copies_of_the_labels_are_left_out(check):
    rng, rows = random.Random(0), [["message", "topics", "q1_1", "q1_2", "codes", "main", "member"]]
    for text, has in tagged(150):
        codes = " ".join(str(TOPICS.index(each)) for each in sorted(has))
        rows.append(
            [text, "|".join(has), int("login" in has), "x" * ("billing" in has), codes, has[0], rng.randrange(2)]
        )
    checked = check(rows)
    assert checked.input_names() == ["message", "member"]
    assert "was left out" in found(checked.findings, "column-leaks-label").message
    kept = check(rows, keep="q1_1", ignore=["q1_2", "codes", "main"])
    assert '"login"' in found(kept.findings, "column-leaks-label").message and "q1_1" in kept.input_names()


def test_tags_in_the_text_are_left_out(check):
    rows = [(" ".join(f"[{each}]" for each in has) + " " + text, has) for text, has in tagged(200)]
    (text,) = check(written("|".join, rows)).examples.inputs
    assert "[" not in "".join(text.values())


def test_the_raters_of_one_text_stay_on_one_side(check, tmp_path):
    rows = [[text, rater, "|".join(has[: 2 - rater % 2])] for text, has in ROWS for rater in range(3)]
    checked = check([["message", "rater_id", "topics"], *rows])
    assert "rater_id" in found(checked.findings, "texts-labelled-again").message
    assert "several rows" in found(checked.findings[::-1], "texts-labelled-again").message
    held = checked.prepare(checked.settings, tmp_path / "arrays").held
    assert checked.input_names() == ["message"] and not np.ptp(held.folds.reshape(-1, 3), axis=1).any()


def test_customers_who_keep_their_labels_are_split_apart(check):
    rng, rows = random.Random(0), [["customer", "age", "spend", "topics"]]
    for customer, (_, labels) in enumerate(tagged(60)):
        age, spend = rng.uniform(20, 80), rng.uniform(0, 100)
        rows += [[f"c{customer}", age, spend + rng.random(), "|".join(labels)] for _ in range(6)]
    assert found(check(rows).findings, "rows-grouped").column == "customer"


def test_classification_points_here(check):
    finding = found(check(written("|".join), scenario="text-classification").findings, "label-holds-several")
    assert finding.fixes[0].patch == {"scenario": "multi-label"}


@pytest.mark.parametrize("point", [".", ","])
def test_half_stars_are_not_two_labels(check, point):
    rng = random.Random(0)
    rows = written(lambda labels: rng.choice(["1", "1.5", "2", "2.5", "5"]).replace(".", point))
    assert "label-holds-several" not in [each.code for each in check(rows, scenario="text-classification").findings]


def test_the_scenario_is_suggested_only_for_labels(tmp_path):
    def hint_for(rows):
        settings = settings_from({}, write_table(tmp_path / f"{len(list(tmp_path.iterdir()))}.csv", rows))
        return hint(prepared_dataset(settings), settings)

    assert hint_for(tagged_table(60))[2:] == (True, {"label": ["topics"]})
    assert hint_for(as_columns())[2:] == (True, {"label": TOPICS})
    places = {"billing": "Paris, France", "login": "Lyon, France", "late parcel": "Bonn, Germany"}
    for form in (lambda labels: labels[0], lambda labels: places[labels[0]], lambda labels: '[[0, 5, "LOC"]]'):
        assert hint_for(written(form)) is None
