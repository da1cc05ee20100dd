"""Writes results in each output format. Whatever users named stays text in all of them."""

import html
import io
import re
import unicodedata
from collections.abc import Callable, Sequence

import polars as pl
from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from samehand.errors import unknown
from samehand.reports import FORMATS
from samehand.reports.tables import Cell, Table, result_tables

_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "]": "{]}"}
    | {"*": "{*}", "–": "--", "×": r"$\times$", "≤": r"$\leq$", "≥": r"$\geq$", "′": "'"}
)


def render(
    frame: pl.DataFrame,
    format: str = "table",
    tables: Sequence[Table] | None = None,
    width: int = 80,
    colour: bool = False,
) -> str:
    """JSON and CSV hold the frame. The other formats show tables, by default one per task."""
    if format not in FORMATS:
        raise unknown("format", format, FORMATS)
    if format == "json":
        return frame.write_json() + "\n"
    if format == "csv":
        # A leading apostrophe stops a spreadsheet from running a cell as a formula.
        inert = pl.col(pl.String).str.replace(r"^(\s*[=+\-@]|[\t\r])", "'$1")
        return frame.with_columns(inert).write_csv()
    shown = result_tables(frame) if tables is None else tables
    if format == "table":
        return "\n".join(_terminal(table, width, colour) for table in shown)
    return "\n".join(
        {"markdown": _markdown, "latex": _latex, "html": as_html}[format](t) for t in shown
    )


def printable(text: str) -> str:
    """Control characters would move the cursor or break a table's line."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]", " ", text)


def as_html(table: Table) -> str:
    def cell(tag: str, column: int, content: str) -> str:
        side = "left" if column < table.labels else "right"
        return f'<{tag} style="text-align:{side}">{content}</{tag}>'

    def text(value: Cell) -> str:
        return _styled(value, html.escape, "<strong>{}</strong>", " <small>{}</small>")

    head = "".join(cell("th", i, html.escape(header)) for i, header in enumerate(table.headers))
    body = ["".join(cell("td", i, text(value)) for i, value in enumerate(r)) for r in table.rows]
    lines = [f"<h3>{html.escape(table.title)}</h3>"]
    lines += [f"<p>{html.escape(table.subtitle)}</p>"] if table.subtitle else []
    lines += [f"<table>\n<thead><tr>{head}</tr></thead>\n<tbody>"]
    lines += [*(f"<tr>{row}</tr>" for row in body), "</tbody>\n</table>"]
    lines += [f'<p class="note">{html.escape(note)}</p>' for note in table.notes]
    # As character references, so that the fragment reads the same in a page of any encoding.
    return "\n".join([*lines, ""]).encode("ascii", "xmlcharrefreplace").decode()


def _styled(cell: Cell, escape: Callable[[str], str], strong: str, interval: str) -> str:
    text = escape(printable(cell.text))
    text = strong.replace("{}", text) if cell.strong else text
    return text + (interval.replace("{}", escape(cell.interval)) if cell.interval else "")


def _terminal(table: Table, width: int, colour: bool) -> str:
    console = Console(file=io.StringIO(), width=width, force_terminal=colour, highlight=False)
    with console.capture() as capture:
        console.print(Text(printable(table.title), "bold"))
        if table.subtitle:
            console.print(Text(printable(table.subtitle)))
        for grid in _grids(table, width) if table.rows else ():
            console.print(grid)
        for note in table.notes:
            console.print(Text(printable(note), "dim"))
    return "".join(line.rstrip() + "\n" for line in capture.get().splitlines())


def _grids(table: Table, width: int, label_room: int = 18) -> list[RichTable]:
    """Intervals stand beside their values, or under them; numbers are never cut or folded."""
    columns = range(len(table.headers))
    labels = list(columns[: table.labels])

    def widths(beside: bool) -> list[int]:
        def size(cell: Cell) -> int:
            lengths = len(cell.text), len(cell.interval)
            return sum(lengths) + 1 if beside and cell.interval else max(lengths)

        words = [max(map(len, header.split() or [""])) for header in table.headers]
        return [1 + max([words[c], *(size(row[c]) for row in table.rows)]) for c in columns]

    beside = sum(widths(True)) + len(columns) <= width
    sizes = widths(beside)
    room = width - sum(min(sizes[c], label_room) for c in labels)
    pages: list[list[int]] = [[]]
    for column in columns[table.labels :]:
        if pages[-1] and sum(sizes[c] for c in pages[-1]) + sizes[column] > room:
            pages.append([])
        pages[-1].append(column)
    return [_grid(table, labels + page, sizes, beside) for page in pages]


def _grid(table: Table, columns: list[int], sizes: list[int], beside: bool) -> RichTable:
    grid = RichTable(
        box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 0, 0, beside)
    )
    for column in columns:
        header = Text(printable(table.headers[column]))
        if column < table.labels:
            grid.add_column(header, overflow="fold")
        else:
            grid.add_column(
                header, justify="right", width=sizes[column] - 1 + beside * (column > 0)
            )
    for row in table.rows:
        texts = []
        for column in columns:
            cell = row[column]
            texts.append(Text.assemble((printable(cell.text), "bold" if cell.strong else "")))
            if cell.interval:
                texts[-1].append(f"{' ' if beside else chr(10)}{cell.interval}", "dim")
        grid.add_row(*texts)
    return grid


def _markdown(table: Table) -> str:
    from tabulate import tabulate

    def escape(text: str) -> str:
        plain = re.sub(r"[\\`*_\[\]|~$]", r"\\\g<0>", html.escape(printable(text), quote=False))
        return re.sub(r"^([#+=-])(?=.)", r"\\\1", plain)

    body = [[_styled(cell, escape, "**{}**", " ({})") for cell in row] for row in table.rows]
    align = ["left" if c < table.labels else "right" for c in range(len(table.headers))]
    headers = [escape(header) for header in table.headers]
    grid = tabulate(body, headers, "pipe", disable_numparse=True, colalign=align) if body else ""
    blocks = [f"### {escape(table.title)}", escape(table.subtitle), grid, *map(escape, table.notes)]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _latex(table: Table) -> str:
    def escape(text: str) -> str:
        # pdfLaTeX stops at letters that it has no font for, so those are written as code points.
        def known(letter: str) -> bool:
            return ord(letter) < 0x180 or ord(letter) in _LATEX

        letters = unicodedata.normalize("NFC", printable(text))
        return "".join(c if known(c) else f"[U+{ord(c):04X}]" for c in letters).translate(_LATEX)

    body = [[_styled(c, escape, r"\textbf{{}}", r" {\tiny {}}") for c in row] for row in table.rows]
    lines = [" & ".join(row) + r" \\" for row in [list(map(escape, table.headers)), *body]]
    align = "l" * table.labels + "r" * (len(table.headers) - table.labels)
    caption = escape(". ".join(filter(None, [table.title, table.subtitle])))
    return "\n".join(
        [
            r"\begin{table}[ht]\centering\footnotesize\setlength{\tabcolsep}{3pt}",
            rf"\caption{{{caption}}}",
            rf"\begin{{tabular}}{{{align}}}",
            *[r"\toprule", lines[0], r"\midrule", *lines[1:], r"\bottomrule"],
            r"\end{tabular}",
            *(rf"\par {escape(note)}" for note in table.notes),
            "\\end{table}\n",
        ]
    )
