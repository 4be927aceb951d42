"""What a card's finding is about, which decides what its buttons may change and whose rows it can show."""

from collections.abc import Callable

from modelbuilder.diagnostics import Diagnostic, Fix
from modelbuilder.diagnostics.record import IN_TEST_DATA
from modelbuilder.gui.session import WindowSession
from modelbuilder.project.settings import Settings
from modelbuilder.project.source import Source


class FixTarget:
    """The plainest target, which has no settings to change. It offers only actions, such as "Save as…"."""

    def __init__(self, session: WindowSession) -> None:
        self._session = session

    def has_rows(self, finding: Diagnostic) -> bool:
        """Say whether the finding's row numbers are those of the project's data, and so can be shown."""
        return False

    def accepts(self, fix: Fix) -> bool:
        return fix.patch is None

    def apply(self, fix: Fix, problem: str) -> None:
        self._session.apply_fix(fix, problem)


class ProjectData(FixTarget):
    """The project's data, as it is set up now."""

    def has_rows(self, finding: Diagnostic) -> bool:
        return not finding.message.startswith(IN_TEST_DATA)

    def accepts(self, fix: Fix) -> bool:
        return True


class RunData(ProjectData):
    """The data that the run in use was trained on, which the project may since have swapped for other data."""

    def has_rows(self, finding: Diagnostic) -> bool:
        return self._still_in_use() and super().has_rows(finding)

    def accepts(self, fix: Fix) -> bool:
        return fix.patch is None or self._still_in_use()

    def _still_in_use(self) -> bool:
        state = self._session.state
        return state.run is not None and not state.data_changed and state.has_data_of(state.run.settings)


class ScoredFile(FixTarget):
    """A file that is being scored. A fix changes how it is read, and leaves the project's settings alone."""

    def __init__(self, session: WindowSession, read_again: Callable[[Source, str], object]) -> None:
        """Call `read_again` after each fix, with the changed source and the fix's label."""
        super().__init__(session)
        self.source = Source()
        self._read_again = read_again

    def accepts(self, fix: Fix) -> bool:
        return fix.patch is not None and fix.patch.keys() == {"source"}

    def apply(self, fix: Fix, problem: str) -> None:
        self._read_again(Settings(source=self.source).patched(fix.patch or {}).source or Source(), fix.label)
