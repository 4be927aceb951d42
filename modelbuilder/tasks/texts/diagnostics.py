"""Declares the diagnostics that the scenarios of exact texts share."""

from modelbuilder.diagnostics.catalogue.checks import ROWS_DUPLICATED
from modelbuilder.diagnostics.entry import note

COPIES = ROWS_DUPLICATED.variant(
    message="{count:# row has|# rows have} the same text and label as an earlier row. Copies are kept together, so no "
    "model is tested on a row that it learnt from."
)
TEST_SAMPLED = note(
    "test-sampled",
    "Only some test rows were scored",
    "There was time to score a random {count:,} of the {total:,} rows.",
    "For a score on all of them, give the file to predict, or train for longer.",
    "A pretrained model reads text slowly, and the test may take at most a fifth of the time for training.",
    {"count": 400, "total": 20_000},
)
