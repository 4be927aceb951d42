"""The kinds of model on the Scenario page: the few that fit the data, each as its question, and a way to the rest."""

from collections.abc import Callable, Mapping
from functools import partial
from string import Formatter

from PySide6.QtWidgets import QGridLayout, QWidget

from modelbuilder.gui.data_watcher import DataWatcher
from modelbuilder.gui.dialogs.question import Dialog
from modelbuilder.gui.scenario_needs import needs_table
from modelbuilder.gui.widgets import GRID, STRETCH, button, column, label, row, scrolling, tooltip
from modelbuilder.gui.widgets.tile import Tile
from modelbuilder.presentation.wording import shorten
from modelbuilder.scenarios import Scenario
from modelbuilder.scenarios.registry import SCENARIOS

Roles = Mapping[str, str | list[str]]
_MOST_SHOWN = 4


def question_of(scenario: Scenario, roles: Roles) -> str:
    """Return what the scenario answers, in the data's own words. It is empty until its roles have columns."""
    words = {}
    for name in filter(None, (field for _, field, _, _ in Formatter().parse(scenario.question))):
        if not (named := roles.get(name)):
            return ""
        quoted = [f'"{shorten(" ".join(each.split()), 28)}"' for each in ([named] if isinstance(named, str) else named)]
        words[name] = " and ".join(quoted) if len(quoted) < 3 else f"{quoted[0]} and {len(quoted) - 1:,} more"
    return scenario.question.format_map(words)


def why_not(scenario: Scenario, data: DataWatcher) -> str:
    """Say what the data lacks for the scenario, if that can be seen from its columns."""
    kinds = [each.kind for each in data.columns]
    if not kinds:
        return "Needs a table, and this data is none." if needs_table(scenario) else ""
    if scenario.gallery:
        if scenario.has_boxes:
            return "Needs a folder of pictures, or a file of their boxes."
        return "Needs a folder of pictures, or a column that names them."
    if data.suggestion.result and data.suggestion.result.offers.keys() >= {scenario.name}:
        return ""
    if (texts := kinds.count("text")) < scenario.text_columns:
        wanted = "a column" if scenario.text_columns == 1 else f"{scenario.text_columns} columns"
        return f"Needs {wanted} of text, and this data has {texts or 'none'}."
    needed = (role.kind for role in scenario.roles if role.required or (role.suggested and not role.dispensable))
    if lacking := next((kind for kind in needed if kind in ("number", "date") and kind not in kinds), None):
        return f"Needs {lacking}s, and no column is read as such."
    return ""


class ScenarioKinds(QWidget):
    def __init__(self, data: DataWatcher, choose: Callable[[Scenario], object]) -> None:
        super().__init__()
        self._data, self._choose = data, choose
        self.shown: list[str] = []
        self.tiles = {
            name: Tile(each.icon, each.title, each.summary, partial(choose, each), small=True)
            for name, each in SCENARIOS.items()
        }
        self._list, self.why = column(*self.tiles.values()), label(look="muted")
        self.others = button("Other kinds of model…", self._list_others, "mdi6.view-grid-outline", "quiet")
        self.setLayout(
            column(label("What do you want to know?", "heading"), self._list, self.why, self.others, STRETCH)
        )

    def refresh(self, roles_for: Callable[[Scenario], Roles]) -> None:
        data, chosen = self._data, self._data.scenario
        suggestion = None if data.shows_boxes else data.suggestion.result
        offers = suggestion.offers if suggestion else {}
        fitting = list(offers)[:_MOST_SHOWN]
        if not data.columns and not data.profile.busy:
            fitting += [name for name, each in SCENARIOS.items() if not needs_table(each)]
        fitting = list(dict.fromkeys([*fitting, *([chosen.name] if chosen else [])]))
        if set(fitting) != set(self.shown):  # A choice among the same few leaves each where it is.
            self.shown = fitting
            for place, name in enumerate(fitting):
                self._list.insertWidget(place, self.tiles[name])
        for name, tile in self.tiles.items():
            tile.setVisible(name in fitting)
            tile.setChecked(chosen is SCENARIOS[name])
            if name in fitting:
                scenario, offer = SCENARIOS[name], offers.get(name)
                question = question_of(scenario, roles_for(scenario))
                tile.say(question or scenario.title, scenario.title if question else scenario.summary)
                goal = f" {offer.why} Choose this to {offer.goal}." if offer and offer.goal else ""
                tile.setToolTip(tooltip(scenario.summary + goal))
                is_best = suggestion and suggestion.scenario == name and not data.suggestion.busy
                tile.badge.show_or_hide("Suggested" if is_best else "")

    def _list_others(self) -> None:
        dialog, grid = Dialog(self, "Other kinds of model", 100 * GRID), QGridLayout()

        def choose(scenario: Scenario) -> None:
            dialog.accept()
            self._choose(scenario)

        others = [(each, why_not(each, self._data)) for name, each in SCENARIOS.items() if name not in self.shown]
        for place, (each, lack) in enumerate(sorted(others, key=lambda other: bool(other[1]))):
            tile = Tile(
                each.icon, each.title, lack or each.summary, partial(choose, each), small=True, faint=bool(lack)
            )
            tile.setCheckable(False)
            tile.setToolTip(tooltip(each.summary) if lack else "")
            # A column may only have been read as the wrong kind, so with a table every choice stays open.
            tile.setEnabled(bool(self._data.columns) or not lack)
            grid.addWidget(tile, *divmod(place, 2))
            grid.setColumnStretch(place % 2, 1)
        grid.setSpacing(GRID)
        tiles = scrolling(column(row(grid), STRETCH))
        dialog.body.addWidget(tiles, 1)
        dialog.buttons.addWidget(button("Cancel", dialog.reject))
        width = min(124 * GRID, self.window().width() - 4 * GRID)
        height = grid.heightForWidth(width - 6 * GRID) + 18 * GRID
        dialog.resize(width, min(height, self.window().height() - 2 * GRID))
        dialog.open()
