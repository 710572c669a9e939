"""The forms that give a set references, and that ask for an evaluation."""

from typing import Any

from django import forms
from django.contrib.auth.models import User

from cropping.common.errors import InputError
from studysite.crops import catalogue
from studysite.crops.forms import BoxesForm
from studysite.crops.models import IMAGES
from studysite.imagesets.models import ImageSet
from studysite.references.evaluations import Question
from studysite.references.from_files import MAX_WORDS
from studysite.references.from_studies import is_drawing_study
from studysite.references.set_benchmarks import shapes_of
from studysite.stats.tables.table import FREE
from studysite.studies.models import Study
from studysite.studies.models.study import MAX_METHODS


class FileForm(BoxesForm):
    """A file and its convention, as for a method's boxes, but with no method to describe."""

    name = title = description = afresh = image_sets = None  # type: ignore[assignment]
    file_name = forms.CharField(required=False, widget=forms.HiddenInput)
    source = forms.CharField(
        label="Who made these crops",
        max_length=MAX_WORDS,
        required=False,
        help_text="Like: Three professional photographers. This goes into tables and exports.",
    )
    simulated = forms.BooleanField(label="They are simulated: no person made them", required=False)
    field_order = ["file", "source", "simulated"]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["aspect"].help_text = (
            "The shape that people had to keep to, like 16:9. Empty for a free shape, or to go by"
            " the file's aspect column."
        )
        self.fields["frame"].label = "The boxes are on the photo"


class StudyForm(forms.Form):
    study = forms.ChoiceField(label="Whose crops", widget=forms.RadioSelect)

    def __init__(self, user: User, *args: Any) -> None:
        """It offers each drawing study that the user may see, whole and by group."""
        super().__init__(*args)
        self.offered: dict[str, tuple[Study, str]] = {
            f"{study.pk} {group}".strip(): (study, group)
            for study in Study.objects.visible_to(user).order_by("-pk")
            if is_drawing_study(study)
            for group in ("", *(name for name, _ in study.groups))
        }
        field = self.fields["study"]
        assert isinstance(field, forms.ChoiceField)
        field.choices = [(key, _label(*chosen)) for key, chosen in self.offered.items()]

    @property
    def chosen(self) -> tuple[Study, str]:
        return self.offered[self.cleaned_data["study"]]


def _label(study: Study, group: str) -> str:
    who = f"{study}, the group {group}" if group else str(study)
    return f"{who} (simulated)" if study.simulated else who


class EvaluationForm(forms.Form):
    method = forms.MultipleChoiceField(
        label="Methods",
        widget=forms.CheckboxSelectMultiple,
        error_messages={
            "required": "Tick at least one method.",
            "invalid_choice": "No method with boxes is offered as %(value)s now.",
        },
    )
    aspect = forms.ChoiceField(
        label="Shape",
        widget=forms.RadioSelect,
        required=False,
        help_text="The shapes at which the set has reference crops.",
        error_messages={"invalid_choice": "The set has no reference crops at %(value)s."},
    )

    def __init__(self, image_set: ImageSet, data: Any) -> None:
        self.image_set, self.listing = image_set, catalogue.listing()
        self.shapes = [shape or FREE for shape in shapes_of(image_set)]
        if data is not None and self.shapes and not data.get("aspect"):
            data = data.copy()
            data["aspect"] = self.shapes[0]
        super().__init__(data, initial={"aspect": next(iter(self.shapes), "")})
        method, aspect = self.fields["method"], self.fields["aspect"]
        assert isinstance(method, forms.ChoiceField)
        assert isinstance(aspect, forms.ChoiceField)
        versions = self.listing.versions.items()
        method.choices = [(name, each.card.title) for name, each in versions if each.kind != IMAGES]
        aspect.choices = [(shape, shape) for shape in self.shapes]

    def clean_method(self) -> list[str]:
        names = list(dict.fromkeys(self.cleaned_data["method"]))
        if len(names) > MAX_METHODS:
            raise forms.ValidationError(f"Tick up to {MAX_METHODS} methods.")
        return names

    def question(self) -> Question:
        if not (aspect := self.cleaned_data["aspect"]):
            raise InputError(f"the set {self.image_set} has no reference crops")
        versions = [self.listing.versions[name] for name in self.cleaned_data["method"]]
        return Question(self.image_set, versions, "" if aspect == FREE else aspect)
