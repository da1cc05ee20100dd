"""A small network that learns by Muon and AdamW, and the mixture density that it can predict."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np
from scipy.sparse import csc_array

from samehand.core.arrays import Floats, Ints, Rng

# Takes the loss's gradient at the output and a learning rate, learns, and gives that at the input.
Learn = Callable[[Floats, float], Floats]

EMBEDDING = 8
WEIGHT_DECAY = 0.25
MUON_RATE = 0.5  # as a share of the rate given
COMPONENTS = 3
OFFSETS = np.linspace(-0.4, 0.4, COMPONENTS, dtype=np.float32)[:, None]
NARROWEST = 0.06  # wide enough not to lock on to the ticks of one machine's timer


def sums(values: Floats, group: Ints, groups: int) -> Floats:
    """The sum of the rows in each group; several times quicker than np.add.at."""
    layout = np.ones(len(group), np.float32), group, np.arange(len(group) + 1)
    return np.asarray(csc_array(layout, shape=(groups, len(group))) @ values)


class Weights:
    def __init__(self, value: Floats) -> None:
        self.value = value.astype(np.float32)
        self._mean, self._square = np.zeros((2, *value.shape), np.float32)

    def descend(self, gradient: Floats, rate: float) -> None:
        self._mean += 0.07 * (gradient - self._mean) + 1e-20  # subnormal numbers are slow
        self.value -= rate * (self._direction(gradient) + WEIGHT_DECAY * self.value)

    def _direction(self, gradient: Floats) -> Floats:
        self._square += 0.01 * (gradient**2 - self._square) + 1e-18
        return np.asarray(self._mean / np.sqrt(self._square))


class Matrix(Weights):
    """Steps along the orthogonalised momentum (Muon), which needs half as many steps as Adam."""

    def _direction(self, gradient: Floats) -> Floats:
        tall = gradient.shape[0] > gradient.shape[1]
        x = self._mean + 0.07 * gradient
        x = (x.T if tall else x) / (float(np.linalg.norm(x)) + 1e-12)
        for _ in range(4):  # Newton-Schulz, with Muon's published coefficients
            gram = x @ x.T
            x = 3.4445 * x + (2.0315 * gram @ gram - 4.775 * gram) @ x
        return np.asarray(MUON_RATE * max(x.shape) ** 0.5 * (x.T if tall else x))


class Network:
    """Rectified layers over numbers and over embeddings of symbols."""

    def __init__(self, symbols: int, sizes: list[int], last_gain: float, rng: Rng) -> None:
        self._embeddings = Weights(rng.normal(0, 0.3, (symbols, EMBEDDING)))
        gains = [1.2] * (len(sizes) - 2) + [last_gain]
        self._layers = [
            (Matrix(rng.normal(0, gain / shape[0] ** 0.5, shape)), Weights(np.zeros(shape[1])))
            for gain, shape in zip(gains, pairwise(sizes), strict=True)
        ]

    def __call__(self, symbols: Ints, *numbers: Floats) -> tuple[Floats, Learn]:
        embedded = self._embeddings.value.take(symbols, axis=0)
        width = symbols.shape[1] * EMBEDDING
        inputs = [np.hstack([embedded.reshape(-1, width), *numbers])]
        for depth, (weights, bias) in enumerate(self._layers, 1):
            x = inputs[-1] @ weights.value
            x += bias.value
            inputs.append(np.maximum(x, 0, out=x) if depth < len(self._layers) else x)

        def learn(gradient: Floats, rate: float) -> Floats:
            for depth, (weights, bias) in reversed(list(enumerate(self._layers))):
                below = gradient @ weights.value.T
                weights.descend(inputs[depth].T @ gradient, rate)
                bias.descend(np.ones(len(gradient), np.float32) @ gradient, rate)
                gradient = np.multiply(below, inputs[depth] > 0, out=below) if depth else below
            by_symbol = gradient[:, :width].reshape(-1, EMBEDDING)
            table = self._embeddings
            table.descend(sums(by_symbol, symbols.ravel(), len(table.value)), rate)
            return gradient[:, width:]

        return inputs[-1], learn


def mixture(outputs: Floats, values: Floats) -> tuple[Floats, Callable[[], Floats]]:
    """Each row's log density, up to a constant, and the gradient of its negative at the outputs.

    Each column of values follows a mixture of Student's t with 7 degrees of freedom. A row of
    outputs has the log weights, centres and log widths. NaN values are left out.
    """
    shape = 3, values.shape[1], COMPONENTS, len(values)
    logit, centre, log_width = np.ascontiguousarray(outputs.T).reshape(shape)
    known = ~np.isnan(values.T[:, None])
    weight, excess = np.exp(logit.clip(-20, 20)), np.exp(log_width.clip(-8, 4) - 1.2)
    weight /= weight.sum(axis=1, keepdims=True)
    width = excess + NARROWEST
    z = (np.where(known, values.T[:, None], 0) - centre - OFFSETS) / width
    bell = 7 / (7 + z * z)
    parts = weight * np.square(bell * bell) / width
    density = parts.sum(axis=1, keepdims=True) + 1e-12

    def gradient() -> Floats:
        share, pull = parts / density, 8 / 7 * z * bell
        slopes = [weight - share, -share * pull / width, share * (1 - pull * z) * excess / width]
        return np.asarray((np.stack(slopes) * known).reshape(-1, len(values)).T)

    return (np.log(density) * known).sum(axis=(0, 1)), gradient
