"""One form checks a study's settings, whether they come from the browser or from a file."""

import math
import re
from collections.abc import Iterator
from typing import Any

from django import forms
from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction

from cropping.common.errors import InputError
from cropping.geometry.candidates import parse_aspect
from studysite.crops import catalogue
from studysite.imagesets.models import ImageSet
from studysite.studies.drafts import ask_to_prepare
from studysite.studies.lifecycle import check_is_draft, locked
from studysite.studies.models import Study
from studysite.studies.models.study import CORRECTABLE, FLAGS, PROLIFIC, SONA
from studysite.studies.preparing import set_methods
from studysite.studies.sampling import names_today

MAX_OPTIONS, MAX_METHODS, MAX_LOOKS = 9, 40, 10
SECTIONS = {
    "": ("title", "slug", "image_sets", "images_per_set", "methods", "participants", "contact"),
    "Design": (
        "photos_per_visit",
        "shared_photos",
        "options_per_trial",
        "best_and_worst",
        "primary",
        "looks",
    ),
    "Photos and crops": (
        "aspect",
        "merge_iou",
        "leave_out_missing",
        "keep_trained_photos",
        "same_photos_as",
        "seed",
    ),
    "The visit": (
        "language",
        "consent",
        "instructions",
        "debrief",
        "ask_background",
        "ask_comments",
        "practice_trials",
        "break_every",
        "min_window_width",
        "min_window_height",
    ),
    "Quality": (
        "checks",
        "allowed_failed_checks",
        "repeats",
        "too_fast_ms",
        "exclude_on",
        "abandon_minutes",
    ),
    "Recruitment": (
        "recruitment",
        "completion_code",
        "screened_out_code",
        "no_consent_code",
        "prolific_signed",
        "prolific_study",
        "sona_url",
        "sona_experiment",
        "sona_token",
        "exclude_studies",
    ),
}
_NEEDED_BY = {PROLIFIC: ("completion_code",), SONA: ("sona_url", "sona_experiment", "sona_token")}
KEYS = [name for names in SECTIONS.values() for name in names]


class NumbersField(forms.CharField):
    def prepare_value(self, value: Any) -> Any:
        return ", ".join(map(str, value)) if isinstance(value, list) else value

    def clean(self, value: Any) -> Any:
        words = re.findall(r"[^\s,;]+", super().clean(self.prepare_value(value)))
        if not all(word.isdecimal() for word in words):
            raise forms.ValidationError("Write whole numbers, like 20, 30.")
        return sorted(set(map(int, words)))


class CodesForm(forms.ModelForm):  # type: ignore[type-arg]
    """What may be corrected after opening, because no trial depends on it."""

    class Meta:
        model = Study
        fields: Any = CORRECTABLE

    def clean(self) -> dict[str, Any]:
        data = super().clean() or {}
        service = data.get("recruitment", self.instance.recruitment)
        for name in _NEEDED_BY.get(service, ()):
            if data.get(name) == "":
                self.add_error(name, "This recruitment service needs it.")
        if url := data.get("sona_url"):
            data["sona_url"] = url.rstrip("/").lower()
            if not re.fullmatch(settings.SONA_URL_PATTERN, data["sona_url"]):
                self.add_error("sona_url", "Write it like https://yourschool.sona-systems.com")
        return data


