"""Each benchmark starts from a fresh corpus, so that no index or view is reused."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from samehand.evaluation.loop import evaluate
from samehand.plugins import registry
from samehand.plugins.interfaces import Algorithm, Dataset, Protocol


@pytest.mark.parametrize(
    ("data", "system"),
    [
        ("synthetic-search", "smo"),
        ("synthetic-search", "query-llr"),
        ("synthetic:like=sea", "sequence-llr"),
    ],
)
def test_fit_and_score_one_fold(benchmark, data, system):
    corpus = registry.create(Dataset, data).load(Path(), 0)
    fold = registry.create(Protocol, "default").folds(corpus, np.random.default_rng(0))[0]
    algorithm = registry.create(Algorithm, system)
    outcome = benchmark.pedantic(lambda: evaluate(replace(corpus), fold, algorithm), rounds=3)
    assert outcome.trials == len(fold.test)
