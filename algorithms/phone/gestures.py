"""One vector per sample, from the events and strokes of any number of fingers."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from samehand.algorithms.features.summaries import ratio
from samehand.algorithms.phone.summaries import Events, in_blocks, numbers
from samehand.core.arrays import Floats, Ints, Vectors
from samehand.core.corpus import Recordings
from samehand.modalities.touch import Touch, strokes
from samehand.plugins.interfaces import View

# Chosen on the enrolment windows of touch-games.
EVENT_SHARES, STROKE_SHARES = (0.03, 0.15, 0.35, 0.5, 0.65, 0.85, 0.97), (0.1, 0.5, 0.9)


@dataclass(frozen=True)
class Gestures(View):
    """Touch: quantiles of place, contact and movement, over a sample's events and its strokes.

    Many of the strokes' measures are those of Frank et al. (2013).
    """

    def compute(self, recordings: Recordings) -> Vectors:
        return in_blocks(recordings.table("touch"), recordings.size, _families)


def contact(table: pl.DataFrame) -> dict[str, Floats]:
    """The channels that the table has."""
    channels = {name: numbers(table, name) for name in Touch.recorded(table)}
    for name in channels.keys() - {"orientation"}:
        channels[name][channels[name] == 0] = np.nan  # a release has no contact
    return channels


def levels(channels: dict[str, Floats]) -> dict[str, Floats]:
    found = {f"{name}.level": values for name, values in channels.items()}
    if "size" in channels and "minor" in channels:
        found["minor.roundness"] = ratio(channels["minor"], channels["size"])
    return found


def _families(table: pl.DataFrame, samples: int) -> dict[str, Floats]:
    table = table.with_columns(stroke=strokes(table).cast(pl.Int64))
    table = table.sort("stroke", maintain_order=True)
    stroke, sample = table["stroke"].to_numpy(), table["sample"].to_numpy().astype(int)
    first = np.flatnonzero(np.diff(stroke, prepend=-1))
    within = Events(np.cumsum(np.diff(stroke, prepend=-1) > 0) - 1, len(first))
    channels = contact(table)
    time, place = numbers(table, "time"), numbers(table, "x") + 1j * numbers(table, "y")
    moves = _of_events(within, time, place, channels)
    whole = _of_strokes(within, time, place, channels, sample[first])
    events, each = Events(sample, samples), Events(sample[first], samples)
    found = dict(zip(moves, events.quantiles(moves.values(), EVENT_SHARES), strict=True))
    found |= {f"{name}_mean": events.mean(values) for name, values in moves.items()}
    found |= zip(whole, each.quantiles(whole.values(), STROKE_SHARES), strict=True)
    return found


def _of_events(
    within: Events, time: Floats, place: Floats, channels: dict[str, Floats]
) -> dict[str, Floats]:
    step = within.steps(place)
    length = np.abs(step)
    speed, heading = ratio(length, within.steps(time)), np.angle(np.where(length > 0, step, np.nan))
    turn = (within.steps(heading) + np.pi) % (2 * np.pi) - np.pi
    found = {
        "path.x": place.real,
        "path.y": place.imag,
        "path.speed": np.sqrt(speed),
        "path.surge": ratio(np.abs(within.steps(speed)), speed + np.roll(speed, 1)),
        "path.turn": np.abs(turn),
        "path.upright": np.cos(2 * heading),
        "path.diagonal": np.sin(2 * heading),
    }
    for name, values in channels.items():
        found[f"{name}.change"] = np.sqrt(np.abs(within.steps(values)))
    return found | levels(channels)


def _of_strokes(
    within: Events, time: Floats, place: Floats, channels: dict[str, Floats], sample: Ints
) -> dict[str, Floats]:
    first, last = within.offsets[:-1], within.offsets[1:] - 1
    step, chord = np.nan_to_num(np.abs(within.steps(place))), place[last] - place[first]
    path, reach, speed = within.sum(step), np.abs(chord), ratio(step, within.steps(time))
    heading = np.angle(np.where(reach > 0, chord, np.nan))
    aside = ((place - place[first][within.sample]) * np.exp(-1j * heading)[within.sample]).imag
    order, gap = np.lexsort((time[first], sample)), np.full(len(first), np.nan)
    since = time[first][order[1:]] - time[last][order[:-1]]  # negative while both fingers are down
    gap[order[1:]] = np.where(np.diff(sample[order]) == 0, since, np.nan)
    found = {
        "path.start_x": place[first].real,
        "path.start_y": place[first].imag,
        "path.end_x": place[last].real,
        "path.end_y": place[last].imag,
        "path.duration": np.sqrt(time[last] - time[first]),
        "path.gap": np.cbrt(gap),
        "path.length": np.sqrt(path),
        "path.reach": np.sqrt(reach),
        "path.straightness": ratio(reach, path),
        "path.bow": ratio(within.mean(aside), path),
        "path.slant": np.sin(4 * heading),
        "path.rightward": np.cos(heading),
        "path.downward": np.sin(heading),
        "path.lead": ratio(within.mean(np.cumsum(step)) - np.cumsum(step)[first], path),
        "path.top_speed": np.sqrt(np.fmax.reduceat(speed, first)),
        "path.end_speed": np.sqrt(np.fmax(speed[last], speed[np.maximum(last - 1, first)])),
    }
    for name, values in channels.items():
        found[f"{name}.start"] = values[first]
        found[f"{name}.peak"] = np.fmax.reduceat(values, first)
        found[f"{name}.end"] = np.fmin(values[last], values[np.maximum(last - 1, first)])
    return found
