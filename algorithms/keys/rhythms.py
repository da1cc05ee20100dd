"""Likelihood ratios of a shared text's timings, which need nobody but the claimed person."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numba import njit

from samehand.algorithms.keys.columns import DURATION_KNEE
from samehand.algorithms.keys.densities import quantiles, student
from samehand.core.arrays import Floats, Ints, Rows, check_sound, placed
from samehand.modalities.keys import INSTANT_MS


class Family(NamedTuple):
    """What is usual for one kind of timing, on the scale of `Columns`.

    Spreads are mean absolute deviations, and their weights count as so many values.
    """

    spread: float  # of a person's column
    spread_weight: float  # of that, against the mean spread of the person's columns
    mean_weight: float  # of that mean, against a column's own spread
    contraction: float  # of the kernels' centres, towards their mean
    bandwidth: float  # in spreads
    own_tempo: float  # the share of a probe's mean residual that its owner's other columns follow
    anyone: float  # the centre of anyone's values
    anyone_width: float
    anyone_share: float  # of the impostor's density
    early_odds: float  # that a short value is no likelier for the owner than for an impostor
    late_odds: float  # the same for a long one
    penalty: float  # nats a column: a modelled impostor is easier to beat than a real one
    weight: float


# Chosen on the development data of CMU, MOBIKEY, BB-MAS and KMT together.
HOLD = Family(
    spread=0.12,
    spread_weight=20.0,
    mean_weight=50.0,
    contraction=0.7,
    bandwidth=0.8,
    own_tempo=0.4,
    anyone=2.17,  # 86 ms
    anyone_width=0.2,
    anyone_share=0.25,
    early_odds=0.025,
    late_odds=0.025,
    penalty=0.0,
    weight=0.5,
)
INTERVAL = Family(
    spread=0.37,
    spread_weight=300.0,
    mean_weight=12.0,
    contraction=1.0,
    bandwidth=0.5,
    own_tempo=0.3,
    anyone=2.9,  # 180 ms
    anyone_width=1.2,
    anyone_share=0.8,
    early_odds=0.02,
    late_odds=0.1,
    penalty=0.45,
    weight=0.35,
)
IMPOSTOR_TEMPO = 0.7  # as `own_tempo`
POOLED_WIDTH = 1.2  # in spreads of all a person's columns of a family together
CENTRE_DOUBT = 0.7  # n samples widen a kernel by 1 + 0.7 / n
# Their log ratio is also too low and too sure: it gains 0.3 / n, and is divided by 1 + 1 / n².
ALLOWANCE, DISTRUST = 0.3, 1.0
FARTHEST = 2.0  # spreads: a larger residual is a pause, and tells no more of the owner's tempo
# Columns are not independent, so the sum of n ratios is scaled by (n / 10) ** -0.45.
USUAL_COLUMNS, REDUNDANCY, FEWEST_COLUMNS = 10, 0.45, 3

NARROWEST = 0.02  # a spread, for timers too coarse to show one; set by hand


@dataclass(frozen=True, eq=False)
class Rhythms:
    """Each column's kernel density, against that of an impostor.

    The impostor's is a mixture: of the person's own columns of that family, pooled, and of a fixed
    density of anyone's timings. A whole entry is often quick or slow, so the person's densities
    move with the mean residual of the probe's other columns, as in a one-factor model.
    """

    columns: list[Ints]  # of each family
    holds: list[bool]  # whether it is the holds
    points: Floats  # by person, column and quantile; NaN where a person has no values
    moments: Floats  # likewise: centre, spread, number of values, pooled centre, pooled width

    @classmethod
    def fit(cls, people: Rows, weights: Rows, names: tuple[str, ...]) -> "Rhythms":
        """From each person's samples by columns, each sample's weight and each column's name."""
        stems = np.array([name.partition("[")[0] for name in names])
        families = np.unique(stems).tolist()
        columns: list[Ints] = [np.flatnonzero(stems == stem) for stem in families]
        holds = [stem == "hold" for stem in families]
        return cls(columns, holds, *_profiles(people, weights, columns, holds))

    def updated(self, people: Rows, weights: Rows, changed: Ints) -> "Rhythms":
        new = _profiles(people.take(changed), weights.take(changed), self.columns, self.holds)
        points = placed(self.points, changed, new[0])
        return Rhythms(self.columns, self.holds, points, placed(self.moments, changed, new[1]))

    def score(self, x: Floats, claims: Ints) -> Floats:
        """Rows of x by claims."""
        check_sound(self.moments.shape == (len(self.points), x.shape[1], 5))
        check_sound(self.points.shape[1] == x.shape[1])
        total = np.zeros((len(x), len(claims)))
        for columns, is_hold in zip(self.columns, self.holds, strict=True):
            asked = np.ix_(claims, columns)
            own = x[:, columns], self.points[asked], self.moments[asked]
            arrays = (np.ascontiguousarray(each, np.float32) for each in own)
            _add_ratios(total, HOLD if is_hold else INTERVAL, *arrays)
        return total


