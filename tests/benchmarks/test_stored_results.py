"""Reading 2,000 stored rows, and the size of the results of 2,000 people."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest

import samehand
from samehand.evaluation.store import Store

ROWS = 2000
UNPACKED = 22  # bytes of a trial in an Outcome, and in the files of 0.1.0


def features(people, samples, width):
    rng, user = np.random.default_rng(0), np.repeat(np.arange(people), samples)
    values = rng.normal(size=(people, width))[user] + rng.normal(size=(len(user), width))
    labels = {"user": user, "session": np.arange(len(user)) % samples * 2 // samples}
    return pl.DataFrame(labels | {f"f{n}": column for n, column in enumerate(values.T)})


@pytest.fixture(scope="module")
def measured(tmp_path_factory):
    folder = tmp_path_factory.mktemp("measured")
    grid = "knn:features=f0+f1,f2+f3,f4+f5,f6+f7:k=" + ",".join(map(str, range(1, 26)))
    samehand.compare(features(20, 10, 8), grid, results=folder)
    store = Store(folder)
    return [(store.result(record), record.outcome()) for record in store.records("rows")]


@pytest.fixture(scope="module", params=[20, 200, 400], ids="{} tasks".format)
def stored(request, measured, tmp_path_factory):
    """The measured rows, copied under the names of further tasks."""
    folder, tasks = tmp_path_factory.mktemp("stored"), request.param
    for number in range(ROWS):
        (row, outcome), task = measured[number % len(measured)], f"task {number * tasks // ROWS}"
        copy = row.but(task=task, data=task, fingerprint=task, result=str(number))
        Store(folder).keep(str(number), "", copy, outcome=outcome)
    return folder, tasks


@pytest.mark.parametrize("verb", ["leaderboard", "report"])
def test_two_thousand_rows(benchmark, command, stored, verb):
    folder, tasks = stored
    benchmark.group = f"{verb} of 2,000 rows"
    shown = benchmark.pedantic(command, [verb, "--results", folder], rounds=2).stdout
    text = Path(shown.strip()).read_text("utf-8") if verb == "report" else shown
    assert f"of {tasks}" in text.partition("Overall")[2]


def test_the_results_of_two_thousand_people(benchmark):
    benchmark.pedantic(samehand.compare, [features(2000, 4, 20)])
    size = sum(file.stat().st_size for file in Path("results").rglob("*.npz"))
    rows = [r for r in Store(None).records("rows") if r.meta["row"]["status"] == "ok"]
    trials = sum(len(record.outcome().score) for record in rows)
    benchmark.extra_info["megabytes"] = size / 1e6
    assert 5 * size < UNPACKED * trials
