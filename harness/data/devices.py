"""Finds the channels that tell phones apart, since each model measures in its own way."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from samehand.core.arrays import Floats
from samehand.core.corpus import DEVICE, Corpus
from samehand.core.naming import some_people
from samehand.io.values import natural
from samehand.modalities.motion import AXES, SENSORS
from samehand.modalities.touch import Touch
from samehand.plugins import channels

# All set by hand.
EXPLAINED, FALSE_ALARMS = 0.5, 0.01  # of the variance between people; of corpora
FEWEST = 6  # people, among whom to look for two kinds of phone
WIDER, COARSER = 1.5, 1.5  # a range or a step so many times another's is another sensor's
ALIKE = 0.005  # levels that vary by less than this share are the same but for rounding
ROWS = 1000  # of each person
USER, VALUE = pl.col("user"), pl.col("value")


def cautions(corpus: Corpus) -> Iterator[str]:
    devices = [name for name in corpus.samples.columns if DEVICE.fullmatch(name)]
    measures, found = list(_measures(corpus)), dict[str, list[str]]()
    for table, name, value in measures:
        rows = _excerpt(corpus, table, value, devices)
        # Where people touch is their own, but how far out they can is the screen's.
        reach = VALUE.max() if table == Touch.table else VALUE.quantile(0.95)
        level = reach if name in ("x", "y") else VALUE.median()
        signs = [_by_device(rows, level, device, len(measures)) for device in devices]
        if sign := next(filter(None, signs), "") or _by_gap(rows, level) or _by_step(rows):
            found.setdefault(sign, []).append(f"{name} in {table}")
    for sign, names in found.items():
        yield f"These may tell phones apart, and not people: {', '.join(names)}. {sign}"
    for device in devices if measures else ():
        pairs = corpus.samples.select("user", device).drop_nulls().unique()
        if pairs["user"].n_unique() > 1 and pairs[device].is_unique().all():
            yield (
                f"No two people share a '{device}', so a system may know them by their phones' "
                "sensors. An impostor who holds the owner's phone is not tried."
            )


def _measures(corpus: Corpus) -> Iterator[tuple[str, str, pl.Expr]]:
    """A sensor counts by its magnitude, since its axes show how the phone is held."""
    measured = channels.of(corpus)
    if Touch.table in corpus.recordings.tables:
        measured[Touch.table] = ["x", "y", *measured.get(Touch.table, ())]
    for table, names in measured.items():
        yield from ((table, name, pl.col(name)) for name in names if name not in AXES)
        for sensor, axes in SENSORS.items():
            if own := [pl.col(axis) ** 2 for axis in axes if axis in names]:
                yield table, sensor, pl.sum_horizontal(own, ignore_nulls=False).sqrt()


def _excerpt(corpus: Corpus, table: str, value: pl.Expr, devices: list[str]) -> pl.DataFrame:
    rows = corpus.tables[table].select("sample", value=value.cast(pl.Float64)).drop_nulls()
    rows = rows.gather_every(1 + rows.height // (ROWS * max(1, len(corpus.people))))
    labels = corpus.samples.select("user", *devices)[rows["sample"]]
    return labels.with_columns(rows["value"]).filter(VALUE.is_finite(), USER.is_not_null())


def _by_device(rows: pl.DataFrame, level: pl.Expr, device: str, tests: int) -> str:
    """An analysis of variance of people's levels. It needs phones that people share."""
    from scipy.special import fdtrc

    each = rows.drop_nulls(device).group_by("user", device).agg(level)
    people, phones = each.height, each[device].n_unique()
    total, mean = each.select(total=VALUE.var(), mean=VALUE.mean()).row(0)
    if phones < 2 or people < phones + 2 or total <= (ALIKE * mean) ** 2:
        return ""
    within = each.select((VALUE - VALUE.mean().over(device)).pow(2).sum()).item()
    between, noise = total * (people - 1) - within, max(within / (people - phones), 1e-12 * total)
    chance = fdtrc(phones - 1, people - phones, between / (phones - 1) / noise)
    if 1 - noise / total < EXPLAINED or chance > FALSE_ALARMS / tests:
        return ""
    return (
        f"Over half of the variance between people goes with '{device}'. To try only impostors "
        f"on the same one, use --protocol sessions:within={device}"
    )


def _by_gap(rows: pl.DataFrame, level: pl.Expr) -> str:
    """Two groups of people, farther apart than any one population's halves would be."""
    each = rows.group_by("user").agg(level).sort("value", "user")
    if (count := each.height) < FEWEST:
        return ""
    levels = each["value"].to_numpy()
    scales = [levels, np.log(levels)] if levels[0] > 0 else [levels]
    distance, lower = max(map(_best_split, scales))
    if distance < 4 + 120 / count**1.5:  # by simulation, under 1% of normal populations pass
        return ""
    if np.median(levels[lower:]) < WIDER * np.median(levels[:lower]):
        return ""
    fewer = each["user"][:lower] if 2 * lower <= count else each["user"][lower:]
    return f"The values of {_naming(fewer)} lie in a range of their own."


def _naming(users: pl.Series) -> str:
    return some_people(users.to_frame().sort(natural("user"), "user")["user"])


def _best_split(levels: Floats) -> tuple[float, int]:
    """The most standard deviations between the means of two parts, and the lower one's size."""
    count, centred = len(levels), levels - levels.mean()
    lower = np.arange(2, count - 1)
    sums = np.cumsum(centred)[lower - 1]
    apart = -sums / lower - sums / (count - lower)
    best = np.argmax(between := -sums * apart)
    spread = np.sqrt(max(centred @ centred - between[best], 1e-12) / (count - 2))
    return float(apart[best] / spread), int(lower[best])


def _by_step(rows: pl.DataFrame) -> str:
    """Sensors of different resolutions, judged on people whose values recur and lie evenly."""
    gaps = VALUE.unique().sort().diff().drop_nulls()
    each = rows.group_by("user").agg(
        step=gaps.median(),
        even=((gaps / gaps.median() - 1).abs() < 0.05).mean() >= 0.7,
        enough=(gaps.len() >= 3) & (5 * gaps.len() < pl.len()),
    )
    each = each.filter("even", "enough")
    ratio = pl.col("step") / pl.col("step").quantile(0.5, "lower")
    odd = each.filter(ratio.log().abs() >= np.log(COARSER))["user"]
    return f"The values of {_naming(odd)} come in steps of another size." if len(odd) else ""
