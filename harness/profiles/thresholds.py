"""Thresholds for a chosen FAR, from the enrolment data alone."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from samehand.core.corpus import Corpus
from samehand.core.outcome import Outcome
from samehand.core.samples import HELD_OUT_SHARE
from samehand.core.trials import Fold, Trials
from samehand.errors import NotApplicable
from samehand.evaluation.jobs import one_thread
from samehand.evaluation.loop import evaluate
from samehand.metrics.curves import eer_threshold, far_threshold
from samehand.plugins.interfaces import Algorithm
from samehand.protocols import splits

GROUPS = 4  # each in turn plays strangers to the rest


@dataclass(frozen=True)
class Thresholds:
    verify: float
    identify: float  # for the best of all profiles' scores
    frr: float | None  # on the held-out enrolment samples
    caveat: str


def thresholds(
    corpus: Corpus, algorithm: Algorithm, far: float, probe: int, seed: int
) -> Thresholds:
    folds = _rehearsals(corpus, probe)
    with one_thread():
        tried = Outcome.join([evaluate(corpus, fold, algorithm, seed) for fold in folds])
    answered = ~np.isnan(tried.score)
    genuine, impostor = tried.score[tried.genuine], tried.score[tried.impostor & answered]
    if not len(impostor) or not (tried.genuine & answered).any():
        raise NotApplicable(f"a threshold needs someone with more than {probe} usable sample(s)")
    # Each stranger's best score, against a gallery that is smaller than the real one.
    trials = pl.DataFrame({"probe": tried.probe, "score": tried.score})
    best = trials.filter(tried.impostor & answered).group_by("probe").max()["score"].to_numpy()
    verify, identify = far_threshold(impostor, far), far_threshold(best, far * (1 - 1 / GROUPS))
    caveats = []
    if len(impostor) * far < 1:
        # Just above a few impostors would be far too lenient: go at least halfway to the genuine.
        verify = max(verify, eer_threshold(genuine, impostor))
        caveats.append(f"{len(impostor):,} impostor trials cannot show a FAR of {far:g}.")
    if len(best) * far < 1:
        identify = max(identify, eer_threshold(genuine, best))
    if len(corpus.people) < GROUPS:
        caveats.append(f"With under {GROUPS} people, none could play a stranger.")
    caveats += ["Enrol more people before relying on the FAR."] if caveats else []
    frr = float(np.mean(~(genuine >= verify)))
    return Thresholds(verify, max(identify, verify), frr, " ".join(caveats))


def _rehearsals(corpus: Corpus, probe: int) -> list[Fold]:
    people = np.arange(len(corpus.people))
    if len(people) < 2:
        raise NotApplicable("a threshold needs a second person to play the impostor")
    earlier, later = splits.earlier_and_later(corpus, corpus.by_person.values, HELD_OUT_SHARE)
    probes = splits.runs(corpus, later, probe, step=1)
    if len(people) < GROUPS:
        return [Fold("all", earlier, Trials.of(probes), ranks=False)]
    folds = []
    for group in range(GROUPS):
        enrolled, strangers = people[people % GROUPS != group], people[group::GROUPS]
        trials = splits.verification(corpus, probes, enrolled, strangers)
        folds.append(
            Fold(str(group), splits.of_people(corpus, earlier, enrolled), trials, ranks=False)
        )
    return folds
