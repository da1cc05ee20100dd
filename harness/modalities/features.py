"""Features that were computed elsewhere."""

import re

import numpy as np
import polars as pl

from samehand.core.arrays import Floats
from samehand.core.modality import Modality
from samehand.modalities.feature_names import masked_names

TYPED = re.compile(
    r"(card|credit[\W_]?card|pan|pin|cv[cv]|otp|ssn|iban|account|phone|zip|pass(word|code|phrase)"
    r"|typed|((key|char|vk|scan)[\W_]?)?code)([\W_]?(no|nr|num|number|code))?s?[\W_]?\d*",
    re.IGNORECASE,
)
LONGEST_MEASURE = 1e11  # a whole number past this is an identifier: in nanoseconds it is 100 s


def _is_typed(column: pl.Series) -> bool:
    if TYPED.fullmatch(column.name):
        return True
    values = column.to_numpy()
    long = values[values >= LONGEST_MEASURE]
    return 2 * len(long) > column.count() and not (long % 1).any()


class Features(Modality):
    """One row per sample, with numbers under any names."""

    table = "features"
    times, wide = (), True
    systems = ("fixed-text:view=features",)
    enough, fewest = 0.9, 0

    def count(self, table: pl.DataFrame) -> int:
        return table.width - 1

    def amounts(self, table: pl.DataFrame, samples: int) -> Floats:
        known = np.isfinite(table.drop("sample").to_numpy()).sum(axis=1)
        return np.bincount(table["sample"].to_numpy(), known, samples).astype(float)

    def measures(self, table: pl.DataFrame) -> list[pl.Expr]:
        return [pl.nth(index) for index, name in enumerate(table.columns) if name != "sample"]

    def withheld(self, table: pl.DataFrame) -> list[str]:
        """The columns that hold what was typed, as a card's number or a key's code."""
        return [column.name for column in table if _is_typed(column)]

    def mask(self, table: pl.DataFrame) -> pl.DataFrame:
        if typed := self.withheld(table):
            table = table.drop(typed) if table.width - len(typed) > 1 else table.clear()
        names = zip(table.columns, masked_names(table.columns), strict=True)
        changed = {old: new for old, new in names if old != new}
        return table.rename(changed) if changed else table
