"""The report's SVG, against where matplotlib puts the same chart."""

import re
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.markers import MarkerStyle
from matplotlib.text import Text

from samehand.reports.figures.chart import COLOURS, Axis, Chart, Series
from samehand.reports.figures.drawing import draw
from samehand.reports.figures.sheet import MARKERS
from samehand.reports.figures.svg import _shape, svg

NAMES = ["<b>x</b> & y", "a long name, " * 5 + "folded"]


def numbers(path):
    return np.array(re.findall(r"-?[\d.]+", path), float).reshape(-1, 2)


@pytest.mark.parametrize("scale", ["linear", "log", "probit"])
def test_lines_and_texts_stand_where_matplotlib_puts_them(scale):
    x, ys = np.linspace(2, 80, 9), np.random.default_rng(0).uniform(1, 90, (2, 9))
    series = [Series(name, x, ys[n], n) for n, name in enumerate(NAMES)]
    axes = Axis("across", 1, 90, scale), Axis("up", 0.5, 95, scale)
    chart = Chart("Title", *axes, series, ["A note."], subject="task", mark="SYNTHETIC")
    ours, theirs = ElementTree.fromstring(svg(chart, "a")), draw(chart)
    theirs.set_dpi(72)
    theirs.draw_without_rendering()
    height = theirs.bbox.height
    assert numbers(ours.get("viewBox"))[1] == pytest.approx(theirs.bbox.size, abs=0.06)
    for each in series:
        line = ours.find(f"g[@clip-path]/path[@stroke='{COLOURS[each.colour]}']")
        placed = theirs.axes[0].transData.transform(np.column_stack([each.x, each.y]))
        assert numbers(line.get("d")) * [1, -1] + [0, height] == pytest.approx(placed, abs=0.06)
    texts = [text for text in theirs.findobj(Text) if text.get_visible() and text.get_text()]
    lines = [(line, text) for text in texts for line in text.get_text().split("\n")]
    assert sorted(text.text for text in ours.iter("text")) == sorted(line for line, _ in lines)
    for text in (text for text in ours.iter("text") if not text.get("transform")):
        at = float(text.get("x")), height - float(text.get("y"))
        boxes = [own.get_window_extent().padded(4) for line, own in lines if line == text.text]
        assert any(box.contains(*at) for box in boxes), text.text


def test_a_line_keeps_its_corners_only():
    x, y = np.array([[0, 1, 1, 2, 2, np.nan, 2, 2], [0, 0, 0, 0, 1, 1, 2, 1.0]])
    chart = Chart("", Axis("", 0, 2), Axis("", 0, 2), [Series("", x, y, 0)])
    points = numbers(ElementTree.fromstring(svg(chart, "a")).find("g[@clip-path]/path").get("d"))
    shares = (points - points[0]) / (points[2] - points[0])
    assert 2 * shares == pytest.approx(np.array([[0, 0], [2, 0], [2, 2], [2, 1]]), abs=0.01)


def test_a_matrix_has_its_true_levels_in_rows():
    levels = [Axis("", *ends, names=("a", "b")) for ends in ((-0.5, 1.5), (1.5, -0.5))]
    drawn = ElementTree.fromstring(
        svg(Chart("", *levels, [], matrix=np.array([[1, 3], [0, 2]])), "a")
    )
    cells = sorted(drawn.findall("text"), key=lambda t: (float(t.get("y")), float(t.get("x"))))
    assert [cell.text for cell in cells] == ["1", "3", "0", "2"]
    assert [float(p.get("fill-opacity")) for p in drawn.findall("path")] == [0.25, 0.75, 0, 1]


@pytest.mark.parametrize("marker", MARKERS[1:])
def test_markers_have_the_size_and_direction_of_matplotlibs(marker):
    style = MarkerStyle(marker)
    theirs = style.get_transform().transform(style.get_path().vertices[:-1]) * [10, -10]
    ours = numbers(_shape(marker, 10)).cumsum(axis=0)
    assert len(ours) == len(theirs)
    assert np.linalg.norm(ours[:, None] - theirs, axis=2).min(axis=0).max() < 0.1
