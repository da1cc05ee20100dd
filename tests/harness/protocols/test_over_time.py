from dataclasses import dataclass

import numpy as np
import polars as pl
import pytest

import samehand
from samehand.core.arrays import named_rng
from samehand.evaluation.loop import evaluate
from samehand.metrics.summary import summarise
from samehand.protocols.over_time import Replay, SamePerson, Takeover


@pytest.fixture
def corpus():
    """Four people with three sessions of four 10-second samples; x is the person's number."""
    users, sessions = np.repeat(np.arange(4), 12), np.tile(np.repeat(np.arange(3), 4), 4)
    samples = pl.DataFrame({"user": users.astype(str), "session": sessions.astype(str)})
    visits = pl.DataFrame(
        {"sample": np.repeat(np.arange(48), 2), "time": [0, 10_000] * 48, "page": "a"}
    )
    features = pl.DataFrame({"x": users + np.arange(48) * 1e-9}).with_row_index("sample")
    return samehand.Corpus(samples, {"features": features, "visits": visits})


@dataclass(frozen=True)
class Near(samehand.Algorithm):
    reach: float

    def fit(self, enrolment, rng):
        x = enrolment.samples.vectors("features")[:, 0]
        return Means(np.bincount(enrolment.users, x) / np.bincount(enrolment.users), -self.reach)


@dataclass(frozen=True)
class Means:
    means: np.ndarray
    threshold: float

    def score(self, probes, claims):
        return -np.abs(probes.vectors("features") - self.means[claims])


def second_enrolment(corpus, window, reach):
    fold = Replay(window, impostors=0.25).folds(corpus, named_rng(0, ""))[0]
    first = samehand.Fold("", fold.enrol, fold.test)
    following = fold.then(evaluate(corpus, first, Near(reach)))
    return following.enrol[following.enrol_as == 0].tolist()


def test_windows_update_on_accepted_samples(corpus):
    assert second_enrolment(corpus, "fixed", 0.5) == [0, 1, 2, 3]
    assert second_enrolment(corpus, "growing", 0.5) == list(range(8))
    assert second_enrolment(corpus, "moving", 0.5) == [4, 5, 6, 7]
    assert second_enrolment(corpus, "moving", -1) == [0, 1, 2, 3]


def test_an_accepted_impostor_joins_the_profile(corpus):
    makers = corpus.users[second_enrolment(corpus, "growing", 9)]
    assert (makers != 0).sum() == 1


def takeover(corpus, reach, probe):
    folds = Takeover(probe).folds(corpus, named_rng(0, ""))
    outcome = samehand.Outcome.join([evaluate(corpus, fold, Near(reach)) for fold in folds])
    return [summarise(outcome, Takeover.metrics).values[name] for name in Takeover.metrics]


def test_takeover_figures_match_a_count(corpus):
    # Six of the eight attacks come from a neighbour, and move a window of three by 1/3 a sample.
    assert takeover(corpus, reach=0.5, probe=3) == [0, 20, 0]
    assert takeover(corpus, reach=0.5, probe=1) == [0, 10, 0]
    assert takeover(corpus, reach=2.5, probe=1) == [0.75, None, 0]
    assert takeover(corpus, reach=-1, probe=1) == [0, 10, 360]


def test_same_person_sets_one_whole_visit_against_another(corpus):
    for fold in SamePerson().folds(corpus, named_rng(0, "")):
        assert set(corpus.sessions[fold.enrol]) == {0}
        assert [set(corpus.sessions[probe]) for probe in fold.test.probes] == [{1}, {2}] * 4
        assert set(fold.test.probes.sizes) == {4}


def test_updating_helps_on_cmu(real_data):
    rows = samehand.run("in-use", task="replay", data_dir=real_data("cmu"))
    fixed, growing, _ = rows.iter_rows(named=True)
    assert growing["eer"] < fixed["eer"]
    assert fixed["beaten"]
