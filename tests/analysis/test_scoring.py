import datetime

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from modelbuilder.data.reading.sources import grid, parquet
from modelbuilder.data.writers import excel
from modelbuilder.engine.stored_run import open_run
from modelbuilder.jobs import projects
from modelbuilder.jobs.scoring import score_file
from modelbuilder.project.source import Source
from modelbuilder.project.store import ProjectStore
from modelbuilder.runtime import csv_reader, graph_runner
from modelbuilder.runtime.graph_runner import GraphRunner
from modelbuilder.runtime.row_predictor import RowPredictor
from modelbuilder.tasks.table import labelled
from modelbuilder.worker.job import Cancelled
from tests.analysis.trained import customers, homes, tickets
from tests.cli.command import read_table, write_table
from tests.support import found, refused

RISKY = [["=1+1", "-12.5", "plan", "tenure", "noise", "prediction"]] + [
    [note, "007", "monthly", "12", "-0.5", "old"] for note in ("=SUM(A1)", "@cmd", "-3.5", "-2+3", "<r>x</r>")
]


@pytest.fixture
def score(job, tmp_path):
    def run(path, rows, out="out.csv", delimiter=",", **options):
        source = (
            rows if isinstance(rows, Source) else Source(path=str(write_table(tmp_path / "new.csv", rows, delimiter)))
        )
        return score_file(job, path, source, tmp_path / out, **options)

    return run


def codes(job):
    return [each.code for each in job.diagnostics]


def test_columns_match_by_name_and_every_row_gets_an_answer(score, project, tmp_path):
    path, rows = project("homes"), homes(50, seed=5)
    score(path, rows, delimiter=";")
    swapped = [row[3::-1] for row in rows]
    answer = score(path, [*swapped[:10], ["", "", "", ""], *swapped[10:]], "swapped.csv", ";")
    one, two = read_table(tmp_path / "out.csv"), read_table(tmp_path / "swapped.csv")
    assert list(one[0]) == [*rows[0], "prediction", "lower", "upper"] and one[0]["area"] == rows[1][1]
    assert answer.rows == len(two) == 51 and answer.labelled is None
    assert [float(row["prediction"]) for row in two[:9] + two[10:]] == pytest.approx(
        [float(r["prediction"]) for r in one]
    )
    assert all(float(row["lower"]) < float(row["prediction"]) < float(row["upper"]) for row in two)


def test_formulas_stay_text_and_negative_numbers_stay_numbers(score, project, tmp_path):
    path = project("customers")
    score(path, RISKY, options={"probabilities": True})
    rows = read_table(tmp_path / "out.csv")
    assert list(rows[0])[5:] == ["prediction (input)", "prediction", "confidence", "probability:no", "probability:yes"]
    assert [row["'=1+1"] for row in rows[:4]] == ["'=SUM(A1)", "'@cmd", "-3.5", "'-2+3"]
    score(path, RISKY, "out.xlsx")
    cells = list(openpyxl.load_workbook(tmp_path / "out.xlsx").active.iter_rows())
    assert not [cell for row in cells for cell in row if cell.data_type == "f"]
    assert [row[0].value for row in cells[:5]] == ["=1+1", "=SUM(A1)", "@cmd", -3.5, "-2+3"]
    assert cells[5][0].value == "<r>x</r>"
    assert [cell.value for cell in cells[1][1:5]] == ["007", "monthly", 12, -0.5]
    assert cells[1][7].value == pytest.approx(float(rows[0]["confidence"]))


def test_parquet_keeps_its_types(score, project, tmp_path):
    table = pa.table(
        {"city": ["Orléans", None], "area": [80.125, None], "noise": [0, 1], "sold": [datetime.date(2024, 3, 15)] * 2}
    )
    pq.write_table(table, tmp_path / "new.parquet")
    path, source = project("homes"), Source(path=str(tmp_path / "new.parquet"))
    score(path, source, "out.parquet")
    scored = pq.read_table(tmp_path / "out.parquet")
    assert scored.select(table.column_names) == table
    assert scored["prediction"][0].as_py() == pytest.approx(1700 + 20 * 80, rel=0.05)
    score(path, source)
    assert [(row["area"], row["sold"]) for row in read_table(tmp_path / "out.csv")] == [
        ("80.125", "2024-03-15"),
        ("", "2024-03-15"),
    ]


