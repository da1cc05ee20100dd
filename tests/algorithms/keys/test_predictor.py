"""`free-text`'s kernels and backpropagation, against a plain forward pass on SciPy's densities."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import t as student

import samehand
from samehand.algorithms.keys import decoding, keystrokes, mixture, training
from samehand.algorithms.keys.episodes import Episode
from samehand.algorithms.keys.gradients import gradients
from samehand.algorithms.keys.keystrokes import Keystrokes
from samehand.algorithms.keys.network import Network
from samehand.algorithms.keys.predictor import DECODER_UNITS, GATES
from samehand.plugins import cores
from samehand.plugins.workspace import Workspace

WHO = np.array([0, 0, 0, 1, 1, 2])  # of each passage


@pytest.fixture(scope="module")
def rows():
    corpus = samehand.data.load("synthetic:like=aalto:users=2:sessions=1:samples=3")
    return Workspace.of(corpus).view(Keystrokes())


def untrained(rows, dtype):
    """It has not seen the last passage, whose contexts are partly unknown."""
    rng = np.random.default_rng(0)
    predictor = training.initial(rows.values[: rows.offsets[-2]], training.LARGE, rng)
    networks = {
        name: Network(
            tuple((w + rng.normal(0, 0.05, w.shape)).astype(dtype) for w in network.weights),
            tuple((b + rng.normal(0, 0.1, b.shape)).astype(dtype) for b in network.biases),
        )
        for name, network in vars(predictor).items()
        if isinstance(network, Network)
    }
    return replace(predictor, symbols=predictor.symbols.astype(dtype), **networks)


def plain_densities(predictor, support, query):
    """Timings by keystrokes."""
    profile = predictor.embed(support, np.zeros(len(support.context), int), 1)
    overall, entries = profile.overall[0], profile.entries[profile.index[0, query.context]]
    shared = predictor.trunk.activations(predictor.trunk_inputs(query))[-1]
    inputs = np.hstack([np.tile(overall, (len(entries), 1)), entries.reshape(len(entries), -1)])
    outputs = predictor.decoder.activations(inputs, shared[:, GATES:][:, :DECODER_UNITS])[-1]
    gates = shared[:, :GATES].reshape(len(entries), -1, 2)
    guess = gates[:, 0] * overall[:2] + (gates[:, 1:] * entries[..., 1:3]).sum(axis=1)
    errors = query.residual[:, :2] - guess
    errors[:, 0] -= outputs[:, -1] * np.nan_to_num(errors[:, 1]).clip(-2, 2)
    weight, centre, width = outputs[:, :-1].reshape(len(entries), 2, -1, 3).T
    weight, width = (np.exp(2 * np.arcsinh(raw / 2)) for raw in (weight, width))
    centre, width = centre + mixture.OFFSETS[:, None, None], 0.3 * width + 0.06
    parts = weight * student.pdf(errors.T, 7, centre, width) / student.pdf(0, 7)
    return np.nan_to_num(parts.sum(axis=0) / weight.sum(axis=0), nan=1)


def test_decoding_gives_each_pair_s_density(rows, monkeypatch):
    monkeypatch.setattr(decoding, "KEYS_AT_ONCE", 2 * decoding.BLOCK)
    predictor = untrained(rows, np.float32)
    keys, typist = predictor.inputs(predictor.numbered(rows.values)), WHO[rows.group]
    claims, embeddings = np.array([2, 0, 1] * 27), predictor.embed(keys, typist, 3)
    expected = np.dstack(
        [plain_densities(predictor, keys.take(typist == p), keys) for p in range(4)]
    )
    found = np.zeros(expected[..., claims].shape)
    blocks = list(decoding.Decoding.of(predictor, keys).for_each(claims, embeddings))
    assert len(blocks) > 2
    for at, some, theirs, usual in blocks:
        found[:, at, some] += theirs
        np.testing.assert_allclose(usual, expected[:, at, 3:], rtol=2e-3, atol=1e-9)
    np.testing.assert_allclose(found, expected[..., claims], rtol=2e-3, atol=1e-9)
    assert np.array_equal(found[..., :3], found[..., -3:])  # whoever is decoded beside them


def test_the_gradients_match_finite_differences(rows):
    predictor, rng = untrained(rows, float), np.random.default_rng(1)
    keys, passage = predictor.inputs(predictor.numbered(rows.values)), rows.group

    def loss():
        total = 0
        for own, typist in enumerate(WHO):
            support = keys.take((WHO[passage] == typist) & (passage != own))
            total -= np.log(plain_densities(predictor, support, keys.take(passage == own))).sum()
        return total / len(passage)

    slopes = gradients(predictor, Episode(keys, rows.offsets, WHO))
    for value, gradient in zip(predictor.parameters, slopes, strict=True):
        step = 1e-7 * rng.normal(size=value.shape)
        value += step
        higher = loss()
        value -= 2 * step
        assert (higher - loss()) / 2 / (gradient * step).sum() == pytest.approx(1, rel=1e-3)
        value += step


def test_a_training_is_the_same_on_one_core_and_on_two(rows, monkeypatch):
    monkeypatch.setattr(training, "LARGE_FROM", 0)
    found = []
    for count in (1, 2):
        monkeypatch.setattr(cores, "available", lambda count=count: count)
        found.append(training.trained(rows, 5, np.random.default_rng(0)).parameters)
    assert all(map(np.array_equal, *found))


def test_augmentation_changes_pace_no_more_where_keys_are_masked():
    strokes, who = np.zeros(20_000, keystrokes.STROKE), np.arange(2000).repeat(10)
    strokes["ms"], strokes["context"] = 1, np.arange(keystrokes.CONTEXTS)
    paces = np.log(keystrokes.augmented(strokes, who, np.random.default_rng(0))["ms"])
    np.testing.assert_allclose(paces.std(axis=0), keystrokes.PERSON_SPREAD, rtol=0.05)
