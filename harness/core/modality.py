"""A kind of recording, such as keystrokes or pointer events."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np
import polars as pl

from samehand.core.arrays import Floats, Ints
from samehand.core.digests import digested
from samehand.core.frames import with_changed
from samehand.core.plugin import Plugin

FOLLOWS = pl.col("sample") == pl.col("sample").shift()  # a row of the same sample as the last
TEXTS = pl.String, pl.Categorical


class Pace(NamedTuple):
    """The median step, in ms, that a person can produce with any recorder."""

    step: str  # what it is called in messages
    least: float
    most: float
    coarse: float = float("inf")  # a timer that ticks this seldom is warned of


@dataclass(frozen=True)
class Modality(Plugin):
    """Says what a table holds, how it is cleaned, and which model suits it.

    The table has `sample`, a row of Corpus.samples, and then `columns`. It is sorted by sample and
    time. Only `table` and `columns` must be given.

    Attributes:
        table: Its name in `recordings.table(name)`, and a word for it in file names.
        columns: Polars types by lower-case name. None leaves a type as it was read.
        channels: Further columns of numbers, each present only if some device recorded it, and
            null where one did not. They are read as Float32.
        other_names: For a column, further headers that mean it, parted by spaces.
        times: The columns that hold milliseconds; the first orders the rows. With none, a sample
            has one row.
        systems: Specs or Algorithms that give natural-log likelihood ratios. `recommended` uses
            the first that applies.
        wide: Whether its columns are numbers under any names, each a kind of data of its own.
        rows: What its rows are called, if not as the table.
        window: Seconds in a sample, where the data names none.
        enough: The share of a usual enrolment sample's amount that a decision needs. Where
            shorter samples are common in the enrolment, it needs less, down to this share of that.
        fewest: With a smaller usual amount, it is no evidence on its own.
        pace: If given, times in another unit are refused.
        clock: If given, `data info` shows its timer's resolution under this name.
        polled: Whether the device sets the steps, which then tell machines apart.
        file: What `data generate` calls it, if not as the table.
    """

    kind = "modality"
    table: ClassVar[str] = ""
    columns: ClassVar[Mapping[str, Any]] = {}
    channels: ClassVar[tuple[str, ...]] = ()
    other_names: ClassVar[Mapping[str, str]] = {}
    times: ClassVar[tuple[str, ...]] = ("time",)
    systems: ClassVar[tuple[Any, ...]] = ()
    wide: ClassVar[bool] = False
    rows: ClassVar[str] = ""
    window: ClassVar[float] = 30
    enough: ClassVar[float] = 0.5
    fewest: ClassVar[float] = 5
    pace: ClassVar[Pace | None] = None
    clock: ClassVar[str] = ""
    polled: ClassVar[bool] = False
    file: ClassVar[str] = ""

    @classmethod
    def schema(cls) -> pl.Schema:
        typed = {name: dtype for name, dtype in cls.columns.items() if dtype is not None}
        return pl.Schema({"sample": pl.UInt32, **typed})

    @classmethod
    def recorded(cls, table: pl.DataFrame) -> list[str]:
        """Those of its channels that the table has."""
        return [name for name in cls.channels if name in table]

    def clean(self, table: pl.DataFrame, counts: Counter[str]) -> pl.DataFrame:
        """Mends sorted, distinct rows, and adds to `counts` how many each rule changed."""
        return table

    def count(self, table: pl.DataFrame) -> int | None:
        """How many `rows` `data info` reports; None for no line."""
        return table.height

    def amounts(self, table: pl.DataFrame, samples: int) -> Floats | Ints:
        """How much evidence each sample holds, of shape (samples,)."""
        return np.bincount(table["sample"].to_numpy(), minlength=samples)

    def steps(self, table: pl.DataFrame) -> pl.DataFrame:
        """The columns `sample` and `step`: the short spans of time that show its clock."""
        steps = table.select("sample", step=pl.col(self.times[0]).diff(), kept=FOLLOWS)
        return steps.filter("kept").drop("kept")

    def untimed(self, table: pl.DataFrame, users: Ints) -> dict[str, Ints]:
        """People whose steps a device made up, under a warning with `{}` for their names.

        `users` has each sample's maker. `pace` does not apply to these people.
        """
        return {}

    def text(self, table: pl.DataFrame) -> tuple[str, ...]:
        """The steps that most samples share, if people were all given the same ones to make."""
        return ()

    def measures(self, table: pl.DataFrame) -> list[pl.Expr]:
        """Each row's values that are measured rather than chosen. Equal ones mark a copy."""
        if not self.times or self.times[0] not in table:
            return []
        numbers = [name for name, dtype in table.schema.items() if dtype.is_numeric()]
        return [pl.col(name).diff() for name in numbers if name != "sample"]

    def mask(self, table: pl.DataFrame) -> pl.DataFrame:
        """The table as profiles hold it, with nothing from which typed text or an address is read.

        By default, texts become digests; an Enum's words stay. Masking again must change nothing.
        """
        table = self.declared(table)
        return with_changed(table, [digested(c) for c in table if c.dtype in TEXTS])

    def withheld(self, table: pl.DataFrame) -> list[str]:
        """The columns that `mask` leaves out."""
        kept = self.mask(table).columns
        return [name for name in table.columns if name not in kept]

    def declared(self, table: pl.DataFrame) -> pl.DataFrame:
        """Without further columns, which could hold anything."""
        known = ("sample", *self.columns, *self.channels)
        others = [name for name in table.columns if name not in known]
        return table.drop(others) if others and self.columns else table
