"""A corpus: who made each sample, kept apart from what was recorded in it."""

import hashlib
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from samehand.core.arrays import Bools, Ints, Rows
from samehand.core.frames import blank
from samehand.core.modality import Modality
from samehand.core.outcome import Outcome
from samehand.core.trials import Trials
from samehand.errors import InputError, NotApplicable, unknown
from samehand.io.values import natural

NOBODY = -1
UNUSABLE = "Unusable"  # in the samples read for a decision: why one cannot be judged
SAMPLE_LABELS = ("user", "session", "sample")
# The names of metadata columns that say what a sample was recorded on.
DEVICE = re.compile(r"(?i)(device|phone|tablet|handset|model)[ _.-]?(id|model|name|type)?")
TRIAL_COLUMNS = pl.Schema({"probe": pl.UInt32, "claim": pl.String, "grade": pl.Int8})


class ColumnUse(NamedTuple):
    table: str
    column: str  # its header in the input
    use: str  # our name for it, "feature", "metadata", "unused" or the like


@dataclass(frozen=True, eq=False)
class Recordings:
    """The tables of `size` samples, with no word of who made them: all that an algorithm sees."""

    tables: Mapping[str, pl.DataFrame]
    size: int

    def table(self, name: str) -> pl.DataFrame:
        """One Modality's table, whose `sample` counts from 0. Raises NotApplicable without it."""
        if name not in self.tables:
            raise NotApplicable(f"the data has no {name} table")
        return self.tables[name]

    def followed_by(self, others: "Recordings") -> dict[str, pl.DataFrame]:
        """Its tables, each with the rows of the others' like table, whose samples come after.

        Its own channels are null where the others lack them, and theirs are left out.
        """
        tables, after = dict(self.tables), pl.col("sample") + self.size
        for name in tables.keys() & others.tables.keys():
            both = [tables[name], others.tables[name].with_columns(after)]
            tables[name] = pl.concat(both, how="diagonal")[tables[name].columns]
        return tables


