"""Marks the systems that are significantly worse than the best, or than the task's reference."""

from collections.abc import Iterator, Sequence

from samehand.core.arrays import groups
from samehand.evaluation.choices import with_grid_notes
from samehand.evaluation.results import Result, ranking_metric
from samehand.metrics.paired import FEWEST_FITS, Test, beaten


def starred(results: Sequence[Result]) -> list[Result]:
    """The results with their stars, and their differences from the best or the reference."""
    tested = {}
    for result, test, rival in _tests(results):
        notes = (*result.notes, *_withheld(result, test, rival))
        star = test.p is not None and test.p < result.significance
        better = test.better if result.reference else None
        found = result.but(p_beaten=test.p, beaten=star, better=better, notes=notes)
        tested[result] = _set_against(found, rival, test) if rival is not result else found
    return with_grid_notes([tested.get(result, result) for result in results])


def _set_against(result: Result, rival: Result, test: Test) -> Result:
    ours, theirs = result.values.get(test.metric), rival.values.get(test.metric)
    if ours is None or theirs is None:
        return result
    low, high = test.bounds or (None, None)
    gap = ours - theirs
    return result.but(
        against=rival.system, difference=gap, difference_low=low, difference_high=high
    )


def _withheld(result: Result, test: Test, rival: Result) -> list[str]:
    """Why a gap that is significant over people has no star."""
    where = f" for {result.group}" if result.group else ""
    gap = f"{result.system} is not starred{where}: its gap to {rival.system}"
    if test.fits_needed:
        own_seeds = result.by or result.repeats > 1
        advice = f"Use --repeats {FEWEST_FITS}" if own_seeds else "Compare the two in one run"
        return [f"{gap} may be the luck of fitting. {advice} to test it."]
    if test.doubt == "refit failed":
        errors = [n for fit in (*result.refits, *rival.refits) if not fit.values for n in fit.notes]
        return [f"{gap} is untested, as a refit gave no figure.", *errors[:1]]
    return [f"{gap} is within the noise between seeds."] if test.doubt else []


def refits_needed(results: Sequence[Result]) -> dict[Result, tuple[str, int]]:
    """The results on which a star still depends, with its metric and the refits that they need."""
    needed: dict[Result, tuple[str, int]] = {}
    for result, test, rival in _tests([each for each in results if each.repeats == 1]):
        for each in (result, rival):
            if each.seed_noise and len(each.refits) < test.fits_needed - 1:
                needed[each] = max(needed.get(each, ("", 0)), (test.metric, test.fits_needed - 1))
    return needed


def _tests(results: Sequence[Result]) -> Iterator[tuple[Result, Test, Result]]:
    """Each result's test, and whom it was against."""
    measured = [result for result in results if result.status == "ok"]
    for same in groups(measured, lambda result: result.same_trials):
        summaries = [result.summary for result in same]
        ranking, reference = ranking_metric(same), same[0].reference
        chosen = [index for index, result in enumerate(same) if result.system == reference]
        if not ranking or len(same) < 2 or (reference and not chosen):
            yield from ((result, Test(None), result) for result in same)
            continue
        tests = beaten(summaries, ranking[0], same[0].significance, *chosen[:1])
        yield from ((r, test, same[test.rival]) for r, test in zip(same, tests, strict=True))
