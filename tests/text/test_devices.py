"""No GPU is needed: a stand-in device computes on the CPU, by the paths that a GPU takes."""

import numpy as np
import pytest
import torch

from modelbuilder.trainers.encoder.bert.module import BertModule
from modelbuilder.trainers.pytorch import device as torch_device
from modelbuilder.trainers.pytorch.device import CPU, Device, run_on_best_device
from tests.support import found
from tests.text.local_bench import LocalBench

GPU = Device(torch.device("cpu"), "GPU (CUDA)")


@pytest.fixture
def gpu(monkeypatch):
    monkeypatch.setattr(torch_device, "best_device", lambda: GPU)


def holding(most_rows):
    def work(device):
        if device != CPU and device.batch(256) > most_rows:
            raise torch.OutOfMemoryError("CUDA out of memory")
        return device.batch(256)

    return work


@pytest.mark.parametrize(
    ("cuda", "mps", "title"), [(True, True, "GPU (CUDA)"), (False, True, "GPU (Apple)"), (False, False, "CPU")]
)
def test_the_best_device_is_chosen(monkeypatch, cuda, mps, title):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: cuda)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: mps)
    assert torch_device.best_device().title == title


def test_a_full_gpu_gets_smaller_batches(gpu):
    batch, device, notes = run_on_best_device(holding(20))
    assert (batch, device.title) == (16, GPU.title)
    assert "smaller batches" in found(notes, "gpu-fallback").message


def test_a_gpu_that_stays_full_gives_way_to_the_cpu(gpu):
    batch, device, notes = run_on_best_device(holding(0))
    assert (batch, device) == (256, CPU)
    assert "ran out of memory, so training went on with the CPU" in found(notes, "gpu-fallback").message


def test_a_failure_on_the_cpu_is_not_hidden(gpu):
    def broken(device):
        raise RuntimeError("a bug")

    with pytest.raises(RuntimeError, match="a bug"):
        run_on_best_device(broken)


def test_the_network_trains_although_torch_cannot_use_the_gpu_that_it_reports(tmp_path, monkeypatch):
    monkeypatch.setattr(torch_device, "best_device", lambda: Device(torch.device("cuda", 99), GPU.title))
    bench = LocalBench("network", tmp_path)
    fitted = bench.fit()
    assert fitted.info["device"] == bench.control.reported("device")[-1] == "CPU"
    assert "failed" in found(fitted.diagnostics, "gpu-fallback").message
    assert bench.accuracy(fitted) > 0.9


def test_the_encoder_on_a_gpu_agrees_with_the_graph_that_ships(gpu, tmp_path, tiny_encoder):
    bench = LocalBench("encoder", tmp_path, encoder=str(tiny_encoder))
    fitted = bench.fit()
    assert fitted.info["device"] == bench.control.reported("device")[-1] == GPU.title
    bench.check_onnx_agrees(fitted)


def test_the_encoder_goes_on_with_the_cpu(gpu, tmp_path, tiny_encoder, monkeypatch):
    def fail(*arguments):
        raise RuntimeError("CUDA error: an illegal memory access was encountered")

    monkeypatch.setattr(BertModule, "layers", fail)
    fitted = LocalBench("encoder", tmp_path, encoder=str(tiny_encoder)).fit()
    assert fitted.info["device"] == "CPU"
    assert found(fitted.diagnostics, "gpu-fallback")
    assert np.isfinite(fitted.scores[0]).all()
