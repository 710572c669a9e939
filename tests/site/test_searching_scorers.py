import pytest

import cropping
from studysite.crops import catalogue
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
