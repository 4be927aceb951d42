"""Shows the list for one user or for a basket, and what goes with an item. It saves the lists, and scores pairs."""

from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QModelIndex
from PySide6.QtWidgets import QCheckBox, QSpinBox, QWidget

from modelbuilder.gui import files
from modelbuilder.gui.model_in_use import prediction_key, run_args
from modelbuilder.gui.pages.use.recommend.finder import Finder
from modelbuilder.gui.pages.use.score_file import ScoreFileTab
from modelbuilder.gui.project_file import ProjectFile
from modelbuilder.gui.session import WindowSession
from modelbuilder.gui.widgets import GRID, STRETCH, button, column, group, label, named, row, single_shot, tooltip
from modelbuilder.gui.widgets.cards import Cards
from modelbuilder.gui.widgets.fields import tab_bar
from modelbuilder.gui.widgets.result_table import ResultTable
from modelbuilder.gui.widgets.states import JobLine, ProgressLine
from modelbuilder.gui.workers import JobQueue, Reply
from modelbuilder.jobs.results import AnswerResult
from modelbuilder.jobs.results.recommendations import Suggestions
from modelbuilder.presentation.wording import counted, shorten
from modelbuilder.project.outputs.names import table_ending
from modelbuilder.project.source import Source

_PATIENCE_MS = 300  # A quicker answer shows no progress line, which would make the page jump.
_USUAL_TOP, _LONGEST_LIST = 10, 10_000
_TABS = {"user": "For a user", "basket": "Try a basket", "item": "For an item", "file": "Score pairs"}
_PROMPTS = {"user": "Find a user", "basket": "Add an item to the basket", "item": "Find an item"}
_SAVING = {"user": "Save everyone's lists…", "basket": "Save this list…", "item": "Save these users…"}


