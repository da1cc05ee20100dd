import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib import rcParams
from scipy.stats import norm
from sklearn.metrics import roc_curve

import samehand
from samehand.metrics.curves import Curve
from samehand.reports.figures.tasks import stored_charts
from samehand.reports.figures.trials import error_rates


def chart(kind, system=None):
    [found] = stored_charts(kind, None, None, system, None)
    return found


def labelled(found):
    return [series for series in found.series if series.label]


@pytest.mark.parametrize("decimals", [0, 1, 9])
def test_curves_are_small_and_lie_on_the_roc(decimals):
    rng = np.random.default_rng(decimals)
    good, bad = rng.normal(2, size=20_000).round(decimals), rng.normal(size=90_000).round(decimals)
    far, frr = (rate / 100 for rate in error_rates(Curve(good, bad)))
    true_far, hit, _ = roc_curve(np.arange(110_000) < 20_000, np.concatenate([good, bad]))
    assert len(far) < 1000
    assert far == pytest.approx(np.interp(far - frr, true_far + hit - 1, true_far), abs=5e-4)


def test_det_axes_are_probit_and_hold_percentages(keep_with_gap):
    outcome, before = keep_with_gap(2), dict(rcParams)
    [axes] = samehand.figure("det").axes
    rates = np.array([1, 5, 20.0])
    for axis in (axes.xaxis, axes.yaxis):
        assert axis.get_transform().transform(rates) == pytest.approx(norm.ppf(rates / 100))
    far = 100 * (outcome.score[outcome.impostor] >= 0.5).mean()
    assert axes.lines[-1].get_xdata() == pytest.approx([far])
    assert dict(rcParams) == before
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        assert not pyplot.get_fignums()


def test_histograms_say_what_they_cannot_show(keep):
    keep([1] * 70 + [np.inf] * 10 + [np.nan] * 20, [0] * 95 + [-np.inf] * 5)
    found = chart("scores")
    assert [series.y.sum() for series in labelled(found)] == pytest.approx([70, 95])
    assert "30.0% of genuine, 5.00% of impostor" in found.notes[-1]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("genuine", "impostor"),
    [
        ([1] * 8 + [0] * 2, [0] * 9 + [1]),
        ([1] * 10, [0] * 10),
        ([0] * 10, [1] * 10),
        ([7] * 10, [7] * 10),
        ([np.nan] * 10, [np.nan] * 10),
        ([np.inf] * 10, [-np.inf] * 9 + [np.nan]),
        ([1e308, 1e200] * 5, [-1e308, -1e200] * 5),
        ([1 + 2e-16] * 10, [1] * 10),
        ([1] * 10, []),
    ],
)
def test_degenerate_scores_draw(cli, keep, genuine, impostor):
    keep(genuine, impostor)
    page = samehand.report().read_text()
    assert ('data-kind="det"' in page) == bool(impostor)
    assert " nan" not in page
    assert cli("report", "--figure", "det").code == (0 if impostor else 2)


def test_many_rows_say_which_are_drawn(keep_with_gap):
    for k in range(1, 14):
        keep_with_gap(k / 4, system=f"knn:k={k}")
    drawn = [series.label.split()[0] for series in labelled(chart("roc"))]
    assert drawn == [f"knn:k={k}" for k in range(13, 3, -1)]
    assert chart("roc").notes == ["The 10 best-ranked of 13 rows are drawn."]
    assert sum(len(series.x) for series in labelled(chart("plane"))) == 13
    assert len(labelled(chart("roc", ["knn:k=1", "knn:k=2"]))) == 2
    [sweep] = chart("evidence").series
    assert sweep.x.tolist() == list(range(1, 14))
    assert sweep.y == pytest.approx(100 * samehand.leaderboard()["eer"].reverse().to_numpy())


def test_rank_and_person_figures_agree_with_the_rows():
    row = samehand.compare("synthetic:users=6", "manhattan").row(0, named=True)
    [cmc], [pool, _], [people] = (labelled(chart(kind)) for kind in ("cmc", "pool", "users"))
    assert (cmc.y[0], cmc.y[-1]) == pytest.approx((100 * row["rank1"], 100))
    assert pool.band[0] == pytest.approx([100 * row[f"pool_{n}_low"] for n in (2, 5, 6)])
    assert people.y.mean() == pytest.approx(100 * row["user_eer"])


def test_the_level_matrix_holds_every_trial(cli):
    row = samehand.compare("synthetic-search", "always-l4").row(0, named=True)
    matrix = chart("levels").matrix
    assert matrix[:, 1].sum() == matrix.sum() == row["trials"]
    shown = [text.get_text() for text in samehand.figure("levels").axes[0].texts]
    assert shown == [f"{count:,}" for count in matrix.ravel()]
    assert f" {matrix[0, 1]} " in cli("report", "--figure", "levels").out


def test_files_and_the_terminal_keep_names_as_text(cli, named_results, names):
    words = "report", "--results", named_results, "--figure", "det"
    for suffix, start in (("svg", b"<?xml"), ("pdf", b"%PDF"), ("png", b"\x89PNG")):
        assert cli(*words, "--output", f"det.{suffix}").code == 0
        assert Path(f"det.{suffix}").read_bytes().startswith(start)
    sketch = cli(*words).out
    assert max(map(len, sketch.splitlines())) <= 80
    assert sum("⠁" <= letter <= "⣿" for letter in sketch) > 40
    for shown in ("".join(ElementTree.parse("det.svg").getroot().itertext()), sketch):
        for name in [*names, "[b]$#<i>$", "SYNTHETIC"]:
            assert name in shown


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--figure", "det", "--output", "det.pdf"], "among: one, two"),
        (["--figure", "det", "--task", "one", "--output", "det.gif"], ".svg, .pdf or .png"),
        (["--figure", "levels"], "no data"),
        (["--output", "det.pdf"], "add --figure"),
        (["--task", "ome"], "Did you mean 'one'"),
    ],
)
def test_mistakes_are_named(cli, keep_with_gap, words, message):
    for task in ("one", "two"):
        keep_with_gap(1, task=task)
    result = cli("report", *words)
    assert (result.code, result.out) == (2, "")
    assert message in result.err
