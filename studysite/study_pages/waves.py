"""The page that adds a wave to a full or closed study."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render

from cropping.common.errors import InputError
from studysite.accounts.access import SignedIn
from studysite.accounts.actions import Done, once
from studysite.crops import catalogue
from studysite.participation import extending
from studysite.participation.wave_opening import follows_a_look
from studysite.studies.access import own_study
from studysite.studies.methods_field import MethodsField
from studysite.studies.models import Study
from studysite.studies.models.sample import MAX_PLACES


class WaveForm(forms.Form):
    wave = forms.IntegerField(widget=forms.HiddenInput)

    def __init__(self, data: Any, study: Study) -> None:
        super().__init__(data, initial={"wave": study.wave + 1})
        self._keys = {
            group: f"places-{group}" if group else "participants" for group in study.planned_places
        }
        for group, key in self._keys.items():
            self.fields[key] = forms.IntegerField(
                label=f"New participants in the group {group}" if group else "New participants",
                min_value=0 if group else 1,
                max_value=MAX_PLACES,
                initial=study.planned_places[group],
            )
        taken = {*study.titles, *map(catalogue.name_today, study.methods)}
        methods = self.fields["methods"] = MethodsField(label="Methods to add", required=False)
        methods.offer(
            catalogue.listing([name for name in catalogue.method_names() if name not in taken])
        )

    @property
    def places(self) -> dict[str, int]:
        return {group: self.cleaned_data[key] for group, key in self._keys.items()}


@once
def extend(request: SignedIn, slug: str) -> HttpResponse:
    """Says what a further wave would mean for the tests, and asks for one."""
    study = own_study(request, slug)
    form = WaveForm(request.POST or None, study)
    try:
        if form.is_valid() and form.cleaned_data["wave"] != study.wave + 1:
            raise InputError(f"{study} has been extended since you opened that page")
        extending.check_can_extend(study)
    except InputError as error:  # the usual way back is to this page, which would refuse again
        messages.error(request, f"No wave was added: {error}.")
        return redirect("study", slug)
    if form.is_valid():
        try:
            extending.ask_to_extend(study, form.places, form.cleaned_data["methods"], request.user)
        except InputError as error:
            form.add_error(None, f"The wave can't be added: {error}.")
        else:
            return Done(request, f"Wave {study.wave + 1} is being prepared.", "study", slug)
    context = {
        "form": form,
        "heading": f"Add wave {study.wave + 1} to {slug}",
        "effects": [
            "It has the same link, photos and crops, and new people. It opens once it is rendered.",
            "Whoever is still under way can finish and be paid, but will not count.",
            extending.meaning_for_tests(follows_a_look(study)),
        ],
    }
    return render(request, "studies/edit_wave.html", context)
