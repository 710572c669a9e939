"""The form's fields for lists that people type: looks, shapes and groups."""

import re
from typing import Any

from django import forms

from cropping.common.errors import InputError
from cropping.geometry.candidates import parse_aspect
from studysite.crops.shapes import are_alike
from studysite.stats.tables.table import FREE

MAX_SHAPES, MAX_GROUPS, MAX_PLACES = 10, 20, 100_000
_GROUP = re.compile(r"\s*([\w-]{1,40})\s*[=:]\s*([0-9]{1,9})\s*")


class ListField(forms.CharField):
    """Takes a list, or its items as text with commas between them."""

    def prepare_value(self, value: Any) -> Any:
        return ", ".join(map(str, value)) if isinstance(value, list) else value

    def text(self, value: Any) -> str:
        return str(super().clean(self.prepare_value(value)))


class NumbersField(ListField):
    def clean(self, value: Any) -> Any:
        words = re.findall(r"[^\s,;]+", self.text(value))
        if not all(word.isdecimal() for word in words):
            raise forms.ValidationError("Write whole numbers, like 20, 30.")
        return sorted(set(map(int, words)))


class ShapesField(ListField):
    def clean(self, value: Any) -> Any:
        items = re.split("[,;]", self.text(value).replace(" ", "").lower())
        aspects = [item for item in items if item] or [FREE]
        if len(aspects) > MAX_SHAPES:
            raise forms.ValidationError(f"A study can have up to {MAX_SHAPES} shapes.")
        shapes = ["" if aspect == FREE else aspect for aspect in aspects]
        try:
            for shape in shapes:
                parse_aspect(shape or None)
        except InputError as error:
            raise forms.ValidationError(str(error)) from error
        for index, shape in enumerate(shapes):
            if len(shape) > 20:
                raise forms.ValidationError("Write a shape in up to 20 characters, like 16:9.")
            if any(are_alike(shape, earlier) for earlier in shapes[:index]):
                raise forms.ValidationError(f"The shape {aspects[index]} is given twice.")
        return aspects


class GroupsField(ListField):
    """Gives pairs of a group's name and its places."""

    def prepare_value(self, value: Any) -> Any:
        if isinstance(value, dict):
            value = list(value.items())
        if isinstance(value, list):
            return ", ".join(f"{name} = {places}" for name, places in value)
        return value

    def clean(self, value: Any) -> Any:
        groups: dict[str, int] = {}
        for item in filter(str.strip, re.split("[,;]", self.text(value))):
            if not (match := _GROUP.fullmatch(item)) or not int(match[2]):
                raise forms.ValidationError(
                    "Write each group's name in one word, with its number of places, like"
                    " expert = 10, novice = 30."
                )
            if match[1].lower() in groups:
                raise forms.ValidationError(f"The group {match[1]} is given twice.")
            groups[match[1].lower()] = int(match[2])
        if len(groups) > MAX_GROUPS or sum(groups.values()) > MAX_PLACES:
            raise forms.ValidationError(
                f"A study can have up to {MAX_GROUPS} groups, with {MAX_PLACES:,} places in all."
            )
        return [list(group) for group in groups.items()]
