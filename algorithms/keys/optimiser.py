"""Muon (Jordan et al. 2024) for weight matrices, which needs half as many steps as Adam, and AdamW
(Loshchilov and Hutter 2019), without bias correction, for embeddings and biases.

Both are compiled: as hundreds of small NumPy calls, two trainings would queue for the GIL.
"""

from typing import Any

import numpy as np
import scipy.linalg  # noqa: F401 (numba's BLAS: a job limits only the threads of what is loaded)
from numba import njit

from samehand.core.arrays import Floats

# Chosen on Aalto's first 1,000 people. A Python number would make the kernels double precision.
MEAN_RATE, SQUARE_RATE = np.float32(0.07), np.float32(0.01)  # Adam's 1 - β₁ and 1 - β₂
MUON_RATE = 0.6  # as a share of the learning rate
NEWTON_SCHULZ_STEPS = 3
A, B, C = np.array([3.4445, -4.775, 2.0315], np.float32)  # Muon's published coefficients
# Set by hand: subnormal numbers are slow.
LEAST_MEAN, LEAST_SQUARE, LEAST_NORM = np.array([1e-20, 1e-18, 1e-12], np.float32)


class Optimiser:
    """Changes one contiguous array in place."""

    def __init__(self, value: Floats, is_weights: bool, decay: float) -> None:
        self._value = value if is_weights else value.reshape(-1)
        self._mean, self._decay = np.zeros_like(self._value), decay
        self._square = None if is_weights else np.zeros_like(self._value)

    def step(self, gradient: Floats, rate: float) -> None:
        value, kept = self._value, np.float32(1 - rate * self._decay)
        if self._square is None:
            rate *= MUON_RATE * max(value.shape) ** 0.5
            _muon(value, self._mean, gradient, np.float32(rate), kept)
        else:
            _adam(value, self._mean, self._square, gradient.ravel(), np.float32(rate), kept)


@njit(cache=True, error_model="numpy")
def _adam(
    value: Floats, mean: Floats, square: Floats, gradient: Floats, rate: Any, kept: Any
) -> None:
    for i in range(len(value)):
        mean[i] += MEAN_RATE * (gradient[i] - mean[i]) + LEAST_MEAN
        square[i] += SQUARE_RATE * (gradient[i] * gradient[i] - square[i]) + LEAST_SQUARE
        value[i] = kept * value[i] - rate * mean[i] / np.sqrt(square[i])


@njit(cache=True, nogil=True, error_model="numpy")
def _muon(value: Floats, mean: Floats, gradient: Floats, rate: Any, kept: Any) -> None:
    """Steps along the momentum, roughly orthogonalised by Newton-Schulz iteration."""
    mean += MEAN_RATE * (gradient - mean) + LEAST_MEAN
    x = mean + MEAN_RATE * gradient
    x /= np.sqrt(x.ravel() @ x.ravel()) + LEAST_NORM
    tall = x.shape[0] > x.shape[1]
    for _ in range(NEWTON_SCHULZ_STEPS):
        gram = x.T @ x if tall else x @ x.T
        factor = C * (gram @ gram) + B * gram
        x = A * x + (x @ factor if tall else factor @ x)
    value *= kept
    value -= rate * x
