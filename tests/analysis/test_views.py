import re

import numpy as np
import openpyxl
import pytest
from sklearn import metrics

from modelbuilder.analysis.evaluated import open_evaluated
from modelbuilder.data.interpreting.dataset import load_dataset
from modelbuilder.jobs import analysis, projects
from modelbuilder.presentation.figures import RowSelection
from modelbuilder.presentation.views import View
from modelbuilder.project.source import Source
from modelbuilder.project.store import ProjectStore
from modelbuilder.scenarios.registry import SCENARIOS
from modelbuilder.targets.classes.confusion import per_class
from modelbuilder.tasks.table.views import importance
from modelbuilder.tasks.table.views.probing import FoldProbes
from modelbuilder.worker.job import Cancelled
from tests.analysis.trained import MISLABELLED_ROWS, TOPICS, customers, homes, keyword
from tests.cli.command import read_table, write_table
from tests.support import found, refused

NAMES = ("homes", "customers", "tickets")


def view(job, path, name, option=0):
    return analysis.view(job, path, name, option)


def rows_behind(job, path, selection):
    return analysis.rows(job, path, selection)


def count_behind(job, path, selection):
    return int(rows_behind(job, path, selection).note.split()[0].replace(",", ""))


def kinds_of(path):
    run = open_evaluated(path).record
    return SCENARIOS[run.scenario].views_for(run)


