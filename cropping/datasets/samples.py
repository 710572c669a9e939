"""What a dataset holds, whichever layout it was read from."""

from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np

from cropping.geometry.boxes import Floats, Size

TRAIN, TEST = "train", "test"


@dataclass(eq=False)
class Sample:
    """One photo and what people said of it. Boxes are in pixels."""

    name: str
    split: str = ""  # empty where the dataset has no splits
    path: Path | None = None
    size: Size = (0, 0)
    crops: Floats = field(default_factory=partial(np.empty, (0, 4)))  # drawn by people
    rated: Floats = field(default_factory=partial(np.empty, (0, 4)))
    ratings: Floats = field(default_factory=partial(np.empty, 0))  # of the rated boxes
    pairs: Floats = field(default_factory=partial(np.empty, (0, 2, 4)))
    votes: Floats = field(default_factory=partial(np.empty, (0, 2)))  # for each side of a pair
    people: Floats = field(default_factory=partial(np.empty, (0, 4)))
    labels: Floats | None = None  # of the whole photo: AVA's rating counts, or KU-PCP's classes

    @property
    def best_crop(self) -> Floats | None:
        """The first person's crop, or else the box rated highest."""
        if len(self.crops):
            return np.asarray(self.crops[0])
        return self.rated[self.ratings.argmax()] if len(self.rated) else None

    @property
    def can_judge(self) -> bool:
        """Whether it has crops, ratings or voted pairs to measure a method by."""
        return bool(len(self.crops) or len(self.rated) or len(self.pairs))


@dataclass
class Dataset:
    title: str
    samples: list[Sample]
    skipped: dict[str, str] = field(default_factory=dict)  # the cause, by the photo's name
    same_annotators: bool = False  # each photo's nth crop is by the same person

    def split(self, name: str) -> list[Sample]:
        """The samples of one split, or of `all`. A dataset without splits gives all for each."""
        return [sample for sample in self.samples if name == "all" or sample.split in (name, "")]
