"""The user hears of what is pooled or withheld, from the jobs that every front end runs."""

import shutil

from modelbuilder.project.settings import Settings
from modelbuilder.worker.client import Worker
from tests.privacy.planted import planted_settings
from tests.privacy.test_marks import FORMAT_1
from tests.support import found


def test_checking_and_exporting_say_what_is_left_unnamed(tmp_path):
    settings = Settings.model_validate(planted_settings(tmp_path, "regression"))
    project = shutil.copy(FORMAT_1, tmp_path / "p.mbproj")
    with Worker() as worker:
        checked = worker.run("data.check", settings=settings)
        exported = worker.run("export.write", project=project, format="python", out=tmp_path / "out")
    assert found(checked["diagnostics"], "column-personal").column == "reply to"
    assert exported["result"]["verification"]["source"] == "data"
    assert found(exported["diagnostics"], "values-withheld").severity == "warning"
