"""A label that is given away by imperfect blanks, by a tag inside a text, or by two columns together."""

import random

import numpy as np
import pytest

from modelbuilder.diagnostics.unquoted import unquoted
from modelbuilder.project.source import ColumnChoice
from modelbuilder.runtime.parsing.cells import ColumnRule, parse_cells
from modelbuilder.runtime.parsing.tags import ANY_NUMBER, EDGE, TagRemover, tag_of
from tests.data.tables import alarms, examine, names, settings_for, with_column
from tests.support import found, shared

LEAK = "column-leaks-label"
TOPICS = {"billing": "invoice charge refund price", "repair": "tap leak heater window", "keys": "lock door lost spare"}
FILLER = "could you look at our flat this week we have a problem with the since monday".split()  # noqa: SIM905


def leaks(examples):
    return [each for each in examples.diagnostics if each.code == LEAK]


def customers(count, share):
    rng = np.random.default_rng(0)
    x = rng.normal(size=count).round(2)
    risk = x + rng.normal(size=count)
    return [["score", "left"], *zip(x, np.where(risk > np.quantile(risk, 1 - share), "yes", "no"), strict=True)]


@pytest.mark.parametrize(("count", "share"), [(400, 0.3), (3000, 0.01)])
@pytest.mark.parametrize(
    "cell",
    [
        lambda i, marked: f"2024-03-{i % 28 + 1:02}" if marked else "",
        lambda i, marked: "" if marked else f"2024-03-{i % 28 + 1:02}",
        lambda i, marked: f"2024-03-{i % 28 + 1:02}" if marked else "1900-01-01",
        lambda i, marked: 20 + i % 300 if marked else 0,
        lambda i, marked: -1 if marked else 20 + i % 300,
        lambda i, marked: ["price", "moved"][i % 2] if marked else ["none", ""][i % 3 == 0],
    ],
)
def test_imperfect_blanks_are_a_leak(check, count, share, cell):
    rng = random.Random(1)
    rows = with_column(
        customers(count, share), "leak", lambda i, row: cell(i, rng.random() < (0.88 if row[1] == "yes" else 0.01))
    )
    examples = check(rows, "left")
    assert (names(examples), found(examples.diagnostics, LEAK).column) == (["score"], "leak")


def test_a_count_that_is_mostly_zero_for_one_class_is_no_leak(check):
    rng = np.random.default_rng(1)
    rows = with_column(customers(1000, 0.3), "links", lambda i, row: rng.poisson(2 if row[1] == "yes" else 0.02))
    assert leaks(check(rows, "left")) == []


def test_a_strong_yes_or_no_with_a_few_blanks_is_no_leak(check):
    def said(i, row):
        return "" if i % 50 == 0 else "yes" if row[1] == "yes" and i % 8 else "no"

    assert leaks(check(with_column(customers(1000, 0.3), "complained", said), "left")) == []


def tickets(tagged=lambda text, topic, i: text, count=300):
    rng, rows = random.Random(2), [["message", "topic"]]
    for i in range(count):
        topic = list(TOPICS)[i % 3]
        words = [*rng.sample(TOPICS[topic].split(), 2), *rng.sample(FILLER, 7)]
        text = " ".join(rng.sample(words, len(words))).capitalize() + ("?" if topic == "keys" else "?."[i % 2])
        rows.append([tagged(text, topic, i), topic])
    return rows


@pytest.mark.parametrize(
    "tagged",
    [
        lambda text, topic, i: f"[{topic}]{text}",
        lambda text, topic, i: f"{topic.upper()}: {text}" if i % 10 < 7 else text,
        lambda text, topic, i: f"[{topic if i % 20 else 'keys'}] {text}",
        lambda text, topic, i: f"{text} {topic}",
        lambda text, topic, i: f"{text} Q{len(topic)}",
        lambda text, topic, i: f"{topic[:2].upper()}-{1000 + i} {text}",
        lambda text, topic, i: text.replace(" ", f" #{topic[::-1]} ", 1),
        lambda text, topic, i: f"{text}\n--\nKind regards, {topic[::-1].title()} Smith",
        lambda text, topic, i: f"{text} Sent by the refunds desk" if topic == "billing" and i % 4 else text,
        lambda text, topic, i: f"[{'closed' if topic == 'billing' else 'open'}] {text}",
        lambda text, topic, i: f"【{'請求修理鍵'[len(topic) % 5]}】{text}",
    ],
)
def test_a_tag_is_left_out_and_the_message_stays_whole(check, tagged):
    examples, clean = check(tickets(tagged), "topic"), [row[0] for row in tickets()[1:]]
    (column,) = examples.inputs
    assert alarms(examples) == [LEAK] and column.values() == column.cells() == clean
    rule = ColumnRule.from_dict(column.rule.to_dict())
    assert parse_cells(rule, [row[0] for row in tickets(tagged)[1:]]) == parse_cells(rule, clean) == clean


