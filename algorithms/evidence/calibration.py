"""Turns scores into natural-log likelihood ratios, by linear logistic regression.

Calibration and fusion as in Brümmer et al. (2007), with the softened targets of Platt (1999).
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from samehand.algorithms.evidence.held_out import HeldOut, Scored
from samehand.core.arrays import Bools, Floats, Ints
from samehand.plugins import clock
from samehand.plugins.interfaces import Model
from samehand.plugins.samples import Enrolment, Samples

# Both set by hand.
RIDGE = 1e-4  # on the weights of standardised scores
LEAST_WEIGHT = 1e-3  # likewise; unlucky trials must not flatten every score into a tie


@dataclass(frozen=True, eq=False)
class Calibration:
    """weights · (scores - neutral) + bias, for one or more scores along the last axis.

    A NaN score adds no evidence, and a trial with no score at all stays NaN.
    """

    weights: Floats
    neutral: Floats
    bias: float

    def __call__(self, scores: Floats) -> Floats:
        missing = np.isnan(scores)
        ratios = (np.where(missing, 0, scores - self.neutral) * self.weights).sum(axis=-1)
        return np.where(missing.all(axis=-1), np.nan, ratios + self.bias)


@dataclass(frozen=True)
class Prior:
    """A model's usual calibration, to go by while held-out trials are few."""

    weights: tuple[float, ...]
    neutral: tuple[float, ...] = (0.0,)  # the scores that are no evidence
    trials: float = 20  # of the smaller class, which weigh as much as it does; set by hand


@dataclass(frozen=True, eq=False)
class Calibrated:
    scorer: Model  # gives probes by claims, or by claims and kinds of score
    calibration: Calibration
    knee: float | None = None  # below minus this, a ratio falls only as a logarithm

    @property
    def rough(self) -> Any:
        return getattr(self.scorer, "rough", None)

    def updated(self, enrolment: Enrolment, changed: Ints) -> "Calibrated":
        return replace(self, scorer=enrolment.update(self.scorer, changed))

    def score(self, probes: Samples, claims: Ints) -> Floats:
        ratios = self.calibration(np.atleast_3d(self.scorer.score(probes, claims)))
        if not self.knee:
            return ratios
        beyond = ratios / self.knee + 1
        return np.where(beyond < 0, self.knee * (np.arcsinh(beyond) - 1), ratios)


def compressed(scores: Floats, knee: float) -> Floats:
    """Nearly as they are within the knee, and growing as a logarithm beyond it."""
    return np.asarray(knee * np.arcsinh(scores / knee))


def calibrated(
    enrolment: Enrolment,
    fit: Callable[[Enrolment], Model],
    prior: Prior,
    discriminative: bool = True,
) -> Calibrated:
    """Fits a scorer on the whole enrolment, and calibrates it on held-out trials.

    A discriminative scorer rejects those that it was trained against too easily, so it meets unseen
    impostors, at the cost of a fit for each group of them.
    """
    turns = []
    if held_out := HeldOut.of(enrolment):
        turns = held_out.turns() if discriminative else [held_out]
    trials = [turn.scored(fit(turn.enrolment).score(turn.probes, turn.claims)) for turn in turns]
    return Calibrated(fit(enrolment), calibrate(trials, prior))


def calibrate(trials: Iterable[Scored], prior: Prior) -> Calibration:
    """The regression on these trials, shrunk towards the prior.

    The fewer trials the smaller class has, the more the prior counts. With none, it is the answer.
    """
    none = Scored(np.empty((0, len(prior.weights))), np.empty(0, bool))
    scores, genuine = map(np.concatenate, zip(none, *trials, strict=True))
    fitted = logistic_regression(scores, genuine)
    usual = Calibration(np.array(prior.weights), np.zeros(len(prior.weights)) + prior.neutral, 0.0)
    if fitted is None:
        return usual
    count = np.bincount(genuine[np.isfinite(scores).any(axis=1)]).min()
    # A score that hardly varied in a few trials would get a huge weight.
    weights = np.minimum(fitted.weights, (1 + count) * usual.weights)
    shrinkage = prior.trials / (prior.trials + count)
    weights += shrinkage * (usual.weights - weights)
    bias = fitted.bias + shrinkage * (usual(fitted.neutral) - fitted.bias)
    return Calibration(weights, fitted.neutral, float(bias))


def logistic_regression(scores: Floats, genuine: Bools, ridge: float = RIDGE) -> Calibration | None:
    """On trials by kinds of score, with equal priors and no negative weight.

    None if a class has no scored trial.
    """
    with clock.paused():  # slow to import, and a stored model only scores
        from scipy.optimize import minimize
        from scipy.special import expit

    answered = np.isfinite(scores).any(axis=1)
    scores, genuine = scores[answered], genuine[answered]
    if genuine.all() or not genuine.any():
        return None
    count = np.where(genuine, genuine.sum(), (~genuine).sum())
    share, target = 0.5 / count, np.where(genuine, count + 1, 1) / (count + 2)
    known = np.isfinite(scores)
    mass = np.maximum(share @ known, 1e-300)
    neutral = share @ np.where(known, scores, 0) / mass
    x = np.where(known, scores - neutral, 0)
    spread = np.sqrt(share @ x**2 / mass)
    spread[spread <= 1e-12 * np.abs(neutral)] = np.inf  # a constant score gets no weight
    x = np.column_stack([x / spread, np.ones(len(x))])
    penalty = np.append(np.full(len(spread), ridge), 0)

    def loss(w: Floats) -> tuple[float, Floats]:
        ratio = x @ w
        value = share @ (np.logaddexp(0, ratio) - target * ratio) + penalty @ w**2 / 2
        return float(value), (share * (expit(ratio) - target)) @ x + penalty * w

    bounds = [(LEAST_WEIGHT, None)] * len(spread) + [(None, None)]
    w = minimize(loss, np.zeros(x.shape[1]), jac=True, method="L-BFGS-B", bounds=bounds).x
    return Calibration(w[:-1] / spread, neutral, float(w[-1]))
