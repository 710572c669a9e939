"""The demo's photos and studies. Running it again adds only what is missing."""

from collections.abc import Sequence
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User

from cropping.images.sources import folder_entries
from studysite.imagesets.importing import image_set_named, import_entries
from studysite.participation.simulated import simulate_crowd
from studysite.studies.drafts import open_when_ready
from studysite.studies.models import Study
from studysite.studies.study_files import create_study, preset_settings

PHOTOS = settings.ASSETS / "fixtures" / "demo"
_SIMULATED = {"slug": "simulated", "title": "Simulated votes", "participants": 12}


def make_demo(owner: User, simulate: bool, presets: Sequence[str]) -> list[Study]:
    """Adds the bundled photos, and opens the demo's studies. Returns those."""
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

    studies = [opened({"slug": "demo"}), *(opened(preset_settings(name)) for name in presets)]
    if simulate:
        studies.append(opened(_SIMULATED, simulated=True))
        simulate_crowd(studies[-1])
    return studies
