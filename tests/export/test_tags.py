"""A tag that gave the label away has no effect on the score, in the app or in an export."""

import subprocess
import sys

import pandas as pd

import modelbuilder
from tests.cli.command import write_table
from tests.data.test_indirect_leaks import tickets


def test_a_wrong_tag_changes_no_prediction(tmp_path):
    write_table(tmp_path / "data.csv", tickets(lambda text, topic, i: f"[{topic}] {text}"))
    write_table(tmp_path / "new.csv", tickets(lambda text, topic, i: f"[keys] {text}", count=30))
    project = modelbuilder.train(
        tmp_path / "data.csv", "topic", out=tmp_path / "p.mbproj", trainers="sdca", max_trials=1
    )
    untagged = project.predict(pd.DataFrame({"message": [row[0] for row in tickets(count=30)[1:]]}))
    project.predict_file(tmp_path / "new.csv", tmp_path / "app.csv")
    folder = project.export(tmp_path / "package", "python")
    subprocess.run(
        [sys.executable, "predict.py", tmp_path / "new.csv", tmp_path / "export.csv"], cwd=folder, check=True
    )
    for name in ("app.csv", "export.csv"):
        scored = pd.read_csv(tmp_path / name)
        assert (scored["confidence"] - untagged["confidence"]).abs().max() < 1e-4
        assert list(scored["prediction"]) == list(untagged["prediction"])
    assert "pass the text without them" in (folder / "MODEL_CARD.md").read_text("utf-8")
