"""Erases a participant, and all that was derived from them."""

from django.contrib.auth.models import User
from django.db import transaction
from django.dispatch import Signal

from studysite.participation.bars import bar
from studysite.participation.exclusions import erase_reasons
from studysite.participation.forgetting import empty_the_log
from studysite.participation.models import Arrival, Visit
from studysite.participation.places import settle
from studysite.studies.lifecycle import locked

votes_erased = Signal()  # with `visit`, inside the transaction that erases them


@transaction.atomic
def erase(visit: Visit, user: User | None = None) -> None:
    """Erases all of a visit but its pseudonym, its record of consent and whether it earned pay."""
    study = locked(visit.study_id)
    visit = Visit.objects.select_for_update(no_key=True).get(pk=visit.pk)
    if visit.erased:
        return
    if not study.service.shares_computer:
        bar(study, filter(None, (visit.recruit, visit.browser)))
    Visit.objects.filter(pk=visit.pk).update(
        erased=True,
        had_completed=bool(visit.completed),
        recruit="",
        recruit_details={},
        browser="",
        answers={},
        screened_out=False,
        comment=None,
        step=0,
        undos=0,
        can_undo=False,
        last_seen=visit.consented,
        completed=None,
        flags=[],
        shares_address=False,
        excluded="",
    )
    had_votes, _ = visit.votes.all().delete()
    visit.uncounted_answers.all().delete()
    Arrival.objects.filter(visit=visit).delete()
    erase_reasons(visit)
    how = "was erased by a researcher" if user else "withdrew, and was erased"
    study.log(f"Participant {visit} {how}.", user, reported=bool(user))
    settle(study, visit.place_id)
    if had_votes:
        votes_erased.send(Visit, visit=visit)
    transaction.on_commit(empty_the_log)
