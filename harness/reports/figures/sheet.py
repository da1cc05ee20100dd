"""Where a chart's parts go and how its series look, for matplotlib and for the report's SVG."""

import unicodedata
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

from matplotlib import get_data_path
from matplotlib.ft2font import FT2Font

from samehand.reports.figures.chart import COLOURS, Chart, Series
from samehand.reports.writers.layout import folded

# Inches. Fixed places make a figure several times quicker to draw than a layout engine does.
COLUMN = 3.4  # the width in a paper of two columns
RIGHT, EDGE, LINE, HANDLE = 0.16, 0.04, 0.15, 0.46
# Points.
LABEL_SIZE, SIZE, NOTE_SIZE, PAD, RULE = 8.5, 8, 7.5, 4, 0.6
GREY, INK, FAINT, WARNING, GRID = "#8b949e", "#1f2328", "#57606a", "#9a3412", "#e8ebee"
DASHES: list[tuple[float, ...]] = [(), (4, 1.5), (1, 1.2), (5, 1.2, 1, 1.2), (8, 2)]
DASHES += [(4, 1, 1, 1, 1, 1), (2, 2), (1, 2.5), (8, 1.2, 2.5, 1.2), (3, 4)]
MARKERS = "osD^vPX<>p"
WHISKER = 1.1  # the width of a dot's interval
DARK = 0.55  # the shade of a cell past which its count is white


class Text(NamedTuple):
    """Lines that stand on a point."""

    x: float
    y: float
    lines: tuple[str, ...]
    size: float
    weight: str
    colour: str


@dataclass(frozen=True)
class Sheet:
    """Title above the plot, legend and notes under it, so that nothing covers a curve.

    Places are in inches from the lower left.
    """

    width: float
    height: float
    plot: tuple[float, float, float, float]  # left, bottom, width and height
    texts: list[Text]
    columns: dict[float, str]  # the ticks of x
    rows: dict[float, tuple[str, ...]]  # and of y
    x_label: tuple[str, ...]
    keys: dict[Series, tuple[str, ...]]
    legend: float  # its top
    shade: float  # the opacity of a band

    @classmethod
    def of(cls, chart: Chart, width: float = COLUMN) -> "Sheet":
        rows = {y: _fitted(text, width / 3, SIZE) for y, text in chart.y.ticks().items()}
        left = 0.3 + max((_inches(line, SIZE) for own in rows.values() for line in own), default=0)
        across, text = width - left - RIGHT, width - 2 * EDGE
        up = max(min(0.8 * across, 3.2), 1.9)
        if chart.y.names:
            up = max(up, len(rows) * LINE * max(*map(len, rows.values()), len(chart.series) / 2))
        keys = {s: _fitted(s.label, text - HANDLE, SIZE) for s in chart.series if s.label}
        notes = tuple(line for note in chart.notes for line in _fitted(note, text, NOTE_SIZE))
        x_label = _fitted(chart.x.label, across, LABEL_SIZE)
        legend = LINE * (sum(map(len, keys.values())) + len(notes)) + 2 * EDGE
        below = legend + 0.28 + LINE * len(x_label)
        texts, edge = [], below + up + 0.04
        for words, size, weight, colour in (
            (chart.mark, NOTE_SIZE, "bold", WARNING),
            (chart.subject, SIZE, "normal", FAINT),
            (chart.title, 9.5, "bold", INK),
        ):
            if words:
                lines = _fitted(words, width - left - EDGE, size, weight)
                texts.append(Text(left, edge, lines, size, weight, colour))
                edge += LINE * size / SIZE * len(lines)
        texts.append(Text(EDGE, EDGE, notes, NOTE_SIZE, "normal", FAINT))
        columns = chart.x.ticks(_inches("0", SIZE) / across)
        plot, shade = (left, below, across, up), min(0.5 / max(len(chart.series), 1), 0.14)
        return cls(width, edge + 0.04, plot, texts, columns, rows, x_label, keys, legend, shade)


@dataclass(frozen=True)
class Pen:
    """Each colour has its own dashes and marker too, which tell series apart in grey."""

    colour: str
    order: float  # the highest lies on top
    width: float = 0  # of the line, if there is one
    dashes: tuple[float, ...] = ()  # in widths
    marker: str = ""
    size: float = 0
    face: str = "none"  # of its markers or bars
    edge: tuple[str, float] = ("white", 0.6)  # of its markers
    # The first marker's place and their spacing, in diagonals of the plot; else one at each point.
    every: tuple[float, float] | None = None
    hatched: bool = False

    @classmethod
    def of(cls, series: Series) -> "Pen":
        index, grey = series.colour or 0, series.colour is None
        colour, marker = GREY if grey else COLOURS[index], MARKERS[index]
        if series.style == "guide":
            return cls(colour, 1.5, 0.7, (2, 2))
        if series.style == "bars":
            return cls(colour, 1, 1, face="none" if index else f"{colour}55", hatched=index > 0)
        order = 2 if grey else 3 + (series.style == "dots") - index / 10  # the best row on top
        if series.style == "dots":
            return cls(colour, order, 0, (), marker, 4 if grey else 7.5, colour)
        line = colour, order, 1.2, DASHES[index], marker
        if series.style == "marked":
            return cls(*line, 5.5, colour)
        # Staggered, so that the markers of close curves do not hide each other.
        return cls(*line, 3.8, "white", (colour, 0.8), (index / 47, 0.22))


@cache
def _font(weight: str) -> FT2Font:
    name = "DejaVuSans-Bold.ttf" if weight == "bold" else "DejaVuSans.ttf"
    font = FT2Font(str(Path(get_data_path(), "fonts", "ttf", name)))
    font.set_size(100, 72)
    return font


@cache
def _advance(letter: str, weight: str) -> float:
    """In ems. A letter that the font lacks comes from the reader's, where it may be square."""
    if not (index := _font(weight).get_char_index(ord(letter))):
        return 1.3 if unicodedata.category(letter) == "So" else 1.05  # emoji are wider still
    return float(_font(weight).load_glyph(index).linearHoriAdvance) / 6553600


def _inches(line: str, size: float, weight: str = "normal") -> float:
    return 1.03 * size / 72 * sum([_advance(letter, weight) for letter in line])  # hinting widens


@lru_cache(maxsize=4096)
def _fitted(text: str, room: float, size: float, weight: str = "normal") -> tuple[str, ...]:
    """The text in lines of at most `room` inches."""
    for letters in range(min(2 * len(text), int(200 * room / size)), 1, -1):
        lines = folded(text, letters)
        if all(_inches(line, size, weight) <= room for line in lines):
            return tuple(lines)
    return tuple(text)
