"""The page of a set's reference crops."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect


def references(request: HttpRequest, pk: int) -> HttpResponse:
    return redirect("image-set", pk)
