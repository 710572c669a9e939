"""The study form as the browser has it: a goal first, and then only the settings that apply."""

import json
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

from django import forms
from django.conf import settings
from django.utils import translation
from django.utils.text import capfirst

from cropping.common.errors import InputError
from studysite.core.troubles import in_plain_words
from studysite.crops import catalogue
from studysite.crops.detector import check_people_are_known
from studysite.crops.recipes import is_recipe
from studysite.imagesets.models import Member
from studysite.studies import goals
from studysite.studies.conditions import conditions, task_of, unused_by
from studysite.studies.forms import DECLARED_FIELDS, SECTIONS, StudyForm
from studysite.studies.models import Study
from studysite.studies.models.quality import FLAGS
from studysite.studies.study_files import form_values, preset_settings
from studysite.studies.widgets import THREE_GRADES, ScaleWidget, ShapesWidget
from studysite.trials import HABITS
from studysite.trials.fields import FEWEST_POINTS, MOST_POINTS

_PLACED = ("task", "scale")  # above the folds, as are the keys of the first section
_OTHER_STUDIES = ("same_photos_as", "exclude_studies")


class Section(NamedTuple):
    title: str
    fields: list[forms.BoundField]
    has_errors: bool


class BrowserForm(StudyForm):
    goal = forms.CharField(required=False, widget=forms.HiddenInput)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["task"].widget = forms.HiddenInput()  # the goal sets it
        self.fields["aspects"].widget = ShapesWidget()
        self.fields["aspects"].help_text = "With several, each photo is cropped to each."
        self.fields["scale"].widget = ScaleWidget()
        self.fields["scale"].help_text = (
            f"{FEWEST_POINTS} to {MOST_POINTS} labels, one a line, worst first. The two above are"
            " shown in the study's language."
        )
        self._offer_flags()
        self._offer_recipes()
        self.initial["goal"] = self.chosen_goal.preset
        if self.chosen_goal.needs_primary:
            self.fields["primary"].label = "Your method"
            self.fields["primary"].help_text = "It is tested against each other method."

    def _offer_flags(self) -> None:
        """Leaves out those that only other tasks raise, unless they are ticked."""
        kept = [*task_of(self._values).habits, *(self["exclude_on"].value() or [])]
        widget: Any = self.fields["exclude_on"].widget
        widget.choices = [
            (flag, label) for flag, label in FLAGS.items() if flag in kept or flag not in HABITS
        ]

    def _offer_recipes(self) -> None:
        """Lets the main method be one of the recipes that were typed."""
        names = dict.fromkeys([*(self["methods"].value() or []), self["primary"].value() or ""])
        primary: Any = self.fields["primary"]
        primary.choices = [*primary.choices, *((name, name) for name in names if is_recipe(name))]

    @cached_property
    def chosen_goal(self) -> goals.Goal:
        return goals.goal_of(self._values)

    @cached_property
    def unused(self) -> list[str]:
        """The keys that its task has no use for. They stay in the page, for a change of goal."""
        return unused_by(task_of(self._values))

    @cached_property
    def hidden(self) -> list[str]:
        """Those, and the lists of other studies while there is none to choose."""
        fields: dict[str, Any] = self.fields
        empty = [key for key in _OTHER_STUDIES if not fields[key].queryset.exists()]
        return [*self.unused, *(key for key in empty if key not in self.errors)]

    @property
    def shows_primary(self) -> bool:
        """Whether the main method is above the folds, as the goal needs one or there is one."""
        return self.chosen_goal.needs_primary or bool(self["primary"].value())

    @property
    def _values(self) -> Any:
        return self.data if self.is_bound else self.initial

    def conditions_json(self) -> str:
        return json.dumps(conditions())

    def sections(self) -> Iterator[Section]:
        """Those that are folded away."""
        placed = (*_PLACED, "primary") if self.shows_primary else _PLACED
        for title, keys in SECTIONS.items():
            fields = [self[key] for key in keys if key not in placed]
            if title:
                yield Section(title, fields, any(field.errors for field in fields))

    def values_for(self, goal: goals.Goal) -> dict[str, Any]:
        """What was sent, with that goal's preset wherever the earlier goal's was left alone."""
        values = {key: field.bound_data(self[key].data, None) for key, field in self.fields.items()}
        presets = [preset_settings(each.preset) for each in (self.chosen_goal, goal)]
        before, after = map(form_values, presets)
        for key in {"title", *presets[0], *presets[1]} - {"slug", "exclude_studies"}:
            if not self.fields[key].has_changed(before[key], self[key].data):
                values[key] = after[key]
        values |= {key: after[key] for key in ("task", *goal.settles)}
        if values["primary"] == after["primary"] and after["primary"] not in values["methods"]:
            values["primary"] = ""  # the preset's stand-in is not among the ticked methods
        return values | {"goal": goal.preset}

    def clean(self) -> dict[str, Any]:
        self._reset_hidden()
        data = super().clean()
        if self.chosen_goal.needs_primary and self["goal"].data and data.get("primary") == "":
            self.add_error("primary", "Say which method is yours, or choose another goal.")
        return data

    def check_detector(self) -> None:
        """Adds an error if the methods of a valid form need a detector that no worker has."""
        data = self.cleaned_data
        methods = [catalogue.look_up(name) for name in data["methods"]]
        members = Member.objects.filter(image_set__in=data["image_sets"])
        photos = members.values_list("photo", flat=True)
        try:
            check_people_are_known(methods, photos, self.instance.shapes, data["leave_out_missing"])
        except InputError as error:
            self.add_error("methods", f"{capfirst(in_plain_words(error))}.")

    def clean_scale(self) -> list[str]:
        """The three grades are given in the study's language, as the default ones are."""
        labels = super().clean_scale()
        if labels != THREE_GRADES:
            return labels
        is_known = self["language"].data in dict(settings.LANGUAGES)
        with translation.override(self["language"].data if is_known else None):
            return [translation.gettext(label) for label in labels]

    def _reset_hidden(self) -> None:
        """Gives each setting that does not apply its default, whatever its field holds."""
        unmet = [key for key, condition in conditions().items() if not condition.holds(self.data)]
        for key in (*self.unused, *unmet):
            self.errors.pop(key, None)
            declared = DECLARED_FIELDS.get(key)
            self.cleaned_data[key] = declared.initial if declared else getattr(Study(), key)
