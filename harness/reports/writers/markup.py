"""Tables for HTML and Markdown."""

import html
import re
from collections.abc import Callable

from samehand.reports.tables import Cell, Table, aligned, printable, styled


def html_grid(table: Table, escape: Callable[[str], str] = html.escape) -> str:
    def line(tag: str, cells: list[Cell], attributes: str = "") -> str:
        texts = [styled(c, escape, "<strong>{}</strong>", " <small>{}</small>") for c in cells]
        texts = [text[:-2] + "&nbsp;*" if text.endswith(" *") else text for text in texts]
        sides = ["left" if c in table.texts else "center" for c in range(len(cells))]
        found = [f'<{tag} align="{s}">{t}</{tag}>' for s, t in zip(sides, texts, strict=True)]
        return f"<tr{attributes}>{''.join(found)}</tr>"

    head = line("th", [Cell(header) for header in table.headers])
    rows = enumerate(aligned(table).rows)
    body = [line("td", row, ' class="group"' * (index in table.breaks)) for index, row in rows]
    return "\n".join([f"<table>\n<thead>{head}</thead>\n<tbody>", *body, "</tbody>\n</table>"])


def as_html(table: Table) -> str:
    lines = [f"<h3>{html.escape(table.title)}</h3>"] if table.title else []
    lines += [f"<p>{html.escape(table.subtitle)}</p>"] if table.subtitle else []
    lines += [html_grid(table)] if table.rows else []
    lines += [f'<p class="note">{html.escape(note)}</p>' for note in table.notes]
    # As character references, so that the fragment reads the same in a page of any encoding.
    return "\n".join([*lines, ""]).encode("ascii", "xmlcharrefreplace").decode()


def as_markdown(table: Table) -> str:
    from tabulate import tabulate

    def escape(text: str) -> str:
        plain = re.sub(r"[\\`*_\[\]|~$]", r"\\\g<0>", html.escape(printable(text), quote=False))
        return re.sub(r"^([#+=-])(?=.)", r"\\\1", plain)

    body = [[styled(cell, escape, "**{}**", " ({})") for cell in row] for row in table.rows]
    align = ["left" if c in table.texts else "right" for c in range(len(table.headers))]
    headers = [escape(header) for header in table.headers]
    grid = tabulate(body, headers, "pipe", disable_numparse=True, colalign=align) if body else ""
    notes = "  \n".join(map(escape, table.notes))
    blocks = [table.title and f"### {escape(table.title)}", escape(table.subtitle), grid, notes]
    return "\n\n".join(filter(None, blocks)) + "\n"
