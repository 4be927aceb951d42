"""Texts with spans: their places in Qt, their words, and the widgets that show them."""

import random

import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt
from PySide6.QtTest import QTest

from modelbuilder.gui.pages.use.try_spans import LONGEST_TEXT, TypedText
from modelbuilder.gui.spans.canvas import SpanCanvas
from modelbuilder.gui.spans.text_list import TextList
from modelbuilder.gui.spans.words import LONGEST_PART, Words, parts_of
from modelbuilder.presentation.spans import MarkedText, Span
from modelbuilder.project.marks import Mark

HOSTILE = "😀 Hi\r\n<b>Anna</b> Berg &amp; 👩‍🚀 met\r\nمحمد علي في New York"
Key, SHIFT = Qt.Key, Qt.KeyboardModifier.ShiftModifier


def span_of(text, words, **fields):
    return Span(start=text.index(words), end=text.index(words) + len(words), **fields)


@pytest.fixture
def canvas(qtbot):
    qtbot.addWidget(made := SpanCanvas())
    made.resize(600, 300)
    made.show()
    return made


def test_places_go_to_qt_and_back_whatever_the_text_holds(canvas):
    chance = random.Random(0)
    for _ in range(100):
        pieces = chance.choices(["x", "😀", "\r\n", "\r", "\n", "\u2029", "\u2028", "\ufdd0", "\0", "ع", "\xa0"], k=12)
        text = "".join(pieces[:6]) + "Anna" + "".join(pieces[6:])
        canvas.show_text(text)
        canvas.show_spans([span := span_of(text, "Anna")])
        (shown,) = canvas.highlights
        assert canvas.words_of(shown) == "Anna", ascii(text)
        assert (canvas.places.from_qt(shown.start), canvas.places.from_qt(shown.end)) == (span.start, span.end)
        assert canvas.places.from_qt(canvas.document().characterCount() - 1) == len(text)


@pytest.mark.parametrize(
    ("text", "selected", "snapped"),
    [
        ("to Anna Berg's house", "nna Be", "Anna Berg"),
        ("to Anna, Berg", " Anna", "Anna"),
        ("a 👩‍🚀 flew", "🚀", "👩‍🚀"),
        ("मैं दिल्ली गया", "ल्ल", "दिल्ली"),
        ("東京に行った", "東京", "東京"),
        ("cafe\u0301 noir", "caf", "cafe\u0301"),
    ],
)
def test_a_selection_snaps_to_words(text, selected, snapped):
    span = span_of(text, selected)
    assert text[slice(*Words(text).touched(span.start, span.end))] == snapped


@pytest.mark.parametrize("words", ["Anna", "Berg", "met", "علي", "New York"])
def test_a_drag_selects_the_words_that_it_touches(canvas, qtbot, words):
    canvas.show_text(HOSTILE)
    canvas.show_spans([span := span_of(HOSTILE, words)])
    (rect,) = canvas.rects_of(canvas.highlights[0])
    canvas.show_spans([])
    left, right = (QPointF(rect.left() + share * rect.width(), rect.center().y()).toPoint() for share in (0.2, 0.8))
    with qtbot.waitSignal(canvas.swept):
        QTest.mousePress(canvas.viewport(), Qt.MouseButton.LeftButton, pos=left)
        QTest.mouseMove(canvas.viewport(), right)
        QTest.mouseRelease(canvas.viewport(), Qt.MouseButton.LeftButton, pos=right)
    assert canvas.selection == (span.start, span.end)

    canvas.select(None)
    canvas.show_spans([span])
    with qtbot.assertNotEmitted(canvas.swept):
        QTest.mouseClick(canvas.viewport(), Qt.MouseButton.LeftButton, pos=right)
    assert canvas.selection == (span.start, span.end)


def test_arrows_follow_the_direction_of_the_text(canvas):
    def press(key, modifier=Qt.KeyboardModifier.NoModifier):
        QTest.keyClick(canvas, key, modifier)
        return text[slice(*canvas.selection)]

    canvas.show_text(text := "😀 Anna Berg\r\nleft")
    assert [press(Key.Key_Right), press(Key.Key_Right), press(Key.Key_Right, SHIFT)] == ["😀", "Anna", "Anna Berg"]
    assert [press(Key.Key_Left, SHIFT), press(Key.Key_Left, SHIFT), press(Key.Key_Down)] == ["Anna", "😀 Anna", "left"]
    canvas.show_text(text := "سافر محمد علي")
    assert [press(Key.Key_Left), press(Key.Key_Left), press(Key.Key_Left, SHIFT)] == ["سافر", "محمد", "محمد علي"]


def test_a_list_shows_markup_as_text_and_says_each_outcome_in_words(qtbot):
    qtbot.addWidget(texts := TextList("Texts"))
    spans = [span_of(HOSTILE, "Berg", kind="<i>", outcome="missed"), span_of(HOSTILE, "علي", kind="x", outcome="false")]
    texts.show_texts([MarkedText(text=HOSTILE, spans=spans, title="<u>😀?", row=row) for row in (2, 3)])
    assert texts.toPlainText().count("<b>Anna</b> Berg &amp;") == texts.toPlainText().count("<u>") == 2
    assert texts.accessibleDescription() == "; ".join(["missed <i>: Berg", "false x: علي"] * 2)


def test_an_excerpt_of_a_million_characters_keeps_the_mistakes():
    text = "Anna and so on. " * 60_000 + "Then Oslo. " + "And on. " * 5_000
    spans = [Span(start=at, end=at + 4, outcome="found") for at in range(0, 16_000, 16)]
    excerpt = MarkedText(text=text, spans=[*spans, span_of(text, "Oslo", outcome="missed")]).excerpt()
    shown = {(excerpt.text[each.start : each.end], each.outcome) for each in excerpt.spans}
    assert len(excerpt.text) < 1_000 and shown == {("Anna", "found"), ("Oslo", "missed")}


def test_a_long_text_is_cut_into_parts_between_its_marks():
    text = "Anna Berg " * 100_000
    parts = parts_of(text, [Mark(at, at + 19, "pair") for at in range(0, len(text), 20)])
    assert "".join(text[slice(*part)] for part in parts) == text
    assert all(end % 20 in (0, 19) and end - start < LONGEST_PART + 20 for start, end in parts)


def test_typing_moves_highlights_and_a_huge_paste_is_cut(qtbot):
    qtbot.addWidget(typed := TypedText())
    typed.fill("to Oslo")
    typed.show_spans([span_of("to Oslo", "Oslo")])
    QTest.keyClicks(typed, "Go ")
    assert typed.words_of(typed.highlights[0]) == "Oslo"
    (pasted := QMimeData()).setText("word " * 200_000)
    typed.insertFromMimeData(pasted)
    assert typed.was_cut and len(typed.toPlainText()) == LONGEST_TEXT
