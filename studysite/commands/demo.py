"""The demo's photos and studies. Running it again adds only what is missing."""

from collections.abc import Sequence
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User

from cropping.images.sources import folder_entries
from studysite.imagesets.importing import image_set_named, import_entries
from studysite.participation.simulated import simulate_crowd
from studysite.studies.drafts import open_when_ready
from studysite.studies.goals import GOALS
from studysite.studies.models import Study
from studysite.studies.study_files import create_study, preset_settings

PHOTOS = settings.ASSETS / "fixtures" / "demo"
_EVERY_GOAL = "all"
# Simulated visitors would fail checks, and none of them has to be kept apart from a study.
_SIMULATED = {"title": "Simulated votes", "participants": 12, "checks": 0, "exclude_studies": []}


def make_demo(owner: User, simulate: bool, asked: Sequence[str]) -> list[Study]:
    """Adds the bundled photos, and opens the demo's studies. Returns those.

    With `simulate`, the default study and each preset's get a twin with simulated votes.
    """
    names = _preset_names(asked)
    sets = []
    for folder in sorted(path for path in PHOTOS.iterdir() if path.is_dir()):
        sets.append(f"demo {folder.name}")
        image_set, entries = image_set_named(sets[-1]), folder_entries(folder)
        if image_set.members.count() < len(entries):
            list(import_entries(image_set, entries))
    credits = (PHOTOS / "CREDITS.md").read_text(encoding="utf-8")

    def opened(study_settings: dict[str, Any], simulated: bool = False) -> Study:
        study = Study.objects.filter(slug=study_settings["slug"]).first()
        study = study or create_study(
            {**study_settings, "image_sets": sets, "debrief": credits}, owner, simulated
        )
        return study if study.opened else open_when_ready(study)

    studies = [opened({"slug": "demo"}), *(opened(preset_settings(name)) for name in names)]
    if simulate:
        twins = [preset_settings(name) | {"slug": f"simulated-{name}"} for name in names]
        for twin in ({"slug": "simulated"}, *twins):
            studies.append(opened(twin | _SIMULATED, simulated=True))
            simulate_crowd(studies[-1])
    return studies


def _preset_names(asked: Sequence[str]) -> list[str]:
    """Each preset that is asked for, once. An unknown one is refused before any work is done."""
    names: list[str] = []
    for name in map(str.casefold, asked):
        names += GOALS if name == _EVERY_GOAL else [name]
    for name in names:
        preset_settings(name)
    return list(dict.fromkeys(names))
