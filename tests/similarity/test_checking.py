"""Reading pairs and their labels, and splitting them."""

import json
import random

import numpy as np
import pytest

from modelbuilder.api.options import settings_from
from modelbuilder.data.preparing.dataset import prepared_dataset
from modelbuilder.locations import resource
from modelbuilder.project.mbconfig import Mbconfig
from modelbuilder.tasks.similarity.checking import check_pairs
from modelbuilder.tasks.similarity.suggesting import hint
from modelbuilder.tasks.similarity.task import SimilarityTask
from tests.cli.command import messages, write_table
from tests.contract.samples.sentence_similarity import HEADER, pairs
from tests.support import found, refused

NAMED = {"text": HEADER[:2], "label": "alike"}
MATCHES = [row[:2] for row in pairs(200)[1:] if row[2] > 3]
UNRELATED = [["name", "address"], *([a, b] for (a, _), (b, _) in zip(MATCHES[:30], MATCHES[30:], strict=False))]


def relabelled(label_of, count=60):
    return [HEADER, *([a, b, label_of(grade)] for a, b, grade in pairs(count)[1:])]


@pytest.fixture
def check(tmp_path):
    def check(rows, named=NAMED, **options):
        data = write_table(tmp_path / f"{len(list(tmp_path.iterdir()))}.csv", rows)
        check.settings = settings_from({"scenario": "sentence-similarity", **named, **options}, data)
        return check_pairs(SimilarityTask(), prepared_dataset(check.settings), check.settings)

    check.prepared = lambda checked: checked.prepare(check.settings, tmp_path / "arrays")
    return check


def scale_of(checked):
    scale = checked.description.details["scale"]
    return (scale["no_match"], scale["match"]) if scale["match"] else (scale["unlike"], scale["alike"])


def texts_of(columns, rows):
    return {column[row].casefold() for column in columns.values() for row in rows}


def assert_kept_apart(prepared):
    texts = prepared.arrays.all_texts()
    for fold in range(prepared.arrays.summary.folds):
        training, validation = prepared.arrays.split(fold)
        assert (
            len(training) > 20 and len(validation) > 1 and not texts_of(texts, training) & texts_of(texts, validation)
        )
    assert not texts_of(texts, range(prepared.arrays.summary.rows)) & texts_of(
        prepared.set_aside.texts, range(len(prepared.set_aside))
    )


@pytest.mark.parametrize(
    ("label_of", "scale"),
    [
        (lambda grade: grade, (0, 5)),
        (lambda grade: round(grade / 2.5 - 1, 2), (-1, 1)),
        (lambda grade: f"{grade + 1:.1f}".replace(".", ","), (1, 6)),
        (lambda grade: f"{grade * 20:.0f}%", (0, 1)),
    ],
)
def test_grades_on_any_scale_come_to_the_same_likeness(check, label_of, scale):
    checked = check(relabelled(label_of))
    assert scale_of(checked) == scale
    assert checked.rows.labels[:, 0] == pytest.approx([row[2] / 5 for row in pairs(60)[1:]])


@pytest.mark.parametrize(
    "words",
    [("0", "1"), ("No", "Yes"), ("not_duplicate", "duplicate"), ("different", "same"), ("zig", "zag"), ("zag", "zig")],
)
def test_two_answers_are_told_apart_in_any_words(check, words):
    rows = relabelled(lambda grade: words[grade > 2.5])
    rows[-1][2] = f" {rows[-1][2].upper()}"
    checked = check(rows)
    assert scale_of(checked) == words
    assert checked.rows.labels[:, 0].tolist() == [row[2] > 2.5 for row in pairs(60)[1:]]


@pytest.mark.parametrize(
    ("label_of", "scale"), [(lambda grade: 5 - grade, (5, 0)), (lambda grade: int(grade < 2.5), ("1", "0"))]
)
def test_a_label_of_difference_is_turned(check, label_of, scale):
    checked = check(relabelled(label_of))
    assert scale_of(checked) == scale and found(checked.description.findings, "scale-turned").column == "alike"


def test_bad_rows_are_named_and_left_out(check):
    rows = pairs(150)
    rows[1][2], rows[2][2], rows[3][2], rows[4][0] = "", "ask Bob", 45, " "
    rows += [[rows[5][1], rows[5][0], 5 * (rows[5][2] < 2.5)]]
    data = check(rows).description
    codes = "label-missing", "label-off-scale", "rows-left-out", "labels-conflict"
    assert [found(data.findings, code).rows for code in codes] == [[2], [3, 4], [5], [6, 152]]
    assert (data.rows_used, data.details["scale"]["alike"]) == (147, 5)


