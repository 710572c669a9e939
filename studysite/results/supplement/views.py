"""The page that prepares a report, and the downloads of it and of the preregistration."""

import io
from dataclasses import asdict

from django.http import FileResponse, HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from cropping.common.errors import InputError
from studysite.accounts.access import SignedIn
from studysite.accounts.actions import Done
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
        registering.note_handed_out(registration, request.user)
    elif not study.opened and registering.handed_out(study) != registration.fingerprint:
        raise InputError(
            "this design has no preregistration yet; press Preregistration on the study's page"
        )
    return _plan_file(registration)


@require_POST
def new_preregistration(request: SignedIn, slug: str) -> HttpResponse:
    """Replaces a draft's plan by that of the design which the page showed.

    The answer is no download, which would leave the page telling of a change of design.
    """
    registration = registering.preregistration(own_study(request, slug))
    if request.POST.get("confirmed") != registration.fingerprint:
        raise InputError(
            "the design has changed again since you loaded that page; look at it again"
        )
    registering.replace_plan(registration, request.user, request.POST.get("replaces", ""))
    message = (
        f"The plan is now that of the design {registration.fingerprint}. Press Preregistration to"
        " download it, and submit it to your registry before you open the study."
    )
    return Done(request, message, "study", slug)


def api_preregistration(request: SignedIn, slug: str) -> HttpResponseBase:
    """The API takes only GET, so here that has to remember which plan a script got."""
    registration = registering.preregistration(own_study(request, slug))
    if replaces := request.GET.get("replaces"):
        registering.replace_plan(registration, request.user, replaces)
    else:
        registering.note_handed_out(registration, request.user)
    return _plan_file(registration)


def _plan_file(registration: Registration) -> FileResponse:
    return FileResponse(
        io.BytesIO(registration.text.encode()),
        as_attachment=True,
        filename="preregistration.md",
        content_type="text/markdown; charset=utf-8",
    )
