"""The votes on each photo, and the orders in which the gallery lists photos."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from studysite.crops.catalogue import SOURCE
from studysite.crops.colours import colours
from studysite.stats.arrays import Flags
from studysite.stats.tables.table import VoteTable
from studysite.stats.tables.votes import NONE
from studysite.studies.models import Stimulus, Study
from studysite.studies.models.options import TRIAL, Option

DISAGREEMENT, NAME = "disagreement", "name"


@dataclass
class PhotoVotes:
    """The votes that count. Each table has a row for each photo, under the photo's name."""

    choices: "pd.Series[int]"
    ties: "pd.Series[int]"  # trials that were skipped, because the crops on offer were all one
    disagreement: "pd.Series[float]"  # the chance that two of its choices differ
    wins: pd.DataFrame  # a column for each method, with full credit
    shown: pd.DataFrame  # likewise, the choices that offered it

    def of(self, photos: list[str], methods: list[str]) -> "PhotoVotes":
        """The votes of these photos and methods, in this order, with zeros where there are none."""
        return PhotoVotes(
            self.choices.reindex(photos, fill_value=0),
            self.ties.reindex(photos, fill_value=0),
            self.disagreement.reindex(photos, fill_value=0),
            self.wins.reindex(index=photos, columns=methods, fill_value=0),
            self.shown.reindex(index=photos, columns=methods, fill_value=0),
        )

    def ranked(self, order: str) -> list[str]:
        """The photos' names in one of `orders`. Those that are level stay as they are listed."""
        if order == NAME:
            return list(self.choices.index)
        if order == DISAGREEMENT:
            score, evidence = self.disagreement, self.choices
        else:
            outcome, _, method = order.partition(":")
            evidence = self.shown[method]
            win_rate = self.wins[method] / evidence  # NaN, which goes last, if it was never shown
            score = win_rate if outcome == "wins" else -win_rate
        return list(self.choices.index[np.lexsort((-evidence, -score))])


@dataclass
class Row:
    """A photo in the gallery. Each option lists its methods' title, colour, wins and showings."""

    stimulus: Stimulus
    choices: int
    ties: int
    options: list[tuple[Option, list[tuple[str, str, int, int]]]]


def rows(study: Study, votes: PhotoVotes, photos: list[str]) -> list[Row]:
    """The gallery's rows for the photos with these names."""
    titles, palette = study.titles, colours(list(study.titles))
    stimuli = {
        stimulus.name: stimulus for stimulus in study.stimuli.filter(role=TRIAL, name__in=photos)
    }

    def row(photo: str) -> Row:
        wins: dict[Any, Any] = votes.wins.loc[photo].to_dict()
        shown: dict[Any, Any] = votes.shown.loc[photo].to_dict()
        captions = {name: (titles[name], palette[name], wins[name], shown[name]) for name in titles}
        options = [
            (option, [captions[name] for name in option["methods"]])
            for option in stimuli[photo].options
        ]
        return Row(stimuli[photo], votes.choices[photo], votes.ties[photo], options)

    return [row(photo) for photo in photos if photo in stimuli]  # a draft's photos can change


def orders(study: Study) -> dict[str, str]:
    """The label of each order, by its key in the gallery's address."""
    source = {f"wins:{SOURCE}": "Where the source wins"} if SOURCE in study.titles else {}
    loses = {f"loses:{name}": f"Where {title} loses" for name, title in study.titles.items()}
    return {DISAGREEMENT: "Most disagreement", **source, **loses, NAME: "By name"}


def count_by_photo(table: VoteTable) -> PhotoVotes:
    """Counts one study's votes, without those of excluded participants."""
    votes = table.votes
    names = pd.Index(votes.stimulus_names)
    is_choice = votes.is_choice & ~table.excluded

    def count(rows: Flags) -> "pd.Series[int]":
        return pd.Series(np.bincount(votes.stimulus[rows], minlength=len(names)), names)

    def count_by_method(rows_by_method: Flags) -> pd.DataFrame:
        counts = [count(rows & is_choice) for rows in rows_by_method]
        return pd.DataFrame(dict(zip(votes.methods, counts, strict=True)), names)

    choices = count(is_choice)
    pairs = choices * (choices - 1)
    picks = pd.DataFrame({"photo": votes.stimulus, "option": votes.chosen_option})[is_choice]
    # Each choice makes a pair, counted both ways, with each earlier one of the same option.
    earlier_alike = picks.groupby(["photo", "option"]).cumcount()
    pairs_alike = 2 * np.bincount(picks["photo"], earlier_alike, minlength=len(names))
    return PhotoVotes(
        choices=choices,
        ties=count(~votes.is_choice & ~table.excluded),
        disagreement=((pairs - pairs_alike) / pairs).fillna(0),
        wins=count_by_method(votes.won),
        shown=count_by_method(votes.option_of != NONE),
    )
