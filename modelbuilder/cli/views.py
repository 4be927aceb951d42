"""Prints each command's result for people. All of it is `Text`, so that no name or cell is ever taken as markup."""

import sys
from argparse import Namespace
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from rich import box
from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

from modelbuilder.api.options import options_for
from modelbuilder.cli.commands import quoted
from modelbuilder.cli.session import CommandSession
from modelbuilder.diagnostics import Diagnostic
from modelbuilder.diagnostics.render import heading, printable, remarks
from modelbuilder.jobs import results
from modelbuilder.jobs.results import ProjectSummary
from modelbuilder.presentation.wording import counted, shorten, show_size
from modelbuilder.project.dependence import Answer
from modelbuilder.project.drawn_boxes import drawn_in_words
from modelbuilder.project.labels import labels_in_words
from modelbuilder.project.review import workload_table
from modelbuilder.scenarios.description import list_some
from modelbuilder.scenarios.registry import SCENARIOS, measure_named, own_commands

if TYPE_CHECKING:
    from modelbuilder.jobs.results.analysis import ScoringResult, SimpleResult
    from modelbuilder.jobs.results.labelling import LabellingResult
    from modelbuilder.jobs.results.updating import Comparison
    from modelbuilder.presentation import figures

Blocks = Iterator[RenderableType]
CommandView = Callable[[CommandSession, Any], Iterable[RenderableType]]

_COLOURS = {"error": "bold red", "warning": "bold yellow", "note": "bold cyan"}
_FORMAT_SHOWN = (
    "sheet",
    "table",
    "encoding",
    "delimiter",
    "decimal",
    "date_order",
    "header_row",
    "header_rows",
    "table_columns",
)
_MODELS_LISTED, _CLASSES_LISTED = 6, 12
_ROWS_COMPARED = _COLUMNS_COMPARED = 8
_PIPED_WIDTH = 160


class _Console(Console):
    def __init__(self, stderr: bool = False) -> None:
        super().__init__(stderr=stderr, markup=False, emoji=False, highlight=False)
        if not self.is_terminal:
            self.width = _PIPED_WIDTH

    def on_broken_pipe(self) -> None:
        raise BrokenPipeError

    def block(self, block: RenderableType) -> None:
        """Print a block. Long lines are left to the terminal, so that a path can be copied or searched for."""
        self.print(block, soft_wrap=isinstance(block, Text))


def print_outcome(session: CommandSession) -> None:
    """Print the findings first, so that the result is what stays on the screen. Errors come last, on stderr."""
    diagnostics = [Diagnostic.model_validate(each) for each in session.diagnostics]
    blocks: list[RenderableType] = [_diagnostic(each) for each in diagnostics if each.severity != "error"]
    errors = [_diagnostic(each) for each in diagnostics if each.severity == "error"]
    if session.result or (session.fields and not errors):
        blocks += _VIEWS[session.args.command](session, session.result)
    for console, shown in ((_Console(), blocks), (_Console(stderr=True), errors)):
        for position, block in enumerate(shown):
            if position or (shown is errors and blocks) or sys.stderr.isatty():
                console.line()
            console.block(block)


def _text(value: object, style: str = "") -> Text:
    return Text(printable(value), style)


def _success(sentence: str) -> Text:
    return _text(sentence, "bold green")


def _lines(*lines: Text | str) -> Text:
    return Text("\n").join(_text(line) if isinstance(line, str) else line for line in lines)


def _facts(facts: Iterable[tuple[str, object]]) -> Text:
    shown = [(name, value) for name, value in facts if value]
    width = max(len(name) for name, _ in shown)
    return _lines(*(Text.assemble((f"{name:<{width}}  ", "dim"), _text(value)) for name, value in shown))


