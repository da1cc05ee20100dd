"""When two queries count as the same."""

import polars as pl


def wording(column: str) -> pl.Expr:
    """A text's words without their case, order or punctuation, which no detector sees."""
    return pl.col(column).str.to_lowercase().str.extract_all(r"\w+").list.sort().list.join(" ")
