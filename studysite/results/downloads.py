"""Files for the researcher: from a button with a login, or from the API with a token."""

from django.http import Http404, HttpResponse, HttpResponseBase, JsonResponse
from django.urls import reverse
from django.views.decorators.cache import never_cache

from studysite.accounts.access import SignedIn
from studysite.core import aside
from studysite.core.addresses import public_url
from studysite.participation.bars import barred_among
from studysite.participation.phases import phase_of, phases_of
from studysite.participation.rules import rules_of
from studysite.results import exports, sheets
from studysite.results.collected import files as collected
from studysite.results.current import is_large, results_of
from studysite.results.design import frozen_design
from studysite.results.reports import spreadsheets
from studysite.results.sending import attachment, with_token
from studysite.studies.access import own_study
from studysite.studies.models import Study


@with_token
def api_studies(request: SignedIn) -> HttpResponse:
    phases = phases_of(list(Study.objects.visible_to(request.user).order_by("pk")))
    listed = [
        {key: getattr(study, key) for key in ("slug", "title", "state", "simulated")}
        | {"phase": phase.word}
        for study, phase in phases.items()
    ]
    return JsonResponse(listed, safe=False)


@with_token
def api_file(request: SignedIn, slug: str, name: str) -> HttpResponseBase:
    study = own_study(request, slug)
    match name:
        case "results.json":
            return JsonResponse(results_of(study).analysis.as_json())
        case "design.json":
            return JsonResponse(frozen_design(study, rules_of(study)))
        case "archive.zip":  # even a small one has figures to draw
            examples = exports.asked_examples(study, request.GET)
            images, free_text = "images" in request.GET, request.GET.get("free_text") == "true"
            archive = aside.output_of(exports.archive, study.pk, images, examples, free_text)
            return attachment(f"{slug}.zip", archive)
        case "dataset.zip":
            return attachment(f"{slug}-dataset.zip", collected.download(study))
    if name in spreadsheets.SPREADSHEETS:
        return attachment(name, [spreadsheets.spreadsheet(results_of(study).analysis, name)])
    if name not in exports.SHEETS:
        raise Http404
    if is_large(study):
        return attachment(name, aside.output_of(exports.sheet, study.pk, name))
    return attachment(name, exports.sheet(study.pk, name))


@never_cache
def payments(request: SignedIn, slug: str) -> HttpResponseBase:
    return attachment(f"{slug}-payments.csv", [sheets.payments_csv(own_study(request, slug))])


@never_cache
def links(request: SignedIn, slug: str) -> HttpResponseBase:
    """The personal links that were used, and those that would still let someone in."""
    study = own_study(request, slug)
    start = public_url(request, reverse("enter", args=[slug]))
    groups = dict(study.invitations.order_by("pk").values_list("token", "group"))
    used = set(study.visits.values_list("recruit", flat=True)) | barred_among(study, groups)
    recruiting = phase_of(study).recruiting
    rows = [
        (f"{start}?invite={token}", token in used, group)
        for token, group in groups.items()
        if token in used or group in recruiting
    ]
    columns = 3 if study.groups else 2
    table = [row[:columns] for row in [("link", "used", "group"), *rows]]
    return attachment(f"{slug}-links.csv", [spreadsheets.csv_text(table)])
