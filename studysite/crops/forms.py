"""The forms with which admins bring methods, people's boxes and datasets."""

from collections.abc import Iterable
from typing import Any

from django import forms

from cropping.common.errors import InputError
from cropping.onnx_models.conventions import FITS, SCALINGS, ModelConvention, size_named
from studysite.crops import own_methods
from studysite.crops.box_files import LAYOUTS, Statement
from studysite.crops.datasets import SPLITS
from studysite.crops.shapes import LONGEST_NAME
from studysite.imagesets.models import ImageSet

_LAYOUT_LABELS = {
    "x1,y1,x2,y2": "Corners, x first",
    "x,y,w,h": "Width and height, x first",
    "y1,x1,y2,x2": "Corners, y first",
    "y,x,h,w": "Height and width, y first",
    "cx,cy,w,h": "Centre, width and height",
}


def _layout_choices(layouts: Iterable[str]) -> list[tuple[str, str]]:
    return [(layout, f"{_LAYOUT_LABELS[layout]}: {layout}") for layout in layouts]


def _kept_file() -> forms.Field:
    """The name under which an upload is kept, so that another convention can be tried on it."""
    return forms.RegexField(r"^[0-9a-f]{32}$", required=False, widget=forms.HiddenInput)


class SetsForm(forms.Form):
    image_sets = forms.ModelMultipleChoiceField(
        ImageSet.objects.filter(holds_crops=False), widget=forms.CheckboxSelectMultiple
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.initial["image_sets"] = list(ImageSet.objects.filter(holds_crops=False))


class NamingForm(forms.Form):
    name = forms.CharField(help_text="Short, like ours-v2. A name that exists gets a new version.")
    title = forms.CharField(max_length=80, required=False, help_text="For figures and tables.")
    description = forms.CharField(
        max_length=2000,
        required=False,
        widget=forms.Textarea({"rows": 2}),
        help_text="What it is and what it was trained on. This goes into every export.",
    )
    field_order = ["file", "name", "title", "description"]

    def clean_name(self) -> str:
        try:
            return own_methods.check_name(self.cleaned_data["name"])
        except InputError as error:
            raise forms.ValidationError(str(error)) from error


class MethodForm(NamingForm, SetsForm):
    aspect = forms.CharField(
        label="Their shape",
        max_length=LONGEST_NAME,
        required=False,
        help_text="Like 16:9, or free. Empty to go by the crops, or by a file's aspect column."
        " A method keeps each shape apart.",
    )
    afresh = forms.BooleanField(
        label="Keep none of this method's earlier crops",
        required=False,
        help_text="Otherwise, a new crop replaces only that photo's crop of the same shape.",
    )


class BoxesForm(MethodForm):
    """A file of boxes and its convention, with no defaults: a wrong guess looks plausible."""

    file = forms.FileField(
        required=False, help_text="CSV, .xlsx or JSON: an image's name and four numbers."
    )
    stored = _kept_file()
    layout = forms.ChoiceField(
        label="The four numbers are",
        required=False,
        help_text="Leave this and the next three empty for a file that states its convention, as"
        " those of cropstudy crop and cropping.write_boxes do.",
        choices=_layout_choices(LAYOUTS),
        widget=forms.RadioSelect,
    )
    units = forms.ChoiceField(
        label="They are in",
        required=False,
        choices=[("pixels", "Pixels"), ("fractions", "Fractions, from 0 to 1")],
        widget=forms.RadioSelect,
    )
    frame = forms.ChoiceField(
        label="Your method saw the photo",
        required=False,
        choices=[
            ("upright", "Upright, as a viewer shows it (OpenCV's imread does)"),
            ("stored", "As stored, ignoring EXIF rotation (Pillow's open does)"),
        ],
        widget=forms.RadioSelect,
    )
    size = forms.CharField(
        label="At what size",
        required=False,
        help_text="For pixels: original, or the size it was scaled to, like long:1024,"
        " short:256 or 224x224.",
    )

    def convention(self) -> Statement:
        data = self.cleaned_data
        size = data["size"].replace(" ", "").casefold()
        return Statement(data["layout"], data["units"], data["frame"], size)


class OnnxForm(NamingForm):
    """An ONNX model, with how it sees a photo and writes a box."""

    file = forms.FileField(
        required=False,
        help_text="One .onnx file that maps a photo to a box, or to boxes with scores. From"
        " PyTorch, export it with external_data=False.",
    )
    stored = _kept_file()
    size = forms.CharField(
        label="Size of its input",
        required=False,
        help_text="Like 224x224 (width first), or short:256 or long:512 to keep a photo's shape."
        " Empty for the model's own, if that is fixed.",
    )
    fit = forms.ChoiceField(
        label="A photo is",
        required=False,
        choices=[(fit, f"{words.capitalize()} that size") for fit, words in FITS.items()],
    )
    scaling = forms.ChoiceField(
        label="Its values are",
        required=False,
        choices=[
            ("", "Standardised as for ImageNet (0 to 255 for uint8)"),
            *(
                (name, way.words.capitalize())
                for name, way in SCALINGS.items()
                if name != "imagenet"
            ),
        ],
    )
    bgr = forms.BooleanField(label="It takes blue first (BGR), as from OpenCV", required=False)
    layout = forms.ChoiceField(
        label="A box's four numbers are",
        choices=_layout_choices(_LAYOUT_LABELS),
        widget=forms.RadioSelect,
    )
    units = forms.ChoiceField(
        label="They are in",
        choices=[("pixels", "Pixels of the input"), ("fractions", "Fractions of it, from 0 to 1")],
        widget=forms.RadioSelect,
    )

    def convention(self) -> ModelConvention:
        data = self.cleaned_data
        size, fit = size_named(data["size"]), data["fit"] or "stretch"
        return ModelConvention(
            data["layout"], data["units"], size, data["scaling"], fit, data["bgr"]
        )


class WeightsForm(forms.Form):
    file = forms.FileField(help_text="A .safetensors file from cropstudy train.")
    name = forms.CharField(help_text="Short, like ours-v2. A name that exists gets a new version.")
    title = forms.CharField(max_length=80, required=False, help_text="For figures and tables.")


class PeopleForm(SetsForm):
    file = forms.FileField(
        help_text="image,x1,y1,x2,y2 in pixels of the upright photo; a row a person."
    )


class DatasetForm(forms.Form):
    file = forms.FileField(help_text="A ZIP of FCDB, FLMS, ICDB or GAICD: photos and annotations.")
    name = forms.CharField(label="Name of the image set", max_length=100)
    split = forms.ChoiceField(
        choices=[(split, split) for split in SPLITS],
        help_text="Methods may have been trained on the other splits.",
    )
