"""Recognises someone who was erased, without keeping who they are or which visit was theirs."""

import hmac
import secrets
from collections.abc import Iterable

from studysite.participation.models import Bar
from studysite.studies.models import Study


def bar(study: Study, identities: Iterable[str]) -> None:
    """Keeps whoever has one of these ids or cookies from taking part again."""
    # With keys in order, the rows could be matched with the study's log of erasures.
    rows = [
        Bar(id=1 + secrets.randbits(62), study=study, digest=_digest(study, identity))
        for identity in identities
    ]
    Bar.objects.bulk_create(rows, ignore_conflicts=True)


def is_barred(study: Study, identities: Iterable[str]) -> bool:
    digests = [_digest(study, identity) for identity in identities]
    return bool(digests) and study.bars.filter(digest__in=digests).exists()


def barred_among(study: Study, identities: Iterable[str]) -> set[str]:
    digests = set(study.bars.values_list("digest", flat=True))
    return {identity for identity in identities if _digest(study, identity) in digests}


def _digest(study: Study, identity: str) -> str:
    """Hashes an identity with the study's own key, so that a restored backup still knows it."""
    return hmac.new(study.bar_key.encode(), identity.encode(), "sha256").hexdigest()