@pytest.mark.parametrize("name", NAMES)
def test_each_view_has_words_names_its_rows_and_leads_to_them(job, project, name):
    path = project(name)
    for kind in kinds_of(path):
        shown = view(job, path, kind.name)
        assert shown.words and "had not trained on it" in shown.note, kind.name
        assert shown.figures or shown.table or kind.savable
        assert View.model_validate_json(shown.model_dump_json()) == shown
        for figure in shown.figures:
            assert figure.x.title and figure.y.title
            marks = [s.selection(len(s.x) // 2) for s in figure.series if s.selections or s.positions]
            marks += [figure.matrix.selection(*figure.matrix.cells[0][:2])] if figure.matrix else []
            assert bool(marks) == kind.clickable, kind.name
            assert all(count_behind(job, path, mark) for mark in marks), kind.name


@pytest.mark.parametrize("name", NAMES)
def test_quick_views_outlive_the_data_and_slow_ones_say_what_they_lack(job, project, name):
    path = project(name)
    (path.parent / "data.csv").unlink()
    for kind in kinds_of(path):
        if kind.slow:
            with refused("data-missing"):
                view(job, path, kind.name)
        else:
            assert view(job, path, kind.name).words
    behind = rows_behind(job, path, RowSelection(title="One", position=0))
    assert found(behind.diagnostics, "data-missing") and behind.table.rows[0][0] == 2


def test_views_take_no_rows_from_a_file_whose_table_is_found_elsewhere(project):
    with ProjectStore.open(path := project("homes"), write=True) as store:
        run = store.runs()[0]
        run.settings = run.settings.patched({"source": {"header_rows": 2}})
        store.save_run(run)
    with refused("data-changed") as problem:
        open_evaluated(path).dataset()
    assert "is unchanged" in problem[0].message


def test_changed_data_lends_no_cells_to_old_predictions(job, project):
    path = project("homes")
    write_table(path.parent / "data.csv", homes(seed=9), ";")
    worst = view(job, path, "worst-rows")
    assert found(worst.diagnostics, "data-changed")
    assert [heading.title for heading in worst.table.headings] == ["Row", "Actual", "Predicted", "Error"]


def test_the_verdict_repeats_the_runs_score_and_explains_every_metric(job, project):
    path = project("homes")
    shown, model = view(job, path, "summary"), open_evaluated(path).model
    bars = shown.figures[0].series
    assert (bars[0].x[0], bars[1].x[0]) == pytest.approx((model.score, model.baseline))
    assert len(shown.table.rows) == 3 and all(row[-1].endswith(".") for row in shown.table.rows)


def test_the_noisy_segment_is_found_and_its_bar_leads_to_its_rows(job, project):
    path = project("homes")
    shown = view(job, path, "segments")
    assert shown.words.startswith("Errors are largest where city is Málaga")
    for option in range(len(shown.choice.options)):
        table = view(job, path, "segments", option).table
        assert [count_behind(job, path, each) for each in table.selections] == [row[1] for row in table.rows]
        assert sum(row[1] for row in table.rows) == 600


def test_each_bar_of_the_histogram_holds_the_rows_that_it_counts(job, project):
    path = project("homes")
    bars = view(job, path, "residuals").figures[0].series[0]
    assert [count_behind(job, path, each) for each in bars.selections] == bars.y and sum(bars.y) == 600


def test_worst_rows_carry_the_cells_of_their_own_line(job, project):
    table, lines = view(job, project("homes"), "worst-rows").table, homes()
    assert all(row[4:] == lines[row[0] - 1][:4] for row in table.rows)
    assert [abs(row[3]) for row in table.rows] == sorted((abs(row[3]) for row in table.rows), reverse=True)


def test_many_classes_show_the_most_mixed_up_and_offer_all(job, project):
    path = project("tickets")
    few, everything = view(job, path, "confusion"), view(job, path, "confusion", 1)
    assert set(few.table.rows[0][:2]) == {"topic00", "topic01"}
    assert len(few.figures[0].matrix.names) == 14
    matrix = everything.figures[0].matrix
    assert sorted(matrix.names) == TOPICS and sum(cell[2] for cell in matrix.cells) == 600
    assert abs(matrix.names.index("topic00") - matrix.names.index("topic01")) == 1
    assert all(count_behind(job, path, matrix.selection(a, p)) == count for a, p, count in matrix.cells)


def test_precision_recall_and_roc_agree_with_scikit_learn(job, project):
    path = project("customers")
    evaluated = open_evaluated(path)
    precision, recall, f1, _ = metrics.precision_recall_fscore_support(evaluated.labels, evaluated.predicted.argmax(1))
    ours = sorted(view(job, path, "per-class").table.rows)
    assert np.allclose([row[2:] for row in ours], np.column_stack([recall, precision, f1]))
    roc = view(job, path, "threshold").figures[0].series[0]
    assert np.trapezoid(roc.y, roc.x) == pytest.approx(
        metrics.roc_auc_score(evaluated.labels, evaluated.estimates), abs=0.005
    )


def test_classes_that_are_never_found_are_counted(project):
    evaluated = open_evaluated(project("tickets"))
    evaluated.held_out.predicted[:, 0] = 2
    largest = TOPICS[1 + np.bincount(evaluated.labels)[1:].argmax()]
    assert (
        per_class(evaluated, None).words == f'The model never finds 19 of the 20 classes. The largest is "{largest}".'
    )


def test_a_threshold_changes_the_views_as_its_slider_promised(job, project):
    path = project("customers")
    promised, before = view(job, path, "threshold").thresholds, view(job, path, "summary")
    projects.choose(job, path, threshold=0.1)
    cells = {cell[:2]: cell[2] for cell in view(job, path, "confusion").figures[0].matrix.cells}
    assert (cells[1, 1], cells[0, 1]) == (promised.found[10], promised.false_alarms[10])
    after = view(job, path, "summary")
    assert after.figures[0].series[0].x[0] == pytest.approx((cells[0, 0] + cells[1, 1]) / 600)
    assert after.words != before.words and '"yes" from 10% up' in after.note


def test_calibration_accounts_for_every_row(job, project):
    path = project("customers")
    table = view(job, path, "calibration").table
    assert [count_behind(job, path, each) for each in table.selections] == [row[1] for row in table.rows]
    assert sum(row[1] * row[3] for row in table.rows) == pytest.approx(open_evaluated(path).labels.sum())


def test_planted_wrong_labels_are_listed_and_saved(job, project, tmp_path):
    path = project("tickets")
    assert {row[0] for row in view(job, path, "mislabelled").table.rows[:3]} == set(MISLABELLED_ROWS)
    analysis.save_rows(job, path, "mislabelled", tmp_path / "doubts.csv")
    first = read_table(tmp_path / "doubts.csv")[0]
    assert int(first["Row"]) in MISLABELLED_ROWS and first["Actual"] == first["topic"] != first["Predicted"]


def test_importance_ranks_the_users_columns(job, project, events):
    rows = view(job, project("homes"), "importance").table.rows
    assert [(row[0], row[2]) for row in rows[:2]] == [("area", "Yes"), ("city", "Yes")]
    assert max(abs(row[1]) for row in rows[2:]) < 0.1
    assert any(event["type"] == "progress" and event["fraction"] is not None for event in events)


def test_when_time_runs_out_the_likeliest_columns_are_measured_and_the_rest_together(job, project, monkeypatch):
    monkeypatch.setattr(importance, "TIME_LIMIT", 1e-9)
    monkeypatch.setattr(importance, "MIN_COLUMNS", 1)
    shown = view(job, project("homes"), "importance")
    assert [row[0] for row in shown.table.rows] == ["area"]
    assert int(re.search(r"other 3 shuffled all together, .* by \+(\d+)%", shown.note)[1]) > 100  # The city is one.


@pytest.mark.parametrize(("name", "leading"), [("homes", ["area", "city"]), ("customers", ["tenure", "plan"])])
def test_a_few_held_out_rows_do_not_decide_which_columns_come_first(project, name, leading):
    evaluated = open_evaluated(project(name))
    evaluated.rows = evaluated.rows[:3]
    assert [column.name for column in evaluated.inputs_by_influence[:2]] == leading


def test_a_smaller_model_is_offered_only_if_it_is_about_as_good(job, project):
    path = project("homes")
    with ProjectStore.open(path, write=True) as store:
        run = store.run()
        best, worst = run.models[0], run.models[-1]
        twin = best.model_copy(update={"id": "twin", "size_bytes": 500})
        run.winner, best.size_bytes, worst.size_bytes = best.id, 1000, 1
        run.models = [best, worst]
        store.save_run(run)
        assert analysis.smallest(job, path).model is None
        run.models = [best, twin, worst]
        store.save_run(run)
    assert analysis.smallest(job, path).model == "twin"


def test_slow_views_use_models_that_never_saw_the_rows(job, project):
    evaluated = open_evaluated(project("homes"))
    folds = FoldProbes(job, evaluated)
    for probe in folds.probes(folds.positions):
        assert np.abs(probe.ask() - evaluated.predicted[probe.positions]).mean() < 0.3 * np.abs(evaluated.errors).mean()
        assert not np.allclose(probe.ask(), evaluated.graph().run(probe.values)["prediction"], rtol=1e-5)


def test_a_slow_view_can_be_stopped(job, project, monkeypatch):
    monkeypatch.setattr(job, "stop_requested", lambda: True)
    with pytest.raises(Cancelled):
        view(job, project("homes"), "importance")


def test_dependence_recovers_the_planted_slope_and_steps(job, project):
    path = project("homes")
    by_area = view(job, path, "dependence")
    assert by_area.choice.options[:2] == ["area", "city"]
    line = by_area.figures[0].series[0]
    assert np.polyfit(line.x, line.y, 1)[0] == pytest.approx(20, rel=0.1)
    by_city = dict(view(job, path, "dependence", 1).table.rows)
    assert by_city["Málaga"] - by_city["Orléans"] == pytest.approx(700, rel=0.15)
    assert view(job, path, "dependence", by_area.choice.options.index("sold")).figures[0].x.scale == "date"


def test_each_classes_keyword_is_its_most_telling_word(job, project):
    path = project("tickets")
    listed = {name: words.split(", ")[0] for name, words in view(job, path, "words").table.rows}
    assert listed == {name: keyword(index) for index, name in enumerate(TOPICS)}
    assert view(job, path, "words", 8).figures[0].y.labels[0] == keyword(7)


def test_models_are_timed_compared_and_chosen(job, project, events):
    path = project("homes")
    run = open_evaluated(path).record
    ids, best, worst = [model.id for model in run.models], run.models[0], run.models[-1]
    speeds = analysis.speeds(job, path, ids).speeds
    assert list(speeds) == ids == [event["model"] for event in events if event["type"] == "speed"]
    assert min(speeds.values()) > 0
    assert "could be chance" in analysis.compare(job, path, best.id, best.id).words
    assert " is worse than " in analysis.compare(job, path, worst.id, best.id).words
    projects.choose(job, path, model=worst.id)
    assert view(job, path, "summary").figures[0].series[0].x[0] == pytest.approx(worst.score)


def test_a_saved_list_keeps_a_workbooks_cells(job, project, tmp_path, monkeypatch):
    evaluated, book = open_evaluated(path := project("customers")), openpyxl.Workbook()
    for row in (rows := [[str(row[0]), *row[1:]] for row in customers()]):
        book.active.append(row)
    book.save(tmp_path / "data.xlsx")
    source = Source(path=str(tmp_path / "data.xlsx"))
    monkeypatch.setattr(evaluated, "source", source)
    monkeypatch.setattr(evaluated, "_dataset", load_dataset(source))
    monkeypatch.setattr(analysis, "open_evaluated", lambda *arguments: evaluated)
    analysis.save_rows(job, path, "mislabelled", tmp_path / "doubts.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "doubts.xlsx").active
    listed = list(sheet.values)[1:]
    assert len(listed) > 1 and [list(row[4:]) for row in listed] == [rows[row[0] - 1] for row in listed]
    assert sheet["D2"].number_format == "0.0%"
