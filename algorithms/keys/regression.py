"""One-vs-rest kernel ridge regression with a Laplacian kernel, which sees whole samples."""

from dataclasses import dataclass

import numpy as np
from numba import njit

from samehand.algorithms.evidence.ridge import kernel_ridge
from samehand.core.arrays import Floats, Ints, Rows, check_sound

# Set by hand. People are fitted in groups, so that the cost is linear in their number.
GROUP_PEOPLE = 30
LATEST_SAMPLES = 100  # of each person
CONSTANT = 1e-9  # a column with a smaller standard deviation is ignored

# Chosen on CMU's development split and on simulated features.
DECAY = 1.2  # of the kernel, per standard deviation of mean absolute difference
RIDGE = 0.2  # for a sample of weight 1
LEAST_SEPARATION = 0.05  # standard deviations, added to the spread of people's means
NEUTRAL = 0.65  # over the root of a group's size: the fitted value that is no evidence


@dataclass(frozen=True, eq=False)
class OneVsRest:
    """Person i is member i // len(samples) of group i % len(samples)."""

    centre: Floats
    scale: Floats  # standardises a column, and weighs it by how far it tells people apart
    samples: list[Floats]  # of each group: columns by samples
    coefficients: list[Floats]  # of each group: samples by members

    @classmethod
    def fit(cls, people: Rows, weights: Rows, emphasis: Floats | float = 1.0) -> "OneVsRest":
        """From each person's samples by columns, each sample's weight, and each column's."""
        people = _filled(people)
        known = np.ma.masked_invalid(people.values)
        centre, spread = known.mean(axis=0).filled(0), known.std(axis=0).filled(0)
        spread[spread < CONSTANT] = np.inf
        z = ((known - centre) / spread).filled(0)
        means = np.add.reduceat(z, people.offsets[:-1]) / people.sizes[:, None]
        separation = means.std(axis=0) + LEAST_SEPARATION
        scale = emphasis * separation / separation.mean() / spread
        groups = -(-len(people) // GROUP_PEOPLE)
        unfitted = cls(centre, scale, [np.empty(0)] * groups, [np.empty(0)] * groups)
        return unfitted.updated(people, weights, np.arange(len(people)))

    def updated(self, people: Rows, weights: Rows, changed: Ints) -> "OneVsRest":
        """Only the groups that they are in, or join, are fitted again."""
        people, samples, coefficients = _filled(people), list(self.samples), list(self.coefficients)
        for group in np.unique(changed % len(samples)):
            members = range(group, len(people), len(samples))
            latest = Rows.of(people[member][-LATEST_SAMPLES:] for member in members)
            weight = np.concatenate([weights[member][-LATEST_SAMPLES:] for member in members])
            x = np.nan_to_num((latest.values - self.centre) * self.scale)
            samples[group], targets = x.T.copy(), np.eye(len(members))[latest.group]
            coefficients[group] = kernel_ridge(_kernel(x, samples[group]), targets, RIDGE / weight)
        return OneVsRest(self.centre, self.scale, samples, coefficients)

    def score(self, x: Floats, claims: Ints) -> Floats:
        x, scores = np.nan_to_num((x - self.centre) * self.scale), np.empty((len(x), len(claims)))
        members, groups = np.divmod(claims, len(self.samples))
        for group in np.unique(groups):
            asked = groups == group
            fitted = _kernel(x, self.samples[group]) @ self.coefficients[group]
            scores[:, asked] = fitted[:, members[asked]]
        return scores

    def evidence(self, x: Floats, claims: Ints) -> Floats:
        """The scores on one scale for any size of group. It takes more to beat more rivals."""
        sizes = np.array([own.shape[1] for own in self.coefficients])[claims % len(self.samples)]
        return np.asarray(np.log(sizes) * (self.score(x, claims) - NEUTRAL / np.sqrt(sizes)))


def _filled(people: Rows) -> Rows:
    """Each gap gets a draw from the person's values in that column, or else from everyone's.

    One value for all gaps would be learnt as the mark of those who often have them.
    """
    x, rng = people.values.copy("K"), np.random.default_rng(0)
    for column in x.T:
        known, gaps = np.flatnonzero(~np.isnan(column)), np.flatnonzero(np.isnan(column))
        if len(known) and len(gaps):
            bounds, makers = known.searchsorted(people.offsets), people.group[gaps]
            low, high = bounds[makers], bounds[makers + 1]
            drawn = rng.integers(
                np.where(low < high, low, 0), np.where(low < high, high, len(known))
            )
            column[gaps] = column[known[drawn]]
    return Rows(x, people.offsets)


def _kernel(x: Floats, columns: Floats) -> Floats:
    check_sound(x.shape[1] == len(columns))
    kernel = np.zeros((len(x), columns.shape[1]))
    _add_distances(np.ascontiguousarray(x), columns, -DECAY / x.shape[1], kernel)
    return np.asarray(np.exp(kernel, out=kernel))


@njit(cache=True, nogil=True)
def _add_distances(x: Floats, columns: Floats, factor: float, out: Floats) -> None:
    for row in range(len(x)):
        for f in range(len(columns)):
            value = x[row, f]
            for j in range(columns.shape[1]):
                out[row, j] += factor * abs(value - columns[f, j])
