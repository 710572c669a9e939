"""Tastes are fitted to a study of another task than choosing, at several shapes."""

import pytest

from studysite.imagesets.models import ImageSet
from studysite.participation.simulated import simulate_crowd
from studysite.results.models import Fit
from studysite.studies.drafts import open_study
from studysite.studies.study_files import create_study
from tests.site.actors import add_boxes, table, text, work

pytestmark = pytest.mark.one_machine


def fitted(admin, **settings):
    study = create_study({"slug": "test", "seed": 1} | settings, simulated=True)
    work()
    open_study(study)
    study.refresh_from_db()
    simulate_crowd(study)
    admin.post("/studies/test/tastes/")
    work()
    return Fit.objects.get()


def test_weights_are_fitted_to_rankings_at_every_shape(admin, photos):
    for box in ("0,0,120,120", "0,0,200,100"):
        add_boxes("corner", {f"{n}.jpg": box for n in range(8)}, list(ImageSet.objects.all()))
    design = {"methods": ["corner", "center"], "aspects": ["1:1", "2:1"], "participants": 5}
    fit = fitted(admin, task="rank", **design)
    assert "plain ACS" in text(admin.get("/studies/test/tastes/"))
    rankings = table(admin).query("kind == 'vote'")
    assert fit.result["choices"] == len(rankings)
    assert fit.participants == sorted(set(rankings["participant"]))


def test_a_study_of_one_method_is_refused_with_the_reason(admin, photos):
    fitted(admin, task="rate", methods=["left"], participants=1)
    assert "one method's box before all other boxes" in text(admin.get("/studies/test/tastes/"))
