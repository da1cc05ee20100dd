"""The chart that one system's stored trials give, in a few hundred points however many they are."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from samehand.core.arrays import Floats
from samehand.core.outcome import Outcome
from samehand.evaluation.results import Result
from samehand.metrics.curves import Curve, curve_of
from samehand.metrics.histogram import bin_edges
from samehand.metrics.people import user_eers
from samehand.metrics.ranks import Rank, gallery_size
from samehand.reports.details import level_names
from samehand.reports.figures.chart import PROBIT_TICKS, Axis, Chart, Series, guide
from samehand.reports.tables import number

POINTS = 150
MOST_THRESHOLDS = 4  # lines across a histogram


@dataclass(frozen=True)
class Entry:
    """A row as it is drawn."""

    row: Result
    label: str
    colour: int | None

    @property
    def rates(self) -> Floats:
        """FAR and FRR at its threshold, in percent; NaN without one."""
        return np.asarray(100 * np.array([self.row.values.get(n) for n in ("far", "frr")], float))

    def named(self, name: str, heading: str, unit: str = "%") -> str:
        figure = f"({heading} {number(name, self.row.values.get(name))}{unit})"
        return f"{self.label} " + figure.replace(" ", "\xa0")

    def at(self, x: float, y: float, label: str = "") -> Series:
        return Series(label, np.array([x]), np.array([y]), self.colour, "dots")


def error_rates(curve: Curve) -> tuple[Floats, Floats]:
    """FAR and FRR in percent, dense in the tails. Every point lies on the exact curve."""
    shares = special.ndtr(np.linspace(-5, 5, POINTS))
    sides = [side[(shares * len(side)).astype(int)] for side in (curve.genuine, curve.impostor)]
    scores = np.union1d(np.concatenate(sides), [curve.genuine[0], curve.impostor[-1]])
    far, frr = curve.rates(np.union1d(scores, np.nextafter(scores, np.inf)))
    far, frr = np.concatenate([[1], far, [0]]), np.concatenate([[0], frr, [1]])
    # Tied scores make a straight ROC segment, which probit axes bend, so it needs inner points.
    along = frr - far
    inner = [np.interp(shares, frr, along), np.interp(shares, far[::-1], along[::-1])]
    steps = np.union1d(along, np.concatenate(inner))
    return 100 * np.interp(steps, along, far), 100 * np.interp(steps, along, frr)


def det(entry: Entry, outcome: Outcome) -> Chart | None:
    if not (curve := curve_of(outcome)):
        return None
    eer = 100 * curve.eer()
    least = min(max(eer / 20, 100 / len(curve.impostor)), 1)
    low = max(tick for tick in PROBIT_TICKS if tick <= max(least, PROBIT_TICKS[0]))
    reach = max(min(2.5 * eer, 90), 1.05 * np.nan_to_num(entry.rates).max())
    high = next((tick for tick in (50, 80, 95) if reach < tick), 99)
    series = [Series(entry.named("eer", "EER"), *error_rates(curve), entry.colour)]
    notes = []
    if not np.isnan(entry.rates).any():
        series.append(entry.at(*entry.rates))
        notes.append("A solid mark is the threshold used.")
    axes = (Axis(f"{name} (%)", low, high, "probit") for name in ("FAR", "FRR"))
    return Chart("DET curve", next(axes), next(axes), [guide([0, 100], [0, 100]), *series], notes)


def roc(entry: Entry, outcome: Outcome) -> Chart | None:
    if not (curve := curve_of(outcome)):
        return None
    far, frr = error_rates(curve)
    series = Series(entry.named("auc", "AUC", ""), far, 100 - frr, entry.colour)
    axes = Axis("FAR (%)", -1, 100), Axis("genuine trials accepted (%)", 0, 101)
    return Chart("ROC curve", *axes, [guide([0, 100], [0, 100]), series])


def scores(entry: Entry, outcome: Outcome) -> Chart | None:
    if not (curve := curve_of(outcome)):
        return None
    sides = {"genuine": curve.genuine, "impostor": curve.impostor}
    if not len(edges := bin_edges(curve)):
        return None
    series, outside = [], []
    for colour, (name, side) in enumerate(sides.items()):
        shares = 100 * np.diff(side.searchsorted(edges)) / len(side)
        series.append(Series(f"{name} ({len(side):,} scores)", edges, shares, colour, "bars"))
        if (missing := 1 - shares.sum() / 100) > 1e-9:
            outside.append(f"{number('far', missing)}% of {name}")
    top = 1.08 * max(float(each.y.max()) for each in series)
    thresholds = np.unique(outcome.thresholds[~np.isnan(outcome.thresholds)])
    notes = [f"System {entry.label}."]
    if len(thresholds) > MOST_THRESHOLDS:
        notes.append(f"Its {len(thresholds):,} thresholds, which vary by fold, are not drawn.")
    else:
        label = "threshold" if len(thresholds) == 1 else "thresholds"
        for threshold in thresholds:
            if edges[0] <= threshold <= edges[-1]:
                series.append(guide([threshold] * 2, [0, top], label))
                label = ""
            else:
                notes.append(f"The threshold {threshold:.3g} lies off the axis.")
    notes += [f"Off the axis, infinite or absent: {', '.join(outside)} scores."] if outside else []
    axes = Axis("score", edges[0], edges[-1]), Axis("share of trials (%)", 0, top)
    return Chart("Genuine and impostor scores", *axes, series, notes)


def cmc(entry: Entry, outcome: Outcome) -> Chart | None:
    if (gallery := gallery_size(outcome)) < 2:
        return None
    ranks = np.unique(np.geomspace(1, gallery, 40).round())
    found = 100 * np.array([Rank(int(rank)).measure(outcome) for rank in ranks], float)
    series = Series(entry.named("rank1", "rank 1:"), ranks, found, entry.colour)
    axes = Axis("rank", 1, gallery, "log"), Axis("identified within the rank (%)", 0, 101)
    return Chart("Cumulative match", *axes, [series])


def users(entry: Entry, outcome: Outcome) -> Chart | None:
    eers = user_eers(outcome)
    eers = 100 * np.sort(eers[~np.isnan(eers)])
    if len(eers) < 2:
        return None
    # One step a person; among many, one point for each of some, with the best and the worst.
    place = np.unique(np.linspace(0, len(eers) - 1, POINTS).round().astype(int))
    x = 100 * np.column_stack([place, place + 1]).ravel() / len(eers)
    label = f"{entry.label} (worst\xa0{number('eer', eers[-1] / 100)}%)"
    top = min(10 * math.floor(eers[-1] / 10) + 10, 101) if eers[-1] > 5 else 5
    axes = Axis("people, from best to worst (%)", 0, 100), Axis("own EER (%)", -top / 100, top)
    return Chart("Errors by person", *axes, [Series(label, x, eers[place].repeat(2), entry.colour)])


def levels(entry: Entry, outcome: Outcome) -> Chart | None:
    if outcome.levels == 2 or not outcome.counts.any():
        return None
    axis = Axis(
        "predicted level", -0.5, outcome.levels - 0.5, names=tuple(level_names(outcome.levels))
    )
    return Chart(
        "Levels of misuse",
        axis,
        replace(axis, label="true level", low=axis.high, high=axis.low),
        [],
        [f"System {entry.label}.", "L1 is normal use. Shades are shares of a row."],
        outcome.counts.sum(axis=0),
    )


OF_TRIALS: dict[str, Callable[[Entry, Outcome], Chart | None]] = {
    kind.__name__: kind for kind in (det, roc, scores, cmc, users, levels)
}
OF_ONE_SYSTEM = ("scores", "levels")
