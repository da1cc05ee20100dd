from dataclasses import dataclass, replace
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest

import samehand
from samehand.core.arrays import named_rng
from samehand.evaluation import loop, plans, scoring
from samehand.metrics.summary import summarise
from samehand.plugins import registry
from samehand.plugins.workspace import Workspace

SIX = ["knn", "ann", "som", "id3", "ks-clicks", "markov"]


def load(spec="synthetic:users=8"):
    return samehand.data.load(spec)


def folds(corpus, protocol="default"):
    return registry.create(samehand.Protocol, protocol).folds(corpus, named_rng(0, ""))


@dataclass(frozen=True)
class Table(samehand.Algorithm):
    """Looks its scores up: each sample's features are its scores against the profiles."""

    threshold: float = 1

    def fit(self, enrolment, rng):
        return self

    def score(self, probes, claims):
        return probes.vectors("features")[:, claims]


@pytest.fixture
def table():
    rng = np.random.default_rng(1)
    scores = rng.choice([0.0, 1, 2, np.nan], (40 * 3, 40))
    users = np.repeat(np.arange(40), 3)
    samples = pl.DataFrame({"user": users.astype(str), "session": "1"})
    features = pl.DataFrame(scores).with_row_index("sample")
    return samehand.Corpus(samples, {"features": features}), scores, users


@pytest.mark.parametrize("block", [1 << 22, 100])
def test_counts_and_ranks_equal_brute_force(table, monkeypatch, block):
    corpus, scores, users = table
    monkeypatch.setattr(scoring, "SCORES_PER_BLOCK", block)
    tested = np.flatnonzero(np.arange(120) % 3)
    fold = samehand.Fold("all", np.arange(0, 120, 3), samehand.Trials.of(tested))
    outcome = loop.evaluate(corpus, fold, Table())
    counts, credit = np.zeros((40, 2, 2), int), []
    for sample in tested:
        for claim in range(40):
            counts[claim, int(claim == users[sample]), int(scores[sample, claim] >= 1)] += 1
        winners = scores[sample] == np.nanmax(scores[sample])
        credit.append(winners[users[sample]] / winners.sum())
    values = summarise(outcome).values
    assert (outcome.counts == counts).all()
    assert values["rank1"] == pytest.approx(np.mean(credit))
    assert values["abstained"] == pytest.approx(np.isnan(scores[tested]).mean())


def test_single_claims_get_their_own_scores(table):
    corpus, scores, _ = table
    claims = np.random.default_rng(2).integers(40, size=120)
    trials = samehand.Trials.of(np.arange(120), claims)
    outcome = loop.evaluate(corpus, samehand.Fold("one", np.arange(120), trials), Table())
    assert sorted(outcome.probe) == list(range(120))
    np.testing.assert_array_equal(outcome.score, scores[outcome.probe, claims[outcome.probe]])


def test_thinning_keeps_counts_and_genuine_scores_and_says_so(table):
    corpus = table[0]
    fold = samehand.Fold("all", np.arange(120), samehand.Trials.of(np.arange(120)))
    whole, thin = (loop.evaluate(corpus, fold, Table(), thinning=n) for n in (1, 4))
    assert (thin.counts == whole.counts).all()
    assert thin.genuine.sum() == whole.genuine.sum()
    assert thin.impostor.sum() == pytest.approx(whole.impostor.sum() / 4, rel=0.1)
    assert "estimated" in summarise(thin).notes[0]


def test_cutting_a_fold_into_jobs_changes_nothing(monkeypatch):
    whole = samehand.compare("synthetic:users=8", "knn", results="a")
    monkeypatch.setattr(plans, "MIN_TRIALS_PER_JOB", 50)
    cut = samehand.compare("synthetic:users=8", "knn", results="b")
    np.testing.assert_allclose(
        *(f.select("^(eer|far|rank1).*$").drop("far_target") for f in (cut, whole))
    )


