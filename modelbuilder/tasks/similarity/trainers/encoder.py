"""The back end that adds a pretrained encoder's cosine to the measures of overlap, and may tune the encoder too."""

import time
from functools import partial

import numpy as np
import torch

from modelbuilder.diagnostics.catalogue.text import ENCODER_TOO_SLOW
from modelbuilder.tasks.similarity.trainers.heads import fit_heads
from modelbuilder.tasks.similarity.trainers.pairs import RunPairs
from modelbuilder.tasks.similarity.trainers.tuning import PairTuner
from modelbuilder.trainers.arrays import TrainingArrays
from modelbuilder.trainers.contract import Trial, TrialControl, TrialResult
from modelbuilder.trainers.encoder.folder import EncoderFolder
from modelbuilder.trainers.encoder.inference import BatchEncoder
from modelbuilder.trainers.encoder.language import choose_encoder
from modelbuilder.trainers.encoder.model import Encoder
from modelbuilder.trainers.encoder.precision import quickest_faithful
from modelbuilder.trainers.encoder.stronger import too_slow_notes
from modelbuilder.trainers.encoder.tuning import set_up_torch
from modelbuilder.trainers.pytorch.device import CPU, Device, run_on_best_device

_TOKEN_LIMITS = (256, 128, 64, 32)
_HEAD_ROWS, _HEAD_WIDTH, _HEAD_DECAY = 2000, 8, 2.0  # More rows are better spent on tuning.
_READING_SHARE, _MOST_READING_SHARE = 0.25, 0.7  # Of the time. The second is for when nothing else will give a gain.
_SAMPLE_PAIRS = 200


def warm_up() -> None:
    set_up_torch()


def fit(trial: Trial, arrays: TrainingArrays, control: TrialControl) -> TrialResult:
    torch.set_num_threads(trial.threads)
    control.report(activity="loading the encoder")
    pairs = RunPairs(trial, arrays, control)
    folder = EncoderFolder.require(choose_encoder(trial.settings["encoder"], pairs.columns))
    result, device, notes = run_on_best_device(partial(_fit, pairs, folder.load(["text"]), folder.max_tokens()))
    result.info |= {"encoder": folder.name, "licence": folder.licence() or "not stated", "device": device.title}
    result.diagnostics += notes
    return result


def _fit(pairs: RunPairs, pretrained: Encoder, most_tokens: int, device: Device) -> TrialResult:
    trial, control = pairs.trial, pairs.control
    device = device if pretrained.bert else CPU  # A traced encoder exists only as ONNX.
    control.report(activity="reading the texts", device=device.title)
    if device == CPU:
        pretrained = quickest_faithful(pretrained, next(iter(pairs.columns.values())))
    reader, left = BatchEncoder(pretrained, device, control), trial.deadline - time.time()
    lengths, token_seconds = _lengths_and_speed(pairs, pretrained, reader)

    def row_seconds(limit: int) -> float:
        return float(2 * np.minimum(lengths, limit).mean() * token_seconds)

    limits, rows = [min(limit, most_tokens) for limit in _TOKEN_LIMITS], min(len(pairs.order), 2 * pairs.fewest)
    affordable = (each for each in limits if not trial.paced or rows * row_seconds(each) < _READING_SHARE * left)
    limit = trial.settings.get("token_limit") or next(affordable, limits[-1])
    if trial.paced and not trial.settings["epochs"] and pairs.fewest * row_seconds(limit) > _MOST_READING_SHARE * left:
        total = 2 * len(pairs.order)
        note = ENCODER_TOO_SLOW(count=0, total=total, seconds=total * row_seconds(limit) / 2)
        return TrialResult(diagnostics=too_slow_notes(trial, note))

    encoder = pretrained.with_token_limit(limit)
    tokenizer, cosines = encoder.tokenizer(), pairs.kept(f"cosines-{encoder.key}", 1)

    def ids_of(rows: np.ndarray) -> list[np.ndarray]:
        texts = [text for pair in pairs.texts(rows) for text in pair]
        return [np.array(each.ids, np.int64) for each in tokenizer.encode_batch_fast(texts)]

    def measures_of(rows: np.ndarray) -> np.ndarray:
        if len(missing := rows[np.isnan(cosines[rows, 0])]):
            vectors = torch.from_numpy(_meanings(reader, ids_of(missing)))
            cosines[missing, 0] = torch.cosine_similarity(vectors[::2], vectors[1::2]).numpy()
        return np.hstack([pairs.overlap_of(rows), cosines[rows]])

    if trial.settings["epochs"]:  # It starts from the pairs that the frozen trial read.
        read = int(np.isfinite(cosines).sum()) - len(pairs.held_out)
        measures = pairs.measure(measures_of, read if read > 0 else _HEAD_ROWS, _READING_SHARE * left)
        start = fit_heads(pairs, measures, _HEAD_WIDTH, _HEAD_DECAY)
        control.report(activity="fine-tuning")
        result = PairTuner(pairs, encoder, device, ids_of).run(start)
        result.info["rows"] = max(result.info.get("rows", 0), len(measures))
    else:
        reads_on = trial.settings.get("reads_on")  # There is no time to tune, so it all goes to reading.
        most, share = (len(pairs.order), _MOST_READING_SHARE) if reads_on else (_HEAD_ROWS, _READING_SHARE)
        measures = pairs.measure(measures_of, most, share * left)
        result = fit_heads(pairs, measures, _HEAD_WIDTH, _HEAD_DECAY)
        result.weights |= encoder.to_weights()
    if not result.scores:
        return TrialResult()
    result.weights["width"] = np.array(_meanings(reader, ids_of(pairs.order[:1])).shape[1:])
    result.info |= {"token_limit": limit, "held_out": len(pairs.held_out), "tunable": bool(encoder.bert)}
    result.info["row_seconds"] = row_seconds(limit) * encoder.speed_up  # In float32, which tuning is planned by.
    result.info["cut_share"] = float(np.mean(lengths > limit))
    return result


def _meanings(reader: BatchEncoder, texts: list[np.ndarray]) -> np.ndarray:
    found = {at: views[row, 0] for batch, (views, _) in reader.encode(texts) for row, at in enumerate(batch.tolist())}
    return np.stack([found[at] for at in range(len(texts))])


def _lengths_and_speed(pairs: RunPairs, encoder: Encoder, reader: BatchEncoder) -> tuple[np.ndarray, float]:
    """Return the tokens in a sample of the texts, and the seconds that a token takes with every core."""
    sample = [text for pair in pairs.texts(pairs.order[:: 1 + len(pairs.order) // _SAMPLE_PAIRS]) for text in pair]
    tokens = [np.array(each.ids, np.int64) for each in encoder.tokenizer().encode_batch_fast(sample)]
    lengths = np.array([*map(len, tokens)])
    typical = int(np.clip(lengths.mean(), 1, _TOKEN_LIMITS[-1]))
    seconds = reader.token_seconds(np.resize(tokens[lengths.argmax()], typical))
    return lengths, seconds / (1 if reader.on_gpu else pairs.trial.settings["cores"])
