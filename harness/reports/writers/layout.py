"""Fits a table to a line of fixed width, in the terminal or in LaTeX."""

import math
import re
from dataclasses import dataclass
from itertools import product, starmap

from rich.cells import cell_len, chop_cells

from samehand.reports.tables import Table, printable

LABEL_ROOM = 18  # labels are folded to this before columns move to a second grid
PROSE_ROOM = 30  # and text among the numbers to this
# Within a name, where it folds best: after a separator, and between the words of a class's name.
JOINTS = re.compile(r"(?<=[:=/+,])(?=\S)|(?<=\w{3}[._])(?=[A-Za-z])|(?<=[a-z])(?=[A-Z][a-z])")


@dataclass(frozen=True)
class Layout:
    beside: bool  # intervals stand beside their values, or else under them
    gap: int
    grids: list[dict[int, int]]  # the width of each column; every grid repeats the labels


def layout(table: Table, width: int, small: float = 1, room: int = LABEL_ROOM) -> Layout:
    """Numbers are never cut or folded. `small` is the width of an interval's letters."""
    columns = range(len(table.headers))
    later = table.texts - set(range(table.labels))

    lengths = [
        {(cell_len(row[c].text), math.ceil(small * len(row[c].interval))) for row in table.rows}
        for c in columns
    ]

    def widths(beside: bool) -> list[int]:
        def size(text: int, interval: int) -> int:
            return text + interval + 1 if beside and interval else max(text, interval)

        words = [max(map(len, header.split() or [" "])) for header in table.headers]
        found = [max([words[c], *starmap(size, lengths[c])]) for c in columns]
        return [min(n, PROSE_ROOM) if c in later else n for c, n in enumerate(found)]

    def spare(sizes: list[int], gap: int) -> int:
        return width - sum(sizes) - gap * (len(sizes) - 1)

    beside = spare(widths(True), 2) >= 0
    sizes = widths(beside)
    gap = 2 if spare(sizes, 2) >= 0 else 1
    for share, column in product((0.65, 1), columns):  # headings take the room that is left
        wanted = math.ceil(share * len(table.headers[column]))
        if 0 < wanted - sizes[column] <= spare(sizes, gap):
            sizes[column] = wanted
    labels = [min(size, room) for size in sizes[: table.labels]]
    grids: list[dict[int, int]] = [{}]
    for column in columns[table.labels :]:
        if grids[-1] and spare([*labels, *grids[-1].values(), sizes[column]], gap) < 0:
            grids.append({})
        grids[-1][column] = sizes[column]
    grids = [dict(enumerate(sizes[: table.labels])) | grid for grid in grids]
    for grid in grids:
        for _ in range(-spare(list(grid.values()), gap) if table.labels else 0):
            widest = max(columns[: table.labels], key=grid.__getitem__)
            grid[widest] = max(grid[widest] - 1, 4)
    return Layout(beside, gap, grids)


def fold_points(text: str, size: int) -> list[str]:
    """Pieces that may start a line: a spec folds at its separators."""
    pieces = re.findall(r"[^ :+/,-]+(?: [*†]$|[ :+/,-]*)|[ :+/,-]+", text)
    for cut in (JOINTS.split, lambda piece: chop_cells(piece, size)):
        pieces = [part for p in pieces for part in (cut(p) if cell_len(p.rstrip()) > size else [p])]
    return pieces


def folded(text: str, size: int) -> list[str]:
    if cell_len(text := printable(text)) <= size:
        return [text.rstrip()]
    lines = [""]
    for piece in fold_points(text, size):
        if lines[-1] and cell_len(lines[-1] + piece.rstrip()) > size:
            lines.append("")
        lines[-1] += piece
    return [line.rstrip() for line in lines]
