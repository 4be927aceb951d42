import pytest

from modelbuilder.engine.trainer_state import TrainerState
from modelbuilder.trainers.contract import DataSummary, TrainerSpec

ROWS = 1_000_000


class HungrySpec(TrainerSpec):
    def propose(self, search):
        return None

    def memory_bytes(self, summary, settings, rows):
        return 10_000 * rows


@pytest.mark.parametrize("samples", [True, False])
def test_only_a_trainer_that_allows_it_gets_a_sample_when_time_or_memory_is_short(samples):
    spec = HungrySpec()
    spec.trains_on_samples = samples
    state = TrainerState(spec, DataSummary(rows=ROWS, folds=1, objective="other"), ROWS, named=True)
    for_time, for_memory = state.sample_rows(10.0), state.rows_that_fit({}, ROWS, 2**30)
    state.note_failure("out-of-memory", None, ROWS)
    assert [rows < ROWS for rows in (for_time, for_memory, state.sample_rows(None))] == [samples] * 3
