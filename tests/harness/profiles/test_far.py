"""The FAR holds on unseen people, at each size of enrolment and whoever else is enrolled."""

import json
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest
from scipy.spatial.distance import cdist

import samehand
from samehand.core.trials import Fold, Trials
from samehand.evaluation.loop import evaluate
from samehand.plugins.workspace import Workspace
from samehand.profiles import devices, fitting, folder
from samehand.profiles.evidence import least_evidence
from samehand.profiles.thresholds import Thresholds, thresholds
from samehand.protocols import splits
from samehand.protocols.default import Sessions

LOPSIDED = [40] * 4 + [2] * 21


@dataclass(frozen=True)
class Nearest(samehand.Algorithm):
    """Minus the distance to a profile's nearest sample, so larger profiles let more people in."""

    def fit(self, enrolment, rng):
        x = enrolment.samples.vectors("features")

        def score(probes, claims):
            apart = cdist(probes.vectors("features"), x)
            return -np.column_stack([apart[:, enrolment.users == c].min(axis=1) for c in claims])

        return SimpleNamespace(score=score)


def people(sizes, seed, spread=1.5):
    rng, user = np.random.default_rng(seed), np.repeat(np.arange(len(sizes)), sizes)
    x = spread * rng.normal(size=(len(sizes), 8))[user] + rng.normal(size=(len(user), 8))
    samples = pl.DataFrame({"user": [f"p{u:03}" for u in user], "session": "1"})
    return samehand.Corpus(samples, {"features": pl.DataFrame(x).with_row_index("sample")})


def rates(sizes, seed, far=0.01, probe=1, spread=1.5):
    """Each profile's FAR, the share of strangers named, and the FRR."""
    corpus, count = people([n + 12 for n in sizes] + [probe] * 300, seed, spread), len(sizes)
    own = list(corpus.by_person)
    enrol = np.concatenate([own[p][:n] for p, n in enumerate(sizes)])
    enrolled = corpus.take(enrol)
    found = thresholds(enrolled, Workspace.of(enrolled), Nearest(), far, probe, 0)
    verify, identify = (f(np.array(sizes)) for f in (found.to_verify, found.to_identify))
    later = np.setdiff1d(np.arange(corpus.samples.height), enrol)
    probes = splits.runs(corpus, later, probe)
    tried = evaluate(corpus, Fold("", enrol, Trials.of(probes), ranks=False), Nearest())
    strangers = tried.score[tried.owner >= count].reshape(-1, count)
    frr = (tried.score < verify[tried.claim])[tried.genuine].mean()
    return (strangers >= verify).mean(axis=0), (strangers >= identify).any(axis=1).mean(), frr


def mean_rates(sizes, draws=20, **options):
    found = [rates(sizes, seed, **options) for seed in range(draws)]
    return [np.mean(each, axis=0) for each in zip(*found, strict=True)]


@pytest.mark.parametrize(("far", "probe"), [(0.01, 1), (0.05, 2)])
def test_small_accounts_do_not_open_the_large_ones(far, probe):
    fars, named, frr = mean_rates(LOPSIDED, far=far, probe=probe)
    assert max(fars[:4].mean(), fars[4:].mean(), named) < 1.5 * far
    assert fars.mean() > far / 10
    assert frr < 0.8


@pytest.mark.parametrize(
    "sizes", [[1] * 20, [3] * 20, [8] * 5, [40] + [2] * 20, [1, 2, 4, 8, 16, 32] * 2]
)
def test_few_people_or_samples_err_on_the_strict_side(sizes):
    fars, named, _ = mean_rates(sizes)
    assert max(fars[np.equal(sizes, size)].mean() for size in set(sizes)) < 0.015
    assert named < 0.02  # one draw with a look-alike moves this mean by half a point


@pytest.mark.parametrize("sizes", [[8] * 2, [4] * 3, [4] * 4, [4] * 8])
def test_a_few_people_who_are_far_apart_are_still_let_in(sizes):
    fars, named, frr = mean_rates(sizes, spread=4)
    assert max(fars.mean(), named) < 0.015
    assert frr < 0.1


