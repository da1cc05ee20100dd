"""Says what `tuned` chose, and where a plain grid leaves the choice to the test trials."""

from collections.abc import Iterable, Sequence
from functools import lru_cache

from samehand.core.arrays import groups
from samehand.errors import InputError
from samehand.evaluation.results import Result
from samehand.plugins import specs

MOST_NAMED = 4


def described(choices: Iterable[str]) -> str | None:
    """From those of Outcome.chosen. Choices that differ name their folds, or count them if many."""
    same = groups((each.split("\n", 1) for each in dict.fromkeys(choices)), lambda pair: pair[1])
    if len(same) < 2:
        return same[0][0][1] if same else None
    if (folds := sum(map(len, same))) > MOST_NAMED:
        same.sort(key=len, reverse=True)
        return "; ".join(f"{own[0][1]} ({len(own)} of {folds} folds)" for own in same)
    return "; ".join(f"{own[0][1]} ({', '.join(fold for fold, _ in own)})" for own in same)


def with_grid_notes(results: Sequence[Result]) -> list[Result]:
    """A grid is several rows of one plugin on the same trials. Outside models are no parameters."""
    rows = [row for row in results if row.status == "ok"]
    noted: dict[Result, Result] = {}
    for same in groups(
        rows, lambda r: (r.same_trials, r.protocol, r.background, _plugin(r.system))
    ):
        if len(same) > 1 and (name := _plugin(same[0].system)) != "outside":
            note = (
                f"The best of the {len(same)} settings of {name} is picked on the test trials, so "
                "its figures are optimistically biased. tuned:of=(...) picks on dev trials."
            )
            noted |= {row: row.but(notes=(*row.notes, note)) for row in same}
    return [noted.get(row, row) for row in results]


@lru_cache(maxsize=4096)
def _plugin(system: str) -> str:
    try:
        return specs.parse(system).name
    except InputError:  # a label need not be a spec
        return system
