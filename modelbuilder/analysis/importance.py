"""What matters: how much worse the model does when one of the user's columns is shuffled."""

from collections.abc import Sequence

import numpy as np

from modelbuilder.analysis.evidence import Evidence
from modelbuilder.analysis.probing import Bench, Probe, provenance
from modelbuilder.scenarios.figures import Axis, Figure, Heading, Series, Table
from modelbuilder.scenarios.views import View
from modelbuilder.worker.job import Job

SECONDS = 6.0
MIN_ROWS, MAX_ROWS = 150, 3_000
MAX_CELLS = 2_000_000
MAX_MEASURED = 120
SCREENING_GROUPS = 40
BARS = 12
ACTIVITY = "Shuffling each column in turn"


def importance(job: Job, evidence: Evidence) -> View:
    bench, names = Bench(job, evidence), [rule["name"] for rule in evidence.record.columns]
    affordable = bench.affordable(SECONDS) // min(len(names) + 1, 2 * MAX_MEASURED)
    count = max(MIN_ROWS, min(affordable, MAX_ROWS, MAX_CELLS // len(names)))
    shuffler = _Shuffler(evidence, list(bench.probes(bench.positions[:count])))
    measured = _screened(job, shuffler, names)
    growth = {}
    for done, name in enumerate(measured):
        job.progress(done / len(measured), ACTIVITY)
        growth[name] = shuffler.growth([name])
    ranked = sorted(growth, key=lambda name: -growth[name][0])
    shown, measure = ranked[:BARS], "log loss" if evidence.classes else "typical error"
    bars = Series(
        kind="bars",
        x=[growth[name][0] for name in shown],
        y=list(range(len(shown))),
        low=[growth[name][1] for name in shown],
        high=[growth[name][2] for name in shown],
        tips=[f"With {name} shuffled, the {measure} changes by {growth[name][0]:+.1%}" for name in shown],
    )
    note = "Columns that say the same thing share the credit. Thin lines show the 95% interval."
    if len(measured) < len(names):
        note += f" The other {len(names) - len(measured):,} columns were shuffled in groups, and mattered less."
    return View(
        words=_in_words([name for name in ranked if growth[name][1] > 0], growth),
        note=f"{note} {provenance(len(shuffler.intact))}",
        figures=[
            Figure(
                title="How much worse the model does without each column",
                x=Axis(title=f"Growth in {measure} when the column is shuffled", scale="percent"),
                y=Axis(title="Column", labels=shown),
                series=[bars],
            )
        ],
        table=Table(
            title="Columns",
            headings=[
                Heading(title="Column"),
                Heading(title="Growth", style="percent", explanation=f"Of the {measure}, with the column shuffled."),
                Heading(title="Clear", explanation="Whether the growth is more than chance."),
            ],
            rows=[[name, growth[name][0], "Yes" if growth[name][1] > 0 else "No"] for name in ranked],
        ),
    )


class _Shuffler:
    def __init__(self, evidence: Evidence, probes: list[Probe]) -> None:
        self._evidence, self._probes = evidence, probes
        self.intact = self._losses([])

    def growth(self, names: Sequence[str]) -> tuple[float, float, float]:
        """The error's relative growth with these columns shuffled, and its 95% interval."""
        rises = self._losses(names) - self.intact
        margin = 1.96 * rises.std() / np.sqrt(len(rises))
        ratios = 1 + (rises.mean() + np.array([0, -margin, margin])) / max(self.intact.mean(), 1e-300)
        middle, low, high = np.maximum(ratios, 0) ** (1 if self._evidence.classes else 0.5) - 1
        return float(middle), float(low), float(high)

    def _losses(self, names: Sequence[str]) -> np.ndarray:
        # The rows are in random order already, so each can take its neighbour's value.
        losses = []
        for probe in self._probes:
            predicted = probe.ask({name: np.roll(probe.values[name], 1) for name in names})
            losses.append(self._evidence.losses(predicted, probe.positions))
        return np.concatenate(losses)


def _screened(job: Job, shuffler: _Shuffler, names: list[str]) -> list[str]:
    """Thousands of columns are too many to try singly: keep the third of their groups that matters most, and repeat."""
    while len(names) > MAX_MEASURED:
        job.progress(None, f"Narrowing down {len(names):,} columns")
        groups = [names[start::SCREENING_GROUPS] for start in range(SCREENING_GROUPS)]
        groups.sort(key=lambda group: -shuffler.growth(group)[0])
        names = [name for group in groups[: SCREENING_GROUPS // 3] for name in group]
    return names


def _in_words(telling: list[str], growth: dict[str, tuple[float, float, float]]) -> str:
    if not telling:
        return "No single column stands out: shuffling any one of them changes little."
    first, others = telling[0], " and ".join(f'"{name}"' for name in telling[1:3])
    rise = growth[first][0]
    effect = f"grows by {rise:.0%}" if rise < 2 else f"is {rise + 1:,.0f} times as large"
    return f'"{first}" matters most: without it the error {effect}.' + (f" Then {others}." if others else "")
