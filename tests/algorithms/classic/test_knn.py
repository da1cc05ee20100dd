import numpy as np
import pytest
from sklearn.neighbors import KNeighborsClassifier

from samehand.algorithms.classic.knn import Knn
from samehand.errors import NotApplicable


def scored(knn, x, users, probes, seed=0):
    model = knn.train(np.array(x, float), np.array(users), np.random.default_rng(seed))
    scores = model.score(np.array(probes, float), np.arange(users[-1] + 1))
    return scores, scores >= model.threshold


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("k", [1, 2, 3, 9])
@pytest.mark.parametrize(("people", "width"), [(2, 1), (6, 7), (30, 12)])
def test_agrees_with_scikit_learn(blobs, people, width, k, weighted):
    x, users, probes = blobs(people, width)
    scores, accepted = scored(Knn(k=k, weighted=weighted), x, users, probes)
    peer = KNeighborsClassifier(k, weights="distance" if weighted else "uniform").fit(x, users)
    votes = peer.predict_proba(probes)
    leaders = votes == votes.max(axis=1, keepdims=True)
    clear = leaders.sum(axis=1) == 1
    assert (accepted.sum(axis=1) == 1).all()
    assert leaders[accepted].all()
    np.testing.assert_array_equal(scores.argmax(axis=1)[clear], peer.predict(probes)[clear])


def test_the_nearer_user_wins_a_drawn_vote():
    _, accepted = scored(Knn(k=2), [[0], [10]], [0, 1], [[4], [6]])
    assert accepted.tolist() == [[True, False], [False, True]]


def test_users_without_votes_are_ranked_by_distance():
    scores, _ = scored(Knn(k=1), [[9], [0], [5], [2]], [0, 1, 2, 3], [[0.1]])
    assert np.argsort(-scores[0]).tolist() == [1, 3, 2, 0]


def test_identical_samples_favour_no_row():
    tries = [scored(Knn(), np.ones((8, 2)), np.arange(8) // 2, [[1, 1]], s)[1] for s in range(200)]
    assert np.sum(tries) == 200
    assert np.sum(tries, axis=0).min() > 30


def test_an_exact_match_takes_all_the_weight():
    _, accepted = scored(Knn(weighted=True), [[0], [1e-3], [1e-3]], [0, 1, 1], [[0]])
    assert accepted.tolist() == [[True, False]]


def test_large_values_keep_their_precision():
    x = 1.7e12 + np.array([[0], [10], [20]])
    scores, accepted = scored(Knn(k=1), x, [0, 1, 2], [[1.7e12 + 19], [1e300]])
    assert accepted[0].tolist() == [False, False, True]
    assert np.isfinite(scores).all()


def test_needs_k_samples():
    with pytest.raises(NotApplicable, match="k=3"):
        scored(Knn(), [[0], [1]], [0, 1], [[0]])
