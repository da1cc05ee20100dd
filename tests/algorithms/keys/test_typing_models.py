import pickle
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics import roc_auc_score

import samehand
from samehand.algorithms.keys import regression
from samehand.algorithms.keys.fixed_text import FixedText
from samehand.algorithms.keys.free_text import FreeText
from samehand.algorithms.keys.keystrokes import CONTEXT_NAMES
from samehand.core.arrays import Rows
from samehand.core.corpus import Corpus
from samehand.errors import InputError, NotApplicable
from samehand.plugins.samples import Enrolment, Samples, or_missing
from samehand.plugins.workspace import Workspace

EACH = 10
MODELS = [FixedText(), FreeText(steps=40)]


def typists(people, seed=0, text="samehand rocks", each=EACH):
    """People with a pace of their own and a habit for each key."""
    rng = np.random.default_rng(seed)
    habits = rng.normal(0, 0.3, (2, people, 1, 1)) + rng.normal(0, 0.2, (2, people, 1, len(text)))
    hold, gap = rng.lognormal(habits, 0.15, (2, people, each, len(text))).reshape(2, -1, len(text))
    press = np.cumsum(180 * gap, axis=1)
    keys = {
        "sample": np.repeat(np.arange(people * each), len(text)),
        "key": list(text) * people * each,
        "press": press.ravel(),
        "release": (press + 90 * hold).ravel(),
    }
    samples = {"user": np.repeat(np.arange(people), each).astype(str), "session": "1"}
    return Corpus(pl.DataFrame(samples), {"keys": pl.DataFrame(keys)})


def with_keys(corpus, change):
    return replace(corpus, tables={"keys": change(corpus.tables["keys"])})


def samples(corpus, people, numbers):
    rows = (EACH * np.array(people)[:, None] + np.array(numbers)).ravel()
    return Samples(Workspace.of(corpus), Rows.singles(rows))


def enrolled(corpus, people, count=5, background=None):
    users = np.repeat(np.arange(len(people)), count)
    own = samples(corpus, people, range(count))
    return Enrolment(own, users, 0 * users, len(people), background)


def auc(model, corpus, profiles, people):
    scores = model.score(samples(corpus, range(people), range(5, EACH)), np.arange(profiles))
    genuine = np.repeat(np.arange(people), 5)[:, None] == np.arange(profiles)
    return roc_auc_score(genuine.ravel(), scores.ravel())


def test_timings_are_named_by_position_and_missing_where_a_sample_departs():
    keys = {
        "sample": [0, 0, 1, 1, 2, 2, 2],
        "key": list("ababaxb"),
        "press": [0, 100, 1000, 1050, 0, 10, 20],
        "release": [60, 170, 1080, 1100, 5, 15, 25],
    }
    people = pl.DataFrame({"user": ["u"] * 4, "session": "1"})
    view = Workspace.of(Corpus(people, {"keys": pl.DataFrame(keys)})).view("timings")
    assert view.names == ("hold[1 a]", "down_down[1 a b]", "up_down[1 a b]", "hold[2 b]")
    expected = [[60, 100, 40, 70], [80, 50, -30, 50], [5] + [np.nan] * 3, [np.nan] * 4]
    np.testing.assert_array_equal(view.values, expected)


def test_timings_need_a_shared_text():
    own_text = with_keys(typists(3), lambda k: k.with_columns(key=pl.col("sample").cast(str)))
    with pytest.raises(NotApplicable, match="one text"):
        enrolled(own_text, range(3)).fit(FixedText())


@pytest.mark.parametrize("algorithm", MODELS, ids=repr)
def test_models_keep_the_plugin_rules(algorithm):
    rules = samehand.conform(algorithm, data="synthetic:like=cmu:users=3:sessions=3:samples=4")
    assert rules.filter(~pl.col("holds"))["rule"].to_list() == []


@pytest.mark.parametrize("algorithm", MODELS, ids=repr)
@pytest.mark.parametrize(
    ("profiles", "count", "others"), [(1, 5, 0), (2, 1, 0), (5, 3, 0), (1, 3, 6), (35, 3, 40)]
)
def test_models_reject_strangers_whatever_the_enrolment(algorithm, profiles, count, others):
    corpus = typists(90)
    background = enrolled(corpus, range(50, 50 + others), EACH) if others else None
    model = enrolled(corpus, range(profiles), count, background).fit(algorithm)
    assert auc(model, corpus, profiles, profiles + 10) > 0.95


