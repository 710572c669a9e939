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
from django.forms import HiddenInput, model_to_dict
from django.utils.text import slugify

from cropping.common.errors import InputError
from cropping.tables.reading import column_name, read_text
from studysite.crops import catalogue
from studysite.imagesets.importing import existing_image_set
from studysite.imagesets.models import ImageSet
from studysite.stats.tables.table import FREE
from studysite.studies.conditions import task_of, unused_by
from studysite.studies.drafts import prepare_now
from studysite.studies.file_values import from_file, to_file
from studysite.studies.forms import CODES, DECLARED_FIELDS, KEYS, StudyForm, declared_values
from studysite.studies.models import Study
from studysite.studies.models.study import DRAFT
from studysite.studies.titles import DEFAULT_TITLES

PRESETS = settings.ASSETS / "fixtures" / "presets"
_UNKNOWN = "unknown"  # what the first release's drafts were made from
_ORIGIN = "made from"  # among a file's settings; no key of a file has a space
_FIELDS = StudyForm.base_fields | DECLARED_FIELDS


class Origin(NamedTuple):
    preset: str = ""
    path_hash: str = ""
    names_its_slug: bool = True
    folder: Path = Path()  # that the paths in it start from


class _FileForm(StudyForm):
    """Takes each value as it is, and not in the pieces that a browser sends it in."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for field in self.fields.values():
            field.widget = HiddenInput()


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
        preset=str(file_settings.pop("preset", "")).strip().casefold(),
        path_hash=hashlib.sha256(os.fsencode(path.resolve())).hexdigest(),
        names_its_slug="slug" in file_settings,
        folder=path.parent,
    )
    file_settings.setdefault("slug", slugify(path.stem)[:50] or "study")
    if preset := file_settings[_ORIGIN].preset:
        return _over_preset(file_settings, preset)
    return file_settings


def _over_preset(file_settings: dict[str, Any], name: str) -> dict[str, Any]:
    """A file's settings, with those of the preset that still apply beside them."""
    preset = preset_settings(name)
    if "primary" in preset and "methods" in file_settings and "primary" not in file_settings:
        raise InputError(f'the preset {name} needs to know your method; add primary = "NAME"')
    dropped = unused_by(task_of(preset | file_settings))
    if file_settings.get("groups"):
        dropped.append("participants")
    return {key: value for key, value in preset.items() if key not in dropped} | file_settings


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
    """A study's settings as a file gives them, without its codes and secrets.

    One that is None is left out of a file.
    """
    stored = declared_values(study) | {
        "methods": list(study.titles),
        "image_sets": [image_set.name for image_set in study.image_sets.all()],
        "same_photos_as": study.same_photos_as and study.same_photos_as.slug,
        "exclude_studies": sorted(study.exclude_studies.values_list("slug", flat=True)),
    }
    left_out = (*CODES, *unused_by(study.task))
    values = {
        key: to_file(_FIELDS[key], stored[key] if key in stored else getattr(study, key))
        for key in KEYS
        if key not in left_out
    }
    if len(study.shapes) == 1:  # as scripts read it in the exports of earlier releases
        del values["aspects"]
        values["aspect"] = study.shapes[0]
    return values


def form_values(file_settings: dict[str, Any]) -> dict[str, Any]:
    """The defaults with these settings over them, as the form takes them."""
    task = task_of(file_settings)
    blank = Study(title=DEFAULT_TITLES.get(task.name, task.title))
    values = model_to_dict(blank, KEYS) | declared_values(blank)
    values["methods"] = list(catalogue.DEFAULT_METHODS)
    values["image_sets"] = list(
        ImageSet.objects.filter(holds_crops=False).values_list("pk", flat=True)
    )
    folder = file_settings.get(_ORIGIN, Origin()).folder
    for key, value in _with_aspects(file_settings).items():
        if key != _ORIGIN:
            values[key] = _read_setting(key, value, folder)
    return values


def _with_aspects(file_settings: dict[str, Any]) -> dict[str, Any]:
    """The same settings, with the one shape of `aspect` given as `aspects`."""
    if "aspect" not in file_settings:
        return file_settings
    if "aspects" in file_settings:
        raise InputError("give aspect for one shape or aspects for several, and not both")
    others = dict(file_settings)
    shape = others.pop("aspect")
    if isinstance(shape, bool | list | dict):
        raise InputError('aspect takes one shape, like "16:9"; several go in aspects')
    return others | {"aspects": [FREE if shape == "" else shape]}


def _read_setting(key: str, value: Any, folder: Path) -> Any:
    """A setting's value as the form takes it, with whatever it names looked up."""
    if key not in KEYS:
        near = "".join(
            f"; did you mean {match}?" for match in difflib.get_close_matches(key, KEYS, 1)
        )
        raise InputError(f"{key} is not a setting of a study{near}")
    if value is None:
        return None
    try:
        value = from_file(_FIELDS[key], value, folder)
    except InputError as error:
        raise InputError(f"{key} {error}") from error
    if find := _FINDERS.get(key):
        return [find(str(name)) for name in value] if isinstance(value, list) else find(str(value))
    return value


def _check_task_uses(file_settings: dict[str, Any]) -> None:
    """Refuses a setting that the file's task would ignore."""
    task = task_of(file_settings)
    for key in unused_by(task):
        if key in file_settings:
            raise InputError(
                f'{key} does not apply to task = "{task.name}"; leave it out, or set another task'
            )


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
    form = _FileForm(values | {"seed": file_settings.get("seed", study.seed)}, instance=study)
    if "task" not in form.errors:
        _check_task_uses(file_settings)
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
