"""Tunes an encoder straight away, where there are so many texts that embedding them first would use up the time."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from modelbuilder.trainers.contract import TrialControl, check_stop
from modelbuilder.trainers.encoder.embeddings import Embeddings
from modelbuilder.trainers.encoder.inference import BatchEncoder
from modelbuilder.trainers.encoder.model import Encoder

_FEWEST_LAYERS = 3
_HEAD_SAMPLE = 600  # The texts that are embedded, for a first head.
_TOKEN_LIMITS = (512, 384, 256, 192, 128, 96, 64)
# Up to so many, seeing more texts gains more than depth does. With fewer than the least, a frozen encoder is as good.
_WANTED_TEXTS, _LEAST_TEXTS, _LEAST_TEXTS_WITH_ALL_LAYERS = 40_000, 10_000, 20_000
_RATE_FOR_ONE_LAYER, _HEAD_RATE = 5e-4, 3e-3
_TEXTS_AT_ONCE = 2000


@dataclass(frozen=True)
class DirectPlan:
    layers: int  # The lowest so many are kept and tuned, and the others dropped.
    token_limit: int
    texts: int  # About how many there is time to train on, with repeats.

    @property
    def settings(self) -> dict[str, Any]:
        """What `FineTuner` reads. A deeper model needs smaller steps, and this head has nearly all still to learn."""
        return {"all_layers": True, "rate": _RATE_FOR_ONE_LAYER / self.layers**0.5, "head_rate": _HEAD_RATE}


def plan_tuning(
    lengths: np.ndarray, most_tokens: int, layers: int, affordable: float, to_score: float, keep_layers: bool
) -> DirectPlan | None:
    """Give up the ends of the longest texts, then layers, then more of each text, until enough texts can be seen.

    `affordable` is how many tokens can be trained on with all layers. Scoring costs as much as `to_score` texts.
    Return None if there is too little time for tuning to pay.
    """
    usual = min((limit for limit in _TOKEN_LIMITS if limit >= np.quantile(lengths, 0.9)), default=_TOKEN_LIMITS[0])
    fewest, least = (
        (layers, _LEAST_TEXTS_WITH_ALL_LAYERS) if keep_layers else (min(layers, _FEWEST_LAYERS), _LEAST_TEXTS)
    )
    ways = [(layers, limit) for limit in _TOKEN_LIMITS if limit >= usual]
    ways += [(kept, usual) for kept in range(layers - 1, fewest - 1, -1)]
    ways += [(fewest, limit) for limit in _TOKEN_LIMITS if limit < usual]
    for kept, limit in ways:
        text_cost = np.minimum(lengths, min(limit, most_tokens)).mean() * kept / layers
        plan = DirectPlan(kept, min(limit, most_tokens), max(0, int(affordable / max(text_cost, 1e-3) - to_score)))
        if plan.texts >= _WANTED_TEXTS:
            break
    return plan if plan.texts >= least else None


def lowest_layers(encoder: Encoder, layers: int) -> Encoder:
    assert encoder.bert is not None
    dropped = tuple(f"layer{index}." for index in range(layers, encoder.layers))
    weights = {name: array for name, array in encoder.weights.items() if not name.startswith(dropped)}
    return replace(encoder, weights=weights, layers=layers, bert=replace(encoder.bert, layers=layers))


def tokenized(encoder: Encoder, texts: list[str], rows: np.ndarray, control: TrialControl) -> Embeddings:
    """Return the tokens of these rows, with nothing embedded yet."""
    found, tokenizer = Embeddings(encoder, {}, {}, {}), encoder.tokenizer()
    for start in range(0, len(rows), _TEXTS_AT_ONCE):
        check_stop(control)
        chunk = rows[start : start + _TEXTS_AT_ONCE].tolist()
        for row, each in zip(chunk, tokenizer.encode_batch_fast([texts[row] for row in chunk]), strict=True):
            found.ids[row] = np.array(each.ids, np.int64)
            found.cut += bool(each.overflowing)
    return found


def embed_sample(found: Embeddings, batch_encoder: BatchEncoder, rows: np.ndarray, control: TrialControl) -> None:
    sample = np.random.default_rng(0).permutation(rows)[:_HEAD_SAMPLE]
    for batch, (views, _) in batch_encoder.encode([found.ids[row] for row in sample.tolist()]):
        check_stop(control)
        found.views.update(zip(sample[batch].tolist(), views, strict=True))
