"""The short code that leads back to a visit, for a participant to note and a researcher to read."""

import hashlib
import re

from django.utils.crypto import constant_time_compare

from studysite.participation.models import Visit
from studysite.studies.models import Study

_LETTERS = "BCDFGHJKMNPQRSTVWXZ"  # none that spells a word, or that looks like a digit
_LENGTH = 5


def resume_code(number: int, token: str) -> str:
    """A code like 12-KQTXM: the visit's number, and letters that follow from its token."""
    digest = hashlib.sha256(f"resume {token}".encode()).digest()
    return f"{number}-{''.join(_LETTERS[byte % len(_LETTERS)] for byte in digest[:_LENGTH])}"


def visit_with_code(study: Study, typed: str) -> Visit | None:
    """The visit whose code was typed, in any letter case, spacing and punctuation."""
    parts = re.fullmatch(r"([0-9]{1,9})([A-Z]+)", re.sub(r"[\W_]", "", typed.upper()))
    if not parts:
        return None
    visit = study.visits.filter(number=int(parts[1]), erased=False).first()
    if visit and constant_time_compare(
        resume_code(visit.number, visit.token), f"{visit.number}-{parts[2]}"
    ):
        return visit
    return None
