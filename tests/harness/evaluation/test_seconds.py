"""What a row's `seconds` counts, on a clock that only the tests move, and the order of jobs."""

import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest

import samehand
from samehand import Algorithm, Protocol
from samehand.evaluation.jobs import fits_first
from samehand.evaluation.loop import evaluate
from samehand.plugins import clock, registry
from samehand.plugins.workspace import Memo


@pytest.fixture
def time(monkeypatch):
    fake = SimpleNamespace(passed=0.0, perf_counter=lambda: fake.passed)
    monkeypatch.setattr(clock, "time", fake)
    return fake


def test_a_row_counts_work_but_not_compiling(time, plugin_file):
    prelude = """from samehand.plugins import clock
from numba.core.compiler_lock import global_compiler_lock as lock
def work(seconds):
    with lock, lock:
        clock.time.passed += 100
    clock.time.passed += seconds
"""
    mine = plugin_file(prelude=prelude, on_fit="work(3)", score="work(1) or -distance")
    corpus = samehand.data.load("synthetic:like=cmu:users=4:sessions=3:samples=2")
    fold = registry.create(Protocol, "default").folds(corpus, np.random.default_rng(0))[0]
    outcome = evaluate(corpus, fold, registry.create(Algorithm, str(mine)))
    assert outcome.seconds == pytest.approx(3 + 1)


def test_a_shared_result_is_charged_to_the_thread_that_computes_it(time):
    memo, asking = Memo(1), threading.Event()

    class Key:
        def __hash__(self):
            asking.set()
            return 0

    def charged(compute):
        start = clock.now()
        memo.get(key, compute)
        return clock.now() - start

    def slow():
        asking.clear()
        others.append(pool.submit(charged, None))
        assert asking.wait(60)
        time.passed += 5

    key, others = Key(), []
    with ThreadPoolExecutor(1) as pool:
        assert (charged(slow), others[0].result()) == (pytest.approx(5), pytest.approx(0))


@pytest.mark.parametrize(
    ("capacity", "order"),
    [(1, [0, 1, 2, 3, 4, 5, 6]), (2, [0, 3, 1, 2, 5, 4, 6]), (8, [0, 3, 5, 1, 2, 4, 6])],
)
def test_as_many_folds_are_fitted_at_once_as_there_are_workers(capacity, order):
    jobs = [SimpleNamespace(first=not index) for slices in (3, 2, 2) for index in range(slices)]
    assert fits_first(jobs, capacity) == order
