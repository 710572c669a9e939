"""What every cropping method offers."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import astuple, dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from cropping.common.errors import InputError
from cropping.geometry.boxes import (
    Box,
    Floats,
    as_boxes,
    box_fault,
    clip_slight_overruns,
    reshaped,
    whole_pixels,
)
from cropping.geometry.candidates import (
    DEFAULT_GRID,
    GRIDS,
    best_distinct,
    candidates,
    parse_aspect,
)
from cropping.images.fingerprints import NO_PHOTOS, Fingerprints
from cropping.images.photos import Photo, PhotoLike, as_photo
from cropping.weights.cards import Card

# Raise this with any change to decoding, previews or candidates that could move a box.
PIPELINE = 2


class Crop(NamedTuple):
    x1: int
    y1: int
    x2: int
    y2: int
    score: float | None = None

    @property
    def box(self) -> Box:
        return Box(self.x1, self.y1, self.x2, self.y2)


@dataclass
class Batch:
    """Photos that several methods work on, and the results that those methods can share."""

    photos: Sequence[Photo]
    aspect: float | None = None
    given_boxes: Sequence[Floats] | None = None
    features: dict[str, Any] = field(default_factory=dict)  # by the hash of a network's trunk
    notes: dict[str, list[dict[str, Any]]] = field(default_factory=dict)  # to show, by version
    # By the scorer's id, since two of one class may differ. Holding it keeps the id its own.
    _scores: dict[int, tuple["Scorer", list[Floats]]] = field(default_factory=dict, init=False)

    def keep_scores(self, scorer: "Scorer", scores: list[Floats]) -> None:
        """Spares the scorer from scoring these photos' boxes again."""
        self._scores[id(scorer)] = scorer, scores

    def kept_scores(self, scorer: "Scorer") -> list[Floats] | None:
        return self._scores[id(scorer)][1] if id(scorer) in self._scores else None

    def boxes(self, grid: str) -> Sequence[Floats]:
        """For each photo, the boxes to score: those that were given, or else the grid's."""
        if self.given_boxes is not None:
            return self.given_boxes
        return [candidates(photo.size, self.aspect, grid) for photo in self.photos]


class Method(ABC):
    """A way to crop photos. A subclass sets `card` and writes `crop_batch`."""

    card: Card
    name = ""  # set by the registry
    uses_network = False  # and so runs best on a GPU
    uses_people = False
    revision = 1  # raise it when anything moves the boxes that `version` does not cover
    code_digest = ""  # of a plug-in's package; set by the registry

    @property
    def batch_size(self) -> int:
        """How many photos are worth giving to `crop_batch` at once."""
        return 1

    def crop(self, photo: PhotoLike, aspect: str | float | None = None) -> Crop:
        """The best crop, optionally of a fixed shape such as `"16:9"`."""
        return self.top_crops(photo, 1, aspect)[0]

    def top_crops(self, photo: PhotoLike, k: int, aspect: str | float | None = None) -> list[Crop]:
        """Up to `k` crops that differ from each other, best first."""
        if k < 1:
            raise InputError("k must be 1 or more")
        return self.crop_batch(Batch([as_photo(photo)], parse_aspect(aspect)), k)[0]

    def score(self, photo: PhotoLike, boxes: ArrayLike) -> Floats:
        """A score for each of the boxes. Higher is better."""
        raise InputError(f"{self.name} gives one crop and can't score boxes")

    @abstractmethod
    def crop_batch(self, batch: Batch, k: int = 1) -> list[list[Crop]]:
        """For each photo, up to `k` crops, best first."""

    @property
    def components(self) -> Sequence["Scorer"]:
        """The scorers whose scores this method is made of."""
        return ()

    @property
    def training_photos(self) -> Fingerprints:
        """The photos that this method learned from, and must not be judged on."""
        of_components = [component.training_photos for component in self.components]
        return np.unique(np.concatenate([NO_PHOTOS, *of_components]))

    @property
    def algorithm(self) -> str:
        """What this method's code is known by. Once registered, not its class's name."""
        return self.name or type(self).__qualname__

    def identity(self) -> tuple[object, ...]:
        """Everything that decides this method's boxes. Stored crops are reused while it holds."""
        return (self.algorithm, self.revision)

    @cached_property
    def version(self) -> str:
        """A hash of the method's identity, of a plug-in's code, and of how photos are prepared."""
        facts = repr((PIPELINE, self.identity())) + self.code_digest
        return hashlib.sha256(facts.encode()).hexdigest()


