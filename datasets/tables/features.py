"""Keeps what merely numbers or names the rows out of a table of features."""

import re

import polars as pl

from samehand.errors import InputError

_IDENTIFIER = re.compile(
    r"(.*[ _.-])?(id|uid|uuid|idx)|(row|line|record|trial|attempt|entry|sample|session|user)"
    r"[ _.-]?(no|nr|num|number|index|id)?|index|no|nr|#|label|class|target|fold|split|group"
    r"|subject|participant|rep|repetition|timestamp|date|unnamed: \d+|__.*"
)
ENOUGH_ROWS = 12  # with fewer, a real measurement could look like a counter by chance


def measurements(table: pl.DataFrame, notes: list[str]) -> pl.DataFrame:
    """The labels, `time`, and the columns that measure something."""
    columns = [
        name for name, dtype in table.schema.items() if dtype == pl.Float64 and name != "time"
    ]
    table = table.with_columns(pl.when(pl.col(name).is_finite()).then(name) for name in columns)
    reasons = {name: reason for name in columns if (reason := _fault(table, name))}
    for reason in dict.fromkeys(reasons.values()):
        names = [name for name in reasons if reasons[name] == reason]
        notes.append(f"Not used as features, {reason}: {', '.join(names[:20])}.")
    if len(reasons) == len(columns):
        raise InputError("it is no table of events, keystrokes or visits, and has no features.")
    return table.drop(reasons)


def _fault(table: pl.DataFrame, name: str) -> str | None:
    column, value = table[name], pl.col(name)
    if column.null_count() == table.height:
        return "as they hold no numbers"
    if _IDENTIFIER.fullmatch(name):
        return "as they are named like identifiers"
    people = table["user"].n_unique()
    if people < 2 or table.height - people < ENOUGH_ROWS or column.n_unique() == 1:
        return None
    if table.select(pl.struct("user", name).n_unique()).item() == people:
        return "as they never vary within a person"
    if (column == column.round()).all():
        steps = table.select(
            rising=value.diff().over("user"), ranked=value.sort().diff().over("user")
        )
        if (
            (steps["rising"] > 0).all()
            or (steps["ranked"] == 1).all()
            or (column.sort().diff() == 1).all()
        ):
            return "as they count the rows"
    return None
