import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from cropping.geometry.boxes import box_fault, iou, reshaped, sides, whole_pixels
from cropping.geometry.candidates import GRIDS, candidates

sizes = st.tuples(st.integers(32, 20_000), st.integers(32, 20_000))
aspects = st.floats(0.2, 5)
edges = st.lists(st.floats(-100, 21_000), min_size=4, max_size=4)


@given(sizes, st.sampled_from(list(GRIDS)))
def test_every_photo_has_candidates_within_it(size, grid):
    boxes = candidates(size, grid=grid)
    assert len(boxes)
    assert not any(box_fault(box, size) for box in boxes)


@given(sizes, aspects)
def test_candidates_of_a_fixed_shape_have_it_to_a_pixel(size, aspect):
    boxes = candidates(size, aspect)
    width, height = sides(boxes).T
    assert not any(box_fault(box, size) for box in boxes)
    assert (np.minimum(abs(width - height * aspect), abs(height - width / aspect)) <= 1).all()


@given(sizes, edges, aspects)
def test_rounded_and_reshaped_boxes_stay_in_the_photo(size, edges, aspect):
    box = whole_pixels(edges, size)
    for one in (box, reshaped(box, aspect, size)):
        assert 0 <= one.x1 < one.x2 <= size[0]
        assert 0 <= one.y1 < one.y2 <= size[1]


@given(sizes, edges, edges)
def test_overlap_is_symmetric_and_one_only_for_equal_boxes(size, first, second):
    first, second = whole_pixels(first, size), whole_pixels(second, size)
    assert 0 <= iou(first, second) == iou(second, first) <= 1
    assert (iou(first, second) == 1) == (first == second)


def test_the_papers_grid_has_up_to_ninety_boxes():
    assert len(candidates((1200, 1200), grid="paper")) == 90
