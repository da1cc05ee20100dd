import json
from pathlib import Path

import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.spatial import ConvexHull
from sklearn.metrics import roc_auc_score, roc_curve

from samehand import InputError
from samehand.metrics import curves
from samehand.metrics.separation import Eer

KNOWN = json.loads(Path(__file__).with_name("known_answers.json").read_text())


def sides(case):
    return [np.array(case[side], float) for side in ("genuine", "impostor")]


def random_sides(seed):
    """Few or many ties, and classes of unequal size."""
    rng = np.random.default_rng(seed)
    return [rng.normal(mean, 1, rng.integers(1, 60)).round(seed % 3) for mean in (1, 0)]


@pytest.mark.parametrize("case", KNOWN["verification"], ids=lambda case: case["why"])
def test_known_eer_and_auc(case):
    assert curves.eer(*sides(case)) == pytest.approx(case["eer"], abs=1e-11)
    assert curves.auc(*sides(case)) == pytest.approx(case["auc"], abs=1e-11)


@pytest.mark.parametrize("case", KNOWN["frr_at_far"], ids=lambda case: case["why"])
def test_known_frr_at_far(case):
    assert curves.frr_at_far(*sides(case), case["far_at_most"]) == case["frr"]


@pytest.mark.parametrize("seed", range(60))
def test_agrees_with_scikit_learn_and_scipy(seed):
    genuine, impostor = random_sides(seed)
    truth, scores = np.repeat([1, 0], [len(genuine), len(impostor)]), np.append(genuine, impostor)
    far, hit, _ = roc_curve(truth, scores, drop_intermediate=False)
    assert np.allclose(curves.roc(genuine, impostor), [far[::-1], 1 - hit[::-1]])
    assert curves.auc(genuine, impostor) == pytest.approx(roc_auc_score(truth, scores))
    steps = np.arange(len(far))
    at = brentq(lambda step: np.interp(step, steps, far + hit - 1), 0, steps[-1])
    assert curves.eer(genuine, impostor) == pytest.approx(np.interp(at, steps, far))
    assert curves.frr_at_far(genuine, impostor, 0.2) == pytest.approx(1 - hit[far <= 0.2].max())

    # The hull's EER is where the diagonal first enters the hull of the points and (1, 1).
    x, y, offset = ConvexHull([*zip(far, 1 - hit, strict=True), (1, 1)]).equations.T
    entry = max(-offset[x + y < -1e-9] / (x + y)[x + y < -1e-9])
    assert Eer("convex_hull").of_curve(curves.Curve(genuine, impostor)) == pytest.approx(entry)


@pytest.mark.parametrize("seed", range(30))
def test_thresholds_reach_their_rates(seed):
    genuine, impostor = random_sides(seed)
    far, frr = curves.roc(genuine, impostor)
    threshold = curves.eer_threshold(genuine, impostor)
    gap = np.mean(impostor >= threshold) - np.mean(genuine < threshold)
    assert abs(gap) == pytest.approx(np.abs(far - frr).min())
    assert np.mean(impostor >= curves.far_threshold(impostor, 0.1)) == far[far <= 0.1].max()


def test_the_threshold_of_separated_classes_lies_half_way():
    assert curves.eer_threshold([7, 8, 9], [1, 2, 3]) == 5
    assert curves.eer_threshold([np.inf], [-np.inf]) == 0


def test_no_threshold_accepts_an_abstention():
    assert curves.frr_at_far([np.nan, -np.inf, 1, 2], [np.nan] * 3, 0) == 0.25
    assert curves.frr_at_far([np.nan, 1], [0, 5], 1) == 0.5


def test_a_far_target_holds_even_against_infinite_scores():
    assert not np.inf >= curves.far_threshold([np.inf, 0], 0.1)


def test_the_input_is_left_as_it_was():
    scores = np.array([3, np.nan, -np.inf, 1])
    curves.eer(scores, scores)
    np.testing.assert_equal(scores, [3, np.nan, -np.inf, 1])


def test_an_empty_class_is_refused():
    with pytest.raises(InputError, match="at least one"):
        curves.eer([], [1])
