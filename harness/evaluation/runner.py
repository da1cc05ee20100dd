"""Runs tasks: reuses what is stored, computes the rest, and stores each part as it finishes."""

import logging
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import product
from typing import Any

from samehand.core.arrays import groups, stable_hash
from samehand.core.corpus import Corpus
from samehand.core.outcome import Outcome
from samehand.core.trials import Fold
from samehand.errors import NotApplicable
from samehand.evaluation.attacks import BrokenAttack
from samehand.evaluation.culprits import counted
from samehand.evaluation.entries import Entry
from samehand.evaluation.error_files import error_files
from samehand.evaluation.grouping import ENROLMENT, Grouping, with_sizes
from samehand.evaluation.jobs import Job, Workers, fits_first
from samehand.evaluation.loading import Loaded
from samehand.evaluation.plans import Plan
from samehand.evaluation.results import Result
from samehand.evaluation.score_files import ScoreFiles, score_files
from samehand.evaluation.stars import refits_needed
from samehand.evaluation.store import Store
from samehand.evaluation.tasks import Task
from samehand.metrics.summary import ALWAYS, Summary, estimate, metric
from samehand.plugins import seeds
from samehand.plugins.faults import FAULTS, explain, status_of
from samehand.plugins.files import BrokenPlugin

log = logging.getLogger("samehand")


@dataclass(eq=False)
class _Evaluation:
    """The jobs of one system on one task, and their outcomes so far."""

    entry: Entry
    name: str  # of its parts in the store
    jobs: list[Job]
    complete: Callable[[Outcome], None]
    fail: Callable[[BaseException], None]
    rows: float = 1  # what it counts for in the progress bar
    tagged: Callable[[Fold, Outcome], Outcome] | None = None
    parts: dict[int, Outcome] = field(default_factory=dict)
    counts: Any = 0  # added at once, since a copy for each part is large with many people
    over: bool = False


