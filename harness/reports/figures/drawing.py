"""Draws a chart with matplotlib, without pyplot or any state of its own."""

import io
import logging
import unicodedata
import warnings
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont, get_font
from scipy import special

from samehand.errors import InputError, within
from samehand.evaluation.sources import Folder
from samehand.files import write_whole
from samehand.reports.figures.chart import COLOURS, Chart, Series
from samehand.reports.figures.fonts import families_for
from samehand.reports.figures.tasks import stored_charts
from samehand.reports.ranking import Names
from samehand.reports.writers.layout import folded

# Inches. Fixed places make a figure several times quicker to draw than a layout engine does.
COLUMN = 3.4  # the width in a paper of two columns
RIGHT, EDGE, LINE, HANDLE = 0.16, 0.04, 0.15, 0.46
GREY, INK, FAINT, WARNING = "#8b949e", "#1f2328", "#57606a", "#9a3412"
DASHES = [(), (4, 1.5), (1, 1.2), (5, 1.2, 1, 1.2), (8, 2), (4, 1, 1, 1, 1, 1), (2, 2), (1, 2.5)]
DASHES += [(8, 1.2, 2.5, 1.2), (3, 4)]
MARKERS = "osD^vPX<>p"
_STYLE: Any = {
    "font.size": 8.5,
    "hatch.linewidth": 0.5,
    "savefig.dpi": 300,
    "text.parse_math": False,
    "text.usetex": False,
    "text.color": INK,
    "axes.edgecolor": GREY,
    "axes.linewidth": 0.6,
    "figure.autolayout": False,
    "figure.constrained_layout.use": False,
    "pdf.fonttype": 42,  # publishers refuse Type 3
    "ps.fonttype": 42,
    "svg.fonttype": "none",
    "svg.hashsalt": "samehand",
}
FILES: dict[str, dict[str, None]] = {  # without dates, so that the same results give the same file
    "svg": dict.fromkeys(("Date", "Creator", "Format", "Type")),
    "pdf": {"CreationDate": None},
    "png": {},
}
log = logging.getLogger("samehand")


class _Figure(Figure):
    """Fonts are embedded when a figure is saved, so its style has to hold then too."""

    def savefig(self, *arguments: Any, **keywords: Any) -> None:
        with rc_context(_STYLE):
            super().savefig(*arguments, **keywords)


def figure(
    kind: Any = "det",
    suite: Any = None,
    *,
    task: Names = None,
    system: Names = None,
    results: Folder = None,
    title: str | bool = True,
    width: float = COLUMN,
    output: Folder = None,
) -> Figure:
    """One figure of a frame's rows, or of one stored task. Rates on its axes are percentages.

    Args:
        kind: det, roc, scores, cmc, pool, plane, users, levels, evidence or groups.
        suite: Rows from `compare`, `run`, `score` or `leaderboard`, which may also come before
            the kind. Or else as for `leaderboard`.
        task, results: As for `leaderboard`. Without a frame, they must leave one task.
        system: Only these systems, by label.
        title: Your own, or False for none. Synthetic data is labelled either way.
        width: In inches; by default one column of two. Text keeps its size.
        output: An .svg, .pdf or .png file to save it in as well.
    """
    if not isinstance(kind, str):
        kind, suite = "det" if suite is None else suite, kind
    within("width", width, 2.5, 20)
    if output and (suffix := Path(output).suffix.lower()[1:]) not in FILES:
        raise InputError(f"A figure is an .svg, .pdf or .png file, not {Path(output).name}.")
    chart, *others = found = stored_charts(kind, suite, task, system, results)
    if others:
        names = ", ".join(each.task + (" (synthetic)" if each.mark else "") for each in found)
        raise InputError(f"A figure shows one task. Name a suite and a task among: {names}.")
    if title is not True:
        chart = replace(chart, title=title or "", subject="")
    texts = chart.title, chart.subject, chart.x.label, chart.y.label, *chart.y.names, *chart.notes
    families, lacking = families_for("".join([*texts, *(each.label for each in chart.series)]))
    with rc_context({"font.family": families}):
        drawn = draw(chart, width)
    if output:
        write_whole(Path(output), encoded(drawn, suffix))
        if lacking and suffix != "svg":  # whose reader brings the fonts
            log.warning(f"No installed font has {lacking[:10]}, so {output} shows boxes. Use .svg.")
    return drawn


def encoded(drawn: Figure, suffix: str) -> bytes:
    content = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # one for each letter
        drawn.savefig(content, format=suffix, metadata=FILES[suffix])
    return content.getvalue()


@cache
def _advance(letter: str, weight: str) -> float:
    """In ems. A letter that the font lacks comes from the reader's, where it may be square."""
    font = get_font(findfont(FontProperties(family="DejaVu Sans", weight=weight)))
    if not (index := font.get_char_index(ord(letter))):
        return 1.3 if unicodedata.category(letter) == "So" else 1.05  # emoji are wider still
    font.set_size(100, 72)
    return float(font.load_glyph(index).linearHoriAdvance) / 6553600


def _inches(line: str, size: float, weight: str = "normal") -> float:
    return 1.03 * size / 72 * sum(_advance(letter, weight) for letter in line)  # hinting widens


def _fitted(text: str, room: float, size: float, weight: str = "normal") -> list[str]:
    """The text in lines of at most `room` inches."""
    for letters in range(min(2 * len(text), int(200 * room / size)), 1, -1):
        lines = folded(text, letters)
        if all(_inches(line, size, weight) <= room for line in lines):
            return lines
    return list(text)


