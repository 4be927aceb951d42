"""The dialog that gives a class a new name, or several classes one name."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLineEdit, QListWidget, QWidget

from modelbuilder.gui.dialogs.question import Dialog
from modelbuilder.gui.services import Services
from modelbuilder.gui.widgets import add, button, label, named, row
from modelbuilder.project.steps import RenameClasses


class RenameDialog(Dialog):
    def __init__(self, parent: QWidget, services: Services) -> None:
        super().__init__(parent, "Merge or rename classes")
        self._session, run = services.session, services.session.state.run
        assert run is not None
        self._label = run.label
        names = run.classes_under(self._session.state.settings)
        self.classes, self.name = named(QListWidget(), "Classes"), named(QLineEdit(maxLength=200), "New name")
        self.classes.addItems(sorted(set(names)))
        self.classes.setSelectionMode(QListWidget.SelectionMode.MultiSelection)
        self.classes.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        advice = "Mark one class to rename it, or several to merge them. It takes effect when you train again."
        naming = row(label("New name", "muted", wrap=False), self.name)
        add(self.body, label(advice, "muted"), self.classes, naming, grow=self.classes)
        self.confirm = button("Rename", self._rename, look="primary")
        add(self.buttons, button("Cancel", self.reject), self.confirm)
        self.classes.itemSelectionChanged.connect(self._marked)
        self.name.textChanged.connect(self._refresh)
        self.name.returnPressed.connect(self.confirm.click)
        self._session.replaced.connect(self.reject)
        self._refresh()

    def _names(self) -> dict[str, str]:
        new = " ".join(self.name.text().split())
        return {item.text(): new for item in self.classes.selectedItems() if new and item.text() != new}

    def _marked(self) -> None:
        if not self.name.isModified():
            self.name.setText(next((item.text() for item in self.classes.selectedItems()), ""))
        self._refresh()

    def _refresh(self) -> None:
        self.confirm.setText("Merge" if len(self.classes.selectedItems()) > 1 else "Rename")
        self.confirm.setEnabled(bool(self._names()))

    def _rename(self) -> None:
        step = RenameClasses(column=self._label, names=self._names())
        self._session.edit(self._session.state.settings.with_step(step, None), f"{self.confirm.text()} classes")
        self._session.announced.emit("Train again to use the new classes")
        self.accept()
