"""Prolific: its links, the way back to it, and its export of submissions."""

import re
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

from django import forms
from django.utils.translation import gettext_lazy as _

from cropping.common.errors import InputError
from cropping.tables.reading import column_name, read_table
from studysite.recruitment.base import (
    BadLink,
    Identity,
    NextStep,
    Outcome,
    Parameters,
    Service,
    Submissions,
    WayBack,
    filled_in,
)

_PARAMETERS = ("PROLIFIC_PID", "STUDY_ID", "SESSION_ID")
_SUBMISSIONS_URL = "https://app.prolific.com/submissions"
_SUBMISSION_COLUMNS = ("submission_id", "session_id")  # today's name, and the earlier one
# Of someone's several submissions, the one whose status comes first here is the one that stands.
_OUTCOMES = {
    "approved": Outcome.APPROVED,
    "partially_approved": Outcome.OTHER,
    "awaiting_review": Outcome.OTHER,
    "active": Outcome.OTHER,
    "reserved": Outcome.OTHER,
    "rejected": Outcome.REJECTED,
    "returned": Outcome.RETURNED,
    "timed_out": Outcome.TIMED_OUT,
    "screened_out": Outcome.OTHER,
}
_ADVICE = {
    NextStep.GIVE_UP: _(
        "Unless you have already submitted this study, please return it on Prolific, with"
        " “Cancel participation”. That is not a rejection."
    ),
    NextStep.WAIT: _(
        "If you can't wait, please return the study on Prolific, with “Cancel participation”."
        " That is not a rejection."
    ),
    NextStep.CLAIM_PAY: _(
        "Please message the researcher on Prolific about pay for your time, and then return"
        " the study there."
    ),
    NextStep.ASK_FOR_CODE: _(
        "If you have no code, message the researcher on Prolific, who can look it up."
    ),
    NextStep.SETTLE_EARLIER_VISIT: _(
        "If you had finished, you have earned your pay: message the researcher on Prolific if"
        " you still need the code. If not, please return the study there."
    ),
}


class Prolific(Service):
    name = "prolific"
    title = "Prolific"
    recruited = "on Prolific"

    settings = {
        "prolific_signed": forms.BooleanField(
            label="Check Prolific's signed links",
            help_text="Needs Prolific's secure external URL to be on.",
            initial=False,
            required=False,
        ),
        "prolific_study": forms.CharField(
            label="Prolific's study id",
            help_text="Links from any other Prolific study are turned away. Split several by"
            " commas.",
            max_length=200,
            initial="",
            required=False,
        ),
    }
    codes = ("prolific_study",)
    required = ("completion_code",)
    exit_codes = ("screened_out_code", "no_consent_code")

    id_parameter = "PROLIFIC_PID"
    link_query = "?" + "&".join(name + "={{%" + name + "%}}" for name in _PARAMETERS)
    is_platform = True
    replaces_leavers = True

    export_title = "Prolific's demographic data"
    test_link = "Prolific's preview"
    note_on_checks = (
        "The attention checks are not a kind that Prolific accepts for rejecting a submission."
        " Pay those who fail them."
    )
    note_on_exclusions = (
        "Submissions that are returned or rejected on Prolific are excluded, once the researcher"
        " applies Prolific's export."
    )
    pay_after_withdrawal = _("You keep your completion code.")

    def identify(self, parameters: Parameters) -> Identity:
        recruit = filled_in(parameters, self.id_parameter)
        names = [name for name in _PARAMETERS if parameters.get(name)]
        return Identity(recruit, {name: filled_in(parameters, name) for name in names})

    def verify(self, parameters: Parameters, link: str) -> bool:
        ids = {name: parameters.get(name) or None for name in _PARAMETERS}
        ours, theirs = re.findall(r"\w+", self.values["prolific_study"]), ids["STUDY_ID"]
        if ours and theirs not in ours:
            raise BadLink(f"its STUDY_ID is {theirs or 'missing'}, and not {' or '.join(ours)}")
        if not self.values["prolific_signed"]:
            return False
        # Here, because every command would otherwise wait for the cryptography to load.
        from studysite.recruitment.prolific_signatures import check_signature

        check_signature(parameters.get("PROLIFIC_TOKEN", ""), ids, link)
        return True

    def submission_of(self, details: Mapping[str, str]) -> str | None:
        return details.get("SESSION_ID")

    def posting_of(self, details: Mapping[str, str]) -> str | None:
        return details.get("STUDY_ID")

    def way_back(self, next_step: NextStep, code: str) -> WayBack:
        label = _("Return to Prolific")
        if not code:
            return WayBack(_ADVICE.get(next_step, ""), _SUBMISSIONS_URL, label)
        advice = _("Please return to Prolific with this button, which hands in the code for you.")
        return WayBack(advice, f"{_SUBMISSIONS_URL}/complete?cc={code}", label)

    def read_submissions(self, export: Path | bytes) -> dict[str, Submissions]:
        table = read_table(export, ("participant_id", "status"), _SUBMISSION_COLUMNS)
        statuses: dict[str, list[str]] = defaultdict(list)
        ids: dict[str, set[str]] = defaultdict(set)
        for number, row in table.iterrows():
            person, status = row["participant_id"].lower(), column_name(row["status"])
            if status not in _OUTCOMES:
                raise InputError(f"row {number}: {row['status']!r} is not a status on Prolific")
            statuses[person].append(status)
            ids[person] |= {row[name].lower() for name in _SUBMISSION_COLUMNS if row.get(name)}
        precedence = list(_OUTCOMES).index
        return {
            person: Submissions(_OUTCOMES[min(theirs, key=precedence)], ids[person])
            for person, theirs in statuses.items()
        }
