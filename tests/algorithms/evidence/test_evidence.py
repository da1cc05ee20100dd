from dataclasses import dataclass

import numpy as np
import pytest

from samehand.algorithms.evidence.calibration import Prior, calibrate, logistic_regression
from samehand.algorithms.evidence.cohort import KNEE, Normalised, TNorm
from samehand.algorithms.evidence.held_out import MOST_PEOPLE, MOST_PROBES, HeldOut, Scored
from samehand.core.arrays import Rows
from samehand.core.corpus import NOBODY
from samehand.plugins.samples import Enrolment, Samples
from samehand.plugins.workspace import Workspace


@dataclass
class Table:
    scores: np.ndarray

    def score(self, probes, claims):
        return self.scores[:, claims]


def enrolment(people, each, first=0, background=None):
    """Sample s belongs to person s // each."""
    rows, users = first * each + np.arange(people * each), np.repeat(np.arange(people), each)
    samples = Samples(Workspace({}, 0), Rows.singles(rows))
    return Enrolment(samples, users, 0 * users, people, background)


def test_calibration_recovers_the_ratio_of_two_normal_classes_whatever_their_sizes():
    rng = np.random.default_rng(0)
    genuine = np.arange(60_000) < 10_000
    useful, noise = rng.normal(2.0 * genuine), rng.normal(size=len(genuine))
    calibration = logistic_regression(np.column_stack([1000 * useful + 7, noise]), genuine)
    ratios = calibration(np.array([[7.0, 1], [3007, -1], [3007, np.nan], [np.nan, np.nan]]))
    np.testing.assert_allclose(ratios, [-2, 4, 4, np.nan], atol=0.12)


def test_calibration_is_modest_on_few_trials_and_never_reverses_scores():
    scores, genuine = np.array([[0.0], [1], [10], [11]]), np.array([False, False, True, True])
    assert np.abs(logistic_regression(scores, genuine)(scores)).max() < 2
    assert (np.diff(logistic_regression(scores, ~genuine)(scores)) > 0).all()
    assert logistic_regression(scores, np.ones(4, bool)) is None


@pytest.mark.parametrize("nearest", [None, 3])
@pytest.mark.parametrize("makers", [None, np.array([0, 2, 5, 9])])
@pytest.mark.parametrize("copies", [{}, {0: [7], 2: [8]}])
def test_t_norm_matches_brute_force(nearest, makers, copies):
    scores, cohort = np.random.default_rng(0).normal(size=(4, 10)), np.arange(2, 9)
    scores[:, 4] = np.nan
    norm = TNorm(cohort, nearest, np.array([2, 3, 4, 5, 6, 0, 2]) if copies else None)
    found = Normalised(Table(scores), norm).score(None, np.arange(7 if copies else 10), makers)
    for probe, claim in np.ndindex(found.shape):
        absent = [4, claim]
        if makers is not None and (maker := makers[probe]) != claim:
            absent += [maker, *copies.get(maker, [])]
        best = np.sort(scores[probe, np.setdiff1d(cohort, absent)])[::-1][:nearest]
        expected = (scores[probe, claim] - best.mean()) / best.std()
        expected = KNEE * np.arcsinh(expected / KNEE) if nearest else expected
        np.testing.assert_allclose(found[probe, claim], expected)


@pytest.mark.parametrize("nearest", [1, 7, 100])
def test_among_enough_people_a_claims_copies_leave_its_cohort(nearest):
    rng = np.random.default_rng(0)
    originals = np.concatenate([np.arange(12), rng.integers(-1, 12, 48)])
    scores, others = rng.normal(size=(20, 14)), rng.normal(size=(20, 60))
    others[rng.random(others.shape) < 0.2] = np.nan
    if nearest < 10:  # a rejection outright is never among the nearest
        others[:, 3] = -np.inf
    found = TNorm(np.arange(60), nearest + 1, originals)(scores, np.arange(14), others)
    for probe, claim in np.ndindex(found.shape):
        counted = others[probe, (originals != claim) & ~np.isnan(others[probe])]
        best = np.sort(counted)[::-1][: nearest + 1]
        z = (scores[probe, claim] - best.mean()) / best.std()
        assert found[probe, claim] == pytest.approx(KNEE * np.arcsinh(z / KNEE))


@pytest.mark.parametrize(("people", "others"), [(3, 0), (5000, 0), (1, 1000)])
def test_held_out_trials_are_bounded_truthful_and_out_of_sample(people, others):
    background = enrolment(others, 60, first=people) if others else None
    held_out = HeldOut.of(enrolment(people, 60, background=background))
    assert held_out.enrolment.profiles <= MOST_PEOPLE
    assert len(held_out.probes) <= MOST_PROBES
    for turn in [held_out, *held_out.turns()]:
        fitted, probes = turn.enrolment.samples.members.values, turn.probes.members.values
        assert not np.isin(probes, fitted).any()
        makers, claimed = np.broadcast_arrays(probes[:, None] // 60, np.unique(fitted // 60))
        pairs, genuine = turn.scored(np.dstack([makers, claimed]))
        np.testing.assert_array_equal(genuine, pairs[:, 0] == pairs[:, 1])
        np.testing.assert_array_equal(turn.makers == NOBODY, ~(makers == claimed).any(axis=1))
        assert np.isin(pairs[~genuine, 0], claimed).any() == (turn is held_out)
        if others:
            assert not np.isin(turn.enrolment.background.samples.members.values, probes).any()


def test_there_are_no_held_out_trials_without_a_second_person_or_a_second_sample():
    assert HeldOut.of(enrolment(1, 10)) is None
    assert HeldOut.of(enrolment(10, 1)) is None


def test_a_prior_counts_on_few_trials_and_fades_on_many():
    rng = np.random.default_rng(0)
    for trials, slope in [(4, 5), (20_000, 2)]:
        genuine = np.arange(trials) % 2 == 0
        scores = rng.normal(2.0 * genuine - 1)[:, None]
        calibration = calibrate([Scored(scores, genuine)], Prior((5.0,)))
        assert calibration.weights[0] == pytest.approx(slope, rel=0.1)


def test_the_prior_stands_in_for_trials_that_are_lacking_or_degenerate():
    prior, scores = Prior((2.0,), neutral=(1.0,)), np.array([[0.0], [3.0]])
    for trials in ([], [Scored(scores, np.ones(2, bool))]):
        assert calibrate(trials, prior)(scores).tolist() == [-2, 4]
    hardly_varying = Scored(1 + 1e-9 * scores, np.array([False, True]))
    assert calibrate([hardly_varying], prior)(scores) == pytest.approx([-2, 4], rel=0.1)


def test_background_people_fill_an_enrolment_up():
    own = enrolment(2, 3, background=enrolment(6, 3, first=2))
    assert own.filled(2) is own
    assert own.filled().profiles == 8
    filled = own.filled(5)
    assert filled.users.tolist() == np.repeat(np.arange(5), 3).tolist()
    assert (filled.samples.members.values[::3] // 3).tolist() == [0, 1, 2, 4, 6]