class OneBox(Method):
    """Proposes one box. For a fixed shape it gives the most similar box of that shape."""

    @abstractmethod
    def propose(self, photo: Photo, aspect: float | None) -> ArrayLike:
        """The method's box for this photo, in pixels."""

    def crop_batch(self, batch: Batch, k: int = 1) -> list[list[Crop]]:
        crops = []
        for photo in batch.photos:
            box = whole_pixels(self.propose(photo, batch.aspect), photo.size)
            crops.append(
                [Crop(*(reshaped(box, batch.aspect, photo.size) if batch.aspect else box))]
            )
        return crops


class Scorer(Method):
    """A method that scores boxes, and crops to the best candidate.

    Scores are standardised by constants, so that they can be fused, and a box's score never
    depends on the other boxes or photos.
    """

    grid = DEFAULT_GRID

    @abstractmethod
    def compute_scores(self, batch: Batch) -> list[Floats]:
        """For each photo, the scores of its boxes in `batch.boxes(self.grid)`."""

    def score_batch(self, batch: Batch) -> list[Floats]:
        """Like `compute_scores`, but checked, and computed only once for a batch."""
        scores = batch.kept_scores(self)
        if scores is None:
            scores = self.compute_scores(batch)
            self.check_and_keep(batch, scores)
        return scores

    def check_and_keep(self, batch: Batch, scores: list[Floats]) -> None:
        """Keeps newly computed scores in the batch, if there is a finite one for each box."""
        for values, boxes in zip(scores, batch.boxes(self.grid), strict=True):
            if values.shape != (len(boxes),) or not np.isfinite(values).all():
                raise InputError(f"{self.name} did not give one finite score for each box")
        batch.keep_scores(self, scores)

    def score(self, photo: PhotoLike, boxes: ArrayLike) -> Floats:
        photo, boxes = as_photo(photo), np.atleast_2d(as_boxes(boxes))
        if not boxes.size:
            return np.empty(0)
        if boxes.shape[1:] != (4,):
            raise InputError("each box needs four numbers: x1, y1, x2, y2")
        boxes = clip_slight_overruns(boxes, photo.size)
        for box in boxes:
            if fault := box_fault(box, photo.size):
                raise InputError(fault)
        return self.score_batch(Batch([photo], given_boxes=[boxes]))[0]

    def crop_batch(self, batch: Batch, k: int = 1) -> list[list[Crop]]:
        return [
            best_crops(boxes, scores, k)
            for boxes, scores in zip(batch.boxes(self.grid), self.score_batch(batch), strict=True)
        ]

    def identity(self) -> tuple[object, ...]:
        return (*super().identity(), astuple(GRIDS[self.grid]))


def best_crops(boxes: Floats, scores: Floats, k: int) -> list[Crop]:
    """Up to `k` of the boxes that differ from each other, best first."""
    return [
        Crop(*Box(*map(int, boxes[index])), float(scores[index]))
        for index in best_distinct(boxes, scores, k)
    ]


class Criterion(Scorer):
    """The easy way to add a scorer: set `card`, `mean` and `spread`, and write `judge`."""

    mean = 0.0
    spread = 1.0

    @abstractmethod
    def judge(self, photo: Photo, boxes: Floats) -> ArrayLike:
        """A raw score for each box, given in pixels."""

    def compute_scores(self, batch: Batch) -> list[Floats]:
        return [
            (np.asarray(self.judge(photo, boxes), dtype=float) - self.mean) / self.spread
            for photo, boxes in zip(batch.photos, batch.boxes(self.grid), strict=True)
        ]

    def identity(self) -> tuple[object, ...]:
        return (*super().identity(), self.mean, self.spread)
