"""The part of the Scenario page for pictures: the columns that a table of them is read by, and one of each group."""

from modelbuilder.diagnostics import Diagnostic
from modelbuilder.gui.data_watcher import DataWatcher
from modelbuilder.gui.pages.scenario_form import ScenarioForm
from modelbuilder.gui.pictures.gallery import GalleryQuery
from modelbuilder.gui.pictures.grid import PictureGrid
from modelbuilder.gui.scenario_needs import main_roles
from modelbuilder.gui.session import WindowSession
from modelbuilder.gui.widgets import column, group, label
from modelbuilder.gui.widgets.fields import RoleField
from modelbuilder.gui.widgets.forms import field_grid
from modelbuilder.presentation.pictures import Gallery, Picture
from modelbuilder.presentation.wording import counted
from modelbuilder.scenarios import Scenario

_MOST_EXAMPLES = 200


class ExamplesForm(ScenarioForm):
    stops_next = False  # The Check page offers the ways out.

    def __init__(self, session: WindowSession, data: DataWatcher, scenario: Scenario) -> None:
        super().__init__(session, data, scenario)
        self.query = GalleryQuery(session, self)
        self._shown: Gallery | None = None
        self._roles = {role.name: RoleField(session, data, role, "Automatic") for role in main_roles(scenario)}
        self.fields |= self._roles
        self._fields = group(column(field_grid(list(self.fields.values()), per_line=2)))
        self.grid = PictureGrid(session, "One picture of each class")
        heading = label("What to find" if scenario.has_boxes else "What to tell apart", "heading")
        self.setLayout(column(heading, self._fields, self.grid, grow=self.grid))

    @property
    def diagnostics(self) -> list[Diagnostic]:
        return self.query.diagnostics

    def forget(self) -> None:
        self.query.forget()

    def refresh(self) -> None:
        if not (self._data.columns or self._data.shows_boxes):
            return
        self.query.keep_up(self._scenario, self._data.readings)
        gallery = self.query.result
        self._fields.setVisible(bool(gallery.roles) if gallery else bool(self.fields and self.query.reply))
        for name, field in self._roles.items():
            found = gallery.roles.get(name) if gallery and field.setting.get() is None else None
            field.unset = f"Automatic: {found}" if found else "Automatic"
        if gallery is not self._shown:
            self._shown = gallery
            self.grid.show_pictures(_one_of_each(gallery) if gallery else [])


def _one_of_each(gallery: Gallery) -> list[Picture]:
    largest = sorted(gallery.members.items(), key=lambda each: -len(each[1]))[:_MOST_EXAMPLES]
    examples = []
    for rank, (code, places) in enumerate(largest):  # By rank, since one picture may be in every group.
        picture, words = gallery.picture(places[-1 - rank % len(places)]), counted(len(places), "picture")
        boxes = [box for box in picture.boxes if box.tone == code]
        examples.append(
            picture.model_copy(update={"caption": gallery.group_name(code), "remark": words, "boxes": boxes})
        )
    return examples
