"""The Check page: the problems that training would meet in the data, with fixes that can be taken back."""

from functools import partial

from modelbuilder.diagnostics import Fix
from modelbuilder.gui.pages.base import Page
from modelbuilder.gui.services import Services
from modelbuilder.gui.widgets import ElidedLabel, Icon, add, button, clear, column, label, named, panel, row
from modelbuilder.gui.widgets.columns import some_names
from modelbuilder.gui.widgets.questions import Questions
from modelbuilder.gui.widgets.states import NoDataNotice, ProgressLine, VerdictPanel
from modelbuilder.gui.workers import Reply
from modelbuilder.presentation.wording import counted
from modelbuilder.scenarios.registry import SCENARIOS

_ASKED_AS_QUESTIONS = ("rows-grouped", "rows-near-duplicate", "rows-ordered", "labels-blank")


class CheckPage(Page):
    def __init__(self, services: Services) -> None:
        super().__init__(services, "Check", "See what could spoil the model. Fixes never change your file.")
        self._fixes: list[Fix] = []
        self.verdict, self._busy, self._blank = VerdictPanel(), ProgressLine(), NoDataNotice()
        self.questions = Questions(self.session)
        self._fix_list = column(spacing=0)
        self.applied = panel(label("Fixes in force", "strong"), self._fix_list)
        findings = self.verdict, self.questions, self.applied, self.cards
        add(self.body, self._busy, *findings, self._blank, grow=self._blank)

    def refresh(self) -> None:
        data = self.data
        busy = data.check.busy or data.profile.busy
        reply = data.check.reply or (data.profile.reply if self.session.state.data_failed else None)
        self._busy.track(busy and not reply, "Checking the data", data.check.progress or data.profile.progress)
        self.verdict.setVisible(reply is not None)
        if not busy:  # An earlier check would put back the answer that the user has just changed.
            self.questions.show_questions(data.check.result.questions if data.check.result else [])
        findings = reply.diagnostics if reply else []
        self.cards.show_diagnostics([each for each in findings if each.code not in _ASKED_AS_QUESTIONS])
        if reply:
            self._show_verdict(reply)
        self._blank.refresh(False, data.obstacle is not None)
        self._show_fixes(self.session.fixes_in_force())
        self.hint.setText("Checking again…" if busy and reply else "")
        self.set_primary("Next", enabled=reply is not None and reply.ok and not busy)

    def _show_verdict(self, reply: Reply) -> None:
        checked = self.data.check.result
        if not (reply.ok and checked):
            self.verdict.say("error", "This data cannot be trained on yet", "Settle the problem below to go on.")
            return
        noun = SCENARIOS[checked.scenario].row_noun
        used = ", ".join(filter(None, [f"{counted(checked.rows_used, noun)} will be used", checked.phrase])) + "."
        also = "also " if SCENARIOS[checked.scenario].data_files else ""
        used += f" The model {also}learns from {some_names(checked.inputs)}." if checked.inputs else ""
        if warnings := sum(each.severity == "warning" for each in self.cards.diagnostics):
            self.verdict.say("warning", f"Ready to train, with {counted(warnings, 'thing')} worth a look", used)
        elif checked.questions:
            self.verdict.say("success", f"Ready to train, with {counted(len(checked.questions), 'question')}", used)
        else:
            rest = "The notes below need no action." if self.cards.diagnostics else "No problem was found."
            self.verdict.say("success", "Ready to train", f"{used} {rest}")

    def _show_fixes(self, fixes: list[Fix]) -> None:
        self.applied.setVisible(bool(fixes))
        if fixes == self._fixes:
            return
        self._fixes = fixes
        clear(self._fix_list)
        for fix in fixes:
            take_back = partial(self.session.edit, fix.patch or {}, f"Take back: {fix.label}")
            undo = named(button("Undo", take_back, "mdi6.undo", "quiet"), f"Undo: {fix.label}")
            self._fix_list.addLayout(row(Icon("mdi6.check", "success"), ElidedLabel(text=fix.label), undo))
