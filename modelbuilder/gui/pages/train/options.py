"""The time to train for and, behind "Advanced", every other setting of training and validation."""

import os
from functools import partial

from PySide6.QtWidgets import QCheckBox, QSizePolicy, QWidget

from modelbuilder.gui import files
from modelbuilder.gui.data_watcher import DataWatcher
from modelbuilder.gui.pages.train.directions import DirectionRules
from modelbuilder.gui.scenario_needs import main_roles
from modelbuilder.gui.session import WindowSession
from modelbuilder.gui.source_commands import source_name
from modelbuilder.gui.widgets import GRID, STRETCH, button, column, group, label, named, panel, row, tooltip
from modelbuilder.gui.widgets import without_mnemonic as literal
from modelbuilder.gui.widgets.fields import BoundSetting, CheckField, MenuField, NumberField, RoleField, TextField
from modelbuilder.gui.widgets.forms import field_grid, option_field, refresh_fields, titled
from modelbuilder.presentation.wording import shorten
from modelbuilder.scenarios import Role, Scenario
from modelbuilder.scenarios.options import SHARED, SPLIT_ROLES

_PRESETS = {10: "10 s", 30: "30 s", 120: "2 min", 600: "10 min", 3600: "1 hour"}
_WEEK = 7 * 24 * 3600
_NO_COLUMN = {"weight": "All rows alike", "time_column": "The order of the rows", "group": "Choose a column"}
_WITHOUT_COLUMN = {"twins": "Near twins", "order": _NO_COLUMN["time_column"]}
_ABOUT_CLUSTERS = (
    "The address of a Dask scheduler, such as tls://10.0.0.5:8786. Its workers run the trials, and get a copy of "
    "your data. The address is not saved with the project."
)
_METHODS = {
    "auto": "Automatic",
    "cross-validation": "Cross-validation",
    "holdout": "Hold out a share",
    "group": "Keep groups apart",
    "time": "Later rows, by time",
}


class _ClusterAddress(BoundSetting):
    """Reads and changes the address, which is no part of the project's settings."""

    def get(self) -> str | None:
        return self.session.state.cluster

    def set(self, value: str | None) -> None:
        self.session.state.cluster = value


class TimeBudget(QWidget):
    def __init__(self, session: WindowSession) -> None:
        super().__init__()
        self.setting = setting = BoundSetting(session, "training.seconds", "Time to train")
        self.presets = {time: button(text, partial(setting.set, time), toggles=True) for time, text in _PRESETS.items()}
        self.seconds = NumberField(setting, 1, _WEEK, " s")
        title = label("Time to train", "strong", wrap=False)
        title.setContentsMargins(0, 0, GRID, 0)
        self.setLayout(row(title, *self.presets.values(), self.seconds))

    def refresh(self, scenario: Scenario | None) -> None:
        self.setting.default = scenario.default_seconds if scenario else None
        self.seconds.refresh()
        for seconds, preset in self.presets.items():
            preset.setChecked(seconds == self.setting.get())


