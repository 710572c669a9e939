"""Turns the answers that count into labels of boxes: drawn crops, ratings and votes on pairs."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from cropping.common.errors import InputError
from cropping.geometry.boxes import Box
from cropping.tables.reading import CORNERS
from studysite.participation.standings import standings
from studysite.participation.vote_frames import vote_frames
from studysite.stats.tables.notation import read_boxes, split_cell
from studysite.stats.tables.table import ASPECT, FREE, GROUP, VOTE
from studysite.studies.models import Study

Row = Mapping[str, Any]  # of the table of answers


class Subject(NamedTuple):
    """A photo, by its name in the study, at one shape."""

    image: str
    aspect: str  # empty for a free shape


@dataclass
class Labels:
    """What people said of each subject's boxes, in the pixels of the original photos."""

    crops: dict[Subject, list[Box]] = field(default_factory=lambda: defaultdict(list))
    ratings: dict[tuple[Subject, Box], list[int]] = field(default_factory=lambda: defaultdict(list))
    wins: Counter[tuple[Subject, Box, Box]] = field(default_factory=Counter)  # by winner and loser
    groups: dict[str, str] = field(default_factory=dict)  # of each participant who gave a label
    answers: int = 0  # that gave one
    without_boxes: int = 0  # ratings and votes on pairs that are left out, as of finished images
    undecided: int = 0  # choices of no option

    @property
    def images(self) -> set[str]:
        subjects = (*self.crops, *(key[0] for key in self.ratings), *(key[0] for key in self.wins))
        return {subject.image for subject in subjects}

    def add(self, row: Row, subject: Subject) -> None:
        """Takes what an answer says. Its columns tell its task, as they do for `analyse`."""
        if CORNERS[0] in row:
            self.crops[subject].append(Box(*(int(row[corner]) for corner in CORNERS)))
            is_label = True
        elif "rating" in row:
            is_label = self._add_rating(row, subject)
        else:
            is_label = self._add_wins(row, subject)
        if is_label:
            self.answers += 1
            self.groups[row["participant"]] = row.get(GROUP, "")

    def _add_rating(self, row: Row, subject: Subject) -> bool:
        if not (box := _boxes(row["method"], row["boxes"]).get(row["method"])):
            self.without_boxes += 1
            return False
        self.ratings[subject, box].append(int(row["rating"]))
        return True

    def _add_wins(self, row: Row, subject: Subject) -> bool:
        boxes, pairs = _boxes(row["shown"], row["boxes"]), _implied_pairs(row)
        boxed = [(subject, boxes[a], boxes[b]) for a, b in pairs if a in boxes and b in boxes]
        self.wins.update(boxed)
        self.without_boxes += len(pairs) - len(boxed)
        if not pairs:
            self.undecided += 1
        return bool(boxed)


def labels_of(study: Study, group: str | None = None, first_only: bool = False) -> Labels:
    """The labels of all who count, or of one group. Raises `InputError` if there is none."""
    check_group(study, group)
    labels = Labels()
    for row in _counted_rows(study):
        if group in (None, row.get(GROUP)):
            aspect = row.get(ASPECT, study.shapes[0])
            labels.add(row, Subject(row["image"], "" if aspect == FREE else aspect))
        if first_only and labels.answers:
            break
    if labels.answers:
        return labels
    if labels.without_boxes:
        raise InputError(f"the answers of {study} are about finished images, which have no boxes")
    raise InputError(f"{study} has no answers yet that could make a dataset")


def check_group(study: Study, group: str | None) -> None:
    """Refuses a group that the study does not have."""
    names = [name for name, _ in study.groups]
    if group is not None and group not in names:
        known = f"; it has {', '.join(names)}" if names else ""
        raise InputError(f"{study} has no group named {group}{known}")


def _counted_rows(study: Study) -> Iterator[Row]:
    people = {visit: standing for visit, standing in standings(study).items() if standing.counts}
    for frame in vote_frames(study, people) if people else ():
        yield from frame[frame["kind"] == VOTE].to_dict("records")  # type: ignore[misc]


def _boxes(options: str, boxes: str) -> dict[str, Box]:
    """The box of each option that has one, by the option's text."""
    return {
        option: Box(*map(int, box))
        for option, box in zip(split_cell(options), read_boxes(boxes), strict=False)
        if box
    }


def _implied_pairs(row: Row) -> list[tuple[str, str]]:
    """Each pair of options that an answer puts in order, with the winner first."""
    if "ranking" in row:
        return list(itertools.combinations(split_cell(row["ranking"]), 2))
    options, best, worst = split_cell(row["shown"]), row["chosen"], row["worst"]
    return [(a, b) for a, b in itertools.permutations(options, 2) if a == best or b == worst]
