"""The mouse model at two sizes, to show that fitting scales and one decision does not grow."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from samehand.algorithms.pointer.llr import PointerLlr
from samehand.core.arrays import Rows
from samehand.core.samples import Samples
from samehand.core.trials import Fold
from samehand.evaluation.loop import enrol
from samehand.plugins import registry
from samehand.plugins.interfaces import Dataset


@pytest.fixture(scope="module", params=[30, 300])
def corpus(request):
    spec = f"synthetic:users={request.param}:sessions=3:samples=1:modalities=mouse"
    return registry.create(Dataset, spec).load(Path(), 0)


def fit(corpus):
    fresh = replace(corpus)  # shares no views or fits
    return enrol(fresh, Fold("", fresh.by_person.values, None), 0)[0].fit(PointerLlr())


def test_fit(benchmark, corpus):
    events = corpus.tables["pointer"].height
    benchmark.group = f"pointer-llr fit, {events:,} events"
    benchmark.extra_info.update(who="samehand", units=events)
    assert benchmark.pedantic(fit, [corpus], rounds=1).compared.calibrations


def test_one_decision(benchmark, corpus):
    model, first = fit(corpus), np.array([0])
    benchmark.group = f"pointer-llr decision, {len(corpus.people):,} profiles"
    benchmark.extra_info.update(who="samehand", units=1)

    def decide():
        return model.score(Samples(corpus.take(first).recordings, Rows.singles(first)), first)

    assert benchmark.pedantic(decide, rounds=10)[0, 0] > 0
