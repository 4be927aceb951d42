"""What lets a longer search keep paying."""

from types import SimpleNamespace

import pytest

from modelbuilder.engine import budget, selector
from tests.engine.tables import homes, plan, saved


@pytest.mark.parametrize(
    ("trials", "waited", "given", "reached"),
    [(12, 20, 30, True), (11, 20, 30, False), (12, 20, 600, False), (48, 20, 600, True), (48, 5, 600, False)],
)
def test_a_search_waits_longer_for_a_gain_when_it_was_given_more_time(monkeypatch, trials, waited, given, reached):
    clock = SimpleNamespace(time=lambda: 10)
    monkeypatch.setattr(budget, "time", clock)
    plateau = budget.PlateauDetector(1000, given, began=0)
    for _ in range(1 + trials):
        plateau.note(1.0)
    clock.time = lambda: 10 + waited
    assert plateau.reached() == reached


def test_one_trainers_many_models_do_not_crowd_anothers_out_of_the_blend(train, tmp_path, monkeypatch):
    monkeypatch.setattr(selector, "MAX_CANDIDATES", 2)
    _, record, _ = train(saved(tmp_path / "data.csv", homes(), training=plan(4)))
    ranked = [trial.trainer for trial in sorted(record.trials, key=lambda trial: trial.loss)]
    assert ranked[0] == ranked[1]
    assert {record.trial(member).trainer for member in record.model("blend").members} == {"sdca", "boosting"}
