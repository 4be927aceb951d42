import os
import sqlite3
import sys
import zipfile
from contextlib import closing

import xlsxwriter
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent, QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from modelbuilder.gui.state import Step, StepStatus
from modelbuilder.project.source import ColumnChoice
from tests.analysis.trained import customers
from tests.cli.command import write_table
from tests.gui.driver import QUICKLY
from tests.support import found


def write(path, lines):
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")
    return path


def names(wizard):
    wizard.settle()
    return wizard.page.rows.rows.names


def test_a_dropped_file_scrolls_to_its_last_row(wizard, tmp_path):
    path = write(tmp_path / "long.csv", ["n,square", *(f"{n},{n * n}" for n in range(30_000))])
    dragged = QMimeData()
    dragged.setUrls([QUrl.fromLocalFile(path)])
    left, plain = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
    wizard.window.dropEvent(QDropEvent(QPointF(), Qt.DropAction.CopyAction, dragged, left, plain))
    wizard.wait(lambda: "30,000 rows" in wizard.words())
    table = wizard.page.rows
    table.selectColumn(1)
    QTest.keySequence(table, QKeySequence.StandardKey.Copy)
    copied = QApplication.clipboard().text().split("\n")
    assert copied == [str(n * n) for n in range(len(copied))] and f"the first {len(copied)} rows" in wizard.words()
    table.scrollToBottom()
    wizard.wait(lambda: table.rows.cell(29_999, 1) == str(29_999**2))
    assert table.rows.headerData(29_999, Qt.Orientation.Vertical) == "30001"


def test_every_kind_of_source(wizard, pick, tmp_path):
    wizard.click("New project")
    QApplication.clipboard().setText("town\tprice\nOslo\t1,5\nBern\t2,25\n")
    wizard.click("Paste cells")
    assert names(wizard) == ["town", "price"] and wizard.state.embedded

    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        for sheet in ("Spring", "Autumn"):
            book.add_worksheet(sheet).write_column(0, 0, [f"{sheet} sales", 1, 2, 3])
    pick(tmp_path / "book.xlsx")
    wizard.menu("Choose a file")
    assert names(wizard) == ["Spring sales"]
    wizard.choose(wizard.page.parts, "Autumn")
    assert names(wizard) == ["Autumn sales"]

    for topic in ("bills", "bugs"):
        (tmp_path / "texts" / topic).mkdir(parents=True)
        write(tmp_path / "texts" / topic / "one.txt", [f"about {topic}"])
    pick(tmp_path / "texts")
    wizard.menu("Choose a folder")
    assert len(names(wizard)) >= 2 and "2 rows" in wizard.words()

    wizard.menu("Undo")
    assert names(wizard) == ["Autumn sales"]


def test_a_database_is_read_only_with_consent_and_its_password_is_never_kept(wizard, pick, tmp_path):
    with closing(sqlite3.connect(tmp_path / "shop.db")) as database, database:
        database.executescript("CREATE TABLE a (x); CREATE TABLE sales (sum, day); INSERT INTO sales VALUES (1, 2)")
    wizard.menu("Connect to a database")
    dialog = wizard.dialog
    dialog.address.setText(f"sqlite:///{tmp_path / 'shop.db'}")
    dialog.password.setText("hunter2")
    wizard.click("List tables")
    wizard.wait(dialog.tables.count)
    wizard.choose(dialog.tables, "sales")
    wizard.click("Use this data")
    assert names(wizard) == ["sum", "day"]

    pick(tmp_path / "shop.mbproj")
    wizard.menu("Save as")
    wizard.settle()
    wizard.click("Close project")
    wizard.click("shop")
    wizard.wait(lambda: "was not contacted" in wizard.words())
    wizard.settle()
    assert wizard.window.data.preview.reply is None
    wizard.click("Connect")
    wizard.click("Use this data")
    assert names(wizard) == ["sum", "day"]
    assert not [path for path in tmp_path.rglob("*") if path.is_file() and b"hunter2" in path.read_bytes()]


def test_overrides_of_format_and_columns(wizard, tmp_path):
    lines = [f"{n % 7};{n % 5};{'none left' if n == 3 else n};t{n % 3}" for n in range(60)]
    wizard.load(write(tmp_path / "stock.csv", ["shelf a;shelf b;count;tag", *lines]))
    page = wizard.page
    wizard.click("Format")
    assert page.format_bar.choices["delimiter"].currentText() == "Auto: Semicolon"
    wizard.choose(page.format_bar.choices["header_row"], "No header")
    wizard.wait(lambda: "61 rows" in wizard.words())
    wizard.menu("Undo")
    wizard.wait(lambda: "60 rows" in wizard.words())

    page.tabs.setCurrentWidget(page.editor)
    QTest.keyClicks(page.editor.table.search, "SHELF")
    page.editor.table.selectAll()
    wizard.choose(page.editor.kind, "Category")
    wizard.choose(page.editor.role, "Left out")
    wizard.settle()
    assert [(each.kind, each.role) for each in page.editor.table.chosen()] == [("category", "ignore")] * 2

    page.editor.table.search.setText("count")
    page.editor.table.selectAll()
    wizard.choose(page.editor.kind, "Number")
    wizard.settle()
    card = wizard.card("value-unreadable")
    wizard.click("Show rows")
    wizard.wait(lambda: card.table.rows.names and card.table.rows.cell(0, 2) == "none left")


