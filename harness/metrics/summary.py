"""All the metrics of one outcome, with their intervals."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from samehand.core.arrays import Floats
from samehand.core.outcome import Outcome
from samehand.metrics.attacks import Iapar
from samehand.metrics.bootstrap import Bootstrap
from samehand.metrics.ranks import gallery_size, ladder
from samehand.plugins import registry
from samehand.plugins.interfaces import Metric

ALWAYS: tuple[str, ...] = ("far", "frr", "origin", "eer", "user_eer", "auc", "abstained", "rank1")
ALWAYS += ("precision", "recall")
_SHORT_FORMS = {
    r"(rank|pool)_?(\d+)": r"\1:n=\2",
    r"frr_at_far_([\d.e-]+)": r"frr_at_far:far=\1",
    r"fnir_at_fpir_([\d.e-]+)": r"fnir_at_fpir:fpir=\1",
    r"eer_(bob|fvc|convex_hull)": r"eer:convention=\1",
}
_built_in: dict[str, Metric] = {}  # by name, since tables ask for them at every number


@dataclass(frozen=True, eq=False)
class Summary:
    """`values` holds each metric, and its `_low` and `_high` where it has an interval.

    `replicates` holds, per metric, the number of people behind it and then its Replicates.values.
    """

    values: dict[str, float | None]
    resampled: str  # people, claimants or trials
    notes: list[str] = field(default_factory=list)
    replicates: dict[str, Floats] = field(default_factory=dict)
    trials: dict[str, int] = field(default_factory=dict)  # behind each metric that counts them
    seed_noise: float = 0.0  # as Algorithm.seed_noise
    refits: "Sequence[Summary]" = ()  # the same trials after fits with other seeds
    by_seed: dict[str, list[float]] = field(default_factory=dict)  # the figures behind a mean


def metric(name: str) -> Metric:
    """A plugin's spec, or a short form such as `pool_20`, `rank5` or `frr_at_far_0.01`."""
    if name.startswith("iapar_"):  # an attack's name may hold parameters of its own
        return Iapar(name.removeprefix("iapar_"))
    if name in _built_in:
        return _built_in[name]
    matches = ((re.fullmatch(pattern, name), spec) for pattern, spec in _SHORT_FORMS.items())
    found = registry.create(Metric, next((m.expand(spec) for m, spec in matches if m), name))
    if type(found).__module__.startswith("samehand.metrics."):  # a user's file may be edited
        _built_in[name] = found
    return found


def summarise(
    outcome: Outcome, names: Iterable[str] = (), seed: int = 0, everyone: bool = False
) -> Summary:
    """The standard metrics, the pool-size curve, and those in `names`."""
    pools = [f"pool_{size}" for size in ladder(gallery_size(outcome))]
    return estimate(outcome, [*ALWAYS, *pools, *names], seed, everyone)


def estimate(
    outcome: Outcome, names: Iterable[str], seed: int = 0, everyone: bool = False
) -> Summary:
    """Only the metrics in `names`. `seed` and `everyone` are as for Bootstrap."""
    from samehand.metrics.intervals import interval  # imports SciPy

    bootstrap = Bootstrap(outcome, seed, everyone)
    summary = Summary({}, bootstrap.resampled)
    if outcome.thinning > 1:
        kept = f"one in {outcome.thinning:,} impostor scores"
        summary.notes.append(f"EERs and AUC are estimated from {kept}; FAR and ranks are exact.")
    summary.notes.extend(dict.fromkeys(outcome.forged_notes.tolist()))
    for name in dict.fromkeys(names):
        plugin = metric(name)
        measured = plugin.measure(outcome)
        if measured is None or not math.isfinite(measured):
            summary.values[name] = None
            continue
        value = summary.values[name] = float(measured)
        summary.notes.extend(note for note in plugin.caveats(outcome) if note not in summary.notes)
        replicates = plugin.resample(bootstrap)
        if replicates and replicates.trials:
            summary.trials[name] = int(replicates.trials)
        if replicates and (bounds := interval(value, replicates, plugin.is_rate)):
            summary.values[f"{name}_low"], summary.values[f"{name}_high"] = bounds
            summary.replicates[name] = np.append(replicates.units, replicates.values)
    return summary
