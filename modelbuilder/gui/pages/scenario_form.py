"""What the Scenario page needs of a form that a scenario brings along."""

from PySide6.QtWidgets import QWidget

from modelbuilder.diagnostics import Diagnostic
from modelbuilder.gui.data_watcher import DataWatcher
from modelbuilder.gui.scenario_needs import with_scenario
from modelbuilder.gui.session import WindowSession
from modelbuilder.project.settings import Settings
from modelbuilder.scenarios import Scenario


class ScenarioForm(QWidget):
    """It takes the place of the page's list of columns and its plain fields."""

    stops_next = True  # Whether an error among its diagnostics disables Next.

    def __init__(self, session: WindowSession, data: DataWatcher, scenario: Scenario) -> None:
        super().__init__()
        self._session, self._data, self._scenario = session, data, scenario
        self.fields: dict[str, QWidget] = {}  # By the name of the role or option.
        self.tools: list[QWidget] = []  # Buttons that go beside the page's title.

    @property
    def words(self) -> str:
        """What the model will do, which stands beside Next."""
        return ""

    @property
    def diagnostics(self) -> list[Diagnostic]:
        """The problems with what is chosen."""
        return []

    def settled(self) -> Settings:
        """Return the settings with the scenario named, and with the columns that are shown."""
        settings = with_scenario(self._session.state.settings, self._scenario)
        return settings.patched({"roles": self._data.suggested_roles(self._scenario) | settings.roles})

    def refresh(self) -> None:
        """Show the state."""

    def forget(self) -> None:
        """Cancel its jobs, since it is about to be deleted."""
