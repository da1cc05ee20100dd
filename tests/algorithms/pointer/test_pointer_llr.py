from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from scipy.special import logsumexp
from sklearn.metrics import roc_auc_score

import samehand
from samehand.algorithms.pointer import gallery, short
from samehand.algorithms.pointer.codes import PointerCodes
from samehand.algorithms.pointer.llr import PointerLlr
from samehand.core.arrays import Rows
from samehand.core.corpus import Corpus
from samehand.core.trials import Fold
from samehand.errors import NotApplicable
from samehand.evaluation import loop
from samehand.modalities.pointer import BUTTONS, POINTER_EVENTS
from samehand.plugins import codec
from samehand.plugins.samples import Samples
from samehand.plugins.workspace import Workspace


@pytest.fixture(scope="module")
def corpus():
    return samehand.data.load("synthetic:users=16:modalities=mouse")


def enrolled(corpus, people=16, background=None):
    enrol = np.flatnonzero((corpus.sessions < 2) & (corpus.users < people))
    return loop.enrol(corpus, Fold("", enrol, None, background=background), 0)[0]


def fitted(corpus, people=16, background=None):
    return enrolled(corpus, people, background).fit(PointerLlr())


def tried(corpus, model, people=16):
    later = np.flatnonzero(corpus.sessions >= 2)
    scores = model.score(Samples(Workspace.of(corpus), Rows.singles(later)), np.arange(people))
    return scores, corpus.users[later, None] == np.arange(people)


def auc(scores, genuine):
    return roc_auc_score(genuine.ravel(), scores.ravel())


def noise(samples, events, seed):
    """Events of every kind in no sensible order, with repeated instants and places."""
    rng = np.random.default_rng(seed)
    columns = {
        "sample": np.sort(rng.integers(samples, size=events)),
        "time": rng.choice([0.0, 8, 16, 100, 900], events).cumsum(),
        "event": rng.choice(
            POINTER_EVENTS.categories, events, p=[0.6, 0.15, 0.15, 0.02, 0.06, 0.02]
        ),
        "button": rng.choice(BUTTONS.categories, events),
        "x": rng.choice([0.0, 1, -3, 50], events).cumsum(),
        "y": rng.choice([0.0, 0, 2], events).cumsum(),
    }
    who = {"user": [str(n % 3) for n in range(samples)], "session": "0"}
    return Corpus(pl.DataFrame(who), {"pointer": pl.DataFrame(columns)})


@pytest.mark.parametrize("events", [40, 200, 3000])
def test_a_samples_codes_ignore_its_neighbours(events):
    corpus = noise(30, events, events)
    together = Workspace.of(corpus).view(PointerCodes())
    for sample in corpus.tables["pointer"]["sample"].unique():
        alone = Workspace.of(corpus.take(np.array([sample]))).view(PointerCodes())
        assert alone[0].tolist() == together[sample].tolist()


def test_codes_ignore_where_and_when(corpus):
    table = corpus.recordings.table("pointer").with_columns(pl.col("time", "x", "y").round())
    moved = table.with_columns(pl.col("x", "y") + 300, pl.col("time") + 1.6e12)
    views = [
        Workspace.of(replace(corpus, tables={"pointer": t})).view(PointerCodes())
        for t in (table, moved)
    ]
    assert np.array_equal(views[0].values, views[1].values)


@pytest.mark.parametrize("events", [20, 100, 3000])
def test_scraps_of_data_give_finite_scores_or_abstain(events):
    corpus = noise(9, events, events)
    scores = fitted(corpus).score(
        Samples(Workspace.of(corpus), Rows.singles(np.arange(9))), np.arange(3)
    )
    has_codes = Workspace.of(corpus).view(PointerCodes()).sizes > 0
    assert np.isfinite(scores).all(axis=1).tolist() == has_codes.tolist()


@pytest.mark.parametrize("limit", [0, np.inf])
@pytest.mark.parametrize("people", [1, 2, 5, 16])
def test_any_number_of_people_is_told_from_strangers(corpus, monkeypatch, people, limit):
    monkeypatch.setattr(short, "MOST_CODES", limit)
    model = PointerLlr().fit(enrolled(corpus, people), None)
    scores, genuine = tried(corpus, model, people)
    assert bool(model.short) == bool(limit)
    assert auc(scores, genuine) > 0.7
    assert scores[~genuine].mean() < 0


@pytest.mark.parametrize(
    ("spare_codes", "most_people", "expected"), [(0, 3, True), (-1, 3, False), (0, 2, False)]
)
def test_the_whole_enrolment_decides_what_is_short(
    corpus, monkeypatch, spare_codes, most_people, expected
):
    whole = enrolled(corpus, 3)
    sizes = whole.samples.rows(PointerCodes()).sizes
    usual = sorted(sizes[whole.users == person].sum() for person in range(3))[1]
    monkeypatch.setattr(short, "MOST_CODES", usual + spare_codes)
    monkeypatch.setattr(short, "MOST_PEOPLE", most_people)
    part = replace(whole.only(np.arange(2)).hold_out()[0], whole=whole)
    assert [short.is_short(each, PointerCodes()) for each in (whole, part)] == [expected] * 2


def test_fits_for_a_verifiers_thresholds_are_of_the_final_kind(corpus, monkeypatch, tmp_path):
    few, kinds = corpus.take(np.flatnonzero((corpus.sessions < 2) & (corpus.users < 3))), []
    whole = enrolled(few)
    usual = np.median(np.bincount(whole.users, whole.samples.rows(PointerCodes()).sizes))
    monkeypatch.setattr(short, "MOST_CODES", usual - 1)
    monkeypatch.setattr(short.Short, "fit", lambda *given: kinds.append(given))
    samehand.enrol(tmp_path / "profiles", few, system="pointer-llr", checks=False)
    assert not kinds
    PointerLlr().fit(whole.hold_out()[0], None)
    assert kinds


