"""A visit's pages: plain forms, whose key is the token in their address."""

from django.contrib.auth.decorators import login_not_required
from django.db import transaction
from django.http import Http404, HttpRequest, HttpResponse
from django.urls import reverse
from django.utils import timezone

from studysite.core import files
from studysite.participation import applicants, exits, screens
from studysite.participation.access import for_participants
from studysite.participation.ballots import Progress, cast, progress_of, undo
from studysite.participation.erasure import erase
from studysite.participation.forms import MAX_COMMENT, BackgroundForm, ballot_from, named_answer
from studysite.participation.models import Visit
from studysite.participation.models.visits import STOPPED
from studysite.participation.resuming import resume_code
from studysite.participation.screens import Position, SeeOther, screen
from studysite.participation.turns import in_turn
from studysite.studies.models import Study
from studysite.studies.models.options import option_file
from studysite.studies.models.study import CLOSED


@for_participants
@in_turn
def visit_page(request: HttpRequest, slug: str, token: str) -> HttpResponse:
    """Takes what a visit sends, or shows where it stands: instructions, a trial, or the end."""
    progress, study = _find(slug, token)
    if _is_handed_over(request, study, progress):
        return _locked_out(request, study)
    if "undo" in request.POST:
        return _acknowledge(request, undo(progress, *named_answer(request.POST)))
    if study.task.answer_field in request.POST:
        return _vote(request, study, progress)
    if request.method == "POST":
        _store_page(request, progress.visit, study)
        return SeeOther(request.path)
    if not progress.has_ended and not progress.has_begun:
        form = BackgroundForm() if study.ask_background else None
        code = resume_code(progress.number, token)
        return screen(
            request, study, "participation/instructions.html", form=form, resume_code=code
        )
    if not progress.has_ended and progress.step < len(progress.schedule):
        trial = progress.design, progress.schedule, _position(progress)
        return screens.trial_screen(request, *trial)
    cast(progress, None)  # a visit of nothing but ties has no vote to complete it
    return _ending(request, Visit.objects.select_related("study").get(pk=progress.visit))


def _find(slug: str, token: str) -> tuple[Progress, Study]:
    progress = progress_of(token)
    if not progress or (study := progress.design.study).slug != slug:
        raise Http404
    return progress, study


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


def _ending(request: HttpRequest, visit: Visit) -> HttpResponse:
    study = visit.study
    if visit.erased:
        reason = exits.ERASED_WHEN_DONE if visit.had_completed else exits.ERASED
        return exits.notice(request, study, reason)
    if not visit.completed:
        return exits.notice(request, study, STOPPED, can_withdraw=True)
    if study.ask_comments and visit.comment is None and study.state != CLOSED:
        return screen(request, study, "participation/comments.html", is_over=True, most=MAX_COMMENT)
    return exits.done(request, study)


def _vote(request: HttpRequest, study: Study, progress: Progress) -> HttpResponse:
    ballot = ballot_from(request.POST, study.task)
    if further_page := screens.further_page(request, study, ballot):
        return further_page
    return _acknowledge(request, cast(progress, ballot))


def _acknowledge(request: HttpRequest, progress: Progress) -> HttpResponse:
    if screens.wants_receipt(request):
        return screens.receipt(_position(progress), ended=progress.has_ended)
    return SeeOther(request.path)


@transaction.atomic
def _store_page(request: HttpRequest, pk: int, study: Study) -> None:
    """Stores the form of the instructions, or of the comments. Only the first of each counts."""
    row = Visit.objects.filter(pk=pk, erased=False)
    if "comment" in request.POST:
        comment = request.POST["comment"].replace("\0", "").strip()[: 2 * MAX_COMMENT]
        row.filter(comment=None).exclude(completed=None).update(comment=comment)
    else:
        form = BackgroundForm(request.POST)
        answers = form.cleaned_data if study.ask_background and form.is_valid() else {}
        row.filter(has_begun=False).update(
            has_begun=True, answers=answers, last_seen=timezone.now()
        )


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
