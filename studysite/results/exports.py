"""Everything about a study's results, as files."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any

from django.conf import settings

from studysite.core import files
from studysite.core.stored import files_of
from studysite.participation.standings import standings
from studysite.participation.vote_frames import rules_of
from studysite.results import sheets
from studysite.results.methods_paragraph import methods_text
from studysite.results.reports.files import json_text, report_files
from studysite.stats.estimation.analysis import Rules, analyse
from studysite.stats.exports.archive import DESIGN_FILE, FORMAT, VOTES_FILE
from studysite.stats.tables.table import read_votes
from studysite.studies.models import Study
from studysite.studies.study_files import settings_of


def export_files(study: Study, with_images: bool = False) -> Iterator[tuple[str, Iterable[bytes]]]:
    """Names and contents. Each content has to be used up before the next is asked for.

    The numbers come from the exported votes themselves, even while more votes arrive.
    """
    found, rules = standings(study), rules_of(study)
    with files.scratch_folder() as folder:
        yield VOTES_FILE, _also_into(folder / VOTES_FILE, sheets.votes_csv(study, found))
        analysis = analyse(read_votes(folder / VOTES_FILE), rules)
    analysis.simulated = study.simulated
    texts = {
        "participants.csv": sheets.participants_csv(study, found),
        "uncounted.csv": sheets.uncounted_csv(study),
        # Sorted, because PostgreSQL does not keep the order of keys.
        DESIGN_FILE: json_text(frozen_design(study, rules), sort_keys=True),
        "methods.md": methods_text(study, analysis, found),
        "codebook.md": (settings.PACKAGE / "results" / "codebook.md").read_text(encoding="utf-8"),
    }
    for name, text in texts.items():
        yield name, [text.encode()]
    yield from report_files(analysis)
    for name in files_of(study.stimuli.all()) if with_images else ():
        yield name, [files.read(name)]


def frozen_design(study: Study, rules: Rules) -> dict[str, Any]:
    stimuli = study.stimuli.order_by("role", "name")
    columns = (
        "name",
        "dataset",
        "role",
        "photo__digest",
        "photo__width",
        "photo__height",
        "reference",
        "options",
    )
    return {
        "format": FORMAT,
        "cropstudy": version("cropstudy"),
        "simulated": study.simulated,
        "opened": study.opened,
        "settings": _settings_at_opening(study),
        "rules": asdict(rules),
        "left_out": study.left_out,
        "methods": {
            one.name: {"version": one.digest, "card": asdict(one.card)} for one in study.methods
        },
        "events": list(study.events.values("time", "text")),
        "photos": [
            dict(zip((name.removeprefix("photo__") for name in columns), row, strict=True))
            for row in stimuli.values_list(*columns)
        ],
    }


def _settings_at_opening(study: Study) -> dict[str, Any]:
    """With the sets that were renamed since, and the studies that were deleted."""
    now, deleted = settings_of(study), study.deleted_links
    return now | {
        "image_sets": study.set_names_at_opening(),
        "same_photos_as": deleted.get("same_photos_as", now["same_photos_as"]),
        "exclude_studies": sorted([*now["exclude_studies"], *deleted.get("exclude_studies", [])]),
    }


def _also_into(path: Path, parts: Iterable[str]) -> Iterator[bytes]:
    with path.open("wb") as copy:
        for part in map(str.encode, parts):
            copy.write(part)
            yield part
