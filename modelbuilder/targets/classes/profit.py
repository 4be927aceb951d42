"""The score of a rule that decides by money, with its headline."""

from modelbuilder.engine.intervals import margin_of
from modelbuilder.engine.target import Estimate, Score
from modelbuilder.presentation.wording import counted, shorten, show_number
from modelbuilder.targets.classes.money import Outcome

_LONGEST_NAME = 40


def profit_score(name: str, outcome: Outcome, without_model: Outcome, interval: tuple[float, float]) -> Score:
    """Return the profit, with the rows acted on and those of the class `name` among them."""
    (profit, pulls), (baseline, baseline_pulls) = outcome.profit, without_model.profit
    parts = {
        "acted": _count(outcome.acted, without_model.acted, outcome),
        "reached": _count(outcome.reached, without_model.reached, outcome),
    }
    if not outcome.acting.any():
        return Score(profit, interval, baseline, "No row is worth acting on at these costs.", parts)
    low, high = map(about, interval)
    words = (
        f"Act on {_whole(parts['acted'].value)} of {counted(outcome.out_of, 'row')}, reach about "
        f'{_whole(parts["reached"].value)} that are "{shorten(name, _LONGEST_NAME)}", and '
        f"{'gain' if profit >= 0 else 'lose'} about {about(abs(profit))} after costs (likely {low} to {high})."
    )
    if not without_model.acting.any():
        words += " Without the model, acting would not pay."
    elif abs(profit - baseline) <= margin_of(pulls - baseline_pulls, outcome.truth.units):
        words += " Without the model, it would be about the same."
    else:
        words += f" Without the model, you would {'gain' if baseline >= 0 else 'lose'} {about(abs(baseline))}."
    return Score(profit, interval, baseline, words, parts)


def about(amount: float) -> str:
    return show_number(float(f"{amount:.3g}"))


def _whole(rows: float) -> str:
    return f"{rows:,.0f}" if rows >= 1 else f"{rows:.1g}"


def _count(rows: Estimate, without_model: Estimate, outcome: Outcome) -> Score:
    value, margin = rows[0], margin_of(rows[1], outcome.truth.units)
    return Score(value, (max(value - margin, 0.0), min(value + margin, outcome.out_of)), without_model[0])
