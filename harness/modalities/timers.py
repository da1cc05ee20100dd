"""What each person's times show of the timer that took them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from samehand.core.arrays import Floats, Ints, Rows, offsets_of
from samehand.core.modality import Modality
from samehand.core.naming import some_people

# The ticks of common clocks, in milliseconds.
TICKS = np.array(
    [0.001, 0.01, 0.1, 0.5, 1, 2, 4, 5, 8, 10, 15.625, 16, 50 / 3, 20, 25, 50, 100, 1e3]
)
ENOUGH = 20  # steps to judge a person by
BLOCK, BLOCKS = 64, 8  # the rows read of each person: runs of this length, and about this many
STEP, USER = pl.col("step"), pl.col("user")


@dataclass(frozen=True, eq=False)
class Timers:
    """`makers` names the maker of each `sample` of the modality's table."""

    modality: Modality
    table: pl.DataFrame
    makers: pl.Series

    @cached_property
    def users(self) -> Ints:
        """A number for each sample's maker, which is the first sample that they made."""
        if len(self.makers) == 1:
            return np.zeros(1, np.uint32)
        numbered = self.makers.to_frame("user").with_row_index()
        return numbered.select(pl.first("index").over("user")).to_series().to_numpy()

    @cached_property
    def excerpt(self) -> pl.DataFrame:
        """Runs of rows from all over each person's recordings, since a few hundred tell enough."""
        if self.table.height < 2 * BLOCK * BLOCKS:
            return self.table
        numbers = np.arange(len(self.users) + 1, dtype=np.uint32)
        starts = np.searchsorted(self.table["sample"].to_numpy(), numbers)
        start, end, turn = pl.col("start"), pl.col("end"), pl.int_range(pl.len())
        samples = pl.DataFrame({"user": self.users, "start": starts[:-1], "end": starts[1:]})
        blocks = samples.filter(start < end).with_columns(pl.int_ranges(start, end, BLOCK))
        blocks = blocks.explode("start").with_columns(size=(end - start).clip(None, BLOCK))
        stride = (pl.sum("size") // (BLOCK * BLOCKS)).clip(1)
        first, size = blocks.filter((turn % stride == 0).over("user"))["start", "size"]
        shifts = np.repeat((first - size.cum_sum() + size).to_numpy(), size.to_numpy())
        whole = len(shifts) == self.table.height
        return self.table if whole else self.table[shifts + np.arange(len(shifts))]

    @cached_property
    def untimed(self) -> dict[str, Ints]:
        found = self.modality.untimed(self.excerpt, self.users)
        return {cause: users for cause, users in found.items() if len(users)}

    @cached_property
    def steps(self) -> pl.DataFrame:
        """The `user` and `step` of people whose steps are their own."""
        steps = self.by_user(self.modality.steps(self.excerpt))
        untimed = [int(user) for each in self.untimed.values() for user in each]
        return steps.filter(~USER.is_in(untimed)) if untimed else steps

    @cached_property
    def paces(self) -> pl.DataFrame:
        """For each `user`: the `count` of steps, the share that are `zero`, the rest's `median`."""
        user, step = self.steps["user"].to_numpy(), self.steps["step"].to_numpy()
        counts = np.bincount(user)
        people = np.flatnonzero(counts)
        each = Rows(step[np.argsort(user, kind="stable")], offsets_of(counts[people]))
        zero, median = np.array([_pace(own) for own in each]).reshape(-1, 2).T.copy()
        return pl.DataFrame(
            [
                pl.Series("user", people.astype(np.uint32)),
                pl.Series("zero", zero),
                pl.Series("median", median, nan_to_null=True),
                pl.Series("count", counts[people]),
            ]
        )

    @cached_property
    def ticks(self) -> pl.DataFrame:
        """For each `user`, the longest `tick` of which their `count` of steps are multiples."""
        steps = self.steps
        if not self.modality.polled:  # a hold that never varies is no sign of a coarse timer
            steps = pl.concat([steps, self.by_user(Modality.steps(self.modality, self.excerpt))])
        steps = steps.filter(STEP.is_between(0, 2000, "none"))
        spans, people = (steps[name].unique().sort().to_numpy() for name in ("step", "user"))
        span, person = np.searchsorted(spans, steps["step"]), np.searchsorted(people, steps["user"])
        count, multiples = np.bincount(person), spans / TICKS[:, None]
        fits = np.where(multiples > 0.5, np.cos(2 * np.pi * multiples), -1)
        fit = np.array([np.bincount(person, each[span]) for each in fits]).T / count[:, None]
        # Steps that are all alike fit any tick near them, so a long one must fit exactly.
        fitting = fit > np.where(TICKS > 20, 0.99, 0.8)
        tick = TICKS[np.argmax(fitting * TICKS * fit**2, axis=1)]
        return pl.DataFrame({"user": people, "tick": tick, "count": count})

    def by_user(self, rows: pl.DataFrame) -> pl.DataFrame:
        return rows.hstack([pl.Series("user", self.users[rows["sample"].to_numpy()])])

    def naming(self, users: Ints | pl.Series) -> str:
        return some_people(self.makers.gather(np.sort(users)).fill_null("unnamed"))

    def cautions(self) -> Iterator[str]:
        """Of timers that tell people apart, or are too coarse to."""
        if not (pace := self.modality.pace) and not self.modality.clock:
            return
        for cause, users in self.untimed.items():
            yield cause.format(self.naming(users))
        judged, median = self.paces.filter(pl.col("count") >= ENOUGH), pl.col("median")
        if pace and (odd := judged.filter((median / median.median()).log10().abs() > 2.3)).height:
            yield (
                f"The median {pace.step} is {odd['median'][0]:,.3g} ms for "
                f"{self.naming(odd['user'])}, far from the others'. Is it in another unit?"
            )
        if not self.modality.clock:
            return
        ticks, tick = self.ticks.filter(pl.col("count") >= ENOUGH), pl.col("tick")
        usual = ticks["tick"].quantile(0.5, "lower") or 0
        # A polled device's tick is its sampling rate, which has a check of its own.
        differs = ((tick >= max(4, 2 * usual)) | (tick <= usual / 2) & (usual >= 4)) & (
            not self.modality.polled
        )
        if (odd := ticks.filter(differs | (tick >= (pace.coarse if pace else np.inf)))).height:
            groups = odd.group_by("tick").agg("user").sort("tick", descending=True).rows()
            said = "; ".join(f"every {ms:.4g} ms for {self.naming(who)}" for ms, who in groups)
            effect = (
                "Timers that differ between people also tell them apart."
                if ticks["tick"].n_unique() > 1
                else "That hides much of how people differ."
            )
            rest = f", and every {usual:.4g} ms for most" * (usual not in odd["tick"])
            yield f"The {self.modality.clock} timer ticks {said}{rest}. {effect}"


def _pace(steps: Floats) -> tuple[float, float]:
    real = np.sort(steps[steps > 0])
    median = (real[(len(real) - 1) // 2] + real[len(real) // 2]) / 2 if len(real) else np.nan
    return np.count_nonzero(steps == 0) / len(steps), median
