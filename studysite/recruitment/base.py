"""What the site asks of a way of recruiting. The defaults are those of a plain link."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from django import forms

from cropping.common.errors import InputError

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise

BAD_LINK, UNCONFIRMED = "bad-link", "unconfirmed"

Parameters = Mapping[str, str]  # of a participant's link, by their names in capitals


class TurnedAway(Exception):
    """Someone can't start a visit. The `reason` names the page that tells them so."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason


class BadLink(TurnedAway):
    """A link does not show who was sent. The `cause` is for a researcher who is testing it."""

    def __init__(self, cause: str) -> None:
        super().__init__(BAD_LINK)
        self.cause = cause


class NextStep(Enum):
    """What is left for someone to do at the service, when their visit ends or can't begin."""

    GIVE_UP = auto()
    WAIT = auto()
    CLAIM_PAY = auto()
    ASK_FOR_CODE = auto()
    COLLECT_PAY = auto()
    SETTLE_EARLIER_VISIT = auto()
    NOTHING = auto()


class WayBack(NamedTuple):
    advice: "StrOrPromise" = ""
    url: str = ""
    label: "StrOrPromise" = ""


@dataclass
class Identity:
    recruit: str = ""  # their id at the service
    details: dict[str, str] = field(default_factory=dict)


class Outcome(Enum):
    """What became of a submission at the service."""

    APPROVED = "approved"
    RETURNED = "returned"
    REJECTED = "rejected"
    TIMED_OUT = "timed out"
    OTHER = "other"


class Submissions(NamedTuple):
    """One person's, as the service's export lists them."""

    outcome: Outcome
    ids: set[str]  # in lower case


class Service:
    name: ClassVar[str]  # as a study file gives it
    title: ClassVar[str]  # as the form offers it
    recruited: ClassVar[str]  # completes "... consented, " in the methods paragraph

    settings: ClassVar[Mapping[str, forms.Field]] = {}  # its own, by their keys in a study file
    codes: ClassVar[tuple[str, ...]] = ()  # of those: never exported, and can be corrected later
    required: ClassVar[tuple[str, ...]] = ()  # of its own settings, or of the study's
    exit_codes: ClassVar[tuple[str, ...]] = ()  # the study's, which the form shows only for it

    id_parameter: ClassVar[str] = ""  # in the link, if it names the participant
    link_query: ClassVar[str] = ""  # with the placeholders that the service fills in

    is_open_to_anyone: ClassVar[bool] = False  # so people are known only by their cookie
    shares_computer: ClassVar[bool] = False  # so a cookie or an address tells nobody apart
    uses_invitations: ClassVar[bool] = False  # so an id has to be one that this site made
    is_platform: ClassVar[bool] = False  # another site sends people, with ids that are no secret
    replaces_leavers: ClassVar[bool] = False  # it sends someone only when another has left
    grants_credit: ClassVar[bool] = False  # this site has to tell it of each completion

    # Sentences for researchers' and participants' pages. An empty one is left out.
    export_title: ClassVar[str] = ""  # of the file that `read_submissions` takes, if it has one
    test_link: ClassVar[str] = ""
    note_on_test_credit: ClassVar[str] = ""
    note_on_checks: ClassVar[str] = ""
    note_on_data_kept: ClassVar[str] = ""
    note_on_exclusions: ClassVar[str] = ""
    pay_after_withdrawal: ClassVar["StrOrPromise"] = ""

    def __init__(self, values: Mapping[str, Any]) -> None:
        self.values = {key: values.get(key, field.initial) for key, field in self.settings.items()}

    @property
    def needs_resume_code(self) -> bool:
        """Whether neither the link nor a cookie is sure to lead back to a visit."""
        return self.shares_computer or self.is_platform

    def identify(self, parameters: Parameters) -> Identity:
        """Reads whom a link names, without checking that the service sent them."""
        if not self.id_parameter:
            return Identity()
        return Identity(filled_in(parameters, self.id_parameter))

    def verify(self, parameters: Parameters, link: str) -> bool:
        """Whether the service vouches for the id. Raises `TurnedAway` if it should and does not."""
        return False

    def shares_ids_with(self, other: "Service") -> bool:
        """Whether an id here and the same id in the other's study are one person."""
        return True

    def submission_of(self, details: Mapping[str, str]) -> str | None:
        """The id of a participant's submission, which only they and the researcher know."""
        return None

    def posting_of(self, details: Mapping[str, str]) -> str | None:
        """The id of the study at the service that someone came from. Ours can have several."""
        return None

    def payee(self, recruit: str) -> str:
        """The id by which the service pays or credits whoever has this one here."""
        return recruit

    def way_back(self, next_step: NextStep, code: str) -> WayBack:
        """The advice and the link that take someone back to the service, with a code if any."""
        return WayBack()

    def grant_credit(self, payee: str) -> str:
        """Asks the service to credit someone. Returns what went wrong, without any secret."""
        return f"the study does not recruit on a service that grants credit, but {self.recruited}"

    def check_has_export(self) -> None:
        """Refuses a service that has no export of submissions."""
        if not self.export_title:
            raise InputError(f"the study recruits {self.recruited}, so it has no such export")

    def read_submissions(self, export: Path | bytes) -> dict[str, Submissions]:
        """Reads the service's export, by participants' ids in lower case."""
        raise NotImplementedError  # a service with an `export_title` overrides this


def filled_in(parameters: Parameters, name: str) -> str:
    """A parameter's value. A placeholder that is still there would make everyone one person."""
    value = parameters.get(name.upper(), "")
    if not re.fullmatch(r"[A-Za-z0-9][\w.-]{0,99}", value):
        raise BadLink(f"its {name} is missing, or was not filled in")
    return value
