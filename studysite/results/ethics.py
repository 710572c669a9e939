"""The ethics packet."""

import base64

from django.conf import settings
from django.http import HttpResponseBase
from django.template.loader import render_to_string
from django.utils import translation

from studysite.accounts.access import SignedIn
from studysite.core import files
from studysite.participation.ballots import next_trial
from studysite.participation.preview import previewed_design
from studysite.participation.question_forms import BackgroundForm
from studysite.results import methods_paragraph
from studysite.results.downloads import attachment
from studysite.studies.access import own_study
from studysite.studies.forecast import minutes_a_visit
from studysite.studies.models.options import option_file

_PICTURE_SIDE = 160  # in the ethics packet, each picture has the area of this square


def ethics_packet(request: SignedIn, slug: str) -> HttpResponseBase:
    """The study as an ethics board needs it, in one file that can be printed or attached."""
    design = previewed_design(own_study(request, slug))
    study, plan = design.study, design.schedule(0)
    step = plan[min(next_trial(plan, 0), len(plan) - 1)]
    pictures = [design.pictures[step.stimulus][0], *design.options(step)]
    context = {
        "study": study,
        "style": (settings.ASSETS / "static" / "packet.css").read_text(encoding="utf-8"),
        "design": " ".join(
            [*methods_paragraph.materials(study), *methods_paragraph.procedure(study)]
        ),
        "rules": methods_paragraph.exclusion_rules(study),
        "form": BackgroundForm(),
        "pictures": [
            (
                base64.b64encode(files.read(option_file(picture["file"]))).decode(),
                round(_PICTURE_SIDE * (picture["size"][0] / picture["size"][1]) ** 0.5),
            )
            for picture in pictures
        ],
        "minutes": minutes_a_visit(study),
    }
    with translation.override(study.language):
        return attachment(f"{slug}-ethics.html", [render_to_string("results/ethics.html", context)])