def _profiles(
    people: Rows, weights: Rows, columns: list[Ints], holds: list[bool]
) -> tuple[Floats, Floats]:
    def by_person(values: Floats) -> Floats:
        return np.add.reduceat(np.nan_to_num(values.astype(float)), people.offsets[:-1])

    def over_columns(values: Floats) -> Floats:
        return np.asarray(values.sum(axis=1, keepdims=True))

    points = np.stack([quantiles(*each).T for each in zip(people, weights, strict=True)])
    moments = np.empty((*points.shape[:2], 5), np.float32)
    for own, is_hold in zip(columns, holds, strict=True):
        family, x = HOLD if is_hold else INTERVAL, people.values[:, own]
        counts, centre = by_person(~np.isnan(x)), points[:, own].mean(axis=2)
        residuals, freedom = points[:, own] - centre[..., None], (counts - 1).clip(0)
        points[:, own] = centre[..., None] + family.contraction * residuals
        deviation = np.nan_to_num(np.abs(residuals).mean(axis=2)) * counts
        mean = over_columns(deviation) + family.spread_weight * family.spread
        mean /= over_columns(freedom) + family.spread_weight
        spread = (deviation + family.mean_weight * mean) / (freedom + family.mean_weight)
        spread = spread.clip(NARROWEST)
        values = over_columns(counts).clip(1)
        pooled = over_columns(by_person(x)) / values
        width = over_columns(by_person(np.abs(x - pooled[people.group]))) / values
        if is_hold:  # a soft keyboard may release each key at once, whoever presses it
            centre[pooled[:, 0] < np.arcsinh(INSTANT_MS / DURATION_KNEE)] = np.nan
        width = POOLED_WIDTH * np.maximum(width, spread)
        moments[:, own] = np.dstack(np.broadcast_arrays(centre, spread, counts, pooled, width))
    return points.astype(np.float32), moments


@njit(cache=True, nogil=True, error_model="numpy", fastmath={"reassoc", "contract", "arcp"})
def _add_ratios(out: Floats, family: Family, x: Floats, points: Floats, moments: Floats) -> None:
    """Loops run over probes innermost, where they vectorise."""
    values, single = np.ascontiguousarray(x.T), np.float32
    count, tempo, own_tempo, total, moved, own = np.empty((6, len(x)), single)
    anyone = np.empty_like(values)
    for j in range(len(values)):
        for row in range(len(x)):
            z = (values[j, row] - family.anyone) / family.anyone_width
            anyone[j, row] = family.anyone_share * student(z) / family.anyone_width
    for claim in range(len(points)):
        count[:], tempo[:], own_tempo[:], total[:] = 0, 0, 0, 0
        for j in range(len(values)):
            centre, limit = moments[claim, j, 0], single(FARTHEST * moments[claim, j, 1])
            for row in range(len(x)):
                residual = values[j, row] - centre
                if not np.isnan(residual):
                    count[row] += 1
                    tempo[row] += residual
                    own_tempo[row] += min(max(residual, -limit), limit)
        for j in range(len(values)):
            centre, spread, samples, pooled, width = moments[claim, j]
            bandwidth = single(family.bandwidth * spread * (1 + CENTRE_DOUBT / samples))
            offset, trust = ALLOWANCE / samples - family.penalty, 1 / (1 + DISTRUST / samples**2)
            limit, own[:] = single(FARTHEST * spread), 0
            for row in range(len(x)):
                others = own_tempo[row] - min(max(values[j, row] - centre, -limit), limit)
                moved[row] = values[j, row] - family.own_tempo * others / (count[row] + 1)
            for point in points[claim, j]:
                for row in range(len(x)):
                    own[row] += student((moved[row] - point) / bandwidth)
            for row in range(len(x)):
                residual = values[j, row] - centre
                shift = single(IMPOSTOR_TEMPO) * (tempo[row] - residual) / (count[row] + single(1))
                alike = student((values[j, row] - pooled - shift) / width) / width
                impostor = single(1 - family.anyone_share) * alike + anyone[j, row]
                own[row] /= single(points.shape[2] * bandwidth) * impostor
                own[row] += single(family.late_odds if residual > 0 else family.early_odds)
            for row in range(len(x)):
                if not np.isnan(own[row]):
                    total[row] += trust * (np.log(own[row]) + offset)
        for row in range(len(x)):
            scale = (max(count[row], FEWEST_COLUMNS) / USUAL_COLUMNS) ** -REDUNDANCY
            out[row, claim] += family.weight * scale * total[row]
