"""Simulated participants, for a study that is marked as simulated. They favour no method."""

import secrets
from collections import Counter
from datetime import timedelta
from typing import Any

import numpy as np
from django.contrib.auth.models import User

from cropping.common.errors import InputError
from cropping.geometry.boxes import Floats
from studysite.participation.admission import Applicant, start_visit
from studysite.participation.ballots import Ballot, cast, progress_of
from studysite.participation.frozen import design_of
from studysite.stats.tables.table import CHECK
from studysite.studies.drafts import open_when_ready
from studysite.studies.layouts import Rendered
from studysite.studies.models import Study
from studysite.studies.study_files import create_study, draft_for
from studysite.trials.base import INTACT

_TASTE_BY_PHOTO, _UNMISTAKABLE = 0.8, 20.0
_SLOWEST_MILLISECONDS = 6000
_LONGEST_STEM = 40  # a slug has up to 50 characters


def simulated_twin(file_settings: dict[str, Any], owner: User | None) -> Study:
    """Opens a simulated study of these settings beside the real one, and fills it."""
    if not file_settings.get("participants") and not file_settings.get("groups"):
        raise InputError("say how many people to simulate, with participants or groups")
    slug = f"{str(file_settings['slug'])[:_LONGEST_STEM]}-simulated"
    twin_settings = file_settings | {"slug": slug, "exclude_studies": []}
    if (draft := draft_for(twin_settings)) and not draft.simulated:
        raise InputError(f"{slug} is a draft for real people; give the file another slug")
    twin = open_when_ready(create_study(twin_settings, owner, simulated=True))
    simulate_crowd(twin)
    return twin


def simulate_crowd(study: Study) -> None:
    """Fills the places that are left with visits whose tastes differ only by photo."""
    design, rng = design_of(study.pk, study.wave), np.random.default_rng(study.seed)
    appeal = {pk: _appeal(stimulus, rng) for pk, stimulus in design.stimuli.items()}
    taken = Counter(
        study.visits.filter(place__wave=study.wave).values_list("place__group", flat=True)
    )
    planned = Counter({group: count or 0 for group, count in study.planned_places.items()})
    for group in (planned - taken).elements():
        who = Applicant(secrets.token_hex(16), details={"simulated": "true"}, group=group)
        visit = start_visit(study, who)
        progress = progress_of(visit.token)
        assert progress
        # Their votes all come at once, which the server's clock would take for haste.
        visit.consented -= timedelta(milliseconds=_SLOWEST_MILLISECONDS * len(progress.schedule))
        visit.save(update_fields=["consented"])
        while progress.step < len(progress.schedule):
            step = progress.schedule[progress.step]
            liking = appeal[step.stimulus][list(step.order)] + rng.gumbel(size=len(step.order))
            answer = study.task.simulated_answer(liking, design.trial(step), rng)
            milliseconds = int(rng.uniform(2000, _SLOWEST_MILLISECONDS))
            progress = cast(progress, Ballot(progress.step, answer, milliseconds))


def _appeal(stimulus: Rendered, rng: np.random.Generator) -> Floats:
    """How much everyone likes each option. Nobody overlooks that one is ruined."""
    if stimulus.role != CHECK:
        return rng.normal(0, _TASTE_BY_PHOTO, len(stimulus.options))
    is_intact = [option["methods"] == [INTACT] for option in stimulus.options]
    return np.where(is_intact, _UNMISTAKABLE, -_UNMISTAKABLE)
