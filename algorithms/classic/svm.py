"""A one-class support vector machine (Schölkopf et al. 2001) per user, fitted by scikit-learn."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from msgspec import Meta

from samehand.core.arrays import Floats, Ints, Rng, Rows, check_sound
from samehand.plugins import clock
from samehand.plugins.classifier import Classifier

BLOCK = 256  # rows whose kernel values stay in the processor's cache; set by hand


@dataclass(frozen=True)
class OneClassSvm(Classifier):
    """A one-class SVM with a Gaussian kernel per user, on features scaled to that user."""

    nu: Annotated[float, Meta(ge=1e-9, le=0.999)] = (
        0.5  # at most this share of the user's samples fall outside
    )

    def train(self, x: Floats, users: Ints, rng: Rng) -> "Machines":
        with clock.paused():  # slow to import
            from sklearn.preprocessing import StandardScaler
            from sklearn.svm import OneClassSVM

        machines, gamma = [], 1 / x.shape[1]
        for own in Rows.by(x, users, users[-1] + 1):
            scaler = StandardScaler().fit(own)
            svm = OneClassSVM(nu=self.nu, gamma=gamma).fit(scaler.transform(own))
            expansion = svm.support_vectors_, svm.dual_coef_[0], float(svm.intercept_[0])
            machines.append(Machine(scaler.mean_, scaler.scale_, gamma, *expansion))
        return Machines(machines)


@dataclass(frozen=True, eq=False)
class Machine:
    centre: Floats
    scale: Floats
    gamma: float
    support_vectors: Floats
    coefficients: Floats
    intercept: float

    def decision(self, x: Floats) -> Floats:
        z = (x - self.centre) / self.scale
        check_sound(self.support_vectors.shape == (len(self.coefficients), z.shape[1]))
        # Minus the squared distances, 2 z·v - z·z - v·v, as one matrix product.
        v, sums = self.support_vectors, np.empty(len(z))
        left = np.column_stack([z, (z * z).sum(axis=1), np.ones(len(z))])
        right = self.gamma * np.vstack([2 * v.T, -np.ones(len(v)), -(v * v).sum(axis=1)])
        for at in range(0, len(z), BLOCK):
            sums[at : at + BLOCK] = np.exp(left[at : at + BLOCK] @ right) @ self.coefficients
        return sums + self.intercept


@dataclass(frozen=True, eq=False)
class Machines:
    machines: list[Machine]

    def score(self, x: Floats, claims: Ints) -> Floats:
        return np.column_stack([self.machines[claim].decision(x) for claim in claims])
