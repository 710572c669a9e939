"""The participant's pages as a researcher sees them. Nothing is recorded."""

from dataclasses import replace
from typing import Any
from urllib.parse import urlencode

from django.http import Http404, HttpResponse

from cropping.common.errors import InputError
from studysite.accounts.access import SignedIn
from studysite.participation import applicants, exits, screens, sona
from studysite.participation.ballots import next_trial
from studysite.participation.forms import MAX_COMMENT, BackgroundForm, ballot_from, named_answer
from studysite.participation.frozen import design_of
from studysite.participation.resuming import resume_code
from studysite.participation.screens import Position, SeeOther, screen
from studysite.studies.access import own_study
from studysite.studies.drafts import unfinished_preparation
from studysite.studies.forecast import minutes_a_visit
from studysite.studies.models import Study
from studysite.studies.models.options import TRIAL
from studysite.studies.schedules import Design, Step
from studysite.studies.texts import fill_in_texts


def previewed_design(study: Study) -> Design:
    """With the study as it is now, because its codes can be corrected after opening."""
    if study.opened:
        return replace(design_of(study.pk), study=study)
    if unfinished_preparation(study):
        raise InputError("the draft is still being prepared")
    design = Design.of(study, one_visit=True)
    if not design.roles[TRIAL]:
        raise InputError("no photo of this study is ready yet")
    fill_in_texts(study)
    return design


def preview(request: SignedIn, slug: str, ticket: str = "") -> HttpResponse:
    """With a `ticket`, it is a test run: the researcher came by the recruitment service's link."""
    design = previewed_design(own_study(request, slug))
    study, plan, page = design.study, design.plan(0), request.GET.get("page")
    tester = applicants.from_ticket(ticket, study)
    if ticket and not tester:
        raise Http404
    shown: dict[str, Any] = {"tester": tester, "resume_code": resume_code(0, "")}
    if request.method == "POST" and "credit" not in request.POST:
        return _go_on(request, study, plan)
    if page in (exits.DECLINED, exits.SMALL_WINDOW):
        return exits.notice(request, study, page, preview=page, **shown)
    if not page:
        minutes = minutes_a_visit(study)
        return screen(request, study, "consent", preview="instructions", minutes=minutes, **shown)
    if page == "instructions":
        form = BackgroundForm() if study.ask_background else None
        return screen(request, study, "instructions", preview="trials", form=form, **shown)
    step, undos = named_answer(request.GET) if "step" in request.GET else (0, 0)
    position = Position(next_trial(plan, step), undos, "can_undo" in request.GET)
    if page == "trials" and position.step < len(plan):
        return screens.trial_screen(request, design, plan, position, preview="trials", **shown)
    if page != "done" and study.ask_comments:
        return screen(request, study, "comments", preview="done", most=MAX_COMMENT, **shown)
    if tester and "credit" in request.POST:
        shown["sona_said"] = sona.ask_for_credit(study, tester.recruit) or "SONA granted it."
    return exits.done(request, study, preview="done", **shown)


def _go_on(request: SignedIn, study: Study, plan: list[Step]) -> HttpResponse:
    """Answers a form as a real visit would, and keeps the position in the address."""
    position, page = Position(0), request.GET.get("page", "")
    if "undo" in request.POST:
        step, undos = named_answer(request.POST)
        position = Position(step, undos + 1)
    elif "option" in request.POST:
        ballot = ballot_from(request.POST)
        if screens.needs_worst(request, study, ballot):
            return screens.to_the_worst(request, ballot, page=page)
        position = Position(next_trial(plan, ballot.step + 1), ballot.undos, can_undo=True)
    if screens.wants_receipt(request):
        return screens.receipt(position)
    query = {"page": page, "step": position.step, "undos": position.undos}
    if position.can_undo:
        query["can_undo"] = ""
    return SeeOther(f"{request.path}?{urlencode(query)}")
