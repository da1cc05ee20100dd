"""A result in the making: what it says before it is measured, and after."""

import time
import uuid
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from operator import attrgetter
from statistics import fmean

import numpy as np
import polars as pl

from samehand.core.arrays import groups
from samehand.core.corpus import Corpus
from samehand.core.outcome import UNDECIDED, Outcome
from samehand.errors import InputError
from samehand.evaluation import choices
from samehand.evaluation.commands import command_of
from samehand.evaluation.culprits import counted
from samehand.evaluation.grouping import Grouping
from samehand.evaluation.groups import group_rows, with_ratios
from samehand.evaluation.loading import Facts
from samehand.evaluation.outside import system as outside
from samehand.evaluation.results import Published, Result
from samehand.evaluation.tasks import Task
from samehand.metrics.repeats import mean_summary
from samehand.metrics.summary import metric, summarise
from samehand.plugins import specs
from samehand.plugins.faults import FAULTS
from samehand.plugins.provenance import Provenance, Stamps
from samehand.plugins.source import digest, package_digest
from samehand.plugins.systems import System


@dataclass(eq=False)
class Entry:
    task: Task
    system: System
    result: Result
    name: str = ""  # of its file in the store
    key: str = ""  # a digest of all that the result depends on
    stamps: Stamps = field(default_factory=dict)
    declared: tuple[str, ...] = ()
    fault: BaseException | None = None
    done: bool = False
    seeds: dict[int, Result] = field(default_factory=dict)  # by repeat, as each is measured
    outcome: Outcome | None = None  # of the first seed, until it is stored
    errors: dict[int, pl.DataFrame] = field(default_factory=dict)  # by repeat; never stored

    @classmethod
    def of(cls, task: Task, system: System, seed: int) -> "Entry":
        entry = cls(task, system, _unmeasured(task, system, seed))
        try:
            metrics = [metric(name) for name in task.measured]
            plugins = (system.algorithm, task.protocol, metrics, *(a.plugin for a in task.attacks))
            source = Provenance.of(*plugins)
            # An object from Python may lean on closures and globals, which it cannot declare.
            from_python = system.from_python or any(each.from_python for each in task.attacks)
            afresh = not source.is_built_in and (from_python or task.afresh)
            code = None if afresh else source.key
            entry.key = digest(
                repr(plugins), task.by, code or uuid.uuid4()
            )  # a random key matches nothing
            entry.stamps, entry.declared = source.stamps, source.declared
            if source.outlived:
                entry.fault = InputError(
                    f"{source.outlived[-1]} has changed since {system.label} was imported, so the "
                    "plugin may still hold the old contents. Restart Python, or name the plugin "
                    "by its .py file, which is loaded anew for each run."
                )
        except FAULTS as error:
            entry.fault = error
        return entry

    def meet_data(self, facts: Facts, background: Facts | None) -> None:
        if background:
            self.result = replace(self.result, background_fingerprint=background.fingerprint)
        self.result = result = replace(
            self.result, fingerprint=facts.fingerprint, synthetic=facts.synthetic, notes=facts.notes
        )
        # A newer result of the same system on the same trials replaces the older.
        self.name = digest(result.system, result.protocol, *result.same_trials)
        self.name = digest(self.name, result.background) if background else self.name
        # The command may find the same data or suite by another path, which changes no figure.
        asked = self.system.spec, [a.spec for a in self.task.attacks], self.task.different_people
        self.key = digest(self.key, replace(result, command=None), asked, facts.key, background)

    def measure(
        self, repeat: int, corpus: Corpus, outcome: Outcome, groupings: Sequence[Grouping]
    ) -> None:
        """Every seed's figures rest on the same draws of people, so that they can be averaged."""
        names, row = self.task.measured, self.result
        row = replace(
            row,
            chosen=choices.described(outcome.chosen.tolist()),
            choices=tuple(outcome.chosen.tolist()),
            uses=tuple(np.unique(outcome.uses).tolist()),
            unused=tuple(np.setdiff1d(outcome.offered, outcome.uses).tolist()),
            seconds=round(outcome.seconds, 3),
            code=package_digest(),
            finished=time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
            result=self.name,
            seed_noise=outcome.seed_noise,
            notes=row.notes + _partly_decided(row.system, outcome),
        )
        rows = (each for g in groupings for each in group_rows(row, corpus, outcome, g, names))
        with ThreadPoolExecutor(1) as beside:  # the groups take as long as the whole
            parts = beside.submit(list, rows)
            summary = summarise(outcome, names, row.seed, everyone=row.repeats > 1)
        self.seeds[repeat] = replace(row.having(summary, outcome), groups=tuple(parts.result()))
        self.outcome = self.outcome if repeat else outcome
        if self.task.explains:
            self.errors[repeat] = counted(corpus, outcome, groupings)

    def measured(self) -> Result:
        row = with_ratios(_mean([self.seeds[repeat] for repeat in range(self.task.repeats)]))
        notes = outside.notes(row.system, self.system.algorithm, row.values)
        return replace(row, notes=(*row.notes, *notes))


def _partly_decided(system: str, outcome: Outcome) -> tuple[str, ...]:
    undecided = outcome.level == UNDECIDED
    if undecided.all() or not undecided.any():
        return ()
    return (f"{system}: FAR and FRR leave out the folds whose dev trials gave no threshold.",)


def _mean(seeds: list[Result]) -> Result:
    """A group that only some seeds test has the mean of those."""
    first, *others = seeds
    if not others:
        return first
    same = groups((row for seed in seeds for row in seed.groups), attrgetter("by", "group"))
    return replace(
        first.having(mean_summary([seed.summary for seed in seeds])),
        notes=tuple(dict.fromkeys(note for seed in seeds for note in seed.notes)),
        seconds=first.seconds and round(fmean(seed.seconds or 0 for seed in seeds), 3),
        chosen=choices.described(each for seed in seeds for each in seed.choices),
        seed_noise=max(seed.seed_noise for seed in seeds),
        groups=tuple(map(_mean, same)),
    )


def _unmeasured(task: Task, system: System, seed: int) -> Result:
    protocol, ignored = specs.parse(task.protocol_spec), task.protocol.same_trials_across
    kept = {key: text for key, text in protocol.parameters.items() if key not in ignored}
    return Result(
        task.name,
        system.label,
        task.protocol_spec,
        synthetic=bool(task.data.absent),
        stand_in=" ".join(task.absent) or None,
        suite=task.suite,
        order=task.order,
        description=task.description,
        data=task.data.label,
        background=task.background.label if task.background else None,
        split=str(specs.Spec(protocol.name, kept)),
        seed=seed,
        repeats=task.repeats,
        far_target=task.far,
        significance=task.significance,
        reference=task.reference,
        metrics=task.shown,
        attack_metrics=task.attack_metrics,
        details=task.details,
        published=tuple(Published(**figure) for figure in task.published),
        command=command_of(task, system, seed),
    )
