"""The page that prepares a report, and the downloads of it and of the preregistration."""

import io
from dataclasses import asdict

from django.http import FileResponse, HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.views.decorators.cache import never_cache

from cropping.common.errors import InputError
from studysite.accounts.access import SignedIn
from studysite.core import aside
from studysite.results.sending import attachment
from studysite.results.supplement import registering
from studysite.results.supplement.forms import ChoicesForm
from studysite.results.supplement.own_words import OwnWords
from studysite.results.supplement.report import check_has_opened, report_file
from studysite.studies.access import own_study
from studysite.studies.models.registrations import Registration, registration_of


def supplement(request: SignedIn, slug: str) -> HttpResponse:
    """Shows which of the researchers' words a report would have, before it is downloaded."""
    study, form = own_study(request, slug), ChoicesForm(request.GET)
    check_has_opened(study)
    context = {"study": study, "form": form, "registration": registration_of(study)}
    if form.is_valid() and not (choices := form.choices()).named:
        context["remaining"] = OwnWords(study, choices).remaining()
    return render(request, "supplement/choices.html", context)


@never_cache
def report(request: SignedIn, slug: str) -> HttpResponseBase:
    study, choices = own_study(request, slug), ChoicesForm(request.GET).choices()
    check_has_opened(study)
    # Not named after the study, because the file is sent on under this name.
    return attachment("report.html", aside.output_of(report_file, study.pk, asdict(choices)))


@never_cache
def preregistration(request: SignedIn, slug: str) -> HttpResponseBase:
    """A POST hands out a draft's plan. A link gives only a plan that the site already knows of."""
    study = own_study(request, slug)
    registration = registering.preregistration(study)
    if request.method == "POST":
        registering.note_handed_out(registration, request.user, request.POST.get("replaces", ""))
    elif not study.opened and registering.handed_out(study) != registration.fingerprint:
        raise InputError(
            "this design has no preregistration yet; press Preregistration on the study's page"
        )
    return _plan_file(registration)


def api_preregistration(request: SignedIn, slug: str) -> HttpResponseBase:
    """The API takes only GET, so here that has to remember which plan a script got."""
    registration = registering.preregistration(own_study(request, slug))
    registering.note_handed_out(registration, request.user, request.GET.get("replaces", ""))
    return _plan_file(registration)


def _plan_file(registration: Registration) -> FileResponse:
    return FileResponse(
        io.BytesIO(registration.text.encode()),
        as_attachment=True,
        filename="preregistration.md",
        content_type="text/markdown; charset=utf-8",
    )
