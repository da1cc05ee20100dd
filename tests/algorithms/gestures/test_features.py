"""Examples worked out here, and a second implementation that takes one gesture at a time."""

import math

import numpy as np
import polars as pl
import pytest
from scipy.stats import circmean, circvar

import samehand
from samehand.algorithms.gestures.actions import MouseActions
from samehand.algorithms.gestures.strokes import TouchStrokes
from samehand.modalities.pointer import Pointer
from samehand.modalities.touch import Touch
from samehand.plugins.workspace import Workspace

NAN = math.nan


def actions(events, samples=1, **settings):
    """From rows of sample, time, event, x and y."""
    table = pl.DataFrame(events, ["sample", "time", "event", "x", "y"], orient="row")
    table = table.with_columns(button=pl.lit("left")).cast(Pointer.columns)
    view = MouseActions(**{"pause": 10_000, "longest": None} | settings)
    return view.compute(Workspace({"pointer": table}, samples))


def strokes(events, samples=1, channels=(), **settings):
    """From rows of sample, time, event, finger, x, y and the channels."""
    table = pl.DataFrame(events, ["sample", *Touch.columns, *channels], orient="row")
    view = TouchStrokes(**{"fewest": 1, "longest": None} | settings)
    return view.compute(Workspace({"touch": table.cast(Touch.columns)}, samples))


def random_paths(seed):
    rng = np.random.default_rng(seed)
    for size in rng.integers(4, 40, 12):
        yield rng.integers(1, 30, size).cumsum(), *rng.normal(1, 3, (2, size)).cumsum(1, "f4")


def distances_from_chord(x, y):
    dx, dy = x[-1] - x[0], y[-1] - y[0]
    return np.abs(dy * (x - x[0]) - dx * (y - y[0])) / math.hypot(dx, dy)


def test_an_action_worked_out():
    # Steps of 30 right, 40 along y and 40 along y take 10, 10 and 20 ms: speeds of 3, 4 and 2.
    places = [(0, 0, 0), (10, 30, 0), (20, 30, 40), (40, 30, 80)]
    [row] = actions([(0, t, "move", x, y) for t, x, y in places]).values
    chord, right = math.hypot(30, 80), math.pi / 2
    whole = [0, 40, 110, chord, 2, chord / 110, 4, 2 * right, 30 * 80 / chord, 1, 20]
    vx, vy, speed = [1, 3**0.5, 0, 3], [2, 2, 0, 4], [3, 1, 2, 4]
    acceleration, jerk = [0, 0.02**0.5, -0.1, 0.1], [-0.01, NAN, -0.01, -0.01]
    one_turn = np.array([0.5, 0.5**0.5, 0, 1]) * right
    expected = [*whole, *vx, *vy, *speed, *acceleration, *jerk, *one_turn / 10, *one_turn / 40]
    assert len(row) == 39
    np.testing.assert_allclose(row, expected, rtol=1e-6, atol=1e-9)


def one_action(t, x, y):
    x, y = x.astype(float), y.astype(float)
    dt, dx, dy = np.diff(t), np.diff(x), np.diff(y)
    ds, theta = np.hypot(dx, dy), np.arctan2(dy, dx)
    turn, v = np.diff(np.unwrap(theta)), ds / dt
    a = np.diff(v) / dt[1:]
    chord, curvature = math.dist((x[0], y[0]), (x[-1], y[-1])), turn / ds[1:]
    sector = round(math.degrees(math.atan2(y[-1] - y[0], x[-1] - x[0])) / 45) % 8
    rising = next((t[i + 1] for i in range(len(a)) if a[i] <= 0), t[-1]) - t[0]
    row = [0, t[-1] - t[0], ds.sum(), chord, sector, chord / ds.sum(), len(t), theta.sum()]
    row += [distances_from_chord(x, y).max(), (abs(curvature) < 0.0005).sum(), rising]
    for s in (dx / dt, dy / dt, v, a, np.diff(a) / dt[2:], turn / dt[1:], curvature):
        row += [s.mean(), s.std(ddof=1) if len(s) > 1 else NAN, s.min(), s.max()]
    return row


@pytest.mark.parametrize("seed", range(3))
def test_actions_match_a_plain_implementation(seed):
    paths = list(random_paths(seed))
    events = [
        (sample, int(t), "move", float(x), float(y))
        for sample, path in enumerate(paths)
        for t, x, y in zip(*path, strict=True)
    ]
    found = actions(events, len(paths)).values
    np.testing.assert_allclose(found, [one_action(*path) for path in paths], rtol=1e-5)


def test_events_are_cut_into_moves_clicks_and_drags():
    click, drag = ["move"] * 3 + ["down", "up"], ["down", "move", "wheel", "move", "move", "up"]
    kinds = [*click, "down", "up", *["move"] * 4, *drag, *["move"] * 10]
    places = np.cumsum([10 * (kind == "move") for kind in kinds]).tolist()
    times = [10 * i + 20_000 * (i >= len(kinds) - 4) for i in range(len(kinds))]
    events = [(1, *event, 0) for event in zip(times, kinds, places, strict=True)]
    rows = actions(events, samples=3)
    assert rows.sizes.tolist() == [0, 5, 0]
    # The second click of the double click is too short to count.
    assert rows.values[:, [0, 6]].tolist() == [[1, 5], [0, 4], [2, 5], [0, 6], [0, 4]]
    assert actions(events, 3, pause=30_000).values[:, 6].tolist() == [5, 4, 5, 10]
    assert actions(events, 3, pause=30_000, longest=6).values[:, 6].tolist() == [5, 4, 5, 6, 4]


