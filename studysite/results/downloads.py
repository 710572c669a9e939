"""Files for the researcher: from a button with a login, or from the API with a token."""

from collections.abc import Callable, Iterable
from functools import wraps
from typing import Any

from django.contrib.auth.decorators import login_not_required
from django.http import Http404, HttpResponse, HttpResponseBase, JsonResponse, StreamingHttpResponse
from django.urls import reverse
from django.utils.http import content_disposition_header
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_safe

from studysite.accounts.access import SignedIn
from studysite.accounts.models import Token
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
from studysite.studies.access import own_study
from studysite.studies.models import Study

_TYPES = {
    "csv": "text/csv; charset=utf-8",
    "json": "application/json",
    "zip": "application/zip",
    "html": "text/html; charset=utf-8",
    "tex": "application/x-tex; charset=utf-8",
    "txt": "text/plain; charset=utf-8",
    "pdf": "application/pdf",
    "png": "image/png",
}


def with_token(view: Callable[..., HttpResponseBase]) -> Callable[..., HttpResponseBase]:
    """Lets in a signed-in researcher, or a token in a header. In an address, it would be logged."""

    @login_not_required
    @csrf_exempt
    @never_cache
    @require_safe
    @wraps(view)
    def checked(request: SignedIn, **kwargs: Any) -> Any:
        if header := request.headers.get("Authorization"):
            user = Token.user_of(header.rpartition(" ")[2])
        else:
            user = request.user if request.user.is_authenticated else None
        if not user:
            problem = {
                "error": "send a token from your profile page as 'Authorization: Bearer TOKEN'"
            }
            return JsonResponse(problem, status=401, headers={"WWW-Authenticate": "Bearer"})
        request.user = user
        return view(request, **kwargs)

    return checked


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
            archive = aside.output_of(exports.archive, study.pk, "images" in request.GET, examples)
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


def attachment(name: str, content: Iterable[str] | Iterable[bytes]) -> StreamingHttpResponse:
    headers = {"Content-Disposition": content_disposition_header(True, name) or ""}
    return StreamingHttpResponse(
        filter(None, content), content_type=_TYPES[name.rpartition(".")[2]], headers=headers
    )