def test_labels_give_a_score_that_follows_the_threshold(score, project, job, tmp_path):
    path, rows = project("customers"), customers(400, seed=7)
    rows[5][-1], rows[6][-1] = "maybe", ""
    projects.choose(job, path, threshold=0.1)
    result = score(path, rows).labelled
    known = [row for row in read_table(tmp_path / "out.csv") if row["churn"] in ("yes", "no", "maybe")]
    assert result.rows == 399
    assert result.score == pytest.approx(sum(row["churn"] == row["prediction"] for row in known) / 399)
    assert found(job.diagnostics, "label-unknown").rows == [6]


def test_a_long_file_is_streamed_and_scored_on_a_sample(score, project, events, monkeypatch, tmp_path):
    monkeypatch.setattr(labelled, "MAX_ROWS", 5000)
    rows = customers(70_000, seed=8)
    answer = score(project("customers"), rows)
    scored = read_table(tmp_path / "out.csv")
    assert [row["noise"] for row in scored] == [str(row[2]) for row in rows[1:]]
    assert 2000 < answer.labelled.rows <= 5000 and "a sample" in answer.labelled.words
    exact = sum(row["churn"] == row["prediction"] for row in scored) / len(scored)
    assert answer.labelled.score == pytest.approx(exact, abs=0.02)
    fractions = [event["fraction"] for event in events if event.get("activity") == "Predicting"]
    assert fractions == sorted(fractions) and fractions[0] < 0.5


@pytest.mark.parametrize(("table", "delimiter"), [(homes, ";"), (customers, ","), (tickets, ",")])
def test_like_data_raises_no_alarm(score, project, job, table, delimiter):
    path = project(table.__name__)
    for seed, count in enumerate((5, 25, 60, 1000), 20):
        score(path, table(count, seed), delimiter=delimiter, force=True)
    assert [each.message for each in job.diagnostics if each.code == "data-drifted"] == []


