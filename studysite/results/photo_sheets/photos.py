"""photos.csv: a row for each photo of a study's trials, with its people and its tags."""

from cropping.geometry.boxes import Size
from studysite.contents.people import PeopleShown, people_in
from studysite.contents.tags import as_columns, tags_in
from studysite.imagesets.models import ImageSet, Photo
from studysite.results.reports.spreadsheets import csv_text
from studysite.stats.tables.photos import OWN_COLUMNS, PERSON, WITH, WITHOUT
from studysite.studies.models import Study
from studysite.studies.models.options import TRIAL

_LONGEST_SQUARE = 1.01  # its long side over its short one


def photos_csv(study: Study) -> str:
    stimuli = study.opened_stimuli.filter(role=TRIAL)
    photos = Photo.objects.filter(pk__in=stimuli.values("photo"))
    people, tags = people_in(photos), as_columns(tags_in(_sets_in_order(study), photos))
    named = set(stimuli.values_list("name", "photo", "photo__width", "photo__height"))
    rows = [
        (
            *(study.slug, name, width, height, _orientation(width, height)),
            *_people_cells(people.get(photo), (width, height)),
            *(values.get(photo, "") for values in tags.values()),
        )
        for name, photo, width, height in sorted(named)
    ]
    return csv_text([(*OWN_COLUMNS, *tags), *rows])


def _sets_in_order(study: Study) -> list[ImageSet]:
    """By the names that they had at opening, as a photo that is in two counts in the first."""
    sources = study.source_set.select_related("image_set")
    by_name = {source.set_name: source.image_set for source in sources}
    return [by_name[name] for name in sorted(by_name)]


def _orientation(width: int, height: int) -> str:
    if max(width, height) <= _LONGEST_SQUARE * min(width, height):
        return "square"
    return "landscape" if width > height else "portrait"


def _people_cells(people: PeopleShown | None, size: Size) -> tuple[object, ...]:
    """Whether it shows people, who says so, and the main person's box."""
    no_box = [""] * len(PERSON)
    if people is None:
        return "", "", *no_box
    person = people.main_person(size)
    return WITH if person else WITHOUT, people.source, *(person or no_box)
