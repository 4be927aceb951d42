"""Makes ever new training examples from the same pictures. A picture's features are moved along with its pixels."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from modelbuilder.tasks.detection.predictor.boxes import KIND, PLACE
from modelbuilder.tasks.detection.trainers.canvas import Size
from modelbuilder.tasks.detection.trainers.detector import CONTRAST, GREY
from modelbuilder.tasks.detection.trainers.features import Features
from modelbuilder.tasks.detection.trainers.layers import FEATURE_STRIDE, FEATURES, PICTURE, STRIDE
from modelbuilder.tasks.detection.trainers.module import MIRRORINGS
from modelbuilder.tasks.pictures.trainers.run_pictures import RunPictures
from modelbuilder.trainers.arrays import TrainingArrays
from modelbuilder.trainers.pytorch.device import Device
from modelbuilder.trainers.ragged import Ragged, owners

_ZOOM, _STRETCH, _SHIFT = 0.25, 0.08, 0.1  # The first two are natural logarithms, and the last a share of the window.
_DROPPED = 0.3  # Of the features' channels. They are the same each time, and so are easily learnt by heart.
_LIGHT, _TINT = 0.2, 0.04
_AROUND_A_BOX = 0.7  # The share of small windows that are put where there is something to see.
_LEAST_IN_VIEW = 0.3  # A box that is cut to less than this is neither to be found nor false.


class Batch(NamedTuple):
    """A row of `boxes` or `ignored` has its example, its class, and its corners in cells: left, top, right, bottom."""

    inputs: dict[str, Tensor]
    mirroring: int
    boxes: Tensor
    ignored: np.ndarray


class Examples:
    def __init__(
        self, arrays: TrainingArrays, pictures: RunPictures, features: Features | None, window: Size, device: Device
    ) -> None:
        self._pictures, self._features, self._device = pictures, features, device
        self._canvas, self._window = np.array(pictures.size), np.array(window)
        self._boxes, self._ignored = (
            _on_canvas(arrays.ragged(name), self._canvas / arrays.load("sizes")) for name in ("boxes", "ignored")
        )
        self.scale: dict[str, np.ndarray] = {}
        if features:
            training = arrays.load("training-0")
            self.scale["centre"], self.scale["spread"] = features.scale(training[features.done[training]])

    def as_it_is(self, row: int) -> dict[str, Tensor]:
        """Return a whole picture as the model that ships sees it."""
        inputs = {PICTURE: (self._pixels(row) - GREY) / CONTRAST}
        if self._features:
            cells = (self._canvas[::-1] // FEATURE_STRIDE).tolist()
            inputs[FEATURES] = self._even(functional.interpolate(self._features_of(row), cells, mode="bilinear"))
        return inputs

    def varied(self, rows: np.ndarray, random: np.random.Generator, boldness: float) -> Batch:
        """Return a window on each picture, zoomed, shifted and lit anew. The batch shares one mirroring."""
        mirroring, parts = int(random.integers(MIRRORINGS)), {PICTURE: list[Tensor](), FEATURES: list[Tensor]()}
        signs, boxes, ignored = np.array([-1 if mirroring & bit else 1 for bit in (1, 2)]), [], []
        for place, row in enumerate(rows):
            zoom = np.exp(boldness * (random.uniform(-_ZOOM, _ZOOM) + random.uniform(-_STRETCH, _STRETCH, 2)))
            centre, factors = self._centre(row, zoom, random), zoom * signs
            parts[PICTURE].append(self._sampled(self._pixels(row) - GREY, centre, factors, 1))
            if self._features:
                even = self._even(self._features_of(row))
                parts[FEATURES].append(self._sampled(even, centre, factors, FEATURE_STRIDE))
            moved, in_view = self._moved(self._boxes[row], place, centre, factors)
            regions, _ = self._moved(self._ignored[row], place, centre, factors)
            boxes.append(moved[in_view >= _LEAST_IN_VIEW])
            ignored += [moved[(in_view > 0) & (in_view < _LEAST_IN_VIEW)], regions]
        inputs = {name: torch.cat(each) for name, each in parts.items() if each}
        light = boldness * (
            random.uniform(-_LIGHT, _LIGHT, (2, len(rows), 1)) + random.normal(0, _TINT, (2, len(rows), 3))
        )
        gain, lift = self._device.tensor(light.astype(np.float32))[..., None, None]
        if self._features:
            kept = random.random((len(rows), inputs[FEATURES].shape[1], 1, 1)) >= _DROPPED
            inputs[FEATURES].mul_(self._device.tensor((kept / (1 - _DROPPED)).astype(np.float32)))
        inputs[PICTURE].mul_(gain.exp() / CONTRAST).add_(2 * lift)
        inputs = {name: each.contiguous(memory_format=torch.channels_last) for name, each in inputs.items()}
        return Batch(inputs, mirroring, self._device.tensor(np.concatenate(boxes)), np.concatenate(ignored))

    def _centre(self, row: int, zoom: np.ndarray, random: np.random.Generator) -> np.ndarray:
        """Return the point of the canvas that comes to lie in the middle of the window."""
        seen, middle, boxes = self._window / zoom, self._canvas / 2, self._boxes[row]
        leeway = np.abs(self._canvas - seen) / 2 + _SHIFT * seen
        if len(boxes) and (self._window < self._canvas).any() and random.random() < _AROUND_A_BOX:
            near = boxes[random.integers(len(boxes)), 1:].reshape(2, 2).mean(axis=0)
            return np.clip(near + random.uniform(-0.4, 0.4, 2) * seen, middle - leeway, middle + leeway)
        return middle + random.uniform(-1, 1, 2) * leeway

    def _sampled(self, planes: Tensor, centre: np.ndarray, factors: np.ndarray, stride: int) -> Tensor:
        across, down = (
            self._device.tensor(
                (2 * (own + (np.arange(stride / 2, side, stride) - side / 2) / factor) / whole - 1).astype("f")
            )
            for own, factor, side, whole in zip(centre, factors, self._window, self._canvas, strict=True)
        )
        grid = torch.stack(torch.meshgrid(across, down, indexing="xy"), -1)
        return functional.grid_sample(planes, grid[None], align_corners=False)

    def _moved(
        self, boxes: np.ndarray, place: int, centre: np.ndarray, factors: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the boxes as a batch has them, cut to the window, and the share of each that is left."""
        corners = np.sort((boxes[:, 1:].reshape(-1, 2, 2) - centre) * factors + self._window / 2, axis=1)
        cut = corners.clip(0, self._window)
        left, whole = (np.diff(each, axis=1).prod(axis=(1, 2)) for each in (cut, corners))
        rows = np.column_stack([np.full(len(boxes), place), boxes[:, 0], cut.reshape(-1, 4) / STRIDE])
        return rows.astype(np.float32), left / np.maximum(whole, 1e-9)

    def _pixels(self, row: int) -> Tensor:
        return self._device.tensor(self._pictures.pixels(np.array([row]))).permute(0, 3, 1, 2).float()

    def _features_of(self, row: int) -> Tensor:
        assert self._features
        return self._device.tensor(self._features.of(row))[None].permute(0, 3, 1, 2).float()

    def _even(self, features: Tensor) -> Tensor:
        return (features - self._device.tensor(self.scale["centre"])) / self._device.tensor(self.scale["spread"])


def _on_canvas(boxes: Ragged, factors: np.ndarray) -> list[np.ndarray]:
    """Return each picture's boxes as their class and their corners on the canvas."""
    places, own = boxes.items[:, PLACE], factors[owners(boxes)]
    corners = places[:, :2] * own, (places[:, :2] + places[:, 2:]) * own
    return Ragged(np.column_stack([boxes.items[:, KIND], *corners]), boxes.offsets).rows()
