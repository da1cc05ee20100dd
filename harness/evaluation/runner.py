"""Runs tasks: reuses what is stored, computes the rest, and stores each part as it finishes."""

import logging
import uuid
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from samehand.core.arrays import named_rng
from samehand.core.corpus import Corpus
from samehand.core.outcome import Outcome
from samehand.errors import NotApplicable
from samehand.evaluation import rows
from samehand.evaluation.jobs import Job, Share, Workers, shares
from samehand.evaluation.rows import Result
from samehand.evaluation.sources import Data
from samehand.evaluation.store import Store
from samehand.evaluation.tasks import Task
from samehand.metrics.summary import metric, summarise
from samehand.plugins.source import code_digest, digest
from samehand.plugins.systems import System, modules_of

log = logging.getLogger("samehand")
FAULTS = (Exception, SystemExit)  # a plugin may call sys.exit


@dataclass
class _Loaded:
    """A dataset that is read only if something has to be computed on it."""

    data: Data
    seed: int
    store: Store

    @cached_property
    def corpus(self) -> Corpus:
        return self.data.load(self.seed)

    @cached_property
    def facts(self) -> dict[str, Any]:
        """The fingerprint and notes; from the store while the files are untouched."""
        dataset, files = self.data.dataset, self.data.files()
        code = code_digest(modules_of(dataset)) if files is not None else None
        stats = [(str(file.resolve()), file.stat()) for file in files or ()]
        stamps = [(path, s.st_size, s.st_mtime_ns, s.st_ctime_ns, s.st_ino) for path, s in stats]
        name, key = digest(self.data.label, self.seed), digest(repr(dataset), code, stamps)
        if code and (known := self.store.read("data", name, key)):
            return dict(known.meta["facts"])
        corpus = self.corpus
        synthetic = corpus.synthetic or bool(self.data.absent)
        facts = {
            "fingerprint": corpus.fingerprint,
            "synthetic": synthetic,
            "notes": [*corpus.notes],
        }
        if code:
            self.store.write("data", name, key, {"facts": facts})
        return facts


@dataclass
class _Entry:
    """One row in the making."""

    task: Task
    system: System
    row: dict[str, Any]
    name: str = ""
    key: str = ""
    people: list[str] = field(default_factory=list)
    parts: list[Outcome | None] = field(default_factory=list)
    result: Result | None = None