class RecommendTab(QWidget):
    def __init__(self, session: WindowSession, project: ProjectFile) -> None:
        super().__init__()
        self._session, self._project, self._job = session, project, session.runner(self)
        self._subjects: dict[str, list[str]] = {}  # For each tab, the ids that it is about.
        self._answered_for: dict[str, list[str]] = {}  # The last that had an answer.
        self._history: Source | None = None
        self._asked: object = None  # All that the latest question depended on.
        self._run: object = None

        self.bar = tab_bar("Ways to use the model", *_TABS.values())
        self.bar.currentChanged.connect(self.refresh)
        self.finder = Finder(session, self._args)
        self.finder.setFixedWidth(32 * GRID)
        self.finder.chosen.connect(self._choose)
        self.top = named(QSpinBox(minimum=1, maximum=_LONGEST_LIST, value=_USUAL_TOP), "Length of a list")
        self.top.setKeyboardTracking(False)
        self.top.valueChanged.connect(self.refresh)
        self.repeats = QCheckBox("Include what they have")
        self.repeats.setToolTip(tooltip("For things that are bought again and again"))
        self.repeats.toggled.connect(self.refresh)
        self._load = button("Other history…", self._ask_for_history, "mdi6.history", "quiet")
        self._load.setToolTip(tooltip("Recommend to the users in another file, new or known, without training"))
        self._loaded = label(look="muted", wrap=False)
        self._unload = button("Remove", partial(self._use_history, None), look="link")
        length = label("Top", "muted", wrap=False), self.top
        tools = row(self.finder, *length, self.repeats, STRETCH, self._loaded, self._unload, self._load, spacing=12)

        self.words, self.cards = label(look="heading"), Cards(session, limit=2)
        self.save = button(_SAVING["user"], self._save_shown, "mdi6.tray-arrow-down")
        self.save_similar = button("Save for every item…", self._save_similar, look="link")
        self.empty = button("Empty the basket", partial(self._show_subject, []), look="link")
        self.left, self.right = ResultTable(sortable=False), ResultTable(sortable=False)
        self.left.doubleClicked.connect(self._take_out)
        self.right.doubleClicked.connect(self._put_in)
        self._titles, self._hint = (label(look="strong"), label(look="strong")), label(look="muted")
        left = column(self._titles[0], self.left, row(self.save_similar, self.empty, STRETCH), grow=self.left)
        right = column(self._titles[1], self.right, self._hint, grow=self.right)
        both = row(left, right, spacing=2 * GRID, grow={left: 4, right: 5})
        self._main = group(column(row(self.words, self.save, grow=self.words), both, spacing=12, grow=both))
        self._main.hide()
        self.busy, self.saving = ProgressLine(), JobLine(session, JobQueue.FRESH, self.refresh)
        self._slow = single_shot(self, _PATIENCE_MS, lambda: self.busy.start("Finding what to recommend"))
        parts = tools, self.saving, self.cards, self._main, self.busy, STRETCH
        self._lists, self.file = (
            group(column(*parts, spacing=12, grow={self._main: 1000})),
            ScoreFileTab(session, project),
        )
        self.setLayout(column(self.bar, self._lists, self.file, spacing=12, grow={self._lists: 1, self.file: 1}))

    @property
    def _about(self) -> str:
        return list(_TABS)[self.bar.currentIndex()]

    def refresh(self) -> None:
        about, run = self._about, self._session.state.run
        self._lists.setVisible(about != "file")
        self.file.setVisible(about == "file")
        if about == "file":
            self.file.refresh()
            return
        if run and (run.id, run.data_hash) != self._run:  # Another run may have other users and items.
            self._run, self._subjects, self._answered_for = (run.id, run.data_hash), {}, {}
        has_users, history = about != "basket", self._history
        self.finder.ask_for(_PROMPTS[about])
        self.repeats.setVisible(has_users)
        self._load.setVisible(has_users)
        self._loaded.show_or_hide(shorten(Path(history.path or "").name, 24) if history and has_users else "")
        self._unload.setVisible(history is not None and has_users)
        self.save.setText(_SAVING[about])
        self.save.setEnabled(not self.saving.runner.busy and (has_users or bool(self._subjects.get(about))))
        self.save_similar.setVisible(about == "item")
        self.empty.setVisible(not has_users and bool(self._subjects.get(about)))
        self._hint.show_or_hide(
            "" if has_users else "Double-click an item to put it into the basket, or to take it out."
        )
        # A question under way is left to finish, so that answers come however fast one types.
        if run and self._question() != self._asked and not self._job.busy:
            self._asked = self._question()
            self._slow.start()
            self._job.ask("recommendations.suggest", self._answered, **self._args(), **self._choices())

    def take(self, path: Path) -> None:
        if self._about == "file":
            self.file.take(path)
        else:
            self.bar.setCurrentIndex(0)
            self._use_history(Source(path=str(path)))

    def _args(self) -> dict[str, Any]:
        history = None if self._about == "basket" else self._history
        return {"about": self._about, "history": history, **run_args(self._session)}

    def _choices(self) -> dict[str, Any]:
        subject = self._subjects.get(self._about, [])
        return {"subject": subject, "top": self.top.value(), "repeats": self.repeats.isChecked()}

    def _question(self) -> object:
        stamp = self._history and files.stamp(self._history.path or "")
        return prediction_key(self._session), self._args(), self._choices(), stamp

    def _answered(self, reply: Reply) -> None:
        self._slow.stop()
        self.busy.hide()
        if self._question() == self._asked:
            about, shown = self._about, reply.result(Suggestions)
            self.cards.show_diagnostics([each for each in reply.diagnostics if each.severity != "note"])
            if shown:
                self._answered_for[about] = shown.subject
                self.words.setText(shown.words)
                for title, view, table in zip(
                    self._titles, (self.left, self.right), (shown.left, shown.right), strict=True
                ):
                    title.setText(table.title)
                    view.show_table(table)
            # An item that was mistyped leaves the tables as they were.
            is_slip = any(each.code == "item-not-found" for each in reply.diagnostics) and about in self._answered_for
            self._main.setVisible(shown is not None or is_slip)
            self._subjects[about] = self._answered_for.get(about, [])
            self._asked = self._question()
        self.refresh()

    def _choose(self, text: str) -> None:
        self._show_subject([*self._subjects.get("basket", []), text] if self._about == "basket" else [text])

    def _show_subject(self, ids: list[str]) -> None:
        self._subjects[self._about] = ids
        self.refresh()

    def _put_in(self, index: QModelIndex) -> None:
        if self._about == "basket":
            self._choose(self.right.cells.text(index.row(), 1))

    def _take_out(self, index: QModelIndex) -> None:
        if self._about == "basket":
            item = self.left.cells.text(index.row(), 0)
            self._show_subject([each for each in self._subjects.get("basket", []) if each != item])

    def _ask_for_history(self) -> None:
        if path := files.choose_file(self, "Choose the history", files.DATA_FILES):
            self._use_history(Source(path=str(path)))

    def _use_history(self, source: Source | None) -> None:
        self._history = source
        self._subjects["user"] = self._answered_for["user"] = []
        self.refresh()

    def _save_shown(self) -> None:
        subject, history = self._subjects.get(self._about, []), self._args()["history"]
        answers: dict[str, tuple[str, dict[str, Any]]] = {
            "user": ("recommendations", {"because": True}),
            "basket": ("for a basket", {"basket": subject}),
            "item": ("users for an item", {"users_for": subject}),
        }
        name, options = answers[self._about]
        repeats = self.repeats.isChecked() and self._about != "basket"
        self._ask_to_save(name, {**options, "repeats": repeats}, {"history": history} if history else {})

    def _save_similar(self) -> None:
        self._ask_to_save("similar items", {"like_each": True}, {})

    def _ask_to_save(self, name: str, options: dict[str, Any], tables: dict[str, Source]) -> None:
        source, args = (
            self._session.state.settings.source,
            {"options": options | {"top": self.top.value()}, "tables": tables},
        )
        name += table_ending(source.path if source else None)
        files.save(self, "Save the lists", name, files.TABLE_FILES, partial(self._write, args))

    def _write(self, args: dict[str, Any], out: Path) -> None:
        def start(saved: bool) -> None:
            output = {"command": "recommend", "out": out, "force": True}  # The dialog has asked about replacing it.
            self.saving.run("Saving", "answering.write", self._written, **output, **args, **run_args(self._session))
            self.refresh()

        self._project.flush(start)  # A model that was only just chosen must be in the file first.

    def _written(self, reply: Reply) -> None:
        if written := reply.result(AnswerResult):
            self._session.announced.emit(f"Saved {counted(written.rows, 'row')} as {written.out.name}")
        else:
            self._session.problems_found.emit(reply.diagnostics)
        self.refresh()
