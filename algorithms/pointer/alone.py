"""A one-class likelihood ratio, for when there are too few people to compare with."""

import numpy as np

from samehand.algorithms.evidence.calibration import compressed
from samehand.algorithms.pointer.shapes import ORDERS, TERM_WEIGHTS, WAVES, Quantiles
from samehand.core.arrays import Ints

# Chosen on the development splits of SapiMouse, Balabit and KMT.
# Standard deviations of a term: from one session to the next, and from one person to another.
OWN_DRIFT, IMPOSTOR_SHIFT = 0.04 * TERM_WEIGHTS[: len(ORDERS)], 0.12 * TERM_WEIGHTS[: len(ORDERS)]
DEGREES_OF_FREEDOM = 8
REDUNDANCY = 20  # the streams measure the same events this many times over
PRIOR_CODES = 3  # steady the variance of a rare stream
KNEE = 3  # nats; beyond it the ratio grows as a logarithm

COSINE_VARIANCE = 1 / 2


def log_ratio(own: Quantiles, codes: Ints) -> float:
    """Whether sampling and drift explain each term, or it takes an impostor's shift as well.

    Under both, the terms are independent and follow Student's t. NaN without codes.
    """
    sums, total = own.departures(codes)
    if not total.any():
        return np.nan
    known, seen = own.counts.sum(axis=1, keepdims=True), total + 1e-9
    squares = own.counts @ WAVES**2 - known * own.usual**2
    variance = (squares + PRIOR_CODES * COSINE_VARIANCE) / (known + PRIOR_CODES)
    genuine = variance * (1 / seen + 1 / known) + OWN_DRIFT**2
    variances = np.stack([genuine, genuine + IMPOSTOR_SHIFT**2])
    tails = (DEGREES_OF_FREEDOM + 1) * np.log1p((sums / seen) ** 2 / variances / DEGREES_OF_FREEDOM)
    as_genuine, as_impostor = -(np.log(variances) + tails).sum(axis=(1, 2)) / 2
    return float(compressed((as_genuine - as_impostor) / REDUNDANCY, KNEE))
