"""GPUs that can't compute, and batches that don't fit. The failures are injected."""

import shutil
import sys
import weakref

import numpy as np
import pytest
import torch

import cropping
from cropping.common.halving import Halving, is_out_of_memory
from cropping.datasets import Sample
from cropping.methods.network import NetworkScorer
from cropping.networks import engines
from cropping.networks.cpu_engine import CpuEngine
from cropping.networks.graphs import Graph
from cropping.training.loop import fit
from cropping.training.settings import Settings
from tests.helpers import DEMO, command, photo_folder
from tests.library import layouts

CAT = DEMO / "close-ups" / "cat.jpg"
NO_KERNEL = "CUDA error: no kernel image is available for execution on the device"


@pytest.fixture
def gpu(monkeypatch):
    """A card that PyTorch lists. Set `gpu["error"]` to make it fail at its first operation."""
    card, ones = {"error": None}, torch.ones

    def ones_on_card(*size, device):
        if card["error"]:
            raise card["error"]
        return ones(*size)

    monkeypatch.setattr(shutil, "which", lambda name: name)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "ones", ones_on_card)
    caches = (engines._best_device, engines._gpu_fault)
    for cached in caches:
        cached.cache_clear()
    yield card
    for cached in caches:
        cached.cache_clear()


def test_a_card_that_computes_is_chosen(gpu):
    assert (engines.choose_device(), engines.choose_device("CUDA:1")) == ("cuda", "cuda:1")


def test_a_card_without_kernels_gives_way_to_the_cpu_and_that_is_said_once(gpu, caplog):
    gpu["error"] = RuntimeError(f"{NO_KERNEL}\nFor debugging consider passing")
    assert command("crop", CAT).stdout == command("crop", CAT, "--device=cpu").stdout
    (message,) = caplog.messages
    assert message.endswith(f"({NO_KERNEL}), so the CPU is used.")


def test_a_card_without_kernels_is_refused_where_it_is_asked_for(gpu):
    gpu["error"] = RuntimeError(NO_KERNEL)
    refusal = command("crop", CAT, "--device=cuda", fails=True).stderr
    assert f"({NO_KERNEL}); choose the device `cpu`" in refusal


def test_without_pytorch_a_card_is_left_alone_and_commands_give_the_line_that_installs_it(
    gpu, monkeypatch, caplog, tmp_path
):
    monkeypatch.setitem(sys.modules, "torchvision", None)
    assert command("crop", CAT).stdout == command("crop", CAT, "--device=cpu").stdout
    (warning,) = caplog.messages
    assert warning.startswith("The CPU is used, because the NVIDIA card needs the extra `torch`")
    refusals = [
        command(*arguments, fails=True).stderr
        for arguments in (
            ("crop", CAT, "--device=cuda"),
            ("crop", CAT, "--device=torch-cpu"),
            ("train", "acs", tmp_path / "not read yet", "--out", tmp_path),
        )
    ]
    for message in (warning, *refusals):
        assert f'`{sys.executable} -m pip install "timm>=' in message
        assert "transformers" not in message


def test_running_out_of_memory_is_told_from_other_errors():
    with pytest.raises(RuntimeError) as on_cpu:
        torch.empty(2**60, dtype=torch.uint8)
    cublas = RuntimeError("CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate`")
    assert all(map(is_out_of_memory, (on_cpu.value, cublas, torch.OutOfMemoryError())))
    assert not any(map(is_out_of_memory, (RuntimeError(NO_KERNEL), ValueError("out of memory"))))


def test_what_a_failed_try_held_is_freed_before_the_next():
    held = weakref.WeakSet()

    def work(part):
        assert not held
        features = torch.zeros(len(part))
        held.add(features)
        if len(part) > 2:
            raise MemoryError
        return part

    assert Halving().map(work, "abcde") == ["ab", "cd", "e"]


def with_room_for(photos, monkeypatch):
    """Makes the CPU engine take batches of eight. Gives the sizes of those that it is given."""
    sizes, features = [], CpuEngine.features

    def limited(engine, previews):
        sizes.append(len(previews))
        if len(previews) > photos:
            raise torch.OutOfMemoryError("CUDA out of memory")
        return features(engine, previews)

    monkeypatch.setattr(NetworkScorer, "batch_size", 8)
    monkeypatch.setattr(CpuEngine, "features", limited)
    return sizes


def test_crop_halves_a_batch_that_does_not_fit_and_keeps_to_that_size(tmp_path, monkeypatch):
    arguments = ("crop", photo_folder(tmp_path, 11), "--method=center", "--method=semantic")
    expected = command(*arguments).stdout
    sizes = with_room_for(3, monkeypatch)
    assert command(*arguments).stdout == expected
    assert sizes == [8, 4, 2, 2, 2, 2, 2, 1]


def test_commands_say_so_where_not_even_one_photo_fits(tmp_path, monkeypatch):
    def no_room(graph, inputs):
        raise torch.OutOfMemoryError("CUDA out of memory")

    monkeypatch.setattr(Graph, "run", no_room)
    for arguments in (("crop", CAT), ("evaluate", layouts.own(tmp_path, 8))):
        assert "too little memory" in command(*arguments, fails=True).stderr
    with pytest.raises(torch.OutOfMemoryError):
        list(cropping.crop_many([CAT], [cropping.load("gaic")]))


def trained_with_room_for(photos, checkpoint, failing_pass):
    """A small network with a normalisation, after a run whose larger batches fail half-way."""
    torch.manual_seed(0)
    norm = torch.nn.BatchNorm2d(2, affine=False, momentum=None)
    net = torch.nn.Sequential(torch.nn.Conv2d(1, 2, 1), norm, torch.nn.Conv2d(2, 1, 1))
    pixels = torch.randn(12, 1, 4, 4)

    def run_out(gradient=None):
        raise torch.OutOfMemoryError("CUDA out of memory")

    def loss_of(batch, rng):
        inputs = pixels[[int(sample.name) for sample in batch]]
        hidden = net[:2](inputs)
        if len(batch) > photos and failing_pass == "forward":
            run_out()
        if len(batch) > photos and hidden.requires_grad:
            hidden.register_hook(run_out)  # by then the last layer has its gradients
        return (net[2](hidden) - inputs.square()).square().mean()

    samples = [Sample(str(index)) for index in range(len(pixels))]
    fit(net, samples, loss_of, Settings(3, 0.001, 6, "sgd"), checkpoint)
    return net


def test_training_in_parts_takes_the_steps_of_whole_batches(tmp_path):
    whole = trained_with_room_for(6, tmp_path / "whole", "backward").state_dict()
    in_parts = trained_with_room_for(2, tmp_path / "parts", "backward").state_dict()
    for name, values in whole.items():
        np.testing.assert_allclose(in_parts[name], values, atol=1e-6, err_msg=name)


def test_a_failed_try_does_not_count_in_a_normalisation(tmp_path):
    whole = trained_with_room_for(6, tmp_path / "whole", "forward")[1]
    in_parts = trained_with_room_for(3, tmp_path / "parts", "forward")[1]
    assert (whole.num_batches_tracked, in_parts.num_batches_tracked) == (2, 4)
    np.testing.assert_allclose(in_parts.running_mean, whole.running_mean, atol=1e-6)
