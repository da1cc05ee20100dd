"""The phone's models, on generated data."""

from dataclasses import replace
from functools import cache

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

import samehand
from samehand.core.arrays import Rows
from samehand.core.trials import Fold
from samehand.errors import NotApplicable
from samehand.evaluation.enrolment import enrol
from samehand.plugins import codec, registry
from samehand.plugins.samples import Samples
from samehand.plugins.workspace import Workspace

SIZE = "users=8:sessions=2:samples=5"
PASSWORD, PHONE = f"synthetic:like=mobikey-easy:{SIZE}", f"synthetic:like=phone:{SIZE}"
# A system, its data, its table, and a channel of that.
CASES = [
    ("soft-keys", PASSWORD, "keys", ["pressure"]),
    ("touch-llr", PHONE, "touch", ["pressure"]),
    ("motion-llr", PHONE, "motion", ["rotation_x", "rotation_y", "rotation_z"]),
]
each_model = pytest.mark.parametrize(("system", "data", "table", "channel"), CASES)
load = cache(samehand.data.load)
EVERYONE = np.arange(8)


def split(corpus):
    """An enrolment, and each person's last two samples as probes."""
    own = corpus.by_person.values.reshape(8, -1)
    enrolment, _ = enrol(corpus, Fold("", own[:, :-2].ravel(), None), 0)
    return enrolment, Samples(enrolment.samples.recordings, Rows.singles(own[:, -2:].ravel()))


def fitted(enrolment, system):
    return enrolment.fit(registry.create(samehand.Algorithm, system))


def auc(scores, claims=EVERYONE):
    return roc_auc_score((EVERYONE.repeat(2)[:, None] == claims).ravel(), scores.ravel())


def changed(corpus, table, *columns):
    return replace(
        corpus, tables={**corpus.tables, table: corpus.tables[table].with_columns(columns)}
    )


def lacking(corpus, table, channel, people):
    samples = np.flatnonzero(np.isin(corpus.users, people))
    return changed(corpus, table, pl.when(~pl.col("sample").is_in(samples)).then(pl.col(channel)))


@each_model
def test_they_conform(system, data, table, channel):
    assert samehand.conform(system, "algorithm", data)["holds"].all()


@pytest.mark.parametrize("view", ["gestures", "sensors"])
def test_the_views_conform(view):
    assert samehand.conform(view, "view", PHONE)["holds"].all()


@each_model
def test_units_do_not_matter(system, data, table, channel):
    corpus = load(data)
    names = [n for n in corpus.tables[table].columns if n.startswith(("x", "y", "pressure", "rot"))]
    scores = []
    for own in (corpus, changed(corpus, table, pl.col(names) / 4096)):
        enrolment, probes = split(own)
        scores.append(fitted(enrolment, system).score(probes, EVERYONE))
    assert auc(scores[0]) > 0.85
    np.testing.assert_allclose(*scores, atol=0.02)


@each_model
def test_a_channel_that_either_side_lacks_is_no_evidence(system, data, table, channel):
    enrolment, probes = split(lacking(load(data), table, channel, [0, 1, 2]))
    model = fitted(enrolment, system)
    nobodys = replace(
        probes, recordings=Workspace.of(lacking(load(data), table, channel, EVERYONE))
    )
    scores, without = model.score(probes, EVERYONE), model.score(nobodys, EVERYONE)
    np.testing.assert_allclose(scores[:, :3], without[:, :3], atol=1e-9)
    assert not np.allclose(scores[6:, 3:], without[6:, 3:])
    assert auc(without) > 0.85


@each_model
def test_a_probe_without_a_channel_meets_the_regression_of_data_without_it(
    system, data, table, channel
):
    enrolment, _ = split(load(data))
    blind, probes = split(lacking(load(data), table, channel, EVERYONE))
    models = [fitted(own, system) for own in (enrolment, blind)]
    scorers = [(m.models["presses"] if table == "keys" else m).scorer for m in models]
    np.testing.assert_allclose(
        *(own.score(probes, EVERYONE)[..., 1:] for own in scorers), atol=1e-6
    )


@each_model
@pytest.mark.parametrize(("people", "samples"), [(1, 1), (1, 8), (2, 1), (2, 2), (8, 1)])
def test_few_people_and_samples(system, data, table, channel, people, samples):
    enrolment, probes = split(load(data))
    few = enrolment.only(EVERYONE[:people]).take(np.tile(np.arange(8) >= 8 - samples, people))
    scores = fitted(few, system).score(probes, EVERYONE[:people])
    assert np.isfinite(scores).all()
    assert auc(scores, EVERYONE[:people]) > 0.7


