"""Features and scores, against NumPy, SciPy and examples worked by hand."""

import numpy as np
import polars as pl
import pytest
from scipy import linalg, stats
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.linear_model import Ridge

from samehand.algorithms.phone import cells, gestures, one_class, summaries
from samehand.algorithms.phone.presses import FreePresses
from samehand.algorithms.phone.sensors import LAGS_MS, Sensors
from samehand.algorithms.phone.summaries import Events
from samehand.algorithms.phone.whitened import Whitened
from samehand.core.arrays import Rows
from samehand.core.corpus import Recordings
from samehand.modalities.touch import Touch
from samehand.plugins.samples import Samples


def named(vectors, sample=0):
    return dict(zip(vectors.names, vectors.values[sample], strict=True))


def test_quantiles_are_numpys():
    rng = np.random.default_rng(0)
    sample, x = np.sort(rng.choice([0, 2, 3], 60)), rng.normal(size=(2, 60))
    x[rng.random(x.shape) < 0.2] = np.nan
    found = Events(sample, 5).quantiles(x, (0, 0.3, 1))
    for at in (0, 2, 3):
        expected = np.nanquantile(x[:, sample == at], (0, 0.3, 1), axis=1).T
        np.testing.assert_allclose(found[:, at], expected, atol=1e-6)
    assert np.isnan(found[:, [1, 4]]).all()


def test_two_fingers_are_two_strokes(monkeypatch):
    rows = [
        (0, "down", 0, 0, 0),
        (5, "down", 1, 500, 500),
        (16, "move", 0, 30, 40),
        (21, "up", 1, 500, 500),
        (32, "up", 0, 60, 0),
    ]
    table = pl.DataFrame([(s, *row) for s in (0, 2) for row in rows], Touch.schema(), orient="row")
    recordings = Recordings({"touch": table}, 4)
    vectors = gestures.Gestures().compute(recordings)
    found = named(vectors, 2)
    assert found["path.length[1]"] == pytest.approx((100**0.5 + 0) / 2)
    assert found["path.straightness[1]"] == pytest.approx(0.6)
    assert found["path.bow[1]"] == pytest.approx(40 / 3 / 100)
    assert found["path.gap[1]"] == pytest.approx(
        -3
    )  # the second lands 27 ms before the first lifts
    assert found["path.turn_mean[0]"] == pytest.approx(2 * np.arctan2(40, 30))
    assert np.isnan(vectors.values[[1, 3]]).all()
    monkeypatch.setattr(summaries, "BLOCK_EVENTS", 2)
    np.testing.assert_allclose(gestures.Gestures().compute(recordings).values, vectors.values)


def test_velocity_is_each_fingers_own_and_a_release_gets_the_usual_contact():
    rows = [
        (0, "down", 0, 0, 0),
        (5, "down", 1, 500, 0),
        (10, "move", 0, 30, 0),
        (15, "up", 1, 480, 0),
    ]
    table = pl.DataFrame([(1, *row) for row in rows], Touch.schema(), orient="row")
    table = table.with_columns(size=pl.Series([2.0, 6, 4, 0]))
    vectors = cells.Touches().compute(Recordings({"touch": table}, 2))
    found, quarters = named(vectors, 1), range(0, cells.EVENTS, cells.EVENTS // 4)
    assert [found[f"path.velocity_x[{at}]"] for at in quarters] == [0, 3, 0, -2]
    assert [found[f"size.level[{at}]"] for at in quarters] == [2, 4, 6, 4]
    assert np.isnan(vectors.values[0]).all()


def test_cells_are_a_ridge_regression_on_tf_idf():
    x = np.random.default_rng(0).normal(size=(12, 2, cells.EVENTS)).astype(np.float32)
    flat, people = x.reshape(12, -1), np.arange(9) // 3
    model = cells.Cells.fit(Rows.by(flat[:9], people, 3), np.ones(flat.shape[1]))
    grids = np.floor(x.swapaxes(1, 2)[:, :, None] * model.fineness + model.shifts)
    visited = [{(g, *cell) for event in own for g, cell in enumerate(event)} for own in grids]
    marks = np.array([[cell in own for cell in set().union(*visited)] for own in visited], float)
    vectors = TfidfTransformer().fit(marks[:9]).transform(marks).toarray()
    ridge = Ridge(cells.RIDGE, fit_intercept=False).fit(vectors[:9], np.eye(3)[people])
    found = model.score(flat, np.arange(3))
    np.testing.assert_allclose(found, ridge.predict(vectors), atol=0.02)  # a few hashes collide


def test_whitening_discounts_what_varies_together_within_people():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(300, 4)) + 3 * rng.normal(size=(300, 1))
    people = Rows.by(x + 5 * np.eye(4)[np.arange(300) // 100], np.arange(300) // 100, 3)
    within = np.vstack([own - own.mean(axis=0) for own in people])
    expected = linalg.inv(linalg.sqrtm(np.corrcoef(within.T) + np.eye(4))) / within.std(axis=0)
    np.testing.assert_allclose(Whitened.fit(people, np.ones(4)).matrix, expected.T, atol=1e-3)


@pytest.mark.parametrize("tick", [5, 16])
def test_a_sine_waves_variogram_at_any_rate(tick):
    time, period = np.arange(0.0, 60_000, tick), 300
    wave = np.sin(2 * np.pi * time / period)
    table = pl.DataFrame({"sample": 0, "time": time, "rotation_x": wave, "rotation_y": 3 - wave})
    found = named(Sensors().compute(Recordings({"motion": table}, 1)))
    variogram = [found[f"rotation.variogram_x[{at}]"] for at in range(len(LAGS_MS))]
    expected = 2 * np.abs(np.sin(np.pi * np.array(LAGS_MS) / period))
    np.testing.assert_allclose(variogram, expected, atol=0.03)
    assert found["rotation.correlation_xy[0]"] == pytest.approx(-1)
    assert found["rotation.level_y[0]"] == pytest.approx(3, abs=0.01)


def test_free_text_is_measured_from_each_keys_usual_place():
    keys = {"sample": [0, 0, 1, 1, 1], "key": list("qpqpz"), "x": [10.0, 900, 14, 910, 99]}
    recordings = Recordings({"keys": pl.DataFrame(keys)}, 2)
    view = FreePresses.fit(Samples(recordings, Rows.singles(np.array([0]))), ["x"])
    found = named(view.compute(recordings), 1)
    assert found["x.mean[0]"] == 7
    assert (found["x.keys[0]"], found["x.keys[1]"]) == ((4 + 7) / 2, (10 + 7) / 2)


def test_the_one_class_ratio_is_of_two_t_densities():
    x, probe = np.random.default_rng(0).normal(size=(2, 6, 3))
    probe[:, 1], emphasis = np.nan, np.array([1.0, 2, 3])
    model = one_class.OneClass.fit(Rows.of([x]), np.arange(3), emphasis)
    own, z = ((v - x.mean(axis=0)) / model.spreads[0] for v in (x, probe))
    whiten = linalg.inv(linalg.sqrtm(np.eye(3) + own.T @ own / 6 / one_class.NOISE))
    near, far = (
        stats.t.logpdf(np.nan_to_num(z) @ whiten, one_class.FREEDOM, scale=width)
        for width in (one_class.GENUINE, one_class.IMPOSTOR)
    )
    expected = (near - far) @ [1, 0, 3]
    np.testing.assert_allclose(model.score(probe, np.array([0]))[:, 0], expected, atol=1e-5)
