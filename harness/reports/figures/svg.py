"""A chart as SVG for the report, which may hold thousands: matplotlib takes 50 ms over each."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from html import escape

import numpy as np
from numpy.typing import ArrayLike

from samehand.core.arrays import Floats, Ints
from samehand.reports.figures import sheet as style
from samehand.reports.figures.chart import Chart, Series
from samehand.reports.figures.sheet import INK, LABEL_SIZE, PAD, SIZE, Pen, Sheet
from samehand.reports.tables import printable

INCH = 72  # points, which are the SVG's units
LEADING = style.LINE * INCH / SIZE  # in ems, as are the next two
DESCENT, MIDDLE = 0.24, 0.34  # from the baseline
FAR_OFF = 10_000  # a point beyond this is drawn here
_PLUS = [(1, 3), (1, 1), (3, 1), (3, -1), (1, -1), (1, -3)]
_POLYGONS = {"s": (4, 45, 0.71), "D": (4, 0, 0.71), "p": (5, -90, 0.5)}  # sides, angle, radius
_TRIANGLES = {">": 1, "v": 1j, "<": -1, "^": -1j}


@dataclass(frozen=True)
class _Plot:
    """The frame of the axes, with y running down."""

    chart: Chart
    left: float
    top: float
    across: float
    up: float

    def x(self, values: ArrayLike) -> Floats:
        return self.left + self.across * self.chart.x.share(values)

    def y(self, values: ArrayLike) -> Floats:
        return self.top + self.up * (1 - self.chart.y.share(values))

    def points(self, x: ArrayLike, y: ArrayLike) -> Floats:
        """Those that exist, in two rows."""
        both = np.array([self.x(x), self.y(y)])
        return np.asarray(both[:, ~np.isnan(both[0] + both[1])].clip(-FAR_OFF, FAR_OFF))

    def holds(self, x: float, y: float, margin: float) -> bool:
        across, up = x - self.left, y - self.top
        return -margin < across < self.across + margin and -margin < up < self.up + margin


def svg(chart: Chart, name: str) -> str:
    """`name` leads its ids, which a page must not repeat."""
    sheet = Sheet.of(chart)
    width, height = INCH * sheet.width, INCH * sheet.height
    left, below, across, up = (INCH * inches for inches in sheet.plot)
    plot = _Plot(chart, left, height - below - up, across, up)
    frame = f'x="{left:.1f}" y="{plot.top:.1f}" width="{across:.1f}" height="{up:.1f}"'
    pens = {series: Pen.of(series) for series in chart.series}
    parts = [
        f'<svg viewBox="0 0 {width:.1f} {height:.1f}" font-size="{SIZE}" fill="{INK}">',
        f'<clipPath id="{name}"><rect {frame}/></clipPath>',
        *(_hatching(pen, name) for pen in pens.values() if pen.hatched),
        *_axes(sheet, plot),
        *(() if chart.matrix is None else _cells(chart.matrix, plot)),
        f'<g clip-path="url(#{name})" fill="none" stroke-linejoin="round">',
        *(_band(series, pen, plot, sheet.shade) for series, pen in pens.items()),
        *(_series(s, pens[s], plot, name) for s in sorted(pens, key=lambda s: pens[s].order)),
        f'</g><rect {frame} fill="none" stroke="{style.GREY}" stroke-width="{style.RULE}"/>',
    ]
    for x, y, lines, size, weight, colour in sheet.texts:
        first = height - INCH * y - size * (DESCENT + LEADING * (len(lines) - 1))
        look = f' font-weight="{weight}" fill="{colour}"'
        parts.append(_text(INCH * x, first, lines, size, look))
    start, middle = INCH * style.EDGE, height - INCH * sheet.legend + SIZE / 2
    for series, lines in sheet.keys.items():
        end = start + INCH * style.HANDLE
        parts.append(_handle(series, pens[series], (start, end - 0.6 * SIZE), middle, name))
        parts.append(_text(end, middle + MIDDLE * SIZE, lines))
        middle += LEADING * SIZE * len(lines)
    return "".join([*parts, "</svg>"])


def _text(x: float, y: float, lines: Sequence[str], size: float = SIZE, look: str = "") -> str:
    """`y` is the first line's baseline."""
    look += f' font-size="{size}"' if size != SIZE else ""
    return "".join(
        f'<text x="{x:.1f}" y="{y + n * LEADING * size:.1f}"{look}>{escape(line, False)}</text>'
        for n, line in enumerate(lines)
    )


