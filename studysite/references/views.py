"""The page of a set's reference crops, and those on which admins change them."""

import hashlib
from collections.abc import Callable, Iterable

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from cropping.common.errors import InputError
from studysite.accounts.access import SignedIn, admin_only
from studysite.accounts.actions import Done, once
from studysite.core.troubles import in_plain_words
from studysite.crops import import_views
from studysite.imagesets.models import ImageSet, ReferenceSource
from studysite.references import changes, from_files, from_studies
from studysite.references.forms import FileForm, StudyForm
from studysite.references.set_benchmarks import lacks_its_datasets_references
from studysite.studies.models import Study

_SHOWN_A_PAGE = 24


def photo_set(pk: int) -> ImageSet:
    return get_object_or_404(ImageSet, pk=pk, holds_crops=False)


def references(request: SignedIn, pk: int) -> HttpResponse:
    image_set = photo_set(pk)
    current = image_set.references.of_members()
    shown = current.select_related("photo", "source").order_by("photo", "aspect")
    page = Paginator(shown, _SHOWN_A_PAGE).get_page(request.GET.get("page"))
    members = image_set.members.filter(photo__in=[reference.photo_id for reference in page])
    names = dict(members.values_list("photo", "name"))
    visible = Study.objects.visible_to(request.user)
    sources = [
        (source, held, visible.filter(reference_links__source=source).first())
        for source in image_set.reference_sources.order_by("pk")
        if (held := changes.in_words(current.filter(source=source)))
    ]
    context = {
        "image_set": image_set,
        "sources": sources,
        "page": page,
        "rows": [(names.get(reference.photo_id), reference) for reference in page],
        "without": image_set.members.exclude(photo__in=current.values("photo")).count(),
        "can_clear": image_set.references.exists(),
        "is_from_a_dataset": lacks_its_datasets_references(image_set),
    }
    return render(request, "references/references.html", context)


@admin_only
@once
def from_file(request: HttpRequest, pk: int) -> HttpResponse:
    image_set, data = photo_set(pk), import_views.with_kept_upload(request)
    if file := request.FILES.get("file"):
        data["file_name"] = file.name or ""
    form = FileForm(data or None)
    context: dict[str, object] = {"form": form, "heading": f"Reference crops for {image_set}"}
    try:
        if form.is_valid():
            given = form.cleaned_data
            source = ReferenceSource(
                image_set=image_set,
                words=from_files.source_words(given["source"], given["file_name"]),
                simulated=given["simulated"],
            )
            content = import_views.kept_upload(given["stored"])
            found = from_files.plan_file(content, form.convention(), source, given["aspect"])
            losses = changes.losses(image_set, found.plan.replaced)
            effects = [*found.gains(), *losses] if found.plan.new else []
            seen = _hash([found.matches.origin, given["stored"], *effects])
            if effects and request.POST.get("confirm") == seen:
                outcome = changes.store(found.plan)
                import_views.drop_kept_upload(given["stored"])
                return Done(request, outcome, "references", pk)
            examples = import_views.example_rows(found.matches)
            context |= {"matches": found.matches, "examples": examples}
            context |= {"effects": effects, "seen": seen}
    except InputError as error:
        form.add_error(None, in_plain_words(error))
    return render(request, "crops/import.html", context)


@admin_only
@once
def from_study(request: SignedIn, pk: int) -> HttpResponse:
    image_set = photo_set(pk)
    form = StudyForm(request.user, request.GET or None)
    try:
        if form.is_valid():
            found = from_studies.plan_study(image_set, *form.chosen)
            effects = [*found.gains(), *changes.losses(image_set, found.plan.replaced)]
            question = f"Take the crops of {found.link.study} as references?"
            return _ask_first(request, image_set, question, effects, found.store)
    except InputError as error:
        form.add_error(None, in_plain_words(error))
    return render(request, "references/from_study.html", {"image_set": image_set, "form": form})


@admin_only
@once
def clear(request: HttpRequest, pk: int) -> HttpResponse:
    image_set = photo_set(pk)
    if not (effects := changes.clearing_losses(image_set)):
        return Done(request, f"{image_set} has no reference crops.", "references", pk)
    question = f"Delete all reference crops of {image_set}?"
    return _ask_first(request, image_set, question, effects, lambda: changes.clear(image_set))


def _ask_first(
    request: HttpRequest,
    image_set: ImageSet,
    question: str,
    effects: list[str],
    carry_out: Callable[[], str],
) -> HttpResponse:
    """Says what a change would do, and makes it once exactly that has been confirmed."""
    sources = image_set.reference_sources.order_by("pk").values_list("pk", flat=True)
    seen = _hash([question, *effects, *map(str, sources)])
    if request.POST.get("seen") == seen:
        return Done(request, carry_out(), "references", image_set.pk)
    context = {"image_set": image_set, "heading": question, "effects": effects, "seen": seen}
    return render(request, "references/confirm.html", context)


def _hash(texts: Iterable[str]) -> str:
    return hashlib.sha256(repr(list(texts)).encode()).hexdigest()
