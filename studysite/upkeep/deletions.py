"""A deletion is described before it is carried out, alike on a page and in a terminal."""

from collections.abc import Callable
from dataclasses import dataclass

from django.db.models import QuerySet

from cropping.common.errors import InputError
from studysite.stats.wording import listed
from studysite.studies.models import Study


@dataclass
class Deletion:
    subject: object  # tells it from whatever may take its name, or from itself in another state
    question: str
    effects: list[str]  # exactly what goes, and what stays
    carry_out: Callable[[], str]  # says what it did; `clearing` then deletes the rows and files


def refuse_if_used(studies: QuerySet[Study], what: str, remedy: str) -> None:
    """Refuses to delete `what` if there are any of these studies, and names them."""
    slugs = sorted(set(studies.values_list("slug", flat=True)))
    if slugs:
        users = f"the study {slugs[0]} uses" if len(slugs) == 1 else f"{listed(slugs, 5)} use"
        raise InputError(f"{what} can't be deleted, because {users} it; {remedy}")
