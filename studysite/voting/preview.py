"""The participant's pages as a researcher sees them. Nothing is recorded."""

from django.http import HttpResponse, JsonResponse

from cropping.errors import InputError
from studysite.accounts.access import SignedIn
from studysite.studies.ballots import next_trial
from studysite.studies.frozen import design_of
from studysite.studies.models import Study
from studysite.studies.models.options import TRIAL
from studysite.studies.planning import minutes_a_visit
from studysite.studies.plans import Design
from studysite.studies.texts import fill_in_texts
from studysite.studies.views import own_study
from studysite.voting import screens
from studysite.voting.forms import MAX_COMMENT, BackgroundForm, ballot_from


def previewed_design(study: Study) -> Design:
    design = design_of(study.pk) if study.opened else Design.of(study, one_visit=True)
    if not design.roles[TRIAL]:
        raise InputError("no photo of this study is ready yet")
    fill_in_texts(design.study)
    return design


def preview(request: SignedIn, slug: str) -> HttpResponse:
    design = previewed_design(own_study(request, slug))
    study, plan, page = design.study, design.plan(0), request.GET.get("page")
    step = next_trial(plan, ballot_from(request.POST).step + 1 if "option" in request.POST else 0)
    if request.headers.get("Accept") == "application/json":
        return JsonResponse({"step": step, "ended": False})
    if not page:
        return screens.screen(
            request, study, "consent", preview="instructions", minutes=minutes_a_visit(study)
        )
    if page == "instructions":
        form = BackgroundForm() if study.ask_background else None
        return screens.screen(request, study, "instructions", preview="trials", form=form)
    if page == "trials" and step < len(plan):
        return screens.trial_screen(request, design, plan, step, preview="trials")
    if page != "done" and study.ask_comments:
        return screens.screen(request, study, "comments", preview="done", most=MAX_COMMENT)
    return screens.screen(request, study, "done", preview="done", code=study.completion_code)
