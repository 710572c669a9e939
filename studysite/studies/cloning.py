"""A clone starts as the same study: its settings, its photos, and whom it keeps out."""

import itertools
from typing import Any

from studysite.crops import catalogue
from studysite.studies.models import Study
from studysite.studies.sampling import names_today
from studysite.studies.study_files import settings_of
from studysite.studies.texts import own_instructions


def clone_settings(original: Study) -> dict[str, Any]:
    """The settings that a clone starts from, with today's names of the methods.

    It has the places of the original's first wave, and the methods of all its waves.
    """
    settings = settings_of(original)
    today = names_today(original)
    return settings | {
        "methods": list(today.values()),
        "primary": today.get(original.primary, ""),
        "instructions": own_instructions(original),  # the rest follows the clone's task
        "slug": free_slug(original.slug),
        "same_photos_as": original.slug,
        "exclude_studies": [*settings["exclude_studies"], original.slug],
    }


def newer_methods(study: Study) -> list[str]:
    """The titles of the methods that have another version than in the study that it follows."""
    original = study.same_photos_as
    earlier = (
        {catalogue.name_today(method): method for method in original.methods} if original else {}
    )
    return [
        method.card.title for method in study.methods if earlier.get(method.name, method) != method
    ]


def free_slug(slug: str) -> str:
    """This link name if no study has it, or else the first like `crops-2` that none has."""
    numbered = (f"{slug[: 49 - len(str(number))]}-{number}" for number in itertools.count(2))
    slugs = itertools.chain([slug], numbered)
    return next(slug for slug in slugs if not Study.objects.filter(slug=slug).exists())
