"""The choices about a report, as a page or the API sends them."""

from django import forms
from django.http import QueryDict

from cropping.common.errors import InputError
from studysite.results.supplement.choices import (
    FEWEST_MEGABYTES,
    MOST_MEGABYTES,
    USUAL_MEGABYTES,
    Choices,
)


class ChoicesForm(forms.Form):
    hide = forms.CharField(
        label="Also hide",
        help_text="Words or phrases, split by commas.",
        max_length=2000,
        required=False,
    )
    keep = forms.CharField(
        label="Do not hide",
        help_text="Words that were taken for names, split by commas.",
        max_length=2000,
        required=False,
    )
    megabytes = forms.IntegerField(
        label="Largest size, in MB",
        help_text=f"Empty for {USUAL_MEGABYTES}. Photos that do not fit are left out at random.",
        min_value=FEWEST_MEGABYTES,
        max_value=MOST_MEGABYTES,
        required=False,
    )
    named = forms.BooleanField(label="With our names, for after review", required=False)

    def choices(self) -> Choices:
        """What was chosen. Raises `InputError` if a field is wrong."""
        if not self.is_valid():
            raise InputError(" ".join(f"{key}: {each[0]}" for key, each in self.errors.items()))
        data = self.cleaned_data
        # An address may repeat a key, as the command repeats its option.
        assert isinstance(self.data, QueryDict)
        hide, keep = self.data.getlist("hide"), self.data.getlist("keep")
        return Choices.of(data["named"], hide, keep, data["megabytes"] or USUAL_MEGABYTES)
