"""Draws a chart with matplotlib, without pyplot or any state of its own."""

import io
import logging
import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy import special

from samehand.errors import InputError, within
from samehand.evaluation.sources import Folder
from samehand.files import write_whole
from samehand.reports.figures import sheet as style
from samehand.reports.figures.chart import Chart, Series
from samehand.reports.figures.fonts import families_for
from samehand.reports.figures.sheet import COLUMN, EDGE, GREY, HANDLE, INK, SIZE, Pen, Sheet
from samehand.reports.figures.tasks import stored_charts
from samehand.reports.ranking import Names

_STYLE: Any = {
    "font.size": style.LABEL_SIZE,
    "hatch.linewidth": 0.5,
    "savefig.dpi": 300,
    "text.parse_math": False,
    "text.usetex": False,
    "text.color": INK,
    "axes.edgecolor": GREY,
    "axes.linewidth": style.RULE,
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


@rc_context(_STYLE)
def draw(chart: Chart, width: float = COLUMN) -> Figure:
    sheet = Sheet.of(chart, width)
    height, (left, below, across, up) = sheet.height, sheet.plot
    drawn = _Figure((width, height))
    axes = drawn.add_axes((left / width, below / height, across / width, up / height))
    for x, y, lines, size, weight, colour in sheet.texts:
        look: dict[str, Any] = {"size": size, "weight": weight, "color": colour}
        drawn.text(x / width, y / height, "\n".join(lines), va="bottom", **look)
    _frame(axes, chart)
    axes.set_xticks(list(sheet.columns), list(sheet.columns.values()))
    axes.set_yticks(list(sheet.rows), ["\n".join(lines) for lines in sheet.rows.values()])
    axes.set(xlabel="\n".join(sheet.x_label), ylabel=chart.y.label)
    handles = {each: _plot(axes, each, sheet.shade) for each in chart.series}
    if sheet.keys:
        drawn.legend(
            [handles[each] for each in sheet.keys],
            ["\n".join(lines) for lines in sheet.keys.values()],
            loc="upper left",
            bbox_to_anchor=(EDGE / width, sheet.legend / height),
            fontsize=SIZE,
            frameon=False,
            borderpad=0,
            borderaxespad=0,
            labelspacing=0.3,
            handlelength=HANDLE * 72 / SIZE - 0.6,
            handletextpad=0.6,
        )
    return drawn


def _frame(axes: Axes, chart: Chart) -> None:
    for name, axis in (("x", chart.x), ("y", chart.y)):
        if axis.scale != "linear":
            inverse = (lambda z: 10**z) if axis.scale == "log" else lambda z: 100 * special.ndtr(z)
            getattr(axes, f"set_{name}scale")("function", functions=(axis.forward, inverse))
        axes.set(**{f"{name}lim": (axis.low, axis.high)})
    axes.tick_params(length=0, pad=style.PAD, labelsize=SIZE)
    if chart.matrix is None:
        axes.grid(color=style.GRID, linewidth=style.RULE)
        axes.set_axisbelow(True)
        return
    shares = chart.matrix / np.maximum(chart.matrix.sum(axis=1, keepdims=True), 1)
    edges = np.arange(len(shares) + 1) - 0.5
    axes.pcolormesh(edges, edges, shares, cmap="Blues", vmin=0, vmax=1, edgecolors="white")
    for (true, predicted), count in np.ndenumerate(chart.matrix):
        colour = "white" if shares[true, predicted] > style.DARK else INK
        axes.text(predicted, true, f"{count:,}", ha="center", va="center", color=colour)


def _plot(axes: Axes, series: Series, shade: float) -> Artist:
    pen, x, y = Pen.of(series), series.x, series.y
    look: dict[str, Any] = {"linewidth": pen.width, "zorder": pen.order}
    if series.style == "bars":
        look |= {"facecolor": pen.face, "edgecolor": pen.colour}
        return axes.stairs(y, x, fill=True, hatch="////" if pen.hatched else None, **look)
    if series.band and series.style == "dots":
        axes.hlines(y, *series.band, color=pen.colour, linewidth=style.WHISKER)
    elif series.band:
        axes.fill_between(x, *series.band, color=pen.colour, alpha=shade, linewidth=0)
    look |= {"linestyle": (0, pen.dashes) if pen.width else "", "label": series.label}
    if pen.marker:
        look |= {"marker": pen.marker, "markersize": pen.size, "markevery": pen.every}
        look |= {"markerfacecolor": pen.face}
        look["markeredgecolor"], look["markeredgewidth"] = pen.edge
    return axes.plot(x, y, color=pen.colour, **look)[0]
