"""The window on pictures: the gallery, findings, sorting from the keyboard, Evaluate and try-it."""

import pytest
from PIL import Image
from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence, QPixmap
from PySide6.QtTest import QTest

from modelbuilder.gui.pictures import thumbnails
from modelbuilder.gui.pictures.gallery import NamedPictures
from modelbuilder.gui.pictures.grid import PictureGrid
from modelbuilder.gui.pictures.looking import JudgedPictures
from modelbuilder.gui.state import Step
from modelbuilder.presentation.figures import RowSelection
from modelbuilder.presentation.pictures import Gallery
from modelbuilder.project.store import ProjectStore
from tests.gui.conftest import open_window, pick, wizard
from tests.pictures.drawing import KINDS, striped_folder, stripes

__all__ = ["open_window", "pick", "wizard"]
LOOSE = {f"loose {seed}.png": KINDS[seed % 2] for seed in range(4)}
MISFILED = "lying/misfiled.png"


@pytest.fixture
def folder(tmp_path):
    folder = striped_folder(tmp_path / "stripes", range(30))
    for seed, (name, kind) in enumerate(LOOSE.items(), 100):
        stripes(kind, seed).save(folder / name)
    stripes("upright", 200).save(folder / MISFILED)
    (folder / "upright" / "&amp;broken.jpg").write_bytes(b"no picture")
    return folder


def contents(folder):
    return {each: each.read_bytes() for each in folder.rglob("*") if each.is_file()}


def click_picture(grid, place):
    middle = grid.visualRect(grid.model().index(place, 0)).center()
    QTest.mouseClick(grid.viewport(), Qt.MouseButton.LeftButton, pos=middle)


def names(grid):
    return [grid.picture_at(place).name for place in range(grid.count)]


def test_only_thumbnails_in_sight_are_made_upright_and_few_are_kept(wizard, qtbot, tmp_path, monkeypatch):
    turned = Image.Exif()
    turned[274] = 6
    Image.new("RGB", (400, 200), "red").save(tmp_path / "turned.jpg", exif=turned)
    paths = [str(tmp_path / name) for name in ("turned.jpg", *map(str, range(49_999)))]
    gallery = Gallery(groups=[], paths=paths, names=paths, row_numbers=range(50_000), in_group=[-1] * 50_000)
    cache, grid = wizard.session.thumbnails, PictureGrid(wizard.session, "Pictures")
    grid.setParent(wizard.window)
    grid.resize(700, 300)
    grid.show_gallery(gallery, range(50_000))
    grid.show()
    wizard.wait(lambda: len(cache))
    wizard.settle()
    assert len(cache) <= 12
    assert cache.get(paths[0], 160).size().toTuple() == (80, 160)
    assert cache.get(paths[1], 160) == "there is no such file"
    monkeypatch.setattr(thumbnails, "MOST_BYTES", 60_000)
    grid.scrollToBottom()
    wizard.wait(lambda: (paths[-1], 160) in cache._kept)
    assert len(cache) <= 15 and cache.get(paths[0], 160) is None


def test_from_a_folder_to_a_tried_picture(wizard, pick, folder, tmp_path):
    before = contents(folder)
    wizard.load(folder)
    gallery = wizard.page.gallery
    wizard.wait(lambda: gallery.isVisible() and gallery.grid.count)
    listed = [gallery.groups.topLevelItem(at) for at in range(gallery.groups.topLevelItemCount())]
    counts = {item.text(0): item.text(1) for item in listed}
    assert counts == {"All pictures": "66", "No label": "4", "lying": "31", "upright": "31"}
    gallery.groups.setCurrentItem(listed[1])
    assert names(gallery.grid) == list(LOOSE)

    # Without a model there is no suggestion, and a digit gives the class.
    click_picture(gallery.grid, 0)
    dialog = wizard.dialog
    assert wizard.wait(lambda: dialog.sitting.row).likeliest == []
    QTest.keyClick(dialog.picker.entry, Qt.Key.Key_2)
    wizard.wait(lambda: wizard.state.settings.labels)
    QTest.keySequence(dialog.picker.entry, QKeySequence.StandardKey.Undo)
    wizard.wait(lambda: not wizard.state.settings.labels)
    assert dialog.picture.path == str(folder / "loose 0.png")
    QTest.keyClick(dialog.picker.entry, Qt.Key.Key_1)
    wizard.click("Done")
    wizard.wait(lambda: names(gallery.grid) == list(LOOSE)[1:])

    wizard.next()
    wizard.next()
    shown = wizard.card("image-unreadable").findChild(NamedPictures)
    assert wizard.wait(lambda: names(shown)) == ["upright/&amp;broken.jpg"]
    wizard.session.edit({"training": {"trainers": ["outlines"], "max_trials": 1}}, "Set up")
    wizard.train()
    assert wizard.state.run.rows_used == 62

    wizard.go_to(Step.EVALUATE)
    page = wizard.page
    for kind in page.kinds:
        page.show_view(kind.name)
        wizard.settle()
        assert not [each for each in wizard.cards() if each.severity == "error"]
    page.show_view("confusion")
    page.drawer.open(RowSelection(title="Mixed up", actual=0, predicted=1))
    assert wizard.wait(lambda: names(page.drawer.pictures)) == [MISFILED]
    click_picture(page.drawer.pictures, 0)
    assert "Actual: lying  ·  Predicted: upright" in wizard.words()
    wizard.wait(lambda: wizard.dialog.picture.shade)
    wizard.click("Close")

    page.show_view("mislabelled")
    assert names(wizard.wait(lambda: page.tab.findChild(JudgedPictures))) == [MISFILED]
    wizard.click("Review…")
    assert wizard.wait(lambda: wizard.dialog.sitting.row).likeliest[0] == "upright"
    QTest.keyClick(wizard.dialog.picker.entry, Qt.Key.Key_Return)
    wizard.click("Done")
    wizard.wait(lambda: "No picture looks mislabelled" in wizard.words())

    wizard.menu("Sort pictures")
    dialog = wizard.dialog
    for _ in range(3):
        row = wizard.wait(lambda: dialog.sitting.row)
        QTest.keyClick(dialog.picker.entry, Qt.Key.Key_Return)
        assert dialog.sitting.answers[dialog.sitting.place - 1].label == LOOSE[row.cells[0][1]]
    wizard.click("Done")
    wizard.settle()
    with ProjectStore.open(wizard.state.project) as store:
        assert [len(batch.labels) for batch in store.settings().labels] == [1, 1, 3]

    wizard.go_to(Step.USE)
    tab = wizard.page.tab
    for kind in KINDS:
        stripes(kind, 300).save(tmp_path / f"{kind}.png")
        assert wizard.page.take_drop(tmp_path / f"{kind}.png")
        wizard.wait(lambda: tab.picture.shade)
        assert tab.answer.prediction.text() == kind
    assert isinstance(wizard.wait(lambda: wizard.session.thumbnails.get(tab.picture.path, 720)), QPixmap)
    pick(folder / "upright" / "&amp;broken.jpg")
    wizard.click("Choose a picture…")
    wizard.wait(lambda: tab.answer.prediction.text() == "No prediction")
    wizard.page.take_drop(folder / "lying")
    pick(tmp_path / "out.csv")
    wizard.click("Score and save…")
    wizard.wait(lambda: "Scored 31 pictures" in wizard.words())
    assert contents(folder) == before
