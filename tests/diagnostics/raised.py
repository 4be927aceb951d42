"""A pytest plugin that fails a run of the whole suite unless the product really raised every diagnostic.

Each code must be matched by `found` or `refused`, and each of its wordings must come out of the product: made by its
code in the test's process, or received from another process and given to one of those two. What a test fills in by
hand does not count, and nor do the catalogue's examples. A code that a skipped test names is excused, and listed.
"""

import inspect
import re
import sys
from pathlib import Path
from string import Formatter

import pytest

import modelbuilder
from modelbuilder.diagnostics.entry import Entry

PRODUCT = Path(modelbuilder.__file__).parent
ASSERTED, EXCUSED = "asserted", "excused"
NARROWING_OPTIONS = ("keyword", "markexpr", "deselect", "ignore", "ignore_glob", "lf", "stepwise", "collectonly")

# Facts since the last report. Each is a code, with ASSERTED, EXCUSED or the text of one of its wordings.
_facts = set()
_catalogue = {}
_made_by_product, _made_by_hand = set(), set()


def note_received(diagnostics, asserted_code):
    """Count diagnostics that a test has been given, among which it has found this code."""
    for each in diagnostics:
        if (each.code, each.message) in _made_by_hand - _made_by_product:
            continue
        fitting = [entry for entry in _catalogue.get(each.code, []) if _fits(entry, each)]
        if fitting:
            _facts.add((each.code, max(map(_text, fitting), key=len)))
            if each.code == asserted_code:
                _facts.add((each.code, ASSERTED))


def _text(entry):
    return f"{entry.message} {entry.help}"


def _fits(entry, diagnostic):
    pattern = ".*".join(re.escape(literal) for literal, *_ in Formatter().parse(f"{_text(entry)}\0"))
    return entry.title == diagnostic.title and re.search(pattern, f"{_text(diagnostic)}\0", re.DOTALL)


def _recording(fill_in):
    def fill_in_and_record(entry, **values):
        diagnostic = fill_in(entry, **values)
        caller = sys._getframe(1)
        while caller.f_code.co_filename == fill_in.__code__.co_filename:
            caller = caller.f_back
        folders = Path(caller.f_code.co_filename).parents
        if PRODUCT in folders and PRODUCT / "diagnostics" not in folders:
            _made_by_product.add((diagnostic.code, diagnostic.message))
            _facts.add((entry.code, _text(entry)))
        else:
            _made_by_hand.add((diagnostic.code, diagnostic.message))
        return diagnostic

    return fill_in_and_record


def _excuses(source):
    return {(code, EXCUSED) for code in _catalogue if re.search(f"[\"']{code}[\"']", source)}


class EveryDiagnosticIsRaised:
    def __init__(self, catalogue, suite):
        """`catalogue` gives the wordings of each code, and `suite` is the folder of all the tests."""
        _catalogue.update(catalogue)
        Entry.__call__ = _recording(Entry.__call__)
        self.suite = suite
        self.gathered = set()
        self.made_on_import = set()
        self.verdict = []

    def pytest_collection_finish(self):
        self.made_on_import = set(_made_by_hand)

    def pytest_collectreport(self, report):
        if report.skipped:
            self.gathered |= _excuses((self.suite.parent / report.fspath).read_text(encoding="utf-8"))

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self, item, call):
        report = yield
        if report.skipped:
            parameters = item.callspec.params if hasattr(item, "callspec") else {}
            _facts.update(_excuses(inspect.getsource(item.function) + repr(parameters)))
        if call.when == "teardown":
            _made_by_product.clear()
            _made_by_hand.intersection_update(self.made_on_import)
            # A report's attributes travel from pytest-xdist's workers to the process that sums them up.
            report.diagnostic_facts = [_facts.pop() for _ in range(len(_facts))]
        return report

    def pytest_runtest_logreport(self, report):
        self.gathered.update(map(tuple, getattr(report, "diagnostic_facts", [])))

    def pytest_sessionfinish(self, session, exitstatus):
        config = session.config
        finished = exitstatus in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED) and not session.shouldfail
        if hasattr(config, "workerinput") or not (finished and self.is_whole_suite(config)):
            return
        for code, wordings in _catalogue.items():
            gaps = [f"never raised: {_text(each)}" for each in wordings if (code, _text(each)) not in self.gathered]
            if (code, ASSERTED) not in self.gathered:
                gaps.append("never matched by `found` or `refused`")
            if (code, EXCUSED) in self.gathered:
                gaps = [f"excused, as a test that names it was skipped; {gap}" for gap in gaps]
            elif gaps:
                session.exitstatus = pytest.ExitCode.TESTS_FAILED
            self.verdict += [f"{code}: {gap}" for gap in gaps]

    def pytest_terminal_summary(self, terminalreporter):
        if self.verdict:
            terminalreporter.section("diagnostics that no test raised", red=True)
            terminalreporter.line("\n".join(self.verdict))

    def is_whole_suite(self, config):
        given = [(config.invocation_params.dir / each).resolve() for each in config.args]
        narrowed = any(config.getoption(name, None) for name in NARROWING_OPTIONS)
        return not narrowed and any(self.suite.is_relative_to(path) for path in given)