def _axes(sheet: Sheet, plot: _Plot) -> Iterator[str]:
    columns, rows = plot.x(list(sheet.columns)).tolist(), plot.y(list(sheet.rows)).tolist()
    if plot.chart.matrix is None:
        lines = [f"M{x:.1f} {plot.top:.1f}v{plot.up:.1f}" for x in columns]
        lines += [f"M{plot.left:.1f} {y:.1f}h{plot.across:.1f}" for y in rows]
        yield f'<path d="{"".join(lines)}" stroke="{style.GRID}" stroke-width="{style.RULE}"/>'
    yield '<g text-anchor="end">'
    for y, texts in zip(rows, sheet.rows.values(), strict=True):
        yield _text(plot.left - PAD, y + SIZE * (MIDDLE - LEADING * (len(texts) - 1) / 2), texts)
    yield '</g><g text-anchor="middle">'
    under = plot.top + plot.up + PAD + SIZE * (1 - DESCENT)
    for x, text in zip(columns, sheet.columns.values(), strict=True):
        yield _text(x, under, [printable(text)])
    yield _text(plot.left + plot.across / 2, under + PAD + LABEL_SIZE, sheet.x_label, LABEL_SIZE)
    label, upright = [printable(plot.chart.y.label)], ' transform="rotate(-90)"'
    yield _text(-plot.top - plot.up / 2, INCH * style.EDGE + LABEL_SIZE, label, LABEL_SIZE, upright)
    yield "</g>"


def _cells(matrix: Ints, plot: _Plot) -> Iterator[str]:
    shares = matrix / np.maximum(matrix.sum(axis=1, keepdims=True), 1)
    for (true, predicted), count in np.ndenumerate(matrix):
        share, x, y = shares[true, predicted], float(plot.x(predicted)), float(plot.y(true))
        cell = _box(x, y, plot.across / len(matrix), plot.up / len(matrix))
        yield f'<path d="{cell}" fill="#08519c" fill-opacity="{share:.2f}" stroke="white"/>'
        look = f' text-anchor="middle" fill="{"white" if share > style.DARK else INK}"'
        yield _text(x, y + MIDDLE * LABEL_SIZE, [f"{count:,}"], LABEL_SIZE, look)


def _box(x: float, y: float, width: float, height: float) -> str:
    return f"M{x - width / 2:.1f} {y - height / 2:.1f}h{width:.1f}v{height:.1f}h{-width:.1f}z"


def _band(series: Series, pen: Pen, plot: _Plot, shade: float) -> str:
    if not series.band:
        return ""
    (low, high), x, y = series.band, series.x, series.y
    if series.style == "dots":
        lines = "".join(
            _path(plot.points(ends, [at, at])) for at, *ends in zip(y, low, high, strict=True)
        )
        return f'<path d="{lines}" stroke="{pen.colour}" stroke-width="{style.WHISKER}"/>'
    outline = _path(plot.points(np.append(x, x[::-1]), np.append(low, high[::-1])))
    return f'<path d="{outline}" fill="{pen.colour}" fill-opacity="{shade:.3f}"/>'


