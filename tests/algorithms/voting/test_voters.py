import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

import samehand
from samehand.plugins import registry

NAMES = registry.names(samehand.Voter)


def ballots(scores, claims=None):
    votes = np.where(np.isnan(scores), np.nan, scores >= 0)
    claims = np.zeros(len(scores), int) if claims is None else claims
    return samehand.Ballots(scores, votes, claims, claims.max() + 1)


def trials(seed, strengths=(1.0, 1.0, 1.0), count=4000):
    rng = np.random.default_rng(seed)
    genuine = rng.random(count) < 0.5
    return rng.normal(size=(count, len(strengths))) + np.outer(genuine - 0.5, strengths), genuine


def fitted(name, *arguments):
    return registry.create(samehand.Voter, name).fit(*arguments, np.random.default_rng(0))


@pytest.mark.parametrize("name", NAMES)
def test_a_voter_beats_its_members_though_they_abstain(name):
    (train, truth), (test, genuine) = trials(0), trials(1)
    alone = roc_auc_score(genuine, test[:, 0] >= 0)
    for scores in (train, test):
        scores[::5, 1] = np.nan
    train[:, 2] = np.where(np.arange(len(train)) % 7, train[:, 2], np.nan)
    combined = fitted(name, ballots(train), truth).combine(ballots(test))
    assert roc_auc_score(genuine, combined) > alone + 0.08


@pytest.mark.parametrize("name", NAMES)
def test_a_member_that_always_abstains_does_no_harm(name):
    scores, genuine = trials(0, (4.0, 0.0))
    scores[:, 1] = np.nan
    combined = fitted(name, ballots(scores), genuine).combine(ballots(scores))
    assert roc_auc_score(genuine, combined) > 0.96


def test_majority_needs_more_yes_than_no():
    scores = np.array(
        [[1, 1, -1, -1], [1, 1, 1, -1], [1, np.nan, np.nan, np.nan], [1, -1, np.nan, -1]]
    )
    combiner = fitted("majority", ballots(scores), np.ones(4, bool))
    assert (combiner.combine(ballots(scores)) >= combiner.threshold).tolist() == [
        False,
        True,
        True,
        False,
    ]


def test_weighted_lets_one_good_member_outvote_two_coins():
    scores, genuine = trials(0, (4.0, 0.0, 0.0))
    combiner = fitted("weighted", ballots(scores), genuine)
    assert ((combiner.combine(ballots(scores)) >= combiner.threshold) == (scores[:, 0] >= 0)).all()


def test_meta_ann_learns_whom_each_profile_can_trust():
    scores, genuine = trials(0, (6.0, 0.0))
    claims = np.arange(len(scores)) % 2
    scores[claims == 1] = scores[claims == 1, ::-1]
    combiner = fitted("meta-ann", ballots(scores, claims), genuine)
    assert (
        (combiner.combine(ballots(scores, claims)) >= combiner.threshold) == genuine
    ).mean() > 0.98


def test_logistic_agrees_with_scikit_learn():
    scores, genuine = trials(0, (2.0, 1.0, 0.5))
    theirs = LogisticRegression(C=1e6, class_weight="balanced").fit(scores, genuine)
    ours = fitted("logistic:ridge=0", ballots(scores), genuine).combine(ballots(scores))
    assert np.abs(ours - theirs.decision_function(scores)).mean() < 0.03


def test_fusion_reuses_fits_and_teaches_its_voter_out_of_sample(plugin_file, capsys):
    plugin_file(on_fit="print(len(x))")
    samehand.compare("synthetic:users=4", "./mine.py", results="alone", jobs=1)
    alone = capsys.readouterr().out.split()
    samehand.compare("synthetic:users=4", "./mine.py", "majority:members=./mine.py+som", jobs=1)
    together = capsys.readouterr().out.split()
    # One more fit: the gallery without its latest session. The halves have that for thresholds.
    assert sorted(together) == sorted([*alone, str(4 * 2 * 6)])
