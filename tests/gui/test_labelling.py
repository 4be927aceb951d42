from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from modelbuilder.gui.labelling.picker import LabelPicker
from modelbuilder.gui.state import Step
from modelbuilder.jobs.results.labelling import OfferedRow
from modelbuilder.project.store import ProjectStore
from tests.analysis.trained import MISLABELLED_ROWS
from tests.cli.command import read_table
from tests.labelling.desk import WORDS, Desk, messages


def test_labelling_a_new_column_from_the_keyboard(wizard, pick, tmp_path):
    desk, rows = Desk(tmp_path), messages(40)
    desk.write([{"message": row["message"]} for row in rows])
    wizard.load(desk.data)
    wizard.go_to(Step.SCENARIO)
    wizard.wait(lambda: "No column seems to hold answers" in wizard.words())
    wizard.click("Label rows…")
    wizard.click("Start")
    dialog = wizard.dialog
    sitting, entry = dialog.sitting, dialog.picker.entry

    def truth():
        return rows[wizard.wait(lambda: sitting.row).number - 2]["topic"]

    for _ in range(10):
        name = truth()
        QTest.keyClicks(entry, name[:3] if name in dialog.picker.choices else name)
        QTest.keyClick(entry, Qt.Key.Key_Return)
    assert sorted(dialog.picker.choices) == sorted(WORDS)
    suggestion = wizard.wait(lambda: sitting.row).likeliest[0]
    QTest.keyClick(entry, Qt.Key.Key_Return)
    assert (sitting.answers[10].label, sitting.answers[10].how) == (suggestion, "accepted")
    wizard.wait(lambda: wizard.state.settings == sitting.settings)
    for key in (Qt.Key.Key_Right, Qt.Key.Key_Left, Qt.Key.Key_Left, Qt.Key.Key_2):
        QTest.keyClick(entry, key)
    assert sitting.answers[10].label == dialog.picker.choices[1]
    assert "11 of 40 rows" in wizard.words()
    wizard.click("Done")
    wizard.settle()
    assert wizard.window.data.columns[-1].missing == 29
    with ProjectStore.open(wizard.state.project) as store:
        assert len(store.settings().labels[-1].labels) == 11
    pick(tmp_path / "all.csv")
    wizard.menu("Save table with labels")
    wizard.settle()
    saved = {at + 2: line["label"].lstrip("'") for at, line in enumerate(read_table(tmp_path / "all.csv"))}
    given = {sitting.rows[place].number: answer.label for place, answer in sitting.answers.items()}
    assert saved == dict.fromkeys(range(2, 42), "") | given
    wizard.session.undo()
    assert not any(batch.labels for batch in wizard.state.settings.labels)


def test_typed_words_find_a_class_however_its_name_joins_them(qtbot):
    picker, chosen = LabelPicker(), []
    qtbot.addWidget(picker)
    picker.choices = ["age_limit", "card_arrival", "card_linking"]
    picker.chosen.connect(chosen.append)
    for typed in ("card arr", "link card", "card lost"):
        picker.show_row(OfferedRow(key="", number=2, cells=[], likeliest=[], label="", hard=False))
        QTest.keyClicks(picker.entry, typed)
        QTest.keyClick(picker.entry, Qt.Key.Key_Return)
    assert chosen == ["card_arrival", "card_linking", "card lost"]


def test_reviewing_doubts_and_merging_classes(wizard, opened):
    page = opened("tickets")
    page.show_view("mislabelled")
    wizard.click("Review…")
    sitting = wizard.dialog.sitting
    doubted = [row.number for row in wizard.wait(lambda: sitting.rows)]
    assert set(doubted) >= set(MISLABELLED_ROWS)
    assert f'is labelled "{sitting.row.label}", but looks like' in wizard.words()
    wizard.click("Keep its label")
    wizard.click("Done")
    wizard.settle()
    assert [row[0] for row in page.tab.view.table.rows] == doubted[1:]
    assert not wizard.state.stale

    page.show_view("confusion")
    wizard.click("Merge or rename…")
    for place in (0, 1):
        wizard.dialog.classes.item(place).setSelected(True)
    wizard.click("Merge")
    assert wizard.state.settings.steps[0].names == {"topic01": "topic00"}
    assert wizard.state.stale
