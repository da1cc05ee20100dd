"""`run`, `compare` and `why`."""

import logging
from operator import attrgetter
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Unpack

import polars as pl

from samehand.core.arrays import groups
from samehand.errors import InputError, at_least, unknown, within
from samehand.evaluation import sources
from samehand.evaluation.groups import flattened
from samehand.evaluation.jobs import threads
from samehand.evaluation.options import Names, Options, as_list, task_fields
from samehand.evaluation.results import Result, to_frame
from samehand.evaluation.runner import Runner
from samehand.evaluation.sources import Folder
from samehand.evaluation.stars import starred
from samehand.evaluation.store import Store
from samehand.evaluation.suites import load_suite
from samehand.evaluation.tasks import Task, protocols
from samehand.plugins import files, specs
from samehand.plugins import systems as named_systems
from samehand.plugins.interfaces import Protocol
from samehand.plugins.progress import bar

log = logging.getLogger("samehand")
MAX_JOBS = 1024


class CompareOptions(Options, sources.Reading, total=False):
    pass


def run(
    suite: str | Path = "quick",
    *,
    task: Names = None,
    system: Names = None,
    data_dir: Folder = None,
    results: Folder = None,
    jobs: int | None = None,
    seed: int = 0,
    cluster: str | None = None,
    **options: Unpack[Options],
) -> pl.DataFrame:
    """Runs a built-in suite or a TOML file, and returns one row per task and system.

    A system that fails has `status` "failed" and an `error`; the other rows are unaffected.

    Args:
        suite: A built-in suite's name, or a TOML file.
        task: Only these tasks, by name.
        system: Only these systems, by label.
        data_dir: The folder of public corpora; by default $SAMEHAND_DATA.
        results: Where results are stored and reused; by default ./results.
        jobs: How many run at once; by default one per core.
        seed: For generated data, folds, fits and intervals.
        cluster: The address of a Dask scheduler to run the jobs on.
        options: `by`, `repeats` and the like, in place of the suite's; see options.Options.
    """
    tasks = load_suite(suite, as_list(task), as_list(system), data_dir, options)
    return to_frame(execute(tasks, results, jobs, seed, cluster))


def compare(
    data: Any,
    *systems: Any,
    name: str | None = None,
    protocol: str | Protocol = "default",
    metric: Names = None,
    far: float | None = None,
    data_dir: Folder = None,
    results: Folder = None,
    jobs: int | None = None,
    seed: int = 0,
    cluster: str | None = None,
    **options: Unpack[CompareOptions],
) -> pl.DataFrame:
    """Compares systems on a dataset, file, folder or data frame; by default the usual ones.

    Args:
        data: A dataset's spec or grid, a path, a Dataset, or a data frame or dict of them.
        systems: Specs such as "knn:k=1,3", .py files, Algorithms, Voters or scikit-learn
            estimators, or lists of those.
        name: What to call the task in tables, figures and the store; by default the data's label.
        protocol: A protocol's spec or grid, or a Protocol.
        metric: The table's columns; the first ranks.
        far: Sets every system's threshold for this FAR, a fraction, on dev trials.
        data_dir, results, jobs, seed, cluster: As for `run`.
        options: `by`, `repeats` and the like; see options.Options. For your own tables also
            `column`, `header` and `value`; see sources.Reading.

    Returns:
        One row per dataset, protocol and system, as from `run`.
    """
    files.forget()
    given = [each for s in systems for each in (s if isinstance(s, list | tuple) else [s])]
    rows = specs.size(data) * specs.size(protocol) * specs.size(given or named_systems.by_default())
    specs.check_grid(rows, "The grid of data × protocol × system")
    asked: Any = dict(options)
    reading: Any = {name: asked.pop(name, None) for name in sources.Reading.__annotations__}
    datasets = sources.resolve(data, data_dir, reading, name=name)
    chosen = [s for each in given for s in named_systems.resolve(each)]
    settings: dict[str, Any] = {"metrics": tuple(as_list(metric)), "details": ("pool",), "far": far}
    chosen = chosen or named_systems.by_default()
    if (reference := asked.get("reference")) not in (
        None,
        *(labels := [s.label for s in chosen]),
    ):
        raise unknown("reference system", reference or "", labels)
    tasks = [
        Task(name or source.label, source, plugin, spec, chosen, **settings | own)
        for source in datasets
        for own in [task_fields(asked, source, data_dir, reading)]
        for plugin, spec in protocols(protocol)
    ]
    return to_frame(execute(tasks, results, jobs, seed, cluster))


def why(data: Any, *systems: Any, **options: Any) -> pl.DataFrame:
    """The people and samples behind each system's errors: the table that `errors` would write.

    It takes the arguments of `compare`, and reuses stored results as that does.
    """
    with TemporaryDirectory() as folder:
        rows = compare(data, *systems, errors=(path := Path(folder, "errors.parquet")), **options)
        if not path.exists():
            raise InputError(f"No system gave a result: {rows['error'][0]}")
        return pl.read_parquet(path.read_bytes())


def execute(
    tasks: list[Task],
    results: Folder,
    jobs: int | None,
    seed: int,
    cluster: str | None,
    stars: bool = True,
) -> list[Result]:
    """`stars` asks for the paired tests, the refits that they need, and a row for each group."""
    at_least("seed", seed, 0)
    within("seed", seed, 0, 2**63 - 1)
    if jobs is not None:
        within("jobs", jobs, 1, MAX_JOBS)
    if cluster:
        from samehand.evaluation.cluster import connect
    rows = sum(len(task.systems) for task in tasks)
    with connect(cluster) if cluster else threads(jobs) as workers, bar(rows) as report:
        runner = Runner(Store(results), workers, seed, report)
        found = runner.run(tasks, stars)
    _account_for(tasks, found, runner.blameless)
    kept = [result for result in found if result.status != "skipped"]
    return starred(flattened(kept)) if stars else found


def _account_for(tasks: list[Task], found: list[Result], blameless: set[Result]) -> None:
    """Says what is missing from the results, and raises if that is everything."""
    statuses = {result.status for result in found}
    if statuses == {"refused"} and len({result.error for result in found}) == 1:
        first = found[0]
        # A reader's own errors name the file.
        context = f"Cannot evaluate {first.data}: " if first.fingerprint else ""
        raise InputError("\n".join([f"{context}{first.error}", *first.notes]))
    for absent in dict.fromkeys(absent for task in tasks for absent in task.absent):
        log.warning(f"Synthetic data stands in. {absent}")
    missing = [result for result in found if result.status != "ok"]
    for same in groups(missing, attrgetter("status", "task", "error")):
        first, names = same[0], ", ".join(result.system for result in same)
        level = logging.INFO if first.status == "skipped" else logging.ERROR
        if first in blameless:
            log.log(level, f"{first.error}. That leaves no result for {names} on {first.task}.")
        else:
            log.log(level, f"{names} {first.status} on {first.task}: {first.error}")
    if statuses == {"skipped"}:
        named = not any(system.optional for task in tasks for system in task.systems)
        raise InputError(found[0].error if named else "No system applies to this data.")
