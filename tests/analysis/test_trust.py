import pytest

from modelbuilder.diagnostics.catalogue.checks import LEAK_LEFT_OUT
from modelbuilder.diagnostics.catalogue.training import NO_BETTER_THAN_GUESSING, ROWS_SAMPLED
from modelbuilder.jobs import analysis, export, projects, report
from modelbuilder.project.dependence import Dependence, Suspect
from modelbuilder.project.learning_curve import CurvePoint, LearningCurve
from modelbuilder.project.store import ProjectStore
from modelbuilder.project.trust import trust_lines


@pytest.fixture
def run(project):
    with ProjectStore.open(project("customers")) as store:
        return store.run()


def lines(run, topic, **changes):
    changed = run.model_copy(update=changes)
    return [(line.text, line.caution) for line in trust_lines(changed, changed.model()) if line.topic == topic]


def curve(*losses):
    points = [CurvePoint(rows=100 << i, score=loss, interval=(0, 2), loss=loss) for i, loss in enumerate(losses)]
    return LearningCurve(metric="log-loss", points=points)


def test_the_same_lines_are_in_the_view_the_json_the_report_and_the_card(job, project, tmp_path):
    path = project("homes")
    shown = analysis.view(job, path, "summary").lines
    assert {"Expect", "Tested on", "More rows"} <= {line.topic for line in shown}
    assert projects.show(job, path).trust == shown
    report.write(job, path, tmp_path / "report.html")
    export.write(job, path, "onnx", tmp_path / "onnx")
    card = (tmp_path / "onnx" / "MODEL_CARD.md").read_text(encoding="utf-8").replace("\\", "")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert all(line.text in card and line.text in page for line in shown)


def test_the_curve_repeats_a_first_trial_on_fewer_rows_and_adds_no_trial(job, project):
    summary = projects.show(job, project("tickets"))
    points = summary.learning_curve.points
    assert [point.rows for point in points] == [60, 120, 240, 480] and len(summary.trials) == 2
    assert points[-1].score == pytest.approx(summary.trials[0].score, abs=0.02)
    assert points[0].loss > 2 * points[-1].loss and summary.learning_curve.still_rising


def test_more_rows_add_little_where_the_rest_is_noise(run):
    assert lines(run, "More rows")[0][0].startswith("They would add little")


@pytest.mark.parametrize(
    ("losses", "rising"), [((1, 0.9, 0.82), True), ((1, 0.99, 0.985), False), ((1, 0.7, 0.7), False)]
)
def test_a_curve_is_rising_only_if_it_still_gains_at_its_end(losses, rising):
    assert curve(*losses).still_rising is rising


@pytest.mark.parametrize(("first", "verdict"), [(2, "They would probably help."), (0.5, "They may help a little.")])
def test_the_verdict_promises_no_more_than_the_chart_shows(run, first, verdict):
    assert lines(run, "More rows", learning_curve=curve(first, 1, 0.9, 0.8))[0][0].startswith(verdict)


def test_a_sampled_run_needs_time_before_rows(run):
    sampled = [ROWS_SAMPLED(count=10, total=100)]
    assert "longer" in lines(run, "More rows", findings=sampled, learning_curve=curve(1, 0.9, 0.8))[0][0]


@pytest.mark.parametrize(("cautious", "holds_for"), [(True, 'with a new "key"'), (False, '"key" it has seen before')])
def test_the_score_holds_for_the_rows_that_the_split_stood_for(run, cautious, holds_for):
    scores = {"measure": "accuracy", "random_score": 0.99, "cautious_score": 0.56}
    found = [Dependence(kind="groups", column="key", units=250, cautious=cautious, **scores)]
    assert holds_for in lines(run, "Expect", dependence=found)[0][0]
    ((text, caution),) = lines(run, "Found", dependence=found)
    assert "99% on known ones, and 56% on new ones" in text and caution is not cautious


def test_only_what_was_measured_is_called_clean(run):
    assert not lines(run, "Checked", cleared=[], dependence=[])
    ((text, _),) = lines(run, "Checked", cleared=[Suspect(kind="twins")], dependence=[])
    assert "repeated" in text and "time" not in text


def test_a_leak_in_use_and_a_model_that_guesses_call_for_caution(run):
    leaks = [LEAK_LEFT_OUT(**LEAK_LEFT_OUT.example | {"column": name}) for name in ("tenure", "refund")]
    (in_use, caution), (left_out, no_caution) = lines(run, "Found", findings=leaks)
    assert '"tenure" may give' in in_use and caution and '"refund" gave' in left_out and not no_caution
    tagged = [run.columns[0] | {"tags": ["[left]"]}]
    assert lines(run, "Found", findings=leaks[:1], columns=tagged) == [
        ('Tags in "tenure" gave the answer away, and played no part.', False)
    ]
    assert lines(run, "Expect", findings=[NO_BETTER_THAN_GUESSING()])[0][1] and not lines(run, "Expect")[0][1]
