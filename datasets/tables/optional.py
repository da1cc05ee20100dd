"""Joins the optional tables, of sessions and of trials, to the samples that they describe."""

from collections import Counter

import numpy as np
import polars as pl

from samehand.datasets.events.cleaning import ABSOLUTE_MS
from samehand.datasets.tables.columns import LABELS, LOG
from samehand.datasets.tables.marks import Markers
from samehand.errors import InputError
from samehand.io import values
from samehand.modalities.web import Browser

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
    rows, keys = _matched(labels, sessions, "sessions", counts)
    columns = [name for name in rows.columns if name not in keys]
    rows = rows.unique(keys, keep="first", maintain_order=True)
    joined = labels.join(rows, keys, "left", maintain_order="left")
    filled = pl.col(columns).forward_fill().backward_fill().over("user", "session")
    sizes = [
        name
        for name in columns
        if name in set(Browser.columns) - {"time"} and joined.schema[name].is_float()
    ]
    whole = joined.select(filled).cast(dict.fromkeys(sizes, pl.Int64), strict=False)
    return whole.with_row_index("sample")


def trials(
    labels: pl.DataFrame,
    table: pl.DataFrame,
    frauds: pl.Series,
    markers: Markers,
    counts: Counter[str],
) -> pl.DataFrame:
    """Corpus.trials: the table's claims, and each of the `frauds` against its own account."""
    grades = pl.Series("grade", np.zeros(len(frauds), np.int8))
    marked = pl.DataFrame([frauds.alias("probe"), labels["user"][frauds].alias("claim"), grades])
    if not table.height:
        return marked
    listed = _listed(labels, table, frauds, markers, counts)
    marked = marked.join(listed, ["probe", "claim"], "anti", maintain_order="left")
    return pl.concat([listed, marked], how="diagonal").sort("probe", maintain_order=True)


def _listed(
    labels: pl.DataFrame,
    table: pl.DataFrame,
    frauds: pl.Series,
    markers: Markers,
    counts: Counter[str],
) -> pl.DataFrame:
    """A row for each claim on each sample that the table names."""
    rows, keys = _matched(labels, table.drop("probe", strict=False), "trials", counts)
    joined = labels.with_row_index("probe").join(rows, keys, maintain_order="left_right")
    if joined.select(pl.col("user").n_unique().over(keys).max() > 1).item():
        raise InputError(
            f"several people have a recording with a trial's {', '.join(keys)}. "
            "Add user and session columns to the table of trials."
        )
    is_own = joined["user"] == joined["claim"]
    is_fraud = is_own & joined["probe"].is_in(frauds.implode())
    # Beside a grade, a column such as `attack` only describes the trial.
    suspect = markers.is_named if "grade" in joined else markers.may_mark
    suspects = {
        name: joined.select("user", value=values.present(joined[name]))
        for name in filter(suspect, joined.columns)
    }
    for rows in markers.read(suspects, is_needed="grade" not in joined).values():
        is_fraud |= rows["fraud"]
    if "grade" not in joined:
        joined = joined.with_columns(grade=(is_own & ~is_fraud).cast(pl.String))
    text = joined["grade"].str.strip_chars().str.to_lowercase()
    grade = text.replace(_GRADES).cast(pl.Float64, strict=False)
    valid = grade.is_in([float(level) for level in range(MAX_GRADE + 1)]).fill_null(False)
    if len(wrong := text.filter(~valid)):
        raise InputError(
            f"the grade {wrong[0]!r} is not 0 (impostor), 1 (genuine) or a level up to {MAX_GRADE}."
        )
    if (disputed := joined.filter(is_fraud & (grade > 0))).height:
        user, session, sample = disputed.select(LABELS).row(0)
        raise InputError(f"{user}/{session}/{sample} is marked as fraud, but graded as genuine.")
    graded = joined.with_columns(grade=grade.cast(pl.Int8))
    graded = graded.unique(["probe", "claim", "grade"], keep="first", maintain_order=True)
    if (twice := graded.filter(pl.struct("probe", "claim").is_duplicated())).height:
        user, session, sample, claim = twice.select(*LABELS, "claim").row(0)
        raise InputError(f"the trial of {user}/{session}/{sample} as {claim} has two grades.")
    return graded.select("probe", "claim", "grade", pl.exclude("probe", "claim", "grade", *LABELS))


def _matched(
    labels: pl.DataFrame, table: pl.DataFrame, kind: str, counts: Counter[str]
) -> tuple[pl.DataFrame, list[str]]:
    """The table's distinct rows, and the labels by which they name samples."""
    keys = [name for name in LABELS if name in table and not table[name].has_nulls()]
    columns = [name for name in table.columns if name not in (*LABELS, LOG)]
    if not keys or not columns:
        raise InputError(f"the table of {kind} needs a user, session or sample column, and values.")
    rows = table.select(*keys, *columns).unique(maintain_order=True)
    unmatched = rows.join(labels, keys, "anti").height
    if unmatched == rows.height:
        raise InputError(f"no row of the table of {kind} matches a recorded {keys[-1]}.")
    counts[f"Rows of {kind} with no recordings, ignored"] = unmatched
    return rows, keys
