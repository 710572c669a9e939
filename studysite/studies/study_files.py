"""Study files: TOML whose keys are the study's settings. Presets are study files too."""

import difflib
import hashlib
import os
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from django.conf import settings
from django.contrib.auth.models import User
from django.db.models import Q
from django.forms import ChoiceField, ModelChoiceField, model_to_dict
from django.utils.text import slugify

from cropping.common.errors import InputError
from cropping.tables.reading import column_name, read_text
from studysite.crops import catalogue
from studysite.imagesets.importing import existing_image_set
from studysite.imagesets.models import ImageSet
from studysite.studies.drafts import prepare_now
from studysite.studies.forms import CODES, DECLARED_FIELDS, KEYS, StudyForm, declared_values
from studysite.studies.models import Study
from studysite.studies.models.study import DRAFT
from studysite.studies.texts import DEFAULT_TITLE

PRESETS = settings.ASSETS / "fixtures" / "presets"
_UNKNOWN = "unknown"  # what the first release's drafts were made from
_ORIGIN = "made from"  # among a file's settings; no key of a file has a space


class Origin(NamedTuple):
    preset: str = ""
    path_hash: str = ""
    names_its_slug: bool = True


def presets() -> dict[str, Path]:
    return {path.stem: path for path in sorted(PRESETS.glob("*.toml"))}


def read_study_file(path: Path) -> dict[str, Any]:
    """The settings in a file, over those of its preset, and where they came from."""
    try:
        table = tomllib.loads(read_text(path).replace("\r\n", "\n").replace("\r", "\n"))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path.name} is not valid TOML: {error}") from error
    file_settings = {column_name(key): value for key, value in table.items()}
    if len(file_settings) < len(table):
        raise InputError(f"{path.name} gives one setting twice, in two spellings")
    file_settings[_ORIGIN] = Origin(
        preset=str(file_settings.pop("preset", "")),
        path_hash=hashlib.sha256(os.fsencode(path.resolve())).hexdigest(),
        names_its_slug="slug" in file_settings,
    )
    file_settings.setdefault("slug", slugify(path.stem)[:50] or "study")
    return (
        preset_settings(file_settings[_ORIGIN].preset) | file_settings
        if file_settings[_ORIGIN].preset
        else file_settings
    )


def preset_settings(name: str) -> dict[str, Any]:
    """A preset's settings. It keeps people apart from the studies of the presets on its list."""
    if name not in presets():
        raise InputError(f"there is no preset {name!r}; there are {', '.join(presets())}")
    file_settings = read_study_file(presets()[name])
    del file_settings[_ORIGIN]
    others = file_settings.get("exclude_studies", [])
    apart = Study.objects.filter(Q(slug__in=others) | Q(preset__in=others))
    return file_settings | {"exclude_studies": list(apart.values_list("slug", flat=True))}


def settings_of(study: Study) -> dict[str, Any]:
    """A study's settings as a file gives them, without its codes and secrets."""
    declared = declared_values(study)
    values = {
        key: declared[key] if key in declared else getattr(study, key)
        for key in KEYS
        if key not in CODES
    }
    return values | {
        "methods": list(study.titles),
        "groups": dict(study.groups),
        "image_sets": [image_set.name for image_set in study.image_sets.all()],
        "same_photos_as": study.same_photos_as and study.same_photos_as.slug,
        "exclude_studies": sorted(study.exclude_studies.values_list("slug", flat=True)),
    }


def form_values(file_settings: dict[str, Any]) -> dict[str, Any]:
    """The defaults with these settings over them, as the form takes them."""
    blank = Study(title=DEFAULT_TITLE)
    values = model_to_dict(blank, KEYS) | declared_values(blank)
    values["methods"] = list(catalogue.DEFAULT_METHODS)
    values["image_sets"] = list(
        ImageSet.objects.filter(holds_crops=False).values_list("pk", flat=True)
    )
    for key, value in file_settings.items():
        if key == _ORIGIN:
            continue
        if key == "aspect":  # one shape
            key = "aspects"
        if key == "groups":
            values[key] = value
            continue
        if key not in KEYS:
            near = "".join(
                f"; did you mean {match}?" for match in difflib.get_close_matches(key, KEYS, 1)
            )
            raise InputError(f"{key} is not a setting of a study{near}")
        if (is_switch := isinstance(values.get(key), bool)) != isinstance(value, bool):
            wanted = "true or false, without quotes" if is_switch else "a value, not true or false"
            raise InputError(f"{key} takes {wanted}")
        is_list = isinstance(values.get(key), list)
        if isinstance(value, dict) or (isinstance(value, list) and not is_list):
            raise InputError(f"{key} takes one value")
        items = value if isinstance(value, list) else [value]
        if _is_choice(key):
            items = [str(item).strip().casefold() for item in items]
        if key in _FINDERS and value is not None:
            items = [_FINDERS[key](str(item)) for item in items]
        values[key] = items if is_list else items[0]
    return values


def _is_choice(key: str) -> bool:
    """Whether a setting is one of a list of names, whose letter case does not matter."""
    field = (StudyForm.base_fields | DECLARED_FIELDS)[key]
    return isinstance(field, ChoiceField) and not isinstance(field, ModelChoiceField)


def draft_for(file_settings: dict[str, Any]) -> Study | None:
    """The draft that these settings would replace. Two files' names may agree by accident."""
    draft = Study.objects.filter(
        slug=str(file_settings.get("slug", "")).lower(), state=DRAFT
    ).first()
    origin = file_settings.get(_ORIGIN, Origin())
    if draft and not origin.names_its_slug and draft.made_from not in (_UNKNOWN, origin.path_hash):
        raise InputError(
            f"the draft {draft} was not made from this file; give this one a slug of its own, or"
            f' slug = "{draft}" to replace that draft'
        )
    return draft


def create_study(
    file_settings: dict[str, Any], owner: User | None = None, simulated: bool = False
) -> Study:
    """Saves these settings as a new draft, or over the draft of the same slug."""
    values = form_values(file_settings)
    if not values["image_sets"]:
        raise InputError("the study has no image set; `cropstudy import_images` makes one")
    study = draft_for(file_settings) or Study(simulated=simulated)
    origin = file_settings.get(_ORIGIN, Origin())
    study.owner = owner or study.owner
    study.preset, study.made_from = origin.preset, origin.path_hash
    form = StudyForm(values | {"seed": file_settings.get("seed", study.seed)}, instance=study)
    if not form.is_valid():
        raise InputError(" ".join(f"{key}: {errors[0]}" for key, errors in form.errors.items()))
    prepare_now(form.save_draft())
    return Study.objects.get(pk=study.pk)


def study_named(slug: str) -> Study:
    if study := Study.objects.filter(slug=slug.lower()).first():
        return study
    slugs = Study.objects.values_list("slug", flat=True)
    known = ", ".join(slugs) or "none yet"
    raise InputError(f"there is no study {slug!r}; the studies are: {known}")


_FINDERS: dict[str, Callable[[str], object]] = {
    "image_sets": lambda name: existing_image_set(name).pk,
    "exclude_studies": lambda slug: study_named(slug).pk,
    "same_photos_as": lambda slug: study_named(slug).pk,
    "methods": lambda name: catalogue.look_up(name).name,
}
