"""The time to train for and, behind "Advanced", every other setting of training and validation."""

import os
from functools import partial

from PySide6.QtWidgets import QCheckBox, QSizePolicy, QWidget

from modelbuilder.gui import files
from modelbuilder.gui.data_watcher import DataWatcher
from modelbuilder.gui.session import WindowSession
from modelbuilder.gui.source_commands import source_name
from modelbuilder.gui.theme import GRID
from modelbuilder.gui.widgets.basics import STRETCH, button, column, group, label, panel, row, tooltip
from modelbuilder.gui.widgets.basics import without_mnemonic as literal
from modelbuilder.gui.widgets.fields import (
    BoundSetting,
    SettingCheckBox,
    SettingLineEdit,
    SettingMenu,
    SettingSpinBox,
    field_grid,
    titled,
)
from modelbuilder.presentation.wording import shorten
from modelbuilder.project.settings import SPLIT_ROLES
from modelbuilder.scenarios import Scenario
from modelbuilder.scenarios.registry import TRAINERS

_PRESETS = {10: "10 s", 30: "30 s", 120: "2 min", 600: "10 min", 3600: "1 hour"}
_WEEK = 7 * 24 * 3600
_METHODS = {
    "auto": "Automatic",
    "cross-validation": "Cross-validation",
    "holdout": "Hold out a share",
    "group": "Keep groups apart",
    "time": "Later rows, by time",
}


def budget(session: WindowSession, scenario: Scenario | None) -> float | None:
    return session.state.settings.training.seconds or (scenario.default_seconds if scenario else None)


class TimeBudget(QWidget):
    def __init__(self, session: WindowSession) -> None:
        super().__init__()
        self._session = session
        setting = BoundSetting(session, "training.seconds", "Time to train")
        self.presets = {seconds: button(words, partial(setting.set, seconds)) for seconds, words in _PRESETS.items()}
        for preset in self.presets.values():
            preset.setCheckable(True)
        self.seconds = SettingSpinBox(setting, 1, _WEEK, " s")
        title = label("Time to train", "strong", wrap=False)
        title.setContentsMargins(0, 0, GRID, 0)
        self.setLayout(row(title, *self.presets.values(), self.seconds))

    def refresh(self, scenario: Scenario | None) -> None:
        chosen = budget(self._session, scenario)
        self.seconds.refresh(chosen)
        for seconds, preset in self.presets.items():
            preset.setChecked(seconds == chosen)


