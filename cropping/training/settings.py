"""The settings of each stage: the paper's, and the light ones behind the shipped weights."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Literal, get_args, get_type_hints

from cropping.common.errors import InputError
from cropping.geometry.candidates import GRIDS


@dataclass(frozen=True)
class Settings:
    epochs: int
    learning_rate: float
    batch_size: int  # photos
    optimiser: Literal["adam", "adamw", "sgd"] = "adamw"
    weight_decay: float = 0.0
    schedule: Literal["constant", "halving", "one-cycle"] = "one-cycle"
    frozen_trunk: bool = True
    backbone_rate: float = 1.0  # the pretrained layers' share of the learning rate
    dropout: float = 0.0
    view_side: int = 160
    grid: str = "wide"
    # The weight of each loss in crop training.
    regression: float = 1.0
    listwise: float = 0.0
    pairs: float = 0.0
    imitation: float = 0.0  # of the teachers' maps
    prior: float = 0.0  # the weight, in a criterion's labels, of where people crop such photos
    # The ablation switches of the human-centric network.
    partition: bool = True
    content: bool = True
    seed: int = 0

    def describe(self, unfrozen: str = "the whole network") -> str:
        """These settings in words, for a model card.

        `unfrozen` is what learns where the trunk is not frozen.
        """
        trained = "the last block and the head" if self.frozen_trunk else unfrozen
        name = {"adam": "Adam", "adamw": "AdamW", "sgd": "SGD"}[self.optimiser]
        return (
            f"{self.epochs} epochs of {name} at {self.learning_rate:g} ({self.schedule})"
            f" on {trained}, seed {self.seed}"
        )


def parse_overrides(changes: Sequence[str]) -> dict[str, Any]:
    """The values of settings by their names, from texts like `epochs=3`."""
    kinds, overrides = get_type_hints(Settings), {}
    for key, _, text in (change.casefold().partition("=") for change in changes):
        if key not in kinds:
            raise InputError(f"{key} is not a setting; there are {', '.join(kinds)}")
        parse = _number if kinds[key] in (int, float) else _word
        overrides[key] = parse(key, kinds[key], text)
    return overrides


def _number(key: str, kind: Any, text: str) -> Any:
    least = 1 if kind is int and key != "seed" else 0
    with suppress(ValueError):
        if (number := kind(text)) >= least:
            return number
    raise InputError(f"{key} takes a positive number")


def _word(key: str, kind: Any, text: str) -> Any:
    words = {bool: ("true", "false"), str: tuple(GRIDS)}.get(kind) or get_args(kind)
    if text not in words:
        raise InputError(f"{key} takes {' or '.join(words)}")
    return text == "true" if kind is bool else text


HALVING_EPOCHS = 30

# The paper gives no batch sizes for pretraining, and no learning rate for AVA.
_PAPER_PRETRAINING = Settings(
    100, 1e-3, 32, "sgd", schedule="constant", frozen_trunk=False, view_side=224
)
PAPER = {
    "aesthetic": _PAPER_PRETRAINING,
    "composition": replace(_PAPER_PRETRAINING, epochs=90, schedule="halving"),
    "crop": Settings(40, 1e-4, 1, "adam", schedule="constant", frozen_trunk=False, grid="paper"),
}

_LIGHT_PRETRAINING = Settings(4, 1e-3, 8, weight_decay=0.05, backbone_rate=0.5, dropout=0.2)
LIGHT = {
    "aesthetic": _LIGHT_PRETRAINING,
    "composition": _LIGHT_PRETRAINING,
    "crop": Settings(
        6,
        1e-3,
        8,
        weight_decay=0.05,
        backbone_rate=0.1,
        dropout=0.5,
        regression=0.2,
        listwise=0.6,
        pairs=4,
    ),
}
LIGHT |= {
    "distilling": Settings(
        30,
        1.5e-3,
        8,
        weight_decay=0.05,
        frozen_trunk=False,
        backbone_rate=0.2,
        listwise=0.2,
        grid="dense",
        imitation=4,
        prior=0.75,
    ),
    "gaic": replace(LIGHT["crop"], grid="paper", regression=1, listwise=0, pairs=0),
    "vfn": replace(_LIGHT_PRETRAINING, epochs=3, grid="sliding"),
    "ven": replace(_LIGHT_PRETRAINING, epochs=3, grid="anchors"),
    "a2rl": Settings(8, 2e-3, 8, weight_decay=0.05, view_side=96),
    "human-centric": replace(LIGHT["crop"], pairs=1),
}
PRESETS = {"paper": LIGHT | PAPER, "light": LIGHT}
