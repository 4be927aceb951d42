"""Each command's answer, for people. Everything printed is `Text`, so that no name or cell is ever taken as markup."""

import sys
from argparse import Namespace
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from rich import box
from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

from modelbuilder.api.options import options_for
from modelbuilder.cli.commands import quoted
from modelbuilder.diagnostics import Diagnostic
from modelbuilder.diagnostics.render import heading, printable, remarks
from modelbuilder.presentation.wording import show_size
from modelbuilder.project.settings import Settings
from modelbuilder.scenarios.registry import METRICS, SCENARIOS

Answer = dict[str, Any]
Blocks = Iterator[RenderableType]

_COLOURS = {"error": "bold red", "warning": "bold yellow", "note": "bold cyan"}
_FORMAT_SHOWN = ("sheet", "table", "encoding", "delimiter", "decimal", "date_order", "header_row")
_LISTED = 6
_PIPED_WIDTH = 160


class _Console(Console):
    def __init__(self, stderr: bool = False) -> None:
        super().__init__(stderr=stderr, markup=False, emoji=False, highlight=False)
        if not self.is_terminal:
            self.width = _PIPED_WIDTH

    def on_broken_pipe(self) -> None:
        raise BrokenPipeError

    def block(self, block: RenderableType) -> None:
        """Long lines are left to the terminal, so that a path or a command can be copied or searched for."""
        self.print(block, soft_wrap=isinstance(block, Text))


def show_answer(args: Namespace, answer: Answer) -> None:
    """Findings come first, so that the result is what stays on the screen. Errors come last, on stderr."""
    diagnostics = [Diagnostic.model_validate(each) for each in answer["diagnostics"]]
    blocks: list[RenderableType] = [_diagnostic(each) for each in diagnostics if each.severity != "error"]
    if answer["ok"] or answer.keys() - {"ok", "diagnostics"}:
        blocks += _VIEWS[args.command](args, answer)
    errors = [_diagnostic(each) for each in diagnostics if each.severity == "error"]
    for console, shown in ((_Console(), blocks), (_Console(stderr=True), errors)):
        for position, block in enumerate(shown):
            if position or (shown is errors and blocks) or sys.stderr.isatty():
                console.line()
            console.block(block)


def _text(value: object, style: str = "") -> Text:
    return Text(printable(value), style)


def _lines(*lines: Text | str) -> Text:
    return Text("\n").join(_text(line) if isinstance(line, str) else line for line in lines)


def _facts(facts: Iterable[tuple[str, object]]) -> Text:
    shown = [(name, value) for name, value in facts if value]
    width = max(len(name) for name, _ in shown)
    return _lines(*(Text.assemble((f"{name:<{width}}  ", "dim"), _text(value)) for name, value in shown))


