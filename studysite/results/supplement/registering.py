"""A study's preregistration: made from its draft, and stored as that opens."""

from typing import Any

from django.contrib.auth.models import User
from django.db import transaction

from cropping.common.errors import InputError
from studysite.crops import catalogue
from studysite.results.supplement.plan import plan_text
from studysite.studies.drafts import ask_to_prepare, check_is_prepared, is_prepared, prepare_now
from studysite.studies.fingerprints import change_since_plan, fingerprint_of
from studysite.studies.lifecycle import locked
from studysite.studies.models import DraftPlan, Event, Registration, Study
from studysite.studies.models.registrations import registration_of
from studysite.studies.sampling import changes_needed, names_today


def register(study: Study, **signal: Any) -> Registration:
    """The preregistration of a draft as it stands. It is not saved."""
    fingerprint = fingerprint_of(study)
    return Registration(study=study, text=plan_text(study, fingerprint), fingerprint=fingerprint)


def departure(study: Study, confirmed: str, **signal: Any) -> Event | None:
    """The unsaved record that a draft opens with another design than its plan's.

    It is refused unless the fingerprint of that very design is `confirmed`.
    """
    if not (change := change_since_plan(study)):
        return None
    if confirmed != change.current:
        raise InputError(
            "the study was not opened, because its design has changed since its preregistration"
            f" was written, from {change.planned} to {change.current}; write and register that"
            " again, or confirm the change on the study's page or with `create_study --open"
            f" --confirm-design {change.current}`, and it will be reported"
        )
    text = (
        f"The design was changed after its preregistration ({change.planned}) had been written,"
        f" and opened as {change.current}."
    )
    return Event(study=study, text=text, reported=True)


@transaction.atomic
def note_handed_out(registration: Registration, user: User | None, replaces: str = "") -> str:
    """Remembers a draft's plan for its opening. Gives any fingerprint that this replaces.

    That must be named in `replaces`, or merely reading the plan would hide a departure from it.
    """
    study, fingerprint = locked(registration.study), registration.fingerprint
    earlier = handed_out(study)
    if study.opened or earlier == fingerprint:
        return ""
    if earlier and earlier != replaces:
        raise InputError(
            f"the design has changed since its preregistration ({earlier}) was written; press New"
            f" preregistration on the study's page or, in the API, add ?replaces={earlier}"
        )
    DraftPlan.objects.update_or_create({"fingerprint": fingerprint}, study=study)
    study.log(f"The preregistration was written, for the design {fingerprint}.", user)
    return earlier


@transaction.atomic
def replace_plan(registration: Registration, user: User | None, replaces: str) -> None:
    """Makes this a draft's plan in place of the one that is named."""
    if locked(registration.study).opened:
        raise InputError(
            "the study has opened, so its preregistration can't be replaced; its report has the"
            " plan that it opened with, and any departure from an earlier one"
        )
    note_handed_out(registration, user, replaces)


def handed_out(draft: Study) -> str:
    """The fingerprint of the plan that was last handed out, or an empty text."""
    plan = DraftPlan.objects.filter(study=draft).first()
    return plan.fingerprint if plan else ""


def preregistration(study: Study) -> Registration:
    """The one that a draft would open with, or the one that a study did open with."""
    if study.opened:
        if stored := registration_of(study):
            return stored
        raise InputError(
            f"{study} was opened by an earlier release, which stored no preregistration, and one"
            " that was written now would not come before the votes; the export's methods.md"
            " describes its design"
        )
    check_is_prepared(study)
    if _is_out_of_date(study):
        raise InputError(
            "the draft's sets or methods have changed since it was saved, so it would open with"
            " another design; save it again"
        )
    if not study.stimuli.exists():
        raise InputError("the draft has no photos yet")
    return register(study)


def brought_up_to_date(study: Study) -> Study:
    """A draft with the photos and versions that it would open with. Any other study is as it is."""
    if study.opened or (is_prepared(study) and not _is_out_of_date(study)):
        return study
    if is_prepared(study):
        ask_to_prepare(study)
    prepare_now(study)
    return Study.objects.get(pk=study.pk)


def _is_out_of_date(draft: Study) -> bool:
    """Whether opening it would first give it other photos, or other versions of its methods."""
    today = [catalogue.look_up(name).pk for name in names_today(draft).values()]
    if today != [method.pk for method in draft.methods]:
        return True
    changes = changes_needed(draft)
    return bool(changes.missing or changes.stale or changes.left_out != draft.left_out)