def test_a_signature_is_named_neither_in_the_rule_nor_in_a_report(check):
    examples = check(tickets(lambda text, topic, i: f"{text} -- {topic[::-1]}@example.org"), "topic")
    finding = found(examples.diagnostics, LEAK)
    assert "example" in finding.message
    assert "example" not in unquoted(finding, ["message", "topic"]).message + str(examples.inputs[0].rule.to_dict())


def test_tags_stay_only_if_that_is_asked_for(check, fixed):
    rows = tickets(lambda text, topic, i: f"[{topic}] {text}")
    assert check(rows, "topic", columns={"message": ColumnChoice(kind="text", role="input")}).inputs[0].rule.tags
    kept = fixed(rows, "topic", LEAK)[1]
    assert kept.inputs[0].values()[0] == rows[1][0] and "as you chose" in found(kept.diagnostics, LEAK).message


def test_an_ordinary_word_that_tells_a_class_is_asked_about(save):
    rows = tickets(lambda text, topic, i: text.replace(" ", " cancelled ", topic == "billing"))
    settings = settings_for(save(rows), "topic")
    asked = examine(settings)
    dropped, kept = (examine(settings.patched(fix.patch)) for fix in found(asked.diagnostics, LEAK).fixes)
    assert ["cancelled" in each.inputs[0].values()[0] for each in (asked, dropped, kept)] == [True, False, True]
    assert (alarms(asked), alarms(kept)) == ([LEAK], [])


@pytest.mark.parametrize(
    "honest",
    [
        lambda text, topic, i: text,
        lambda text, topic, i: f"{dict(billing='What', repair='Who', keys='Where')[topic]} {text.lower()}",  # noqa: C408
        lambda text, topic, i: text.replace(" ", " FREE ", topic == "billing" and i % 10 < 7),
        lambda text, topic, i: text.replace(" ", f" {topic} ", i % 2),
        lambda text, topic, i: text + " http://example.org/pay" * (topic == "billing" and i % 10 < 7),
        lambda text, topic, i: text.replace(" ", " win £1000 ", topic == "billing" and i % 10 < 7),
        lambda text, topic, i: f"[{['web', 'phone'][i % 2]}] {text} -- Ticket {1000 + i}",
    ],
)
def test_a_telling_word_or_a_tag_that_tells_nothing_is_no_leak(check, honest):
    assert leaks(check(tickets(honest), "topic")) == []


@pytest.mark.parametrize(("name", "label"), [("trec", "label"), ("sms-spam", "label"), ("banking77", "category")])
def test_real_texts_have_no_tags(name, label):
    assert leaks(examine(settings_for(shared("data", name, "train.csv"), label))) == []


def test_a_tag_on_stock_notes_beside_other_columns(check):
    notes = [
        "asked for a card",
        "no answer on the phone",
        "wants a statement",
        "moved to a new town",
        "rang about a bill",
    ]
    rows = with_column(
        customers(400, 0.3), "note", lambda i, row: notes[i % 5] + " [closed]" * (row[1] == "yes" and i % 7 > 0)
    )
    assert set(check(rows, "left").inputs[1].values()) == set(notes)


def test_stock_sentences_that_are_the_whole_message_stay_in(check):
    said = {"billing": "Please refund my money.", "repair": "The tap is leaking.", "keys": "I cannot get in."}
    rows = tickets(lambda text, topic, i: f"{' '.join(random.Random(i).sample(FILLER, 5))}. {said[topic]}")
    examples = check(rows, "topic")
    assert examples.inputs[0].values()[0] == rows[1][0] and "still in use" in found(examples.diagnostics, LEAK).message


def test_a_code_that_is_nearly_the_whole_text_stays_in(check):
    parts = {"billing": "BL 40 rev 2", "repair": "RP 17 rev 5", "keys": "KY 93 rev 8"}
    rows = tickets(lambda text, topic, i: f"{parts[topic]} {i % 97:x}")
    examples = check(rows, "topic")
    assert examples.inputs[0].values()[0] == rows[1][0] and "still in use" in found(examples.diagnostics, LEAK).message


