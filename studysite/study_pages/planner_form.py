"""The planner, asked about a study form as it stands."""

import random
from collections import defaultdict
from typing import Any

from django import forms
from django.contrib.auth.models import User

from cropping.common.errors import InputError
from studysite.crops import catalogue
from studysite.crops.models import Crop
from studysite.crops.requesting import crops_of
from studysite.participation.vote_frames import table_of
from studysite.stats.power import planner
from studysite.stats.power.pilot import tastes_of
from studysite.stats.power.simulation import Merging
from studysite.studies.forecast import simulated_design
from studysite.studies.forms import SECTIONS, StudyForm
from studysite.studies.merging import option_numbers
from studysite.studies.models import Study
from studysite.studies.pools import pool_of
from studysite.studies.rendering import merged_methods
from studysite.work.models import DONE

_DESIGN = (
    *("image_sets", "images_per_set", "methods", "participants"),
    *SECTIONS["Design"],
    *SECTIONS["Photos and crops"],
    *("practice_trials", "checks", "repeats"),
)
_PHOTOS_TO_MERGE, _FEWEST_TO_MERGE = 300, 30


class PlanForm(forms.Form):
    use_required_attribute = False
    gap = forms.FloatField(
        label="Gap in how often methods are picked, in points",
        initial=10,
        min_value=0.5,
        max_value=90,
    )
    hourly_rate = forms.FloatField(
        label="Pay for an hour", initial=planner.HOURLY_RATE, min_value=0
    )
    pilot = forms.ModelChoiceField(
        Study.objects.none(), label="Tastes as in", required=False, empty_label="a typical study"
    )

    def __init__(self, *args: Any, user: User, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        pilots = Study.objects.visible_to(user).filter(simulated=False).exclude(opened=None)
        self.fields["pilot"].queryset = pilots  # type: ignore[attr-defined]

    def plan(self, study: StudyForm) -> planner.Plan:
        for form, names in ((study, _DESIGN), (self, self.fields)):
            for name in set(names) & set(form.errors):
                raise InputError(f"{form[name].label}: {form.errors[name][0]}")
        data, asked = study.cleaned_data, self.cleaned_data
        if not data["participants"]:
            raise InputError("Enter a number of participants to plan for.")
        draft = study.instance
        draft.methods = [catalogue.current(name) for name in data["methods"]]
        photos = [candidate.photo for candidate in pool_of(draft, data["image_sets"]).sampled]
        if len(photos) < 2:
            raise InputError("The study can use fewer than two photos of these sets.")
        design = simulated_design(draft, len(photos), _known_merging(draft, photos))
        tastes = tastes_of(table_of(asked["pilot"])) if asked["pilot"] else None
        return planner.plan(design, asked["gap"] / 100, tastes, asked["hourly_rate"])


def _known_merging(study: Study, photos: list[int]) -> Merging:
    """Of photos that every method has cropped. Nothing, while too few of them are."""
    sample = random.Random(0).sample(photos, min(len(photos), _PHOTOS_TO_MERGE))
    names = {method.pk: method.name for method in study.methods}
    crops: dict[int, dict[str, Crop]] = defaultdict(dict)
    done = crops_of(study.methods, study.aspect).filter(photo__in=sample, state=DONE)
    for crop in done.select_related("photo"):
        crops[crop.photo_id][names[crop.method_id]] = crop
    merging = tuple(
        option_numbers(merged_methods(study, by_method), study.titles)
        for by_method in crops.values()
        if len(by_method) == len(names)
    )
    return merging if len(merging) >= min(len(photos), _FEWEST_TO_MERGE) else ()
