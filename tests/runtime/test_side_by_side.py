"""An encoder's batches: how they are made, and how they are run."""

import threading
from itertools import count
from types import SimpleNamespace

import numpy as np
import pytest

from modelbuilder.runtime.graph_runner import _grouped_by_length
from modelbuilder.runtime.schema import GraphInput
from modelbuilder.runtime.side_by_side import ENCODER_BATCH_TOKENS, run_side_by_side


def test_batches_run_at_the_same_time_and_come_back_in_order():
    three_at_once = threading.Barrier(3, timeout=20)
    session = SimpleNamespace(run=lambda _, feed: [feed["x"], three_at_once.wait()])
    found = run_side_by_side(session, ((at, {"x": -at}) for at in range(30)), 3)
    assert [(key, outputs[0]) for key, outputs in found] == [(at, -at) for at in range(30)]


def test_a_fault_ends_the_run_with_few_batches_read_ahead():
    numbers, session = count(), SimpleNamespace(run=lambda _, feed: [1 / (feed["x"] - 5)])
    with pytest.raises(ZeroDivisionError):
        list(run_side_by_side(session, ((at, {"x": at}) for at in numbers), 2))
    assert next(numbers) <= 10


def test_a_batch_is_small_in_word_pieces_and_bounded_in_characters():
    random = np.random.default_rng(0)
    pieces, characters = random.integers(0, 40, 500), random.choice([5, 900], 500, p=[0.95, 0.05])
    inputs = {
        GraphInput(name, "tokens", ("text",), name): [[1] * length for length in lengths]
        for name, lengths in (("encoder-0.tokenizer.json", pieces), ("ngrams.tokenizer.json", characters))
    }
    groups = list(_grouped_by_length(inputs, 500))
    assert sorted(np.concatenate(groups)) == list(range(500)) and len(groups) < 70
    assert max(len(rows) * pieces[rows].max() for rows in groups) <= ENCODER_BATCH_TOKENS
    assert max(len(rows) * characters[rows].max() for rows in groups) <= 4096
