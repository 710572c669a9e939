"""The one training loop. Each step has its own seed, so resuming a run changes nothing."""

import hashlib
import io
import time
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from copy import deepcopy
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim.lr_scheduler import LambdaLR
from tqdm import tqdm

from cropping.common.errors import InputError
from cropping.common.halving import Halving
from cropping.common.writing import replacing
from cropping.datasets import Sample
from cropping.training.settings import HALVING_EPOCHS, Settings

CHECKPOINT_SECONDS = 60

Loss = Callable[[Sequence[Sample], np.random.Generator], Tensor]
State = dict[str, Any]


def fit(
    net: nn.Module,
    samples: Sequence[Sample],
    loss_of: Loss,
    settings: Settings,
    checkpoint: Path,
    shape_of: Callable[[Sample], Hashable] = lambda sample: None,
) -> None:
    """Trains `net` in place, from its checkpoint if there is one.

    Only photos of one `shape_of` share a batch. A batch that runs out of memory is worked on in
    parts, and still makes one step.
    """
    first_batches = _batches(samples, settings, shape_of, epoch=0)
    _calibrate(net, first_batches, loss_of, settings)
    per_epoch = len(first_batches)
    optimiser = _optimiser(net, settings)
    identity = _identity(net, samples, settings)
    start = _resume(checkpoint, identity, net, optimiser)
    scheduler = _scheduler(optimiser, settings, per_epoch, start)
    for module in net.modules():
        # Batches are too small to re-estimate any normalisation from. With fixed statistics, a
        # photo's loss also does not depend on which others are in its part of the batch.
        module.training = not isinstance(module, nn.BatchNorm2d)
    halving, saved_at, average = Halving(), time.monotonic(), 0.0
    batches: list[list[Sample]] = []
    total = settings.epochs * per_epoch
    progress = tqdm(range(start, total), checkpoint.stem, total, initial=start, mininterval=2)
    for step in progress:
        epoch, index = divmod(step, per_epoch)
        if index == 0 or not batches:
            batches = _batches(samples, settings, shape_of, epoch)
        loss = halving.run(partial(_set_gradients, net, loss_of, settings, step), batches[index])
        optimiser.step()
        scheduler.step()
        average += (loss - average) / min(step - start + 1, 50)
        progress.set_postfix(epoch=epoch + 1, loss=f"{average:.3f}", refresh=False)
        if index == per_epoch - 1 or time.monotonic() - saved_at > CHECKPOINT_SECONDS:
            state = {"net": net.state_dict(), "optimiser": optimiser.state_dict()}
            _save_checkpoint(checkpoint, {"identity": identity, "step": step + 1, **state})
            saved_at = time.monotonic()
    net.eval()


def _set_gradients(
    net: nn.Module, loss_of: Loss, settings: Settings, step: int, parts: list[Sequence[Sample]]
) -> float:
    """Adds up the gradients of a batch's parts, each by its share of photos, and gives the loss."""
    net.zero_grad()  # also drops what a try that ran out of memory left
    rng, photos, batch_loss = _seeded(settings.seed, step), sum(map(len, parts)), 0.0
    for part in parts:
        loss = loss_of(part, rng) * (len(part) / photos)
        if not loss.isfinite():
            raise InputError("training diverged; try a lower learning rate")
        loss.backward()
        batch_loss += loss.item()
    return batch_loss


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
    """Seeds torch for one step, and gives that step's generator for NumPy."""
    rng = np.random.default_rng([seed, 1, step])
    torch.manual_seed(rng.integers(2**62))
    return rng


