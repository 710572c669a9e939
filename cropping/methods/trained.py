"""What every method that comes from a weights file has in common."""

from typing import ClassVar, TypeGuard

from cropping.common.errors import InputError
from cropping.geometry.candidates import DEFAULT_GRID, GRIDS
from cropping.images.fingerprints import Fingerprints
from cropping.methods.base import Method, Scorer
from cropping.weights.files import Weights

RUNNERS: dict[str, type["Trained"]] = {}  # by the kind of weights file that each runs


class Trained(Method):
    """A method that runs a weights file.

    Its network starts on first use, so that its card or version costs only reading the file.
    """

    kind: ClassVar[str]  # of the weights files that this class runs
    uses_network = True
    is_standardised = True  # whether any scores of its are on the scale that fusions need

    def __init_subclass__(cls) -> None:
        if "kind" in vars(cls):
            RUNNERS[cls.kind] = cls

    def __init__(self, weights: Weights, device: str | None = None) -> None:
        self.weights, self.device = weights, device
        self.card = weights.card
        self.grid = weights.options.get("grid", DEFAULT_GRID)
        if self.grid not in GRIDS:
            raise InputError(
                f"{weights.path} needs the candidates {self.grid!r} of a newer release"
            )

    @property
    def algorithm(self) -> str:
        return self.kind

    @property
    def training_photos(self) -> Fingerprints:
        return self.weights.training_photos

    def identity(self) -> tuple[object, ...]:
        return (*super().identity(), self.weights.digest, self.weights.options)


def can_be_fused(method: Method) -> TypeGuard[Scorer]:
    """Whether it gives scores on the scale that all of a fusion's components share."""
    has_own_scale = isinstance(method, Trained) and not method.is_standardised
    return isinstance(method, Scorer) and not has_own_scale
