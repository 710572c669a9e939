"""The planner's own fields, which stand beside those of the study."""

import secrets
from typing import Any

from django import forms
from django.contrib.auth.models import User

from cropping.common.errors import InputError
from studysite import trials
from studysite.planning.questions import Question
from studysite.stats.power import planner
from studysite.studies.forms import StudyForm
from studysite.studies.models import Study

# The study's settings that a plan depends on.
_DESIGN = (
    *("image_sets", "images_per_set", "same_photos_as", "seed", "aspects"),
    *("leave_out_missing", "keep_trained_photos", "methods", "merge_iou", "primary"),
    *("participants", "groups", "looks", "photos_per_visit", "shared_photos", "options_per_trial"),
    *("practice_trials", "checks", "repeats", "questions", "task_settings", *trials.SETTINGS),
)


class PlanForm(forms.Form):
    use_required_attribute = False
    gap = forms.FloatField(
        label="Gap to find",
        help_text="In the plan's units: points, places or IoU. Empty for a usual one.",
        required=False,
    )
    hourly_rate = forms.FloatField(
        label="Pay for an hour", initial=planner.HOURLY_RATE, min_value=0
    )
    pilot = forms.ModelChoiceField(
        Study.objects.none(), label="Tastes as in", required=False, empty_label="a typical study"
    )
    form_key = forms.SlugField(max_length=32, required=False, widget=forms.HiddenInput)

    def __init__(self, *args: Any, user: User, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.initial["form_key"] = secrets.token_hex(16)
        self._user = user
        pilots = Study.objects.visible_to(user).filter(simulated=False).exclude(opened=None)
        self.fields["pilot"].queryset = pilots  # type: ignore[attr-defined]

    @property
    def identity(self) -> str:
        """Tells this form, once it is valid, from those in other tabs and of other researchers."""
        return f"{self._user.pk} {self.cleaned_data['form_key']}"

    def question(self, study_form: StudyForm) -> Question:
        """What the two forms ask as they stand. Only faults in the design are refused."""
        for form, names in ((study_form, _DESIGN), (self, self.fields)):
            for name in names:
                if name in form.errors:
                    raise InputError(f"{form[name].label}: {form.errors[name][0]}")
        design, pilot = study_form.cleaned_data, self.cleaned_data["pilot"]
        participants = sum(places for _, places in design["groups"]) or design["participants"]
        if not participants:
            raise InputError("Enter a number of participants to plan for.")
        columns = [field.attname for field in Study._meta.fields if field.name in _DESIGN]
        settings = {column: getattr(study_form.instance, column) for column in columns}
        return Question(
            settings=settings | {"participants": participants},
            image_sets=[image_set.pk for image_set in design["image_sets"]],
            methods=design["methods"],
            gap=self.cleaned_data["gap"],
            hourly_rate=self.cleaned_data["hourly_rate"],
            pilot=pilot.pk if pilot else None,
        )
