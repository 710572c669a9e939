"""The fields that name a study's methods: those on offer, and fusions by their recipes."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from django import forms

from cropping.methods.fusion import RULES
from studysite.crops.catalogue import Listing
from studysite.crops.method_groups import Offer, grouped
from studysite.crops.recipes import EXAMPLE, MAX_TERMS, is_recipe

_BETWEEN_RECIPES = re.compile(rf"[\n;]|[, ](?=(?:{'|'.join(RULES)}) ?:)", re.IGNORECASE)


class MethodGroup(NamedTuple):
    title: str
    offers: list[Offer]
    ticked_titles: list[str]


class MethodsWidget(forms.CheckboxSelectMultiple):
    """Its value is one list, of the methods that are ticked and then of the typed recipes."""

    def value_from_datadict(self, data: Any, files: Any, name: str) -> list[str]:
        typed = (text.strip(", \t\r") for text in _BETWEEN_RECIPES.split(data.get("recipes", "")))
        ticked = super().value_from_datadict(data, files, name) or []
        return [*ticked, *filter(None, typed)]


class BoundMethods(forms.BoundField):
    """What `studies/edit_methods.html` shows."""

    field: "MethodsField"
    example, most_terms = EXAMPLE, MAX_TERMS

    def groups(self) -> Iterator[MethodGroup]:
        names = self.value() or []
        for title, offers in grouped(self.field.listing).items():
            ticked = [offer.title for offer in offers if offer.name in names]
            yield MethodGroup(title, offers, ticked)

    def recipes(self) -> str:
        """The recipes, and whatever else was typed that has no box to tick."""
        offered = dict(self.field.listing.choices())
        return "\n".join(name for name in self.value() or [] if name not in offered)


class MethodField(forms.ChoiceField):
    """Takes a method on offer, or a recipe, which is checked when it is looked up."""

    def valid_value(self, value: str) -> bool:
        return is_recipe(value) or super().valid_value(value)


class MethodsField(MethodField, forms.MultipleChoiceField):
    widget = MethodsWidget
    bound_field_class = BoundMethods
    default_error_messages = {
        "invalid_choice": f"%(value)s is not a method on offer, or a recipe like {EXAMPLE}."
    }
    listing: Listing

    def offer(self, listing: Listing) -> None:
        self.listing, self.choices = listing, listing.choices()
