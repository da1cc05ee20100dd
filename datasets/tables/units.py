"""Refuses times that cannot be milliseconds of a person's work."""

from collections.abc import Mapping

import polars as pl

from samehand.datasets.tables.samples import times
from samehand.errors import InputError

ADVICE = "Give the unit, as in FILE:unit=s (d, s, ms, us or ns)."
ENOUGH = 20  # spans to judge by
# The medians, in milliseconds, that a person can produce with any recorder.
HUMAN = {
    "keys": ("key hold", 0.9, 5_000),
    "pointer": ("time between pointer moves", 0.4, 5_000),
    "visits": ("time between visits", 0.9, 1e10),
}


def check(tables: Mapping[str, pl.DataFrame], users: pl.Series) -> None:
    """`users` has the maker of each group. One person's files may be in another unit."""
    for name in (name for name in HUMAN if name in tables):
        table, (what, least, most) = tables[name], HUMAN[name]
        time = pl.col(times(table).name)
        first, last = table.select(first=time.min(), last=time.max()).row(0)
        if last > 1e13 or (name == "visits" and 9e8 < first <= last < 3e9):
            raise InputError(f"times such as {last:.0f} are not milliseconds. {ADVICE}")
        if name == "keys":
            spans = table.select("sample", span=pl.col("release") - time)
        else:
            follows = pl.col("sample") == pl.col("sample").shift()
            moving = (pl.col("event") == "move") if name == "pointer" else True
            spans = table.select("sample", span=time.diff(), kept=follows & moving).filter("kept")
        median = pl.col("span").filter(pl.col("span") > 0).median().alias("median")
        user = users.rank("dense").gather(spans["sample"])
        each = spans.group_by(user).agg(median, pl.len(), pl.first("sample")).sort("user")
        judged = each.filter(pl.col("len") >= ENOUGH).drop_nulls()
        medians = [
            (f" of user {users[group]}", m) for m, group in judged["median", "sample"].rows()
        ]
        if spans.height >= (1 if name == "keys" else ENOUGH):
            medians.insert(0, ("", spans.select(median).item() or 0))
        for whose, value in medians:
            if not least <= value <= most:
                fault = f"the median {what}{whose} is {value:.3g} ms, which makes no human sense."
                raise InputError(f"{fault} {ADVICE}")