def test_a_stroke_worked_out():
    # After a tap, steps of 30 right and 40 along y take 10 ms each, while another finger rests.
    events = [
        (0, 0, "down", 0, 9, 9, 0.1, 5, 0.0),
        (0, 50, "up", 0, 9, 9, 0.1, 5, 0.0),
        (0, 200, "down", 0, 100, 200, 0.2, 6, 0.25),
        (0, 205, "down", 1, 700, 700, 0.9, 9, 0.0),
        (0, 210, "move", 0, 130, 200, 0.5, 7, 0.5),
        (0, 220, "up", 0, 130, 240, 0.3, 8, 1.0),
    ]
    channels = "pressure", "size", "orientation"
    tap, swipe, rest = strokes(events, channels=channels).values
    path = [150, 20, 100, 200, 130, 240, 50, 0.5**0.5, 1, math.atan2(4, 3)]
    speeds, deviations = [3.2, 3.5, 3.8, 0.1, 0.1, 0.1, 3.5], [24, 0, 0, 0.6 * 24]
    expected = [*path, *speeds, *deviations, math.pi / 4, 70, 5 / 7, 3.5, 0.1, 0.5, 7, 0.5, 0.75]
    assert len(swipe) == 30
    np.testing.assert_allclose(swipe, expected, rtol=1e-6)
    np.testing.assert_array_equal([tap[:3], rest[:3]], [[NAN, 50, 9], [NAN, 0, 700]])
    [bare] = strokes([event[:6] for event in events], fewest=3).values
    np.testing.assert_array_equal(bare[1:], [*swipe[1:26], *[NAN] * 4])


def one_stroke(t, x, y):
    x, y, shares = x.astype(float), y.astype(float), [20, 50, 80]
    dt, ds = np.diff(t), np.hypot(np.diff(x), np.diff(y))
    theta, v, off = np.arctan2(np.diff(y), np.diff(x)), ds / dt, distances_from_chord(x, y)
    a, dx, dy = np.diff(v) / dt[1:], x[-1] - x[0], y[-1] - y[0]
    flag = (0 if dx > 0 else 2) if abs(dx) > abs(dy) else (1 if dy > 0 else 3)
    row = [NAN, dt.sum(), x[0], y[0], x[-1], y[-1], math.hypot(dx, dy), 1 - circvar(theta), flag]
    row += [math.atan2(dy, dx), *np.percentile(v, shares), *np.percentile(a, shares)]
    row += [np.median(v[-2:]), off.max(), *np.percentile(off, shares)]
    row += [circmean(theta, math.pi, -math.pi), ds.sum(), math.hypot(dx, dy) / ds.sum()]
    return [*row, ds.sum() / dt.sum(), np.median(a[:3]), *[NAN] * 4]


@pytest.mark.parametrize("seed", range(3))
def test_strokes_of_interleaved_fingers_match_a_plain_implementation(seed):
    paths = list(random_paths(seed))
    events = sorted(
        (number // 3, int(t), "move", number % 3, float(x), float(y))
        for number, path in enumerate(paths)
        for t, x, y in zip(*path, strict=True)
    )
    rows = strokes(events, 4)
    assert rows.sizes.tolist() == [3] * 4
    expected = [one_stroke(*path) for path in paths]
    np.testing.assert_allclose(rows.values, expected, rtol=1e-5, atol=1e-9)


@pytest.mark.filterwarnings("error")
def test_gestures_that_are_absent_still_or_instant():
    assert actions([(0, 0, "wheel", 0, 0)]).values.shape == (0, 39)
    assert strokes([(0, 0, "down", 0, 1, 1)], fewest=2).values.shape == (0, 30)
    for step in (0, 1e37):
        moves = [(0, 5, "move", step * i, 0.0) for i in range(5)]
        touches = [(0, 5, "move", 0, step * i, 0.0) for i in range(5)]
        for rows in (actions(moves), strokes(touches)):
            assert len(rows.values) == 1 and not np.isinf(rows.values).any()


def test_actions_do_not_depend_on_the_size_of_a_block(monkeypatch):
    whole = Workspace.of(samehand.data.load("synthetic:users=2:sessions=2:samples=2"))
    pointer, sample = whole.table("pointer"), pl.col("sample")
    # Samples 0, 3 and 7 have no events, and sample 5 too few for an action.
    short = (sample != 5) | (pl.int_range(pl.len()).over(sample) < 3)
    gappy = whole.having({"pointer": pointer.filter(~sample.is_in([0, 3, 7]), short)})
    expected = MouseActions().compute(gappy)
    assert np.flatnonzero(expected.sizes).tolist() == [1, 2, 4, 6]
    monkeypatch.setattr("samehand.algorithms.gestures.actions.BLOCK_EVENTS", 2)
    found = MouseActions().compute(gappy)
    np.testing.assert_array_equal(found.offsets, expected.offsets)
    np.testing.assert_array_equal(found.values, expected.values)
