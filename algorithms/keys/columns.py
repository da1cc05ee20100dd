"""The columns that `fixed-text` reads, each family on a scale that makes it roughly normal."""

from dataclasses import dataclass

import numpy as np

from samehand.algorithms.keys.timings import Timings
from samehand.core.arrays import Floats, Ints, Vectors
from samehand.errors import NotApplicable
from samehand.plugins.interfaces import View
from samehand.plugins.samples import Samples

# Chosen on CMU's development split and on simulated features.
DURATION_KNEE = 20.0  # ms, where a scale turns logarithmic
EVEN_KNEE = 5.0  # the same, in median |x - origin|
CLEAR_GAIN = 5  # nats of likelihood that a skewed scale must bring

# Set by hand, and checked on the same data.
SKEW_KNEES = (0.2, 1.0)
# A column leaves its family if its spread is this many times larger or smaller than the family's,
# or its centre this many of those spreads away.
UNLIKE = 20


@dataclass(frozen=True, eq=False)
class Columns:
    """The inverse hyperbolic sine, asinh((x - origin) / knee), of some of a view's columns.

    Columns named `hold[...]` are a family, and share one transform. Except for timings, which
    are in milliseconds, the result does not depend on the offset or the unit of the values.
    """

    view: str | View
    names: tuple[str, ...]
    families: Ints
    origins: Floats
    knees: Floats

    @classmethod
    def fit(cls, samples: Samples, view: str | View, features: tuple[str, ...] = ()) -> "Columns":
        x = samples.vectors(view)
        vectors: Vectors = samples.recordings.view(view)
        names = np.array(vectors.names)
        stems = np.array([name.partition("[")[0] for name in vectors.names])
        used = np.isfinite(x).any(axis=0)
        if features:
            used &= np.isin(names, vectors.choose(features))
        elif "up_down" in stems:  # a down-down time is a hold plus an up-down time
            used &= stems != "down_down"
        if not used.any():
            raise NotApplicable("no enrolment sample has the features that it needs")
        x = np.where(np.isfinite(x), x, np.nan)[:, used]
        families: Ints = np.unique(stems[used], return_inverse=True)[1]
        if isinstance(view, Timings):
            origins, knees = np.zeros(len(families)), np.full(len(families), DURATION_KNEE)
        else:
            families = _commensurate(x, families)
            values = (x[~np.isnan(x) & (families == family)] for family in np.unique(families))
            origins, knees = np.array([_transform(own) for own in values])[families].T
        return cls(view, tuple(names[used].tolist()), families, origins, knees)

    def __call__(self, samples: Samples) -> Floats:
        x = samples.vectors(self.view, self.names)
        return np.where(np.isfinite(x), np.arcsinh((x - self.origins) / self.knees), np.nan)


def _commensurate(x: Floats, families: Ints) -> Ints:
    """The families, with a new one for each column whose offset or unit is unlike its family's."""
    centres = np.nanmedian(x, axis=0)
    spreads = np.nanmean(np.abs(x - centres), axis=0)
    unlike = np.zeros(len(families), bool)
    for family in np.flatnonzero(np.bincount(families) > 1):
        own = families == family
        if (varying := spreads[own & (spreads > 0)]).size:
            usual = np.quantile(varying, 0.5, method="lower")
            far = np.abs(centres - np.median(centres[own])) > UNLIKE * usual
            rescaled = (spreads > UNLIKE * usual) | ((spreads > 0) & (spreads < usual / UNLIKE))
            unlike |= own & (far | rescaled)
    apart = np.where(unlike, len(families) + np.arange(len(families)), families)
    return np.asarray(np.unique(apart, return_inverse=True)[1])


def _transform(x: Floats) -> tuple[float, float]:
    """An origin and a knee: nearly linear about the median, unless a logarithm that starts from
    one end makes the values clearly more normal."""

    def scale(origin: float, knee: float) -> tuple[float, float]:
        return origin, knee * float(np.median(np.abs(x[x != origin] - origin)))

    def log_likelihood(origin: float, knee: float) -> float:
        spread = np.arcsinh((x - origin) / knee).std()
        return -float(np.log(spread * np.hypot(x - origin, knee)).sum())

    if x.min() == x.max():
        return 0, abs(float(x.max())) or 1
    even = scale(float(np.median(x)), EVEN_KNEE)
    ends = [scale(end, knee) for end in (x.min(), x.max()) for knee in SKEW_KNEES]
    skewed = max(ends, key=lambda each: log_likelihood(*each))
    return skewed if log_likelihood(*skewed) > log_likelihood(*even) + CLEAR_GAIN else even
