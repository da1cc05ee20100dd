"""Evidence from a person's own data, for when there are too few others to compare with."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from samehand.algorithms.pointer.shapes import ORDERS, TERM_WEIGHTS, WAVES, Quantiles
from samehand.core.arrays import Ints

# Standard deviations of a term: from one sitting to the next, and from one person to another.
OWN_DRIFT, STRANGER_SHIFT = 0.04 * TERM_WEIGHTS[: len(ORDERS)], 0.12 * TERM_WEIGHTS[: len(ORDERS)]
DEGREES_OF_FREEDOM = 8
REDUNDANCY = 20  # the streams measure the same events many times over


@dataclass(frozen=True, eq=False)
class Alone:
    quantiles: Quantiles

    @classmethod
    def fit(cls, chunks: Sequence[Ints]) -> "Alone":
        return cls(Quantiles.fit(chunks))

    def log_ratio(self, codes: Ints) -> float:
        """Whether sampling and drift explain each term, or it takes a stranger's shift as well."""
        sums, total = self.quantiles.departures(codes)
        if not total.any():
            return np.nan
        counts, usual = self.quantiles.counts, self.quantiles.usual
        known, seen = counts.sum(axis=1, keepdims=True), total + 1e-9
        # Three more codes of the variance of a cosine, 1/2, steady the estimate for a rare stream.
        variance = (counts @ WAVES**2 - known * usual**2 + 1.5) / (known + 3)
        own = variance * (1 / seen + 1 / known) + OWN_DRIFT**2
        spreads = np.stack([own, own + STRANGER_SHIFT**2])
        tails = np.log1p((sums / seen) ** 2 / spreads / DEGREES_OF_FREEDOM)
        genuine, stranger = (np.log(spreads) + (DEGREES_OF_FREEDOM + 1) * tails).sum(
            axis=(1, 2)
        ) / 2
        return float(3 * np.arcsinh((stranger - genuine) / REDUNDANCY / 3))