def _series(series: Series, pen: Pen, plot: _Plot, name: str) -> str:
    if series.style == "bars":
        steps = plot.points(series.x.repeat(2), np.pad(series.y.repeat(2), 1))
        return _bars(_path(steps), pen, name)
    points = plot.points(series.x, series.y)
    line = _line(_path(_corners(points)), pen) if pen.width else ""
    if pen.every and points.size:
        along = np.append(0, np.hypot(*(points[:, 1:] - points[:, :-1])).cumsum())
        first, step = (math.hypot(plot.across, plot.up) * share for share in pen.every)
        points = np.array([np.interp(np.arange(first, along[-1], step), along, p) for p in points])
    seen = [(x, y) for x, y in points.T.tolist() if plot.holds(x, y, pen.size)]
    return line + _markers(seen, pen)


def _handle(series: Series, pen: Pen, ends: tuple[float, float], y: float, name: str) -> str:
    middle = sum(ends) / 2
    if series.style == "bars":
        return _bars(_box(middle, y, ends[1] - ends[0], 0.7 * SIZE), pen, name)
    line = _line(f"M{ends[0]:.1f} {y:.1f}H{ends[1]:.1f}", pen) if pen.width else ""
    return line + _markers([(middle, y)], pen)


def _corners(points: Floats) -> Floats:
    """Without the points that, as they will be written, repeat or lie within a straight run."""
    tenths = np.rint(10 * points)
    steps = tenths[:, 1:] - tenths[:, :-1]
    moves = np.flatnonzero(steps.any(axis=0))
    if not len(moves):
        return points
    headings = np.arctan2(*steps[:, moves])
    return points[:, np.concatenate([[0], moves[1:][headings[1:] != headings[:-1]], [-1]])]


def _path(points: Floats) -> str:
    pairs = " ".join(["%.1f %.1f"] * points.shape[1]) % tuple(points.T.ravel().tolist())
    return f"M{pairs}" if pairs else ""


def _line(path: str, pen: Pen) -> str:
    dashes = " ".join(f"{pen.width * dash:.3g}" for dash in pen.dashes)
    look = f'stroke="{pen.colour}" stroke-width="{pen.width}" stroke-dasharray="{dashes or "none"}"'
    return f'<path d="{path}" {look}/>'


def _bars(path: str, pen: Pen, name: str) -> str:
    face = f"url(#{name}-{pen.colour[1:]})" if pen.hatched else pen.face
    return f'<path d="{path}" fill="{face}" stroke="{pen.colour}" stroke-width="{pen.width}"/>'


def _hatching(pen: Pen, name: str) -> str:
    tile = 'width="4" height="4" patternUnits="userSpaceOnUse" patternTransform="rotate(45)"'
    stripe = f'<path d="M2 0v4" stroke="{pen.colour}" stroke-width="0.5"/>'
    return f'<pattern id="{name}-{pen.colour[1:]}" {tile}>{stripe}</pattern>'


def _markers(points: list[tuple[float, float]], pen: Pen) -> str:
    if not (pen.marker and points):
        return ""
    shape, (edge, width) = _shape(pen.marker, pen.size), pen.edge
    path = "".join([f"M{x:.1f} {y:.1f}{shape}" for x, y in points])
    return f'<path d="{path}" fill="{pen.face}" stroke="{edge}" stroke-width="{width}"/>'


@cache
def _shape(marker: str, size: float) -> str:
    """The outline of matplotlib's marker of that name, as a path from its centre."""
    if marker == "o":
        arc = f"a{size / 2} {size / 2} 0 0 0"
        return f"m{-size / 2} 0{arc} {size} 0{arc} {-size} 0z"
    if marker in _POLYGONS:
        sides, angle, radius = _POLYGONS[marker]
        corners = radius * np.exp(2j * np.pi * (np.arange(sides) / sides + angle / 360))
    elif marker in _TRIANGLES:
        corners = np.array([1, -1 + 1j, -1 - 1j]) / 2 * _TRIANGLES[marker]
    else:
        half = np.array([complex(*corner) for corner in _PLUS]) / 6
        corners = np.append(half, -half) * (1 if marker == "P" else 0.75 + 0.75j)
    steps = np.diff(size * corners, prepend=0)
    return "m" + " ".join(f"{step.real:.2f} {step.imag:.2f}" for step in steps) + "z"
