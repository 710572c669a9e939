"""Crops that were made beforehand, to be judged beside those of methods that are run."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from cropping.datasets import Sample
from cropping.geometry.boxes import Box
from cropping.images.fingerprints import NO_PHOTOS, Fingerprints

_ROUNDING = 1  # pixel


@dataclass(eq=False)
class GivenCrops:
    """One method's boxes of a dataset's photos."""

    name: str
    title: str
    boxes: dict[tuple[str, str], Box] = field(default_factory=dict)  # by sample's name and shape
    faults: dict[str, str] = field(default_factory=dict)  # why a sample has none, where known
    training_photos: Fingerprints = field(default_factory=NO_PHOTOS.copy)
    is_by_annotators: bool = False  # a dataset's, so they may be the very crops to judge by
    remarks: list[str] = field(default_factory=list)  # that a reader of its figures needs

    def lack(self, sample: Sample) -> str:
        """Why it can't be judged at every shape that people cropped the photo to, if it can't."""
        for aspect in cropped_shapes(sample):
            if (sample.name, aspect) not in self.boxes:
                shape = f" at {aspect}" if aspect else ""
                return self.faults.get(sample.name, f"{self.name} has no crop of it{shape}")
        return ""

    def repeats(self, samples: Sequence[Sample]) -> set[str]:
        """The names of the samples where its box is one of people's."""
        return {
            sample.name
            for sample in samples
            for aspect, at_shape in cropped_shapes(sample).items()
            if (box := self.boxes.get((sample.name, aspect)))
            and (np.abs(at_shape.crops - box).max(axis=1) <= _ROUNDING).any()
        }


def cropped_shapes(sample: Sample) -> dict[str, Sample]:
    """The sample at each shape at which someone cropped it."""
    return {aspect: each for aspect, each in sample.by_shape().items() if len(each.crops)}
