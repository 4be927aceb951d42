"""Marking the table among a file's rows."""

from PySide6.QtCore import QItemSelection, QItemSelectionModel

from tests.data.tables import flats, text_of


def select(editor, first, last, left=0, right=0):
    places = [line.number for line in editor.rows.lines]
    area = QItemSelection(editor.rows.index(places.index(first), left), editor.rows.index(places.index(last), right))
    editor.table.selectionModel().select(area, QItemSelectionModel.SelectionFlag.ClearAndSelect)


def test_the_user_marks_the_header_the_last_row_and_the_columns(wizard, tmp_path):
    rows = [["Flats"], flats()[0], [5, 6, 7, 8], *flats(300)[1:], ["Bern", 1, "2023-01-01", 2]]
    (path := tmp_path / "flats.csv").write_text(text_of(rows), encoding="utf-8", newline="")
    wizard.load(path)
    editor = wizard.page.layout_editor
    wizard.page.tabs.setCurrentWidget(editor)

    def parts(*numbers):
        wizard.settle()
        return [line.part for line in editor.rows.lines if line.number in numbers]

    assert parts(1, 2, 3, 150, 304) == ["other", "header", "data", "data"]
    select(editor, 2, 3)
    wizard.click("Mark as header")
    assert parts(2, 3, 4) == ["header", "header", "data"]
    select(editor, 303, 303)
    wizard.click("Mark as last row")
    assert parts(303, 304) == ["data", "other"]
    select(editor, 5, 5, left=2, right=4)
    wizard.click("Use only these columns")
    wizard.wait(lambda: "300 rows  ·  3 columns" in wizard.words())
    marks = wizard.state.settings.source.model_dump(exclude_defaults=True, exclude={"path"})
    assert marks == {"header_row": 2, "header_rows": 2, "last_row": 303, "table_columns": "B:D"}
    wizard.click("Detect again")
    assert parts(3, 304) == ["data", "data"]
    wizard.menu("Undo")
    assert parts(3, 304) == ["header", "other"]