@dataclass(frozen=True, eq=False)
class Corpus:
    """Samples, their recordings, and any trials that come with them.

    Attributes:
        samples: One row each, and each person's in time order: the text columns `user` (null if
            the maker is not named) and `session`, optionally its own label as `sample`, and any
            metadata. Columns `claim` and `grade` are shorthand for one trial a sample.
        tables: One for each Modality, whose `sample` is a row of `samples`.
        synthetic: Whether it is generated, which every result then says.
        levels: The number of grades.
        notes: What was corrected or dropped.
        trials: One row each: `probe` (a row of `samples`), `claim` (a person's name), `grade` (0
            for an impostor up to `levels - 1` for the genuine user), and any metadata. A probe may
            meet any number of claims, and never enrols.
        modalities: Those of its tables that are not in the registry.
        columns: If it is read from a user's tables, what became of each of their columns.
        digested: The columns of `samples` that its fingerprint covers; by default all.
        background: Other people, whom every fit may learn from. They are no part of its samples,
            people or fingerprint.
        erased: People who were erased from the study that it was read from.
    """

    samples: pl.DataFrame
    tables: Mapping[str, pl.DataFrame]
    synthetic: bool = False
    levels: int = 2
    notes: tuple[str, ...] = ()
    trials: pl.DataFrame = field(default_factory=TRIAL_COLUMNS.to_frame)
    modalities: tuple[Modality, ...] = ()
    columns: tuple[ColumnUse, ...] = ()
    digested: tuple[str, ...] = ()
    background: "Corpus | None" = None
    erased: frozenset[str] = frozenset()

    def __post_init__(self) -> None:
        object.__setattr__(self, "digested", self.digested or tuple(self.samples.columns))
        if "claim" in self.samples:
            own = [name for name in self.samples.columns if name in TRIAL_COLUMNS]
            trials = self.samples.select(own).with_row_index("probe").drop_nulls("claim")
            object.__setattr__(self, "trials", trials)
            object.__setattr__(self, "samples", self.samples.drop(own))

    @cached_property
    def recordings(self) -> Recordings:
        return Recordings({n: t for n, t in self.tables.items() if t.height}, self.samples.height)

    @cached_property
    def ids(self) -> pl.Series:
        """Each sample's `user/session/sample`: unique, and the same whatever else is in the data.

        A sample with no label of its own is numbered within its session, from 1. One by an unnamed
        maker goes by its claim, as `ada#claimed/session/sample`, if it has just one.
        """
        parts = pl.col(*SAMPLE_LABELS, "claim").cast(pl.String)
        escaped = parts.str.replace_many(["%", "/", "#"], ["%25", "%2F", "%23"])
        labels = self._labelled().with_columns(claim=self._accounts()).select(escaped)
        labels = labels.with_columns(user=pl.coalesce("user", pl.col("claim") + "#claimed"))
        ids = labels.select(id=pl.concat_str(pl.col(SAMPLE_LABELS).fill_null(""), separator="/"))
        turn = pl.int_range(1, pl.len() + 1).over("id")
        return ids.select(pl.when(turn == 1).then("id").otherwise(pl.format("{}#{}", "id", turn)))[
            "id"
        ]

    @cached_property
    def people(self) -> pl.Series:
        """Everyone's name, in natural order: user2 comes before user10."""
        names = self.samples["user"].drop_nulls().unique().to_frame()
        return names.sort(natural("user"), "user")["user"]

    @cached_property
    def users(self) -> Ints:
        """Each sample's maker, as a position in `people`, or NOBODY."""
        return self.positions(self.samples["user"])

    @cached_property
    def sessions(self) -> Ints:
        """Each sample's session, counted from 0 for each person in time order."""
        start = pl.col("index").min().over("user", "session")
        numbered = self.samples.select("user", "session").with_row_index().with_columns(start)
        order = numbered.select(pl.col("index").rank("dense").over("user"))
        return order.to_series().to_numpy().astype(np.int64) - 1

    @cached_property
    def is_probe(self) -> Bools:
        """Marks the samples that `trials` lists."""
        return np.bincount(self.trials["probe"].to_numpy(), minlength=self.samples.height) > 0

    @cached_property
    def listed(self) -> Trials:
        """Those of `trials` that claim one of the `people`."""
        claims = self.positions(self.trials["claim"])
        probes = self.trials["probe"].to_numpy().astype(np.int64)
        return Trials.of(probes[claims != NOBODY], claims[claims != NOBODY])

    @cached_property
    def lists_genuine(self) -> bool:
        """If not, any listed trials are impostors to be tried beside a protocol's own."""
        return bool((self.trials["grade"] > 0).any())

    @cached_property
    def by_person(self) -> Rows:
        """Each person's own samples in time order, without the probes of listed trials."""
        own = np.flatnonzero((self.users != NOBODY) & ~self.is_probe)
        own = own[np.lexsort((self.sessions[own], self.users[own]))]
        return Rows.by(own, self.users[own], len(self.people))

    @cached_property
    def fingerprint(self) -> str:
        """A digest of people, sessions, trials and recordings that is the same on every machine.

        Baselines hold it, so how it is computed must not change.
        """
        labels, names = self.samples, [*self.digested]
        if self.trials.height or "claim" in names:
            claimed = self.claimed()
            labels = labels[claimed["probe"]].with_columns(claimed.drop("probe"))
            names += claimed.columns[1:]
        labels = labels.select(name for name in dict.fromkeys(names) if name in labels)
        digest = hashlib.sha256(repr(self.levels).encode())
        tables = [("samples", labels), *sorted(self.recordings.tables.items())]
        for name, table in tables:
            for column in table:
                digest.update(f"{name}.{column.name}".encode())
                if column.dtype == pl.String:
                    digest.update(column.fill_null("\1").str.join("\0").item().encode())
                elif (values := column.to_physical().to_numpy()).dtype == object:
                    digest.update(repr(column.to_list()).encode())
                else:
                    digest.update(np.ascontiguousarray(values).data)
        return digest.hexdigest()[:16]

    def annotated(self, **fields: Any) -> "Corpus":
        """With other values of fields that are no part of the fingerprint, which stays."""
        found = replace(self, **fields)
        if "fingerprint" in vars(self):
            vars(found)["fingerprint"] = self.fingerprint
        return found

    def claimed(self) -> pl.DataFrame:
        """A row for each trial and for each other sample: probe, user, session, claim and grade."""
        labels = self.samples["user", "session"].with_row_index("probe")
        trials = self.trials[[name for name in self.trials.columns if name in TRIAL_COLUMNS]]
        if trials.is_empty():  # a join would add a tenth to the time of one decision
            return labels.hstack(
                [blank(c.name, c.dtype, len(labels)) for c in trials if c.name != "probe"]
            )
        return labels.join(trials, "probe", "left", maintain_order="left_right")

    def take(self, samples: Ints) -> "Corpus":
        """Only these samples, which ascend. They keep their ids, recordings and trials."""
        position = np.full(self.samples.height, -1)
        position[samples] = np.arange(len(samples))

        def kept(table: pl.DataFrame, column: str) -> pl.DataFrame:
            if column not in table:
                return table
            renumbered = table.with_columns(pl.Series(column, position[table[column].to_numpy()]))
            return renumbered.filter(pl.col(column) >= 0).cast({column: pl.UInt32})

        tables = {name: kept(table, "sample") for name, table in self.tables.items()}
        trials = kept(self.trials, "probe")
        return replace(self, samples=self._labelled()[samples], tables=tables, trials=trials)

    def grades(self, samples: Ints, claims: Ints) -> Ints:
        """The truth of trials: the listed grade, or else whether the maker is the one claimed."""
        grades: Ints = (self.users[samples] == claims).astype(np.int8) * np.int8(self.levels - 1)
        if self.trials.height and len(asked := np.flatnonzero(self.is_probe[samples])):
            keys, listed = self._grades
            wanted = samples[asked].astype(np.int64) << 32 | claims[asked].astype(np.uint32)
            at = np.searchsorted(keys, wanted).clip(max=len(keys) - 1)
            grades[asked] = np.where(keys[at] == wanted, listed[at], grades[asked])
        return grades

    def metadata_named(self, name: str, further: Sequence[str] = ()) -> str:
        """The column of `samples`, or else of `further`, that a user means in any letter case."""
        known = [*self.samples.columns, *further]
        if alike := [column for column in known if column.casefold() == name.casefold()]:
            return name if name in alike else alike[0]
        if name.lower() in self.tables.get("features", ()):
            raise InputError(f"'{name}' is read as a feature. Add --column metadata={name}")
        raise unknown("metadata column", name, known)

    def describing(self, outcome: Outcome) -> Outcome:
        """The outcome of trials on this corpus, with the metadata by which they can be grouped."""
        listed = self.trials.with_columns(claim=self.positions(self.trials["claim"])).drop("grade")
        return replace(outcome, samples=self.samples, listed=listed if listed.width > 2 else None)

    def positions(self, names: pl.Series) -> Ints:
        """Each name's position in `people`, or NOBODY."""
        known = names.cast(pl.String).cast(pl.Enum(self.people), strict=False)
        return known.to_physical().cast(pl.Int32).fill_null(NOBODY).to_numpy()

    @cached_property
    def _grades(self) -> tuple[Ints, Ints]:
        """Sorted keys that pack each listed trial's probe and claim, and the grade of each."""
        probes, claims = self.trials["probe"].to_numpy(), self.positions(self.trials["claim"])
        keys = probes.astype(np.int64) << 32 | claims.astype(np.uint32)
        order = np.argsort(keys)
        return keys[order], self.trials["grade"].to_numpy()[order]

    def _labelled(self) -> pl.DataFrame:
        if "sample" in self.samples:
            return self.samples
        turn = pl.int_range(1, pl.len() + 1).over("user", "session", "claim")
        claimed = self.samples.with_columns(claim=self._accounts())
        return claimed.with_columns(sample=turn).drop("claim")

    def _accounts(self) -> pl.Series:
        """For each sample by an unnamed maker, its claim if it has just one."""
        sole = self.trials.filter(pl.col("probe").is_unique())
        sole = sole.filter(self.samples["user"].is_null().gather(sole["probe"]))
        nobody = blank("claim", pl.String, self.samples.height)
        return nobody.scatter(sole["probe"], sole["claim"].cast(pl.String))
