"""All that the figure shows, as plain data that another process can draw."""

from collections.abc import Sequence
from string import ascii_lowercase
from typing import NamedTuple, TypedDict

from studysite.crops.catalogue import SOURCE
from studysite.crops.requesting import crops_of
from studysite.results.examples.choice import Choice
from studysite.results.gallery_rows import Marks, Row
from studysite.results.gallery_tasks import GALLERIES
from studysite.stats.tables.table import FREE
from studysite.stats.wording import UNKNOWN
from studysite.studies.models import Stimulus, Study
from studysite.studies.models.options import Option


class Cutout(TypedDict):
    """A part of a stored photo, in the pixels of its original."""

    photo: int
    size: list[int]
    box: list[int]


class Cell(TypedDict):
    cutout: Cutout | None
    text: str  # under the picture, or in place of it
    is_best: bool
    frame: int  # cells of one option share a number from 1; others have 0


class Line(TypedDict):
    cells: list[Cell]  # the first is the whole photo
    labels: list[str]  # its shape, wave and number of answers, where they need saying
    drawn: list[list[int]]  # people's crops


class Plate(TypedDict):
    headings: list[str]
    lines: list[Line]
    width: str
    is_simulated: bool


class Shown(NamedTuple):
    """A method's crop in one row."""

    option: Option
    marks: Marks


def columns_of(choice: Choice) -> list[str]:
    """The method of each column. The first is the source, whether or not it was voted on."""
    return [SOURCE, *(name for name in choice.shown if name != SOURCE)]


def crops_shown(row: Row, choice: Choice) -> dict[str, Shown]:
    """By method, in the columns' order. A method that the row's wave lacked is left out."""
    crops = {one.name: Shown(option, one) for option, marks in row.options for one in marks}
    names = (name for name in columns_of(choice) if name in choice.shown)
    return {name: crops[name] for name in names if name in crops}


def plate_of(study: Study, choice: Choice, rows: Sequence[Row]) -> Plate:
    titles = study.titles | {SOURCE: "Source"}
    headings = [f"{_letter(choice, name)} {titles[name]}" for name in columns_of(choice)]
    lines = [
        Line(
            cells=_cells(study, choice, row, rows),
            labels=_labels(study, row, rows),
            drawn=row.drawn,
        )
        for row in rows
    ]
    return Plate(headings=headings, lines=lines, width=choice.width, is_simulated=study.simulated)


def _letter(choice: Choice, method: str) -> str:
    return f"({ascii_lowercase[columns_of(choice).index(method)]})"


def _labels(study: Study, row: Row, rows: Sequence[Row]) -> list[str]:
    """What sets a row apart from the others."""
    labels = []
    if len({other.stimulus.aspect for other in rows}) > 1:
        labels.append(row.stimulus.aspect or FREE)
    if len({other.stimulus.wave for other in rows}) > 1:
        labels.append(f"wave {row.stimulus.wave}")
    if GALLERIES[study.task.name].shows_means and len({other.answers for other in rows}) > 1:
        labels.append(f"n = {row.answers:,}")
    return labels


def _cells(study: Study, choice: Choice, row: Row, rows: Sequence[Row]) -> list[Cell]:
    gallery, crops = GALLERIES[study.task.name], crops_shown(row, choice)
    has_answers = any(other.answers for other in rows)
    votes = {
        name: gallery.in_brief(marks.mean, marks.firsts, marks.answers, row.answers)
        if marks.mean is not None
        else UNKNOWN * has_answers
        for name, (_, marks) in crops.items()
    }
    twins = [[name for name in crops if name in option["methods"]] for option, _ in row.options]
    twins = [names for names in twins if len(names) > 1]
    best = _best(crops, gallery.direction)

    def cell(name: str) -> Cell:
        if name not in crops and name != SOURCE:
            text = f"not in wave {row.stimulus.wave}"
            return Cell(cutout=None, text=text, is_best=False, frame=0)
        text, frame = votes.get(name, ""), 0
        for number, (first, *others) in enumerate(twins, start=1):
            if name in others:
                # Where a trial shows only some methods, twins have votes of their own.
                own = f"{text}\n" if text != votes[first] else ""
                text = f"{own}= {_letter(choice, first)}"
            if name in (first, *others):
                frame = number
        option = None if name == SOURCE else crops[name].option
        cutout = _cutout(study, row.stimulus, option)
        return Cell(cutout=cutout, text=text, is_best=name in best, frame=frame)

    return [cell(name) for name in columns_of(choice)]


def _best(crops: dict[str, Shown], direction: int) -> set[str]:
    """The methods with the best mean, unless all are level."""
    means = {
        name: round(direction * marks.mean, 9)
        for name, (_, marks) in crops.items()
        if marks.mean is not None
    }
    if len(set(means.values())) < 2:
        return set()
    return {name for name, mean in means.items() if mean == max(means.values())}


def _cutout(study: Study, stimulus: Stimulus, option: Option | None) -> Cutout:
    """What an option was rendered from, or without one the whole photo."""
    photo, box = stimulus.photo, option["box"] if option else None
    if option and not box:
        (method,) = (one for one in study.methods if one.name == option["drawn"])
        finished = crops_of([method], stimulus.aspect).get(photo=photo).image
        assert finished
        photo = finished
    return Cutout(photo=photo.pk, size=list(photo.size), box=box or [0, 0, *photo.size])