@pytest.mark.parametrize("algorithm", MODELS, ids=repr)
def test_models_abstain_without_keys_and_score_pooled_probes(algorithm):
    silent = pl.col("sample").is_in([5, *range(30, 40)])
    corpus = with_keys(typists(5), lambda keys: keys.filter(~silent))
    model = pickle.loads(pickle.dumps(enrolled(corpus, range(5)).fit(algorithm)))
    probes, claims = samples(corpus, [0], [5, 6, 7]), np.arange(5)
    scores = model.score(probes, claims)
    assert np.isnan(scores[0]).all()
    assert np.isnan(scores[:, 3]).all()
    assert np.isfinite(np.delete(scores[1:], 3, axis=1)).all()
    assert np.nanargmax(model.score(probes.pooled(np.zeros(3, int), 1), claims)) == 0
    assert np.isnan(
        or_missing(model.score, samples(replace(corpus, tables={}), [0], [0]), claims)
    ).all()
    assert np.isnan(model.score(probes.take(np.array([0])), claims)).all()


@pytest.mark.parametrize("algorithm", MODELS, ids=repr)
def test_a_score_ignores_the_rest_of_the_probe_s_corpus(algorithm):
    corpus = typists(5)
    model = enrolled(corpus, range(5)).fit(algorithm)
    other = pl.when(pl.col("sample") == 7).then("key").otherwise(pl.col("sample").cast(str))
    elsewhere = with_keys(corpus, lambda keys: keys.with_columns(key=other))
    scores = [model.score(samples(c, [0], [7]), np.arange(5)) for c in (corpus, elsewhere)]
    np.testing.assert_allclose(*scores)


@pytest.mark.parametrize("algorithm", MODELS, ids=repr)
def test_identical_timings_give_finite_scores(algorithm):
    beat = 100.0 * pl.int_range(pl.len())
    corpus = with_keys(typists(3), lambda keys: keys.with_columns(press=beat, release=beat))
    model = enrolled(corpus, range(3)).fit(algorithm)
    assert np.abs(model.score(samples(corpus, [0], [7]), np.arange(3))).max() < 3


def test_free_text_finds_no_evidence_in_which_keys_were_typed():
    """Everyone types alike, but each account has its own text."""
    pool = typists(1, each=40 * EACH)
    rng = np.random.default_rng(1)
    texts = rng.choice(list("abcdefghijklmnopqrstuvwxyz"), (40, 14))
    corpus = with_keys(pool, lambda k: k.with_columns(key=np.repeat(texts, EACH, axis=0).ravel()))
    corpus = with_keys(corpus, lambda keys: _timed_at_random(keys, rng))
    model = enrolled(corpus, range(40)).fit(FreeText())
    assert auc(model, corpus, 40, 40) < 0.6
    assert model.score(samples(corpus, range(40), [9]), np.arange(40)).diagonal().mean() < 0.5


def _timed_at_random(keys, rng):
    press = np.cumsum(rng.lognormal(5.2, 0.3, keys.height))
    return keys.with_columns(press=press, release=press + rng.lognormal(4.5, 0.2, keys.height))


def test_fixed_text_works_on_signed_features_of_any_scale():
    rng = np.random.default_rng(0)
    x = np.repeat(rng.normal(0, 1.5, (20, 8)), EACH, axis=0) + rng.normal(size=(20 * EACH, 8))
    x = (x + np.array([0, 0, 0, 5, -5, 0, 1000, 0])) * np.logspace(-9, 9, 8)
    x[rng.random(x.shape) < 0.05] = np.nan
    features = pl.DataFrame(x).with_columns(same=pl.lit(3.0), none=np.nan).with_row_index("sample")
    corpus = replace(typists(20), tables={"features": features})
    for profiles, least in ((1, 0.9), (10, 0.95)):
        model = enrolled(corpus, range(profiles)).fit(FixedText("features"))
        assert auc(model, corpus, profiles, 20) > least


