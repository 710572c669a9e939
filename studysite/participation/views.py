"""A visit's pages: plain forms, whose key is the token in their address."""

from django.contrib.auth.decorators import login_not_required
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse

from studysite.core import files
from studysite.participation import applicants, exits, questioning, screens
from studysite.participation.access import for_participants
from studysite.participation.ballots import Progress, cast, progress_of, undo
from studysite.participation.erasure import erase
from studysite.participation.forms import MAX_COMMENT, ballot_from, named_answer
from studysite.participation.frozen import trials_of
from studysite.participation.models import Visit
from studysite.participation.models.visits import STOPPED
from studysite.participation.question_forms import PAGE_FIELD, BackgroundForm, QuestionsForm
from studysite.participation.resuming import resume_code
from studysite.participation.screens import Position, SeeOther, screen
from studysite.participation.turns import in_turn
from studysite.studies.models import Study
from studysite.studies.models.options import option_file
from studysite.studies.models.study import CLOSED
from studysite.studies.questions import BEFORE, questions_of


@for_participants
@in_turn
def visit_page(request: HttpRequest, slug: str, token: str) -> HttpResponse:
    """Takes what a visit sends, or shows where it stands: its beginning, a trial, or its end."""
    progress, study = _find(slug, token)
    if _is_handed_over(request, study, progress):
        return _locked_out(request, study)
    if "undo" in request.POST:
        return _acknowledge(request, undo(progress, *named_answer(request.POST)))
    if study.task.answer_field in request.POST:
        return _vote(request, study, progress)
    if PAGE_FIELD in request.POST:
        return _take_questions(request, token)
    if request.method == "POST":
        _store_page(request, token, study)
        return SeeOther(request.path)
    if not progress.has_ended and not progress.has_begun:
        return _beginning(request, study, progress)
    if not progress.has_ended and progress.step < len(progress.schedule):
        trials = trials_of(progress.study, progress.place)
        return screens.trial_screen(request, study, trials, _position(progress))
    cast(progress, None)  # a visit of nothing but ties has no vote to complete it
    return _ending(request, _visit(token))


def _find(slug: str, token: str) -> tuple[Progress, Study]:
    progress = progress_of(token)
    if not progress or (study := progress.design.study).slug != slug:
        raise Http404
    return progress, study


def _visit(token: str) -> Visit:
    """The visit with its study as it is now, which a design's study need not be."""
    visits = Visit.objects.select_related("study", "place").defer("place__schedule")
    return get_object_or_404(visits, token=token)


def _is_handed_over(request: HttpRequest, study: Study, progress: Progress) -> bool:
    """Whether a lab's visit is asked for without its cookie. Its address stays in the history."""
    cookie = request.COOKIES.get(applicants.COOKIE)
    return study.service.shares_computer and not progress.erased and cookie != progress.browser


def _locked_out(request: HttpRequest, study: Study) -> HttpResponse:
    if screens.wants_receipt(request):
        return screens.refusal("locked")
    return exits.notice(request, Study.objects.get(pk=study.pk), exits.HANDED_OVER)


def _position(progress: Progress) -> Position:
    return Position(progress.step, progress.undos, bool(progress.can_undo))


def _beginning(request: HttpRequest, study: Study, progress: Progress) -> HttpResponse:
    if questions_of(study, BEFORE) and questioning.page_due(study, _visit(progress.token)):
        return questioning.questions_screen(request, study, BEFORE)
    form = BackgroundForm() if study.ask_background else None
    code = resume_code(progress.number, progress.token)
    return screen(request, study, "participation/instructions.html", form=form, resume_code=code)


def _ending(request: HttpRequest, visit: Visit) -> HttpResponse:
    study = visit.study
    if visit.erased:
        reason = exits.ERASED_WHEN_DONE if visit.had_completed else exits.ERASED
        return exits.notice(request, study, reason)
    if not visit.completed:
        reason = exits.SCREENED_OUT if visit.screened_out else STOPPED
        return exits.notice(request, study, reason, can_withdraw=True)
    if when := questioning.page_due(study, visit):
        return questioning.questions_screen(request, study, when)
    if study.ask_comments and visit.comment is None and study.state != CLOSED:
        return screen(request, study, "participation/comments.html", is_over=True, most=MAX_COMMENT)
    return exits.done(request, study)


def _vote(request: HttpRequest, study: Study, progress: Progress) -> HttpResponse:
    if not progress.has_begun and questions_of(study, BEFORE):
        return (
            screens.refusal("early") if screens.wants_receipt(request) else SeeOther(request.path)
        )
    ballot = ballot_from(request.POST, study.task)
    if further_page := screens.further_page(request, study, ballot):
        return further_page
    return _acknowledge(request, cast(progress, ballot))


def _acknowledge(request: HttpRequest, progress: Progress) -> HttpResponse:
    if screens.wants_receipt(request):
        return screens.receipt(_position(progress), ended=progress.has_ended)
    return SeeOther(request.path)


def _take_questions(request: HttpRequest, token: str) -> HttpResponse:
    """Stores a page of questions, or shows it again with its errors. A stale one is dropped."""
    visit = _visit(token)
    when = questioning.page_due(visit.study, visit)
    if when and when == request.POST[PAGE_FIELD]:
        form = QuestionsForm(questions_of(visit.study, when), request.POST)
        if not form.is_valid():
            return questioning.questions_screen(request, visit.study, when, form)
        questioning.store_answers(visit.study, token, when, form)
    return SeeOther(request.path)


def _store_page(request: HttpRequest, token: str, study: Study) -> None:
    """Stores the form of the instructions, or of the comments. Only the first of each counts."""
    if "comment" in request.POST:
        comment = request.POST["comment"].replace("\0", "").strip()[: 2 * MAX_COMMENT]
        completed = Visit.objects.filter(token=token, erased=False).exclude(completed=None)
        completed.filter(comment=None).update(comment=comment)
    else:
        form = BackgroundForm(request.POST)
        background = form.cleaned_data if study.ask_background and form.is_valid() else {}
        questioning.begin(study, token, background)


@for_participants
@in_turn
def withdraw(request: HttpRequest, slug: str, token: str) -> HttpResponse:
    progress, study = _find(slug, token)
    if _is_handed_over(request, study, progress):
        return _locked_out(request, study)
    visit = Visit.objects.get(pk=progress.visit)
    if request.method == "POST":
        erase(visit)
    elif not visit.erased:
        return screen(
            request, study, "participation/withdraw.html", has_completed=bool(visit.completed)
        )
    return SeeOther(reverse("visit", args=[slug, token]))


@login_not_required
def option(request: HttpRequest, token: str) -> HttpResponse:
    """Serves a picture from a shared store. Those on the server's own disk never get this far."""
    return files.image_response(option_file(token))