def _table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> Table:
    """Return a table. A header that starts with ">" marks a column of numbers, which is aligned right."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, header_style="bold")
    for header in headers:
        table.add_column(Text(header.lstrip(">")), justify="right" if header[:1] == ">" else "left", overflow="fold")
    for row in rows:
        table.add_row(*(cell if isinstance(cell, Text) else _text("" if cell is None else cell) for cell in row))
    return table


def _diagnostic(diagnostic: Diagnostic) -> Text:
    lines = remarks(diagnostic)
    for fix in diagnostic.fixes:
        if options := _as_typed(fix.patch or {}):
            lines.append(("try", f"{options}  ({fix.label})"))
    first = Text.assemble((heading(diagnostic), _COLOURS[diagnostic.severity]), ": ", _text(diagnostic.message))
    return _lines(first, *(Text.assemble((f"  {label}: ", "dim"), _text(text)) for label, text in lines))


def _as_typed(patch: dict[str, Any]) -> str:
    """Return the options that would make this change to the settings, as they are typed."""
    words = []
    for name, value in options_for(patch):
        words.append(f"--{'no-' if value is False else ''}{name.replace('_', '-')}")
        if not isinstance(value, bool):
            words.append(quoted(",".join(value) if isinstance(value, list) else value))
    return " ".join(words)


def _inspect(session: CommandSession, result: results.InspectResult) -> Blocks:
    form = result.format
    reading = [f"{name.replace('_', ' ')} {form[name]!r}" for name in _FORMAT_SHOWN if form.get(name) is not None]
    size = f"{counted(result.rows, 'row')}, {counted(len(result.columns), 'column')}"
    if form.get("type") == "pictures":
        size, reading = counted(result.rows, "picture"), ["listed as a table, with each one's folder as its label"]
    elif form.get("type") == "boxes":
        size = f"{counted(result.rows, 'picture')}, {form['labelled']:,} labelled"
        reading = [f"labels saved as {form['labels']}"] if form["labels"] else []
    yield _lines(_text(size, "bold"), _text(", ".join(reading), "dim"))
    rows = [(each.name, each.kind, f"{each.missing:,}", f"{each.distinct:,}", _values(each)) for each in result.columns]
    if rows:
        yield _table(("Column", "Kind", ">Missing", ">Distinct", "Values"), rows)


def _values(column: results.ColumnSummary) -> str:
    if column.mean is not None:
        return f"{column.min:.10g} to {column.max:.10g}, mean {column.mean:.6g}"
    if column.min is not None:
        return f"{column.min} to {column.max}"
    return list_some(column.top, column.distinct) if column.top else ""


def _data_facts(result: results.CheckResult | ProjectSummary) -> list[tuple[str, object]]:
    scenario = f"{SCENARIOS[result.scenario].title} ({result.scenario})"
    used = f"{SCENARIOS[result.scenario].row_noun.capitalize()}s used", f"{result.rows_used:,}"
    return [("Scenario", scenario), ("Label", result.label), *result.facts, used]


def _answer(answer: Answer) -> Text:
    outcome = f": {answer.figure}" if answer.figure else ""
    return _text(f"  [{'x' if answer.chosen else ' '}] {answer.label}{outcome}. {answer.remark}".rstrip())


def _check(session: CommandSession, result: results.CheckResult) -> Blocks:
    yield _facts(_data_facts(result))
    for question in result.questions:
        yield _lines(_text(question.text, "bold"), *map(_answer, question.answers))
    warnings = sum(each["severity"] == "warning" for each in session.diagnostics)
    yield _success(f"Ready to train, with {counted(warnings, 'warning')}." if warnings else "Ready to train.")


def _first_classes(table: "figures.Table") -> Table:
    rows = table.rows[:_CLASSES_LISTED]
    cells = ([each.show(cell) for each, cell in zip(table.headings, row, strict=True)] for row in rows)
    return _table([">" * (each.style != "text") + each.title for each in table.headings], cells)


def _verdict(summary: ProjectSummary) -> Blocks:
    if not (model := summary.model):
        return
    metric = SCENARIOS[summary.scenario].metric(summary.metric)
    failed = sum(trial.status == "failed" for trial in summary.trials)
    facts = [
        ("Model", f"{model.name}, of {summary.run_name}"),
        ("Score", f"{metric.name} {metric.show(model.score)}"),
        *((line.topic, line.text) for line in summary.trust),
        *_data_facts(summary),
        ("Trials", f"{len(summary.trials):,}" + (f", of which {failed:,} failed" if failed else "")),
    ]
    yield _lines(_text(model.in_words(metric), "bold"), "", _facts(facts))
    if summary.breakdown and summary.breakdown.table:
        yield _first_classes(summary.breakdown.table)
        more = len(summary.breakdown.table.rows) - _CLASSES_LISTED
        rest = [_text(f"--json also lists the {more:,} rarer ones.", "dim")] if more > 0 else []
        yield _lines(*rest, summary.breakdown.words, _text(summary.breakdown.note, "dim"))
    if summary.workload:
        yield _first_classes(workload_table(summary.workload[:_CLASSES_LISTED]))
    if (more := len(summary.workload) - _CLASSES_LISTED) > 0:
        yield _text(f"--json also lists the {more:,} with less to review.", "dim")


def _leaders_and_verdict(summary: ProjectSummary) -> Blocks:
    if summary.model:
        metric, marks = SCENARIOS[summary.scenario].metric(summary.metric), {summary.model.id: "*"}
        rows = [(f"{marks.get(each.id, ' ')} {each.id}", each.name, metric.show(each.score)) for each in summary.models]
        yield _table(("  Model", "", f">{metric.title}"), rows[:_MODELS_LISTED])
    yield from _verdict(summary)


def _train(session: CommandSession, summary: ProjectSummary) -> Blocks:
    project, own = quoted(session.args.project), summary.scenario and SCENARIOS[summary.scenario].main_command
    use = f"{own.name} {project} --out {own.name}.csv" if own else f"predict {project} NEW-DATA --out predictions.csv"
    yield from _leaders_and_verdict(summary)
    yield from _update(session.fields, project)
    yield _lines(
        _success(f"Saved in {project}. Next:"),
        f"  modelbuilder {use}",
        f"  modelbuilder report {project} --out report.html",
        *[f"  modelbuilder simplify {project}  (to see it whole)"] * summary.settings.training.simple,
    )


def _update(fields: dict[str, Any], project: str) -> Blocks:
    """Say what appending changed, whether the new model is better, and how to go back."""
    if changes := fields.get("changes"):
        yield _lines(_text("What changed in the data", "bold"), *(f"  {line}" for line in changes["words"]))
    if comparison := fields.get("comparison"):
        yield _in_words(comparison)
    if earlier := fields.get("earlier_run"):
        can_compare = SCENARIOS[fields["scenario"]].fair_rows is not None
        yield _lines(
            f"{fields['run_name']} is in use. To {'see where the two differ, or to ' * can_compare}go back:",
            *[f"  modelbuilder compare {project} --runs {earlier} {fields['run']}"] * can_compare,
            f"  modelbuilder runs restore {project} {earlier}",
        )


def _in_words(comparison: dict[str, Any]) -> Text:
    return _lines(_text(comparison["verdict"], "bold"), comparison["detail"], _text(comparison["basis"], "dim"))


def _compare(session: CommandSession, result: "Comparison") -> Blocks:
    headings, rows = result.table.headings[:_COLUMNS_COMPARED], result.table.rows[:_ROWS_COMPARED]
    if rows:
        yield _text(f"Their answers differ in {counted(result.differing, 'row')}, such as:")
        cells = ([shorten(each.show(cell), 30) for each, cell in zip(headings, row, strict=False)] for row in rows)
        yield _table([">" * (each.style != "text") + each.title for each in headings], cells)
    yield _in_words(session.fields)
    if result.out:
        yield _success(f"Wrote {counted(result.differing, 'row')} to {session.args.out}.")


def _simplify(session: CommandSession, result: "SimpleResult") -> Blocks:
    view, card, worked = result.view, result.view.scorecard, result.view.table
    assert card and worked
    yield _lines(_text(view.words, "bold"), view.note)
    for part in (*card.parts, *card.pairs):
        headers = [f" {printable(part.title)}", *(f"> {printable(each)}" for each in part.headings or [""])]
        yield _table(headers, ([f" {line}", *cells] for line, cells in zip(part.lines, part.cells, strict=True)))
    yield _text(worked.title, "bold")
    yield _table(
        [("> " if each.style != "text" else "") + printable(each.title) for each in worked.headings], worked.rows
    )
    use = f"To use it: modelbuilder simplify {quoted(session.args.project)} --use"
    yield _lines(*filter(None, [result.cost]), _success("It is in use.") if result.in_use else use)


def _show(session: CommandSession, summary: ProjectSummary) -> Blocks:
    source = summary.settings.source
    data = (source and (source.path or source.database)) or "none yet"
    unnamed: dict[str, Any] = dict.fromkeys(("sources", "steps", "labels", "drawn"), True)
    unnamed["source"] = {"path", "database"}
    options = _as_typed(summary.settings.model_dump(exclude_defaults=True, exclude=unnamed))
    yield _facts([("Project", session.fields["project"]), ("Data", data), ("Settings", options)])
    if labels := labels_in_words(summary.settings.labels) or drawn_in_words(summary.settings.drawn):
        yield _text(f"{labels}.")
    if steps := summary.settings.steps:
        yield _table((">Step", "What it does"), [(number, each.in_words()) for number, each in enumerate(steps, 1)])
    yield from _runs(session, summary)
    yield from _leaders_and_verdict(summary)


def _runs(session: CommandSession, summary: ProjectSummary) -> Blocks:
    def cells(run: results.RunOutline) -> Sequence[object]:
        score = None if run.score is None else f"{run.metric} {measure_named(run.metric).show(run.score)}"
        number = f"{'* ' if run.id == summary.run else ''}{run.id}"
        status = "unfinished" if run.status == "running" else run.status
        return number, run.name, run.started[:16].replace("T", " "), status, f"{run.seconds:.0f}", score

    if summary.runs:
        yield _table((">Run", "Name", "Started (UTC)", "Status", ">Seconds", "Score"), map(cells, summary.runs))
    else:
        yield _text(f"No runs yet. Start one with: modelbuilder train {quoted(session.args.project)}")


def _predict(session: CommandSession, result: "ScoringResult") -> Blocks:
    without = f" {counted(result.unscored, 'row')} got none." if result.unscored else ""
    if result.found:
        yield _success(f"{result.found}. Wrote {session.args.out}.")
    else:
        yield _success(f"Wrote {counted(result.rows - result.unscored, 'prediction')} to {session.args.out}.{without}")
    if result.copies:
        yield _text(f"The copies are in {result.copies}.")
    if result.listed:
        yield _text(result.listed)
    yield from (_text(part.words) for part in (result.decisions, result.labelled) if part)


def _answer_table(session: CommandSession, result: results.AnswerResult) -> Blocks:
    yield _lines(_success(f"Wrote {counted(result.rows, 'row')} to {session.args.out}."), result.words)


def _label(session: CommandSession, result: "LabellingResult") -> Blocks:
    args, project = session.args, quoted(session.args.project)
    if not result.label:  # The labels are boxes.
        left_out = f" Left out, for having no label: {result.unlabelled:,}." if result.unlabelled else ""
        yield _success(f"Wrote the boxes of {counted(result.rows, 'picture')} to {args.out}.{left_out}")
        return
    if result.out:
        yield _success(f"Wrote {counted(result.rows, 'row')} to {args.out}.")
    elif args.apply or args.undo:
        yield _success(f"{'Kept' if args.apply else 'Took back'} {counted(result.applied or result.undone, 'label')}.")
    yield _text(f'Rows with a value in "{result.label}": {result.labelled:,}. Without: {result.unlabelled:,}.')
    if result.rows and not args.all:
        yield _text(f'Fill in "{result.label}", and then: modelbuilder label {project} --apply {quoted(args.out)}')
    elif result.applied:
        yield _text(f"Train with them: modelbuilder train {project}")


def _export(session: CommandSession, result: results.ExportResult) -> Blocks:
    yield _lines(_success(f"Wrote {session.args.out}:"), *(f"  {name}" for name in result.files))
    yield _text(result.verification.summary)


def _explain(session: CommandSession, result: None) -> Blocks:
    fields = session.fields
    if "codes" in fields:
        yield _table(("Code", "Meaning"), ((each["code"], each["title"]) for each in fields["codes"]))
        return
    yield Text.assemble((fields["code"], _COLOURS[fields["severity"]]), ": ", (fields["title"], "bold"))
    yield Text(fields["explanation"])
    yield _text("For example:", "dim")
    yield from map(Text, fields["examples"])


def _doctor(session: CommandSession, result: results.DoctorResult) -> Blocks:
    marks = {True: Text("ok", "green"), False: Text("FAILED", "bold red")}
    yield _table(("", "Check", ""), ((marks[each.ok], each.name, each.detail) for each in result.checks))


def _says(sentence: Callable[[Namespace, dict[str, Any]], str]) -> CommandView:
    """Return a view of one sentence, which is made from the arguments and the fields of the JSON."""
    return lambda session, result: [_success(sentence(session.args, session.fields))]


_VIEWS: dict[str, CommandView] = {
    **{view.__name__[1:]: view for view in (_inspect, _check, _train, _show, _predict, _export, _explain, _doctor)},
    **dict.fromkeys(own_commands(), _answer_table),
    "compare": _compare,
    "simplify": _simplify,
    "label": _label,
    "choose": lambda session, summary: _verdict(summary),
    **dict.fromkeys(("list", "rename", "restore", "delete"), _runs),
    **dict.fromkeys(("report", "copy"), _says(lambda args, fields: f"Wrote {args.out}.")),
    "import": _says(lambda args, fields: f"Wrote {args.out}. Train it with: modelbuilder train {quoted(args.out)}"),
    "compact": _says(lambda args, fields: f"From {show_size(fields['bytes_before'])} to {show_size(fields['bytes'])}."),
    "relink": _says(lambda args, fields: f"The project now reads {args.data}."),
    "embed": _says(lambda args, fields: f"The project holds {'a' if fields['embedded'] else 'no'} copy of its data."),
}
