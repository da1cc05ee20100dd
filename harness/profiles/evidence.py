"""Whether a recording holds as much evidence as those that the threshold was set on."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from samehand.core.arrays import Bools, Floats, Ints, Rng
from samehand.plugins import uses
from samehand.plugins.interfaces import Algorithm, Model
from samehand.plugins.samples import Enrolment, Samples, or_missing
from samehand.plugins.workspace import Memo, Workspace

RARE = 0.01  # the share of enrolment samples that are unusually short; set by hand
PARTS_KEPT = 64  # blocks of scores, each of one model


def least_evidence(recordings: Workspace) -> dict[str, float]:
    """For each kind of data that counts, how much of it a sample needs.

    The bar drops to what is common in the enrolment, as the thresholds were set on such samples.
    """
    kinds = [name for name, table in recordings.tables.items() if "sample" in table]
    amounts = {name: _amounts(recordings, name) for name in kinds}
    present = {name: n[n > 0] for name, n in amounts.items() if n.any()}
    usual = {name: float(np.median(n)) for name, n in present.items()}
    counting = {name: n for name, n in usual.items() if n >= recordings.modality(name).fewest}
    least = {}
    for name, n in (counting or usual).items():
        share, short = recordings.modality(name).enough, np.quantile(present[name], RARE)
        least[name] = float(np.clip(short, n * share**2, n * share))
    return least


def listing(kinds: Iterable[str]) -> str:
    return ", ".join(sorted(kinds))


@dataclass(frozen=True, eq=False)
class Weighed:
    """Probes, with how much of each kind of data they hold."""

    probes: Samples
    trimmed: Workspace | None  # without the scraps of kinds that a probe has too little of
    partial: Bools  # too little of some kind
    empty: Bools  # too little of every kind
    thin: dict[str, Bools]  # too little of each kind

    @classmethod
    def of(cls, probes: Samples, least: Mapping[str, float], pooled: int) -> "Weighed":
        whole, members = probes.recordings, probes.members
        tables, thin, trimmed = dict(whole.tables), [], False
        for kind, amount in least.items():
            total = np.add.reduceat(_amounts(whole, kind)[members.values], members.offsets[:-1])
            thin.append(total < amount * pooled)
            if len(scraps := probes.take(thin[-1] & (total > 0)).members.values):
                tables[kind], trimmed = tables[kind].filter(~pl.col("sample").is_in(scraps)), True
        rest = whole.having(tables)
        partial, empty = np.any(thin, axis=0), np.all(thin, axis=0)
        by_kind = dict(zip(least, thin, strict=True))
        return cls(probes, rest if trimmed else None, partial, empty, by_kind)

    def thin_kinds(self) -> NDArray[np.object_]:
        """For each probe, the kinds that it has too little of, as `listing` words them."""
        words = np.full(len(self.probes), "", object)
        for at in np.flatnonzero(self.partial):
            words[at] = listing(kind for kind, thin in self.thin.items() if thin[at])
        return words

    def margins(self, by_kinds: Mapping[str, float]) -> Floats:
        """What each probe must score above the threshold of a whole recording."""
        return np.array([by_kinds.get(kinds, 0.0) for kinds in self.thin_kinds()])

    def scores(self, model: Model, which: Ints, claims: Ints) -> tuple[Floats, Floats]:
        """The model's scores, and those to decide on: no higher than without the scraps."""
        probes = self.probes.take(which)
        sure = scores = or_missing(model.score, probes, claims)
        if self.trimmed and (self.partial & ~self.empty)[which].any():
            sure = np.minimum(
                scores, or_missing(model.score, Samples(self.trimmed, probes.members), claims)
            )
        return scores, np.where(self.empty[which, None], np.nan, sure)


@dataclass(frozen=True)
class Deprived(Algorithm):
    """Another algorithm's model, shown probes that lack some kinds of data."""

    algorithm: Algorithm
    kinds: tuple[str, ...]

    def fit(self, enrolment: Enrolment, rng: Rng) -> Model:
        whole = enrolment.samples.recordings
        tables = {name: table for name, table in whole.tables.items() if name not in self.kinds}
        rest = whole.views.get(self.kinds, lambda: whole.having(tables)) if self.kinds else whole
        model = enrolment.fit(self.algorithm)
        if hasattr(model, "wrapping"):
            model = model.wrapping(lambda part: _Part(part, whole, self.kinds))
        return _DeprivedModel(model, rest)


@dataclass(frozen=True, eq=False)
class _DeprivedModel:
    model: Model
    recordings: Workspace

    def score(self, probes: Samples, claims: Ints) -> Floats:
        return or_missing(self.model.score, Samples(self.recordings, probes.members), claims)


@dataclass(frozen=True, eq=False)
class _Part:
    """One model of a sum. It scores trials once, whichever kinds that it never reads they lack."""

    model: Model
    whole: Workspace
    lost: tuple[str, ...]

    def score(self, probes: Samples, claims: Ints) -> Floats:
        def on_whole() -> tuple[Floats, set[str], Model]:
            with uses.watched() as read:
                scores = or_missing(self.model.score, Samples(self.whole, probes.members), claims)
            return scores, read, self.model  # so that no other model gets its id

        members = probes.members
        trials = (each.tobytes() for each in (members.values, members.offsets, claims))
        known = self.whole.views.get(_Part, lambda: Memo(PARTS_KEPT))
        scores, read, _ = known.get((id(self.model), *trials), on_whole)
        return scores if read.isdisjoint(self.lost) else self.model.score(probes, claims)


def _amounts(recordings: Workspace, kind: str) -> Floats | Ints:
    if kind not in recordings.tables:
        return np.zeros(recordings.size)
    return recordings.modality(kind).amounts(recordings.tables[kind], recordings.size)
