"""What participants read unless the researcher writes something else."""

import hashlib

from django.utils import translation
from django.utils.translation import gettext, gettext_noop

from studysite.studies.models import Study

TEXTS = ("consent", "instructions", "debrief")
DEFAULT_TITLE = gettext_noop("Which crop is best?")


def fill_in_texts(study: Study) -> None:
    with translation.override(study.language):
        if study.title == DEFAULT_TITLE:
            study.title = gettext(DEFAULT_TITLE)
        for name, text in zip(TEXTS, _defaults(study), strict=True):
            setattr(study, name, getattr(study, name) or text)


def consent_version(study: Study) -> str:
    return hashlib.sha256(study.consent.encode()).hexdigest()[:12]


def _defaults(study: Study) -> tuple[str, str, str]:
    consent = gettext(
        "This research study asks which crops of a photograph people prefer.\n\n"
        "- We keep your choices, how long they took, the size of your window, and any answers"
        " that you give. A cookie lets you continue if you are interrupted.\n"
        "- We don't keep your name or IP address. If a recruitment service sent you, we keep its"
        " id for you, to credit you. Results may be published without it.\n"
        "- Taking part is voluntary. You can stop at any time, or withdraw and have your"
        " answers erased."
    )
    instructions = gettext(
        "You will see a photo, and several ways to frame it. **Pick the one that looks best to"
        " you.** Go by your own taste.\n\n"
        "Click or tap a picture, or press its number. The magnifier shows it larger."
    )
    if study.asks_for_worst:
        instructions += "\n\n" + gettext("Then pick the one that looks **worst**.")
    debrief = gettext(
        "The pictures came from different ways of cropping photos. Your choices help to show"
        " which of them people prefer."
    )
    return consent, instructions, debrief
