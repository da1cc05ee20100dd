"""What an algorithm is given: unlabelled samples, and the enrolment that labels some of them."""

import hashlib
from collections.abc import Callable, Sequence, Sized
from dataclasses import dataclass, replace
from functools import cached_property
from typing import cast

import numpy as np
import polars as pl

from samehand.core.arrays import Bools, Floats, Ints, Rows, Vectors, evenly
from samehand.core.held_out import HELD_OUT_SHARE, hold_out
from samehand.errors import NotApplicable
from samehand.plugins import clock, uses
from samehand.plugins.fits import Fit
from samehand.plugins.interfaces import Algorithm, Model, View
from samehand.plugins.workspace import Workspace

# Profiles. Models fill a smaller gallery from the background, whose people then have the numbers
# that newcomers would get.
FILLED_UP_TO = 30


@dataclass(frozen=True, eq=False)
class Samples:
    """A sequence of items, each one sample or several pooled. They carry no labels.

    Attributes:
        recordings: The tables of all the data's samples. Read only those in `members`.
        members: For each item, the numbers of its samples.
    """

    recordings: Workspace
    members: Rows

    def __len__(self) -> int:
        return len(self.members)

    def take(self, which: Ints | Bools) -> "Samples":
        """The items at these positions, or under a mask of shape (items,)."""
        return Samples(self.recordings, self.members.take(np.arange(len(self))[which]))

    def apart(self) -> "Samples":
        """The same items in recordings that hold no others, so that views cost only their share."""
        own = pl.col("sample").is_in(self.members.values)
        with uses.watched():  # a kind of data is used only if it is read from the new recordings
            tables = dict(self.recordings.tables)
        kept = {name: t.filter(own) if "sample" in t else t for name, t in tables.items()}
        return Samples(self.recordings.having(kept), self.members)

    def pooled(self, group: Ints, groups: int) -> "Samples":
        """One item per group, from the ascending `group` of each item, of shape (items,)."""
        members = Rows.by(self.members.values, np.repeat(group, self.members.sizes), groups)
        return Samples(self.recordings, members)

    def rows(self, view: str | View) -> Rows:
        """Each item's rows (clicks, keystrokes, pages), joined over the samples that it pools."""
        rows = cast(Rows, self.recordings.view(view)).take(self.members.values)
        return Rows(rows.values, rows.offsets[self.members.offsets])

    def measurements(self, view: str | View) -> Rows:
        """As `rows`, for a view that the user chose: each row must be a vector of floats."""
        rows = self.recordings.view(view)
        if not (isinstance(rows, Rows) and rows.values.ndim == 2 and rows.values.dtype.kind == "f"):
            raise NotApplicable(f"the view {view} does not give rows of measurements")
        return self.rows(view)

    def vectors(self, view: str | View, columns: Sequence[str] | None = None) -> Floats:
        """Each item's vector, averaged over the samples that it pools.

        Args:
            view: A spec such as "mouse", or a View, that gives Vectors.
            columns: The names to keep, in this order. One that the view lacks is all NaN.

        Returns:
            An array of shape (items, columns), NaN where undefined.
        """
        vectors = self.recordings.view(view)
        if not isinstance(vectors, Vectors):
            raise NotApplicable(f"the view {view} does not give one vector per sample")
        values: Floats = vectors.values[self.members.values]
        if columns is not None and tuple(columns) != vectors.names:
            position = {name: index for index, name in enumerate(vectors.names)}
            padded = np.column_stack([values, np.full(len(values), np.nan)])
            values = padded[:, [position.get(name, -1) for name in columns]]
        if (self.members.sizes == 1).all():
            return values
        starts, known = self.members.offsets[:-1], ~np.isnan(values)
        filled = self.members.sizes > 0
        means = np.full((len(self), values.shape[1]), np.nan)
        with np.errstate(invalid="ignore"):
            sums = np.add.reduceat(np.where(known, values, 0), starts[filled])
            means[filled] = sums / np.add.reduceat(known, starts[filled], dtype=float)
        return means


def or_missing(compute: Callable[..., Floats], probes: Samples, columns: Sized) -> Floats:
    """compute(probes, columns), or NaN throughout if the probes lack the modality that it reads.

    New recordings may lack a whole table. Views and models then just raise NotApplicable, and
    whoever joins several of them, or must answer a user, asks through this.
    """
    try:
        return np.asarray(compute(probes, columns), float)
    except NotApplicable:
        return np.full((len(probes), len(columns)), np.nan)


