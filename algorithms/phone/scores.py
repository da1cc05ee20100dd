"""The scorer that the phone's models share, on any view with columns `channel.measure[...]`."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from math import prod

import numpy as np

from samehand.algorithms.keys.regression import GROUP_PEOPLE
from samehand.algorithms.phone.cells import Touches
from samehand.algorithms.phone.one_class import OneClass, means
from samehand.algorithms.phone.regressions import CellRegressions, Regressions
from samehand.core.arrays import Floats, Ints, Rows
from samehand.errors import NotApplicable
from samehand.plugins.interfaces import View
from samehand.plugins.samples import Enrolment, Samples, or_missing


@dataclass(frozen=True, eq=False)
class Layout:
    """The columns of a view that some enrolment sample has."""

    view: View
    names: tuple[str, ...]
    families: Ints  # of each column, ascending
    channels: Ints  # a bit for each
    emphasis: Floats

    @classmethod
    def fit(cls, samples: Samples, view: View, emphasis: Mapping[str, float]) -> "Layout":
        """A column's emphasis is the product of those of the words in its name."""
        used = ~np.isnan(samples.vectors(view)).all(axis=0)
        if not used.any():
            raise NotApplicable("no enrolment sample has the features that it needs")
        names = np.array(samples.recordings.view(view).names)[used].tolist()
        stems = [name.partition("[")[0] for name in names]
        channels = [stem.partition(".")[0] for stem in stems]
        weights = [prod(emphasis.get(w, 1) for w in re.split("[._]", stem)) for stem in stems]
        families = np.cumsum(np.array(stems) != np.array([stems[0], *stems[:-1]]))
        bits = 1 << np.unique(channels, return_inverse=True)[1]
        return cls(view, tuple(names), families, bits, np.array(weights, float))

    def __call__(self, samples: Samples) -> Floats:
        return or_missing(lambda own, names: own.vectors(self.view, names), samples, self.names)

    def suits(self, samples: Samples) -> bool:
        """Whether these have every channel."""
        return {*self.channels[~np.isnan(self(samples)).all(axis=0)]} == {*self.channels}

    def by_person(self, enrolment: Enrolment) -> Rows:
        x = self(enrolment.samples)
        present = ~np.isnan(x).all(axis=1)
        return Rows.by(x[present], enrolment.users[present], enrolment.profiles)

    def of_changed(self, enrolment: Enrolment, changed: Ints) -> Rows:
        own = enrolment.only(changed)
        return self.by_person(replace(own, samples=own.samples.apart()))


@dataclass(frozen=True, eq=False)
class Scores:
    """The one-class likelihood ratio, and the regression's score, which is NaN for one person."""

    layout: Layout
    one_class: OneClass
    regressions: Regressions | None

    @classmethod
    def fit(cls, layout: Layout, enrolment: Enrolment) -> "Scores":
        people = layout.by_person(enrolment.filled(GROUP_PEOPLE))
        one_class = OneClass.fit(people, layout.families, layout.emphasis)
        if np.count_nonzero(people.sizes) < 2:
            return cls(layout, one_class, None)
        return cls(layout, one_class, Regressions.fit(people, layout.channels, layout.emphasis))

    def updated(self, enrolment: Enrolment, changed: Ints) -> "Scores":
        if not self.regressions:
            raise NotApplicable("has nobody to compare with")
        people, layout = self.layout.of_changed(enrolment, changed), self.layout
        one_class = self.one_class.updated(people, layout.families, changed)
        return Scores(layout, one_class, self.regressions.updated(people, changed))

    def score(self, probes: Samples, claims: Ints) -> Floats:
        """Probes by claims by kinds of score."""
        x = self.layout(probes)
        alone = self.one_class.score(x, claims)
        fitted = self.regressions.score(x, claims) if self.regressions else np.nan * alone
        return np.dstack([alone, fitted])


@dataclass(frozen=True, eq=False)
class CellScores:
    """The regression on cells, which is NaN for one person."""

    layout: Layout
    regressions: Regressions

    @classmethod
    def fit(cls, layout: Layout, enrolment: Enrolment) -> "CellScores":
        people = layout.by_person(enrolment.filled(GROUP_PEOPLE))
        return cls(layout, CellRegressions.fit(people, layout.channels, layout.emphasis))

    def updated(self, enrolment: Enrolment, changed: Ints) -> "CellScores":
        people = self.layout.of_changed(enrolment, changed)
        return CellScores(self.layout, self.regressions.updated(people, changed))

    def score(self, probes: Samples, claims: Ints) -> Floats:
        """Pooled samples are scored apart, since a mean of their events is no event."""
        x = self.layout(replace(probes, members=Rows.singles(probes.members.values)))
        return means(self.regressions.score(x, claims), probes.members.group, len(probes))[0]


@dataclass(frozen=True, eq=False)
class Stack:
    """The scores of several views, side by side."""

    parts: tuple[Scores | CellScores, ...]

    @classmethod
    def fit(cls, layouts: list[Layout], enrolment: Enrolment) -> "Stack":
        kinds = (CellScores if isinstance(own.view, Touches) else Scores for own in layouts)
        return cls(tuple(k.fit(own, enrolment) for k, own in zip(kinds, layouts, strict=True)))

    def updated(self, enrolment: Enrolment, changed: Ints) -> "Stack":
        return Stack(tuple(part.updated(enrolment, changed) for part in self.parts))

    def score(self, probes: Samples, claims: Ints) -> Floats:
        return np.dstack([part.score(probes, claims) for part in self.parts])
