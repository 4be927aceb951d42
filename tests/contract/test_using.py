"""Every scenario's model predicts, is evaluated, and gives a report and exports."""

import html
import subprocess
import sys

import pandas as pd

import modelbuilder
from modelbuilder.engine.stored_run import open_run
from modelbuilder.export.formats import FORMATS
from modelbuilder.presentation.views import View
from modelbuilder.project.source import Source
from modelbuilder.project.store import ProjectStore
from modelbuilder.runtime.predictor import load_predictor
from modelbuilder.scenarios.registry import options_of, own_commands
from tests.cli import command
from tests.contract.using import assert_alike, codes, flags, read_scored, result_of, scored, without_the_app
from tests.support import found


def test_the_command_and_the_api_give_the_schemas_outputs(trained, worker, tmp_path):
    sample, out = trained.sample, tmp_path / "scored.csv"
    answer = command.run("predict", trained.project, sample.new_data, "--out", out, *flags(**sample.predict_options))
    with ProjectStore.open(trained.project) as store:
        predictor = load_predictor(open_run(store).bundle())
    rows, written = pd.DataFrame(sample.new_records or read_scored(sample.new_data)), read_scored(out)
    outputs = [name for output in predictor.schema.outputs for name in output.written_columns(every_column=True)]
    expected = (
        [*rows, *sample.row_outputs] if sample.row_outputs else [*(rows if predictor.row_for_row else ()), *outputs]
    )
    assert list(written) == expected and answer["rows"] == len(written) > 0

    frame = modelbuilder.load(trained.project).predict(rows, **sample.predict_options)
    if sample.new_records:  # They name their files in full, and a folder's files are named from the folder.
        frame = frame.replace({str(path): path.name for path in sample.new_data.iterdir()})
    assert_alike(frame.fillna(float("nan")), written)
    assert scored(worker, trained.project, sample, tmp_path).equals(written) == (not sample.predict_options)


def test_predicting_refuses_the_options_of_others_and_data_of_no_use(scenario, trained, worker, tmp_path):
    args = {"project": trained.project, "out": tmp_path / "scored.csv"}
    for name in options_of("predict", for_job=True):
        if not scenario.takes(name) and name not in scenario.ignores:
            source = Source(path=str(trained.sample.new_data))
            final = worker.run("scoring.score_file", source=source, options={name: 1}, **args)
            assert name.replace("_", "-") in found(final["diagnostics"], "setting-invalid").message
    (tmp_path / "empty").mkdir()
    for path in (command.write_table(tmp_path / "other.csv", [["nothing", "useful"], [1, 2]]), tmp_path / "empty"):
        final = worker.run("scoring.score_file", source=Source(path=str(path)), **args)
        assert not final["ok"] and "internal-error" not in codes(final) and not args["out"].exists()


def test_only_its_own_command_answers(scenario, trained, worker, tmp_path):
    for name, own in own_commands().items():
        args = {"project": trained.project, "command": name, "out": tmp_path / f"{name}.csv"}
        tables = {own.tables[0].name: Source(path=str(trained.sample.new_data))}
        final = worker.run("answering.write", tables=tables, **args)
        if own is scenario.command and own.beside_predict:
            assert final["result"]["rows"] == len(read_scored(args["out"]))
        elif own is scenario.command:
            predicted = scored(worker, trained.project, trained.sample, tmp_path)
            assert read_scored(args["out"]).equals(predicted) == (not trained.sample.row_outputs)
        else:
            assert (
                f'Use "{scenario.command.name if scenario.command else "predict"}"'
                in found(final["diagnostics"], "other-command").help
            )


def view(worker, project, job="view", **args):
    return View.model_validate(result_of(worker, f"analysis.{job}", project=project, **args))


def verdict_of(trained):
    run = modelbuilder.load(trained.project).runs[0]
    return run.model().in_words(run.declared_metric())


def first_marks(shown):
    """Yield what a click on the first mark of each of a view's parts selects."""
    for figure in shown.figures:
        yield from filter(None, (series.selection(0) for series in figure.series))
        if figure.matrix:
            yield figure.matrix.selection(*figure.matrix.cells[0][:2])
    yield from (shown.table.selections or [])[:1] if shown.table else ()


