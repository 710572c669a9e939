"""The versions of a saved fit: a fusion whose weights were fitted to a study's votes."""

from dataclasses import replace
from typing import Any

from cropping.images.fingerprints import Fingerprints
from cropping.methods.registry import Loader
from cropping.methods.specs import Spec
from cropping.weights.cards import Card
from studysite.crops.loading import source_of
from studysite.crops.models import COMPUTED, Method, MethodVersion, Refit
from studysite.crops.own_methods import add_version, check_name
from studysite.crops.specs import spec_of, version_digest, version_fields
from studysite.work.reconciler import send_soon

UNFITTED = "A weighted fusion, still to be refitted to its votes."
_ERASED = "A fusion that was fitted to votes. Its weights were erased with a participant's votes."


def scorers_version() -> str:
    """The version of the scorers that this release fuses, whatever admins have brought."""
    return spec_of("acs").version


def add_fusion(name: str, recipe: str, training: str, fitted_on: Fingerprints) -> MethodVersion:
    """Saves a fit as a method. `training` tells on its card what it was fitted to."""
    name = check_name(name)
    fields = fusion_fields(f"{name} (fitted ACS)", recipe, training, fitted_on)
    return add_version(name, Card.from_json(fields["card_json"]), **fields)


def fusion_fields(
    title: str, recipe: str, training: str, fitted_on: Fingerprints
) -> dict[str, Any]:
    """The fields of a version that fuses this release's scorers with weights fitted to votes."""
    spec = Spec.of(Loader().load(recipe))
    card = replace(spec.card, title=title, training=f"{training}\n\n{spec.card.training}")
    return version_fields(spec, fitted_on) | {"recipe": recipe, "card_json": card.to_json()}


def add_unfitted(method: Method, earlier: MethodVersion) -> MethodVersion:
    """Adds a new version of a saved fit, which a worker completes."""
    title = method.current.card.title if method.current else earlier.card.title
    fields: dict[str, Any] = {"uses_network": True, "training_marks": earlier.training_marks}
    version = add_version(method.name, Card(title, UNFITTED), **fields)
    Method.objects.filter(pk=method.pk).update(retired=method.retired)
    request_refit(version)
    return version


def request_refit(version: MethodVersion) -> None:
    """Asks a worker to fit the weights of a version that has none yet."""
    Refit.objects.create(method=version)
    send_soon()


def erase_versions(method: Method) -> None:
    """Erases a saved fit's weights and crops. Opened studies keep its title and their options."""
    for version in method.versions.filter(weights="", kind=COMPUTED, erased=False):
        Refit.objects.filter(method=version).delete()
        version.crops.all().delete()
        version.card_json = Card(version.card.title, _ERASED).to_json()
        version.erased, version.recipe, version.library_version = True, "", ""
        version.save()


def is_for_this_release(version: MethodVersion) -> bool:
    """Whether a version with an `origin` is the one that this release makes of it."""
    assert version.origin
    spec = spec_of(source_of(version.origin))
    return version.digest == version_digest(version.origin.digest, spec.version)
