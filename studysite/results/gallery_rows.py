"""The gallery's rows: the orders that they can be in, and what each shows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from studysite.crops.catalogue import SOURCE
from studysite.crops.colours import colours
from studysite.results.gallery import Counts, PhotoVotes
from studysite.results.gallery_tasks import GALLERIES
from studysite.stats.tables.table import ASPECT, FREE, GROUP, WAVE
from studysite.stats.wording import counted, listed
from studysite.studies.models import Stimulus, Study
from studysite.studies.models.options import TRIAL, Option

DISAGREEMENT, NAME = "disagreement", "name"
WINS, LOSES = "wins", "loses"
_BAR_HEIGHT = 24  # in the units of gallery_rate.html's chart


class Listed(NamedTuple):
    pk: int  # of a stimulus
    number: int  # by which the counts know it
    name: str
    aspect: str  # like 16:9, or free
    wave: int


class Bar(NamedTuple):
    label: str
    ratings: int
    height: int


class Marks(NamedTuple):
    """What one method got on one stimulus."""

    name: str
    title: str
    colour: str
    answers: int
    firsts: int
    mean: float | None
    bars: list[Bar]  # one for each point of the scale


@dataclass
class Row:
    stimulus: Stimulus
    answers: int
    tally: str
    options: list[tuple[Option, list[Marks]]]
    drawn: list[list[int]]
    drawn_unshown: int
    agreement: float | None  # the mean IoU of two of `drawn`

    @property
    def key(self) -> str:
        return key_of(self.stimulus)


def key_of(stimulus: Stimulus | Listed) -> str:
    """What names it in an address or a command, like `cat.jpg@16:9@2`."""
    return f"{stimulus.name}@{stimulus.aspect or FREE}@{stimulus.wave}"


def offered_filters(study: Study) -> dict[str, tuple[str, list[str]]]:
    """The label and the values of each of shape, group and wave that the study has several of."""
    filters = {
        ASPECT: ("Shape", study.aspects),
        GROUP: ("Group", [name for name, _ in study.groups]),
        WAVE: ("Wave", [str(number) for number in range(1, study.wave + 1)]),
    }
    return {key: (label, values) for key, (label, values) in filters.items() if len(values) > 1}


def stimuli_of(
    study: Study, votes: PhotoVotes, chosen: Mapping[str, str] | None = None
) -> list[Listed]:
    """Those of any chosen shape and wave, by name. A wave that has yet to open is left out."""
    stimuli, chosen = study.opened_stimuli.filter(role=TRIAL), chosen or {}
    if aspect := chosen.get(ASPECT):
        stimuli = stimuli.filter(aspect="" if aspect == FREE else aspect)
    if wave := chosen.get(WAVE):
        stimuli = stimuli.filter(wave=int(wave))
    # Not in the database, because each sorts text in its own way.
    keys = sorted(stimuli.values_list("name", "aspect", "wave", "pk"))
    return [
        Listed(pk, votes.number_of(name, aspect, wave), name, aspect or FREE, wave)
        for name, aspect, wave, pk in keys
    ]


def orders(study: Study) -> dict[str, dict[str, str]]:
    """The label of each order by its key in the gallery's address, under the menu's headings."""
    titles = study.titles | ({SOURCE: "the source"} if SOURCE in study.titles else {})
    return {
        "Photos": {DISAGREEMENT: "Most disagreement", NAME: "By name"},
        "Best first": {f"{WINS}:{name}": f"Where {title} wins" for name, title in titles.items()},
        "Worst first": {
            f"{LOSES}:{name}": f"Where {title} loses" for name, title in titles.items()
        },
    }


def ordered(study: Study, counts: Counts, stimuli: list[Listed], order: str) -> list[Listed]:
    """The stimuli in one of `orders`. Those that are level stay as they are listed."""
    if order == NAME:
        return stimuli
    numbers = [stimulus.number for stimulus in stimuli]
    if order == DISAGREEMENT:
        score = counts.stimuli["disagreement"].fillna(0)
        evidence = counts.stimuli["answers"]
    else:
        outcome, _, method = order.partition(":")
        if method not in counts.methods:
            return stimuli
        gallery, evidence = GALLERIES[study.task.name], counts.methods[method]["answers"]
        lead = gallery.merit(counts.means(), method) - gallery.even_merit
        # As if it had two more answers that were even, so that 11 of 12 beats 1 of 1.
        lead *= evidence / (evidence + 2.0)
        score = lead if outcome == WINS else -lead
    # Those without answers get NaN, which goes last.
    keys = [-column.astype(float).reindex(numbers) for column in (evidence, score)]
    return [stimuli[index] for index in np.lexsort(keys)]


def rows(study: Study, counts: Counts, stimuli: Sequence[Listed]) -> list[Row]:
    """The gallery's rows for these stimuli."""
    titles, palette = study.titles, colours(list(study.titles))
    stored = study.stimuli.select_related("photo").in_bulk([one.pk for one in stimuli])

    def marks(method: str, number: int) -> Marks:
        cells = _cells(counts.methods.get(method), number)
        answers, firsts = int(cells.get("answers", 0)), int(cells.get("firsts", 0))
        mean = cells["total"] / answers if answers else None
        bars = _bars(cells, study.task.scale) if answers else []
        return Marks(method, titles[method], palette[method], answers, firsts, mean, bars)

    def row(stimulus: Stimulus, number: int) -> Row:
        cells = _cells(counts.stimuli, number)
        options = [
            (option, [marks(method, number) for method in option["methods"] if method in titles])
            for option in stimulus.options
        ]
        drawn = counts.drawn[counts.drawn.index == number].to_numpy().tolist()
        answers = int(cells.get("answers", 0))
        unshown = answers - len(drawn)
        agreement = 1 - cells["disagreement"] if len(drawn) > 1 else None
        return Row(stimulus, answers, _tally(study, cells), options, drawn, unshown, agreement)

    # A draft's photos can change.
    return [row(stored[one.pk], one.number) for one in stimuli if one.pk in stored]


def _cells(table: pd.DataFrame | None, number: int) -> dict[Any, Any]:
    """A stimulus's row of a table of counts, which is empty if it has none."""
    if table is None or number not in table.index:
        return {}
    return table.loc[number].to_dict()


def _tally(study: Study, cells: dict[str, float]) -> str:
    """A stimulus's answers in words, like `5 choices (1 of no preference) and 2 ties`."""
    answers, ties, undecided = (int(cells.get(key, 0)) for key in ("answers", "ties", "undecided"))
    parts = [counted(answers, GALLERIES[study.task.name].noun)]
    if undecided:
        parts[0] += f" ({undecided:,} of no preference)"
    if ties:
        parts.append(counted(ties, "tie"))
    return listed(parts)


def _bars(cells: dict[str, float], scale: Sequence[str]) -> list[Bar]:
    """The distribution of a method's ratings. A bar's height is its share of them."""
    counts = {label: int(cells.get(str(rating), 0)) for rating, label in enumerate(scale, 1)}
    return [
        Bar(label, count, int(np.ceil(_BAR_HEIGHT * count / cells["answers"])))
        for label, count in counts.items()
    ]
