"""The ethics packet."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from django.http import HttpResponseBase
from django.template.loader import render_to_string
from django.utils import translation

from studysite.accounts.access import SignedIn
from studysite.core import files
from studysite.participation import exits
from studysite.participation.ballots import next_trial
from studysite.participation.preview import previewed_design
from studysite.participation.question_forms import BackgroundForm
from studysite.results import methods_paragraph
from studysite.results.embedding import at_equal_area, data_url, style_of
from studysite.results.sending import attachment
from studysite.stats.wording import counted
from studysite.studies.access import own_study
from studysite.studies.forecast import minutes_a_visit
from studysite.studies.models import Study
from studysite.studies.models.options import option_file
from studysite.studies.questions import AFTER, BEFORE, questions_of
from studysite.studies.schedules import Design

_PICTURE_SIDE = 160  # in the ethics packet, each picture has the area of this square
_LONE_PICTURE_SIDE = 320


class _Shown(NamedTuple):
    """A picture that is part of the packet's own file."""

    address: str
    width: int


def ethics_packet(request: SignedIn, slug: str) -> HttpResponseBase:
    """The study as an ethics board needs it, in one file that can be printed or attached."""
    design = previewed_design(own_study(request, slug))
    study = design.study
    context = {
        "study": study,
        "task": study.task,
        "style": style_of("packet.css"),
        "design": " ".join(
            [*methods_paragraph.materials(study), *methods_paragraph.procedure(study)]
        ),
        "places": list(_groups_and_waves(study)),
        "rules": methods_paragraph.exclusion_rules(study).values(),
        "form": BackgroundForm(),
        "questions": questions_of(study),
        "before": questions_of(study, BEFORE),
        "after": questions_of(study, AFTER),
        "screened_out": exits.EXITS[exits.SCREENED_OUT].notice,
        "examples": [
            (_shown(example.token, (example.width, example.height), _PICTURE_SIDE), example.caption)
            for example in study.examples.all()
        ],
        "minutes": minutes_a_visit(study),
        **_first_trial(design),
    }
    with translation.override(study.language):
        return attachment(f"{slug}-ethics.html", [render_to_string("results/ethics.html", context)])


def _groups_and_waves(study: Study) -> Iterator[str]:
    """Sentences on the places of each group, and of each wave after the first."""
    if study.groups:
        yield f"Each group has a link and places of its own: {_by_group(study.groups)}."
    for wave in study.waves.filter(number__range=(2, study.wave)).defer("roles"):
        groups = f" ({_by_group(wave.places)})" if study.groups else ""
        yield (
            f"Wave {wave.number}, opened on {wave.opened:%Y-%m-%d}, adds"
            f" {counted(wave.participants or 0, 'new participant')}{groups}, with the same consent"
            " and questions."
        )


def _by_group(places: Sequence[tuple[str, int]]) -> str:
    return ", ".join(f"{group} {count:,}" for group, count in places)


def _first_trial(design: Design) -> dict[str, object]:
    """The original and the options of a visit's first trial, as far as its task shows them."""
    task, schedule = design.study.task, design.schedule(0)
    step = schedule[min(next_trial(schedule, 0), len(schedule) - 1)]
    photo = design.pictures[step.stimulus][0]
    options = design.options(step) if task.shows_options else []
    side = _PICTURE_SIDE if options else _LONE_PICTURE_SIDE
    return {
        "original": _shown(photo["file"], photo["size"], side) if task.shows_original else None,
        "options": [_shown(option["file"], option["size"], side) for option in options],
    }


def _shown(token: str, size: Sequence[int], side: int) -> _Shown:
    width, _ = at_equal_area(size[0], size[1], side)
    return _Shown(data_url(files.read(option_file(token)), "jpeg"), width)