class AdvancedOptions(QWidget):
    """The fields for the settings that one scenario takes."""

    def __init__(self, session: WindowSession, data: DataWatcher, scenario: Scenario) -> None:
        super().__init__()
        self._session, self._data, self.scenario = session, data, scenario

        def setting(name: str, title: str) -> BoundSetting:
            return BoundSetting(session, SHARED[name].path, title)

        optional = {role.name: role for role in scenario.roles if role not in main_roles(scenario)}
        # One field serves whichever role the method of validation goes by.
        self._split_roles = {method: name for method, name in SPLIT_ROLES.items() if optional.pop(name, None)}
        self.roles = {name: RoleField(session, data, role, _NO_COLUMN.get(name, "")) for name, role in optional.items()}
        self.split_column = RoleField(session, data, Role("", "Split by", "the column that validation goes by"))
        metrics = [(None, "Automatic"), *((metric.name, metric.title) for metric in scenario.metrics)]
        self.aim = MenuField(setting("metric", "Score to aim for"), metrics)
        self.aim.setToolTip(tooltip("\n".join(f"{metric.title}: {metric.explanation}" for metric in scenario.metrics)))
        methods = [each for each in _METHODS.items() if each[0] != "group" or scenario.takes("group")]
        methods = [each for each in methods if each[0] != "time" or not scenario.gallery]
        self.method = MenuField(setting("validation", "Validation"), methods)
        self.folds = NumberField(setting("folds", "Folds"), 2, 20)
        self.holdout = NumberField(setting("holdout_share", "Share held out"), 1, 99, "%", per_unit=100)
        test_share = NumberField(setting("test_share", "Share kept for a final test"), 1, 99, "%", "None", 100)
        self.seed = NumberField(setting("seed", "Random seed"), 0, 2**31 - 1)
        max_trials = NumberField(setting("max_trials", "Most trials"), 1, 100_000, unset="No limit")
        cores = NumberField(setting("cores", "Cores"), 1, os.cpu_count() or 1, unset="All")
        memory = NumberField(setting("memory_limit", "Memory limit"), 1, 10**7, " MB", "Automatic")
        memory.setSingleStep(512)
        self.cluster = TextField(_ClusterAddress(session, "cluster", "Dask cluster (address)"), "Only this computer")
        self.cluster.setToolTip(tooltip(_ABOUT_CLUSTERS))
        pretrained = scenario.pretrained_option
        encoder = setting("encoder", "Language model (hub name or folder)")
        model = option_field(session, pretrained) if pretrained else TextField(encoder, "Automatic")
        offline = CheckField(setting("offline", "Downloads"), "Never download")
        self.balance = CheckField(setting("balance_classes", "Class balancing"), "Count every class equally")
        self.test_file = named(button("", self._toggle_test_file), "Test file")
        self.test_file.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.automatic = QCheckBox("Choose for me")
        self.automatic.clicked.connect(self._toggle_automatic)
        self.trainers = {name: named(QCheckBox(name), f"Use the {name} trainer") for name in scenario.trainers}
        for box in self.trainers.values():
            box.clicked.connect(self._choose_trainers)

        split = next(iter(self._split_roles.values()), "")
        grid: dict[str, QWidget] = {"metric": self.aim, **self.roles, "seed": self.seed, "max_trials": max_trials}
        grid |= {"validation": self.method, split: self.split_column, "folds": self.folds}
        grid |= {"holdout_share": self.holdout, "test_share": test_share, "test": self.test_file}
        grid |= {"cores": cores, "memory_limit": memory}
        fields = [grid.pop(name) for name in list(grid) if scenario.takes(name)]
        taken = field_grid([*fields, self.cluster], per_line=4)
        for unused in grid.values():
            unused.setParent(self)
            unused.hide()
        self._pretrained = group(row(titled(model), column(STRETCH, offline), spacing=12))
        trainers = label("Trainers", "small", wrap=False), self.automatic, *self.trainers.values(), STRETCH
        self.directions = DirectionRules(session, data)
        last_line = row(*trainers, self.balance, spacing=2 * GRID)
        self.setLayout(column(panel(taken, self.directions, self._pretrained, last_line, spacing=12)))

    def refresh(self) -> None:
        settings = self._session.state.settings
        method = settings.validation.method
        split_role = self._split_roles.get(method, "")
        self.split_column.setting.path = f"roles.{split_role}"
        self.split_column.unset = _NO_COLUMN.get(split_role, "At random")
        self.split_column.setEnabled(bool(split_role))
        self._name_automatic_validation(method)
        refresh_fields(self)
        self.directions.refresh()
        self.folds.setEnabled(method != "holdout")
        self.holdout.setEnabled(method != "cross-validation")
        self.balance.setVisible(settings.training.balance_classes or self.scenario.takes("balance_classes"))
        reads_text = self._data.has_text and self.scenario.takes("encoder")
        self._pretrained.setVisible(reads_text or self.scenario.pretrained_option is not None)
        test = settings.sources.get("test")
        self.test_file.setText(f"Remove {literal(shorten(source_name(test), 18))}" if test else "Choose a file…")
        for name, box in self.trainers.items():
            box.setChecked(name in (settings.training.trainers or ()))
        self.automatic.setChecked(not settings.training.trainers)
        for box in (self.automatic, *self.trainers.values()):
            box.setEnabled(not settings.training.simple)

    def _name_automatic_validation(self, method: str) -> None:
        """Say in the menu what Automatic does with this data, in the words of the Check page's answers."""
        checked = self._data.check.result
        cautious = [question.answers[0] for question in checked.questions] if checked else []
        answers = [each.label.lower() for each in cautious if "validation" in each.patch]
        title = _METHODS["auto"] + (f": {', '.join(answers)}" if answers else "")
        self.method.choices = [("auto", title), *self.method.choices[1:]]
        found = [each for each in checked.dependence if each.cautious] if checked and method == "auto" else []
        if found:
            self.split_column.unset = ", ".join(each.column or _WITHOUT_COLUMN[each.kind] for each in found)
        elif method == "group" and checked and any(each.kind == "twins" for each in checked.dependence):
            self.split_column.unset = _WITHOUT_COLUMN["twins"]

    def _choose_trainers(self) -> None:
        chosen = [name for name, box in self.trainers.items() if box.isChecked()]
        self._session.edit({"training": {"trainers": chosen or None}}, "Choose trainers")

    def _toggle_automatic(self) -> None:
        chosen = None if self.automatic.isChecked() else [next(iter(self.trainers))]
        self._session.edit({"training": {"trainers": chosen}}, "Choose trainers")

    def _toggle_test_file(self) -> None:
        if self._session.state.settings.sources.get("test"):
            self._session.edit({"sources": {"test": None}}, "Remove the test file")
        elif path := files.choose_file(self, "Choose a test file, which training never sees", files.DATA_FILES):
            self._session.edit({"sources": {"test": {"path": str(path)}}}, "Choose a test file")
