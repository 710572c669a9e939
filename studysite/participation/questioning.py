"""Stores what a visit says around its trials. Of each page, only the first sending counts."""

from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.utils import timezone

from studysite.participation.models import Visit
from studysite.participation.models.visits import STOPPED
from studysite.participation.places import settle
from studysite.participation.question_forms import QuestionsForm
from studysite.participation.screens import screen
from studysite.studies.lifecycle import locked, note_change
from studysite.studies.models import Study
from studysite.studies.models.study import CLOSED
from studysite.studies.questions import AFTER, BEFORE, Answers, questions_of


def page_due(study: Study, visit: Visit) -> str | None:
    """Which page of questions the visit has to answer now, if any, in the study as it is now.

    Once a study is closed or a wave is over, its numbers are final, and so nobody is asked more.
    """
    if visit.erased or visit.screened_out or visit.after_close == STOPPED:
        return None
    if not visit.has_begun and _is_unanswered(study, visit, BEFORE):
        return BEFORE
    if visit.completed and _is_unanswered(study, visit, AFTER) and not _is_final(study, visit):
        return AFTER
    return None


def questions_screen(
    request: HttpRequest, study: Study, when: str, form: QuestionsForm | None = None, **more: object
) -> HttpResponse:
    """The page of questions: blank, or with the answers and errors of a form that was sent."""
    context = {"form": form or QuestionsForm(questions_of(study, when)), "when": when, **more}
    template = "participation/questions.html"
    return screen(request, study, template, 200, is_over=when == AFTER, **context)


@transaction.atomic
def store_answers(study: Study, token: str, when: str, form: QuestionsForm) -> None:
    """Stores a valid page of questions if it is due, and frees the place of one screened out."""
    study = locked(study)
    visit = _locked_visit(token)
    if not visit or page_due(study, visit) != when:
        return
    visit.answers |= form.cleaned_data
    visit.screened_out, visit.last_seen = form.screens_out(), timezone.now()
    visit.save(update_fields=["answers", "screened_out", "last_seen"])
    if visit.screened_out and not visit.after_close:
        settle(study, visit.place_id)
    elif visit.screened_out or visit.completed:
        note_change(study)


@transaction.atomic
def begin(study: Study, token: str, background: Answers) -> None:
    """Lets a visit go on from the instructions to its trials, unless questions stand before it."""
    visit = _locked_visit(token)
    if not visit or visit.has_begun or visit.erased or visit.screened_out:
        return
    if not _is_unanswered(study, visit, BEFORE):
        visit.answers |= background
        visit.has_begun, visit.last_seen = True, timezone.now()
        visit.save(update_fields=["answers", "has_begun", "last_seen"])


def _locked_visit(token: str) -> Visit | None:
    """The visit as it is now. At a lab's computer, it may have just gone to the next person."""
    return Visit.objects.select_for_update(no_key=True).filter(token=token).first()


def _is_unanswered(study: Study, visit: Visit, when: str) -> bool:
    return any(question.name not in visit.answers for question in questions_of(study, when))


def _is_final(study: Study, visit: Visit) -> bool:
    return study.state == CLOSED or bool(visit.after_close) or visit.place.wave < study.wave
