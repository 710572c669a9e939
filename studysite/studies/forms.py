"""One form checks a study's settings, whether they come from the browser or from a file."""

import copy
import math
from collections.abc import Sequence
from typing import Any

from django import forms
from django.contrib.auth.models import User
from django.db import transaction
from django.utils.text import capfirst

from cropping.common.errors import InputError
from studysite import recruitment, trials
from studysite.crops import catalogue
from studysite.crops.recipes import check_differ, is_recipe
from studysite.imagesets.models import ImageSet
from studysite.recruitment import SERVICES
from studysite.studies.conditions import task_of
from studysite.studies.design_fields import GroupsField, NumbersField, ShapesField
from studysite.studies.drafts import ask_to_prepare
from studysite.studies.examples import set_examples
from studysite.studies.examples_field import ExamplesField
from studysite.studies.lifecycle import check_is_draft, locked
from studysite.studies.methods_field import MethodField, MethodsField
from studysite.studies.models import Study
from studysite.studies.models.quality import FLAGS
from studysite.studies.models.recruitment import EXIT_CODES
from studysite.studies.models.study import MAX_METHODS
from studysite.studies.models.trials import MAX_OPTIONS
from studysite.studies.preparing import set_methods
from studysite.studies.questions_field import QuestionsField
from studysite.studies.sampling import names_today

MAX_LOOKS = 10
_TOP_GRADES = ("good", "very good", "excellent", "best")
_LOW_GRADES = ("bad", "very bad", "poor", "very poor", "worst")
SECTIONS = {
    "": ("title", "slug", "image_sets", "methods", "participants", "contact"),
    "Design": (
        *trials.SETTINGS,
        "options_per_trial",
        "photos_per_visit",
        "shared_photos",
        "groups",
        "primary",
        "looks",
    ),
    "Photos and crops": (
        "aspects",
        "images_per_set",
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
        "examples",
        "debrief",
        "practice_trials",
        "break_every",
        "min_window_width",
        "min_window_height",
    ),
    "Questions and screening": ("questions", "ask_background", "ask_comments"),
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
        *EXIT_CODES,
        *recruitment.SETTINGS,
        "exclude_studies",
    ),
}
KEYS = [key for keys in SECTIONS.values() for key in keys]
CODES = (*EXIT_CODES, *recruitment.CODES)  # private to the study's researchers
_CORRECTABLE = ("contact", *CODES)  # after opening, because no trial depends on them
# The settings that tasks and services declare, by the field of the study that holds their values.
_DECLARED = {"task_settings": trials.SETTINGS, "service_settings": recruitment.SETTINGS}
DECLARED_FIELDS = trials.SETTINGS | recruitment.SETTINGS


def declared_values(study: Study) -> dict[str, Any]:
    """A study's value, or else the default, of each setting that a task or a service declares."""
    return {
        key: getattr(study, holder).get(key, field.initial)
        for holder, fields in _DECLARED.items()
        for key, field in fields.items()
    }


def _columns(keys: Sequence[str]) -> list[str]:
    """Those of the keys that are the study's own fields."""
    return [key for key in keys if key not in DECLARED_FIELDS]


class SettingsForm(forms.ModelForm):  # type: ignore[type-arg]
    """A form for some of a study's settings, its own and those of tasks and services alike."""

    keys: Sequence[str]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.initial = declared_values(self.instance) | dict(self.initial)
        self.fields |= {
            key: copy.deepcopy(field) for key, field in DECLARED_FIELDS.items() if key in self.keys
        }
        self.order_fields(self.keys)

    def clean(self) -> dict[str, Any]:
        data = super().clean() or {}
        service = SERVICES[data.get("recruitment", self.instance.recruitment)]
        for key in service.required:
            if data.get(key) == "":
                self.add_error(key, "This recruitment service needs it.")
        for holder, fields in _DECLARED.items():
            values = {key: data[key] for key in fields if key in data}
            setattr(self.instance, holder, getattr(self.instance, holder) | values)
        return data


class CodesForm(SettingsForm):
    """What may be corrected after opening."""

    keys = _CORRECTABLE

    class Meta:
        model = Study
        fields = _columns(_CORRECTABLE)

    def save_changes(self) -> None:
        """Writes no other column, because the study's state may have moved on since it was read."""
        self.instance.save(update_fields=[*self.Meta.fields, "service_settings"])