def _batches(
    samples: Sequence[Sample],
    settings: Settings,
    shape_of: Callable[[Sample], Hashable],
    epoch: int,
) -> list[list[Sample]]:
    """An epoch's batches, in an order that depends only on the seed and the epoch."""
    rng = np.random.default_rng([settings.seed, 0, epoch])
    by_shape = defaultdict(list)
    for index in rng.permutation(len(samples)):
        by_shape[shape_of(samples[index])].append(samples[index])
    size = settings.batch_size
    batches = [
        alike[at : at + size] for alike in by_shape.values() for at in range(0, len(alike), size)
    ]
    return [batches[index] for index in rng.permutation(len(batches))]


@torch.no_grad()
def _calibrate(
    net: nn.Module, batches: list[list[Sample]], loss_of: Loss, settings: Settings
) -> None:
    """Sets the normalisations that have seen no photo yet from the first few batches."""
    net.eval()
    unset = [module for module in net.modules() if _has_seen_nothing(module)]
    halving = Halving()

    def add_to_statistics(step: int, before: list[State], parts: list[Sequence[Sample]]) -> None:
        for module, state in zip(unset, before, strict=True):
            module.train().load_state_dict(state)  # a try that ran out of memory must not count
        rng = _seeded(settings.seed, step)
        for part in parts:
            loss_of(part, rng)

    for step, batch in enumerate(batches[: max(4, 128 // settings.batch_size)]):
        before = [deepcopy(module.state_dict()) for module in unset]
        halving.run(partial(add_to_statistics, step, before), batch)


def _has_seen_nothing(module: nn.Module) -> bool:
    return (
        isinstance(module, nn.BatchNorm2d)
        and module.momentum is None
        and bool((module.state_dict()["running_var"] == 1).all())
    )


def _optimiser(net: nn.Module, settings: Settings) -> torch.optim.Optimizer:
    """The optimiser that the settings name, with a rate of their own for pretrained layers."""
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


def _scheduler(
    optimiser: torch.optim.Optimizer, settings: Settings, per_epoch: int, start: int
) -> LambdaLR:
    """Sets each step's learning rate from its number alone, so a checkpoint needs no more."""

    def factor(step: int) -> float:
        if settings.schedule == "halving":
            return 0.5 ** (step // (HALVING_EPOCHS * per_epoch))
        if settings.schedule == "one-cycle":
            # The curve that the shipped weights were trained on, which is not OneCycleLR's.
            done = step / (settings.epochs * per_epoch)
            return float(min(0.05 + done / 0.2, (1 + np.cos(np.pi * done)) / 2))
        return 1.0

    for group in optimiser.param_groups:
        group["initial_lr"] = group["lr"]
    return LambdaLR(optimiser, factor, last_epoch=start - 1)


def _identity(net: nn.Module, samples: Sequence[Sample], settings: Settings) -> str:
    """A hash of a run's settings, first weights and data, which its checkpoint must match."""
    digest = hashlib.sha256(repr(settings).encode())
    for parameter in net.parameters():
        digest.update(parameter.detach().cpu().numpy().tobytes())
    for sample in samples:
        digest.update(repr((sample.name, sample.size)).encode())
        for annotation in (
            sample.crops,
            sample.rated,
            sample.ratings,
            sample.pairs,
            sample.votes,
            sample.people,
            sample.labels,
        ):
            digest.update(b"" if annotation is None else annotation.tobytes())
    return digest.hexdigest()


def _resume(
    checkpoint: Path, identity: str, net: nn.Module, optimiser: torch.optim.Optimizer
) -> int:
    """Loads the checkpoint, if there is one, and gives the step to go on from."""
    if not checkpoint.exists():
        return 0
    saved = torch.load(checkpoint, map_location="cpu", weights_only=True)
    if saved["identity"] != identity:
        raise InputError(
            f"{checkpoint} is from a run with other data or settings;"
            " repeat that run to finish it, or delete the file to start again"
        )
    net.load_state_dict(saved["net"])
    # Only the moments: the saved rates are those of the last step, not those to schedule from.
    optimiser.load_state_dict(optimiser.state_dict() | {"state": saved["optimiser"]["state"]})
    return int(saved["step"])