def test_no_enrolment_passes_for_another_in_the_two_covariance_model(corpus, monkeypatch):
    monkeypatch.setattr(short, "MOST_CODES", np.inf)
    theirs = pl.col("sample").is_in(np.flatnonzero(corpus.users < 3).tolist())
    coarse = pl.when(theirs).then((pl.col("time") / 50).round() * 50).otherwise("time")
    table = corpus.tables["pointer"].with_columns(time=coarse)
    enrolment = enrolled(replace(corpus, tables={"pointer": table}), 7)
    model = PointerLlr().fit(enrolment, None).short
    codes = list(enrolment.samples.pooled(enrolment.users, 7).rows(PointerCodes()))
    ratios = model.log_ratios(codes, np.arange(7))
    assert model.excess[:3].min() > 0 and np.diag(ratios).min() > 0
    assert ratios[~np.eye(7, dtype=bool)].max() == pytest.approx(0, abs=1e-6)


def test_background_people_serve_as_a_cohort(corpus):
    scores, _ = tried(corpus, fitted(corpus, 1, np.flatnonzero(corpus.users >= 1)), 1)
    owners = corpus.users[corpus.sessions >= 2]
    assert auc(scores, owners == 0) > 0.85


def test_people_past_the_limit_on_training_users_are_still_recognised(corpus, monkeypatch):
    monkeypatch.setattr(gallery, "MOST_TRAINING_USERS", 8)
    scores, genuine = tried(corpus, fitted(replace(corpus)))
    assert auc(scores[:, 1::2], genuine[:, 1::2]) > 0.85


def test_longer_probes_carry_more_evidence(corpus):
    model, later = fitted(corpus), np.flatnonzero(corpus.sessions >= 2)
    pooled = Samples(Workspace.of(corpus), Rows.by(later, corpus.users[later], 16))
    scores, genuine = tried(corpus, model)
    assert np.diag(model.score(pooled, np.arange(16))).mean() > scores[genuine].mean() > 0


def test_only_the_evidence_for_a_claim_is_compressed(corpus, monkeypatch):
    model = fitted(corpus)
    scores, _ = tried(corpus, model)
    monkeypatch.setattr("samehand.algorithms.pointer.llr.KNEE", 1e9)
    plain, _ = tried(corpus, model)
    assert plain.max() > 3
    assert scores == pytest.approx(np.where(plain > 0, 3 * np.arcsinh(plain / 3), plain))


def test_scores_match_their_formula(corpus):
    fit, _ = fitted(corpus).compared
    vectors = fit.vectors(Workspace.of(corpus).view(PointerCodes()).take(np.arange(5)))
    cosines = vectors @ fit.directions.T
    for claim in range(16):
        cohort = np.where(np.arange(16) == claim, 0, cosines) * gallery.SHARPNESS
        best = logsumexp(cohort, axis=1) / gallery.SHARPNESS
        expected = cosines[:, claim] - gallery.COHORT_WEIGHT * best
        assert fit.scores(vectors, np.array([claim]))[:, 0] == pytest.approx(expected)


def test_it_abstains_where_a_probe_or_a_profile_has_no_events(corpus):
    silent = (corpus.users == 3) & (corpus.sessions < 2) | (corpus.users == 5) & (
        corpus.sessions >= 2
    )
    table = corpus.tables["pointer"].filter(
        ~pl.col("sample").is_in(np.flatnonzero(silent).tolist())
    )
    gappy = replace(corpus, tables={"pointer": table})
    scores, genuine = tried(gappy, fitted(gappy))
    assert np.array_equal(np.isnan(scores), genuine[:, [5]] | (np.arange(16) == 3))
    with pytest.raises(NotApplicable, match="pointer events"):
        loop.enrol(gappy, Fold("", np.flatnonzero(silent), None), 0)[0].fit(PointerLlr())


@pytest.mark.parametrize("added", [True, False])
def test_people_from_another_recorder_do_not_pass_for_each_other(corpus, monkeypatch, added):
    monkeypatch.setattr(gallery, "MOST_TRAINING_USERS", 12)
    late = np.arange(12, 16) if added else np.arange(3, 16, 4)  # never trained on
    theirs = pl.col("sample").is_in(np.flatnonzero(np.isin(corpus.users, late)).tolist())
    coarse = pl.when(theirs).then((pl.col("time") / 50).round() * 50).otherwise("time")
    mixed = replace(corpus, tables={"pointer": corpus.tables["pointer"].with_columns(time=coarse)})
    enrolment = loop.enrol(mixed, Fold("", np.flatnonzero(mixed.sessions < 2), None), 0)[0]
    model = fitted(mixed, 12 if added else 16)
    for changed in np.split(late, [1]) if added else []:
        earlier = codec.loads(codec.dumps(model))
        model = enrolment.only(np.arange(changed[-1] + 1)).update(earlier, changed)

    scores, genuine = tried(mixed, model)
    among = np.ix_(genuine[:, late].any(axis=1), late)
    unguarded, _ = tried(mixed, replace(model, strays=None))
    assert (unguarded[among][~genuine[among]] > 0).mean() > 0.8
    assert (scores[among][~genuine[among]] > 0).mean() < 0.2
    assert (scores[among][genuine[among]] > 0).mean() > 0.7
    assert np.array_equal(np.delete(scores, late, axis=1), np.delete(unguarded, late, axis=1))
