"""The one training loop. Each step has its own seed, so resuming a run changes nothing."""

import hashlib
import io
import time
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from tqdm import tqdm

from cropping.common.errors import InputError
from cropping.common.writing import replacing
from cropping.datasets import Sample
from cropping.training.settings import HALVING_EPOCHS, Settings

CHECKPOINT_SECONDS = 60

Loss = Callable[[Sequence[Sample], np.random.Generator], Tensor]


def fit(
    net: nn.Module,
    samples: Sequence[Sample],
    loss_of: Loss,
    settings: Settings,
    checkpoint: Path,
    shape_of: Callable[[Sample], Hashable] = lambda sample: None,
) -> None:
    """Trains in place. Only photos of one `shape_of` share a batch."""
    _calibrate(net, _batches(samples, settings, shape_of, epoch=0), loss_of, settings)
    optimiser = _optimiser(net, settings)
    rates = [group["lr"] for group in optimiser.param_groups]
    per_epoch = len(_batches(samples, settings, shape_of, epoch=0))
    total = settings.epochs * per_epoch
    identity = _identity(net, samples, settings)
    start = _resume(checkpoint, identity, net, optimiser)
    saved_at, average = time.monotonic(), 0.0
    batches: list[list[Sample]] = []
    for module in net.modules():
        # Batches are too small to re-estimate any normalisation from.
        module.training = not isinstance(module, nn.BatchNorm2d)
    progress = tqdm(range(start, total), checkpoint.stem, total, initial=start, mininterval=2)
    for step in progress:
        epoch, index = divmod(step, per_epoch)
        if index == 0 or not batches:
            batches = _batches(samples, settings, shape_of, epoch)
        for group, rate in zip(optimiser.param_groups, rates, strict=True):
            group["lr"] = rate * _rate_factor(settings, step / total, epoch)
        loss = loss_of(batches[index], _seeded(settings.seed, step))
        if not loss.isfinite():
            raise InputError("training diverged; try a lower learning rate")
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        average += (loss.item() - average) / min(step - start + 1, 50)
        progress.set_postfix(epoch=epoch + 1, loss=f"{average:.3f}", refresh=False)
        if index == per_epoch - 1 or time.monotonic() - saved_at > CHECKPOINT_SECONDS:
            state = {"net": net.state_dict(), "optimiser": optimiser.state_dict()}
            _save_checkpoint(checkpoint, {"identity": identity, "step": step + 1, **state})
            saved_at = time.monotonic()
    net.eval()


def _save_checkpoint(path: Path, state: dict[str, object]) -> None:
    # Through memory, since torch reports a full disk as a fault of its own.
    content = io.BytesIO()
    torch.save(state, content)
    with replacing(path) as file:
        file.write(content.getbuffer())


def low_precision(device: torch.device) -> torch.autocast:
    """Computes in bfloat16 where the processor does that itself, and so faster."""
    is_native = (
        torch.cuda.is_bf16_supported(including_emulation=False)
        if device.type == "cuda"
        else torch.cpu._is_avx512_bf16_supported()
    )
    return torch.autocast(device.type, torch.bfloat16, enabled=is_native)


def _seeded(seed: int, step: int) -> np.random.Generator:
    rng = np.random.default_rng([seed, 1, step])
    torch.manual_seed(rng.integers(2**62))
    return rng


def _batches(
    samples: Sequence[Sample],
    settings: Settings,
    shape_of: Callable[[Sample], Hashable],
    epoch: int,
) -> list[list[Sample]]:
    rng = np.random.default_rng([settings.seed, 0, epoch])
    by_shape = defaultdict(list)
    for index in rng.permutation(len(samples)):
        by_shape[shape_of(samples[index])].append(samples[index])
    size = settings.batch_size
    batches = [
        some[at : at + size] for some in by_shape.values() for at in range(0, len(some), size)
    ]
    return [batches[index] for index in rng.permutation(len(batches))]


@torch.no_grad()
def _calibrate(
    net: nn.Module, batches: list[list[Sample]], loss_of: Loss, settings: Settings
) -> None:
    """Sets the normalisations that have seen no photo yet from the first few batches."""
    net.eval()
    for module in net.modules():
        module.training = (
            isinstance(module, nn.BatchNorm2d)
            and module.momentum is None
            and bool((module.state_dict()["running_var"] == 1).all())
        )
    for step, batch in enumerate(batches[: max(4, 128 // settings.batch_size)]):
        loss_of(batch, _seeded(settings.seed, step))


def _optimiser(net: nn.Module, settings: Settings) -> torch.optim.Optimizer:
    pretrained: list[Tensor] = []
    new: list[Tensor] = []
    for name, parameter in net.named_parameters():
        if parameter.requires_grad:
            (pretrained if {"trunk", "late"} & set(name.split(".")) else new).append(parameter)
    rate, decay = settings.learning_rate, settings.weight_decay
    groups: list[dict[str, Any]] = [
        {"params": new},
        {"params": pretrained, "lr": rate * settings.backbone_rate},
    ]
    if settings.optimiser == "sgd":
        return torch.optim.SGD(groups, rate, momentum=0.9, weight_decay=decay)
    kind = torch.optim.AdamW if settings.optimiser == "adamw" else torch.optim.Adam
    return kind(groups, rate, weight_decay=decay, fused=True)


def _rate_factor(settings: Settings, done: float, epoch: int) -> float:
    if settings.schedule == "one-cycle":
        return float(min(0.05 + done / 0.2, (1 + np.cos(np.pi * done)) / 2))
    return 0.5 ** (epoch // HALVING_EPOCHS) if settings.schedule == "halving" else 1.0


def _identity(net: nn.Module, samples: Sequence[Sample], settings: Settings) -> str:
    digest = hashlib.sha256(repr(settings).encode())
    for parameter in net.parameters():
        digest.update(parameter.detach().cpu().numpy().tobytes())
    for s in samples:
        digest.update(repr((s.name, s.size)).encode())
        for said in (s.crops, s.rated, s.ratings, s.pairs, s.votes, s.people, s.labels):
            digest.update(b"" if said is None else said.tobytes())
    return digest.hexdigest()


def _resume(
    checkpoint: Path, identity: str, net: nn.Module, optimiser: torch.optim.Optimizer
) -> int:
    if not checkpoint.exists():
        return 0
    saved = torch.load(checkpoint, map_location="cpu", weights_only=True)
    if saved["identity"] != identity:
        raise InputError(
            f"{checkpoint} is from a run with other data or settings;"
            " repeat that run to finish it, or delete the file to start again"
        )
    net.load_state_dict(saved["net"])
    optimiser.load_state_dict(saved["optimiser"])
    return int(saved["step"])