class StudyForm(SettingsForm):
    """All of a study's settings. The browser and study files each have a subclass."""

    keys = KEYS

    recruitment = forms.ChoiceField(
        choices=[(name, service.title) for name, service in SERVICES.items()]
    )
    methods = MethodsField(required=False)
    primary = MethodField(required=False)
    looks = NumbersField(required=False)
    aspects = ShapesField(required=False)
    groups = GroupsField(required=False)
    questions = QuestionsField()
    examples = ExamplesField()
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
        fields = _columns(KEYS)
        widgets = {"exclude_studies": forms.CheckboxSelectMultiple} | dict.fromkeys(
            ("consent", "instructions", "debrief"), forms.Textarea({"rows": 4})
        )

    def __init__(self, *args: Any, user: User | None = None, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        fields: dict[str, Any] = self.fields
        fields["methods"].offer(catalogue.listing())
        fields["primary"].choices = [("", "None"), *fields["methods"].choices]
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
        for name in ("primary", "looks", "aspects", "groups", "exclude_on"):
            described: Any = Study._meta.get_field(name)
            fields[name].label = capfirst(described.verbose_name)
            fields[name].help_text = described.help_text
        if self.instance.pk and "methods" not in self.initial:
            today = names_today(self.instance)
            primary = today.get(self.instance.primary, "")
            self.initial = {**self.initial, "methods": list(today.values()), "primary": primary}
            self.initial["examples"] = fields["examples"].to_file(self.instance.examples)

    def clean_slug(self) -> str:
        return str(self.cleaned_data["slug"]).lower()

    def clean_scale(self) -> list[str]:
        """Refuses the usual grades with the best first, which would turn every result around."""
        labels: list[str] = self.cleaned_data["scale"]
        if labels and labels[0].casefold() in _TOP_GRADES and labels[-1].casefold() in _LOW_GRADES:
            raise forms.ValidationError(f"Give the worst label first: start with {labels[-1]}.")
        return labels

    def clean_methods(self) -> list[str]:
        given = dict.fromkeys(self.cleaned_data["methods"])
        fewest = task_of(self.data).fewest_methods
        wrong_count = forms.ValidationError(f"Choose from {fewest} to {MAX_METHODS} methods.")
        if len(given) > MAX_METHODS:
            raise wrong_count
        try:
            names = list(dict.fromkeys(catalogue.look_up(name).name for name in given))
            check_differ(names)
        except InputError as error:
            raise forms.ValidationError(str(error)) from error
        if len(names) < fewest:
            raise wrong_count
        return names

    def clean_primary(self) -> str:
        """A recipe is given the spelling that it has among the methods."""
        name: str = self.cleaned_data["primary"]
        try:
            return catalogue.look_up(name).name if is_recipe(name) else name
        except InputError as error:
            raise forms.ValidationError(str(error)) from error

    def clean(self) -> dict[str, Any]:
        data = super().clean()
        if not self.errors:
            self._check_methods(data)
            self._check_photos(data)
            self._settle_sample(data)
        return data

    def _check_methods(self, data: dict[str, Any]) -> None:
        if data["primary"] and data["primary"] not in data["methods"]:
            self.add_error("primary", f"{data['primary']} is not one of the study's methods.")
        are_too_many = len(data["methods"]) > MAX_OPTIONS and task_of(data).shows_options
        if are_too_many and not data["options_per_trial"]:
            self.add_error(
                "options_per_trial",
                f"A trial can show up to {MAX_OPTIONS} options; choose how many.",
            )

    def _check_photos(self, data: dict[str, Any]) -> None:
        if (original := data["same_photos_as"]) and (
            (data["images_per_set"] or 0) > (original.images_per_set or math.inf)
            or (data["keep_trained_photos"] and not original.keep_trained_photos)
        ):
            self.add_error(
                "same_photos_as",
                "These settings need photos that it did not use. Empty this to draw anew.",
            )

    def _settle_sample(self, data: dict[str, Any]) -> None:
        """Makes the groups' places the number of participants, and checks the looks against it."""
        looks, planned = data["looks"], data["participants"] or 0
        if data["groups"]:
            places = data["participants"] = sum(dict(data["groups"]).values())
            if planned and planned != places:
                self.add_error(
                    "participants",
                    f"The groups have {places:,} places in all, not {planned:,}. Leave this out.",
                )
            if looks:
                self.add_error(
                    "looks",
                    "A study with groups can't stop early, because they fill at different rates."
                    " Leave this out.",
                )
        elif looks and not (len(looks) <= MAX_LOOKS and looks[0] >= 3 and looks[-1] < planned):
            self.add_error(
                "looks",
                f"Up to {MAX_LOOKS} looks, from 3 to below the planned number of participants.",
            )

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
        set_examples(study, self.cleaned_data["examples"])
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
