import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from shapely import LineString, Point, box, union_all

from subgoal.envs.walker.track import END, FIRST_STUMP, GROUND, RAY_ANGLES, RAY_RANGE, TERRAIN_STEP, Track, ranges

heights, spacings = st.floats(0, 3), st.floats(0, 6)


@given(heights, spacings)
def test_stumps_are_evenly_spaced_from_the_start_pad_to_the_end(height, spacing):
    lefts, tops = Track.draw(height, spacing, np.random.default_rng(0)).boxes.T
    assert lefts[0] == pytest.approx(20 * 14 / 30)
    assert np.diff(lefts) - TERRAIN_STEP == pytest.approx(spacing, abs=1e-9)
    assert END - spacing - 2 * TERRAIN_STEP < lefts[-1] < END
    assert tops.min() >= 0.05 * TERRAIN_STEP


def test_heights_scatter_about_their_mean_and_follow_the_seed():
    first, again, other = (Track.draw(1.5, 0, np.random.default_rng(seed)).boxes[:, 1] for seed in (0, 0, 1))
    assert (first.mean() / TERRAIN_STEP, first.std() / TERRAIN_STEP) == pytest.approx((1.5, 0.1), abs=0.02)
    assert (first == again).all()
    assert (first != other).all()


@given(heights, spacings, st.floats(FIRST_STUMP - 6, END), st.floats(1.6, 4))
def test_ranges_agree_with_shapely(height, spacing, x, above):
    track, place = Track.draw(height, spacing, np.random.default_rng(0)), np.array([x + 1e-3, GROUND + above])
    stumps = (box(left, 0, left + TERRAIN_STEP, GROUND + top) for left, top in track.boxes if abs(left - x) < 7)
    solid = union_all([box(0, 0, 2 * END, GROUND), *stumps])
    rays = (LineString([place, place + RAY_RANGE * np.array([np.sin(a), -np.cos(a)])]) for a in RAY_ANGLES)
    hits = np.array([Point(place).distance(ray & solid) / RAY_RANGE if ray.intersects(solid) else 1 for ray in rays])
    assert ranges(place[None], np.array([spacing]), track.stumps[None])[0] == pytest.approx(hits, abs=1e-6)
