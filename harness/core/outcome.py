"""What the loop keeps of a system's trials. Every metric and figure is computed from this."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from samehand.core.arrays import Bools, Floats, Ints
from samehand.errors import NotApplicable

if TYPE_CHECKING:
    import polars as pl

UNDECIDED = -1
_SCATTER = 2654435761  # Knuth's multiplicative hash, whose lowest bits are then dropped
PER_TRIAL = ("score", "claim", "owner", "probe", "grade", "level")
_PER_RANK = ("ranked_owner", "ranked_probe", "better", "tied", "rivals", "mistaken_for")
_PER_FORGERY = ("forged_by", "forged_claim", "forged_enrolment", "forged_accepted")


def _empty(dtype: type) -> Any:
    return field(default_factory=lambda: np.empty(0, dtype))


def _rows_by_value(values: "pl.Series") -> dict[Any, Ints]:
    parts = values.to_frame("value").with_row_index().partition_by("value", as_dict=True)
    return {value: part["index"].to_numpy() for (value,), part in parts.items()}


@dataclass(frozen=True, eq=False)
class Outcome:
    """People are positions in Corpus.people, or -1 where they are not named."""

    # Exact numbers of trials by [claimed person, true grade, decided level]. All zero when there
    # was no threshold. With two levels, 0 is impostor or rejected and 1 is genuine or accepted.
    counts: Ints

    # One entry per kept trial: all of them, or past a limit one in `thinning` of the impostors'.
    score: Floats = _empty(np.float64)  # NaN abstains
    claim: Ints = _empty(np.int32)
    owner: Ints = _empty(np.int32)  # who made the probe
    probe: Ints = _empty(np.int32)  # the probe's last sample
    grade: Ints = _empty(np.int8)
    level: Ints = _empty(np.int8)  # the number of thresholds reached, or UNDECIDED

    # One entry per ranked probe. An abstention on the true profile has better = rivals + 1.
    ranked_owner: Ints = _empty(np.int32)
    ranked_probe: Ints = _empty(np.int32)
    better: Ints = _empty(np.int32)
    tied: Ints = _empty(np.int32)
    rivals: Ints = _empty(np.int32)
    mistaken_for: Ints = _empty(np.int32)  # the best rival if it is better, else -1; optional

    # One entry per forged probe. No other figure counts these.
    forged_by: NDArray[np.str_] = _empty(np.str_)  # the attack's name
    forged_claim: Ints = _empty(np.int32)
    forged_enrolment: Ints = _empty(np.int32)  # the samples in the victim's profile
    forged_accepted: Bools = _empty(np.bool_)
    forged_notes: NDArray[np.str_] = _empty(np.str_)  # on the probes that are missing from these

    chosen: NDArray[np.str_] = _empty(np.str_)  # in two lines each: a fold, and its Fit.chosen
    thresholds: Floats = _empty(np.float64)  # those of each fold in turn
    tags: dict[str, Floats] = field(default_factory=dict)  # the protocol's, per kept trial
    trials: int = 0
    abstained: int = 0
    seconds: float = 0.0
    thinning: int = 1
    seed_noise: float = 0.0  # of its noisiest fit, as Algorithm.seed_noise
    checked: bool = (
        False  # whether a score of -inf is a failed check, rather than a likelihood ratio
    )

    # Kinds of data, with repeats: those that the system read, and those that it was offered.
    uses: NDArray[np.str_] = _empty(np.str_)
    offered: NDArray[np.str_] = _empty(np.str_)

    # Metadata, for `by`: Corpus.samples, and Corpus.trials with each claim as a position.
    samples: "pl.DataFrame | None" = None
    listed: "pl.DataFrame | None" = None

    @property
    def people(self) -> int:
        return int(self.counts.shape[0])

    @property
    def levels(self) -> int:
        return int(self.counts.shape[1])

    @cached_property
    def genuine(self) -> Bools:
        """Trials graded above the middle. A middle grade is neither genuine nor impostor."""
        return 2 * self.grade > self.levels - 1

    @cached_property
    def impostor(self) -> Bools:
        return 2 * self.grade < self.levels - 1

    @cached_property
    def accepted(self) -> Bools:
        return self.level >= self.levels // 2

    def by(self, column: str) -> "dict[Any, Outcome]":
        """An outcome for each value of a metadata column of the samples or of the listed trials.

        A trial has the value of its probe's last sample, or None. Ranks follow samples' columns.
        """
        trials, ranks = map(_rows_by_value, self.metadata(column))
        none, found = np.empty(0, int), sorted({*trials, *ranks}, key=lambda v: (v is None, v))
        return {
            value: self.select(trials.get(value, none), ranks.get(value, none)) for value in found
        }

    def metadata(self, column: str) -> "tuple[pl.Series, pl.Series]":
        """The values by which `by` groups: for each kept trial, and for each ranked probe."""
        if self.listed is not None and column in self.listed:
            import polars as pl  # slow, and naming a metric should not wait for it

            tried = pl.DataFrame({"probe": self.probe.astype(np.uint32), "claim": self.claim})
            values = tried.join(self.listed, ["probe", "claim"], "left", maintain_order="left")
            ranked = values[:0]
        elif self.samples is not None and column in self.samples:
            values, ranked = (self.samples[[column]][p] for p in (self.probe, self.ranked_probe))
        else:
            raise NotApplicable(f"the data has no metadata column '{column}'")
        return values[column], ranked[column]

    def select(
        self,
        trials: Bools | Ints,
        ranked: Bools | Ints | None = None,
        forged: Bools | Ints | None = None,
    ) -> "Outcome":
        """Only these kept trials, and these ranked and forged probes or else none."""
        kept = {name: getattr(self, name)[trials] for name in PER_TRIAL}
        kept |= {n: getattr(self, n)[slice(0) if forged is None else forged] for n in _PER_FORGERY}
        probes = np.empty(0, int) if ranked is None else ranked
        kept |= {
            name: getattr(self, name)[probes] for name in _PER_RANK if len(getattr(self, name))
        }
        cells = (kept["claim"] * self.levels + kept["grade"]) * self.levels + kept["level"]
        counts = np.bincount(cells[kept["level"] != UNDECIDED], minlength=self.counts.size)
        counts = counts.reshape(self.counts.shape)
        counts[:, : self.levels // 2] *= self.thinning
        tags = {name: tag[trials] for name, tag in self.tags.items()}
        sizes: dict[str, Any] = {
            "trials": len(kept["score"]),
            "abstained": int(np.isnan(kept["score"]).sum()),
        }
        return replace(self, **kept | sizes, counts=counts, tags=tags)

    def thinned(self, thinning: int, levels: int) -> "Outcome":
        """Keeps one in `thinning` of the impostor trials, spread evenly over people."""
        if thinning == 1:
            return self
        chosen = (self.probe.astype(np.int64) * _SCATTER // 1024 + self.claim) % thinning == 0
        keep = chosen | (2 * self.grade >= levels - 1)
        kept = {name: getattr(self, name)[keep] for name in PER_TRIAL}
        tags = {name: tag[keep] for name, tag in self.tags.items()}
        return replace(self, **kept, tags=tags, thinning=thinning)

    @classmethod
    def join(cls, parts: Sequence["Outcome"]) -> "Outcome":
        """The trials of several blocks or folds as one outcome."""
        joined: dict[str, Any] = {}
        for name in (entry.name for entry in fields(cls)):
            values = [getattr(part, name) for part in parts]
            if name == "tags":
                tagged = [tags for tags in values if tags]
                names = tagged[0] if tagged else ()
                joined[name] = {tag: np.concatenate([t[tag] for t in tagged]) for tag in names}
            elif name in ("samples", "listed"):
                joined[name] = values[0]
            elif name in ("thinning", "seed_noise", "checked"):
                joined[name] = max(values)
            elif name == "counts" or np.isscalar(values[0]):
                joined[name] = sum(values)
            else:
                joined[name] = np.concatenate(values)
        return cls(**joined)
