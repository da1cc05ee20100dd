"""Whether a recording holds as much evidence as those that the threshold was set on."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl

from samehand.core.arrays import Bools, Floats, Ints, Rng
from samehand.core.corpus import Recordings
from samehand.core.samples import Enrolment, Samples
from samehand.errors import NotApplicable
from samehand.plugins.interfaces import Algorithm, Model

# The share of a usual enrolment sample's events, or of its features, that is enough.
ENOUGH_EVENTS, ENOUGH_FEATURES = 0.5, 0.9
EVENTFUL = 5  # a kind with fewer events in a usual sample is no evidence on its own


def least_evidence(recordings: Recordings) -> dict[str, float]:
    """For each kind of data that counts, how much of it a sample needs."""
    kinds = [name for name, table in recordings.tables.items() if "sample" in table]
    amounts = {name: _amounts(recordings, name) for name in kinds}
    usual = {name: float(np.median(n[n > 0])) for name, n in amounts.items() if n.any()}
    counting = {name: n for name, n in usual.items() if n >= EVENTFUL or name == "features"}
    share = {name: ENOUGH_FEATURES if name == "features" else ENOUGH_EVENTS for name in usual}
    return {name: n * share[name] for name, n in (counting or usual).items()}


def lacking(probes: Samples, least: Mapping[str, float], pooled: int) -> dict[str, Bools]:
    """For each kind, the probes that have too little of it."""
    members = probes.members
    totals = {name: _amounts(probes.recordings, name)[members.values] for name in least}
    return {
        name: np.add.reduceat(total, members.offsets[:-1]) < least[name] * pooled
        for name, total in totals.items()
    }


def without(probes: Samples, dropped: Mapping[str, Bools]) -> Samples:
    """The probes, with each kind of data taken from those that are marked."""
    tables = dict(probes.recordings.tables)
    for name in set(dropped) & set(tables):
        samples = probes.take(dropped[name]).members.values
        tables[name] = tables[name].filter(~pl.col("sample").is_in(samples))
    kept = {name: table for name, table in tables.items() if table.height}
    return Samples(Recordings(kept, probes.recordings.size), probes.members)


def ask(model: Model, probes: Samples, claims: Ints) -> Floats:
    try:
        return np.asarray(model.score(probes, claims), float)
    except NotApplicable:  # the recording has nothing of the kind that the system reads
        return np.full((len(probes), len(claims)), np.nan)


@dataclass(frozen=True)
class Deprived(Algorithm):
    """Another algorithm's model, shown probes that lack some kinds of data."""

    algorithm: Algorithm
    kinds: tuple[str, ...]

    def fit(self, enrolment: Enrolment, rng: Rng) -> Model:
        whole = enrolment.samples.recordings
        tables = {name: table for name, table in whole.tables.items() if name not in self.kinds}
        rest = whole.views.get(self.kinds, lambda: Recordings(tables, whole.size))
        return _DeprivedModel(enrolment.fit(self.algorithm), rest)


@dataclass(frozen=True, eq=False)
class _DeprivedModel:
    model: Model
    recordings: Recordings

    def score(self, probes: Samples, claims: Ints) -> Floats:
        return ask(self.model, Samples(self.recordings, probes.members), claims)


def _amounts(recordings: Recordings, kind: str) -> Floats | Ints:
    if kind not in recordings.tables:
        return np.zeros(recordings.size)
    table = recordings.tables[kind]
    known = np.isfinite(table.drop("sample").to_numpy()).sum(1) if kind == "features" else None
    return np.bincount(table["sample"].to_numpy(), known, recordings.size)
