"""The form's fields for lists that people type: looks, shapes and groups."""

import re
from pathlib import Path
from typing import Any

from django import forms

from cropping.common.errors import InputError
from cropping.geometry.candidates import parse_aspect
from studysite.crops.shapes import are_alike
from studysite.stats.tables.table import FREE
from studysite.studies.file_values import items_of
from studysite.studies.models.sample import MAX_PLACES

MAX_SHAPES, MAX_GROUPS = 10, 20
_LONGEST_SHAPE = 20
_WITH_DECIMAL_COMMAS = re.compile(r"\d+(,\d+)?([:/x×]\d+(,\d+)?)?")
_GROUP_NAME, _PLACES = re.compile(r"[\w-]{1,40}"), re.compile(r"0*[1-9][0-9]{0,8}")


class ListField(forms.CharField):
    """Takes a list, or its items as text with commas between them."""

    def prepare_value(self, value: Any) -> Any:
        return ", ".join(map(str, value)) if isinstance(value, list) else value

    def from_file(self, value: Any, folder: Path) -> Any:
        return items_of(value)

    def text(self, value: Any) -> str:
        return str(super().clean(ListField.prepare_value(self, value)))


class NumbersField(ListField):
    def clean(self, value: Any) -> Any:
        words = re.findall(r"[^\s,;]+", self.text(value))
        if not all(re.fullmatch(r"\d{1,9}", word) for word in words):
            raise forms.ValidationError("Write whole numbers, like 20, 30.")
        return sorted(set(map(int, words)))


class ShapesField(ListField):
    def prepare_value(self, value: Any) -> Any:
        return value  # its widget shows a list

    def clean(self, value: Any) -> Any:
        aspects = _shapes_in(self.text(value)) or [FREE]
        if len(aspects) > MAX_SHAPES:
            raise forms.ValidationError(f"A study can have up to {MAX_SHAPES} shapes.")
        shapes = ["" if aspect == FREE else aspect for aspect in aspects]
        try:
            for shape in shapes:
                parse_aspect(shape or None)
        except InputError as error:
            raise forms.ValidationError(str(error)) from error
        for index, shape in enumerate(shapes):
            if len(shape) > _LONGEST_SHAPE:
                raise forms.ValidationError(
                    f"Write a shape in up to {_LONGEST_SHAPE} characters, like 16:9."
                )
            if any(are_alike(shape, earlier) for earlier in shapes[:index]):
                raise forms.ValidationError(f"The shape {aspects[index]} is given twice.")
        return aspects


def _shapes_in(text: str) -> list[str]:
    """The shapes in a list of them, where the comma of `1,5` or `1,91:1` is a decimal one."""
    shapes = []
    for part in re.split(r";|,\s", text.lower()):
        packed = "".join(part.split())
        is_one = _WITH_DECIMAL_COMMAS.fullmatch(packed)
        shapes += [packed.replace(",", ".")] if is_one else packed.split(",")
    return [shape for shape in shapes if shape]


class GroupsField(ListField):
    """Gives pairs of a group's name and its places."""

    def prepare_value(self, value: Any) -> Any:
        if isinstance(value, list):
            return ", ".join(f"{name} = {places}" for name, places in value)
        return value

    def from_file(self, value: Any, folder: Path) -> Any:
        if not isinstance(value, dict):
            raise InputError("takes each group's places, like { expert = 10, novice = 30 }")
        return [[name, places] for name, places in value.items()]

    def to_file(self, stored: Any) -> Any:
        return dict(stored)

    def clean(self, value: Any) -> Any:
        groups: dict[str, int] = {}
        for pair in value if isinstance(value, list) else self._typed_pairs(value):
            name, *rest = (str(part).strip().lower() for part in pair)
            if not (_GROUP_NAME.fullmatch(name) and rest and _PLACES.fullmatch(rest[0])):
                raise forms.ValidationError(
                    "Write each group's name in one word, with a whole number of places from 1 up,"
                    " like expert = 10, novice = 30."
                )
            if name in groups:
                raise forms.ValidationError(f"The group {name} is given twice.")
            groups[name] = int(rest[0])
        if len(groups) > MAX_GROUPS or sum(groups.values()) > MAX_PLACES:
            raise forms.ValidationError(
                f"A study can have up to {MAX_GROUPS} groups, with {MAX_PLACES:,} places in all."
            )
        return [list(group) for group in groups.items()]

    def _typed_pairs(self, value: Any) -> list[list[str]]:
        items = filter(str.strip, re.split("[,;]", self.text(value)))
        return [re.split("[=:]", item, maxsplit=1) for item in items]
