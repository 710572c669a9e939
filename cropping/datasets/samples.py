"""What a dataset holds, whichever layout it was read from."""

from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import numpy as np

from cropping.geometry.boxes import Floats, Size

TRAIN, VALIDATION, TEST = "train", "val", "test"
_KINDS = ("crops", "rated", "pairs")  # of what people said at a shape


@dataclass(eq=False)
class Sample:
    """One photo and what people said of it. Boxes are in pixels."""

    name: str
    split: str = ""  # empty where the dataset has no splits
    path: Path | None = None
    size: Size = (0, 0)
    orientation: int = 1  # its file's EXIF tag
    crops: Floats = field(default_factory=partial(np.empty, (0, 4)))  # drawn by people
    rated: Floats = field(default_factory=partial(np.empty, (0, 4)))
    ratings: Floats = field(default_factory=partial(np.empty, 0))  # of the rated boxes
    pairs: Floats = field(default_factory=partial(np.empty, (0, 2, 4)))
    votes: Floats = field(default_factory=partial(np.empty, (0, 2)))  # for each side of a pair
    people: Floats = field(default_factory=partial(np.empty, (0, 4)))
    labels: Floats | None = None  # of the whole photo: AVA's rating counts, or KU-PCP's classes
    # For `crops`, `rated` and `pairs`, the shape that each was asked for at. It is empty if free.
    aspects: dict[str, list[str]] = field(default_factory=dict)
    fingerprint: int | None = None  # where it is known without opening the photo

    @property
    def has_size(self) -> bool:
        """Whether its photo was found. A dataset can be read without its photos."""
        return min(self.size) > 0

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

    def is_in(self, split: str) -> bool:
        return split == "all" or self.split in (split, "")

    def by_shape(self) -> dict[str, "Sample"]:
        """What people said of the photo at each shape, of which the free one is the empty text."""
        shapes = sorted({aspect for aspects in self.aspects.values() for aspect in aspects})
        return {aspect: self._at(aspect) for aspect in shapes} if any(shapes) else {"": self}

    def only_at(self, aspect: str) -> "Sample":
        """A copy with only what people said of it at one of its shapes."""
        sample = self.by_shape()[aspect]
        counts = {kind: len(getattr(sample, kind)) for kind in _KINDS}
        return replace(sample, aspects={kind: [aspect] * count for kind, count in counts.items()})

    def _at(self, aspect: str) -> "Sample":
        crops, rated, pairs = (
            np.flatnonzero([its == aspect for its in self.aspects.get(kind, ())]) for kind in _KINDS
        )
        return replace(
            self,
            crops=self.crops[crops],
            rated=self.rated[rated],
            ratings=self.ratings[rated],
            pairs=self.pairs[pairs],
            votes=self.votes[pairs],
            aspects={},
        )

    def rated_by_votes(self) -> "Sample":
        """A copy in which each box of a pair is rated by the share of its votes that it won.

        Half a vote for and against it keeps a box with few votes from the ends of the scale.
        """
        boxes, places = np.unique(self.pairs.reshape(-1, 4), axis=0, return_inverse=True)
        won, cast = (
            np.bincount(places.ravel(), votes, len(boxes))
            for votes in (self.votes.ravel(), self.votes.sum(axis=1).repeat(2))
        )
        return replace(self, rated=boxes, ratings=(won + 0.5) / (cast + 1), aspects={})


@dataclass
class Dataset:
    title: str
    samples: list[Sample]
    skipped: dict[str, str] = field(default_factory=dict)  # the cause, by the photo's name
    same_annotators: bool = False  # each photo's nth crop is by the same person
    origin: str = ""  # who labelled it, in a sentence, if it was collected in a study
    is_simulated: bool = False  # no person gave its labels
    unusable: list[Sample] = field(default_factory=list)  # those that `skipped` names

    @property
    def marked_title(self) -> str:
        """Its title, with a warning if its labels are simulated."""
        return f"{self.title} (simulated labels)" if self.is_simulated else self.title

    def split(self, name: str) -> list[Sample]:
        """The samples of one split, or of `all`. A dataset without splits gives all for each."""
        return [sample for sample in self.samples if sample.is_in(name)]
