"""The thesis's parser, views and Markov model at two sizes, to show that they scale."""

from pathlib import Path

import numpy as np
import pytest

from samehand.algorithms.paths.markov import Markov
from samehand.core.arrays import Rows
from samehand.core.samples import Enrolment, Samples
from samehand.datasets.thesis.logs import read_logs
from samehand.datasets.thesis.study import ThesisStudy
from samehand.plugins import registry
from samehand.plugins.interfaces import Dataset, View

TABLES = {"keyboard": "keys", "mouse": "pointer", "path": "visits"}


@pytest.fixture(scope="module", params=[30, 300])
def corpus(request):
    return registry.create(Dataset, f"synthetic:users={request.param}").load(Path(), 0)


def timed(benchmark, group, units, work):
    benchmark.group = f"{group}, {units:,} rows"
    benchmark.extra_info.update(who="samehand", units=units)
    return benchmark.pedantic(work, rounds=3)


@pytest.mark.parametrize("name", TABLES)
def test_view(benchmark, corpus, name):
    view, recordings = registry.create(View, name), corpus.recordings
    rows = recordings.table(TABLES[name]).height
    assert timed(benchmark, f"view {name}", rows, lambda: view.compute(recordings)).values.size


def test_markov(benchmark, corpus):
    samples = Samples(corpus.recordings, Rows.singles(np.arange(corpus.samples.height)))
    enrolment = Enrolment(samples, corpus.users, corpus.sessions, len(corpus.people))

    def work():
        return Markov().fit(enrolment, None).score(samples, np.arange(enrolment.profiles))

    assert np.isfinite(timed(benchmark, "markov", corpus.tables["visits"].height, work)).all()


def test_raw_logs(benchmark):
    logs = ThesisStudy().logs(0)
    lines = sum(text.count("\n") for text in logs.values())
    assert timed(benchmark, "raw logs", lines, lambda: read_logs(logs)).samples.height == 1900
