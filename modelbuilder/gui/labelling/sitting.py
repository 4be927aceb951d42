"""The rows and answers of one sitting of labelling. This module does not use Qt."""

from dataclasses import dataclass, field

from modelbuilder.jobs.results.labelling import OfferedRow, OfferedRows
from modelbuilder.project.labels import GivenLabel, How
from modelbuilder.project.settings import Settings


@dataclass
class Sitting:
    before: Settings
    rows: list[OfferedRow] = field(default_factory=list)
    place: int = 0  # Of the row in view. It is past the last while more are awaited.
    answers: dict[int, GivenLabel] = field(default_factory=dict)  # By place.
    first_offer: OfferedRows | None = None
    _history: list[tuple[int, GivenLabel | None]] = field(default_factory=list)  # What each answer replaced.

    @property
    def row(self) -> OfferedRow | None:
        return self.rows[self.place] if self.place < len(self.rows) else None

    @property
    def rows_ahead(self) -> int:
        return len(self.rows) - self.place

    def take(self, offer: OfferedRows) -> None:
        self.first_offer = self.first_offer or offer
        self.rows += offer.rows

    def answer(self, label: str) -> None:
        if row := self.row:
            how: How = "kept" if label == row.label else "accepted" if [label] == row.likeliest[:1] else "typed"
            self.put(label, how)
            self.move(1)

    def put(self, label: str, how: How) -> None:
        """Give the row in view this label, and stay there."""
        if row := self.row:
            self._history.append((self.place, self.answers.get(self.place)))
            self.answers[self.place] = GivenLabel(row=row.key, label=label, how=how, hard=row.hard)

    def undo(self) -> None:
        """Take back the last answer, and return to its row."""
        if self._history:
            self.place, before = self._history.pop()
            if before:
                self.answers[self.place] = before
            else:
                del self.answers[self.place]

    def move(self, step: int) -> None:
        self.place = max(0, min(self.place + step, len(self.rows)))

    @property
    def settings(self) -> Settings:
        """The project's settings with the answers so far."""
        if not (self.answers and self.first_offer):
            return self.before
        batch = self.first_offer.batch
        return self.before.with_labels(batch.model_copy(update={"labels": list(self.answers.values())}))
