"""Asks which column is to be labelled, which may be one that the data does not have."""

from PySide6.QtWidgets import QCheckBox, QComboBox, QWidget

from modelbuilder.gui.dialogs.question import Dialog
from modelbuilder.gui.labelling.dialog import LabellingDialog
from modelbuilder.gui.services import Services
from modelbuilder.gui.widgets import add, button, label, named
from modelbuilder.project.labels import LabelBatch
from modelbuilder.scenarios.registry import SCENARIOS


class ColumnToLabel(Dialog):
    def __init__(self, parent: QWidget, services: Services) -> None:
        super().__init__(parent, "Label rows")
        self._services, settings, columns = services, services.session.state.settings, services.data.columns
        self._known = {
            name.casefold(): name for name in (*(b.column for b in settings.labels), *(c.name for c in columns))
        }
        unfinished = [batch.column for batch in settings.labels] + [each.name for each in columns if each.missing]
        self.name = named(QComboBox(editable=True), "Column to label")
        self.name.addItems(list(dict.fromkeys(unfinished)))
        usual = "label" if "label" in unfinished or "label" not in self._known else "new label"
        self.name.setCurrentText(settings.label if settings.label in unfinished else usual)
        self.numbers = QCheckBox("The labels are numbers on a scale")
        advice = "Choose a column with blanks, or name a new one. The labels are kept in the project, not in your file."
        add(self.body, label(advice, "muted"), self.name, self.numbers)
        self.start = button("Start", self._start, look="primary")
        add(self.buttons, button("Cancel", self.reject), self.start)
        self.name.currentTextChanged.connect(lambda text: self.start.setEnabled(bool(text.strip())))
        if editor := self.name.lineEdit():
            editor.returnPressed.connect(self.start.click)
            editor.selectAll()
        self.name.setFocus()

    def _start(self) -> None:
        session, typed = self._services.session, " ".join(self.name.currentText().split())
        settings, name = session.state.settings, self._known.get(typed.casefold(), typed)
        if name != settings.label or self.numbers.isChecked():
            for_numbers = next(each.name for each in SCENARIOS.values() if each.label_kind == "number")
            scenario = for_numbers if self.numbers.isChecked() else None
            settings = settings.patched({"roles": {"label": name}, "scenario": scenario, "training": {"metric": None}})
        if typed.casefold() not in self._known:
            settings = settings.with_labels(LabelBatch(column=name))
        session.edit(settings, "Choose what to label")
        self.accept()
        LabellingDialog(self.parentWidget() or self, self._services).open()
