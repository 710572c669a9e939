"""Many photos through some methods, decoding ahead of the network, in flat memory."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from cropping.common.errors import InputError, PhotoError
from cropping.common.halving import Halving
from cropping.common.parallel import map_ahead
from cropping.geometry.candidates import parse_aspect
from cropping.images.photos import Photo, PhotoLike, as_photo
from cropping.methods.base import Batch, Crop, Method

Source = TypeVar("Source")


@dataclass
class Outcome(Generic[Source]):
    """One photo with its crops by method name, best first, or why it has none."""

    source: Source
    photo: Photo | None = None
    error: PhotoError | None = None
    crops: dict[str, list[Crop]] = field(default_factory=dict)


def open_many(
    sources: Iterable[Source], opener: Callable[[Source], PhotoLike] | None = None
) -> Iterator[Outcome[Source]]:
    """Each photo with its preview decoded, in order. A photo that can't be read fails alone."""

    def attempt(source: Source) -> Outcome[Source]:
        try:
            photo = as_photo(opener(source) if opener else source)  # type: ignore[arg-type]
            photo.preview  # noqa: B018  (decodes it here, in the thread)
        except PhotoError as error:
            # A new error, since the traceback holds on to whatever had been decoded.
            return Outcome(source, error=PhotoError(str(error)))
        return Outcome(source, photo)

    return map_ahead(attempt, sources)


def crop_many(
    sources: Iterable[Source],
    methods: Sequence[Method],
    aspect: str | float | None = None,
    k: int = 1,
    opener: Callable[[Source], PhotoLike] | None = None,
) -> Iterator[Outcome[Source]]:
    """Crops each photo with each method, in order. Methods share their networks' work.

    A batch that runs out of memory is halved. A photo that a method can't crop fails alone.
    """
    ratio = parse_aspect(aspect)
    _check_names(methods)

    def crop_together(outcomes: Sequence[Outcome[Source]]) -> None:
        batch = Batch([outcome.photo for outcome in outcomes if outcome.photo], ratio)
        try:
            for method in methods:
                for outcome, crops in zip(outcomes, method.crop_batch(batch, k), strict=True):
                    outcome.crops[method.name] = crops
        except PhotoError as error:
            for outcome in outcomes:
                if len(outcomes) > 1:
                    crop_together([outcome])
                else:
                    outcome.photo, outcome.error, outcome.crops = None, PhotoError(str(error)), {}

    batch_size = max(method.batch_size for method in methods)
    opened, halving = open_many(sources, opener), Halving()
    while outcomes := list(itertools.islice(opened, batch_size)):
        halving.map(crop_together, [outcome for outcome in outcomes if outcome.photo])
        yield from outcomes


def _check_names(methods: Sequence[Method]) -> None:
    """Refuses two methods of one name, since an outcome holds its crops by name."""
    named: dict[str, Method] = {}
    for method in methods:
        first = named.setdefault(method.name, method)
        is_same = type(first) is type(method) and first.version == method.version
        if first is not method and not (method.name and is_same):
            raise InputError(
                f"two of the methods are named {method.name!r}; give each its own `name`"
            )
