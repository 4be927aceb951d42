"""Declares the diagnostics about what becomes of the user's choices when a project is trained again."""

from modelbuilder.diagnostics.entry import note, warning

THRESHOLD_KEPT = note(
    "choice-kept",
    "Your threshold still holds",
    "{run} predicts {rule}, as you chose, and is scored that way.",
    "To change it, go to Decide on the Evaluate page (choose --threshold).",
    "The class of interest, the threshold and the costs pass from run to run. A model that you chose stays in use "
    "when its run is trained longer.",
    {"run": "Run 2", "rule": '"yes" from 15% up'},
)
MODEL_KEPT = THRESHOLD_KEPT.variant(
    title="Your model stays in use",
    message="{model:quoted} stays in use, as you chose. The recommended model is {best:quoted}.",
    help="To change it, go to Models on the Evaluate page (choose --model {best_id}).",
    example={"model": "Linear", "best": "Blend of 4 models", "best_id": "blend"},
)
THRESHOLD_UNFIT = warning(
    "choice-not-kept",
    "Your threshold no longer fits",
    "The classes have changed, so {run} predicts the likeliest one, and not {rule}.",
    "If there are two classes, set a threshold again (choose --threshold).",
    "A threshold is between the two classes that it was set for, and a chosen model belongs to its own run. The "
    "earlier run keeps both, and can be restored.",
    {"run": "Run 2", "rule": '"yes" from 15% up'},
)
MODEL_LEFT_BEHIND = THRESHOLD_UNFIT.variant(
    severity="note",
    title="The new run uses its best model",
    message="{run} has models of its own, and uses the best. {model:quoted}, which you chose, stays in {earlier}.",
    help="Choose among the new models (choose --model), or go back in the history (runs restore, with {number}).",
    example={"run": "Run 2", "model": "Linear", "earlier": "Run 1", "number": 1},
)
LABEL_THRESHOLDS_KEPT = THRESHOLD_KEPT.variant(
    title="Your thresholds still hold",
    help="To change one, go to that label on the Evaluate page (choose --label-threshold).",
    example={"run": "Run 2", "rule": '"urgent" from 15% up'},
)
LABEL_THRESHOLDS_UNFIT = THRESHOLD_UNFIT.variant(
    message="You set a threshold for {labels:quoted}, which {run} does not have among its labels.",
    help="If the label has a new name, set its threshold again (choose --label-threshold).",
    example={"run": "Run 2", "labels": ["urgent"]},
)
COSTS_KEPT = THRESHOLD_KEPT.variant(
    title="Your costs still hold",
    message="{run} predicts {rule}, and is scored in money.",
    help="To change that, go to Decide on the Evaluate page (choose --cost, --gain or --clear-costs).",
    example={"run": "Run 2", "rule": '"yes" where acting pays (cost 10, gain 50)'},
)
COSTS_UNFIT = THRESHOLD_UNFIT.variant(
    title="Your costs no longer fit",
    message="{run} does not decide by money, because it lacks the class or the column in this rule: {rule}.",
    help="Enter the costs again, under Decide on the Evaluate page (choose --cost and --gain).",
    example=COSTS_KEPT.example,
)
COSTS_NOT_SHARED = THRESHOLD_UNFIT.variant(
    severity="note",
    title="The costs do not fit every run",
    message="{runs:quoted} cannot decide by them: the class, the gain column or the training data is missing there.",
    help="Nothing needs doing, unless you go back to such a run. It then decides without the costs.",
    example={"runs": ["Run 1"]},
)
COSTS_REPLACED = THRESHOLD_UNFIT.variant(
    severity="note",
    title="The threshold replaces your costs",
    message="The project no longer decides by money ({terms}).",
    help="To go back, give the costs again (choose --cost and --gain).",
    example={"terms": "cost 10, gain 50"},
)
