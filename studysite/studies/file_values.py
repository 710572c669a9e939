"""How a form's field takes its value from a study file, and gives it back for one.

A field with a way of its own has the methods `from_file` and `to_file`.
"""

from pathlib import Path
from typing import Any

from django import forms

from cropping.common.errors import InputError

_SEVERAL = (forms.MultipleChoiceField, forms.ModelMultipleChoiceField)


def from_file(field: forms.Field, value: Any, folder: Path) -> Any:
    """A file's value as the field cleans it. A refusal's message goes after the setting's key."""
    if hasattr(field, "from_file"):
        return field.from_file(value, folder)
    if isinstance(field, forms.BooleanField):
        if not isinstance(value, bool):
            raise InputError("takes true or false, without quotes")
        return value
    is_list = isinstance(field.initial, list) or isinstance(field, _SEVERAL)
    if isinstance(value, list | dict) and not is_list:
        raise InputError("takes one value")
    items = items_of(value)
    if isinstance(field, forms.ChoiceField) and not isinstance(field, forms.ModelChoiceField):
        items = [str(item).strip().casefold() for item in items]
    return items if is_list else items[0]


def to_file(field: forms.Field, stored: Any) -> Any:
    """A stored value as a file gives it."""
    return field.to_file(stored) if hasattr(field, "to_file") else stored


def items_of(value: Any) -> list[Any]:
    """The plain values of a list, or one value as a list."""
    items = value if isinstance(value, list) else [value]
    if any(isinstance(item, bool) for item in items):
        raise InputError("takes a value, not true or false")
    if any(isinstance(item, list | dict) for item in items):
        raise InputError("takes one value, or a list of them in square brackets")
    return items
