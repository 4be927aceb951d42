"""Turns finished trials into models, blends them, and names the winner."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from modelbuilder.diagnostics import Diagnostic
from modelbuilder.engine.held_out import FoldScores, Truth
from modelbuilder.engine.target import Target
from modelbuilder.project.runs import ModelRecord, TrialRecord
from modelbuilder.trainers.ragged import PerRow
from modelbuilder.trainers.registry import trainer_spec

BLEND = "blend"
MAX_CANDIDATES = 24
# A trial that covers only some folds costs the blend the rows of the others as judges, so it must clearly help.
PARTIAL_GAIN = 0.005
STAND_IN_GAIN = 0.005
# Stricter than 95%, because the winner is the best of many tries.
Z_BEATS_GUESSING = 2.6
Z_BEATS_ITS_BASE = 1.0  # Tuning can harm what the held-out rows do not show, so a lead by mere luck will not do.


@dataclass
class ModelSelector:
    """Keeps `record.models` and `record.winner` in step with the trials."""

    target: Target
    scores_of: Callable[[int], FoldScores]

    def __post_init__(self) -> None:
        self.record, self.held = self.target.record, self.target.held

    def rate(self, trial: TrialRecord) -> float:
        """Fill in the trial's score and losses, and return its calibration."""
        scores, positions = self.held.gather(self.scores_of(trial.id), trial.folds), self.held.positions(trial.folds)
        factor = 1.0 if trainer_spec(trial.trainer).stands_alone else self.target.calibration(scores, positions)
        scores = self.target.combine([(scores, [factor])], positions)
        trial.loss = self.target.loss(scores, positions)
        trial.first_fold_loss = self._loss(self._scores({trial.id: factor}, [], trial.folds[:1]), trial.folds[:1])
        trial.score = self.judged(scores, trial.folds)["score"]
        return factor

    def enter(self, trial: TrialRecord) -> None:
        """Rate a finished trial, and list it as a model."""
        model = self._model(f"trial-{trial.id}", trial.name, {trial.id: self.rate(trial)})
        self._list([*self.record.models, model])

    def blend(self) -> float:
        """Blend the trials again and name the winner. Return the winner's loss."""
        singles = [model for model in self.record.models if model.id != BLEND]
        usable = [model for model in singles if self._trial(model).has_weights]
        alone = [model for model in usable if trainer_spec(self._trial(model).trainer).stands_alone]
        others = [model for model in usable if model not in alone]
        if alone and (self.record.settings.training.simple or not others):
            return self._name_the_best(alone)
        usable = self._without_stand_ins([model for model in others if self._earns_its_place(model)])
        widest = max((self.folds(model) for model in usable), key=len)
        full = [model for model in usable if self.folds(model) == widest]
        best = self._blend(full, widest)
        partial = [model for model in usable if model not in full and self._may_help(model, best)]
        if partial:
            shared = min((self.folds(model) for model in partial), key=len)
            wider = self._blend([*full, *partial], shared)
            if self.loss(wider, shared) < self.loss(best, shared) * (1 - PARTIAL_GAIN):
                best = wider
        self._list([*singles, best] if best.id == BLEND else singles)
        # The blend minimises a smooth loss, which is a steadier guide than a count of right answers.
        rival = next(model for model in self.record.models if model is best or model in full)
        judges = self.folds(best)
        clearly_better = rival is not best and self._beats(rival, best, judges, self.target.z_beats_blend)
        if self.record.chosen == BLEND != best.id:  # The blend that the user chose has come down to one model.
            self.record.chosen = best.id
        self.record.winner = (rival if clearly_better else best).id
        return self.loss(best, judges)

    def _earns_its_place(self, model: ModelRecord) -> bool:
        """Return whether a model adds to the one that it builds on, if any: a better score, or one on more rows."""
        base_id = self._trial(model).builds_on
        base, folds = self.record.model(f"trial-{base_id}") if base_id else None, self.folds(model)
        return base is None or len(folds) > len(self.folds(base)) or self._beats(model, base, folds, Z_BEATS_ITS_BASE)

    def _without_stand_ins(self, models: list[ModelRecord]) -> list[ModelRecord]:
        """Leave out the models of a sample, once one on all rows is about as good as the best of them."""
        whole = [model for model in models if not self._trial(model).stands_in]
        own, overall = (
            min((self._trial(each).loss or 0.0 for each in part), default=np.inf) for part in (whole, models)
        )
        return whole if own <= overall * (1 + STAND_IN_GAIN) else models

    def _name_the_best(self, models: list[ModelRecord]) -> float:
        """Make one of these the winner, as it is. Return its loss."""
        folds = self._shared_folds([member for model in models for member in model.members])
        best = min(models, key=lambda model: self.loss(model, folds))
        self.record.winner = best.id
        return self.loss(best, folds)

    def rescore(self) -> None:
        """Judge every model again, by the rule of decision that the run now has. The winner stays."""
        for model in self.record.models:
            folds = self.folds(model)
            for name, value in self.judged(self._scores(model.members, model.crossfit, folds), folds).items():
                setattr(model, name, value)
        for trial in self.record.trials:
            single = self.record.model(f"trial-{trial.id}")
            trial.score = single.score if single else None  # Without its predictions it cannot be judged again.
        self._list(self.record.models)

    def beats_guessing(self, model: ModelRecord) -> bool:
        folds = self.folds(model)
        return self.target.beats_guessing(self.predictions(model, folds), self._truth(folds), Z_BEATS_GUESSING)

    def findings(self) -> list[Diagnostic]:
        """Return what the target has to say of the model in use."""
        model = self.record.model()
        if model is None or not self.target.finding_codes:
            return []
        folds = self.folds(model)
        return self.target.findings(self.predictions(model, folds), self._truth(folds))

    def folds(self, model: ModelRecord) -> list[int]:
        """Return the folds that all its members were validated on."""
        return self._shared_folds(model.members)

    def predictions(self, model: ModelRecord, folds: Collection[int]) -> PerRow:
        """Return its predictions for the held-out rows of these folds."""
        return self.target.predictions(self.scores(model, folds))

    def scores(self, model: ModelRecord, folds: Collection[int]) -> PerRow:
        return self._scores(model.members, model.crossfit, folds)

    def loss(self, model: ModelRecord, folds: Collection[int]) -> float:
        return self._loss(self._scores(model.members, model.crossfit, folds), folds)

    def _blend(self, singles: list[ModelRecord], folds: list[int]) -> ModelRecord:
        """Return the best blend. Where a trainer may have only one model in it, each of its models gets a turn."""
        free: list[ModelRecord] = []
        rivals: dict[str, list[ModelRecord]] = {}
        fit = [model for model in singles if not trainer_spec(self._trial(model).trainer).only_a_start]
        for model in fit or singles:
            trainer = self._trial(model).trainer
            (rivals.setdefault(trainer, []) if trainer_spec(trainer).one_in_a_blend else free).append(model)
        blends = [self._mix([*free, *chosen], folds) for chosen in product(*rivals.values())]
        return min(blends, key=lambda model: self.loss(model, folds)) if len(blends) > 1 else blends[0]

    def _mix(self, singles: list[ModelRecord], folds: list[int]) -> ModelRecord:
        singles = self._candidates(singles)
        if len(singles) == 1:
            return singles[0]
        scores = [self._scores(model.members, [], folds) for model in singles]
        if (blend := self.target.fit_blend(scores, self.held.positions(folds))) is None:
            return singles[0]
        if np.count_nonzero(blend.weights) == 1:
            return singles[int(blend.weights.argmax())]

        def by_trial(weights: np.ndarray) -> dict[int, float]:
            pairs = zip(singles, weights.tolist(), strict=True)
            return {
                trial: weight * factor for model, weight in pairs for trial, factor in model.members.items() if weight
            }

        members = by_trial(blend.weights)
        crossfit = [by_trial(weights) for weights in blend.crossfit]
        if self._shared_folds(members) != folds:  # It has no use for the trials that cover only these folds.
            return singles[0]
        return self._model(BLEND, f"Blend of {len(members)} models", members, crossfit)

    def _candidates(self, singles: list[ModelRecord]) -> list[ModelRecord]:
        """Return each trainer's best models, the best of all first.

        In a long run one trainer's many like models would else crowd out the unlike ones, which add most to a blend.
        """
        ranked = sorted(singles, key=lambda model: self._trial(model).loss or 0.0)
        trainers = [self._trial(model).trainer for model in ranked]
        by_turns = sorted(range(len(ranked)), key=lambda at: trainers[:at].count(trainers[at]))
        return [ranked[at] for at in sorted(by_turns[:MAX_CANDIDATES])]

    def _may_help(self, partial: ModelRecord, best: ModelRecord) -> bool:
        return self.loss(partial, self.folds(partial)) < 2 * self.loss(best, self.folds(partial))

    def _model(
        self, model_id: str, name: str, members: dict[int, float], crossfit: list[dict[int, float]] | None = None
    ) -> ModelRecord:
        folds = self._shared_folds(members)
        trials = [self.record.trial(member) for member in members]
        return ModelRecord(
            id=model_id,
            name=name,
            members=members,
            crossfit=crossfit or [],
            seconds=sum(trial.seconds for trial in trials),
            size_bytes=sum(trial.size_bytes for trial in trials),
            **self.judged(self._scores(members, crossfit or [], folds), folds),
        )

    def judged(self, scores: PerRow, folds: Collection[int]) -> dict[str, Any]:
        """Return the fields of a model's record that follow from its held-out scores."""
        predicted, truth = self.target.predictions(scores), self._truth(folds)
        rule = self.target.fit_rule(predicted, truth) if self.record.decides_automatically or self.record.money else {}
        fitted = {"automatic_rule": rule, "automation": self.target.fit_review(predicted, truth, rule)}
        return self.target.evaluate(predicted, truth, rule=rule).as_model_fields() | fitted

    def _truth(self, folds: Collection[int]) -> Truth:
        return self.held.truth(self.held.positions(folds))

    def _scores(self, members: dict[int, float], crossfit: list[dict[int, float]], folds: Collection[int]) -> PerRow:
        mixes = crossfit or [members]
        weighted = (
            (self.held.gather(self.scores_of(trial), folds), [mix.get(trial, 0.0) for mix in mixes])
            for trial in sorted({trial for mix in mixes for trial in mix})
        )
        return self.target.combine(weighted, self.held.positions(folds))

    def _beats(self, model: ModelRecord, other: ModelRecord, folds: list[int], z: float) -> bool:
        """Whether it leads the other model on these folds' rows by more than chance.

        The user's threshold plays no part: it trades one kind of mistake for another, whatever the skill.
        """
        own, others = (self.target.decision_for(each.automatic_rule, with_choices=False) for each in (model, other))
        predictions = self.predictions(model, folds), self.predictions(other, folds)
        return self.target.leads(*predictions, self._truth(folds), (own, others), z)

    def _list(self, models: list[ModelRecord]) -> None:
        sign = -1 if self.record.declared_metric().higher_is_better else 1
        self.record.models = sorted(models, key=lambda model: (sign * model.score, model.id != BLEND, *model.members))
        self.record.winner = self.record.winner if any(m.id == self.record.winner for m in models) else models[0].id

    def _shared_folds(self, members: Collection[int]) -> list[int]:
        return sorted(set.intersection(*(set(self.record.trial(member).folds) for member in members)))

    def _trial(self, single: ModelRecord) -> TrialRecord:
        return self.record.trial(next(iter(single.members)))

    def _loss(self, scores: PerRow, folds: Collection[int]) -> float:
        return self.target.loss(scores, self.held.positions(folds))
