"""Each method's log-strength in Luce's model, centred on zero, from the best picks.

A merged option has the mean of its methods' log-strengths.
"""

import numpy as np
import scipy

from studysite.stats.arrays import Flags, Floats, finite_or_none
from studysite.stats.estimation.choice import Choices, NoConvergence
from studysite.stats.estimation.method_results import MethodResult
from studysite.stats.tables.votes import NONE, Votes

_NO_INFORMATION = 1e-3


def add_strengths(votes: Votes, results: dict[str, MethodResult]) -> None:
    """Fills in each method's strength and its interval, or the reason why it has none."""
    beat = _who_beat_whom(votes)
    fitted = _one_league(beat)
    for index, name in enumerate(votes.methods):
        if name in results and not fitted[index]:
            results[name].why_no_strength = _why_not(beat, index)
    if not fitted.any():
        return
    # An option is usable if all its methods are fitted.
    usable = np.logical_and(votes.members[:, fitted].any(1), ~votes.members[:, ~fitted].any(1))
    clusters = votes.clusters
    if not (is_usable := usable[votes.chosen_option]).all():
        votes, clusters = votes.where(is_usable), clusters.where(is_usable)
    names = [name for name, is_fitted in zip(votes.methods, fitted, strict=True) if is_fitted]
    for name in names:  # until the fit determines it
        results[name].why_no_strength = "the votes can't tell it from the methods it merged with"
    if not len(votes):
        return
    members = votes.members[:, fitted]
    features = scipy.sparse.csr_array(members / members.sum(axis=1, keepdims=True).clip(min=1))
    sets, set_of_vote = votes.choice_sets
    slot = (sets[set_of_vote] == votes.chosen_option[:, None]).argmax(axis=1)
    picks = np.bincount(set_of_vote * sets.shape[1] + slot, minlength=sets.size).reshape(sets.shape)
    choices = Choices(features[sets.ravel()], usable[sets], picks.astype(float))
    try:
        strengths = choices.fit()
    except NoConvergence as error:
        for name in names:
            results[name].why_no_strength = str(error)
        return
    centring = np.eye(len(names)) - 1 / len(names)
    covariance, is_determined = _covariance(choices.information(strengths), centring)
    expected = choices.expected_features(strengths)
    for index in np.flatnonzero(is_determined).tolist():
        # How far each vote moves this strength, whose clustered mean gives the interval.
        pull = covariance[index] * len(votes)
        influence = (features @ pull)[votes.chosen_option] - (expected @ pull)[set_of_vote]
        margin = clusters.means(influence).margin()
        result, strength = results[names[index]], float(centring[index] @ strengths)
        result.strength, result.why_no_strength = strength, None
        result.strength_low = finite_or_none(strength - margin)
        result.strength_high = finite_or_none(strength + margin)


def _covariance(information: Floats, centring: Floats) -> tuple[Floats, Flags]:
    """The inverse of the information where it has one, and which centred strengths that fixes."""
    sizes, directions = np.linalg.eigh(information)
    is_informed = sizes > _NO_INFORMATION
    covariance = (directions[:, is_informed] / sizes[is_informed]) @ directions[:, is_informed].T
    is_determined = np.abs(centring @ directions[:, ~is_informed]).max(axis=1, initial=0) < 1e-3
    return covariance, is_determined


def _who_beat_whom(votes: Votes) -> Flags:
    """Whether each method was ever picked over each other one, as (winner, loser)."""
    passed_over = (votes.option_of != NONE) & ~votes.won
    return np.array([(passed_over & won).any(axis=1) for won in votes.won])


def _one_league(beat: Flags) -> Flags:
    """Which methods have a strength: those that chains of wins link both ways (Ford 1957).

    If they form several leagues, none has, because no scale joins the leagues.
    """
    league = scipy.sparse.csgraph.connected_components(beat.astype(int), connection="strong")[1]
    has_company = np.bincount(league)[league] > 1
    return np.asarray(has_company & (len(set(league[has_company])) == 1))


def _why_not(beat: Flags, method: int) -> str:
    """Why a method outside the league has no strength."""
    if not beat[method].any():
        return "it never won against another method"
    if not beat[:, method].any():
        return "it never lost"
    return "wins and losses don't link it both ways with the other methods"
