"""Frank, Biedert, Ma, Martinovic and Song (2013), "Touchalytics", IEEE TIFS 8(1)."""

import math
from dataclasses import dataclass

import numpy as np

from samehand.algorithms.classic.svm import Machine
from samehand.algorithms.gestures.per_person import Learner, PerPerson
from samehand.core.arrays import Bools, Floats, Rng
from samehand.core.ranges import Count, Positive
from samehand.plugins import clock

LEVELS = np.linspace(0, 1, 101)


@dataclass(frozen=True)
class Touchalytics(PerPerson):
    """A Gaussian SVM per person on the features of touch strokes, after Frank et al. (2013).

    cost: the SVM's C.
    gamma: the kernel's, times the number of features.
    percentiles: whether features become percentiles before z-scores, which the paper never does.
    """

    view: str = "touch-strokes"
    own: Count = 500
    others: Count = 1000
    cost: Positive = 30.0
    gamma: Positive = 1.5
    percentiles: bool = True

    @property
    def seed_noise(self) -> float:
        """Measured at the defaults: 0.69 at most, on dev trials of touch-games."""
        return 1.0 if self == Touchalytics() else math.inf

    def train(self, x: Floats, is_own: Bools, rng: Rng) -> Learner:
        if not self.percentiles:
            return self._machine(x.astype(np.float64), is_own)
        edges = np.quantile(x, LEVELS, axis=0, method="nearest").T
        return OnPercentiles(edges, self._machine(_percentiles(x, edges), is_own))

    def _machine(self, x: Floats, is_own: Bools) -> Machine:
        with clock.paused():  # slow to import
            from sklearn.preprocessing import StandardScaler
            from sklearn.svm import SVC

        scaler, gamma = StandardScaler().fit(x), self.gamma / x.shape[1]
        svm = SVC(C=self.cost, gamma=gamma, class_weight="balanced")
        svm.fit(scaler.transform(x), is_own)
        expansion = svm.support_vectors_, svm.dual_coef_[0], float(svm.intercept_[0])
        return Machine(scaler.mean_, scaler.scale_, gamma, *expansion)


@dataclass(frozen=True, eq=False)
class OnPercentiles:
    edges: Floats  # features by LEVELS
    machine: Machine

    def decision(self, x: Floats) -> Floats:
        return self.machine.decision(_percentiles(x, self.edges))


def _percentiles(x: Floats, edges: Floats) -> Floats:
    """A value that ties with several edges takes the middle of them."""
    pairs = zip(edges, x.T, strict=True)
    return np.column_stack([(e.searchsorted(v) + e.searchsorted(v, "right")) / 2 for e, v in pairs])
