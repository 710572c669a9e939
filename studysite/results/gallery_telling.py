"""The stimuli that tell most: where a method really wins or loses, and where people disagree."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from math import isnan
from statistics import fmean
from typing import NamedTuple

from studysite.results import gallery_rows
from studysite.results.gallery import EVERYONE, Counts, PhotoVotes
from studysite.results.gallery_rows import DISAGREEMENT, LOSES, WINS, Listed, Row
from studysite.results.gallery_tasks import GALLERIES
from studysite.studies.models import Study
from studysite.studies.models.options import Option

_READ_AT_ONCE = 200
_LEVEL = 1e-9  # means that differ by less are equal but for rounding


class Telling(NamedTuple):
    reason: str  # like "Clearest win for ACS"
    order: str  # the gallery's order that has more like it
    row: Row


def telling_rows(study: Study, votes: PhotoVotes, method: str = "") -> list[Telling]:
    """A method's clearest win, its clearest loss, and the most disagreement, on different photos.

    The method is by default the study's main one, or else the one that leads. What the answers
    have no case of is left out.
    """
    counts, stimuli = votes.of_group(EVERYONE), gallery_rows.stimuli_of(study, votes)
    searches = []
    if method := method or study.primary or _leader(study, counts):
        for outcome, noun in ((WINS, "win"), (LOSES, "loss")):
            found = wins_or_losses(study, counts, stimuli, outcome, method)
            reason = f"Clearest {noun} for {study.titles[method]}"
            searches.append((reason, f"{outcome}:{method}", found))
    searches.append(("Most disagreement", DISAGREEMENT, _disputed(study, counts, stimuli)))
    telling: list[Telling] = []
    for reason, order, found in searches:
        taken = {one.row.stimulus.name for one in telling}
        rows = gallery_rows.rows(study, counts, first_photos(found, 1, taken))
        telling += [Telling(reason, order, row) for row in rows]
    return telling


def wins_or_losses(
    study: Study, counts: Counts, stimuli: list[Listed], outcome: str, method: str
) -> Iterator[Listed]:
    """The stimuli that the method really wins or loses on, in the gallery's order.

    It wins where it did better than every other crop, and loses where it did worse than their
    mean. A method that gave the same crop is no rival.
    """
    means = GALLERIES[study.task.name].direction * counts.means()
    if method not in means:
        return
    judged = set(means[method].dropna().index)
    ranked = gallery_rows.ordered(study, counts, stimuli, f"{outcome}:{method}")
    remaining = (stimulus for stimulus in ranked if stimulus.number in judged)
    while batch := list(islice(remaining, _READ_AT_ONCE)):
        stored = study.stimuli.filter(pk__in=[stimulus.pk for stimulus in batch])
        options = dict(stored.values_list("pk", "options"))
        records = means.loc[[stimulus.number for stimulus in batch]].to_dict("records")
        for stimulus, record in zip(batch, records, strict=True):
            marks = {str(name): mean for name, mean in record.items() if not isnan(mean)}
            if _outcome(options.get(stimulus.pk, []), marks, method) == outcome:
                yield stimulus


def first_photos(stimuli: Iterable[Listed], count: int, taken: Iterable[str] = ()) -> list[Listed]:
    """The first stimuli that are of different photos, and of none whose name is `taken`."""
    names, first = set(taken), []
    for stimulus in stimuli:
        if stimulus.name not in names:
            names.add(stimulus.name)
            first.append(stimulus)
        if len(first) == count:
            break
    return first


def _outcome(options: Sequence[Option], marks: Mapping[str, float], method: str) -> str:
    """WINS, LOSES or nothing, given the mean marks on a stimulus, where higher is better."""
    by_rival = [
        [marks[name] for name in option["methods"] if name in marks]
        for option in options
        if method not in option["methods"]
    ]
    if not (by_rival := list(filter(None, by_rival))):
        return ""
    if marks[method] > max(map(max, by_rival)) + _LEVEL:
        return WINS
    return LOSES if marks[method] < fmean(map(fmean, by_rival)) - _LEVEL else ""


def _disputed(study: Study, counts: Counts, stimuli: list[Listed]) -> Iterator[Listed]:
    """Those on which two answers differ, with the most disagreement first."""
    disputed = set(counts.stimuli.index[counts.stimuli["disagreement"] > _LEVEL])
    ranked = gallery_rows.ordered(study, counts, stimuli, DISAGREEMENT)
    return (stimulus for stimulus in ranked if stimulus.number in disputed)


def _leader(study: Study, counts: Counts) -> str:
    """The method that does best on the mean stimulus, or nothing if there are no answers."""
    gallery, means = GALLERIES[study.task.name], counts.means()
    merits = {name: gallery.merit(means, name).mean() for name in study.titles if name in means}
    known = [name for name, merit in merits.items() if not isnan(merit)]
    return max(known, key=lambda name: merits[name], default="")
