"""The window on entities: marking a plain file, correcting a mistake, and Try it."""

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from modelbuilder.analysis.evaluated import open_evaluated
from modelbuilder.analysis.report import render_report
from modelbuilder.gui.spans.words import parts_of
from modelbuilder.gui.state import Step
from modelbuilder.project.marks import marks_in
from modelbuilder.tasks.entities.reading.labelled import read_texts
from tests.cli.command import write_table
from tests.contract.samples.entity_recognition import as_rows, trips
from tests.gui.conftest import open_window, wizard
from tests.project.conftest import job

__all__ = ["job", "open_window", "wizard"]
Key, SHIFT = Qt.Key, Qt.KeyboardModifier.ShiftModifier


def press(dialog, *keys):
    for key in keys:
        QTest.keyClick(dialog.focusWidget(), *(key if isinstance(key, tuple) else (key,)))


def open_marking(wizard, words):
    wizard.click(words)
    dialog = wizard.wait(lambda: wizard.dialog)
    dialog.activateWindow()
    wizard.wait(lambda: dialog.sitting.row and dialog.isActiveWindow())
    return dialog


def shown(text):
    return [(text.words_of(each), each.tag) for each in text.highlights]


def test_a_plain_file_is_marked_from_the_keyboard(wizard, tmp_path):
    notes = [f"😀\r\n<b> Anna Berg {number} met علي at the old station by the river" for number in range(20)]
    data = write_table(tmp_path / "notes.csv", [["note"], *zip(notes)])
    before = data.read_bytes()
    wizard.load(data)
    wizard.next()
    wizard.click("Find names in text")
    dialog = open_marking(wizard, "Mark entities…")
    first = dialog.sitting.row.text
    press(dialog, *[Key.Key_Right] * 5, (Key.Key_Right, SHIFT), Key.Key_1, *"who", Key.Key_Return)
    press(dialog, *[Key.Key_Right] * 3, Key.Key_C, *"<i>", Key.Key_Return)
    assert shown(dialog.canvas) == [("Anna Berg", "who"), ("علي", "<i>")]
    press(dialog, Key.Key_Space, Key.Key_Delete)
    assert shown(dialog.canvas) == [("علي", "<i>")]
    press(dialog, Key.Key_Return, (Key.Key_Z, Qt.KeyboardModifier.ControlModifier))
    assert dialog.sitting.row.text == first and len(dialog.marks) == 2
    press(dialog, Key.Key_Return, Key.Key_Return, Key.Key_E)
    assert dialog.progress.text().startswith("2 of 20 texts")
    wizard.click("Done")

    read = read_texts(wizard.state.settings)
    words = [[text[a:b] for a, b, _ in spans] for text, spans in zip(read.texts, read.spans.rows(), strict=True)]
    assert (read.labelled.sum(), words[read.texts.index(first)]) == (2, ["Anna Berg", "علي"])
    assert data.read_bytes() == before
    wizard.menu("Undo")
    assert wizard.state.settings.labels == [] and wizard.state.settings.label is None

    # A long text counts only in the parts that are answered.
    wizard.go_to(Step.DATA)
    notes = [f"Anna {number} " + "went to the old station by the river. " * 72 for number in range(12)]
    wizard.load(write_table(tmp_path / "long.csv", [["note"], *zip(notes)]))
    wizard.next()
    wizard.click("Find names in text")
    dialog = open_marking(wizard, "Mark entities…")
    first = dialog.sitting.row
    press(
        dialog, Key.Key_Right, Key.Key_C, *"who", Key.Key_Return, Key.Key_Return, Key.Key_Return, Key.Key_E, Key.Key_E
    )
    press(dialog, (Key.Key_Z, Qt.KeyboardModifier.ControlModifier), Key.Key_N)
    assert dialog.sitting.place == 1
    wizard.click("Done")
    parts = parts_of(first.text, [])
    assert list(read_texts(wizard.state.settings).unread.values()) == [[parts[1], parts[3]]]

    dialog = open_marking(wizard, "Mark entities…")
    assert (dialog.sitting.row.number, dialog.status.text()) == (first.number, "Not marked yet")
    press(dialog, Key.Key_E, Key.Key_Return, Key.Key_E)
    wizard.click("Done")
    read = read_texts(wizard.state.settings)
    assert (read.unread, read.spans.items.tolist()) == ({}, [[0, 4, 0]])


def test_from_a_mistake_to_its_correction_and_a_tried_text(wizard, job, tmp_path):
    texts = trips(120)
    wizard.load(write_table(tmp_path / "trips.csv", as_rows(texts)))
    wizard.session.edit({"training": {"max_trials": 1, "offline": True}}, "Hurry")
    wizard.next()
    preview = wizard.wait(lambda: wizard.page.form and wizard.page.form.texts.highlights and wizard.page.form.texts)
    assert shown(preview)[0] == (texts[0][0][slice(*texts[0][1][0][:2])], texts[0][1][0][2])
    wizard.next()
    wizard.settle()
    assert list(wizard.window.data.suggestion.result.offers) == ["entity-recognition"]
    wizard.train()
    wizard.next()
    wizard.page.show_view("entities")
    tab = wizard.page.tab
    wizard.wait(lambda: tab.menus and tab.menus[0].isVisible())
    assert {tag.split()[0] for _, tag in shown(tab.texts)} == {"found", "missed", "false"}
    for place, words, tag in ((0, "where", "missed where"), (1, "Found", "found where")):
        before = tab.view
        wizard.choose(tab.menus[place], words)
        wizard.wait(lambda before=before: tab.view is not before and tab.menus[0].isVisible())
        assert tag in (tags := {tag for _, tag in shown(tab.texts)}) and "found who" not in tags
    assert tags == {"found where"}

    evaluated = open_evaluated(wizard.state.project)
    report = render_report(job, evaluated)
    assert f"Of {len(evaluated.true.items)} entities" in report and "Precision" in report
    assert not any(text[start:end] in report for text, spans in texts for start, end, _ in spans if end - start > 4)

    dialog = open_marking(wizard, "Correct these…")
    assert dialog.sitting.row.number == tab.view.texts[0].row and dialog.marks
    press(dialog, Key.Key_E, (Key.Key_Return, SHIFT))
    wizard.wait(dialog.accept_marks.isEnabled)
    assert all(tag.endswith("?") for _, tag in shown(dialog.canvas))
    press(dialog, Key.Key_A)
    wizard.click("Done")
    (given,) = wizard.state.settings.labels[-1].labels
    assert given.how == "accepted" and marks_in(given.label)

    wizard.go_to(Step.USE)
    tab = wizard.page.tab
    wizard.wait(lambda: tab.text.highlights)
    tab.text.setPlainText("😀😀\nTrip 7: Badoki flies to Lume on a Rasi jet.")
    wizard.wait(lambda: shown(tab.text) == [("Badoki", "who"), ("Lume", "where")])
    assert (tab.prediction.text(), tab.detail.text()) == ("2 entities", "where: Lume\n\nwho: Badoki")