@rc_context(_STYLE)
def draw(chart: Chart, width: float = COLUMN) -> Figure:
    """Title above the plot, legend and notes under it, so that nothing covers a curve."""
    rows = {y: _fitted(text, width / 3, 8) for y, text in chart.y.ticks().items()}
    left = 0.3 + max((_inches(line, 8) for lines in rows.values() for line in lines), default=0)
    across, text = width - left - RIGHT, width - 2 * EDGE
    up = max(min(0.8 * across, 3.2), 1.9)
    if chart.y.names:
        up = max(up, len(rows) * LINE * max(*map(len, rows.values()), len(chart.series) / 2))
    heads = [
        (_fitted(words, width - left - EDGE, size, weight), size, weight, colour)
        for words, size, weight, colour in (
            (chart.title, 9.5, "bold", INK),
            (chart.subject, 8, "normal", FAINT),
            (chart.mark, 7.5, "bold", WARNING),
        )
        if words
    ]
    keys = {each: _fitted(each.label, text - HANDLE, 8) for each in chart.series if each.label}
    notes = [line for note in chart.notes for line in _fitted(note, text, 7.5)]
    x_label = _fitted(chart.x.label, across, 8.5)
    under = 0.28 + LINE * len(x_label)
    below = under + LINE * (sum(map(len, keys.values())) + len(notes)) + 2 * EDGE
    above = 0.08 + sum(LINE * size / 8 * len(lines) for lines, size, *_ in heads)
    height = above + up + below
    drawn = _Figure((width, height))
    axes = drawn.add_axes((left / width, below / height, across / width, up / height))

    def write(x: float, y: float, lines: list[str], **style: Any) -> None:
        drawn.text(x / width, y / height, "\n".join(lines), va="bottom", **style)

    edge = below + up + 0.04
    for lines, size, weight, colour in reversed(heads):
        write(left, edge, lines, size=size, weight=weight, color=colour)
        edge += LINE * size / 8 * len(lines)
    write(EDGE, EDGE, notes, size=7.5, color=FAINT)
    _frame(axes, chart)
    columns = chart.x.ticks(_inches("0", 8) / across)
    axes.set_xticks(list(columns), list(columns.values()))
    axes.set_yticks(list(rows), ["\n".join(lines) for lines in rows.values()])
    axes.set(xlabel="\n".join(x_label), ylabel=chart.y.label)
    handles = {each: _plot(axes, each, min(0.5 / len(chart.series), 0.14)) for each in chart.series}
    if keys:
        drawn.legend(
            [handles[each] for each in keys],
            ["\n".join(lines) for lines in keys.values()],
            loc="upper left",
            bbox_to_anchor=(EDGE / width, (below - under) / height),
            fontsize=8,
            frameon=False,
            borderpad=0,
            borderaxespad=0,
            labelspacing=0.3,
            handlelength=HANDLE * 72 / 8 - 0.6,
            handletextpad=0.6,
        )
    return drawn


def _frame(axes: Axes, chart: Chart) -> None:
    for name, axis in (("x", chart.x), ("y", chart.y)):
        if axis.scale != "linear":
            inverse = (lambda z: 10**z) if axis.scale == "log" else lambda z: 100 * special.ndtr(z)
            getattr(axes, f"set_{name}scale")("function", functions=(axis.forward, inverse))
        axes.set(**{f"{name}lim": (axis.low, axis.high)})
    axes.tick_params(length=0, pad=4, labelsize=8)
    if chart.matrix is None:
        axes.grid(color="#e8ebee", linewidth=0.6)
        axes.set_axisbelow(True)
        return
    shares = chart.matrix / np.maximum(chart.matrix.sum(axis=1, keepdims=True), 1)
    edges = np.arange(len(shares) + 1) - 0.5
    axes.pcolormesh(edges, edges, shares, cmap="Blues", vmin=0, vmax=1, edgecolors="white")
    for (true, predicted), count in np.ndenumerate(chart.matrix):
        colour = "white" if shares[true, predicted] > 0.55 else INK
        axes.text(predicted, true, f"{count:,}", ha="center", va="center", color=colour)


def _plot(axes: Axes, series: Series, shade: float) -> Artist:
    """Each colour has its own dashes and marker too, which tell series apart in grey."""
    index, x, y = series.colour or 0, series.x, series.y
    colour = GREY if series.colour is None else COLOURS[index]
    if series.style == "bars":
        hatch, face = ("////", "none") if index else (None, f"{colour}55")
        return axes.stairs(y, x, fill=True, facecolor=face, hatch=hatch, edgecolor=colour, lw=1)
    if series.band and series.style == "dots":
        axes.hlines(y, *series.band, color=colour, linewidth=1.1)
    elif series.band:
        axes.fill_between(x, *series.band, color=colour, alpha=shade, linewidth=0)
    line = {"linestyle": (0, DASHES[index]), "linewidth": 1.2, "marker": MARKERS[index]}
    solid = {"markeredgecolor": "white", "markeredgewidth": 0.6}
    # Staggered, so that the markers of close curves do not hide each other.
    hollow = {"markerfacecolor": "white", "markeredgewidth": 0.8, "markevery": (index / 47, 0.22)}
    styles: dict[str, dict[str, Any]] = {
        "guide": {"linestyle": (0, (2, 2)), "linewidth": 0.7, "zorder": 1.5},
        "line": line | hollow | {"markersize": 3.8},
        "marked": line | solid | {"markersize": 5.5},
        "dots": line | solid | {"linestyle": "", "markersize": 4 if series.colour is None else 7.5},
    }
    # The best row lies on top.
    order = 2 if series.colour is None else 3 + (series.style == "dots") - index / 10
    style: dict[str, Any] = {"zorder": order, "label": series.label} | styles[series.style]
    return axes.plot(x, y, color=colour, **style)[0]
