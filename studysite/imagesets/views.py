from django import forms
from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_POST

from cropping.common.errors import InputError
from cropping.images.photos import MAX_BYTES, MAX_PIXELS
from cropping.images.sources import clean_name, is_litter, is_zip
from studysite.accounts.access import SignedIn, admin_only
from studysite.accounts.actions import Done, once
from studysite.core import files
from studysite.imagesets.importing import find_image_set, image_set_named, store_upload
from studysite.imagesets.models import THUMBNAIL, ImageSet, Photo


class ImageSetForm(forms.Form):
    name = forms.CharField(max_length=100, help_text="Results are reported for each set.")


def image_sets(request: SignedIn) -> HttpResponse:
    sets = ImageSet.objects.annotate(photos=Count("members")).order_by("holds_crops", "name")
    return render(request, "imagesets/list.html", {"image_sets": sets, "form": ImageSetForm()})


@admin_only
@require_POST
@once
def create(request: HttpRequest) -> HttpResponse:
    name = request.POST.get("name", "")
    if taken := find_image_set(name):
        raise InputError(f"there is already a set named {taken}")
    made = image_set_named(name, "holds_crops" in request.POST)
    return Done(request, f"The set {made} was made.", "upload", made.pk)


@admin_only
def upload(request: HttpRequest, pk: int) -> HttpResponse:
    image_set = get_object_or_404(ImageSet, pk=pk)
    if request.method != "POST":
        limits = {"megapixels": MAX_PIXELS // 10**6, "megabytes": MAX_BYTES // 10**6}
        return render(request, "imagesets/upload.html", {"image_set": image_set, **limits})
    # Browsers and Django drop a file's folders from its name, so the script sends them apart.
    path = request.POST.get("path")
    if not request.FILES:
        return HttpResponse("Choose at least one file.", status=400, content_type="text/plain")
    for file in request.FILES.getlist("files"):
        name = clean_name(path or file.name or "") or "photo"
        # A finished image is meant as a correction, unless it is in the ZIP of another set's.
        replaces = "replace" in request.POST or (image_set.holds_crops and not is_zip(name))
        if not is_litter(name):
            store_upload(image_set, name, file, replaces)
    if path:
        return HttpResponse(status=204)
    return Done(request, "The files were uploaded.", "image-set", pk)


def thumbnail(request: HttpRequest, pk: int) -> HttpResponse:
    return files.image_response(get_object_or_404(Photo, pk=pk).file(THUMBNAIL))
