"""What participants read unless the researcher writes something else."""

import hashlib

from django.utils import translation
from django.utils.translation import gettext

from studysite.studies.models import Study
from studysite.studies.titles import DEFAULT_TITLES

TEXTS = ("consent", "instructions", "debrief")


def fill_in_texts(study: Study) -> None:
    """Gives the study the default of each text that it lacks, in its language. Saves nothing.

    With attention checks, any instructions end by saying how to pass them, since a careful
    participant who was not told would be excluded.
    """
    with translation.override(study.language):
        if study.title in DEFAULT_TITLES.values():
            study.title = gettext(study.title)
        for name, text in zip(TEXTS, _defaults(study), strict=True):
            setattr(study, name, getattr(study, name) or text)
        how_to_pass = str(study.task.check_instruction)
        if study.checks and how_to_pass not in study.instructions:
            study.instructions += f"\n\n{how_to_pass}"


def own_instructions(study: Study) -> str:
    """What the researcher wrote of the instructions, without what `fill_in_texts` gave them."""
    task = study.as_in_wave(1).task
    with translation.override(study.language):
        written = study.instructions.removesuffix(str(task.check_instruction)).rstrip()
        return "" if written == task.instructions() else written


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
    debrief = gettext(
        "This study compares different ways of cropping photos. Your choices help to show which of"
        " them people prefer."
    )
    return consent, study.task.instructions(), debrief