def test_a_number_that_is_written_in_the_text(check):
    rows = with_column(tickets(), "price", lambda i, row: 900 + i * 7.25)
    rows = [rows[0], *([f"{text} Paid {price:,.2f}", topic, price] for text, topic, price in rows[1:])]
    assert check(rows, "price").inputs[0].values()[:50] == [f"{row[0]} Paid" for row in tickets()[1:51]]


def test_a_tag_is_removed_only_as_whole_tokens_and_in_its_place():
    remove = TagRemover([tag_of([EDGE, "spam"]), tag_of(["rf", "-", ANY_NUMBER]), tag_of(["[", "x", "]"])])
    texts = ["SPAM hello spam", "spammer", "see RF-12 and rf-x", "[ X ] spam a\nb", "", "[x]"]
    assert list(map(remove, texts)) == ["hello spam", "spammer", "see and rf-x", "a\nb", "", ""]


def paired(make, count=300, others=3):
    """Return a table with the columns a, b and y that `make` gives, given two sizes and a source of chance."""
    rng = np.random.default_rng(3)
    made = make(rng.lognormal(4, 0.6, count).round(2), rng.lognormal(1, 0.4, count).round(2), rng)
    columns = [*rng.lognormal(size=(others, count)).round(2), *made]
    cells = ([("" if cell != cell else cell) for cell in column.tolist()] for column in columns)
    return [[*(f"x{i}" for i in range(others)), "a", "b", "y"], *map(list, zip(*cells, strict=True))]


def days(offsets):
    return (np.datetime64("2024-01-01") + offsets.astype(int)).astype(str)


@pytest.mark.parametrize(
    "make",
    [
        lambda a, b, rng: ((a / b).round(2), b, a),
        lambda a, b, rng: (a, b.round(), (1.19 * a * b.round()).round()),
        lambda a, b, rng: (a, b, (100 * b / a).round(1)),
        lambda a, b, rng: (a, off := rng.choice([0, 5, 20], len(a)), (a * (1 - off / 100)).round(2)),
        lambda a, b, rng: ((50 * a + b).round(2), 50 * a, b),
        lambda a, b, rng: (np.where(rng.random(len(a)) < 0.05, 9999, (a / b).round(2)), b, a),
        lambda a, b, rng: (np.where(rng.random(len(a)) < 0.3, np.nan, (a / b).round(2)), b, a),
        lambda a, b, rng: (days(a), days(a // 1 + 9 * b // 1), 9 * b // 1),
        lambda a, b, rng: (a, b, np.where(a / b > 20, "high", "low")),
        lambda a, b, rng: (days(a), days(a // 1 + 3 * b // 1 - 8), np.where(3 * b >= 9, "late", "on time")),
    ],
)
def test_both_of_a_pair_stay_in_with_a_warning_each(check, make):
    examples = check(paired(make), "y")
    assert names(examples)[-2:] == ["a", "b"]
    assert [(each.column, each.severity) for each in leaks(examples)] == [("a", "warning"), ("b", "warning")]


def test_a_pair_is_found_among_hundreds_of_columns(check):
    examples = check(paired(lambda a, b, rng: ((a / b).round(2), b, a), count=120, others=400), "y")
    assert [each.column for each in leaks(examples)] == ["a", "b"]


def test_either_answer_ends_the_question(save):
    settings = settings_for(save(paired(lambda a, b, rng: (a, b, (a * b).round(2)))), "y")
    left_out, kept = (examine(settings.patched(fix.patch)) for fix in leaks(examine(settings))[1].fixes)
    assert (names(left_out)[-1], leaks(left_out)) == ("a", [])
    assert (names(kept)[-2:], found(kept.diagnostics, LEAK).severity) == (["a", "b"], "note")


@pytest.mark.parametrize(
    "make",
    [
        lambda a, b, rng: (a, b, (a * b * rng.normal(1, 0.01, len(a))).round(2)),
        lambda a, b, rng: (a, b.round(), (a * b.round() * rng.normal(1, 0.01, len(a))).round(2)),
        lambda a, b, rng: (a.round(), b, (20 * a.round() + 300 * b + rng.normal(0, 5, len(a))).round()),
        lambda a, b, rng: (a, b, np.where(a / b * rng.normal(1, 0.15, len(a)) > 20, "high", "low")),
        lambda a, b, rng: (a * (1 + 2 * (kind := rng.random(len(a)) < 0.5)) * rng.normal(1, 0.05, len(a)), a, kind),
    ],
)
def test_a_law_with_noise_and_kinds_that_lie_apart_raise_no_question(check, make):
    assert leaks(check(paired(make), "y")) == []
