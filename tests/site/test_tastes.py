"""Tastes are fitted to every task's answers, at several shapes."""

import pytest

from studysite.participation.simulated import simulate_crowd
from studysite.results.models import Fit
from tests.site.actors import opened, table, text, work

pytestmark = pytest.mark.one_machine


def fitted(admin, **settings):
    simulate_crowd(opened(participants=10, simulated=True, **settings))
    admin.post("/studies/test/tastes/")
    work()
    return Fit.objects.get()


@pytest.mark.parametrize("task", ["rank", "rate", "draw"])
def test_weights_are_fitted_to_the_option_that_came_first(admin, photos, task):
    fit = fitted(admin, task=task, aspects=["1:1", "16:9"])
    assert "plain ACS" in text(admin.get("/studies/test/tastes/"))
    assert 30 <= fit.result["choices"] <= 80
    assert fit.participants == sorted(set(table(admin)["participant"]))


def test_no_preference_teaches_nothing(admin, photos):
    fit = fitted(admin, no_preference=True)
    picks = table(admin).query("kind == 'vote' and chosen != '(none)'")
    assert fit.result["choices"] == len(picks)


def test_a_study_of_one_method_is_refused_with_the_reason(admin, photos):
    fitted(admin, task="rate", methods=["center"])
    assert "one method's box before all other boxes" in text(admin.get("/studies/test/tastes/"))
