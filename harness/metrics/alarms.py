"""Precision and recall of misuse alarms, by Table 1 of Goharian and Ma 2005."""

import numpy as np

from samehand.core.outcome import Outcome
from samehand.metrics.bootstrap import Bootstrap, Replicates
from samehand.plugins.interfaces import Metric

# Rows are true levels and columns predicted ones, from L5 to L1: True alarm, False alarm or Missed.
CELLS = np.array([list(row) for row in ("TTMMM", "TTTMM", "FT---", "FF---", "FF---")])


class Precision(Metric):
    """The share of alarms that are true, on five levels of misuse."""

    lower_is_better = False
    error = "F"

    def measure(self, outcome: Outcome) -> float | None:
        if outcome.levels != len(CELLS):
            return None
        true, wrong = (outcome.counts[:, cell == CELLS].sum() for cell in ("T", self.error))
        return float(true / (true + wrong)) if true + wrong else None

    def resample(self, bootstrap: Bootstrap) -> Replicates | None:
        outcome = bootstrap.outcome
        cells = CELLS[outcome.grade, outcome.level]
        counted = np.isin(cells, ["T", self.error]) & (outcome.level >= 0)
        return bootstrap.share(cells == "T", counted)


class Recall(Precision):
    """True alarms as a share of themselves and undetected misuse, on five levels."""

    error = "M"
