"""Finds the figure's rows, by the rule that its caption states."""

import hashlib
from dataclasses import dataclass, replace

from cropping.common.errors import InputError
from studysite.results import gallery_rows
from studysite.results.examples.choice import CHOSEN, MOST_ROWS, RANDOM, Choice
from studysite.results.gallery import EVERYONE, Counts, PhotoVotes
from studysite.results.gallery_rows import Listed, Row, key_of
from studysite.results.gallery_telling import first_photos, wins_or_losses
from studysite.stats.tables.table import GROUP
from studysite.studies.models import Study


@dataclass
class Selection:
    rows: list[Row]
    photos: int  # that they were taken from
    are_judged: bool  # whether those are only the photos that came up in a trial


def select(study: Study, votes: PhotoVotes, choice: Choice) -> Selection:
    """The rows of this choice. Raises `InputError` if there would be none."""
    counts = votes.of_group(choice.filters.get(GROUP, EVERYONE))
    stimuli = _with_crops(study, gallery_rows.stimuli_of(study, votes, choice.filters))
    numbers = set(counts.stimuli.index)
    judged = [stimulus for stimulus in stimuli if stimulus.number in numbers]
    pool = judged or stimuli
    if choice.rule == CHOSEN:
        pool = _with_crops(study, gallery_rows.stimuli_of(study, votes))
        found = _chosen(choice, pool, {*stimuli}, numbers)
    elif choice.rule == RANDOM:
        found = first_photos(_shuffled(pool, choice.seed), choice.rows)
    else:
        found = _extremes(study, counts, pool, choice)
    if not (rows := gallery_rows.rows(study, counts, found)):
        raise InputError("this study has no crops to show yet")
    names = {stimulus.name for stimulus in pool}
    return Selection(rows, len(names), bool(judged) and choice.rule != CHOSEN)


def _with_crops(study: Study, stimuli: list[Listed]) -> list[Listed]:
    lacking = set(study.opened_stimuli.filter(options=[]).values_list("pk", flat=True))
    return [stimulus for stimulus in stimuli if stimulus.pk not in lacking]


def _shuffled(stimuli: list[Listed], seed: int) -> list[Listed]:
    """Photos in a random order, each with its latest wave first, and its shapes in random order.

    A photo's place comes from its own name, so it keeps it as other photos get answers.
    """

    def lot(*names: str) -> bytes:
        return hashlib.sha256(" ".join([str(seed), *names]).encode()).digest()

    return sorted(stimuli, key=lambda one: (lot(one.name), -one.wave, lot(one.name, one.aspect)))


def _extremes(study: Study, counts: Counts, stimuli: list[Listed], choice: Choice) -> list[Listed]:
    """Wins or losses against the methods that are shown, so that each row can be seen to be one."""
    if not choice.method:
        raise InputError(f"say which method {choice.rule}, since the study has no main one")
    title = study.titles[choice.method]
    if choice.method not in choice.shown:
        raise InputError(f"{title} must have a column, to show where it {choice.rule}")
    shown = {name: marks for name, marks in counts.methods.items() if name in choice.shown}
    found = wins_or_losses(
        study, replace(counts, methods=shown), stimuli, choice.rule, choice.method
    )
    if not (first := first_photos(found, choice.rows)):
        raise InputError(f"there is no photo where {title} {choice.rule}, by the answers so far")
    return first


def _chosen(
    choice: Choice, stimuli: list[Listed], filtered: set[Listed], judged: set[int]
) -> list[Listed]:
    """The stimuli that are named, in that order.

    A bare name means the photo at any chosen shape and wave, or else in its latest judged wave.
    """
    if not choice.photos:
        raise InputError("no photo is chosen; tick some in the gallery")
    if len(choice.photos) > MOST_ROWS:
        raise InputError(f"a figure has up to {MOST_ROWS} rows, not {len(choice.photos)}")
    named: dict[str, Listed] = {}
    for one in sorted(
        stimuli, key=lambda one: (one not in filtered, one.number not in judged, -one.wave)
    ):
        for name in (one.name, f"{one.name}@{one.aspect}", key_of(one)):
            named.setdefault(name, one)
    if unknown := [name for name in choice.photos if name not in named]:
        raise InputError(f"the study has no crops of “{unknown[0]}”; name it as the gallery does")
    return list(dict.fromkeys(named[name] for name in choice.photos))
