"""Pointer strokes and clicks."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from samehand.core.arrays import Floats, Ints, offsets_of
from samehand.core.corpus import BUTTONS, POINTER_EVENTS
from samehand.datasets.synthetic.traits import Cast, Trait, on_clock

SCREEN = (1280, 720)
MOVE, DOWN, UP = range(3)


@dataclass(frozen=True)
class Mouse:
    """An action is a stroke to a target, a click there, and the first move away from it."""

    actions: int
    before: Trait  # from the last move to the press
    hold: Trait
    after: Trait  # from the release to the next move
    pace: Trait  # the duration of a stroke of 300 pixels
    skew: Trait = Trait(0.7, 0.15, 0.05, 0.2)  # below 1, the speed peaks early
    bow: Trait = Trait(0.08, 0.3, 0.1, 0.6)  # the sideways swing, as a share of the distance
    tremor: Trait = Trait(0.1, 0.3, 0.1, 0.3)  # as a share of each step
    ticks: tuple[float, ...] = (16,)  # between moves
    paths: bool = True  # without them, only a stroke's last move is logged

    def record(self, cast: Cast) -> pl.DataFrame:
        sample = cast.repeat(self.actions)
        target = cast.rng("targets").uniform(0.1, 0.9, (2, len(sample))) * np.array(SCREEN)[:, None]
        end = target[0] + 1j * target[1]
        reach = end - np.roll(end, 1)
        duration = self.pace.draw("pace", cast, sample) * np.log2(2 + np.abs(reach) / 50) / 3
        tick = cast.hardware("mouse", self.ticks)[sample]
        moves = (
            np.clip(duration // tick, 2, 500).astype(int) if self.paths else np.ones_like(sample)
        )
        offsets = offsets_of(moves + 3)
        action = np.repeat(np.arange(len(sample)), moves + 3)
        down = offsets[1:] - 3

        gaps = (tick if self.paths else duration)[action]
        event = np.full(len(action), MOVE, np.uint8)
        event[down], event[down + 1] = DOWN, UP
        for step, name in enumerate(["before", "hold", "after"]):
            gaps[down + step] = getattr(self, name).draw(f"click {name}", cast, sample)
        place = end[action]
        if self.paths:
            done = np.minimum((np.arange(len(action)) - offsets[action] + 1) / moves[action], 1)
            place += reach[action] * self._way_left(cast, sample, action, done)
        place[down + 2] += 2
        return pl.DataFrame(
            {
                "sample": sample[action],
                "time": on_clock(gaps, np.ones(1), sample[action]),
                "event": pl.Series(["move", "down", "up"], dtype=POINTER_EVENTS).gather(event),
                "button": pl.Series(["none", "left", "left"], dtype=BUTTONS).gather(event),
                "x": np.clip(np.rint(place.real), 0, None).astype(np.float32) + 0,
                "y": np.clip(np.rint(place.imag), 0, None).astype(np.float32) + 0,
            }
        )

    def _way_left(self, cast: Cast, sample: Ints, action: Ints, done: Floats) -> Floats:
        """The pointer's offset from its target, as a complex share of the stroke."""
        rng = cast.rng("strokes")
        time = done ** self.skew.draw("skew", cast, sample)[action]
        along = time**3 * (10 - 15 * time + 6 * time**2)  # the path of least jerk
        bow = self.bow.draw("bow", cast, sample) * rng.choice([-1, 1], len(sample))
        step = np.maximum(np.diff(along, prepend=0), 0) * (done < 1)
        shake = rng.standard_normal(2 * len(action)).view(complex)
        shake *= step * self.tremor.draw("tremor", cast, sample)[action]
        return np.asarray(along - 1 + 4j * bow[action] * along * (1 - along) + shake)
