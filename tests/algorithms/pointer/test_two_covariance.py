import numpy as np
import pytest
from scipy.stats import norm

from samehand.algorithms.pointer import two_covariance as module
from samehand.algorithms.pointer.measures import LEVELS
from samehand.algorithms.pointer.shapes import BINS, Quantiles
from samehand.algorithms.pointer.two_covariance import SMOOTH_WAVES, Statistics, TwoCovariance

CENTRE, BETWEEN, NOISE = 0.3, 0.05, 0.4


def drawn(people, chunks, streams=3):
    """Statistics of each chunk, drawn from the model itself, and each chunk's maker."""
    rng, users = np.random.default_rng(0), np.repeat(np.arange(people), chunks)
    means = rng.normal(CENTRE, BETWEEN**0.5, (people, SMOOTH_WAVES, streams))
    counts = rng.poisson(np.geomspace(2, 40, streams), (len(users), 1, streams)) * 1.0
    return Statistics(rng.normal(counts * means[users], (counts * NOISE) ** 0.5), counts), users


def test_it_recovers_the_variances_that_made_the_data():
    model = TwoCovariance.fit(*drawn(2000, 8), 2000)
    assert model.centre == pytest.approx(CENTRE, abs=0.02)
    assert model.between == pytest.approx(BETWEEN, rel=0.15)
    assert model.noise == pytest.approx(NOISE + module.LEAST_NOISE, rel=0.05)


def test_ratios_are_those_of_the_normal_densities():
    chunks, users = drawn(6, 3)
    model = TwoCovariance.fit(chunks, users, 6).updated(chunks, np.arange(18))
    full = chunks.counts.all(axis=(1, 2))
    found = model.log_ratios(chunks, np.array([4, 9]))[full]
    for row, sums, counts in zip(found, chunks.sums[full], chunks.counts[full], strict=True):
        error = model.noise / counts
        own, other = (model.genuine + error) ** 0.5, (model.impostor + error) ** 0.5
        near = (own**2 + model.between) ** 0.5
        terms = ((sums / counts - model.centre) / other).clip(
            -module.OUTLIER, module.OUTLIER
        ) * other

        def ratio(at, mean, own=own, other=other, near=near):
            impostor = module.NEIGHBOUR * norm.logpdf(at, mean, near)
            impostor += (1 - module.NEIGHBOUR) * norm.logpdf(at, 0, other)
            return (model.weight * (norm.logpdf(at, mean, own) - impostor)).sum()

        ratios = np.array([ratio(terms, model.profiles[c].reshape(terms.shape)) for c in (4, 9)])
        scaled = module.GAIN * ratios / (ratio(0, 0) + module.SATURATION)
        assert row == pytest.approx(module.KNEE * np.arcsinh(scaled / module.KNEE), abs=1e-4)


def test_a_profile_is_the_posterior_mean():
    chunks, users = drawn(6, 3)
    model = TwoCovariance.fit(chunks, users, 6).updated(chunks, np.arange(18))
    between, count = model.between[0, 2], chunks.counts[5, 0, 2]
    spread = module.DRIFT[0, 0] + module.DRIFT_SHARE * between + model.noise[0, 2] / count
    grid = np.linspace(-3, 3, 6001)
    seen = chunks.sums[5, 0, 2] / count - model.centre[0, 2]
    density = norm.pdf(grid, 0, between**0.5) * norm.pdf(seen, grid, spread**0.5)
    expected = np.average(grid, weights=density)
    assert model.profiles[5, 2] == pytest.approx(expected, abs=1e-5)


def test_sums_are_of_cosines_of_quantiles():
    population = (LEVELS + np.arange(BINS)).astype(np.uint16)  # one code a bin, of stream 1
    codes = np.random.default_rng(0).choice(population[:20], 50)
    found = Statistics.of([codes, codes[:0]], Quantiles.fit([population]))
    angles = np.pi * (codes - LEVELS + 0.5) / BINS
    expected = [np.cos(order * angles).sum() for order in range(1, SMOOTH_WAVES + 1)]
    np.testing.assert_allclose(found.sums[0, :, 1], expected, atol=1e-4)
    assert found.counts.sum(axis=(1, 2)).tolist() == [50, 0]