@each_model
def test_a_stored_model_takes_further_profiles(system, data, table, channel):
    enrolment, probes = split(load(data))
    model = codec.loads(codec.dumps(fitted(enrolment.only(EVERYONE[:6]), system)))
    scores = enrolment.update(model, EVERYONE[6:]).score(probes, EVERYONE)
    whole = fitted(enrolment, system).score(probes, EVERYONE)
    assert np.corrcoef(scores[:, 6:].ravel(), whole[:, 6:].ravel())[0, 1] > 0.9


@each_model
def test_a_new_person_without_its_data_gets_no_score(system, data, table, channel):
    corpus = load(data)
    rows = corpus.tables[table].filter(~pl.col("sample").is_in(np.flatnonzero(corpus.users == 7)))
    enrolment, probes = split(replace(corpus, tables={table: rows}))
    model = enrolment.update(fitted(enrolment.only(EVERYONE[:7]), system), EVERYONE[7:])
    for own in (model, fitted(enrolment, system)):
        scores = own.score(probes, EVERYONE)
        assert np.isfinite(scores[:-2, :7]).all()
        assert np.isnan(scores[:, 7]).all()
        assert np.isnan(scores[-2:]).all()


def test_touch_that_only_one_person_has():
    corpus = load(PHONE)
    rows = corpus.tables["touch"].filter(pl.col("sample").is_in(np.flatnonzero(corpus.users == 0)))
    enrolment, probes = split(replace(corpus, tables={"touch": rows}))
    scores = fitted(enrolment, "touch-llr").score(probes, EVERYONE)
    assert np.argwhere(np.isfinite(scores)).tolist() == [[0, 0], [1, 0]]


@pytest.mark.parametrize("data", [PASSWORD, PHONE])
def test_channels_add_to_the_evidence_of_timings(data):
    corpus = load(data)
    keys = corpus.tables["keys"].group_by("sample", maintain_order=True).head(16)  # else no errors
    enrolment, probes = split(replace(corpus, tables={**corpus.tables, "keys": keys}))
    model = codec.loads(codec.dumps(fitted(enrolment, "soft-keys")))
    timings = fitted(enrolment, "fixed-text" if data == PASSWORD else "free-text")
    assert auc(model.score(probes, EVERYONE)) > auc(timings.score(probes, EVERYONE))


def test_a_new_posture_does_not_outweigh_the_typing():
    corpus = load(PASSWORD)
    tilt = np.random.default_rng(0).normal(size=8)[corpus.users]
    steady = pl.Series(tilt).gather(corpus.tables["keys"]["sample"])
    gravity = pl.col("gravity_x", "gravity_y", "gravity_z") / 100 + steady
    enrolment, probes = split(changed(corpus, "keys", gravity))
    turned = replace(probes, recordings=Workspace.of(changed(corpus, "keys", -gravity)))
    model = fitted(enrolment, "soft-keys")
    lost = model.score(probes, EVERYONE) - model.score(turned, EVERYONE)
    assert 0 < np.median(lost[np.arange(16), EVERYONE.repeat(2)]) < 1.5  # nats


def test_a_pooled_probe_gets_the_mean_of_its_samples_cell_scores():
    enrolment, probes = split(load(PHONE))
    cells = fitted(enrolment, "touch-llr").scorer.parts[1]
    apart = cells.score(probes, EVERYONE)
    assert auc(apart) > 0.85
    pooled = cells.score(probes.pooled(EVERYONE.repeat(2), 8), EVERYONE)
    np.testing.assert_allclose(pooled, (apart[::2] + apart[1::2]) / 2)


def test_keys_without_channels_are_left_to_the_typing_models():
    enrolment, probes = split(load(f"{PASSWORD}:channels=none"))
    with pytest.raises(NotApplicable, match="pressure"):
        fitted(enrolment, "soft-keys")
    scores = [fitted(enrolment, s).score(probes, EVERYONE) for s in ("recommended", "fixed-text")]
    np.testing.assert_array_equal(*scores)


@each_model
def test_a_background_is_learnt_from_if_it_has_the_channels(system, data, table, channel):
    def scores(corpus):
        both, probes = split(corpus)
        alone = both.only(EVERYONE[:1])
        beside = replace(alone, background=both.only(EVERYONE[4:]))
        return [fitted(own, system).score(probes, EVERYONE[:1]) for own in (alone, beside)]

    assert not np.allclose(*scores(load(data)))
    # Motion at a press has a model of its own, which could still learn from them.
    channel = [*channel, "^gravity_.$"]
    np.testing.assert_array_equal(*scores(lacking(load(data), table, channel, EVERYONE[4:])))
