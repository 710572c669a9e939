"""A release that computes other boxes must leave stored methods and studies working."""

import pytest

from cropping.methods import base
from cropping.weights.files import SHIPPED
from studysite.crops import catalogue, loading, own_methods, specs
from studysite.crops.models import Crop, MethodVersion, Refit
from studysite.studies.models import Study
from studysite.studies.readiness import readiness
from studysite.work.models import CANCELLED, DONE
from tests.site.actors import Participant, add_photos, draft, opened, text, work

pytestmark = pytest.mark.one_machine


def forget_methods():
    for cached in (specs.spec_of, loading.loader, loading.loaded):
        cached.cache_clear()


@pytest.fixture
def upgrade(monkeypatch):
    def to_next_release():
        monkeypatch.setattr(base, "PIPELINE", base.PIPELINE + 1)
        forget_methods()

    yield to_next_release
    forget_methods()


@pytest.fixture
def fitted(admin, photos):
    """A finished study whose weights have been fitted."""
    opened(participants=6)
    for liked in ("left", "right") * 3:
        Participant().begin().finish(liked)
    admin.post("/studies/test/tastes/")
    work()
    return Study.objects.get()


def saved(admin, whose=""):
    admin.post("/studies/test/tastes/", {"save": whose})
    return MethodVersion.objects.latest("pk")


def test_imported_weights_go_on_cropping_and_an_open_study_keeps_its_crops(photos, upgrade):
    imported = own_methods.add_weights("mine", SHIPPED / "gaic.safetensors", "Mine")
    before = opened(methods=["mine", "source"])
    options = list(before.stimuli.values_list("options", flat=True))
    for _ in range(2):
        upgrade()
        version = catalogue.current("mine")
        assert version != imported
        assert (version, version.card) == (catalogue.current("mine"), imported.card)
    add_photos(5, ["new"])
    after = opened(slug="after", methods=["mine", "source"])
    assert after.stimuli.count() == 8
    assert version.crops.filter(state=DONE).count() == 8
    assert before.arms.get(position=0).method == imported
    assert list(before.stimuli.values_list("options", flat=True)) == options


def test_weights_imported_after_an_upgrade_replace_the_carried_ones(upgrade):
    own_methods.add_weights("mine", SHIPPED / "gaic.safetensors")
    upgrade()
    catalogue.current("mine")
    newer = own_methods.add_weights("mine", SHIPPED / "semantic.safetensors")
    assert catalogue.current("mine") == newer


def test_a_saved_fit_is_refitted_from_the_votes_that_count(admin, fitted, upgrade):
    old = saved(admin)
    assert "fitted to 48 votes" in old.card.training
    admin.post("/studies/test/participants/1/", {"reason": "late"})
    upgrade()
    study = opened(slug="next", methods=[old.name, "source"], keep_trained_photos=True)
    new = study.arms.get(position=0).method
    assert (new.origin, new) == (old, catalogue.current(old.name))
    assert "fitted to 40 votes" in new.card.training
    assert new.recipe != old.recipe
    assert MethodVersion.objects.get(pk=old.pk).recipe == old.recipe


def test_a_fit_that_awaits_its_refit_still_leaves_out_its_photos(admin, fitted, upgrade):
    name = saved(admin).name
    upgrade()
    assert draft(slug="next", methods=[name, "source"]).left_out == {
        f"it was used to train or fit {name}": 8
    }


def test_a_fit_whose_votes_are_gone_says_so_and_crops_nothing(admin, fitted, upgrade):
    name = saved(admin, "p002").name
    admin.post("/studies/test/participants/2/", {"reason": "late"})
    upgrade()
    study = draft(slug="next", methods=[name, "source"], keep_trained_photos=True)
    assert "no votes of participant p002 count" in readiness(study).obstacle
    assert not Crop.objects.filter(method__name=name, state=DONE).exists()


def test_a_refit_is_not_completed_with_another_releases_scorers(admin, fitted, upgrade):
    name = saved(admin).name
    upgrade()
    asked = catalogue.current(name)
    upgrade()
    work()
    assert "another release" in Refit.objects.get(method=asked).error
    assert not MethodVersion.objects.get(pk=asked.pk).recipe


def test_a_cancelled_refit_can_be_retried(admin, fitted, upgrade):
    name = saved(admin).name
    upgrade()
    catalogue.current(name)
    Refit.objects.update(state=CANCELLED)
    settings = {"slug": "next", "methods": [name, "source"], "keep_trained_photos": True}
    assert "cancelled" in readiness(draft(**settings)).obstacle
    for rank in (18, 20):
        admin.post(f"/status/{rank}/")
    assert opened(**settings).stimuli.count() == 8


def test_weights_for_other_scorers_are_neither_shown_nor_saved(admin, fitted, upgrade):
    upgrade()
    page = text(admin.get("/studies/test/tastes/"))
    assert "scorers have changed" in page
    assert "mean:aesthetic" not in page
    assert "fit them again" in text(admin.post("/studies/test/tastes/", {"save": ""}))
    admin.post("/studies/test/tastes/")
    work()
    assert saved(admin).recipe in text(admin.get("/studies/test/tastes/"))