class Runner:
    def __init__(
        self, store: Store, workers: Workers, seed: int, report: Callable[[str, float], None]
    ) -> None:
        """`report` is told what is running, and how much of a row has just been finished."""
        self._store, self._workers, self._seed, self._report = store, workers, seed, report
        self._running: dict[Any, tuple[_Entry, int]] = {}

    def run(self, tasks: list[Task]) -> list[Result]:
        entries: list[_Entry] = []
        loaded: dict[str, _Loaded] = {}
        for position, task in enumerate(tasks):
            # A corpus is kept, with its features and fits, only while a later task needs it.
            needed = {later.data.label for later in tasks[position:]}
            loaded = {label: data for label, data in loaded.items() if label in needed}
            data = loaded.setdefault(task.data.label, _Loaded(task.data, self._seed, self._store))
            own = [_Entry(task, s, rows.identity(task, s, self._seed)) for s in task.systems]
            entries += own
            self._report(task.name, 0)
            for entry, index, job in self._jobs(task, own, data):
                self._running[self._workers.submit(job, data.corpus)] = entry, index
                while len(self._running) >= self._workers.capacity:
                    self._collect()
        while self._running:
            self._collect()
        return [entry.result for entry in entries if entry.result]

    def _jobs(
        self, task: Task, entries: list[_Entry], data: _Loaded
    ) -> Iterator[tuple[_Entry, int, Job]]:
        try:
            missing = [entry for entry in entries if not self._reuse(entry, data.facts)]
            plan = self._plan(task, missing, data.corpus) if missing else []
        except FAULTS as error:
            for entry in entries:
                self._fail(entry, error, skippable=False)
            return
        for entry in missing:
            assert entry.system.algorithm
            entry.parts = [None] * len(plan)
            for index, share in enumerate(plan):
                if entry.result:
                    break
                if part := self._store.read("parts", f"{entry.name}-{index}", entry.key):
                    self._accept(entry, index, part.outcome)
                else:
                    yield entry, index, Job(share, entry.system.algorithm, self._seed, task.far)

    def _reuse(self, entry: _Entry, facts: dict[str, Any]) -> bool:
        """Whether the entry needs no computing."""
        task, system = entry.task, entry.system
        entry.row |= {**facts, "notes": list(facts["notes"])}
        if system.algorithm is None:
            self._finish(entry, Result(rows.failed(entry.row, "failed", system.broken)))
            return True
        plugins = (system.algorithm, task.protocol, [metric(name) for name in task.measured])
        code = code_digest(modules_of(plugins)) or uuid.uuid4().hex
        entry.name, entry.key = rows.name_of(entry.row), digest(repr(plugins), code, entry.row)
        if record := self._store.read("rows", entry.name, entry.key):
            self._finish(entry, Result.stored(record))
        return record is not None

    def _plan(self, task: Task, entries: list[_Entry], corpus: Corpus) -> list[Share]:
        protocol = task.protocol.resolve(corpus)
        folds = protocol.folds(corpus, named_rng(self._seed, repr(protocol)))
        if not folds:
            raise NotApplicable(f"the protocol {task.protocol_spec} finds no trials in this data")
        caveats, people = protocol.caveats(corpus), corpus.people.to_list()
        for entry in entries:
            entry.people = people
            entry.row["notes"] += caveats
            entry.row["protocol"] = rows.protocol_name(task, protocol)
        return shares(corpus, folds)

    def _collect(self) -> None:
        for future in self._workers.finished(list(self._running)):
            entry, index = self._running.pop(future)
            if not entry.result:
                self._accept(entry, index, future.result, keep=True)

    def _accept(
        self, entry: _Entry, index: int, outcome: Callable[[], Outcome], keep: bool = False
    ) -> None:
        try:
            entry.parts[index] = part = outcome()
            self._report(f"{entry.task.name}: {entry.system.label}", 1 / len(entry.parts))
            if all(entry.parts):
                self._complete(entry, Outcome.join([part for part in entry.parts if part]))
            elif keep:
                self._store.write("parts", f"{entry.name}-{index}", entry.key, {}, part)
        except FAULTS as error:
            self._fail(entry, error, skippable=entry.system.optional)

    def _complete(self, entry: _Entry, outcome: Outcome) -> None:
        if entry.system.optional and outcome.abstained == outcome.trials:
            raise NotApplicable("it abstains on every trial")
        summary = summarise(outcome, entry.task.measured, self._seed)
        row = rows.measured(entry.row, outcome, summary) | {"result": entry.name}
        content = {"row": row}, outcome, summary.replicates, entry.people
        if self._store.write("rows", entry.name, entry.key, *content):
            for index in range(len(entry.parts)):
                self._store.remove("parts", f"{entry.name}-{index}")
        self._finish(entry, Result(row, summary.replicates))

    def _fail(self, entry: _Entry, error: BaseException, skippable: bool) -> None:
        if not entry.result:
            log.debug("%s failed", entry.system.label, exc_info=error)
            self._store.remove("rows", entry.name)  # what older code stored no longer holds
            self._finish(entry, Result(rows.failed(entry.row, *rows.explain(error, skippable))))

    def _finish(self, entry: _Entry, result: Result) -> None:
        done = sum(map(bool, entry.parts)) / len(entry.parts) if entry.parts else 0
        self._report(entry.task.name, 1 - done)
        entry.result, entry.parts = result, []
