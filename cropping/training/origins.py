"""What a model's card says of who gave its labels."""

import re
from dataclasses import replace

from cropping.datasets import Dataset
from cropping.weights.cards import Card

_SIMULATED = "simulated labels"


def with_origin(card: Card, dataset: Dataset) -> Card:
    """The card with the dataset's origin. Simulated labels are named first, and in its title.

    They are also in the title of a network that was built on one that learned from them.
    """
    warning = ""
    if dataset.is_simulated:
        warning = (
            f"It learned from {_SIMULATED}. No person gave the labels of {dataset.title} that are"
            " called people's here."
        )
    # A card that quotes its backbone's may have both sentences already.
    middle = card.training.replace(warning, "").replace(dataset.origin, "")
    training = re.sub(" +", " ", f"{warning} {middle} {dataset.origin}").strip()
    title = f"{card.title} ({_SIMULATED})" if _SIMULATED in training else card.title
    return replace(card, title=title, training=training)
