"""An admin's method as the library's, so that commands can run it on any photo."""

from cropping.common.errors import InputError
from cropping.images.fingerprints import Fingerprints
from cropping.methods.base import Method, Scorer
from cropping.methods.fusion import Fusion
from cropping.methods.registry import Loader
from studysite.crops import catalogue
from studysite.crops.loading import source_of
from studysite.crops.models import COMPUTED, MethodVersion
from studysite.crops.specs import library_names


class _SavedFit(Fusion):
    """A fusion that has also learned from the photos of the votes that it was fitted to."""

    def __init__(self, fusion: Scorer, version: MethodVersion) -> None:
        super().__init__([fusion])
        self._fitted_on = version.training_photos

    @property
    def training_photos(self) -> Fingerprints:
        return self._fitted_on


def installed_method(name: str, device: str | None = None) -> Method:
    """The version that new studies get of an admin's model, weights or saved fit."""
    version = catalogue.look_up(name, or_retired=True)
    if version.kind != COMPUTED:
        raise InputError(
            f"{name} holds imported {version.kind} of some photos, and can't crop or score others;"
            " `cropstudy import_model` imports the model itself"
        )
    if not version.library_version:
        raise InputError(
            f"{name} has yet to be fitted to this release's scorers; crop a set with it on the site"
        )
    loader, source = Loader(device=device), source_of(version)
    method = loader.load(source) if version.weights else _SavedFit(loader.scorer(source), version)
    method.card = version.card
    return method


def installed_titles() -> dict[str, str]:
    """The titles of the methods on offer that `installed_method` gives, by their names."""
    own = [name for name in catalogue.method_names() if name not in library_names()]
    versions = catalogue.listing(own).versions
    return {name: found.card.title for name, found in versions.items() if found.kind == COMPUTED}
