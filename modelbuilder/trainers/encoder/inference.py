"""Runs a frozen encoder: on a CPU through the graph that it ships as, which is quicker, and on a GPU through torch."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait

import numpy as np
import torch

from modelbuilder.features.graph import Graph, one_thread_session
from modelbuilder.trainers.contract import TrialControl
from modelbuilder.trainers.encoder.bert.module import BertModule, masked_mean
from modelbuilder.trainers.encoder.model import VIEWS, Encoder, EncoderGraph
from modelbuilder.trainers.pytorch.device import CPU, Device
from modelbuilder.trainers.pytorch.timing import steady_seconds

_CPU_BATCH_TOKENS, _GPU_BATCH_TOKENS = 384, 16_384
_MAX_THREADS = 64
_MOST_TIMED_TEXTS = 32  # As in a step of tuning, which is planned by this speed. A GPU is far quicker on full batches.

Encoded = tuple[np.ndarray, np.ndarray | None]  # Views [rows, views, width], and middle states [rows, tokens, width].


class BatchEncoder:
    """Encodes texts in batches. Only an encoder of the BERT family can be given a GPU."""

    def __init__(self, encoder: Encoder, device: Device, control: TrialControl) -> None:
        self.on_gpu = device != CPU
        self._run = _on_gpu(encoder, device) if self.on_gpu else _on_cpu(encoder)
        self._batch_tokens = device.batch(_GPU_BATCH_TOKENS) if self.on_gpu else _CPU_BATCH_TOKENS
        self._pad_id, self._control = encoder.pad_id, control

    def token_seconds(self, text: np.ndarray) -> float:
        """Measure the seconds that a token takes on one core, or on the GPU, in a batch of such texts."""
        ids = np.tile(text, (np.clip(self._batch_tokens // len(text), 1, _MOST_TIMED_TEXTS), 1))
        return steady_seconds(lambda: self._run(ids)) / ids.size

    def encode(self, texts: Sequence[np.ndarray]) -> Iterator[tuple[np.ndarray, Encoded]]:
        """Yield each batch's positions among the texts, and its results. Use as many cores as the trial is lent."""
        under_way: dict[Future[Encoded], np.ndarray] = {}
        waiting = batches_by_length(np.array([*map(len, texts)]), self._batch_tokens)
        with ThreadPoolExecutor(_MAX_THREADS) as threads:
            while waiting or under_way:
                while waiting and len(under_way) < (1 if self.on_gpu else self._control.threads()):
                    batch = waiting.pop(0)
                    under_way[threads.submit(self._run, padded([texts[at] for at in batch], self._pad_id))] = batch
                for finished in wait(under_way, return_when=FIRST_COMPLETED).done:
                    yield under_way.pop(finished), finished.result()


def batches_by_length(lengths: np.ndarray, tokens: int) -> list[np.ndarray]:
    """Return positions, longest first, in batches of about so many tokens with their padding."""
    order, batches = np.argsort(-lengths, kind="stable"), []
    while len(order):
        size = max(1, tokens // max(1, lengths[order[0]]))
        batches.append(order[:size])
        order = order[size:]
    return batches


def padded(texts: Sequence[np.ndarray], padding: float) -> np.ndarray:
    """Stack the texts' token ids or token states, padding the shorter ones."""
    batch = np.full((len(texts), max(1, *map(len, texts)), *texts[0].shape[1:]), padding, texts[0].dtype)
    for row, tokens in zip(batch, texts, strict=True):
        row[: len(tokens)] = tokens
    return batch


def _on_cpu(encoder: Encoder) -> Callable[[np.ndarray], Encoded]:
    graph = Graph()
    parts = EncoderGraph(graph, encoder)
    views = graph.op("Concat", *(graph.op("Unsqueeze", parts.view(at), [1]) for at in range(len(VIEWS))), axis=1)
    outputs = {
        "views": (views, np.float32, ["rows", "views", "width"]),
        "middle": (parts.states(encoder.middle), np.float32, ["rows", "tokens", "width"]),
    }
    # Whole batches side by side use cores better than one session's threads, and their number can change.
    session = one_thread_session(graph.finish(outputs))
    name = parts.ids
    return lambda ids: tuple(session.run(None, {name: ids}))


def _on_gpu(encoder: Encoder, device: Device) -> Callable[[np.ndarray], Encoded]:
    assert encoder.bert is not None
    module = BertModule(encoder.bert, encoder.weights, first_tuned=encoder.layers).to(device.where).eval()

    def run(ids: np.ndarray) -> Encoded:
        mask = device.tensor(ids != encoder.pad_id).float()
        middle = module.layers(module.embeddings(ids), mask, 0, encoder.middle, roughly=True)
        last = module.layers(middle, mask, encoder.middle, encoder.layers, roughly=True)
        views = [masked_mean(last if of_last else middle, mask, tokens) for of_last, tokens in VIEWS]
        return torch.stack(views, 1).cpu().numpy(), None

    return run