def test_a_file_that_is_no_table_is_a_card(wizard, tmp_path):
    (tmp_path / "empty.csv").touch()
    wizard.load(tmp_path / "empty.csv")
    assert found(wizard.cards(), "file-empty")
    assert not wizard.page.primary.isEnabled()


def test_the_users_scenario_wins_and_a_fix_can_be_taken_back(wizard, tmp_path):
    lines = [f"{n * 37 % 101},{n * n % 47},{n * n % 47}" for n in range(200)]
    path = write(tmp_path / "leak.csv", ["size,copy,<b>grade</b>", *lines])
    original = path.read_bytes()
    wizard.load(path)
    wizard.session.edit({"training": QUICKLY}, "Hurry")
    wizard.next()
    wizard.page.table.selectRow(2)
    wizard.settle()
    assert wizard.page.tiles["regression"].isChecked()
    wizard.choose_kind("Predict a category")
    wizard.settle()
    assert wizard.page.tiles["classification"].isChecked() and wizard.page.tiles["regression"].badge.isVisible()
    wizard.next()
    assert (wizard.state.settings.label, wizard.state.settings.scenario) == ("<b>grade</b>", "classification")

    fix = wizard.card("column-leaks-label").diagnostic.fixes[0]
    assert "leave it out, or" in wizard.words()  # No "(--ignore)".
    wizard.click(fix.label)
    wizard.settle()
    assert "column-leaks-label" not in [card.code for card in wizard.cards()]
    wizard.next()
    wizard.go_to(Step.CHECK)
    assert fix.label in wizard.words()
    wizard.click("Undo")
    wizard.card("column-leaks-label")
    assert wizard.state.status(Step.CHECK) is StepStatus.STALE and path.read_bytes() == original


def test_a_leak_that_is_left_out_never_looks_used(wizard, tmp_path):
    header, *rows = customers(300)
    lines = [[*header, "refund"], *([*row, "R" if row[-1] == "yes" else "K"] for row in rows)]
    wizard.load(write_table(tmp_path / "leak.csv", lines), "churn")
    editor = wizard.page.editor
    wizard.page.tabs.setCurrentWidget(editor)

    def shown_role():
        wizard.settle()
        return editor.table.listed.index(4, 2).data()

    assert shown_role() == "Left out" and "Left out for giving the answer away: refund." in wizard.words()
    wizard.go_to(Step.SCENARIO)
    assert "Left out for giving the answer away: refund." in wizard.words()
    wizard.go_to(Step.CHECK)
    assert "The model learns from tenure, plan, noise." in wizard.words()
    wizard.go_to(Step.DATA)
    editor.table.selectRow(4)
    wizard.choose(editor.role, "Always use")
    assert shown_role() == "Input" and "refund" in wizard.window.data.check.result.inputs
    wizard.choose(editor.role, "Decide for me")
    assert shown_role() == "Left out"

    merge, keep_apart, *_ = editor.cells.menu().actions()
    for action, wanted in ((merge, True), (keep_apart, False), (keep_apart, None)):
        action.trigger()
        assert wizard.state.settings.columns.get("refund", ColumnChoice()).merge_values is wanted
        assert (merge.isChecked(), keep_apart.isChecked()) == (wanted is True, wanted is False)


def test_an_ignored_column_stays_out_of_other_data_with_a_respelt_header(wizard, tmp_path):
    header, *rows = customers(60)
    wizard.load(write_table(tmp_path / "march.csv", [header, *rows]), "churn")
    wizard.session.edit({"columns": {"noise": {"role": "ignore"}}}, "Leave it out")
    wizard.load(write_table(tmp_path / "april.csv", [["Tenure", "Plan", "Noise.", "CHURN"], *rows]))
    checked = wizard.window.data.check.result
    assert (checked.label, checked.inputs) == ("CHURN", ["Tenure", "Plan"])


def test_five_thousand_columns(wizard, tmp_path):
    lines = [",".join(str((row * 31 + place * 17) % 97) for place in range(5000)) for row in range(30)]
    wizard.load(write(tmp_path / "wide.csv", [",".join(f"c{place}" for place in range(5000)), *lines]))
    editor = wizard.page.editor
    wizard.page.tabs.setCurrentWidget(editor)
    editor.table.search.setText("c4")
    editor.table.selectAll()
    wizard.choose(editor.role, "Left out")
    wizard.settle()
    assert sum(column.role == "ignore" for column in wizard.window.data.columns) == 1111
    assert len(editor.table.chosen()) == 1111


def test_a_table_is_chosen_in_an_archive_whose_name_is_not_unicode(wizard, tmp_path):
    name = os.fsdecode(b"K\xf6ln.zip") if sys.platform == "linux" else "Köln.zip"
    with zipfile.ZipFile(tmp_path / name, "w") as archive:
        archive.writestr("sales.csv", "town,price\nOslo,1\nBern,2\nChur,3\n")
        archive.writestr("shops.csv", "shop,staff\nA,1\nB,2\n")
    wizard.load(tmp_path / name)
    assert names(wizard) == ["town", "price"] and "ln.zip" in wizard.words()
    wizard.choose(wizard.page.parts, "shops.csv")
    assert names(wizard) == ["shop", "staff"]
