"""Flags the visits that came from one address in numbers: a classroom, or one person many times."""

from datetime import timedelta

from django.utils import timezone
from django.utils.crypto import salted_hmac

from studysite.participation.models import Arrival, Visit

MANY_VISITS = 5
_KEPT_FOR = timedelta(hours=23)


def note_arrival(visit: Visit, address: str) -> list[int]:
    """Flags this visit if its address has sent many. Returns the earlier ones that it flags too.

    Each wave counts by itself, so that nobody's arrival changes an earlier wave's result.
    """
    salt = f"arrival {visit.study_id} {visit.place.wave}"
    digest = salted_hmac(salt, address, algorithm="sha256").hexdigest()
    recent = Arrival.objects.filter(digest=digest, time__gt=timezone.now() - _KEPT_FOR)
    earlier = dict(recent.values_list("visit", "visit__shares_address"))
    if len(earlier) + 1 < MANY_VISITS:
        Arrival.objects.create(visit=visit, digest=digest, time=visit.consented)
        return []
    # It takes the oldest one's row, because more rows would tell nothing new.
    Arrival.objects.filter(visit=min(earlier)).update(visit=visit, time=visit.consented)
    newly = [pk for pk, is_flagged in earlier.items() if not is_flagged]
    Visit.objects.filter(pk__in=[visit.pk, *newly]).update(shares_address=True)
    return newly


def forget_old_arrivals() -> None:
    old = Arrival.objects.filter(time__lte=timezone.now() - _KEPT_FOR)
    if old.exists():  # an idle site takes no write lock
        old.delete()
