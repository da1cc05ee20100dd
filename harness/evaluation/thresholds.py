"""The loop's thresholds, from a fold's dev trials."""

from dataclasses import dataclass, replace
from statistics import NormalDist

import numpy as np

from samehand.core.arrays import Floats, Ints
from samehand.core.corpus import NOBODY, Corpus
from samehand.core.held_out import HELD_OUT_SHARE
from samehand.core.outcome import Outcome
from samehand.core.trials import Fold, Trials
from samehand.evaluation.enrolment import enrol
from samehand.evaluation.scoring import Scoring, thinning_for
from samehand.metrics.thresholds import Tail, answered, by_size, near, pooled, threshold
from samehand.plugins.interfaces import Algorithm, Model
from samehand.plugins.workspace import Workspace

NO_THRESHOLDS = np.empty(0)
FEWEST_GENUINE = 10  # trials for a size's own EER point; set by hand


def thresholds_for(
    corpus: Corpus,
    workspace: Workspace,
    fold: Fold,
    algorithm: Algorithm,
    model: Model,
    seed: int,
    far: float | None,
) -> Floats:
    """As Scoring takes them: the model's own vote, else from dev trials, else none."""
    own, dev = getattr(model, "threshold", None), fold.dev
    if own is not None and far is None:
        return np.broadcast_to(np.asarray(own, float), corpus.levels - 1)
    if dev is None or not fold.rates:
        return NO_THRESHOLDS

    def from_dev() -> Floats:
        enrolment, gallery = enrol(corpus, dev, seed, workspace)
        thinning = thinning_for(dev.size(corpus.users))
        tried = Scoring(corpus, workspace, enrolment.fit(algorithm), gallery).outcome(dev, thinning)
        if corpus.levels > 2:
            return _by_grade(tried, far)
        if not tried.impostor.any() or (far is None and not tried.genuine.any()):
            return NO_THRESHOLDS
        sizes, dev_sizes = (_counts(corpus, f.enrolled_people(corpus.users)) for f in (fold, dev))
        gallery, makers = np.flatnonzero(sizes), corpus.users[dev.test.last_samples]
        learnt = fold.enrol if fold.background is None else np.append(fold.enrol, fold.background)
        unknown, real = ~np.isin(makers, corpus.users[learnt]), tried.select(gallery[:0])
        # The real model scores otherwise than the dev model did, so it meets the dev strangers
        # too. With none, and profiles that were cut to one sample, it meets the enrolled.
        is_small = (dev_sizes == 1) & (sizes > 1)
        if (unseen := bool(unknown.any())) or (is_small.any() and len(gallery) > 1):
            probes = dev.test.probes.take(np.flatnonzero(unknown | (not unseen)))
            again = replace(dev, test=Trials.of(probes), ranks=False)
            real = Scoring(corpus, workspace, model, gallery).outcome(again, thinning)
        # Strangers gave a known share of their samples.
        others = np.where(dev_sizes, dev_sizes, _counts(corpus, makers) // HELD_OUT_SHARE)
        trials = _Dev(tried, real, unseen, np.where(sizes, sizes, others).astype(int), dev_sizes)
        shared = pooled(real if answered(real).any() else tried, trials.sizes)
        found = by_size(shared[gallery], lambda size: trials.threshold(size, far))
        thresholds = np.full((1, len(sizes)), found.max())
        thresholds[0, gallery] = found
        return thresholds

    return workspace.fits.get((algorithm, dev, fold.enrol.tobytes(), seed, far), from_dev)


@dataclass(frozen=True, eq=False)
class _Dev:
    """Dev trials, which set a threshold for profiles of any size."""

    tried: Outcome  # against the dev profiles
    real: Outcome  # against the real ones; may be empty
    unseen: bool  # whether the impostors of `real` are strangers to its model
    sizes: Ints  # everyone's samples
    dev_sizes: Ints

    def threshold(self, size: float, far: float | None) -> float:
        dev, real = self._near(size), self.real
        on_dev = threshold(dev.score[dev.genuine], dev.score[dev.impostor], far)
        # One sample shows no spread, so its scores are no guide to a larger profile's.
        is_alike = self.dev_sizes[dev.claim].min() > 1 and size > 1
        # Where only a minority of the trials speak for this size, their quantile is too lenient.
        is_usual = is_alike and near(self.sizes[self.dev_sizes > 0], size).mean() > 0.5
        predicted = None if is_usual else far
        if not answered(real).any():
            return (
                self._for_far(dev, size, predicted) if predicted and answered(dev).any() else on_dev
            )
        if predicted:
            on_real = self._for_far(real, size, predicted)
        else:
            rate = far or float(np.mean(dev.score[dev.impostor] >= on_dev))
            if not is_alike:
                rate = _grown(rate, float(np.median(self.dev_sizes[dev.claim])), size)
            scores = real.score[real.impostor]
            scores = scores[near(self.sizes[real.claim[real.impostor]], size)]
            on_real = threshold(scores[:0], scores, rate)
        return float(np.maximum(on_dev, on_real)) if is_alike or not self.unseen else on_real

    def _for_far(self, impostors: Outcome, size: float, far: float) -> float:
        return Tail.of(impostors, self.tried, self.sizes, size).threshold(far)

    def _near(self, size: float) -> Outcome:
        """The trials of the nearest sizes that have both kinds, or else of all."""
        tried, sizes = self.tried, self.sizes[self.tried.claim]
        own = sizes[tried.genuine]
        close = np.isin(sizes, own[near(own, size, FEWEST_GENUINE)])
        return tried.select(close) if (close & tried.impostor).any() else tried


def _grown(eer: float, fewer: float, more: float) -> float:
    """The EER with more samples, if n of them add 1 / n to a probe's noise. At worst, chance."""
    gain = max((1 + 1 / fewer) / (1 + 1 / more), 1)
    return NormalDist().cdf(gain * NormalDist().inv_cdf(min(eer, 0.5))) if eer else 0.0


def _counts(corpus: Corpus, people: Ints) -> Ints:
    return np.bincount(people[people != NOBODY], minlength=len(corpus.people))


def _by_grade(tried: Outcome, far: float | None) -> Floats:
    found = []
    for grade in range(1, tried.levels):
        above, below = tried.score[tried.grade >= grade], tried.score[tried.grade < grade]
        if len(below) and (far is not None or len(above)):
            found.append(threshold(above, below, far))
        elif grade == tried.levels // 2:  # the one that accepts or rejects
            return NO_THRESHOLDS
        else:  # a level at either end that no dev trial has is never predicted
            found.append(np.inf if len(below) else -np.inf)
    return np.maximum.accumulate(found)
