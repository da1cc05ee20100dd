"""Models that take further profiles without a whole fit."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

import samehand
from samehand.algorithms.evidence.cohort import AgainstCohort
from samehand.algorithms.keys import regression
from samehand.algorithms.keys.fixed_text import FixedText
from samehand.algorithms.pointer import gallery
from samehand.algorithms.pointer.llr import PointerLlr
from samehand.core.arrays import Rows
from samehand.core.trials import Fold
from samehand.errors import NotApplicable
from samehand.evaluation.enrolment import enrol
from samehand.plugins import codec, registry, samples
from samehand.plugins.samples import Samples

SIZE = "users=64:sessions=1:samples=6"
SYSTEMS = {
    "fixed-text": f"synthetic:like=cmu:{SIZE}",
    "free-text:steps=100": f"synthetic:like=aalto:{SIZE}",
    "pointer-llr": "synthetic:modalities=mouse:users=16:sessions=1:samples=6",
    "sequence-llr": "synthetic:modalities=visits:users=70:sessions=1:samples=8",
    "query-llr": "synthetic-search:profiles=8:history=10",
}


def split(data):
    """An enrolment, and each person's last sample as a probe."""
    corpus = samehand.data.load(data)
    last = corpus.by_person.values[corpus.by_person.offsets[1:] - 1]
    enrolment, _ = enrol(corpus, Fold("", np.setdiff1d(corpus.by_person.values, last), None), 0)
    return enrolment, Samples(enrolment.samples.recordings, Rows.singles(last))


def fitted(enrolment, system):
    return enrolment.fit(registry.create(samehand.Algorithm, system))


@pytest.mark.parametrize(("system", "data"), SYSTEMS.items())
def test_new_and_grown_profiles_score_as_in_a_whole_fit(system, data):
    enrolment, probes = split(data)
    everyone = np.arange(enrolment.profiles)
    changed = everyone[[1, -2, -1]]
    earlier = enrolment.only(everyone[:-2])
    earlier = earlier.take((earlier.users != 1) | (np.diff(earlier.users, prepend=0) > 0))
    model = codec.loads(codec.dumps(fitted(earlier, system)))
    before = model.score(probes, everyone[:-2])
    scores = enrolment.update(model, changed).score(probes, everyone)
    whole = fitted(enrolment, system).score(probes, everyone)
    np.testing.assert_array_equal(model.score(probes, everyone[:-2]), before)
    for person in changed:
        assert np.corrcoef(scores[:, person], whole[:, person])[0, 1] > 0.85
    genuine = (everyone[:, None] == everyone).ravel()
    assert roc_auc_score(genuine, scores.ravel()) > roc_auc_score(genuine, whole.ravel()) - 0.02


@pytest.mark.parametrize("system", ["free-text:steps=100", "pointer-llr", "query-llr"])
def test_a_new_person_changes_no_score_of_the_others(system):
    enrolment, probes = split(SYSTEMS[system])
    old = np.arange(enrolment.profiles - 1)
    model = fitted(enrolment.only(old), system)
    updated = enrolment.update(model, np.array([len(old)]))
    np.testing.assert_array_equal(updated.score(probes, old), model.score(probes, old))


def test_a_new_pointer_profile_is_that_of_someone_beyond_the_training_users(monkeypatch):
    monkeypatch.setattr(gallery, "MOST_TRAINING_USERS", 8)
    enrolment, probes = split(SYSTEMS["pointer-llr"])
    model, others = fitted(enrolment, "pointer-llr"), np.arange(1, 16, 2)
    again = enrolment.update(model, others)
    np.testing.assert_allclose(again.score(probes, others), model.score(probes, others), atol=1e-3)


@pytest.mark.parametrize(("system", "data"), list(SYSTEMS.items())[:4])
def test_a_new_person_without_its_kind_of_data_gets_no_score(system, data):
    enrolment, probes = split(data)
    old, new = np.split(np.arange(enrolment.profiles), [-1])
    without = enrolment.only(old).samples.apart().recordings
    enrolment = replace(enrolment, samples=replace(enrolment.samples, recordings=without))
    model = enrolment.update(fitted(enrolment.only(old), system), new)
    assert np.isnan(model.score(probes, new)).all()
    assert np.isfinite(model.score(probes, old)).all()


@pytest.mark.parametrize("system", ["knn", "free-text:steps=1", "pointer-llr"])
def test_others_and_those_of_few_people_refuse(system):
    enrolment, _ = split("synthetic:users=5:sessions=1")
    with pytest.raises(NotApplicable):
        enrolment.update(fitted(enrolment.only(np.arange(4)), system), np.array([4]))


def among_others(data, others):
    """An enrolment whose last people are its background, and probes of the rest."""
    enrolment, probes = split(data)
    own, rest = np.split(np.arange(enrolment.profiles), [-others])
    return replace(enrolment.only(own), background=enrolment.only(rest)), probes.take(own)


@pytest.mark.parametrize("system", ["fixed-text", "sequence-llr"])
def test_a_newcomer_does_not_take_the_profile_of_someone_in_the_background(system):
    enrolment, probes = among_others(SYSTEMS[system], 32)
    new = np.array([enrolment.profiles - 1])
    model = enrolment.update(fitted(enrolment.only(np.arange(*new)), system), new)
    scores, whole = (m.score(probes, new)[:, 0] for m in (model, fitted(enrolment, system)))
    assert scores.argmax() == new and np.corrcoef(scores, whole)[0, 1] > 0.95


def test_models_that_number_their_background_after_the_enrolled_refuse(monkeypatch):
    def refuses(data, others, algorithm):
        enrolment, _ = among_others(data, others)
        model = enrolment.only(np.arange(enrolment.profiles - 1)).fit(algorithm)
        with pytest.raises(NotApplicable):
            enrolment.update(model, np.array([enrolment.profiles - 1]))

    assert regression.GROUP_PEOPLE <= samples.FILLED_UP_TO
    refuses("synthetic:like=cmu:users=8:sessions=1:samples=4", 4, FixedText())
    monkeypatch.setattr(samples, "FILLED_UP_TO", 0)
    refuses("synthetic:like=cmu:users=8:sessions=1:samples=4", 4, AgainstCohort(FixedText()))
    refuses(SYSTEMS["pointer-llr"], 2, PointerLlr())