@pytest.mark.parametrize(
    ("table", "place", "change", "words"),
    [
        (customers, 0, lambda months: months * 30, "outside the training range"),
        (customers, 0, lambda months: months // 3 + 1, "its values are lower"),
        (customers, 1, lambda plan: plan.replace("yearly", "annual"), "of its values are new"),
        (customers, 2, lambda noise: "" if noise > 0 else noise, "blank, against 0%"),
        (tickets, 0, lambda text: text[::-1], "its words are different"),
    ],
)
def test_unlike_data_is_named(score, project, job, table, place, change, words):
    rows = table(200, seed=11)
    for row in rows[1:]:
        row[place] = change(row[place])
    score(project(table.__name__), rows)
    warning = found(job.diagnostics, "data-drifted")
    assert (warning.column, warning.count) == (rows[0][place], 1) and words in warning.message


def test_a_refused_or_stopped_job_leaves_everything_as_it_was(score, project, job, tmp_path, monkeypatch):
    path, rows, out = project("customers"), customers(30), tmp_path / "out.csv"
    out.write_text("mine", encoding="utf-8")
    with refused("output-exists"):
        score(path, rows)
    with refused("column-not-found"):
        score(path, [row[1:] for row in rows], force=True)
    for name in ("new.csv", "customers/p.mbproj", "customers/data.csv", "out.json"):
        with refused("output-unsuitable"):
            score(path, rows, name, force=True)
    with refused("write-failed"):
        score(path, rows, "no folder/out.csv")
    monkeypatch.setattr(job, "stop_requested", lambda: True)
    for name in ("out.csv", "out.xlsx", "out.parquet"):
        with pytest.raises(Cancelled):
            score(path, rows, name, force=True)
    assert out.read_text(encoding="utf-8") == "mine"
    assert sorted(each.name for each in tmp_path.iterdir() if each.is_file()) == ["new.csv", "out.csv"]


def test_what_excel_cannot_hold_is_continued_or_named(score, project, job, tmp_path, monkeypatch):
    monkeypatch.setattr(excel, "SHEET_ROWS", 21)
    path, rows = project("tickets"), tickets(30)
    rows[1][0] *= 1000
    score(path, rows, "out.xlsx")
    assert [sheet.max_row for sheet in openpyxl.load_workbook(tmp_path / "out.xlsx")] == [21, 11]
    assert found(job.diagnostics, "excel-limit") and codes(job).count("excel-limit") == 2
    monkeypatch.setattr(excel, "SHEET_COLUMNS", 10)
    with refused("output-unsuitable"):
        score(path, rows, "wide.xlsx", options={"probabilities": True})


def test_a_slipped_row_keeps_its_cells_and_has_blank_outputs(score, project, job, tmp_path):
    path, rows = project("customers"), customers(12, seed=9)
    rows[2] = ["1", "2", "monthly", "0", "5", "yes"]
    answer = score(path, rows, preview=True)
    assert (answer.rows, answer.unscored, answer.labelled.rows) == (12, 1, 11)
    assert (found(job.diagnostics, "row-ragged").rows, answer.preview.rows[1][:2]) == ([3], ["", ""])
    score(path, rows, "out.parquet")
    score(path, rows, "out.xlsx")
    header, *in_excel = openpyxl.load_workbook(tmp_path / "out.xlsx").active.values
    assert (header[4], header[-2:]) == ("prediction", ("extra cell 1", "extra cell 2"))
    for table, blank in (
        ([list(row.values()) for row in read_table(tmp_path / "out.csv")], ""),
        ([list(row.values()) for row in pq.read_table(tmp_path / "out.parquet").to_pylist()], None),
        (in_excel, None),
    ):
        assert [str(cell) for cell in (*table[1][:4], *table[1][-2:])] == rows[2]
        assert set(table[1][4:-2]) == {blank} and table[0][4] in ("yes", "no")


def test_a_parquet_file_that_is_rewritten_gives_no_result(score, project, job, tmp_path, monkeypatch):
    data, (names, *rows) = tmp_path / "new.parquet", customers(30_000)
    table = pa.table(list(zip(*rows, strict=True)), names=names)
    pq.write_table(table, data, row_group_size=5_000)
    monkeypatch.setattr(job, "progress", lambda fraction, _: fraction and pq.write_table(table[:9], data))
    with refused("file-changing"):
        score(project("customers"), Source(path=str(data)), "out.parquet")
    assert not (tmp_path / "out.parquet").exists()


@pytest.mark.parametrize("ending", ["csv", "parquet"])
def test_long_texts_are_scored_a_few_at_a_time_with_the_same_result(score, project, tmp_path, monkeypatch, ending):
    path, (names, *rows) = project("tickets"), tickets(40)
    rows = [[f"{text} " * (1 + number % 20), topic] for number, (text, topic) in enumerate(rows)]
    pq.write_table(pa.table(list(zip(*rows, strict=True)), names=names), tmp_path / "new.parquet")
    data = write_table(tmp_path / "new.csv", [names, *rows])
    score(path, Source(path=str(data)), "whole.csv")
    tokenized, read = [], []
    encode, run = GraphRunner._encode, GraphRunner.run

    def noted_encode(self, graph_input, columns):
        tokenized.append(sum(map(len, columns[0])))
        return encode(self, graph_input, columns)

    def noted_run(self, values, *others):
        read.append(sum(map(len, values["message"])))
        return run(self, values, *others)

    monkeypatch.setattr(GraphRunner, "_encode", noted_encode)
    monkeypatch.setattr(GraphRunner, "run", noted_run)
    monkeypatch.setattr(graph_runner, "_CHARACTERS_IN_BATCH", 2_000)
    monkeypatch.setattr(csv_reader, "_CHARACTERS_IN_BATCH", 5_000)
    monkeypatch.setattr(grid, "_BATCH_BYTES", 5_000)
    monkeypatch.setattr(parquet, "_BATCH_BYTES", 5_000)
    score(path, Source(path=str(data.with_suffix(f".{ending}"))))
    with ProjectStore.open(path) as stored:
        RowPredictor(open_run(stored).bundle()).score_file(data, tmp_path / "exported.csv")
    assert max(tokenized) <= 2_000 and max(read) < 10_000 < sum(len(text) for text, _ in rows)
    whole = read_table(tmp_path / "whole.csv")
    assert read_table(tmp_path / "out.csv") == read_table(tmp_path / "exported.csv") == whole
