import random

import pytest

import modelbuilder
from modelbuilder.jobs import analysis, labelling, projects
from tests.cli.command import read_table
from tests.support import found, refused

WRONG = (5, 40, 77, 130, 210, 288, 333, 390)


def test_every_row_is_doubted_and_each_doubt_can_be_settled(desk):
    rng, other = random.Random(0), {"low": "high", "high": "low"}
    truth = ["low", "high"] * 200
    rows = [
        {
            "size": rng.gauss(10 * (kind == "high"), 1),
            "noise": rng.random(),
            "topic": other[kind] if at + 2 in WRONG else kind,
        }
        for at, kind in enumerate(truth)
    ]
    desk.write(rows)
    test = desk.write([row | {"size": row["size"] + 0.01} for row in rows[:50]], desk.folder / "test.csv")
    options = {"trainers": "sdca", "max_trials": 1, "validation": "holdout", "rename_class": {"high": "tall"}}
    project = modelbuilder.train(desk.data, "topic", out=desk.project, test=test, **options)
    assert project.model.test_score == pytest.approx(48 / 50)

    view = analysis.view(desk.job, desk.project, "mislabelled")
    assert view.words.startswith("8 of 400 rows")
    assert sorted(row[0] for row in view.table.rows) == list(WRONG)

    labelling.write_doubtful(desk.job, desk.project, desk.folder / "doubts.csv")
    accepted, kept, changed, *rest = read_table(desk.folder / "doubts.csv")
    answers = accepted["suggestion"], kept["doubtful label"], "middle"
    desk.apply([line | {"topic": label} for line, label in zip((accepted, kept, changed), answers, strict=True)])
    assert found(desk.heard, "labels-accepted").count == 1
    assert [desk.labels[int(line["row"]) - 2] for line in (accepted, kept, changed)] == list(answers)

    # The run still shows its rows as it had them, and going back to it loses no label.
    projects.restore_run(desk.job, desk.project, 1)
    view = analysis.view(desk.job, desk.project, "mislabelled")
    assert [row[0] for row in view.table.rows] == [int(line["row"]) for line in rest]
    assert "3 rows that you have kept or changed" in view.note
    assert len(project.save(desk.folder / "copy.mbproj").settings.labels[0].labels) == 3

    desk.write(rows[::-1])
    with refused("data-changed"):
        labelling.write_doubtful(desk.job, desk.project, desk.folder / "again.csv")
