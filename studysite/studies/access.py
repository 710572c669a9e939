"""Which studies a researcher may see."""

from django.shortcuts import get_object_or_404

from studysite.accounts.access import SignedIn
from studysite.studies.models import Study


def own_study(request: SignedIn, slug: str) -> Study:
    return get_object_or_404(Study.objects.visible_to(request.user), slug=slug)
