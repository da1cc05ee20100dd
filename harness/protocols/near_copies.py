"""Pairs rows of numbers that a second export has rounded, left blank in places or partly changed.

Rows that are neighbours on a band of columns are candidates, and are then compared cell by cell.
"""

from collections.abc import Iterator

import numpy as np
import polars as pl

from samehand.core.arrays import Bools, Floats, Ints, evenly
from samehand.protocols.likeness import ENOUGH, FALSE_DISCOVERIES

# All set by hand.
BANDS, BAND_WIDTH = 6, 4  # at most
CROWD = 5  # so many different rows that are equal on a band share a setting or a habit
LAST_DIGITS = 5e-6  # of a value: what six significant digits or single precision lose
COARSEST = 0.25  # of a column's spread: a larger difference is not from rounding
TELLING = 0.5  # a column that agrees more often by chance does not count towards the majority
MAJORITY = 2  # telling cells that agree, for each that differs
LAGS = 1, 2, 3  # rows so far apart show how often a person's values agree by chance


def earliest_alike(x: Floats, users: Ints, partly: bool) -> Ints:
    """For each row, the first that it nearly copies, or itself.

    Each person's rows stand together, and none is an exact repeat. A copy may have fewer digits
    and gaps, and if `partly` is set, some other values or other decimal units too.
    """
    first = np.arange(len(x))
    if min(x.shape) < 2:
        return first
    some = _some(x)
    spreads = _spreads(some)
    finest = np.argsort([-len(np.unique(values)) for values in some], kind="stable")
    finest = finest[spreads[finest] > 0]
    if len(finest) < 2:
        return first
    bands = np.array_split(finest, np.clip(len(finest) // BAND_WIDTH, 2, BANDS))
    found = [pairs for band in bands for pairs in _neighbours(x, users, band[:BAND_WIDTH], spreads)]
    pairs = np.unique(np.sort(np.hstack(found), axis=0), axis=1)
    if pairs.size:
        pairs = pairs[:, _beyond_chance(x, users, pairs, spreads, partly)]
    if partly:
        pairs = np.hstack([pairs, _in_other_units(x, users, finest[:BAND_WIDTH])])
    while (first[pairs[0]] != first[pairs[1]]).any():
        np.minimum.at(first, pairs.ravel(), first[pairs[::-1].ravel()])
    return first


def _some(x: Floats) -> list[Floats]:
    return [column[~np.isnan(column)] for column in x[evenly(len(x), ENOUGH)].T]


def _spreads(columns: list[Floats]) -> Floats:
    return np.array([np.abs(v - np.median(v)).mean() if len(v) else 0 for v in columns])


def _in_other_units(x: Floats, users: Ints, band: Ints) -> Ints:
    """Pairs with the same digits, whose decimal points differ on the band."""
    digits = _digits(x[:, band])
    spreads = _spreads(_some(digits))
    if len(varied := np.flatnonzero(spreads)) < 2:
        return np.empty((2, 0), int)
    pairs = np.hstack([*_neighbours(digits, users, varied, spreads)])
    a, b = np.abs(x[:, band][pairs])
    pairs = np.unique(np.sort(pairs[:, ((a > 2 * b) | (b > 2 * a)).any(axis=1)], axis=0), axis=1)
    if not pairs.size:
        return pairs
    digits = _digits(x)
    return pairs[:, _beyond_chance(digits, users, pairs, _spreads(_some(digits)), partly=True)]


def _digits(x: Floats) -> Floats:
    """Each number with its point after the first digit."""
    size = np.where(x == 0, 1, np.abs(x))
    return np.asarray(x / 10 ** np.floor(np.log10(size) + 1e-12).clip(-300, 300))


def _neighbours(x: Floats, users: Ints, band: Ints, spreads: Floats) -> Iterator[Ints]:
    """Pairs that match on the band: next in line among everyone's rows, then among one person's."""
    weights = np.random.default_rng(0).uniform(1, 2, len(band)) / spreads[band]
    line = sum(np.nan_to_num(x[:, at]) * weight for at, weight in zip(band, weights, strict=True))
    rows = pl.DataFrame({"line": line, "user": users}).with_row_index().sort("line")
    rows = rows.filter(pl.len().over(pl.col("line").rle_id()) < CROWD)
    for lined_up in (rows, rows.sort("user", maintain_order=True)):
        order = lined_up["index"].to_numpy().astype(int)
        pairs = np.array([order[:-1], order[1:]])
        for at in band:
            a, b = x[:, at][pairs]
            pairs = pairs[:, _agree(a, b, spreads[at]) | (np.isnan(a) & np.isnan(b))]
        yield pairs


def _agree(a: Floats, b: Floats, spread: float) -> Bools:
    """Equal, or one is the other with fewer digits."""
    gap, widest = np.abs(a - b), min(COARSEST * spread, 0.5)
    agree: Bools = gap <= np.minimum(LAST_DIGITS * np.abs(a), widest)
    close = ~agree & (gap <= widest)
    units = np.array([a[close], b[close]]) / 10 ** np.ceil(np.log10(1.999 * gap[close]))
    agree[close] = (np.abs(units - units.round()) < 1e-6).any(axis=0)
    return agree


def _beyond_chance(x: Floats, users: Ints, pairs: Ints, spreads: Floats, partly: bool) -> Bools:
    """Whether most cells agree, and by chance hardly any pair of the corpus would agree so well.

    A cell's chance is the highest of its value's share, and the rates at which its maker's rows and
    everyone's agree with their own in that column. Zeros and gaps prove nothing.
    """
    usual = np.hstack([np.flatnonzero(users[n:] == users[:-n]) + np.c_[[0, n]] for n in LAGS])
    agreeing, known = np.zeros((2, x.shape[1], usual.shape[1]), bool)
    for at, column in enumerate(x.T):
        a, b = column[usual]
        agreeing[at], known[at] = _agree(a, b, spreads[at]), ~np.isnan(a + b)
    known &= (known & ~agreeing).any(axis=0)  # the rest may be copies themselves
    makers, sizes = users[usual[0]], np.bincount(users)
    log_chance, telling, differing = np.zeros((3, pairs.shape[1]))
    for column, spread, ties, tried in zip(x.T, spreads, agreeing & known, known, strict=True):
        own = np.bincount(makers, ties, len(sizes)) / np.bincount(makers, tried, len(sizes)).clip(1)
        share = pl.DataFrame({"x": column}).select(pl.len().over("x"))["len"].to_numpy() / len(x)
        chance = np.maximum(own[users], share)[pairs].max(axis=0)
        chance = chance.clip((ties.sum() + 1) / (tried.sum() + 1))
        a, b = column[pairs]
        agree = _agree(a, b, spread)
        evidence = agree & (a * b != 0)
        log_chance += np.log(chance) * evidence
        telling += evidence & (chance < TELLING)
        differing += ~agree & ~np.isnan(a + b)
    rivals = np.where(users[pairs[0]] == users[pairs[1]], sizes[users[pairs[0]]], len(x))
    # Any of the columns could have been the ones that differ.
    expected = log_chance + np.log(rivals * len(x) / 2) + differing * np.log(x.shape[1])
    most = (telling >= np.maximum(MAJORITY * differing, 2)) & (partly | (differing == 0))
    return np.asarray(most & (expected < np.log(FALSE_DISCOVERIES)))
