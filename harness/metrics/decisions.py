"""Rates at the threshold that the system, or its dev trials, chose."""

from dataclasses import replace
from typing import Any

import numpy as np

from samehand.core.outcome import Outcome
from samehand.metrics.bootstrap import Bootstrap, Replicates
from samehand.plugins.interfaces import Metric


class Far(Metric):
    """False acceptance rate: the share of impostor trials that are accepted."""

    genuine = False

    def measure(self, outcome: Outcome) -> float | None:
        half, table = outcome.levels // 2, outcome.counts.sum(0)
        decided = table[-half:] if self.genuine else table[:half]
        wrong = decided[:, :half] if self.genuine else decided[:, half:]
        return float(wrong.sum() / decided.sum()) if decided.any() else None

    def resample(self, bootstrap: Bootstrap) -> Replicates | None:
        outcome = bootstrap.outcome
        among = outcome.genuine if self.genuine else outcome.impostor
        return bootstrap.share(outcome.accepted != self.genuine, among & (outcome.level >= 0))


class Frr(Far):
    """False rejection rate: the share of genuine trials that are rejected."""

    genuine = True


class Origin(Metric):
    """The distance of (FAR, FRR) from the origin."""

    def combine(self, far: Any, frr: Any) -> Any:
        return np.hypot(far, frr)

    def measure(self, outcome: Outcome) -> float | None:
        far, frr = Far().measure(outcome), Frr().measure(outcome)
        return None if far is None or frr is None else float(self.combine(far, frr))

    def resample(self, bootstrap: Bootstrap) -> Replicates | None:
        far, frr = Far().resample(bootstrap), Frr().resample(bootstrap)
        if far is None or frr is None:
            return None
        combined = far.with_values(self.combine(far.values, frr.values), frr)
        return replace(combined, most=float(self.combine(1, 1)))


class Hter(Origin):
    """Half total error rate: the mean of FAR and FRR."""

    def combine(self, far: Any, frr: Any) -> Any:
        return (far + frr) / 2


class Abstained(Metric):
    """The share of trials that got no score."""

    def measure(self, outcome: Outcome) -> float | None:
        return outcome.abstained / outcome.trials if outcome.trials else None

    def resample(self, bootstrap: Bootstrap) -> Replicates | None:
        scores = bootstrap.outcome.score
        return bootstrap.share(np.isnan(scores), np.ones(len(scores), bool))
