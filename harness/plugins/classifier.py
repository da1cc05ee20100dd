"""A base for algorithms that work on one vector per sample."""

import typing
from collections import Counter
from dataclasses import dataclass

import numpy as np

from samehand.core.arrays import Bools, Floats, Ints, Rng, Vectors
from samehand.errors import NotApplicable
from samehand.plugins.interfaces import Algorithm
from samehand.plugins.samples import Enrolment, Samples, or_missing

# `auto` takes the first view that applies from each group. Pages and browser variables are a last
# resort: a user agent tells machines apart, not people.
AUTO_VIEWS = (("features",), ("timings", "keyboard"), ("mouse",))
LAST_RESORT_VIEWS = (("pages", "browser"),)
# Set by hand. A probe needs this share of the features that the sparse enrolment samples have.
ENOUGH_FEATURES, SPARSE_QUANTILE = 0.75, 0.05
ROUNDING = 1e-12  # of a column's mean: a smaller spread is a constant's


class Scorer(typing.Protocol):
    def score(self, x: Floats, claims: Ints) -> Floats:
        """A matrix of the rows of x by claimed users. It may also have a `threshold`."""


@dataclass(frozen=True)
class Classifier(Algorithm):
    """Chooses features, standardises them, fills gaps, and abstains where a sample has too few.

    view: views with one vector per sample, side by side; `auto` chooses them.
    features: one view's columns to use, by name, number or range. By default, all.
    standardise: whether to take z-scores, so that neither offsets nor units count.
    """

    view: tuple[str, ...] = ("auto",)
    features: tuple[str, ...] = ()
    standardise: bool = True

    def train(self, x: Floats, users: Ints, rng: Rng) -> Scorer:
        """x has no NaN. `users` ascends from 0 with no gaps; each user's rows are in time order."""
        raise NotImplementedError("a Classifier needs a train() method")

    def fit(self, enrolment: Enrolment, rng: Rng) -> "FittedClassifier":
        columns = self._columns(enrolment.samples)
        x = _matrix(enrolment.samples, columns)
        known = np.isfinite(x)
        used, present = np.asarray(known.any(axis=0)), known.any(axis=1)
        if not used.any():
            raise NotApplicable("no enrolment sample has the features that it needs")
        x = x[present]  # in two steps, and then in place: the matrix may fill much of the memory
        x, known = x[:, used], known[present][:, used]
        mean = x.mean(axis=0, where=known)
        np.copyto(x, mean, where=~known)
        spread = np.sqrt(((x - mean) ** 2).sum(axis=0) / known.sum(axis=0))
        spread[spread <= ROUNDING * np.abs(mean)] = 1
        # A feature of many columns weighs as much as any other, and a rare one less.
        features = [(view, n.partition("[")[0]) for view, names in columns.items() for n in names]
        widths = Counter(features)
        spread *= np.sqrt(np.array([widths[f] for f in features])[used] / known.mean(axis=0))
        centre, scale = (
            (mean, spread) if self.standardise else (np.zeros_like(mean), np.ones_like(mean))
        )
        trained, users = np.unique(enrolment.users[present], return_inverse=True)
        position = np.full(enrolment.profiles, -1)
        position[trained] = np.arange(len(trained))
        x = _standardised(x, centre, scale)
        scorer = self.train(x, users, rng)
        if not hasattr(scorer, "score"):
            raise TypeError(f"train() must return an object with a score() method, not {scorer!r}")
        sparse = np.quantile(known.sum(axis=1), SPARSE_QUANTILE, method="lower")
        fewest = max(ENOUGH_FEATURES * float(sparse), 1)
        return FittedClassifier(scorer, columns, used, mean, centre, scale, position, fewest)

    def _columns(self, samples: Samples) -> dict[str, tuple[str, ...]]:
        views = list(_parts(self.view))
        if views == ["auto"]:
            views = _applicable(samples, AUTO_VIEWS) or _applicable(samples, LAST_RESORT_VIEWS)
        if not views:
            raise NotApplicable("the data has nothing that makes a vector per sample")
        if self.features and len(views) > 1:
            raise NotApplicable(f"`features` needs one view: add view={' or view='.join(views)}")
        columns = {}
        for view in views:
            vectors = samples.recordings.view(view)
            if not isinstance(vectors, Vectors):
                raise NotApplicable(f"the view {view} does not give one vector per sample")
            columns[view] = (
                vectors.choose(_parts(self.features)) if self.features else vectors.names
            )
        return columns


@dataclass(frozen=True, eq=False)
class FittedClassifier:
    scorer: Scorer
    columns: dict[str, tuple[str, ...]]
    used: Bools
    mean: Floats
    centre: Floats
    scale: Floats
    position: Ints  # each profile's number in training, or -1 if it had no features
    fewest: float  # known features that a probe needs: filled gaps look like an average person

    @property
    def threshold(self) -> float | None:
        return getattr(self.scorer, "threshold", None)

    def score(self, probes: Samples, claims: Ints) -> Floats:
        x = _matrix(probes, self.columns)[:, self.used]
        known = np.isfinite(x)
        present, trained = known.sum(axis=1) >= self.fewest, self.position[claims] >= 0
        np.copyto(x, self.mean, where=~known)
        x = _standardised(x, self.centre, self.scale)
        if present.all() and trained.all():
            return self.scorer.score(x, self.position[claims])
        scores = np.full((len(probes), len(claims)), np.nan)
        if present.any() and trained.any():
            answered = self.scorer.score(x[present], self.position[claims][trained])
            scores[np.ix_(present, trained)] = answered
        return scores


def count_classes(users: Ints) -> int:
    """The number of users, for a classifier that learns to tell them apart."""
    if users[-1] == 0:
        raise NotApplicable("needs at least two people enrolled together")
    return int(users[-1]) + 1


def _standardised(x: Floats, centre: Floats, scale: Floats) -> Floats:
    """It may overwrite x."""
    x = np.ascontiguousarray(x)
    x -= centre
    x /= scale
    return x


def _parts(value: tuple[str, ...] | str) -> tuple[str, ...]:
    return tuple(value.split("+")) if isinstance(value, str) else value


def _applicable(samples: Samples, groups: tuple[tuple[str, ...], ...]) -> list[str]:
    found = []
    for group in groups:
        for view in group:
            try:
                samples.recordings.view(view)
            except NotApplicable:
                continue
            found.append(view)
            break
    return found


def _matrix(samples: Samples, columns: dict[str, tuple[str, ...]]) -> Floats:
    def block(view: str) -> Floats:
        return or_missing(lambda own, names: own.vectors(view, names), samples, columns[view])

    return np.hstack([block(view) for view in columns])
