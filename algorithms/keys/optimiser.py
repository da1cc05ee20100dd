"""Muon (Jordan et al. 2024) for weight matrices, which needs half as many steps as Adam, and AdamW
(Loshchilov and Hutter 2019), without bias correction, for embeddings and biases."""

import numpy as np

from samehand.core.arrays import Floats

# Chosen on Aalto's first 1,000 people.
MEAN_RATE, SQUARE_RATE = 0.07, 0.01  # Adam's 1 - β₁ and 1 - β₂
MUON_RATE = 0.6  # as a share of the learning rate
NEWTON_SCHULZ_STEPS = 3
A, B, C = 3.4445, -4.775, 2.0315  # Muon's published coefficients
LEAST_MEAN, LEAST_SQUARE, LEAST_NORM = 1e-20, 1e-18, 1e-12  # by hand: subnormal numbers are slow


class Optimiser:
    """Changes one array in place."""

    def __init__(self, value: Floats, is_weights: bool, decay: float) -> None:
        self._value, self._mean, self._decay = value, np.zeros_like(value), decay
        self._square = None if is_weights else np.zeros_like(value)

    def step(self, gradient: Floats, rate: float) -> None:
        value, mean, square = self._value, self._mean, self._square
        mean += MEAN_RATE * (gradient - mean) + LEAST_MEAN
        value *= 1 - rate * self._decay
        if square is None:
            nearest = _orthogonalised(mean + MEAN_RATE * gradient)
            value -= rate * MUON_RATE * max(value.shape) ** 0.5 * nearest
        else:
            square += SQUARE_RATE * (gradient**2 - square) + LEAST_SQUARE
            value -= rate * mean / np.sqrt(square)


def _orthogonalised(matrix: Floats) -> Floats:
    """Roughly, by Newton-Schulz iteration."""
    tall = matrix.shape[0] > matrix.shape[1]
    x = (matrix.T if tall else matrix) / (float(np.linalg.norm(matrix)) + LEAST_NORM)
    for _ in range(NEWTON_SCHULZ_STEPS):
        gram = x @ x.T.copy()  # of one array, NumPy would call the slower syrk
        x = A * x + (C * gram @ gram + B * gram) @ x
    return x.T if tall else x