def test_quick_is_neither_poor_nor_perfect():
    rows = samehand.run("quick")
    assert set(SIX) < set(rows["system"])
    assert rows["synthetic"].all()
    assert rows["auc"].is_between(0.75, 0.9999).all()


def test_shuffled_labels_put_every_system_at_chance():
    @dataclass(frozen=True)
    class Shuffled(samehand.Dataset):
        def load(self, root, seed):
            corpus = load("synthetic")
            shuffled = corpus.samples.sample(fraction=1, shuffle=True, seed=0)
            return replace(corpus, samples=shuffled)

    rows = samehand.compare(Shuffled(), *SIX, "weighted", "meta-ann", "recommended")
    assert rows["auc"].is_between(0.42, 0.58).all()  # one shuffle strays by about 0.02
    assert (rows["rank1"] < 0.11).all()


@pytest.mark.parametrize("system", [*SIX, "meta-ann", "logistic", "recommended"])
def test_test_samples_change_no_model_or_threshold(system):
    corpus = load()
    fold = folds(corpus)[1]
    tested = pl.col("sample").is_in(np.unique(fold.test.probes.values))
    changes = {
        "keys": pl.when(tested).then(pl.col("release") + 70).otherwise("release"),
        "pointer": pl.when(tested).then(pl.col("time") * 2).otherwise("time"),
        "visits": pl.when(tested).then(pl.col("page") + "x").otherwise("page"),
    }
    tables = {name: corpus.tables[name].with_columns(change) for name, change in changes.items()}
    changed = replace(corpus, tables={**corpus.tables, **tables})
    algorithm, found = registry.create(samehand.Algorithm, system), []
    for each in (corpus, changed):
        model = loop.enrol(each, fold, 0)[0].fit(algorithm)
        probes = samehand.plugins.samples.Samples(Workspace.of(corpus), fold.test.probes)
        limits = loop.thresholds_for(each, Workspace.of(each), fold, algorithm, model, 0, far=0.05)
        found.append(np.append(model.score(probes, np.arange(4)), limits))
    np.testing.assert_array_equal(*found)


def test_a_far_target_overrides_the_own_vote():
    strict, lax = (
        samehand.compare("synthetic", "knn", far=far).row(0, named=True) for far in (0.01, 0.3)
    )
    assert strict["far"] < 0.05 < 0.2 < lax["far"]
    assert strict["frr"] > lax["frr"]


def test_a_threshold_holds_for_a_model_whose_scores_rise_with_its_enrolment():
    @dataclass(frozen=True)
    class Rising(samehand.Algorithm):
        def fit(self, enrolment, rng):
            model = enrolment.fit(registry.create(samehand.Algorithm, "ks-clicks"))
            size = len(enrolment.users) / enrolment.profiles
            return SimpleNamespace(score=lambda *trials: model.score(*trials) + size)

    assert samehand.compare("synthetic", Rising(), far=0.1)["far"][0] < 0.2
    samehand.enrol("profiles", "synthetic:users=12", Rising(), far=0.1)
    strangers = samehand.verify("profiles", "synthetic:users=12", "user1", system=Rising(), seed=9)
    assert (strangers["decision"] == "accept").mean() < 0.3


def test_graded_folds_whose_dev_trials_lack_an_outer_level_are_decided():
    row = samehand.compare("synthetic-search:profiles=4", "rf2", scores="s.csv").row(0, named=True)
    trials = pl.read_csv("s.csv")
    assert not trials["accepted"].has_nulls()
    assert row["frr"] == pytest.approx(1 - trials.filter(genuine=1)["accepted"].mean())


def test_a_note_says_if_only_some_folds_have_a_threshold():
    @dataclass(frozen=True)
    class OneWithoutDev(samehand.Protocol):
        def folds(self, corpus, rng):
            *_, first, second = folds(corpus)
            return [first, replace(second, dev=None)]

    usual, partly = (
        samehand.compare("synthetic:users=8", "manhattan", protocol=protocol)["notes"][0]
        for protocol in ("default", OneWithoutDev())
    )
    assert "gave no threshold" in partly and "gave no threshold" not in usual
