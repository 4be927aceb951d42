"""Decides whether a column of a statistics file is read as its codes, or as the labels that name them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from modelbuilder.data import arrow
from modelbuilder.runtime.parsing.cells import ColumnRule

# Among real amounts, a code with such a label stands for no amount at all. "None" does not: it is a count of 0.
_NO_ANSWER = re.compile(
    r"[-\d.:=\s]*+(?:(?:refus(?:ed|al)(?: to answer)?|do(?:n.?t| not) know|no (?:answer|response|data)|missing|unknown|"
    r"skipped|inapplicable|prefer not to (?:say|answer)|dk|iap|niu|n/?a|"
    r"not (?:sure|applicable|available|asked|answered|stated|ascertained|reported|known|in universe))"
    r"(?>[\s/,;.]|\bor\b|\([^()]*\))*+)+",
    re.IGNORECASE,
)
_MOST_CODES, _NEARLY_ALL_ROWS = 0.75, 0.98


@dataclass
class LabelledColumn:
    """A column of codes, of which some or all have a label."""

    codes: pa.StringArray  # Each of them once.
    rows: np.ndarray  # The position of each row's code.
    labels: Mapping[str, str]  # By code.
    as_labels: bool = False

    def choose(self) -> None:
        """Use the labels if they name nearly all the codes. With only a few, as at a scale's ends, it holds numbers."""
        counts = dict(zip(self.codes.to_pylist(), np.bincount(self.rows).tolist(), strict=True))
        answers = [code for code in counts if code and not _NO_ANSWER.fullmatch(self.labels.get(code, ""))]
        named = [code for code in answers if self.labels.get(code, code).strip(" .") not in (code, "")]
        named_rows, rows = (sum(counts[code] for code in codes) for codes in (named, answers))
        only_strays = len(named) > 2 and named_rows >= _NEARLY_ALL_ROWS * rows
        self.as_labels = bool(named) and (len(named) >= _MOST_CODES * len(answers) or only_strays)

    def follow(self, rule: ColumnRule) -> None:
        """Read it as the model's training data was read. A few new rows could not tell."""
        known = set(map(rule.key, rule.categories))
        codes, labels = (len(known & set(map(rule.key, texts))) for texts in (self.labels, self.labels.values()))
        if rule.kind == "number" or codes != labels:
            self.as_labels = rule.kind != "number" and labels > codes

    def texts(self) -> pa.StringArray:
        codes = self.codes.to_pylist()
        if self.as_labels:
            spelt = [self.labels.get(code) or code for code in codes]
        else:
            spelt = ["" if _NO_ANSWER.fullmatch(self.labels.get(code, "")) else code for code in codes]
        return arrow.take(arrow.strings(spelt), self.rows)