def test_fixed_text_reads_only_the_features_that_it_is_given():
    corpus, claims = typists(5), np.arange(5)
    slower = with_keys(
        corpus,
        lambda keys: keys.with_columns(pl.col("press", "release") + 50 * pl.int_range(pl.len())),
    )
    for features, same in [(("hold",), True), ((), False)]:
        model = enrolled(corpus, range(5)).fit(FixedText(features=features))
        scores = [model.score(samples(c, [0], [7]), claims) for c in (corpus, slower)]
        assert np.allclose(*scores, atol=1e-4) == same


def test_two_people_with_two_samples_each_get_modest_ratios():
    corpus = typists(6)
    model = enrolled(corpus, range(2), count=2).fit(FixedText())
    assert np.abs(model.score(samples(corpus, range(6), [7]), np.arange(2))).max() < 100


def test_one_vs_rest_is_kernel_ridge_regression():
    rng = np.random.default_rng(0)
    x, weights, users = rng.normal(size=(30, 4)), rng.uniform(0.2, 1, 30), np.arange(30) // 10
    x, probes = (x - x.mean(axis=0)) / x.std(axis=0), rng.normal(size=(5, 4))
    ours = regression.OneVsRest.fit(Rows.by(x, users, 3), Rows.by(weights, users, 3))
    theirs = KernelRidge(regression.RIDGE, kernel="laplacian", gamma=regression.DECAY / 4)
    expected = theirs.fit(x * ours.scale, np.eye(3)[users], weights).predict(probes * ours.scale)
    np.testing.assert_allclose(ours.score(probes, np.arange(3)), expected, atol=1e-9)


def test_free_text_is_blind_to_a_timing_that_is_left_out():
    corpus, claims = typists(3), np.arange(3)
    longer = 30.0 * pl.int_range(pl.len()).over("sample")
    # Longer holds with the same gaps between keys, and longer gaps with the same holds.
    changes = {
        "hold": {"press": pl.col("press") + longer, "release": pl.col("release") + longer + 30},
        "up_down": {"press": pl.col("press") + longer, "release": pl.col("release") + longer},
    }
    for left_out in changes:
        model = enrolled(corpus, claims).fit(FreeText(steps=5, without=(left_out,)))
        usual = model.score(samples(corpus, claims, [7]), claims)
        for name, change in changes.items():
            changed = replace(corpus, tables={"keys": corpus.tables["keys"].with_columns(**change)})
            scores = model.score(samples(changed, claims, [7]), claims)
            assert np.allclose(scores, usual, atol=1e-3) == (name == left_out)


def test_free_text_is_blind_to_the_keys_when_every_context_is_left_out():
    corpus, claims = typists(3), np.arange(3)
    other_text = with_keys(corpus, lambda keys: keys.with_columns(pl.col("key").reverse()))
    for without in (CONTEXT_NAMES, CONTEXT_NAMES[1:]):
        model = enrolled(corpus, claims).fit(FreeText(steps=5, without=without))
        scores = [model.score(samples(c, claims, [7]), claims) for c in (corpus, other_text)]
        assert np.array_equal(*scores) == (without == CONTEXT_NAMES)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"steps": 0}, "steps"),
        ({"without": ("trigrams",)}, "Did you mean 'trigram'"),
        ({"without": ("hold", "up_down")}, "one of its timings"),
    ],
)
def test_free_text_refuses_bad_parameters(parameters, message):
    with pytest.raises(InputError, match=message):
        FreeText(**parameters)


@pytest.mark.parametrize(("protocol", "floor"), [("cmu-genuine", 0.06), ("cmu-background", 0.046)])
def test_fixed_text_meets_its_floors_on_cmu(real_data, tmp_path, protocol, floor):
    table = samehand.compare(
        "cmu", "fixed-text", protocol=protocol, data_dir=real_data("cmu"), results=tmp_path, jobs=1
    )
    assert table["user_eer"].item() <= floor


def test_strong_evidence_against_a_claim_is_discounted_but_keeps_its_order():
    corpus = typists(6)
    model = enrolled(corpus, range(6)).fit(FreeText(steps=40))
    probes = samples(corpus, range(6), [7, 8])
    ratios = model.score(probes, np.arange(6)).ravel()
    plain = replace(model, knee=None).score(probes, np.arange(6)).ravel()
    assert (plain < -3).any()
    assert np.array_equal(ratios > plain, plain < -2)
    assert np.array_equal(np.argsort(ratios), np.argsort(plain))
