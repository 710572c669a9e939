"""A study's preregistration: made from its draft, and stored as that opens."""

import hashlib
import json
import textwrap
from typing import Any

from cropping.common.errors import InputError
from studysite.core import files
from studysite.crops import catalogue
from studysite.results.supplement.plan import plan_text
from studysite.studies.drafts import ask_to_prepare, check_is_prepared, is_prepared, prepare_now
from studysite.studies.models import Registration, Study
from studysite.studies.models.registrations import registration_of
from studysite.studies.sampling import changes_needed, names_today
from studysite.studies.study_files import settings_of
from studysite.studies.texts import fill_in_texts

# No trial depends on these, and other studies or later corrections can change them.
_NOT_OF_THE_DESIGN = ("slug", "contact", "exclude_studies", "same_photos_as", "image_sets")


def register(study: Study, **signal: Any) -> Registration:
    """The preregistration of a draft as it stands. It is not saved."""
    fingerprint = _fingerprint(study)
    return Registration(study=study, text=plan_text(study, fingerprint), fingerprint=fingerprint)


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


def _fingerprint(draft: Study) -> str:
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
