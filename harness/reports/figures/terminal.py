"""Draws a chart in Braille dots, two by four to a character."""

import numpy as np

from samehand.core.arrays import Ints
from samehand.reports.details import level_table
from samehand.reports.figures.chart import Chart, Series
from samehand.reports.writers.layout import folded
from samehand.reports.writers.text import DIM, as_text, paint

HEIGHT, MARGIN = 20, 8
_DOTS = ((0x01, 0x02, 0x04, 0x40), (0x08, 0x10, 0x20, 0x80))
_COLOURS = (34, 31, 32, 35, 33, 36, 95, 37, 91, 92)


def sketch(chart: Chart, width: int = 80, colour: bool = False) -> str:
    """Curves carry their number in the legend, so they can be told apart without colour."""
    title = " · ".join(filter(None, [chart.title, chart.task, chart.mark]))
    if chart.matrix is not None:
        return as_text(
            level_table(title, "True level by predicted level", chart.matrix), width, colour
        )
    columns = max(min(width, 100) - MARGIN - 2, 20)
    dots, numbers = np.zeros((HEIGHT, columns), int), {}
    codes = np.zeros_like(dots)
    for series in sorted(chart.series, key=lambda s: -99 if s.colour is None else -s.colour):
        x, y = _cells(chart, series, columns)
        np.bitwise_or.at(dots, (y // 4, x // 2), np.array(_DOTS)[x % 2, y % 4])
        codes[y // 4, x // 2] = _code(series)
        if series.colour is not None and len(x):
            at = int(len(x) * (0.2 + 0.065 * series.colour))
            if series.label:
                numbers[y[at] // 4, x[at] // 2] = paint(
                    str((series.colour + 1) % 10), _code(series), colour
                )
    rows = {
        round((1 - float(chart.y.share(v))) * (HEIGHT - 1)): t for v, t in chart.y.ticks().items()
    }
    lines = [*folded(title, width), chart.y.label]
    for row in range(HEIGHT):
        cells = (
            numbers.get((row, c)) or paint(chr(0x2800 + d) if d else " ", codes[row, c], colour)
            for c, d in enumerate(dots[row])
        )
        lines.append(
            f"{rows.get(row, ''):>{MARGIN - 1}} {'┤' if row in rows else '│'}{''.join(cells)}"
        )
    rule, scale = ["─"] * columns, ""
    for value, text in chart.x.ticks().items():
        at = round(float(chart.x.share(value)) * (columns - 1))
        rule[at] = "┬"
        scale = f"{scale} ".ljust(MARGIN + 1 + min(at - len(text) // 2, columns - len(text))) + text
    lines += [
        f"{'└':>{MARGIN + 1}}{''.join(rule)}",
        scale,
        chart.x.label.center(2 * MARGIN + columns),
    ]
    for series in (series for series in chart.series if series.label):
        key = paint(
            "·" if series.colour is None else str((series.colour + 1) % 10), _code(series), colour
        )
        lines.append(f"{key} " + "\n  ".join(folded(series.label, width - 2)))
    lines += [line for note in chart.notes for line in folded(note, width)]
    return "".join(line.rstrip() + "\n" for line in lines)


def _code(series: Series) -> int:
    return DIM if series.colour is None else _COLOURS[series.colour]


def _cells(chart: Chart, series: Series, columns: int) -> tuple[Ints, Ints]:
    """The dots that the series passes through, in order, counted from the top left."""
    x, y = series.x, series.y
    if series.style == "bars":
        x, y = x.repeat(2), np.pad(y.repeat(2), 1)
    x, y = chart.x.share(x) * (2 * columns - 1), (1 - chart.y.share(y)) * (4 * HEIGHT - 1)
    if series.style != "dots":
        along = np.append(0, np.hypot(np.diff(x), np.diff(y)).cumsum())
        steps = np.arange(0, along[-1] + 0.5, 4 if series.style == "guide" else 0.7)
        x, y = np.interp(steps, along, x), np.interp(steps, along, y)
    across, down = x.round().astype(int), y.round().astype(int)
    inside = (across >= 0) & (across < 2 * columns) & (down >= 0) & (down < 4 * HEIGHT)
    return across[inside], down[inside]