def test_three_people_are_not_trusted_more_than_four():
    assert mean_rates([12] * 3, draws=40)[0].mean() < 0.015


class TwoKinds(samehand.Algorithm):
    """A sum over kinds of data, so that leaving out the one that varies most gains most."""

    def fit(self, enrolment, rng):
        def score(probes, claims):
            total = np.zeros((len(probes), len(claims)))
            for kind, weight in (("keys", 1), ("pointer", 10)):
                if kind in probes.recordings.tables:
                    has = np.isin(probes.members.values, probes.recordings.tables[kind]["sample"])
                    total -= weight * has[:, None]
            return total + np.sin(probes.members.values[:, None] + claims)

        return SimpleNamespace(score=score)


def test_each_set_of_missing_kinds_has_its_own_margin():
    corpus = samehand.data.load("synthetic:like=kmt:users=8")
    samehand.enrol("profiles", corpus, TwoKinds())
    profiles = samehand.Profiles("profiles", TwoKinds())

    def needed(*kinds):
        probes = replace(corpus, tables={kind: corpus.tables[kind] for kind in kinds})
        return profiles.verify(probes, "user1")["threshold"].median()

    whole, no_keys, no_pointer = needed("keys", "pointer"), needed("pointer"), needed("keys")
    assert (no_keys - whole, no_pointer - whole) == pytest.approx((1, 10), abs=0.1)


@pytest.mark.parametrize(("short", "least"), [(100, 50), (40, 40), (2, 25)])
def test_a_sample_as_short_as_many_enrolled_ones_is_not_thin(short, least):
    sample = np.repeat(np.arange(20), [short] * 4 + [100] * 16)
    time = np.arange(len(sample)) * 100.0
    keys = pl.DataFrame({"sample": sample, "key": "a", "press": time, "release": time + 50})
    corpus = samehand.Corpus(pl.DataFrame({"user": ["a"] * 20, "session": "1"}), {"keys": keys})
    assert least_evidence(Workspace.of(corpus)) == {"keys": least}


def test_each_row_has_the_threshold_of_its_claim():
    samehand.enrol("profiles", people(LOPSIDED, 0), Nearest())
    profiles, strangers = samehand.Profiles("profiles", Nearest()), people([1] * 300, 1)
    large, small = (profiles.verify(strangers, claim) for claim in ("p000", "p010"))
    assert large["threshold"].min() > small["threshold"].max()
    for rows in (large, small):
        assert ((rows["score"] >= rows["threshold"]) == (rows["decision"] == "accept")).all()


def test_thresholds_say_which_galleries_they_cover():
    corpus = people(LOPSIDED, 0)
    found = thresholds(corpus, Workspace.of(corpus), Nearest(), 0.01, 1, 0)
    assert Thresholds(**json.loads(json.dumps(asdict(found)))) == found
    assert found.covers(np.array([*LOPSIDED, 2, 45]))
    for added in ([1], [10], [100], [2] * 10):
        assert not found.covers(np.array(LOPSIDED + added))


@pytest.mark.parametrize("far", [None, 0.02])
def test_the_loop_sets_a_threshold_for_each_size(far):
    def on_large_profiles(sizes, seed):
        corpus = people(sizes, seed)
        folds = Sessions().folds(corpus, np.random.default_rng(0))
        tried = [evaluate(corpus, fold, Nearest(), far=far) for fold in folds if fold.rates]
        return np.mean([each.accepted[each.impostor & (each.claim < 8)].mean() for each in tried])

    alone, mixed = (
        np.mean([on_large_profiles([60] * 8 + small, seed) for seed in range(5)])
        for small in ([], [4] * 42)
    )
    assert mixed < 1.5 * (far or alone)


