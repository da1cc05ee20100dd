"""Session variables 1-9 (Table 2.4)."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from samehand.algorithms.features.summaries import hashes
from samehand.core.arrays import Vectors
from samehand.core.corpus import Recordings
from samehand.errors import NotApplicable
from samehand.plugins.interfaces import View

TEXTS = ("country", "country_name", "address", "agent")
SIZES = ("width", "height", "depth", "history")
NAMES = (*TEXTS, *SIZES, "hour", "minute")
NUMBERS = (1, 2, 3, 4, 5, 6, 7, 8, 9, 9)


@dataclass(frozen=True)
class Browser(View):
    """Browser variables: texts as stable hashes in [0, 1), the screen, and the time of day."""

    def compute(self, recordings: Recordings) -> Vectors:
        table = recordings.table("browser")
        found = {
            name: hashes(table[name].cast(pl.String)) / 2.0**63
            if name in TEXTS
            else table[name].cast(pl.Float64, strict=False)
            for name in (*TEXTS, *SIZES, "time")
            if name in table.columns
        }
        if not found:
            raise NotApplicable(f"needs a browser variable: {', '.join(TEXTS + SIZES)} or time")
        if "time" in found:
            minutes = found.pop("time") // 60_000
            found.update(hour=minutes // 60 % 24, minute=minutes % 60)
        values = np.full((recordings.size, len(NAMES)), np.nan)
        for name, column in found.items():
            values[table["sample"].to_numpy(), NAMES.index(name)] = column.to_numpy()
        return Vectors(values, NAMES, NUMBERS)
