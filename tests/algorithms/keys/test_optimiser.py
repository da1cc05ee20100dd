"""`free-text`'s optimisers, against their definitions."""

import numpy as np
import pytest

from samehand.algorithms.keys.optimiser import Optimiser

RATE, DECAY = 0.01, 0.3


def descent(shape, is_weights):
    """The first value, three gradients, and the value after them."""
    first, *slopes = np.random.default_rng(0).normal(size=(4, *shape)).astype(np.float32)
    optimiser = Optimiser(found := first.copy(), is_weights, DECAY)
    for gradient in slopes:
        optimiser.step(gradient, RATE)
    return first.astype(float), slopes, found


@pytest.mark.parametrize("shape", [(4, 32), (75, 32), (9, 9)])
def test_muon_applies_its_polynomial_to_the_momentum_s_singular_values(shape):
    (value, slopes, found), mean = descent(shape, True), 0
    for gradient in slopes:
        mean = 0.93 * mean + 0.07 * gradient
        left, singular, right = np.linalg.svd(mean + 0.07 * gradient, full_matrices=False)
        singular /= np.linalg.norm(singular)
        for _ in range(3):
            singular = 3.4445 * singular - 4.775 * singular**3 + 2.0315 * singular**5
        value -= RATE * (DECAY * value + 0.6 * max(shape) ** 0.5 * (left * singular) @ right)
    np.testing.assert_allclose(found, value, atol=1e-5)


@pytest.mark.parametrize("shape", [(13,), (20, 8)])
def test_adamw_changes_biases_and_embeddings_in_place(shape):
    (value, slopes, found), mean, square = descent(shape, False), 0, 0
    for gradient in slopes:
        mean, square = 0.93 * mean + 0.07 * gradient, 0.99 * square + 0.01 * gradient**2
        value -= RATE * (DECAY * value + mean / np.sqrt(square))
    np.testing.assert_allclose(found, value, atol=1e-5)
