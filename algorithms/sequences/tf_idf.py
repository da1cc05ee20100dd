"""Ridge regression on sparse TF-IDF vectors."""

from typing import Any

import numpy as np

from samehand.algorithms.evidence.ridge import kernel_ridge
from samehand.core.arrays import Floats, Ints

DENSE_FROM = 1 / 20  # of the rows: a column in more of them multiplies faster when dense


def idf_of(holding: Ints, samples: int) -> Floats:
    """From the number of samples that hold each term."""
    return np.asarray(1 + np.log((1 + samples) / (1 + holding)))


def linear_ridge(x: Any, targets: Floats, ridge: float) -> Floats:
    """The weights, columns by targets, for a CSR array with more columns than rows."""
    is_common = np.bincount(x.indices, minlength=x.shape[1]) > DENSE_FROM * x.shape[0]
    common, rare = x[:, is_common].toarray(), x[:, ~is_common]
    kernel = common @ common.T
    kernel += (rare @ rare.T).toarray()
    return np.asarray(x.T @ kernel_ridge(kernel, targets, ridge))
