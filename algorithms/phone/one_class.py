"""A likelihood ratio that needs nobody but the claimed person."""

from dataclasses import dataclass, replace

import numpy as np
from numba import njit

from samehand.algorithms.keys.regression import LATEST_SAMPLES
from samehand.core.arrays import Floats, Ints, Rows, check_sound, placed

# Chosen on the enrolment data of MOBIKEY and touch-games.
GENUINE, IMPOSTOR = 1.2, 3.0  # scales of Student's t, in a person's mean absolute deviations
FREEDOM = 4
PRIOR_SAMPLES = 4  # the weight of the usual spread against a person's own
FAMILY_SHARE = 0.15  # of a family's whole spread: a guess at a column's, before any is seen
AXES, NOISE = 8, 4.0  # principal components; the variance that those stand out from
FARTHEST = 10.0  # deviations, so that one wild value does not spill into the others

ROUNDING = 1e-6  # of a column's size: a smaller spread is a constant's


@dataclass(frozen=True, eq=False)
class OneClass:
    """Columns follow Student's t about the person's centre, and a wider one for an impostor.

    Deviations count less along the axes on which the person's own samples vary together, as when a
    new grip shifts every key.
    """

    centres: Floats  # people by columns; NaN where a person has no values
    spreads: Floats
    axes: Floats  # people by axes by columns
    usual: Floats  # of each column: the spread of a person's values, or NaN to ignore it
    emphasis: Floats

    @classmethod
    def fit(
        cls, people: Rows, families: Ints, emphasis: Floats, usual: Floats | None = None
    ) -> "OneClass":
        """From each person's samples by columns."""
        x = people.values.astype(float)
        centres, counts = means(x, people.group, len(people))
        freedom = (counts - 1).clip(0)
        deviation = means(np.abs(x - centres[people.group]), people.group, len(people))[0]
        deviation = np.nan_to_num(deviation) * np.sqrt(counts * freedom)
        if usual is None:
            usual = (deviation.sum(axis=0) + _guess(x, families)) / (freedom.sum(axis=0) + 1)
            usual[usual <= ROUNDING * np.fmax.reduce(np.abs(x), initial=0)] = np.nan
        spreads = (deviation + PRIOR_SAMPLES * usual) / (freedom + PRIOR_SAMPLES)
        spreads *= np.sqrt(1 + 1 / counts.clip(1))
        axes = np.zeros((len(people), AXES, x.shape[1]), np.float32)
        for person in np.flatnonzero(people.sizes > 1).tolist():
            axes[person] = _axes((people[person] - centres[person]) / spreads[person])
        return cls(centres, spreads, axes, usual, emphasis)

    def updated(self, people: Rows, families: Ints, changed: Ints) -> "OneClass":
        """From the samples of those who have changed."""
        new = OneClass.fit(people, families, self.emphasis, self.usual)
        return replace(
            self,
            centres=placed(self.centres, changed, new.centres),
            spreads=placed(self.spreads, changed, new.spreads),
            axes=placed(self.axes, changed, new.axes),
        )

    def score(self, x: Floats, claims: Ints) -> Floats:
        """Rows of x by claims; NaN where the two have no column in common."""
        check_sound(self.centres.shape == self.spreads.shape == self.axes.shape[::2])
        check_sound(x.shape[1] == self.centres.shape[1] == len(self.emphasis))
        own = self.centres[claims], 1 / self.spreads[claims], self.axes[claims]
        return _log_ratios(np.ascontiguousarray(x, float), *own, self.emphasis)


def means(x: Floats, group: Ints, groups: int) -> tuple[Floats, Floats]:
    """Each group's mean and number of values, in each column. The groups ascend."""
    present, starts = np.unique(group, return_index=True)
    sums, counts = np.zeros((2, groups, x.shape[1]))
    sums[present] = np.add.reduceat(np.nan_to_num(x), starts)
    counts[present] = np.add.reduceat(~np.isnan(x), starts, dtype=float)
    return sums / np.where(counts, counts, np.nan), counts


def _guess(x: Floats, families: Ints) -> Floats:
    """From how a column varies between samples, or with one sample how its family's differ."""
    whole = np.zeros(len(x), int)
    [centre], _ = means(x, whole, 1)
    [own], _ = means(np.abs(x - centre), whole, 1)
    family = means(centre[:, None], families, families.max() + 1)[0][families, 0]
    across = means(np.abs(centre - family)[:, None], families, families.max() + 1)[0][families, 0]
    return np.asarray(np.fmax(own / 2, FAMILY_SHARE * across))


def _axes(z: Floats) -> Floats:
    """Rows A, for which z - z @ A.T @ A is shrunk along these samples' principal components."""
    z = np.nan_to_num(z[-LATEST_SAMPLES:]).clip(-FARTHEST, FARTHEST)
    squares, vectors = np.linalg.eigh(z @ z.T)
    squares, vectors = squares[::-1][:AXES].clip(ROUNDING), vectors[:, ::-1][:, :AXES]
    removed = 1 - (1 + squares / len(z) / NOISE) ** -0.5
    axes = (vectors * np.sqrt(removed / squares)).T @ z
    return np.pad(axes, ((0, AXES - len(axes)), (0, 0)))


@njit(cache=True, nogil=True, error_model="numpy", fastmath={"reassoc", "contract"})
def _log_ratios(
    x: Floats, centres: Floats, sharpness: Floats, axes: Floats, emphasis: Floats
) -> Floats:
    scores = np.full((len(x), len(centres)), np.nan)
    z, rest = np.empty(len(emphasis)), np.empty(len(emphasis))
    near, far = FREEDOM * GENUINE**2, FREEDOM * IMPOSTOR**2
    for claim in range(len(centres)):
        for row in range(len(x)):
            for j in range(len(z)):
                rest[j] = (x[row, j] - centres[claim, j]) * sharpness[claim, j]
                z[j] = 0 if np.isnan(rest[j]) else min(max(rest[j], -FARTHEST), FARTHEST)
                rest[j] = rest[j] if np.isnan(rest[j]) else z[j]
            for axis in range(axes.shape[1]):
                along = 0.0
                for j in range(len(z)):
                    along += z[j] * axes[claim, axis, j]
                for j in range(len(z)):
                    rest[j] -= along * axes[claim, axis, j]
            shared, fall, product = 0.0, 0.0, 1.0
            for j in range(len(z)):
                if not np.isnan(rest[j]):
                    shared += emphasis[j]
                    product *= (1 + rest[j] ** 2 / near) / (1 + rest[j] ** 2 / far)
                # Neighbours of one emphasis share a logarithm.
                if j + 1 == len(z) or emphasis[j + 1] != emphasis[j] or product > 1e100:
                    fall, product = fall + emphasis[j] * np.log(product), 1.0
            if shared:
                scores[row, claim] = shared * np.log(IMPOSTOR / GENUINE) - (FREEDOM + 1) / 2 * fall
    return scores
