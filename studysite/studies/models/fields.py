"""The kinds of field that a study's settings are made of."""

from typing import Any

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models


def count(label: str, default: int | None, low: int, high: int, help_text: str = "") -> Any:
    """A whole number within limits. Without a default, it may be left empty."""
    limits = [MinValueValidator(low), MaxValueValidator(high)]
    unset = {"null": True, "blank": True} if default is None else {"default": default}
    return models.PositiveIntegerField(label, validators=limits, help_text=help_text, **unset)


def switch(label: str, help_text: str = "") -> Any:
    return models.BooleanField(label, default=False, help_text=help_text)


def text(help_text: str) -> Any:
    return models.TextField(blank=True, max_length=20_000, help_text=help_text)
