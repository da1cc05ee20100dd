"""One model for each kind of data that is present, and the sum of their evidence."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from samehand.core.arrays import Floats, Ints, Rng
from samehand.errors import NotApplicable
from samehand.plugins import registry
from samehand.plugins.interfaces import Algorithm, Model
from samehand.plugins.samples import Enrolment, Samples, or_missing


@dataclass(frozen=True)
class Recommended(Algorithm):
    """The best model for each kind of data present, fused by adding log-likelihood ratios.

    That is the product rule (Kittler et al. 1998). Each Modality names its models, best first.
    """

    compared_by_default: ClassVar[bool] = True

    def fit(self, enrolment: Enrolment, rng: Rng) -> Model:
        models, refusals = {}, []
        recordings = enrolment.samples.recordings
        for table in sorted(recordings.tables):
            for system in recordings.modality(table).systems:
                algorithm = (
                    registry.create(Algorithm, system) if isinstance(system, str) else system
                )
                try:
                    models[table] = enrolment.for_table(table).fit(algorithm)
                    break
                except NotApplicable as error:
                    refusals.append(str(error))
        if not models:
            raise NotApplicable("; ".join(refusals) or "it has no model for this kind of data")
        return Summed(models)


@dataclass(frozen=True, eq=False)
class Summed:
    """Kinds of data count as independent. One that a probe or a profile lacks adds nothing."""

    models: dict[str, Model]

    @property
    def rough(self) -> Any:
        return self._best_rank if any(map(_rough, self.models.values())) else None

    def _best_rank(self, probes: Samples, claims: Ints) -> Floats:
        """Negated. A high sum needs a high place in some kind of data."""
        best = np.full((len(probes), len(claims)), np.nan)
        for model in self.models.values():
            scores = or_missing(_rough(model) or model.score, probes, claims)
            ranks = np.array([np.sort(row).searchsorted(row) for row in -scores])
            best = np.fmax(best, np.where(np.isnan(scores), np.nan, -ranks))
        return best

    def wrapping(self, wrap: Callable[[Model], Model]) -> "Summed":
        """The same sum of these models, each as `wrap` gives it."""
        return replace(self, models={kind: wrap(own) for kind, own in self.models.items()})

    def updated(self, enrolment: Enrolment, changed: Ints) -> "Summed":
        each = self.models.items()
        return Summed({kind: enrolment.for_table(kind).update(own, changed) for kind, own in each})

    def score(self, probes: Samples, claims: Ints) -> Floats:
        total = np.full((len(probes), len(claims)), np.nan)
        for model in self.models.values():
            ratios = or_missing(model.score, probes, claims)
            total = np.where(np.isnan(total), ratios, total + np.nan_to_num(ratios))
        return total


def _rough(model: Model) -> Any:
    return getattr(model, "rough", None)
