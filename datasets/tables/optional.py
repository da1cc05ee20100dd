"""Joins the optional tables, of sessions and of trials, to the samples that they describe."""

from collections import Counter

import polars as pl

from samehand.datasets.events.cleaning import ABSOLUTE_MS
from samehand.datasets.tables.columns import BROWSER, LABELS, LOG
from samehand.errors import InputError

MAX_GRADE = 20
_GRADES = dict.fromkeys(["genuine", "true", "yes"], "1") | dict.fromkeys(
    ["impostor", "imposter", "false", "no"], "0"
)


def dated(starts: pl.DataFrame, sessions: pl.DataFrame) -> pl.DataFrame:
    """Adds when each session `began`, for events whose clock does not say."""
    if "time" not in sessions or "session" not in sessions:
        return starts
    keys = [name for name in LABELS[:2] if name in sessions]
    began = sessions.filter(pl.col("time") >= ABSOLUTE_MS).group_by(keys).agg(began=pl.min("time"))
    return starts.join(began, keys, "left")


def browser(labels: pl.DataFrame, sessions: pl.DataFrame, counts: Counter[str]) -> pl.DataFrame:
    """One row of variables per sample. A sample without its own takes its session's nearest."""
    joined, columns = _joined(labels, sessions, "sessions", counts)
    filled = pl.col(columns).forward_fill().backward_fill().over("user", "session")
    sizes = [name for name in columns if name in BROWSER and joined.schema[name].is_float()]
    whole = joined.select(filled).cast(dict.fromkeys(sizes, pl.Int64), strict=False)
    return whole.with_row_index("sample")


def with_trials(
    labels: pl.DataFrame, trials: pl.DataFrame, counts: Counter[str]
) -> tuple[pl.DataFrame, int]:
    """The labels with `claim` and `grade`, and the number of grades."""
    joined, _ = _joined(labels, trials, "trials", counts)
    if "grade" not in joined:
        joined = joined.with_columns(grade=(pl.col("user") == pl.col("claim")).cast(pl.String))
    text = joined["grade"].str.strip_chars().str.to_lowercase()
    grade = text.replace(_GRADES).cast(pl.Float64, strict=False)
    valid = grade.is_in([float(level) for level in range(MAX_GRADE + 1)]).fill_null(False)
    if len(wrong := text.filter(joined["claim"].is_not_null() & ~valid)):
        raise InputError(
            f"the grade {wrong[0]!r} is not 0 (impostor), 1 (genuine) or a level up to {MAX_GRADE}."
        )
    graded = joined.select(*LABELS, "claim", grade=grade.cast(pl.Int8))
    return graded, max(2, graded.select(pl.max("grade").fill_null(0)).item() + 1)


def _joined(
    labels: pl.DataFrame, table: pl.DataFrame, kind: str, counts: Counter[str]
) -> tuple[pl.DataFrame, list[str]]:
    keys = [name for name in LABELS if name in table and not table[name].has_nulls()]
    columns = [name for name in table.columns if name not in (*LABELS, LOG)]
    if not keys or not columns:
        raise InputError(f"the table of {kind} needs a user, session or sample column, and values.")
    rows = table.select(*keys, *columns).unique(maintain_order=True)
    if kind == "trials":
        owners = (
            labels.join(rows, keys, "semi").group_by(keys).agg(pl.col("user").n_unique().alias("n"))
        )
        if rows.select(keys).is_duplicated().any() or (owners["n"] > 1).any():
            raise InputError(
                f"a trial is named twice by {', '.join(keys)}. Add user and session columns."
            )
    rows = rows.unique(keys, keep="first", maintain_order=True)
    unmatched = rows.join(labels, keys, "anti").height
    if unmatched == rows.height:
        raise InputError(f"no row of the table of {kind} matches a recorded {keys[-1]}.")
    counts[f"Rows of {kind} with no recordings, ignored"] = unmatched
    return labels.join(rows, keys, "left", maintain_order="left"), columns
