"""Tables for the terminal."""

import re
import textwrap
from collections.abc import Iterator
from dataclasses import replace

from rich.cells import cell_len

from samehand.core.arrays import groups
from samehand.reports.tables import DIGIT_SPACE, Cell, Table, aligned, printable
from samehand.reports.writers.layout import LABEL_ROOM, Layout, folded, layout

BOLD, DIM = 1, 2
NARROW_LABEL = 11  # holds `recommended`
MOST_IN_A_NOTE = 12  # rows
_ASIDES = r".* vs (best|ref\.)", "uses"  # the columns that may become notes, in this order


def paint(text: str, code: int, colour: bool) -> str:
    return f"\x1b[{code}m{text}\x1b[0m" if colour and code and text.strip() else text


def _fitted(table: Table, width: int) -> tuple[Table, Layout]:
    """To save a further grid, labels fold onto their intervals' line and asides become notes."""
    found = []
    for form in map(aligned, _forms(table)):
        for room in (LABEL_ROOM, NARROW_LABEL):
            plan = layout(form, width, room=room)
            if room == LABEL_ROOM or _folds_once(form, plan):
                found.append((form, plan))
                if len(plan.grids) == 1:
                    return form, plan
    return min(found, key=lambda each: len(each[1].grids))


def _forms(table: Table) -> Iterator[Table]:
    yield table
    forms = [table]
    for aside in _ASIDES if len(table.rows) <= MOST_IN_A_NOTE else ():
        further = [other for form in forms if (other := _as_note(form, aside)) is not form]
        yield from further
        forms += further


def _folds_once(table: Table, plan: Layout) -> bool:
    """Whether every label takes two lines at most, and keeps its words whole."""
    return all(
        len(folded(row[c].text, grid[c])) <= 2
        and all(cell_len(word) <= grid[c] for word in re.findall(r"\w+", row[c].text))
        for grid in plan.grids
        for row in table.rows
        for c in range(table.labels)
    )


def _as_note(table: Table, heading: str) -> Table:
    """Without the column that has such a heading. A note holds its cells, by system."""
    found = [c for c, header in enumerate(table.headers) if re.fullmatch(heading, header)]
    if not found or table.headers[0] != "system":
        return table
    column, names = found[0], [re.sub(r" [*†]$", "", row[0].text) for row in table.rows]
    cells = [(name, row[column]) for name, row in zip(names, table.rows, strict=True)]
    if len(set(names)) < len(names):
        return table
    parts = []
    for same in groups((each for each in cells if each[1].text), lambda each: each[1]):
        who, cell = ", ".join(name for name, _ in same), same[0][1]
        value = f"{cell.text} ({cell.interval})" if cell.interval else cell.text
        parts.append(
            f"{value} ({who})"
            if column in table.texts
            else f"{who} {value.replace(' ', DIGIT_SPACE)}"
        )
    return replace(
        table,
        headers=[header for c, header in enumerate(table.headers) if c != column],
        rows=[[cell for c, cell in enumerate(row) if c != column] for row in table.rows],
        notes=[
            f"{table.headers[column].replace('uses', 'Data used')}: {'; '.join(parts)}.",
            *table.notes,
        ],
        labels=table.labels - (column < table.labels),
    )


def as_text(table: Table, width: int, colour: bool) -> str:
    table, plan = _fitted(table, width)

    def line(text: str, code: int, size: int, is_label: bool, after: str = "") -> str:
        spare = size - cell_len(text + after)
        left = 0 if is_label else (spare + 1) // 2
        if colour:
            text, after = paint(text, code, colour), paint(after, DIM, colour)
        return f"{' ' * left}{text}{after}{' ' * (spare - left)}"

    def lines_of(cell: Cell, size: int, is_label: bool, is_header: bool) -> list[str]:
        """Each is exactly `size` wide."""
        weight = BOLD * cell.strong
        if is_label or is_header:
            found = [line(part, weight, size, is_label) for part in folded(cell.text, size)]
            under = folded(cell.interval, size) if cell.interval else []
            return found + [line(part, DIM, size, is_label) for part in under if part]
        text, interval = printable(cell.text), printable(cell.interval)
        if plan.beside or not interval.strip():
            return [
                line(text, weight, size, False, f" {interval}" if plan.beside and interval else "")
            ]
        return [line(text, weight, size, False), line(interval.strip(), DIM, size, False)]

    def row_lines(row: list[Cell], sizes: dict[int, int], is_header: bool = False) -> list[str]:
        cells = [lines_of(row[c], size, c in table.texts, is_header) for c, size in sizes.items()]
        height = max(map(len, cells))
        for cell, size in zip(cells, sizes.values(), strict=True):
            if len(cell) < height:
                at = 0 if is_header else len(cell)
                cell[at:at] = [" " * size] * (height - len(cell))
        return [(" " * plan.gap).join(parts) for parts in zip(*cells, strict=True)]

    def prose(text: str, code: int) -> list[str]:
        for letters in range(width, 0, -1):  # some are two columns wide
            wrapped = textwrap.wrap(printable(text), letters, break_on_hyphens=False)
            if all(cell_len(line) <= width for line in wrapped):
                break
        return [paint(line, code, colour) for line in wrapped]

    lines = [*prose(table.title, BOLD), *prose(table.subtitle, 0)]
    for sizes in plan.grids if table.rows else ():
        lines += row_lines([Cell(header) for header in table.headers], sizes, is_header=True)
        lines.append("─" * (sum(sizes.values()) + plan.gap * (len(sizes) - 1)))
        for index, row in enumerate(table.rows):
            lines += ([""] if index in table.breaks else []) + row_lines(row, sizes)
    lines += [line for note in table.notes for line in prose(note, DIM)]
    return "".join(line.replace(DIGIT_SPACE, " ").rstrip() + "\n" for line in lines)