@pytest.mark.parametrize("far", [None, 0.05])
def test_dev_profiles_of_one_sample_do_not_set_the_scale(far):
    corpus = people([4] * 60, 0, spread=3)
    table = corpus.tables["features"].drop("sample").with_columns(user=corpus.samples["user"])
    row = samehand.compare(table, "scaled-manhattan", far=far).row(0, named=True)
    assert 0 < row["far"] < 1.5 * (far or row["eer"])
    assert row["frr"] < 0.8


def on_devices(count, devices, samples, seed, name="p"):
    """People who take turns at devices that lie far apart."""
    rng, user = np.random.default_rng(seed), np.repeat(np.arange(count), samples)
    x = rng.normal(size=(count, 6))[user] + rng.normal(size=(len(user), 6))
    labels = {"user": [f"{name}{u}" for u in user], "Device": [f"s/n {u % devices}" for u in user]}
    features = pl.DataFrame(x + 20 * (user % devices)[:, None]).with_row_index("sample")
    return samehand.Corpus(pl.DataFrame(labels | {"session": "1"}), {"features": features})


def test_the_far_holds_for_impostors_on_the_same_device():
    samehand.enrol("profiles", on_devices(80, 4, 8, 0), "manhattan", far=0.05)
    profiles, strangers = samehand.Profiles("profiles"), on_devices(200, 1, 1, 1)
    claims = pl.DataFrame({"claim": profiles.people[::4], "grade": 0})
    trials = pl.DataFrame({"probe": np.arange(200, dtype=np.uint32)}).join(claims, how="cross")
    strangers = replace(strangers, samples=strangers.samples.with_columns(user=pl.lit("x")))
    decided = profiles.verify(replace(strangers, trials=trials))
    assert 0.02 < (decided["decision"] == "accept").mean() < 0.07
    samehand.enrol("profiles", refit=True)  # from what the folder keeps of the devices
    assert samehand.Profiles("profiles").thresholds == profiles.thresholds
    assert "s/n" not in folder.read(Path("profiles"))[1].samples.write_csv()
    assert "nobody" not in profiles.thresholds.caveat


def test_people_with_a_device_of_their_own_are_tried_by_all():
    corpus = on_devices(12, 12, 6, 0)
    plain = replace(corpus, samples=corpus.samples.drop("Device"))
    own, unknown = (thresholds(c, Workspace.of(c), Nearest(), 0.05, 1, 0) for c in (corpus, plain))
    assert own.verify == unknown.verify
    assert "12 of the 12 people share their device" in own.caveat


def test_a_newly_shared_device_sets_the_thresholds_again(monkeypatch):
    monkeypatch.setattr(fitting, "FEWEST_TO_GROW", 10)
    corpus = on_devices(14, 12, 4, 0)  # the last two have the devices of the first two
    for last, set_for in (11, 11), (12, 11), (13, 13):
        samehand.enrol("profiles", corpus.take(np.arange(4 * last)), checks=False)
        assert samehand.Profiles("profiles").thresholds.people == set_for


def test_people_on_phones_are_the_peers_of_those_on_phones():
    user = np.repeat(np.arange(6), 8)
    rows = pl.DataFrame({"sample": np.arange(48, dtype=np.uint32), "time": 0.0})
    tables = {"touch": rows.filter(user % 2 == 0), "pointer": rows.filter(user % 2 == 1)}
    corpus = samehand.Corpus(pl.DataFrame({"user": user.astype(str), "session": "1"}), tables)
    group = devices.groups(corpus)
    assert np.array_equal(group == group[0], user % 2 == 0)


@pytest.mark.parametrize(("far", "needed"), [(0.25, -5), (0.01, -1)])
def test_two_people_with_two_samples_each_close_in_on_their_genuine_scores(far, needed):
    class Apart(samehand.Algorithm):
        def fit(self, enrolment, rng):
            def score(probes, claims):
                return np.where(probes.members.values[:, None] // 2 == claims, 0.0, -10.0)

            return SimpleNamespace(score=score)

    two = people([2, 2], 0)
    assert thresholds(two, Workspace.of(two), Apart(), far, 1, 0).verify == pytest.approx([needed])
