from dataclasses import replace

import pytest

import cropping
from cropping.methods.ranking import CARD_TEXT
from cropping.weights.files import SHIPPED
from studysite.crops import catalogue, own_methods
from studysite.crops.models import Crop
from studysite.crops.requesting import request_crops
from studysite.imagesets.models import Photo
from studysite.imagesets.renditions import StoredPhoto
from tests.site.actors import add_photos, work


@pytest.mark.one_machine
def test_a_ranker_stores_no_scores_and_its_fusion_computes_them():
    add_photos(1, ["street"])
    photo = Photo.objects.get()
    for name in ("ven", "gaic", "mean:ven=2:gaic"):
        version = catalogue.current(name)
        request_crops([photo.pk], [version])
        work()
        crop = Crop.objects.get(method=version)
        assert crop.box == cropping.load(version.recipe).crop(StoredPhoto(photo)).box
        assert (crop.candidate_scores is not None) == (name == "gaic")


@pytest.mark.one_machine
def test_the_new_version_of_an_admins_earlier_ranker_says_that_it_searches():
    earlier = own_methods.add_weights("ours", SHIPPED / "ven.safetensors", "Our ranker")
    card = replace(earlier.card, architecture="It chooses among 57 sliding windows.")
    earlier.card_json, earlier.library_version = card.to_json(), "of an earlier release"
    earlier.save()
    today = catalogue.current("ours")
    assert today.origin == earlier and today.card.title == "Our ranker"
    assert CARD_TEXT in today.card.architecture
