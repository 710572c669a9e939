import itertools
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from studysite.stats.design import allocation, positions
from studysite.stats.power.simulation import Design
from studysite.studies.merging import merged

seeds = st.integers(0, 10**6)


@given(st.integers(1, 40), st.integers(1, 200), st.integers(4, 60))
def test_rotation_uses_photos_evenly_and_none_twice_in_a_visit(places, pool, visit):
    shared, seen = visit // 4, Counter()
    for place in range(places):
        photos, earlier = allocation.photos_of_place(place, pool, visit, shared)
        assert len(set(photos)) == min(visit, pool)
        assert [seen[photo] for photo in photos] == list(earlier)
        seen.update(photos)
    rotating = [seen[photo] for photo in range(shared, pool)] or [0]
    assert max(rotating) - min(rotating) <= 1


@given(st.integers(1, 40), st.integers(1, 40), st.integers(4, 60), st.integers(2, 4))
def test_a_photo_goes_through_its_shapes_and_comes_again_only_in_a_longer_visit(
    places, photos, visit, shapes
):
    seen = np.zeros(shapes * photos, int)
    for place in range(places):
        stimuli, earlier = allocation.photos_of_place(place, photos, visit, visit // 4, shapes)
        assert len(set(stimuli)) == len(stimuli) == min(visit, shapes * photos)
        assert len(set(stimuli % photos)) == min(visit, photos)
        assert list(seen[stimuli]) == list(earlier)
        seen[stimuli] += 1
    assert np.ptp(seen.reshape(shapes, photos), axis=0).max() <= 1


@given(st.lists(st.integers(0, 3), min_size=1, max_size=60), st.integers(2, 4))
def test_each_dataset_starts_at_each_shape_equally_often(datasets, shapes):
    starts = Counter(zip(datasets, allocation.first_shapes(datasets, shapes), strict=True))
    for dataset in set(datasets):
        assert np.ptp([starts[dataset, shape] for shape in range(shapes)]) <= 1


@given(st.lists(st.integers(1, 60), min_size=1, max_size=5), st.integers(0, 50))
def test_any_run_of_the_pool_holds_each_dataset_in_proportion(sizes, start):
    pool = allocation.interleaved([[name] * size for name, size in enumerate(sizes)])
    run = pool[start : start + 20]
    for name, size in enumerate(sizes):
        assert abs(run.count(name) - len(run) * size / len(pool)) <= 2.5


@given(seeds, st.integers(2, 7))
def test_positions_are_balanced_for_each_photo_and_each_participant(seed, size):
    balancer = positions.Balancer(np.random.default_rng(seed))
    orders = np.array([balancer.order([[m] for m in range(size)]) for _ in range(50)])
    shown = np.array(
        [orders[:, positions.rearrangement(seed, size, place)] for place in range(2 * size)]
    )
    is_there = shown[..., None] == np.arange(size)  # (place, photo, position, method)
    assert (is_there.sum(axis=0) == 2).all()
    assert np.ptp(is_there.sum(axis=1)) <= 2


def meetings_by_dataset(design):
    """As (dataset, planned pair)."""
    trials = design.trials
    pairs = itertools.combinations(range(design.methods), 2)
    met = [trials.shown[a] & trials.shown[b] for a, b in pairs if a == 0 or not design.has_primary]
    return np.array([np.bincount(trials.dataset, one) for one in met]).T


@given(
    seeds,
    st.lists(st.integers(1, 40), min_size=1, max_size=5),
    st.integers(1, 30),
    st.integers(4, 30),
    st.integers(3, 12),
    st.integers(2, 9),
    st.booleans(),
)
def test_planned_meetings_are_even_within_each_dataset(
    seed, sizes, places, visit, methods, size, has_primary
):
    design = Design(places, sum(sizes), methods, visit, visit // 4, size, False, has_primary)
    design = replace(design, datasets=tuple(sizes), seed=seed)
    assert (design.trials.shown.sum(axis=0) == design.options).all()
    assert np.ptp(meetings_by_dataset(design), axis=1).max() <= 2


@pytest.mark.parametrize(
    "design",
    [
        Design(40, 1000, 4, 25, 2, 2, has_primary=True, datasets=(250,) * 4),
        Design(10, 12, 8, options_per_trial=2),
        Design(160, 1000, 20, 25, 2, 2),
    ],
)
def test_every_pair_meets_in_every_dataset(design):
    for seed in range(5):
        met = meetings_by_dataset(replace(design, seed=seed))
        assert met.min() > 0
        assert np.ptp(met, axis=1).max() <= 1


@given(seeds, st.sampled_from([4, 6, 9, 12]))
def test_a_photo_that_everyone_sees_gets_every_pair_and_each_pair_both_orders(seed, photos):
    blocks = allocation.Blocks(seed, np.zeros(photos, int), photos, 0, 4, 2, None)
    dealt = [blocks.of_place(place) for place in range(12)]
    for of_photo in zip(*dealt, strict=True):
        assert set(Counter(map(frozenset, of_photo)).values()) == {2}
    assert set(Counter(itertools.chain(*dealt)).values()) == {photos}


@given(st.lists(st.floats(0, 0.2), min_size=2, max_size=9))
def test_merged_crops_all_overlap_and_no_two_options_could_merge(places):
    def overlap(a, b):
        return 1 - abs(places[a] - places[b])

    def all_overlap(group):
        return all(overlap(a, b) >= 0.95 for a, b in itertools.combinations(group, 2))

    groups = merged(range(len(places)), overlap, 0.95)
    assert sorted(itertools.chain(*groups)) == list(range(len(places)))
    assert all(map(all_overlap, groups))
    assert not any(all_overlap(a + b) for a, b in itertools.combinations(groups, 2))