def _table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> Table:
    """A header that starts with ">" is of a column of numbers."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, header_style="bold")
    for header in headers:
        table.add_column(Text(header.lstrip(">")), justify="right" if header[:1] == ">" else "left", overflow="fold")
    for row in rows:
        table.add_row(*(cell if isinstance(cell, Text) else _text("" if cell is None else cell) for cell in row))
    return table


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _some(values: Sequence[str], total: int | None = None) -> str:
    more = (total or len(values)) - len(values[:_LISTED])
    listed = ", ".join(value if len(value) <= 24 else f"{value[:23]}…" for value in values[:_LISTED])
    return listed + (f" and {more:,} more" if more > 0 else "")


def _diagnostic(diagnostic: Diagnostic) -> Text:
    lines = remarks(diagnostic)
    for fix in diagnostic.fixes:
        if options := options_for(fix.patch or {}):
            lines.append(("try", f"{' '.join(_option(*each) for each in options)}  ({fix.label})"))
    first = Text.assemble((heading(diagnostic), _COLOURS[diagnostic.severity]), ": ", _text(diagnostic.message))
    return _lines(first, *(Text.assemble((f"  {label}: ", "dim"), _text(text)) for label, text in lines))


def _option(name: str, value: object) -> str:
    flag = f"--{'no-' if value is False else ''}{name.replace('_', '-')}"
    return (
        flag if isinstance(value, bool) else f"{flag} {quoted(','.join(value) if isinstance(value, list) else value)}"
    )


def _inspect(args: Namespace, answer: Answer) -> Blocks:
    form = answer["format"]
    reading = [f"{name.replace('_', ' ')} {form[name]!r}" for name in _FORMAT_SHOWN if form.get(name) is not None]
    size = f"{_count(answer['rows'], 'row')}, {_count(len(answer['columns']), 'column')}"
    yield _lines(_text(size, "bold"), _text(", ".join(reading), "dim"))
    rows = (
        (each["name"], each["kind"], f"{each['missing']:,}", f"{each['distinct']:,}", _values(each))
        for each in answer["columns"]
    )
    if answer["columns"]:
        yield _table(("Column", "Kind", ">Missing", ">Distinct", "Values"), rows)


def _values(column: Answer) -> str:
    if column.get("mean") is not None:
        return "{min:.10g} to {max:.10g}, mean {mean:.6g}".format(**column)
    if column.get("min") is not None:
        return "{min} to {max}".format(**column)
    return _some(column["top"], column["distinct"]) if column.get("top") else ""


def _task(answer: Answer, label: str) -> list[tuple[str, object]]:
    return [
        ("Scenario", f"{SCENARIOS[answer['scenario']].title} ({answer['scenario']})"),
        ("Label", label),
        ("Classes", _some(answer.get("classes") or [])),
        ("Rows used", f"{answer['rows_used']:,}"),
    ]


def _check(args: Namespace, answer: Answer) -> Blocks:
    yield _facts(_task(answer, args.label))
    warnings = sum(each["severity"] == "warning" for each in answer["diagnostics"])
    yield _text(f"Ready to train, with {_count(warnings, 'warning')}." if warnings else "Ready to train.", "bold green")


def _verdict(answer: Answer) -> Text:
    model, metric = answer["model"], METRICS[answer["metric"]]
    low, high = map(metric.show, model["interval"])
    trials = answer["trials"]
    failed = sum(trial["status"] == "failed" for trial in trials)
    facts = [
        ("Model", f"{model['name']}, of {answer['run_name']}"),
        ("Score", f"{metric.name} {metric.show(model['score'])} (likely between {low} and {high})"),
        ("On test rows", model.get("test_score") is not None and metric.show(model["test_score"])),
        ("Validation", answer["validation"]),
        ("Of interest", answer.get("positive")),
        ("Threshold", "threshold" in answer and '{threshold} for "{threshold_class}"'.format(**answer)),
        *_task(answer, answer["label"]),
        ("Trials", f"{len(trials):,}" + (f", of which {failed:,} failed" if failed else "")),
    ]
    return _lines(_text(metric.in_words(model["score"], model["baseline"]), "bold"), "", _facts(facts))


def _leaders(answer: Answer) -> Table:
    metric = METRICS[answer["metric"]]
    rows = (
        (
            f"{'*' if each['id'] == answer['model']['id'] else ' '} {each['id']}",
            each["name"],
            metric.show(each["score"]),
        )
        for each in answer["models"][:_LISTED]
    )
    return _table(("  Model", "", f">{metric.title}"), rows)


def _train(args: Namespace, answer: Answer) -> Blocks:
    project = quoted(args.out or args.data)
    if answer["model"]:
        yield _leaders(answer)
        yield _verdict(answer)
    yield _lines(
        _text(f"Saved in {project}. Next:", "bold green"),
        f"  modelbuilder predict {project} NEW-DATA --out predictions.csv",
        f"  modelbuilder report {project} --out report.html",
    )


def _show(args: Namespace, answer: Answer) -> Blocks:
    source = answer["settings"]["source"] or {}
    data = source.get("path") or source.get("database") or "none yet"
    yield _facts([("Project", answer["project"]), ("Data", data), ("Settings", _settings(answer["settings"]))])
    yield from _runs(args, answer)
    if answer["model"]:
        yield _leaders(answer)
        yield _verdict(answer)


def _settings(settings: Answer) -> str:
    """As the options that would make them."""
    unnamed: Answer = {"source": {"path", "database"}, "sources": True}
    chosen = Settings.model_validate(settings).model_dump(exclude_defaults=True, exclude=unnamed)
    return " ".join(_option(*each) for each in options_for(chosen))


def _runs(args: Namespace, answer: Answer) -> Blocks:
    def cells(run: Answer) -> Sequence[object]:
        score = None if run["score"] is None else f"{run['metric']} {METRICS[run['metric']].show(run['score'])}"
        number = f"{'* ' if run['id'] == answer.get('run') else ''}{run['id']}"
        status = "unfinished" if run["status"] == "running" else run["status"]
        return number, run["name"], run["started"][:16].replace("T", " "), status, f"{run['seconds']:.0f}", score

    if answer["runs"]:
        yield _table((">Run", "Name", "Started (UTC)", "Status", ">Seconds", "Score"), map(cells, answer["runs"]))
    else:
        yield _text(f"No runs yet. Start one with: modelbuilder train {quoted(args.project)}")


def _predict(args: Namespace, answer: Answer) -> Blocks:
    without = f" {_count(answer['unscored'], 'row')} got none." if answer["unscored"] else ""
    predictions = _count(answer["rows"] - answer["unscored"], "prediction")
    yield _text(f"Wrote {predictions} to {args.out}.{without}", "bold green")
    if answer["labelled"]:
        yield _text(answer["labelled"]["words"])


def _export(args: Namespace, answer: Answer) -> Blocks:
    yield _lines(_text(f"Wrote {args.out}:", "bold green"), *(f"  {name}" for name in answer["files"]))
    yield _text(answer["verification"]["summary"])


def _explain(args: Namespace, answer: Answer) -> Blocks:
    if "codes" in answer:
        yield _table(("Code", "Meaning"), ((each["code"], each["title"]) for each in answer["codes"]))
        return
    yield Text.assemble((answer["code"], _COLOURS[answer["severity"]]), ": ", (answer["title"], "bold"))
    yield Text(answer["explanation"])
    yield _text("For example:", "dim")
    yield from map(Text, answer["examples"])


def _doctor(args: Namespace, answer: Answer) -> Blocks:
    marks = {True: Text("ok", "green"), False: Text("FAILED", "bold red")}
    yield _table(("", "Check", ""), ((marks[each["ok"]], each["name"], each["detail"]) for each in answer["checks"]))


def _says(sentence: Callable[[Namespace, Answer], str]) -> Callable[[Namespace, Answer], Blocks]:
    return lambda args, answer: iter([_text(sentence(args, answer), "bold green")])


_VIEWS: dict[str, Callable[[Namespace, Answer], Blocks]] = {
    "inspect": _inspect,
    "check": _check,
    "train": _train,
    "show": _show,
    "predict": _predict,
    "export": _export,
    "explain": _explain,
    "doctor": _doctor,
    "choose": lambda args, answer: iter([_verdict(answer)]),
    **dict.fromkeys(("list", "rename", "restore", "delete"), _runs),
    **dict.fromkeys(("report", "copy"), _says(lambda args, answer: f"Wrote {args.out}.")),
    "import": _says(lambda args, answer: f"Wrote {args.out}. Train it with: modelbuilder train {quoted(args.out)}"),
    "compact": _says(lambda args, answer: f"From {show_size(answer['bytes_before'])} to {show_size(answer['bytes'])}."),
    "relink": _says(lambda args, answer: f"The project now reads {args.data}."),
    "embed": _says(lambda args, answer: f"The project holds {'a' if answer['embedded'] else 'no'} copy of its data."),
}
