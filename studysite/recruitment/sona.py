"""SONA. Credit is granted from the server, so that no participant sees the credit token."""

import re
from typing import Any
from xml.etree import ElementTree

from django import forms
from django.conf import settings as site_settings
from django.utils.translation import gettext_lazy as _

from studysite.recruitment.base import NextStep, Service, WayBack

_CREDIT_PATH = "/services/SonaAPI.svc/WebstudyCredit"
_GRANTED = "G"
_ALREADY_CREDITED = re.compile(r"already\b.{0,30}\b(credit|participated)", re.IGNORECASE)
_ADVICE = {
    NextStep.GIVE_UP: _(
        "Unless you already have the credit, please cancel your sign-up on SONA, so that you"
        " are not marked as absent."
    ),
    NextStep.WAIT: _(
        "If you can't come back before the deadline, please cancel your sign-up on SONA, so"
        " that you are not marked as absent."
    ),
    NextStep.CLAIM_PAY: _(
        "Please keep your sign-up, and write to the researcher through SONA about credit for"
        " your time."
    ),
    NextStep.ASK_FOR_CODE: _(
        "If you have no code, write to the researcher through SONA, who can look it up."
    ),
    NextStep.SETTLE_EARLIER_VISIT: _(
        "If you had finished, you keep your credit. If not, please cancel your sign-up on SONA."
    ),
    NextStep.COLLECT_PAY: _("Your credit will be granted automatically."),
}


def _may_be_called(url: str) -> bool:
    return re.fullmatch(site_settings.SONA_URL_PATTERN, url) is not None


class _AddressField(forms.CharField):
    def clean(self, value: Any) -> str:
        typed: str = super().clean(value)
        url = typed.rstrip("/").lower()
        if typed and not _may_be_called(url):
            raise forms.ValidationError("Write it like https://yourschool.sona-systems.com")
        return url


class Sona(Service):
    name = "sona"
    title = "SONA"
    recruited = "through SONA"

    settings = {
        "sona_url": _AddressField(
            label="SONA address",
            help_text="Like https://yourschool.sona-systems.com",
            max_length=200,
            initial="",
            required=False,
        ),
        "sona_experiment": forms.SlugField(
            label="SONA experiment id", max_length=50, initial="", required=False
        ),
        "sona_token": forms.SlugField(
            label="SONA credit token", max_length=100, initial="", required=False
        ),
    }
    codes = required = tuple(settings)

    id_parameter = "SURVEY_CODE"
    link_query = "?survey_code=%SURVEY_CODE%"
    is_platform = True
    grants_credit = True

    test_link = "SONA's sample link"
    note_on_test_credit = (
        "With SONA's sample link, a refusal because you are not a participant means that the"
        " set-up is right."
    )
    note_on_data_kept = (
        "If a credit is still owed at withdrawal, the survey code is kept until it is granted."
    )
    pay_after_withdrawal = _(
        "You keep your credit. Your survey code is kept only until SONA has granted it."
    )

    def shares_ids_with(self, other: Service) -> bool:
        # A survey code is a sign-up for one experiment, not a person.
        return bool(other.values.get("sona_experiment") == self.values["sona_experiment"])

    def payee(self, recruit: str) -> str:
        # Of two visits that once began with one code, the later has it after a colon.
        return recruit.rpartition(":")[2]

    def way_back(self, next_step: NextStep, code: str) -> WayBack:
        return WayBack(_ADVICE.get(next_step, ""), self.values["sona_url"], _("Return to SONA"))

    def grant_credit(self, payee: str) -> str:
        import httpx  # slow to import, and only a worker or a test run needs it

        if not _may_be_called(self.values["sona_url"]):
            return "the study's SONA address is not one that this site may call"
        query = {
            "experiment_id": self.values["sona_experiment"],
            "credit_token": self.values["sona_token"],
            "survey_code": payee,
        }
        try:
            response = httpx.get(self.values["sona_url"] + _CREDIT_PATH, params=query, timeout=10)
            if not response.is_success:
                return f"SONA answered with status {response.status_code}"
            answer = ElementTree.fromstring(response.content)
        except (httpx.HTTPError, ElementTree.ParseError) as error:
            return f"SONA could not be reached or understood ({type(error).__name__})"
        if answer.findtext(".//{*}credit_status") == _GRANTED:
            return ""
        errors = answer.findall(".//{*}Errors")
        refusal = " ".join(text for error in errors for text in error.itertext())
        if _ALREADY_CREDITED.search(refusal):  # as when SONA's first answer was lost on its way
            return ""
        for secret in query.values():
            refusal = refusal.replace(secret, "…")
        return f"SONA refused: {refusal.strip()[:300] or 'no reason given'}"
