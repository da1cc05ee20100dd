"""The two-covariance model (Brümmer and de Villiers 2010), with diagonal covariances.

Each term is the mean of a wave over a stream's codes, so its noise follows from their number.
With a prior for how people differ, that needs little data, and nobody to compare with.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from samehand.algorithms.evidence.calibration import compressed
from samehand.algorithms.pointer.codes import STREAMS
from samehand.algorithms.pointer.shapes import TERM_WEIGHTS, Quantiles, person_means
from samehand.core.arrays import Floats, Ints, placed

# Chosen on the development splits of SapiMouse, Balabit and KMT.
SMOOTH_WAVES = 4  # only so many are used
# Priors for the variances between people and of one code, and their weight in people or chunks.
BETWEEN, PRIOR_PEOPLE = (0.12 * TERM_WEIGHTS[:SMOOTH_WAVES, None]) ** 2, 3
NOISE, PRIOR_CHUNKS, LEAST_NOISE = 0.6, 3, 0.01
# The variance from one session to the next, and the share of that between people which adds to it.
DRIFT, DRIFT_SHARE = (0.03 * TERM_WEIGHTS[:SMOOTH_WAVES, None]) ** 2, 0.1
# Busy streams measure the same moves many times over, so they weigh less, by this power.
REDUNDANCY, USUAL_SHARE, LEAST_SHARE = 0.3, 5e-3, 1e-4  # shares of all codes
OUTLIER = 2.2  # standard deviations from the centre, to which a probe's terms are clipped
# Impostors often share their victim's machine or task. So this share of the log-likelihood of an
# impostor is that of someone who differs from the claimed profile, not from the centre.
NEIGHBOUR = 0.7
# The terms are far from independent: evidence saturates as that expected of a probe passes this.
SATURATION = 20
GAIN, KNEE = 12, 2.5  # nats; beyond the knee, the ratio grows as a logarithm

TINY = 1e-6


@dataclass(frozen=True, eq=False)
class Statistics:
    """Of some items, each of which is a chunk, a probe or all of a person's codes."""

    sums: Floats  # by item, wave and stream, less what is usual
    counts: Floats  # of codes, by item and stream, with an axis of 1 between

    @classmethod
    def of(cls, items: Iterable[Ints], quantiles: Quantiles) -> "Statistics":
        found = map(quantiles.departures, items)
        rows = [np.vstack([sums.T[:SMOOTH_WAVES], total.T]) for sums, total in found]
        both = np.reshape(rows, (len(rows), SMOOTH_WAVES + 1, STREAMS))
        return cls(both[:, :-1], both[:, -1:])


@dataclass(frozen=True, eq=False)
class TwoCovariance:
    """Arrays are by wave and stream."""

    centre: Floats
    noise: Floats  # the variance of one code
    between: Floats  # and that of people
    genuine: Floats  # variances of an endless probe: about its maker's profile,
    impostor: Floats  # and about the centre
    weight: Floats
    profiles: Floats  # by person: the posterior mean less the centre; NaN without pointer events

    @classmethod
    def fit(cls, chunks: Statistics, users: Ints, people: int) -> "TwoCovariance":
        sums, position = person_means(chunks.sums, users)
        counts, _ = person_means(chunks.counts, users)
        means, counts = sums / (counts + TINY), counts * np.bincount(position)[:, None, None]
        squares = (chunks.sums - chunks.counts * means[position]) ** 2 / (chunks.counts + TINY)
        freedom = (chunks.counts > 0).sum(axis=0) - (counts > 0).sum(axis=0)
        noise = LEAST_NOISE + (squares.sum(axis=0) + PRIOR_CHUNKS * NOISE) / (
            freedom + PRIOR_CHUNKS
        )
        errors = noise / (counts + TINY)
        between = _between(means, errors)
        trust = _trust(between, errors)
        centre, doubt = np.average(means, axis=0, weights=trust), between / trust.sum(axis=0)
        # Every profile is taken to be as well known as the average one.
        unknown, drift = 1 - trust.mean(axis=0), _drift(between)
        genuine = drift + unknown * between + unknown**2 * doubt
        weight = ((counts.sum(axis=0) / counts.sum() + LEAST_SHARE) / USUAL_SHARE) ** -REDUNDANCY
        profiles = np.full((people, centre.size), np.nan, np.float32)
        profiles[np.unique(users)] = _flat(trust * (means - centre))
        return cls(centre, noise, between, genuine, drift + between + doubt, weight, profiles)

    def updated(self, people: Statistics, changed: Ints) -> "TwoCovariance":
        counts = people.counts + TINY
        shifts = _trust(self.between, self.noise / counts) * (people.sums / counts - self.centre)
        shifts[~people.counts.any(axis=(1, 2))] = np.nan
        return replace(self, profiles=placed(self.profiles, changed, _flat(shifts).astype("f4")))

    def log_ratios(self, probes: Statistics, claims: Ints) -> Floats:
        """Probes by claims; NaN for a probe with no codes."""
        counts = probes.counts + TINY
        error = self.noise / counts
        genuine, impostor = self.genuine + error, self.impostor + error
        neighbour, limit = genuine + self.between, OUTLIER * np.sqrt(impostor)
        found = _flat(np.clip(probes.sums / counts - self.centre, -limit, limit))
        # Weights of the squared distances from the profile and from the centre.
        near = _flat(self.weight * (1 / genuine - NEIGHBOUR / neighbour))
        far = _flat(self.weight * (1 - NEIGHBOUR) / impostor)
        widening = np.log(impostor / genuine) + NEIGHBOUR * np.log(neighbour / impostor)
        expected = _flat(self.weight * widening).sum(axis=1, keepdims=True) / 2
        profiles = self.profiles[claims].T.astype(float)
        ratios = (near * found) @ profiles - near @ profiles**2 / 2
        ratios += expected - ((near - far) * found**2).sum(axis=1, keepdims=True) / 2
        ratios[~probes.counts.any(axis=(1, 2))] = np.nan
        return compressed(GAIN * ratios / (expected + SATURATION), KNEE)


def _between(means: Floats, errors: Floats) -> Floats:
    """The variance of people's means less that of their errors, shrunk towards the prior."""
    people, trust = len(means), BETWEEN / (BETWEEN + errors)
    if people == 1:
        return np.broadcast_to(BETWEEN, means.shape[1:]).copy()
    squares = (means - np.average(means, axis=0, weights=trust)) ** 2 * people / (people - 1)
    excess = (trust**2 * (squares - errors)).sum(axis=0) + PRIOR_PEOPLE * BETWEEN
    return np.asarray(np.maximum(excess / ((trust**2).sum(axis=0) + PRIOR_PEOPLE), TINY))


def _drift(between: Floats) -> Floats:
    return np.asarray(DRIFT + DRIFT_SHARE * between)


def _trust(between: Floats, errors: Floats) -> Floats:
    """The share of a person's departure from the centre that is expected to last."""
    return np.asarray(between / (between + _drift(between) + errors))


def _flat(values: Floats) -> Floats:
    return values.reshape(len(values), values.shape[1] * values.shape[2])
