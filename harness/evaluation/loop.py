"""The one loop: fit, set thresholds on dev trials, and score test trials."""

from dataclasses import replace

import numpy as np

from samehand.core.corpus import Corpus
from samehand.core.outcome import Outcome
from samehand.core.trials import Fold
from samehand.evaluation.enrolment import enrol
from samehand.evaluation.forging import Forger
from samehand.evaluation.scoring import Scoring
from samehand.evaluation.sinks import Sink
from samehand.evaluation.thresholds import thresholds_for
from samehand.plugins import clock, uses
from samehand.plugins.interfaces import Algorithm
from samehand.plugins.workspace import Workspace
from samehand.protocols.strata import find_strata


def evaluate(
    corpus: Corpus,
    fold: Fold,
    algorithm: Algorithm,
    seed: int = 0,
    far: float | None = None,
    *,
    thinning: int = 1,
    count_fit: bool = True,
    workspace: Workspace | None = None,
    sink: Sink | None = None,
    forger: Forger | None = None,
) -> Outcome:
    """The outcome of a fold and of those that follow from it.

    Calls that are given the same `workspace` of the corpus share their features and fits.
    The `sink` is handed every test trial.
    """
    workspace = workspace or Workspace.of(corpus)
    if fold.matched and (strata := find_strata(corpus)):
        whole = workspace
        workspace = whole.views.get("matched", lambda: whole.having(strata.masked(whole.tables)))
    outcomes: list[Outcome] = []
    read: set[str] = set()
    current: Fold | None = fold
    while current:
        enrolment, gallery = enrol(corpus, current, seed, workspace)
        with uses.watched() as learnt:
            fit = enrolment.fitted(algorithm)
        if not outcomes:
            algorithm = algorithm.settled(enrolment)
            plain, model = algorithm.unchecked, getattr(fit.model, "unchecked", fit.model)
            thresholds = thresholds_for(corpus, workspace, fold, plain, model, seed, far)
        start = clock.now()
        scoring = Scoring(corpus, workspace, fit.model, gallery, thresholds)
        with uses.watched() as scored:
            outcome = scoring.outcome(current, thinning, sink)
        read |= learnt | scored
        seconds = clock.now() - start + (fit.seconds if count_fit else 0)
        outcome = forger.added(outcome, scoring, read) if forger and not outcomes else outcome
        outcomes.append(replace(outcome, seconds=seconds, seed_noise=fit.seed_noise))
        current = current.then(outcome) if current.then else None
    used, offered = (np.array(sorted(kinds), str) for kinds in (read, corpus.recordings.tables))
    chosen = np.array([f"{fold.name}\n{fit.chosen}"] if fit.chosen else [], str)
    return replace(
        Outcome.join(outcomes),
        uses=used,
        offered=offered,
        chosen=chosen,
        checked=plain is not algorithm,
    )
