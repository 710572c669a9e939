"""Merging, against a rule that tries every pair of groups at every step."""

import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from studysite.studies.merging import merged

pytestmark = pytest.mark.one_machine


def outcomes(groups, overlaps, threshold):
    """Every way that joining the closest groups can end. The first takes the earliest of ties."""
    pairs = list(itertools.combinations(groups, 2))
    closeness = [min(overlaps[a, b] for a in first for b in second) for first, second in pairs]
    if not pairs or max(closeness) < threshold:
        yield groups
        return
    for (first, second), value in zip(pairs, closeness, strict=True):
        if value == max(closeness):
            rest = [group for group in groups if group not in (first, second)]
            yield from outcomes(sorted([*rest, sorted(first + second)]), overlaps, threshold)


@st.composite
def photos(draw, levels):
    """The overlaps of up to six crops, some of them identical, and a threshold that pairs meet."""
    kinds = draw(st.lists(st.integers(0, 4), min_size=1, max_size=6))
    values = draw(levels)
    overlaps = np.ones((5, 5))
    for (a, b), value in zip(itertools.combinations(range(5), 2), values, strict=True):
        overlaps[a, b] = overlaps[b, a] = value
    threshold = draw(st.sampled_from([*values, 1]))
    threshold = draw(st.sampled_from([threshold, np.nextafter(threshold, 1)]))
    return overlaps[np.ix_(kinds, kinds)], threshold


def both(overlaps, threshold):
    crops = range(len(overlaps))
    groups = merged(crops, lambda a, b: overlaps[a, b], threshold)
    return groups, outcomes([[crop] for crop in crops], overlaps, threshold)


@settings(deadline=None)
@given(photos(st.lists(st.floats(0, 1, exclude_max=True), min_size=10, max_size=10, unique=True)))
def test_groups_follow_the_rule_at_and_just_above_the_threshold(photo):
    groups, expected = both(*photo)
    assert groups == next(expected)


@settings(deadline=None)
@given(photos(st.lists(st.sampled_from([0, 0.9, 0.95, 0.97]), min_size=10, max_size=10)))
def test_ties_are_settled_in_a_way_that_the_rule_allows(photo):
    groups, allowed = both(*photo)
    assert groups in allowed


@pytest.mark.parametrize("shifts", sorted(set(itertools.permutations([0, 1, 1, 2]))))
def test_a_crop_as_close_to_two_others_joins_the_earlier(shifts):
    overlaps = 1 - np.abs(np.subtract.outer(shifts, shifts)) / 32
    groups, expected = both(overlaps, 0.95)
    assert groups == next(expected)