class AdvancedOptions(QWidget):
    def __init__(self, session: WindowSession, data: DataWatcher) -> None:
        super().__init__()
        self._session, self._data = session, data
        setting = partial(BoundSetting, session)
        self.aim = SettingMenu(setting("training.metric", "Score to aim for"))
        self.weight = SettingMenu(setting("roles.weight", "Row weights"))
        self.balance = SettingCheckBox(
            setting("training.balance_classes", "Class balancing"), "Count every class equally"
        )
        self.method = SettingMenu(setting("validation.method", "Validation"))
        self._split_setting = setting("roles.group", "Split by")
        self.split_column = SettingMenu(self._split_setting)
        self.folds = SettingSpinBox(setting("validation.folds", "Folds"), 2, 20)
        self.holdout = SettingSpinBox(setting("validation.holdout_share", "Share held out"), 1, 99, "%", per_unit=100)
        self.test_share = SettingSpinBox(
            setting("validation.test_share", "Share kept for a final test"), 1, 99, "%", "None", 100
        )
        self.seed = SettingSpinBox(setting("training.seed", "Random seed"), 0, 2**31 - 1)
        self.max_trials = SettingSpinBox(setting("training.max_trials", "Most trials"), 1, 100_000, unset="No limit")
        self.cores = SettingSpinBox(setting("training.cores", "Cores"), 1, os.cpu_count() or 1, unset="All")
        self.memory = SettingSpinBox(setting("training.memory_limit_mb", "Memory limit"), 1, 10**7, " MB", "Automatic")
        self.memory.setSingleStep(512)
        self.encoder = SettingLineEdit(setting("training.encoder", "Language model (hub name or folder)"), "Automatic")
        self.offline = SettingCheckBox(setting("training.offline", "Downloads"), "Never download")
        self.test_file = button("", self._toggle_test_file)
        self.test_file.setAccessibleName("Test file")
        self.test_file.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.automatic = QCheckBox("Choose for me")
        self.automatic.clicked.connect(self._toggle_automatic)
        self.trainers = {name: QCheckBox(name) for name in TRAINERS}
        for name, box in self.trainers.items():
            box.setAccessibleName(f"Use the {name} trainer")
            box.clicked.connect(self._choose_trainers)

        fields: list[QWidget] = [self.aim, self.weight, self.seed, self.max_trials]
        fields += [self.method, self.split_column, self.folds, self.holdout]
        fields += [self.test_share, self.test_file, self.cores, self.memory]
        self._language = group(row(titled(self.encoder), column(STRETCH, self.offline), spacing=12))
        trainers = row(
            label("Trainers", "small", wrap=False), self.automatic, *self.trainers.values(), STRETCH, spacing=2 * GRID
        )
        trainers.addWidget(self.balance)
        self.setLayout(column(panel(field_grid(fields, per_line=4), self._language, trainers, spacing=12)))

    def refresh(self) -> None:
        settings, scenario, columns = self._session.state.settings, self._data.scenario, self._data.columns
        metrics = scenario.metrics if scenario else ()
        self.aim.refresh([(None, "Automatic"), *((metric.name, metric.title) for metric in metrics)])
        self.aim.setToolTip(tooltip("\n".join(f"{metric.title}: {metric.explanation}" for metric in metrics)))
        others = [column for column in columns if column["name"] != settings.label]
        numeric = [(column["name"], column["name"]) for column in others if column["kind"] == "number"]
        self.weight.refresh([(None, "All rows alike"), *numeric])
        method = settings.validation.method
        self.method.refresh(list(_METHODS.items()))
        unsplit = {"time": "The order of the rows", "group": "Choose a column"}.get(method, "At random")
        self._split_setting.path = f"roles.{SPLIT_ROLES.get(method, 'group')}"
        self.split_column.refresh([(None, unsplit), *((column["name"], column["name"]) for column in others)])
        self.split_column.setEnabled(method in ("group", "time"))
        self.folds.setEnabled(method != "holdout")
        self.holdout.setEnabled(method != "cross-validation")
        numbers = (self.folds, self.holdout, self.test_share, self.seed, self.max_trials, self.cores, self.memory)
        for field in (*numbers, self.balance, self.encoder, self.offline):
            field.refresh()
        self.balance.setVisible(
            settings.training.balance_classes or bool(scenario and scenario.label_kind == "category")
        )
        self._language.setVisible(self._data.has_text)
        test = settings.sources.get("test")
        self.test_file.setText(f"Remove {literal(shorten(source_name(test), 18))}" if test else "Choose a file…")
        for name, box in self.trainers.items():
            box.setChecked(name in (settings.training.trainers or ()))
        self.automatic.setChecked(not settings.training.trainers)

    def _choose_trainers(self) -> None:
        chosen = [name for name, box in self.trainers.items() if box.isChecked()]
        self._session.edit({"training": {"trainers": chosen or None}}, "Choose trainers")

    def _toggle_automatic(self) -> None:
        named = None if self.automatic.isChecked() else [next(iter(TRAINERS))]
        self._session.edit({"training": {"trainers": named}}, "Choose trainers")

    def _toggle_test_file(self) -> None:
        if self._session.state.settings.sources.get("test"):
            self._session.edit({"sources": {"test": None}}, "Remove the test file")
        elif path := files.choose_file(self, "Choose a test file, which training never sees", files.DATA_FILES):
            self._session.edit({"sources": {"test": {"path": str(path)}}}, "Choose a test file")