@dataclass(frozen=True, eq=False)
class Graded:
    """Trials with known truth to learn from: probe i claims profile claims[i]."""

    probes: Samples
    claims: Ints
    grades: Ints
    levels: int


@dataclass(frozen=True, eq=False)
class Enrolment:
    """What an algorithm learns from: n samples, sorted by profile and then by time.

    Attributes:
        samples: The n samples.
        users: Shape (n,): each one's profile, from 0 to `profiles - 1`.
        sessions: Shape (n,): each one's session, counted in time order for each person.
        profiles: The number of people. A claim is the number of one.
        background: Other people, who are neither enrolled nor tested, if there are any. Their
            recordings hold the enrolled people's samples too, under the same numbers.
        graded: Trials whose truth may be learnt from, if the protocol has them.
        seed: That of the run, from which each fit gets its generator.
        whole: If this fit only sets a verifier's thresholds, the enrolment of the model that will
            decide. Choose the kind of model on that, so that both are of one kind.
    """

    samples: Samples
    users: Ints
    sessions: Ints
    profiles: int
    background: "Enrolment | None" = None
    graded: Graded | None = None
    seed: int = 0
    whole: "Enrolment | None" = None

    def fit(self, algorithm: Algorithm) -> Model:
        """The algorithm's model of this enrolment, fitted once for all who ask for it."""
        return self.fitted(algorithm).model

    def fitted(self, algorithm: Algorithm) -> Fit:
        """As `fit`, with what is known of the fitting."""
        key, start = (algorithm, self.identity), clock.now()
        fit = self.samples.recordings.fits.get(key, lambda: Fit.of(algorithm, self))
        return fit.counted(clock.now() - start)

    def update(self, model: Model, changed: Ints) -> Model:
        """A model of this enrolment, from the `model` of an earlier state of it.

        The profiles `changed`, which ascend, have further samples or are new, and new ones are
        numbered last. The model's `updated(enrolment, changed)` computes their part, and keeps
        what it learnt of the population. Raises NotApplicable if it cannot, as a model must that
        numbers background people after FILLED_UP_TO enrolled ones or more.
        """
        was_filled = self.background and self.profiles - len(changed) < FILLED_UP_TO
        if was_filled or self.graded or not hasattr(model, "updated"):
            raise NotApplicable("takes no further profiles")
        return cast(Model, model.updated(self, changed))

    def take(self, which: Ints | Bools) -> "Enrolment":
        """The same profiles with fewer samples."""
        kept = self.samples.take(which)
        return replace(self, samples=kept, users=self.users[which], sessions=self.sessions[which])

    def only(self, profiles: Ints) -> "Enrolment":
        """The given profiles, which ascend, numbered from 0 and without graded trials."""
        kept = self.take(np.isin(self.users, profiles))
        users = np.searchsorted(profiles, kept.users)
        return replace(kept, users=users, profiles=len(profiles), graded=None)

    def for_table(self, name: str) -> "Enrolment":
        """Without its background, if that has none of this kind of data."""
        if not (others := self.background):
            return self
        recorded = others.samples.recordings.table(name)["sample"]
        has_some = recorded.is_in(others.samples.members.values).any()
        return self if has_some else replace(self, background=None)

    def filled(self, most: int | None = None) -> "Enrolment":
        """With background people as further profiles, up to `most` profiles in all."""
        others = self.background
        if others is None or (most is not None and most <= self.profiles):
            return self
        if most is not None:
            others = others.only(evenly(others.profiles, most - self.profiles))
        return replace(
            self,
            samples=replace(others.samples, members=self.samples.members + others.samples.members),
            users=np.concatenate([self.users, others.users + self.profiles]),
            sessions=np.concatenate([self.sessions, others.sessions]),
            profiles=self.profiles + others.profiles,
        )

    def hold_out(
        self, share: float = HELD_OUT_SHARE, whole_sessions: bool = True
    ) -> "tuple[Enrolment, Enrolment]":
        """The earlier samples to fit on, and the latest ones to score out of sample."""
        split = hold_out(self.users, self.sessions if whole_sessions else None, share=share)
        return self.take(split.enrol), self.take(split.genuine)

    @cached_property
    def identity(self) -> tuple[object, ...]:
        """Equal for enrolments that give the same fit."""
        arrays = [self.samples.members.values, self.samples.members.offsets, self.users]
        if self.graded:
            arrays += [self.graded.probes.members.values, self.graded.claims, self.graded.grades]
        digests = [hashlib.sha256(array.astype(np.int64).data).digest() for array in arrays]
        others = (each and each.identity for each in (self.background, self.whole))
        return (*digests, self.profiles, self.seed, *others)