@pytest.mark.parametrize(
    ("rows", "named", "code", "words"),
    [
        (relabelled(lambda grade: ["low", "some", "high"][int(grade // 2)]), NAMED, "label-not-numeric", '"some"'),
        (relabelled(lambda grade: "no"), NAMED, "label-constant", '"no"'),
        (relabelled(lambda grade: ""), NAMED, "label-missing", '"alike"'),
        ([row[1:] for row in pairs(30)], {}, "pairs-not-found", "but 1 column"),
        (UNRELATED, {}, "pairs-not-found", '"name" is no more like "address"'),
        (
            [["a", "b", "kind"], *([*row, "xy"[at % 2]] for at, row in enumerate(MATCHES))],
            {},
            "label-not-chosen",
            "kind",
        ),
        ([["a", "b"], *MATCHES[:5]], {}, "non-matches-made", "fewer than 6"),
        ([["a", "b"], *MATCHES], {"test": "other.csv"}, "setting-invalid", "all match"),
    ],
)
def test_data_that_cannot_be_learnt_from_is_refused(check, rows, named, code, words):
    with refused(code) as caught:
        check(rows, named)
    assert words in caught[0].message


@pytest.mark.parametrize(("label", "scale"), [([], ("no match", "match")), (["Yes"], ("No", "Yes")), ([1], ("0", "1"))])
def test_matches_alone_get_non_matches_on_their_own_side(check, label, scale):
    chained = [[b, f"{b} again"] for _, b in MATCHES[:20]]
    rows = [["a", "b", "same"][: 2 + len(label)], *(row + label for row in MATCHES + chained)]
    checked = check(rows, {}, test_share=0.2)
    made = checked.rows[np.flatnonzero(checked.rows.labels[:, 0] == 0)]
    assert scale_of(checked) == scale and len(made) > len(rows)
    assert found(checked.description.findings, "non-matches-made").count == len(made)
    assert '"a" is compared with "b"' in found(checked.description.findings, "pairs-suggested").message
    true = {(x, y) for a, b in MATCHES for x in (a, b) for y in (b, f"{b} again")}
    assert not true.intersection(zip(*made.texts.values(), strict=True))
    assert_kept_apart(check.prepared(checked))


def test_named_columns_without_a_label_train_with_warnings(check):
    findings = check(UNRELATED, {"text": UNRELATED[0]}).description.findings
    unrelated = found(findings, "pairs-not-found")
    assert unrelated.severity == "warning" and "30 or more examples" in unrelated.help
    assert "every pair is taken to be a match" in found(findings, "non-matches-made").message


def test_a_stray_number_does_not_turn_two_answers_into_grades(check):
    rows = relabelled(lambda grade: int(grade > 2.5))
    rows[1][2] = -1
    checked = check(rows)
    assert scale_of(checked) == ("0", "1") and found(checked.description.findings, "label-off-scale").rows == [2]


def test_an_answer_that_very_few_pairs_have_is_named(check):
    rows = relabelled(lambda grade: "no")
    rows[1][2] = "yes"
    assert 'Only 1 pair has "yes"' in found(check(rows).description.findings, "class-rare").message


def test_a_text_that_recurs_stays_on_one_side_in_either_column_and_case(check):
    rows = pairs(60)
    rows += [[b.upper(), f"{a} too", grade] for a, b, grade in rows[1:]]
    assert_kept_apart(check.prepared(check(rows, test_share=0.2)))


@pytest.mark.parametrize("options", [{}, {"validation": "holdout", "test_share": 0.2}])
@pytest.mark.parametrize(("firsts", "seconds"), [(15, 200), (60, 60)])
def test_pairs_that_are_all_linked_are_cut_apart(check, firsts, seconds, options):
    rng = random.Random(0)
    rows = [[f"ask {rng.randrange(firsts)}", f"reply {rng.randrange(seconds)}", rng.random()] for _ in range(600)]
    checked = check([HEADER, *rows], **options)
    assert found(checked.description.findings, "texts-linked").severity == "note"
    assert_kept_apart(prepared := check.prepared(checked))
    assert bool(len(prepared.set_aside)) == bool(options)


def test_pairs_that_cannot_be_cut_apart_still_train_with_a_warning(check):
    checked = check([HEADER, *(["the model answer", b, grade] for _, b, grade in pairs(40)[1:])])
    assert found(checked.description.findings, "texts-linked").severity == "warning"
    assert len(check.prepared(checked).held.rows) == 40


def test_only_a_table_of_pairs_is_suggested(tmp_path):
    def hinted(path):
        settings = settings_from({}, path)
        return hint(prepared_dataset(settings), settings)

    rows = [["id", "sentence1", "sentence2", "gold"], *([at, *row] for at, row in enumerate(pairs()[1:]))]
    sure = hinted(write_table(tmp_path / "pairs.csv", rows))
    assert sure.is_sure and sure.roles == {"text": ["sentence1", "sentence2"], "label": "gold"}
    assert hinted(resource("samples", "product-listings.csv")).is_sure
    others = [resource("samples", f"{name}.csv") for name in ("penguins", "hotel-questions", "shop-orders")]
    assert not any(map(hinted, [*others, write_table(tmp_path / "messages.csv", messages(60))]))


def test_an_mbconfig_gives_the_two_texts(tmp_path):
    purposes = zip(("b", "a", "score"), ("ComparisonSentence", "SourceSentence", "Label"), strict=True)
    columns = [{"ColumnName": name, "ColumnPurpose": purpose} for name, purpose in purposes]
    config = {"Scenario": "SentenceSimilarity", "DataSource": {"ColumnProperties": columns}}
    (path := tmp_path / "pairs.mbconfig").write_text(json.dumps(config))
    settings = Mbconfig(path).settings(None, None)
    assert (settings.scenario, settings.roles) == ("sentence-similarity", {"label": "score", "text": ["a", "b"]})
