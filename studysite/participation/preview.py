"""The participant's pages as a researcher sees them. Nothing is recorded."""

from dataclasses import replace
from typing import Any
from urllib.parse import urlencode

from django.http import Http404, HttpResponse

from cropping.common.errors import InputError
from studysite.accounts.access import SignedIn
from studysite.participation import applicants, exits, screens
from studysite.participation.ballots import next_trial
from studysite.participation.forms import MAX_COMMENT, ballot_from, named_answer
from studysite.participation.frozen import design_of
from studysite.participation.question_forms import PAGE_FIELD, BackgroundForm, QuestionsForm
from studysite.participation.questioning import questions_screen
from studysite.participation.resuming import resume_code
from studysite.participation.screens import Position, SeeOther, screen
from studysite.participation.trial_lists import trial_texts
from studysite.studies.access import own_study
from studysite.studies.drafts import check_is_prepared
from studysite.studies.forecast import minutes_a_visit
from studysite.studies.models import Study
from studysite.studies.models.options import TRIAL
from studysite.studies.questions import AFTER, BEFORE, questions_of
from studysite.studies.schedules import Design, Step
from studysite.studies.texts import fill_in_texts

_AFTER_QUESTIONS = {BEFORE: "instructions", AFTER: "comments"}


def previewed_design(study: Study) -> Design:
    """A design to preview, with the study as it is now: its codes can change after opening."""
    if study.opened:
        return replace(design_of(study.pk, study.wave), study=study)
    check_is_prepared(study)
    design = Design.of(study, one_visit=True)
    if not design.roles[TRIAL]:
        raise InputError("no photo of this study is ready yet")
    fill_in_texts(study)
    return design


def preview(request: SignedIn, slug: str, ticket: str = "") -> HttpResponse:
    """Shows a page of a visit. With a `ticket`, it is a test run by the service's own link."""
    design = previewed_design(own_study(request, slug))
    study, schedule, page = design.study, design.schedule(0), request.GET.get("page")
    tester = applicants.from_ticket(ticket, study)
    if ticket and not tester:
        raise Http404
    context: dict[str, Any] = {"tester": tester, "resume_code": resume_code(0, "")}
    if PAGE_FIELD in request.POST:
        return _try_questions(request, study, context)
    if request.method == "POST" and "credit" not in request.POST:
        return _go_on(request, study, schedule)
    if page in (exits.DECLINED, exits.SMALL_WINDOW, exits.SCREENED_OUT):
        return exits.notice(request, study, page, preview=page, **context)
    if not page:
        minutes = minutes_a_visit(study)
        return screen(
            request,
            study,
            "participation/consent.html",
            preview=BEFORE if questions_of(study, BEFORE) else "instructions",
            minutes=minutes,
            **context,
        )
    if page == BEFORE:
        return questions_screen(request, study, BEFORE, preview=BEFORE, **context)
    if page == "instructions":
        form = BackgroundForm() if study.ask_background else None
        return screen(
            request,
            study,
            "participation/instructions.html",
            preview="trials",
            form=form,
            **context,
        )
    step, undos = named_answer(request.GET) if "step" in request.GET else (0, 0)
    position = Position(next_trial(schedule, step), undos, "can_undo" in request.GET)
    if page == "trials" and position.step < len(schedule):
        trials = trial_texts(design, schedule)
        return screens.trial_screen(request, study, trials, position, preview="trials", **context)
    if page in ("trials", AFTER) and questions_of(study, AFTER):
        return questions_screen(request, study, AFTER, preview=AFTER, **context)
    if page != "done" and study.ask_comments:
        return screen(
            request,
            study,
            "participation/comments.html",
            preview="done",
            most=MAX_COMMENT,
            **context,
        )
    if tester and "credit" in request.POST:
        problem = study.service.grant_credit(tester.recruit)
        context["credit_answer"] = problem or f"{study.service.title} granted it."
    return exits.done(request, study, preview="done", **context)


def _try_questions(request: SignedIn, study: Study, context: dict[str, Any]) -> HttpResponse:
    """Checks a page of questions as a real visit would, and leads to where its answers lead."""
    when = BEFORE if request.POST[PAGE_FIELD] == BEFORE else AFTER
    form = QuestionsForm(questions_of(study, when), request.POST)
    if not form.is_valid():
        return questions_screen(request, study, when, form, preview=when, **context)
    page = exits.SCREENED_OUT if form.screens_out() else _AFTER_QUESTIONS[when]
    return SeeOther(f"{request.path}?page={page}")


def _go_on(request: SignedIn, study: Study, schedule: list[Step]) -> HttpResponse:
    """Answers a form as a real visit would, and keeps the position in the address."""
    position, page = Position(0), request.GET.get("page", "")
    if "undo" in request.POST:
        step, undos = named_answer(request.POST)
        position = Position(step, undos + 1)
    elif study.task.answer_field in request.POST:
        ballot = ballot_from(request.POST, study.task)
        if further_page := screens.further_page(request, study, ballot, page=page):
            return further_page
        position = Position(next_trial(schedule, ballot.step + 1), ballot.undos, can_undo=True)
    if screens.wants_receipt(request):
        return screens.receipt(position)
    query = {"page": page, "step": position.step, "undos": position.undos}
    if position.can_undo:
        query["can_undo"] = ""
    return SeeOther(f"{request.path}?{urlencode(query)}")
