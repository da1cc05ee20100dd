"""A multilayer perceptron with ReLUs. `at_x` is the gradient of a loss with respect to x."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from samehand.core.arrays import Floats, Rng

HIDDEN_GAIN = 1.2  # of initial weights; set by hand


@dataclass(frozen=True, eq=False)
class Network:
    weights: tuple[Floats, ...]  # of each layer, inputs by outputs
    biases: tuple[Floats, ...]

    @classmethod
    def random(cls, sizes: list[int], last_gain: float | Floats, rng: Rng) -> "Network":
        gains = [*[HIDDEN_GAIN] * (len(sizes) - 2), last_gain]
        weights = tuple(
            (rng.normal(size=shape) * gain / shape[0] ** 0.5).astype(np.float32)
            for gain, shape in zip(gains, pairwise(sizes), strict=True)
        )
        return cls(weights, tuple(np.zeros(size, np.float32) for size in sizes[1:]))

    @property
    def parameters(self) -> tuple[Floats, ...]:
        return *self.weights, *self.biases

    def activations(self, inputs: Floats, added: Floats | None = None) -> list[Floats]:
        """The input, each hidden layer and the output. `added` joins the first layer's sums."""
        layers = [inputs]
        for depth, (weights, bias) in enumerate(zip(self.weights, self.biases, strict=True)):
            x = (np.maximum(layers[-1], 0, out=layers[-1]) if depth else inputs) @ weights
            x += bias
            if added is not None and not depth:
                x += added
            layers.append(x)
        return layers

    def backward(self, activations: list[Floats], at_layer: Floats) -> tuple["Network", Floats]:
        """From the gradient at the output, those at the parameters and the first layer's sums."""
        at_weights, at_biases, ones = [], [], np.ones(len(at_layer), at_layer.dtype)
        for depth in reversed(range(len(self.weights))):
            at_weights.append(activations[depth].T @ at_layer)
            at_biases.append(ones @ at_layer)
            if depth:
                at_layer = at_layer @ self.weights[depth].T
                at_layer *= activations[depth] > 0
        return Network(tuple(at_weights[::-1]), tuple(at_biases[::-1])), at_layer