class StudyForm(CodesForm):
    methods = forms.MultipleChoiceField(widget=forms.CheckboxSelectMultiple)
    primary = forms.ChoiceField(required=False)
    looks = NumbersField(required=False)
    exclude_on = forms.MultipleChoiceField(
        choices=FLAGS, required=False, widget=forms.CheckboxSelectMultiple
    )
    image_sets = forms.ModelMultipleChoiceField(
        ImageSet.objects.filter(holds_crops=False), widget=forms.CheckboxSelectMultiple
    )

    clone_of = forms.ModelChoiceField(
        Study.objects.none(), required=False, widget=forms.HiddenInput
    )

    class Meta:
        model = Study
        fields = KEYS
        widgets = {"exclude_studies": forms.CheckboxSelectMultiple} | dict.fromkeys(
            ("consent", "instructions", "debrief"), forms.Textarea({"rows": 4})
        )

    def __init__(self, *args: Any, user: User | None = None, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        names = catalogue.listing().choices()
        fields: dict[str, Any] = self.fields
        fields["methods"].choices, fields["primary"].choices = names, [("", "None"), *names]
        visible = Study.objects.visible_to(user) if user else Study.objects.all()
        self._others = visible.exclude(pk=self.instance.pk).order_by("slug")
        fields["exclude_studies"].queryset = fields["clone_of"].queryset = self._others
        kept = Study.objects.filter(pk=self.instance.same_photos_as_id or 0)
        fields["same_photos_as"].queryset = self._others | kept
        hidden = set(kept.exclude(pk__in=self._others))
        fields["same_photos_as"].label_from_instance = lambda study: (
            "a study that is not shared with you" if study in hidden else study.slug
        )
        fields["seed"].show_hidden_initial = False
        for name in ("primary", "looks", "exclude_on"):
            described: Any = Study._meta.get_field(name)
            fields[name].label, fields[name].help_text = described.verbose_name, described.help_text
        if self.instance.pk:
            today = names_today(self.instance)
            self.initial["methods"] = list(today.values())
            self.initial["primary"] = today.get(self.instance.primary, "")

    def sections(self) -> Iterator[tuple[str, list[forms.BoundField], bool]]:
        for title, names in SECTIONS.items():
            yield title, [self[name] for name in names], any(name in self.errors for name in names)

    def clean_slug(self) -> str:
        return str(self.cleaned_data["slug"]).lower()

    def clean_aspect(self) -> str:
        aspect: str = self.cleaned_data["aspect"].replace(" ", "")
        try:
            parse_aspect(aspect or None)
        except InputError as error:
            raise forms.ValidationError(str(error)) from error
        return aspect

    def clean_methods(self) -> list[str]:
        names = list(dict.fromkeys(self.cleaned_data["methods"]))
        if not 2 <= len(names) <= MAX_METHODS:
            raise forms.ValidationError(f"Choose from 2 to {MAX_METHODS} methods.")
        try:
            return [catalogue.look_up(name).name for name in names]
        except InputError as error:
            raise forms.ValidationError(str(error)) from error

    def clean(self) -> dict[str, Any]:
        data = super().clean()
        if self.errors:
            return data
        if data["primary"] and data["primary"] not in data["methods"]:
            self.add_error("primary", "It is not one of the study's methods.")
        if len(data["methods"]) > MAX_OPTIONS and not data["options_per_trial"]:
            self.add_error(
                "options_per_trial",
                f"A trial can show up to {MAX_OPTIONS} options; choose how many.",
            )
        if (original := data["same_photos_as"]) and (
            (data["images_per_set"] or 0) > (original.images_per_set or math.inf)
            or (data["keep_trained_photos"] and not original.keep_trained_photos)
        ):
            self.add_error(
                "same_photos_as",
                "These settings need photos that it did not use. Empty this to draw anew.",
            )
        looks, planned = data["looks"], data["participants"] or 0
        if looks and not (len(looks) <= MAX_LOOKS and looks[0] >= 3 and looks[-1] < planned):
            self.add_error(
                "looks",
                f"Up to {MAX_LOOKS} looks, from 3 to below the planned number of participants.",
            )
        return data

    @transaction.atomic
    def save_draft(self) -> Study:
        """Stores the settings, and asks for the draft to be prepared by them."""
        if self.instance.pk:
            check_is_draft(locked(self.instance))
        # The form can't show links to studies that its user can't see, so it must not drop them.
        earlier = self.instance if self.instance.pk else self.cleaned_data["clone_of"]
        unseen = list(earlier.exclude_studies.exclude(pk__in=self._others)) if earlier else []
        study: Study = self.save()
        study.exclude_studies.add(*unseen)
        set_methods(study, [catalogue.current(name) for name in self.cleaned_data["methods"]])
        ask_to_prepare(study)
        return study


class SharingForm(forms.ModelForm):  # type: ignore[type-arg]
    class Meta:
        model = Study
        fields = ("collaborators",)
        widgets = {"collaborators": forms.CheckboxSelectMultiple}
        help_texts = {
            "collaborators": "They can do all that the owner can, except share it or delete its"
            " votes. Admins see every study, whether or not it is shared with them."
        }
