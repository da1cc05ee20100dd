"""The papers' further tables, made from stored trials."""

from collections.abc import Callable, Iterator

import numpy as np
import polars as pl

from samehand.core.arrays import Ints
from samehand.core.outcome import Outcome
from samehand.evaluation.records import Record
from samehand.evaluation.results import Result, from_frame
from samehand.evaluation.store import Store
from samehand.reports.captions import captioned
from samehand.reports.results import tables_of, task_groups
from samehand.reports.tables import Cell, Table, alike, number, title


def tables_with_details(frame: pl.DataFrame, store: Store) -> list[Table]:
    """Each task's table, followed by the details that it asks for, of its first system."""
    tables = []
    for rows in alike(from_frame(frame), "suite", "task"):
        tables += [t for same in task_groups(rows) for t in captioned(tables_of(same), same)]
        for row, details in detail_tables(rows, store):
            tables += captioned(details, [row], main=False)
    return tables


def detail_tables(rows: list[Result], store: Store) -> Iterator[tuple[Result, list[Table]]]:
    """The first row of each setting of a task, with the tables that the task asks for."""
    for row in (same[0] for same in alike(rows, "data", "protocol")):
        wanted = [name for name in row.details if name in _DETAILS]
        record = store.read("rows", row.result) if wanted and row.result else None
        if record and (outcome := record.outcome()).counts.any():
            yield row, [_DETAILS[name](row, record, outcome) for name in wanted]


def level_names(levels: int) -> list[str]:
    """By grade, lowest first: L5 is strong misuse and L1 normal use."""
    return ["impostor", "genuine"] if levels == 2 else [f"L{levels - g}" for g in range(levels)]


def _profiles(row: Result, record: Record, outcome: Outcome) -> Table:
    def share(cells: np.ndarray, wrong: slice) -> Cell:
        return Cell(number("far", cells[:, wrong].sum() / cells.sum() if cells.any() else None))

    middle, body = outcome.levels // 2, []
    for name, counts in zip(record.people(), outcome.counts, strict=True):
        genuine, impostor = counts[outcome.levels - middle :], counts[:middle]
        if counts.any():
            body.append(
                [Cell(name), share(genuine, slice(middle)), share(impostor, slice(middle, None))]
            )
    return Table(
        title([row]), ["profile", "FRR %", "FAR %"], body, subtitle=f"{row.system}, by profile"
    )


def _levels(row: Result, record: Record, outcome: Outcome) -> Table:
    subtitle = f"{row.system}: true level by predicted level"
    return level_table(title([row]), subtitle, outcome.counts.sum(axis=0))


def level_table(name: str, subtitle: str, counts: Ints) -> Table:
    names = level_names(len(counts))
    body = [[Cell(n), *(Cell(f"{c:,}") for c in r)] for n, r in zip(names, counts, strict=True)]
    return Table(name, ["true", *names], body, subtitle=subtitle)


def _accepting(row: Result, record: Record, outcome: Outcome) -> Table:
    """Profiles that accept a sample together share the credit for naming its maker."""
    _, probe = np.unique(outcome.probe, return_inverse=True)
    accepting = np.bincount(probe, outcome.accepted)[probe[outcome.genuine]]
    own = outcome.accepted[outcome.genuine]
    others = accepting[own & (accepting > 1)] - 1
    cases = {
        "Its own profile alone accepts": f"{(own & (accepting == 1)).sum():,}",
        "Its own profile and others accept": f"{len(others):,}",
        "Others in those cases, mean": f"{others.mean():.1f}" if len(others) else "-",
        "Others in those cases, most": f"{others.max():.0f}" if len(others) else "-",
        "Its own profile rejects": f"{(~own).sum():,}",
        "Identified, %": number("rank1", (1 / accepting[own]).sum() / max(len(own), 1)),
    }
    body = [[Cell(case), Cell(count)] for case, count in cases.items()]
    subtitle = f"{row.system}: identification by the profiles that accept a sample"
    return Table(title([row]), ["case", "observed"], body, subtitle=subtitle)


_DETAILS: dict[str, Callable[[Result, Record, Outcome], Table]] = {
    "profiles": _profiles,
    "levels": _levels,
    "accepting": _accepting,
}
