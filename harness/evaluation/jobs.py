"""Runs the jobs of an evaluation on this machine's cores."""

import sys
import typing
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate
from typing import Any

from threadpoolctl import ThreadpoolController

from samehand.core.corpus import Corpus
from samehand.core.outcome import Outcome
from samehand.core.trials import Fold
from samehand.crashes import at_work
from samehand.evaluation.forging import Forger
from samehand.evaluation.loop import evaluate
from samehand.evaluation.sinks import Sink
from samehand.plugins import clock, cores
from samehand.plugins.interfaces import Algorithm
from samehand.plugins.workspace import Workspace


@dataclass(frozen=True, eq=False)
class Job:
    """One system on a fold, or on a slice of a large fold's probes."""

    fold: Fold
    algorithm: Algorithm
    seed: int
    far: float | None
    thinning: int
    first: bool  # of its fold's slices, which is charged for the fit
    label: str = ""  # the system's, to name it if it crashes
    sink: Sink | None = None  # is handed its test trials
    forger: Forger | None = None

    def __call__(self, corpus: Corpus, workspace: Workspace) -> Outcome:
        one_thread()  # OpenMP's limit is per thread; `threads` restores the rest
        return evaluate(
            corpus,
            self.fold,
            self.algorithm,
            self.seed,
            self.far,
            thinning=self.thinning,
            count_fit=self.first,
            workspace=workspace,
            sink=self.sink and clock.paused()(self.sink),
            forger=self.forger,
        )


def fits_first(jobs: list[Job], capacity: int) -> list[int]:
    """An order for the jobs. A fold's slices wait for its fit, so later folds start before them.

    Only as many as can run at once, since a fit is kept for a limited while.
    """
    folds = accumulate(int(job.first) for job in jobs)
    turns = [
        (n, 0) if job.first else (n + capacity - 1, 1) for n, job in zip(folds, jobs, strict=True)
    ]
    return sorted(range(len(jobs)), key=turns.__getitem__)


class Workers(typing.Protocol):
    """Somewhere to run jobs."""

    @property
    def capacity(self) -> int: ...

    def submit(self, job: Job, corpus: Corpus, workspace: Workspace) -> Any:
        """A future of the job's outcome."""

    def finished(self, futures: list[Any]) -> set[Any]:
        """Waits until at least one is done."""


@dataclass(frozen=True)
class Threads:
    """Threads share a corpus, its features and its fits; the kernels release the GIL."""

    pool: ThreadPoolExecutor
    capacity: int

    def submit(self, job: Job, corpus: Corpus, workspace: Workspace) -> Future[Outcome]:
        return self.pool.submit(at_work(job.label)(job), corpus, workspace)

    def finished(self, futures: list[Any]) -> set[Any]:
        # Polars' signal handler resumes an endless wait, which would leave Ctrl-C unheard.
        while not (done := wait(futures, 0.1, FIRST_COMPLETED).done):
            pass
        return done


@contextmanager
def threads(jobs: int | None) -> Iterator[Workers]:
    count = jobs or cores.available()
    pool = ThreadPoolExecutor(count, initializer=cores.ALLOWED.set, initargs=(count,))
    try:
        with one_thread():
            yield Threads(pool, count)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def one_thread() -> AbstractContextManager[object]:
    """Keeps BLAS and OpenMP to one thread, so that sums come out the same on any machine."""
    limit: AbstractContextManager[object] = _libraries(len(sys.modules)).limit(limits=1)
    return limit


@lru_cache(1)
def _libraries(modules_loaded: int) -> ThreadpoolController:
    """Looking for thread pools is slow, and only an import can bring a new one."""
    return ThreadpoolController()
