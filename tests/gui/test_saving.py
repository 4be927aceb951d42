"""Save dialogs, through Qt's own picker."""

import pytest
from PySide6.QtCore import QTimer
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QApplication, QLineEdit

from modelbuilder.gui import files
from modelbuilder.gui.state import Step
from modelbuilder.project.store import ProjectStore


def answer_the_picker(typed, chosen_filter=None):
    def answer():
        picker = QApplication.activeModalWidget()
        if chosen_filter:
            picker.selectNameFilter(next(each for each in picker.nameFilters() if each.startswith(chosen_filter)))
        picker.findChild(QLineEdit, "fileNameEdit").setText(str(typed))
        picker.accept()

    QTimer.singleShot(0, answer)


@pytest.mark.parametrize(
    ("suggested", "typed", "chosen_filter", "saved"),
    [
        ("list.csv", "sales v1.2", None, "sales v1.2.csv"),
        ("list.xlsx", "sales", None, "sales.xlsx"),
        ("list.csv", "sales.", "Parquet", "sales.parquet"),
        ("list.csv", "sales.XLSX", None, "sales.XLSX"),
    ],
)
def test_a_name_gets_the_ending_of_its_format(wizard, tmp_path, suggested, typed, chosen_filter, saved):
    written = []
    answer_the_picker(tmp_path / typed, chosen_filter)
    files.save(wizard.window, "Save", suggested, files.TABLE_FILES, written.append)
    assert written == [tmp_path / saved]


def test_every_save_adds_its_ending_and_asks_before_replacing_what_results(wizard, trained, pick, tmp_path):
    wizard.window.commands.open_project(trained)
    wizard.wait(lambda: wizard.state.step is Step.EVALUATE)
    wizard.page.show_view("worst-rows")
    for words, ending in (("Save list…", "csv"), ("Save report…", "html"), ("Save PNG", "png")):
        if ending == "png":
            wizard.page.show_view("summary")
        out = tmp_path / f"v1.2.{ending}"
        out.write_bytes(b"mine")
        for answer in ("Cancel", "Replace"):
            assert out.read_bytes() == b"mine"
            pick(tmp_path / "v1.2")
            wizard.click(words)
            wizard.click(answer)
            wizard.settle()
        assert out.read_bytes() != b"mine"
    assert not QImage(str(out)).isNull()

    pick(tmp_path / "v1.2")
    wizard.menu("Save as")
    wizard.settle()
    with ProjectStore.open(tmp_path / "v1.2.mbproj") as project:
        assert len(project.runs()) == 2
    assert not (tmp_path / "v1.2").exists()


def test_a_picture_never_replaces_the_data(wizard, trained, pick, tmp_path):
    data = trained.with_name("penguins.csv")
    before = data.read_bytes()
    (tmp_path / "chart.png").hardlink_to(data)
    wizard.window.commands.open_project(trained)
    pick(tmp_path / "chart.png")
    wizard.click("Save PNG")
    assert wizard.card("output-unsuitable") and (tmp_path / "chart.png").read_bytes() == before
