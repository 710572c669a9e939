"""The short names that researchers chose, which tables, figures and sentences are made with."""

from cropping.methods.registry import is_plug_in
from studysite.contents.tags import as_columns, tags_in
from studysite.crops.models import MethodVersion
from studysite.crops.recipes import is_recipe, read_recipe
from studysite.crops.specs import library_names
from studysite.imagesets.models import Photo, ReferenceSource
from studysite.studies.models import Study
from studysite.studies.questions import questions_of


def labels_of(study: Study) -> dict[str, list[str]]:
    """By what they name, the study's labels."""
    methods, questions = own_methods(study), questions_of(study)
    sets = study.image_sets.all()
    photos = Photo.objects.filter(pk__in=study.opened_stimuli.values("photo"))
    tags = as_columns(tags_in(list(sets), photos))
    labels = {
        "Methods": [text for method in methods for text in (method.card.title, method.name)],
        "Sets of photos": sorted(set(study.opened_stimuli.values_list("dataset", flat=True))),
        "Groups": [name for name, _ in study.groups],
        "Heading of a trial": [study.task.values["question"]],
        "Scale": study.task.values["scale"] if study.task.scale else [],
        "Questions": [text for each in questions for text in (each.text, each.name, *each.choices)],
        "Tags": [
            text for name, values in tags.items() for text in (name, *sorted(values.values()))
        ],
        "Sources of reference crops": sorted(
            ReferenceSource.objects.filter(image_set__in=sets).values_list("words", flat=True)
        ),
    }
    return {place: list(dict.fromkeys(filter(None, texts))) for place, texts in labels.items()}


def own_methods(study: Study) -> list[MethodVersion]:
    """Those of its methods whose cards are not cropstudy's own text."""
    return [
        method
        for method in study.methods
        if not method.is_built_in or not all(map(_is_shipped, _made_of(method.name)))
    ]


def _made_of(name: str) -> list[str]:
    return list(read_recipe(name).weights) if is_recipe(name) else [name]


def _is_shipped(name: str) -> bool:
    return name in library_names() and not is_plug_in(name)
