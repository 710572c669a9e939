"""The content of design.json: all that was fixed when each wave opened, and the study's log."""

from dataclasses import asdict
from importlib.metadata import version
from operator import itemgetter
from typing import Any

from django.db.models import F

from studysite.results.image_paths import instruction_path, name_images
from studysite.stats.estimation.rules import Rules
from studysite.stats.exports.archive import FORMAT
from studysite.stats.tables.table import FREE
from studysite.studies.models import Study
from studysite.studies.study_files import settings_of


def frozen_design(study: Study, rules: Rules) -> dict[str, Any]:
    return {
        "format": FORMAT,
        "cropstudy": version("cropstudy"),
        "simulated": study.simulated,
        "opened": study.opened,
        "settings": _settings_at_opening(study),
        "rules": asdict(rules),
        "left_out": study.left_out,
        "methods": {
            method.name: {"version": method.digest, "card": asdict(method.card)}
            for method in study.methods
        },
        "waves": _waves(study),
        "events": list(study.events.values("time", "text")),
        "photos": _photos(study),
    }


def _settings_at_opening(study: Study) -> dict[str, Any]:
    """The settings, naming sets and studies as they were before any rename or deletion."""
    now, deleted = settings_of(study), study.deleted_links
    if len(study.shapes) == 1:
        now["aspect"] = study.shapes[0]
    for position, example in enumerate(now["examples"], start=1):
        example["image"] = instruction_path(position)
    return now | {
        "image_sets": study.set_names_at_opening(),
        "same_photos_as": deleted.get("same_photos_as", now["same_photos_as"]),
        "exclude_studies": sorted([*now["exclude_studies"], *deleted.get("exclude_studies", [])]),
    }


def _waves(study: Study) -> list[dict[str, Any]]:
    """Each wave that has opened. The first one's added methods are all that it had."""
    arms = list(study.arms.select_related("method").order_by("position"))
    return [
        {
            "number": wave.number,
            "opened": wave.opened,
            "participants": wave.participants,
            "places": [{"group": group, "participants": count} for group, count in wave.places],
            "added": [arm.method.name for arm in arms if arm.wave == wave.number],
            "follows_a_look": wave.follows_a_look,
        }
        for wave in study.waves.filter(number__lte=study.wave)
    ]


def _photos(study: Study) -> list[dict[str, Any]]:
    """An entry for each photo at each shape in each wave."""
    photos: list[dict[str, Any]] = list(
        study.opened_stimuli.values(
            *("name", "dataset", "role", "aspect", "wave", "reference", "options"),
            **{name: F(f"photo__{name}") for name in ("digest", "width", "height")},
        )
    )
    for photo in photos:
        photo["aspect"] = photo["aspect"] or FREE
    # Not in the database, because each sorts text in its own way.
    photos.sort(key=itemgetter("wave", "role", "name", "aspect", "dataset", "digest"))
    name_images(study, photos)
    return photos