class Runner:
    def __init__(
        self, store: Store, workers: Workers, seed: int, report: Callable[[str, float], None]
    ) -> None:
        """`report` is told what is running, and how much of a row has just been finished."""
        self._store, self._workers, self._seed, self._report = store, workers, seed, report
        self._running: dict[Any, tuple[_Evaluation, int]] = {}
        self._loaded: dict[object, Loaded] = {}
        self.blameless: set[Result] = set()  # the rows that an attack's fault has cost

    def run(self, tasks: list[Task], stars: bool = True) -> list[Result]:
        """With `stars`, random systems are refitted where a paired test depends on it."""
        # Code is digested first, while the files are still the ones that were imported.
        entries = [[Entry.of(task, s, self._seed) for s in task.systems] for task in tasks]
        every = [entry for own in entries for entry in own]
        with error_files(every), score_files(every) as files:
            for position, (task, own) in enumerate(zip(tasks, entries, strict=True)):
                self._start(task, own, self._data(task, tasks[position:]), files)
            self._drain()
        for same in reversed(groups(every, lambda entry: entry.task.inputs) if stars else []):
            self._settle(same)
        return [entry.result for entry in every]

    def _data(self, task: Task, coming: list[Task]) -> Loaded:
        """A corpus is kept, with its features and fits, only while a coming task needs it."""
        needed = {later.inputs for later in coming}
        self._loaded = {key: data for key, data in self._loaded.items() if key in needed}
        return self._loaded.setdefault(task.inputs, Loaded.of(task, self._seed, self._store))

    def _start(self, task: Task, entries: list[Entry], data: Loaded, files: ScoreFiles) -> None:
        self._report(task.name, 0)
        try:
            for entry in entries:
                entry.meet_data(data.facts, data.background.facts if data.background else None)
                self._reuse(entry, data)
            if not (missing := [entry for entry in entries if not entry.done]):
                return
            plans = [Plan.of(task, data.corpus, self._seed + n) for n in range(task.repeats)]
            folds = [fold for plan in plans for fold in plan.folds]
            groupings = [Grouping.named(by, data.corpus, folds) for by in task.by]
        except FAULTS as error:
            for entry in entries:
                self._fail(entry, error, skippable=False)
            return
        labels = replace(
            data.corpus, tables={}, background=None
        )  # so that the recordings can be freed
        caveats = dict.fromkeys(caveat for plan in plans for caveat in plan.caveats)
        for entry in missing:
            notes = (*entry.result.notes, *caveats)
            entry.result = replace(entry.result, protocol=plans[0].protocol, notes=notes)
        # The first seed's trials are the ones that are stored, so it runs last.
        for repeat, entry in product(reversed(range(task.repeats)), missing):
            if entry.done:  # it failed with another seed
                continue
            assert entry.system.algorithm
            seed, algorithm = self._seed + repeat, entry.system.algorithm
            algorithm = seeds.reseeded(algorithm, seed) if repeat else algorithm
            complete = partial(self._complete, entry, repeat, labels, groupings)
            fail = partial(self._fail, entry, skippable=entry.system.optional)
            try:
                jobs = files.attached(entry, labels, plans[repeat].jobs(algorithm, seed, task.far))
            except FAULTS as error:
                fail(error)
                continue
            work = _Evaluation(entry, f"{entry.name}-{seed}", jobs, complete, fail, 1 / len(plans))
            if any(grouping.of == ENROLMENT for grouping in groupings):
                work.tagged = partial(with_sizes, labels)
            self._submit(work, data)

    def _reuse(self, entry: Entry, data: Loaded) -> None:
        if entry.fault or entry.system.algorithm is None:
            self._fail(entry, entry.fault or BrokenPlugin(entry.system.broken), skippable=False)
        elif entry.task.may_reuse and (record := self._store.read("rows", entry.name, entry.key)):
            result = self._store.result(record)
            if result.status == "ok" and result.command != (command := entry.result.command):
                parts = tuple(replace(part, command=command) for part in result.groups)
                result = replace(result, command=command, groups=parts)
                kept = result, entry.stamps, record.outcome(), record.people(), entry.declared
                self._store.keep(entry.name, entry.key, *kept)
            if result.status == "ok" and entry.task.explains:
                entry.errors[0] = counted(data.corpus, record.outcome())
            if result.status == "ok" or entry.system.optional:
                entry.result, entry.done = replace(result, reused=True), True
                self._report(entry.task.name, 1)

    def _complete(
        self, entry: Entry, repeat: int, labels: Corpus, groupings: list[Grouping], outcome: Outcome
    ) -> None:
        if entry.system.optional and outcome.abstained == outcome.trials:
            raise NotApplicable("it abstains on every trial")
        entry.measure(repeat, labels, labels.describing(outcome), groupings)
        if len(entry.seeds) == entry.task.repeats:
            result, people = entry.measured(), labels.people.to_list()
            self._store.keep(
                entry.name, entry.key, result, entry.stamps, entry.outcome, people, entry.declared
            )
            entry.result, entry.done, entry.outcome = result, True, None

    def _fail(self, entry: Entry, error: BaseException, skippable: bool) -> None:
        if entry.done:
            return
        log.debug("%s failed", entry.system.label, exc_info=error)
        status, values = status_of(error, skippable), dict.fromkeys(ALWAYS)
        entry.result = replace(entry.result, status=status, error=explain(error), values=values)
        entry.done = True
        if isinstance(error, BrokenAttack):
            self.blameless.add(entry.result)
        if entry.name:  # in place of what older code stored; only a skip is ever reused
            self._store.keep(entry.name, entry.key if status == "skipped" else "", entry.result)

    def _settle(self, entries: list[Entry]) -> None:
        """Refits the random systems of one dataset, until no star depends on their luck."""
        while needed := refits_needed([entry.result for entry in entries]):
            found: dict[tuple[Entry, int], Summary] = {}
            for entry in (entry for entry in entries if entry.result in needed):
                name, count = needed[entry.result]
                for number in range(len(entry.result.refits) + 1, count + 1):
                    self._refit(entry, number, name, partial(found.__setitem__, (entry, number)))
            self._drain()
            for (entry, _), summary in sorted(found.items(), key=lambda item: item[0][1]):
                entry.result = replace(entry.result, refits=(*entry.result.refits, summary))

    def _refit(self, entry: Entry, number: int, name: str, done: Callable[[Summary], None]) -> None:
        """Measures one metric on the same trials, after a fit with another seed."""
        assert entry.system.algorithm
        task, seed = entry.task, stable_hash(f"{self._seed} refit {number}")
        data = self._data(task, [task])

        def complete(outcome: Outcome) -> None:
            summary = estimate(data.corpus.describing(outcome), [name], self._seed)
            self._store.keep_refit(entry.name, entry.key, number, summary)
            done(summary)

        def fail(error: BaseException) -> None:
            note = f"{entry.system.label} failed with another seed: {explain(error)}"
            log.warning(note)
            done(Summary({}, "", [note]))

        try:
            plan = Plan.of(task, data.corpus, self._seed)
            plan = plan.for_scores() if metric(name).scores_only else plan
            jobs = plan.jobs(seeds.reseeded(entry.system.algorithm, seed), seed, task.far)
        except FAULTS as error:
            fail(error)
        else:
            self._submit(_Evaluation(entry, f"{entry.name}-{seed}", jobs, complete, fail, 0), data)

    def _submit(self, work: _Evaluation, data: Loaded) -> None:
        for index in fits_first(work.jobs, self._workers.capacity):
            if work.over:
                break
            job = work.jobs[index]
            part = self._store.read("parts", f"{work.name}-{index}", work.entry.key)
            if part and not job.sink:
                stored: Future[Outcome] = Future()
                with suppress(FileNotFoundError):  # another run has finished, and cleared its parts
                    stored.set_result(part.outcome())
                if stored.done():
                    self._accept(work, index, stored.result)
                    continue
            named = replace(job, label=work.entry.system.label)
            self._running[self._workers.submit(named, data.corpus, data.workspace)] = work, index
            self._drain(self._workers.capacity - 1)

    def _drain(self, left: int = 0) -> None:
        while len(self._running) > left:
            for future in self._workers.finished(list(self._running)):
                work, index = self._running.pop(future)
                if not work.over:
                    self._accept(work, index, future.result, keep=True)

    def _accept(
        self, work: _Evaluation, index: int, outcome: Callable[[], Outcome], keep: bool = False
    ) -> None:
        entry, count = work.entry, len(work.jobs)
        label, left = f"{entry.task.name}: {entry.system.label}", count - len(work.parts)
        try:
            part = outcome()
            part = work.tagged(work.jobs[index].fold, part) if work.tagged else part
            work.parts[index] = replace(part, counts=part.counts[:0])
            work.counts = work.counts + part.counts
            if left > 1:
                if keep:
                    self._store.write("parts", f"{work.name}-{index}", entry.key, {}, part)
                self._report(label, work.rows / count)
                return
            whole = Outcome.join([work.parts.pop(number) for number in range(count)])
            work.complete(replace(whole, counts=work.counts))
            for number in range(count):
                self._store.remove("parts", f"{work.name}-{number}")
        except FAULTS as error:
            work.fail(error)
        self._report(label, work.rows * left / count)
        work.parts, work.over = {}, True
