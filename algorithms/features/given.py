"""Features that the user computed."""

from dataclasses import dataclass

import numpy as np

from samehand.core.arrays import Vectors
from samehand.core.corpus import Recordings
from samehand.plugins.interfaces import View


@dataclass(frozen=True)
class Features(View):
    """The numbers of a feature table, as they are."""

    def compute(self, recordings: Recordings) -> Vectors:
        table = recordings.table("features")
        numbers = table.drop("sample")
        values = np.full((recordings.size, numbers.width), np.nan)
        values[table["sample"].to_numpy()] = numbers.to_numpy()
        return Vectors(values, tuple(numbers.columns))
