"""The mouse actions of Antal and Egyed-Zsigmond (2019), and their 39 features."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from samehand.algorithms.features.summaries import ratio, whole_samples
from samehand.algorithms.gestures.paths import Longest, Paths, cut
from samehand.algorithms.pointer.clicks import DRAG_PX, paired_buttons
from samehand.algorithms.pointer.measures import UP, Array, Events, before, change, only
from samehand.core.arrays import Floats, Rows, offsets_of
from samehand.core.ranges import Count
from samehand.plugins.interfaces import View
from samehand.plugins.workspace import Workspace

MOUSE_MOVE, POINT_AND_CLICK, DRAG_AND_DROP = range(3)
# The authors' own.
FEWEST_EVENTS, DIRECTIONS = 4, 8
CRITICAL_CURVATURE = 0.0005  # radians a pixel
TIED_MS = 10  # the time between two events with one timestamp
BLOCK_EVENTS = 1 << 16  # the features take some 30 arrays of this length


@dataclass(frozen=True)
class MouseActions(View):
    """A row of 39 features for each mouse move, point and click, and drag and drop.

    pause: the milliseconds without an event that end an action.
    longest: the events after which an action is cut, which the paper never does.
    """

    pause: Count = 10_000
    longest: Longest | None = 8

    def compute(self, recordings: Workspace) -> Rows:
        table = recordings.table("pointer").filter(pl.col("event").is_in(["move", "down", "up"]))
        parts = [self._of(*block) for block in whole_samples(table, recordings.size, BLOCK_EVENTS)]
        sizes = np.concatenate([part.sizes for part in parts])
        return Rows(np.concatenate([part.values for part in parts]), offsets_of(sizes))

    def _of(self, table: pl.DataFrame, samples: int) -> Rows:
        names = "sample", "time", "event", "button", "x", "y"
        sample, time, kind, button, x, y = (table[n].to_physical().to_numpy() for n in names)
        place = x.astype(np.float64) + 1j * y
        down, up = paired_buttons(Events(sample, time, place, kind, button))
        far = np.abs(place[up] - place[down]) > DRAG_PX
        grabs, drops = (np.bincount(edge[far], minlength=len(time)) for edge in (down, up))
        starts = ~(change(time, sample) <= self.pause) | (before(kind) == UP) | (grabs > 0)
        dragging = np.cumsum(grabs - drops) + drops > 0
        types = np.select([dragging, kind == UP], [DRAG_AND_DROP, POINT_AND_CLICK], MOUSE_MOVE)
        kept, action = cut(starts, self.longest, FEWEST_EVENTS)
        paths = Paths(action, time[kept], place[kept])
        features = [types[kept][paths.last], *_features(paths)]
        return paths.rows(features, sample[kept], samples)


def _features(paths: Paths) -> list[Array]:
    def summary(values: Floats) -> list[Floats]:
        return [*paths.moments(values), paths.least(values), paths.most(values)]

    interval = paths.change(paths.time)
    interval[interval == 0] = TIED_MS
    distance, angle = np.abs(paths.step), np.angle(paths.step)
    turn = np.angle(paths.step * before(paths.step).conj() + 0)  # + 0: a rest turns by 0, not by π
    speed, curvature = distance / interval, ratio(turn, distance)
    acceleration = paths.change(speed) / interval
    jerk = paths.change(acceleration) / interval
    slowing = paths.least(only(acceleration <= 0, before(paths.time)))
    series = paths.step.real / interval, paths.step.imag / interval, speed, acceleration, jerk
    return [
        paths.duration,
        paths.length,
        np.abs(paths.chord),
        paths.heading(DIRECTIONS),
        ratio(np.abs(paths.chord), paths.length),
        paths.count,
        paths.total(angle),
        paths.most(np.abs(paths.deviation)),
        paths.total(1 * (np.abs(curvature) < CRITICAL_CURVATURE)),
        np.fmin(slowing - paths.time[paths.first], paths.duration),
        *(value for values in (*series, turn / interval, curvature) for value in summary(values)),
    ]
