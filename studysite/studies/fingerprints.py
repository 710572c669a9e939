"""The fingerprint of a draft's design, and whether that is still the one of its plan."""

import hashlib
import json
import textwrap
from typing import NamedTuple

from studysite.core import files
from studysite.studies.models import DraftPlan, Study
from studysite.studies.study_files import settings_of
from studysite.studies.texts import fill_in_texts

# No trial depends on these, and other studies or later corrections can change them.
_NOT_OF_THE_DESIGN = ("slug", "contact", "exclude_studies", "same_photos_as", "image_sets")


class DesignChange(NamedTuple):
    """The fingerprints of the plan that was last handed out, and of the draft as it stands."""

    planned: str
    current: str


def change_since_plan(draft: Study) -> DesignChange | None:
    """How a prepared draft has left its plan, if it has one and has left it."""
    if not (plan := DraftPlan.objects.filter(study=draft).first()):
        return None
    current = fingerprint_of(draft)
    return DesignChange(plan.fingerprint, current) if current != plan.fingerprint else None


def fingerprint_of(draft: Study) -> str:
    """A short hash of all that opening freezes. The crops follow from the photos and versions."""
    study = draft.as_in_wave(1)  # a copy, to be given the texts that opening gives it
    fill_in_texts(study)
    design = {
        key: value for key, value in settings_of(study).items() if key not in _NOT_OF_THE_DESIGN
    }
    design |= {
        "simulated": study.simulated,
        "methods": [(method.name, method.digest) for method in study.methods],
        "examples": [
            (hashlib.sha256(files.read(example.file)).hexdigest(), example.caption)
            for example in study.examples.all()
        ],
        "photos": sorted(study.stimuli.values_list("role", "dataset", "aspect", "photo__digest")),
    }
    digest = hashlib.sha256(json.dumps(design, sort_keys=True).encode()).hexdigest()
    return "-".join(textwrap.wrap(digest[:16], 4))
