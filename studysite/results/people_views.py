"""Who took part: exclusion, erasure and payment."""

from typing import Any

from django import forms
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from cropping.common.errors import InputError
from studysite.accounts.access import SignedIn
from studysite.accounts.actions import Done, once
from studysite.participation.credits import mark_as_paid
from studysite.participation.erasure import erase
from studysite.participation.exclusions import BY_HAND, set_exclusion
from studysite.participation.models import Visit
from studysite.participation.resuming import resume_code
from studysite.participation.standings import Standing, standings, tally
from studysite.participation.submissions import import_submissions
from studysite.recruitment.base import Service
from studysite.stats.wording import counted
from studysite.studies.access import own_study
from studysite.studies.models.quality import FLAGS
from studysite.studies.questions import Question, all_questions

_PEOPLE_A_PAGE = 100


class SubmissionsForm(forms.Form):
    export = forms.FileField()

    def __init__(self, *args: Any, service: Service) -> None:
        super().__init__(*args)
        self.fields["export"].label = service.export_title
        self.fields["export"].help_text = (
            f"The CSV file from the study's page on {service.title}. Returned and rejected"
            " submissions are excluded, and approved ones are marked as paid. Only ids and statuses"
            " are read, and the file is not kept."
        )


def participants(request: SignedIn, slug: str) -> HttpResponse:
    study = own_study(request, slug)
    visits = study.visits.select_related("credit", "place").defer("place__schedule")
    visits = visits.order_by("number")
    if wanted := request.GET.get("id", "").strip():
        visits = visits.filter(recruit=wanted)
    page = Paginator(visits, _PEOPLE_A_PAGE).get_page(request.GET.get("page"))
    listed = list(page)
    people = standings(study)
    questions = all_questions(study)
    rows = [_row(visit, people[visit.pk], questions) for visit in listed]
    context = {
        "study": study,
        "page": page,
        "rows": rows,
        "tally": tally(people),
        "questions": questions,
    }
    return render(request, "results/participants.html", context)


def _row(visit: Visit, standing: Standing, questions: list[Question]) -> dict[str, object]:
    is_by_hand = visit.excluded.startswith(BY_HAND)
    return {
        "visit": visit,
        "standing": standing,
        "flags": [FLAGS[flag] for flag in visit.all_flags],
        "answers": [
            (question, answer if isinstance(answer, str) else "; ".join(answer))
            for question in questions
            if (answer := visit.answers.get(question.name))
        ],
        "resume_code": resume_code(visit.number, visit.token),
        "own_reason": visit.excluded.removeprefix(BY_HAND) if is_by_hand else "",
    }


@require_POST
def change_participant(request: SignedIn, slug: str, number: int) -> HttpResponse:
    visit = get_object_or_404(own_study(request, slug).visits, number=number)
    if "erase" in request.POST or visit.erased:
        erase(visit, request.user)
        message = f"{visit} is erased."
    elif "include" in request.POST:
        set_exclusion(visit, "", request.user)
        message = f"{visit} is not excluded."
    elif reason := request.POST.get("reason", "").replace("\0", "").strip():
        set_exclusion(visit, reason, request.user)
        message = f"{visit} is excluded, with that reason."
    else:
        raise InputError("an exclusion needs a reason")
    page = (number - 1) // _PEOPLE_A_PAGE + 1
    return Done(request, message, reverse("participants", args=[slug], query={"page": page}))


@require_POST
def mark_paid(request: SignedIn, slug: str) -> HttpResponse:
    """Marks those on the page that the researcher saw, and not whoever has finished since."""
    numbers = [number for number in request.POST.get("numbers", "").split() if number.isdecimal()]
    visits = own_study(request, slug).visits.filter(number__in=numbers)
    if "unpaid" in request.POST:
        visits.update(paid=False)
    else:
        mark_as_paid(visits)
    state = "unpaid" if "unpaid" in request.POST else "paid"
    message = f"Marked {counted(visits.count(), 'participant')} as {state}."
    return Done(request, message, "participants", slug)


@once
def apply_submissions(request: SignedIn, slug: str) -> HttpResponse:
    study = own_study(request, slug)
    study.service.check_has_export()
    form = SubmissionsForm(request.POST or None, request.FILES or None, service=study.service)
    if form.is_valid():
        export = form.cleaned_data["export"].read()
        return Done(request, import_submissions(study, export, request.user), "participants", slug)
    page = {"heading": f"{study.service.title}'s export for {slug}", "button": "Apply it"}
    return render(request, "form.html", {"form": form, **page})