def test_the_summary_has_the_runs_score_and_every_metric(scenario, trained, worker):
    summary, model = view(worker, trained.project, name="summary"), trained.summary["model"]
    assert summary.words == verdict_of(trained)
    assert summary.figures[0].series[0].x == [model["score"]]
    assert [[row[0], row[-1]] for row in summary.table.rows] == [[m.title, m.explanation] for m in scenario.metrics]
    assert "nan" not in [cell for row in summary.table.rows for cell in row]


def test_every_view_and_the_rows_behind_it(scenario, trained, worker, tmp_path):
    kinds = [kind for kind in scenario.views_for(modelbuilder.load(trained.project).runs[0]) if kind.compute]
    assert kinds
    for kind in kinds:
        shown = view(worker, trained.project, name=kind.name)
        assert shown.words and (shown.figures or shown.table or shown.texts or kind.slow), kind.name
        for selection in first_marks(shown):
            behind = view(worker, trained.project, "rows", selection=selection)
            assert behind.table.rows and not behind.diagnostics, kind.name
        if kind.savable:
            out = tmp_path / f"{kind.name}.csv"
            saved = result_of(worker, "analysis.save_rows", project=trained.project, name=kind.name, out=out)
            assert saved["rows"] == len(read_scored(out))


def test_its_models_can_be_compared(trained, worker):
    first, *_, last = (model["id"] for model in trained.summary["models"])
    assert result_of(worker, "analysis.compare", project=trained.project, first=first, second=last)["words"]
    assert result_of(worker, "analysis.smallest", project=trained.project).keys() == {"model", "words"}
    speeds = result_of(worker, "analysis.speeds", project=trained.project, models=[first])["speeds"]
    assert all(speed > 0 for speed in speeds.values())


def test_the_report_has_the_verdict_and_every_view(scenario, trained, worker, tmp_path):
    result_of(worker, "report.write", project=trained.project, out=tmp_path / "report.html")
    page = html.unescape((tmp_path / "report.html").read_text(encoding="utf-8"))
    assert verdict_of(trained) in page and "<h1></h1>" not in page
    for kind in scenario.views_for(run := modelbuilder.load(trained.project).runs[0]):
        assert (f"<h2>{kind.title}</h2>" in page) == kind.reported(run)


def test_each_format_is_verified_or_refused(scenario, trained, worker, tmp_path):
    offered = [each.name for each in scenario.export_formats]
    whole = [each.name for each in scenario.export_formats if not each.in_formulas]  # These take any model.
    answers = [command.run("export", trained.project, "--out", tmp_path / offered[0])]
    for name in whole[1:]:
        answers.append(result_of(worker, "export.write", project=trained.project, format=name, out=tmp_path / name))
    for name, answer in zip(whole, answers, strict=True):
        assert (answer["format"], answer["verification"]["source"]) == (name, "data")
        card = (tmp_path / name / "MODEL_CARD.md").read_text(encoding="utf-8")
        assert verdict_of(trained) in card
        assert 'predicts ""' not in card + (tmp_path / name / "README.md").read_text(encoding="utf-8")
    for name in {*FORMATS, "excel", "sql"}.difference(offered):
        final = worker.run("export.write", project=trained.project, format=name, out=tmp_path / name)
        assert ", ".join(offered) in found(final["diagnostics"], "setting-invalid").help
        assert not (tmp_path / name).exists()

    sample, out = trained.sample, tmp_path / "scored.csv"
    words = [sys.executable, "predict.py", sample.new_data, out, *flags(**sample.predict_options)]
    subprocess.run(list(map(str, words)), cwd=tmp_path / "python", env=without_the_app(), check=True)
    if sample.row_outputs:
        own, in_app = scenario.command, tmp_path / "answer.csv"
        tables = {own.tables[0].name: Source(path=str(sample.new_data))}
        result_of(worker, "answering.write", project=trained.project, command=own.name, tables=tables, out=in_app)
        expected = read_scored(in_app)
    else:
        expected = scored(worker, trained.project, sample, tmp_path, **sample.predict_options)
    assert_alike(read_scored(out), expected)
