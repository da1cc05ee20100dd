"""The compiled kernels beside their peers, on the same input and with the same answers."""

import numpy as np
import pytest
from minisom import MiniSom
from numba import njit
from scipy.stats import ks_2samp
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from threadpoolctl import threadpool_limits

from samehand.algorithms.classic.knn import Knn
from samehand.algorithms.classic.network import train_network
from samehand.algorithms.classic.som import Som
from samehand.algorithms.clicks.ks import GALLERY_TILE, PROBE_TILE, Tiles, similarity
from samehand.core.arrays import Rows

PEOPLE, CLICKS = 1523, 50


def timed(benchmark, group, who, units, work, target=None):
    benchmark.group = group
    benchmark.extra_info.update(who=who, units=units, **({"target": target} if target else {}))
    with threadpool_limits(1):
        return benchmark.pedantic(work, rounds=3, warmup_rounds=1)


@pytest.fixture(scope="module", params=["whole milliseconds", "all distinct"])
def clicks(request):
    """The benchmark's group, then probes and profiles as people by clicks by features."""
    rng = np.random.default_rng(0)
    habit = rng.normal(4.7, 0.3, (PEOPLE, 1, 3))
    times = rng.lognormal(habit, (0.9, 0.25, 0.9), (2, PEOPLE, CLICKS, 3)).astype(np.float32)
    times = times.round() if request.param == "whole milliseconds" else times
    return f"KS distance, {request.param}", *times


def ks(probes, profiles):
    return -similarity(
        Tiles.of(Rows.of(probes), PROBE_TILE), Tiles.of(Rows.of(profiles), GALLERY_TILE)
    )


@njit
def merge_all(probes, profiles):
    """The two-pointer merge, on people by features by sorted clicks."""
    distances = np.zeros((len(probes), len(profiles)))
    for p in range(len(probes)):
        for c in range(len(profiles)):
            for f in range(probes.shape[1]):
                a, b = probes[p, f], profiles[c, f]
                i = j = gap = 0
                while i < len(a) and j < len(b):
                    value = min(a[i], b[j])
                    while i < len(a) and a[i] == value:
                        i += 1
                    while j < len(b) and b[j] == value:
                        j += 1
                    gap = max(gap, abs(i * len(b) - j * len(a)))
                distances[p, c] += gap / (len(a) * len(b))
    return distances


def test_ks(benchmark, clicks):
    group, probes, profiles = clicks
    found = timed(benchmark, group, "samehand", PEOPLE**2, lambda: ks(probes, profiles))
    assert found.diagonal().mean() < 0.7 * found.mean()


def test_ks_by_merging(benchmark, clicks):
    group, probes, profiles = clicks
    a, b = (np.sort(side.transpose(0, 2, 1).copy()) for side in (probes[:200], profiles))
    found = timed(benchmark, group, "compiled merge", 200 * PEOPLE, lambda: merge_all(a, b), 50)
    np.testing.assert_allclose(ks(probes, profiles)[:200], found, rtol=1e-6)


def test_ks_by_scipy(benchmark, clicks):
    group, probes, profiles = clicks

    def work():
        return [
            [ks_2samp(a.astype(float), b.astype(float)).statistic.sum() for b in profiles[:15]]
            for a in probes[:15]
        ]

    found = timed(benchmark, group, "SciPy", 15 * 15, work, 50)
    np.testing.assert_allclose(ks(probes, profiles)[:15, :15], found, rtol=1e-6)


SOM = "25×25 SOM, one update"
SOM_DATA, SOM_UNSEEN = np.random.default_rng(1).normal(size=(2, 1000, 5))
SOM_PASSES = 10


def som():
    return Som(side=25, iterations=SOM_PASSES).train(
        SOM_DATA, np.zeros(len(SOM_DATA), int), np.random.default_rng(0)
    )


def quantisation_error(maps):
    return -maps.score(SOM_UNSEEN, np.array([0])).mean()


def test_som(benchmark):
    maps = timed(benchmark, SOM, "samehand", SOM_PASSES * len(SOM_DATA), som)
    assert quantisation_error(maps) < 0.6 * np.linalg.norm(SOM_UNSEEN, axis=1).mean()


def test_som_by_minisom(benchmark):
    updates = SOM_PASSES * len(SOM_DATA)

    def work():
        peer = MiniSom(
            25, 25, 5, 12.5, 0.5, random_seed=0, sigma_decay_function="linear_decay_to_one"
        )
        peer.random_weights_init(SOM_DATA)
        peer.train(SOM_DATA, updates, random_order=True)
        return peer

    peer = timed(benchmark, SOM, "MiniSom", updates, work, 40)
    assert quantisation_error(som()) < 1.05 * peer.quantization_error(SOM_UNSEEN)


NETWORK = "13-13-1 network, one sample"
INPUTS, UNSEEN_INPUTS = np.random.default_rng(2).normal(size=(2, 5000, 13))
EPOCHS = 40


def truth(x):
    return x[:, 0] * x[:, 1] + x[:, 2] > 0


def network():
    steps, rng = EPOCHS * len(INPUTS), np.random.default_rng(0)
    return train_network(INPUTS, truth(INPUTS), 13, steps, 0.03, 0.0, rng)


def accuracy(trained):
    return np.mean((trained.output(UNSEEN_INPUTS) > 0.5) == truth(UNSEEN_INPUTS))


def test_network(benchmark):
    assert accuracy(timed(benchmark, NETWORK, "samehand", EPOCHS * len(INPUTS), network)) > 0.95


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_network_by_scikit_learn(benchmark):
    def work():
        peer = MLPClassifier(13, "tanh", learning_rate_init=0.02, max_iter=EPOCHS, random_state=0)
        return peer.set_params(n_iter_no_change=EPOCHS).fit(INPUTS, truth(INPUTS))

    peer = timed(benchmark, NETWORK, "scikit-learn, in batches", EPOCHS * len(INPUTS), work, 4)
    assert accuracy(network()) > peer.score(UNSEEN_INPUTS, truth(UNSEEN_INPUTS)) - 0.02


KNN = "3 nearest of 20,000 samples with 31 features"


@pytest.fixture(scope="module")
def vectors():
    rng = np.random.default_rng(3)
    centres, users = rng.normal(size=(500, 31)), np.repeat(np.arange(500), 40)
    x, probes = centres[users] + rng.normal(size=(2, len(users), 31))
    return x, users, probes[::10]


def knn(x, users, probes):
    model = Knn(k=3, weighted=True).train(x, users, np.random.default_rng(0))
    return model.score(probes, np.arange(500)).argmax(axis=1)


def test_knn(benchmark, vectors):
    x, users, probes = vectors
    named = timed(benchmark, KNN, "samehand", len(x) * len(probes), lambda: knn(*vectors))
    assert np.mean(named == users[::10]) > 0.7


def test_knn_by_scikit_learn(benchmark, vectors):
    x, users, probes = vectors

    def work():
        return KNeighborsClassifier(3, weights="distance").fit(x, users).predict(probes)

    named = timed(benchmark, KNN, "scikit-learn", len(x) * len(probes), work, 2)
    np.testing.assert_array_equal(knn(*vectors), named)
