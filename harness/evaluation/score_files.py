"""`--scores`: each block of trials goes to disk as it is scored, and the blocks are then joined."""

import errno
import io
import os
import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from itertools import chain, count, starmap
from operator import attrgetter
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from samehand.core.arrays import groups
from samehand.core.corpus import NOBODY, Corpus
from samehand.core.outcome import UNDECIDED
from samehand.errors import InputError
from samehand.evaluation import score_notes
from samehand.evaluation.entries import Entry
from samehand.evaluation.jobs import Job
from samehand.evaluation.names import genuine, probe_names
from samehand.evaluation.outputs import check_output
from samehand.evaluation.sinks import Block
from samehand.evaluation.tasks import Task
from samehand.files import replacing, writing
from samehand.io.inert import inert
from samehand.io.tables import COMPRESSIONS, split_name

SEPARATORS = {".csv": ",", ".txt": ",", ".tsv": "\t"}
SCHEMA = pl.Schema(
    dict.fromkeys(("task", "system", "fold", "probe", "user", "claim"), pl.String())
    | {"genuine": pl.Int8(), "score": pl.Float64(), "accepted": pl.Int8()}
)
ROWS_AT_ONCE = 1 << 16
SYNTHETIC = re.compile(r"^synthetic\b|\(synthetic\)")  # in a task's name, so that it is read back


@dataclass(eq=False)
class _File:
    path: Path
    scratch: Path  # beside it, where there must be room anyway
    numbers: Iterator[int] = field(default_factory=count)
    fault: OSError | None = None  # is raised at the end, since it is no system's

    @property
    def separator(self) -> str | None:
        """None for Parquet."""
        return SEPARATORS.get(split_name(self.path)[1])

    def text(self, names: pl.Series) -> pl.Series:
        return inert(names) if self.separator else names

    def piece(self, rows: pl.DataFrame, header: bool = False) -> Path:
        path, content = self.scratch / str(next(self.numbers)), io.BytesIO()
        if self.separator:
            rows.write_csv(content, separator=self.separator, include_header=header)
        else:
            rows.write_parquet(content, compression="lz4", statistics=False)
        try:
            path.write_bytes(content.getbuffer())
        except OSError as error:
            self.fault = error
        return path

    def join(self, pieces: list[Path]) -> None:
        pieces = [self.piece(SCHEMA.to_frame(), header=True), *pieces]
        with replacing(self.path) as draft:
            if self.fault:
                raise OSError(self.fault.errno, self.fault.strerror)
            if not self.separator:
                try:
                    pl.scan_parquet(pieces, glob=False).sink_parquet(draft)
                except pl.exceptions.ComputeError as error:  # its word for a full disk
                    raise OSError(errno.EIO, str(error)) from None
                return
            compression = COMPRESSIONS.get(self.path.suffix.lower())
            with compression.open(draft, "wb") if compression else draft.open("wb") as whole:
                for path in pieces:
                    with path.open("rb") as piece:
                        shutil.copyfileobj(piece, whole)
                    path.unlink()


@dataclass(eq=False)
class _Writer:
    """The sink of one job."""

    file: _File
    labels: Corpus
    where: pl.Series  # the task, system and fold
    seed: int
    rated: bool
    pieces: list[Path] = field(default_factory=list)

    def __call__(self, block: Block) -> None:
        if block.rated != self.rated or not len(block.row) or self.file.fault:
            return
        tried, levels, text = block.tried, self.labels.levels, self.file.text
        people, probes = text(self.labels.people), text(probe_names(self.labels.ids, block.probes))
        numbers = pl.DataFrame(
            {
                "probe": block.row,
                "user": pl.Series(tried.owner).replace(NOBODY, None),
                "claim": tried.claim,
                "genuine": genuine(tried.grade, levels),
                "score": pl.Series(tried.score, nan_to_null=True),
                "accepted": (pl.Series(tried.level).replace(UNDECIDED, None) >= levels // 2),
            }
        )
        where = dict(zip(SCHEMA, map(pl.lit, text(self.where)), strict=False))
        for rows in numbers.iter_slices(ROWS_AT_ONCE):
            named = {name: people.gather(rows[name]) for name in ("user", "claim")}
            rows = rows.with_columns(**where, **named, probe=probes.gather(rows["probe"]))
            self.pieces.append(self.file.piece(rows.select(SCHEMA.names()).cast(SCHEMA)))


class ScoreFiles:
    """The files that the tasks of a run ask for. Several may share one."""

    def __init__(self, files: dict[Entry, _File]) -> None:
        self._files = files
        self._writers: dict[Entry, list[_Writer]] = {entry: [] for entry in files}
        self._tasks = [entry.task for entry in files]

    def attached(self, entry: Entry, labels: Corpus, jobs: list[Job]) -> list[Job]:
        """The jobs, with sinks. Where a protocol only ranks, those are its test trials."""
        if entry not in self._files:
            return jobs
        rated, found = any(job.fold.rates for job in jobs), []
        task = _name(entry.task, self._tasks)
        task += " (synthetic)" * (labels.synthetic and not SYNTHETIC.search(task))
        for job in jobs:
            where = pl.Series([task, entry.system.label, job.fold.name])
            writer = _Writer(self._files[entry], labels, where, job.seed, rated)
            self._writers[entry].append(writer)
            found.append(replace(job, sink=writer) if job.fold.rates == rated else job)
        return found

    def join(self) -> None:
        """A system that failed has no trials, and a file with none is not written."""
        measured = [entry for entry in self._files if entry.result.status == "ok"]
        for same in groups(measured, self._files.get):
            by_seed = (sorted(self._writers[entry], key=attrgetter("seed")) for entry in same)
            writers = chain.from_iterable(by_seed)
            self._files[same[0]].join([piece for writer in writers for piece in writer.pieces])
            rows = [(*self._writers[entry][0].where[:2], [*entry.result.notes]) for entry in same]
            score_notes.write(self._files[same[0]].path, starmap(score_notes.Row, rows))


@contextmanager
def score_files(entries: Sequence[Entry]) -> Iterator[ScoreFiles]:
    """Refuses a bad path at once, and writes the files if the block ends well."""
    paths = {entry: entry.task.scores for entry in entries if entry.task.scores}
    with ExitStack() as stack:
        files: dict[Entry, _File] = {}
        for same in groups(paths, lambda entry: os.path.realpath(paths[entry])):
            _check(path := paths[same[0]], entries)
            with writing(path):
                scratch = TemporaryDirectory("", ".", path.parent, ignore_cleanup_errors=True)
            files |= dict.fromkeys(same, _File(path, Path(stack.enter_context(scratch))))
        yield (found := ScoreFiles(files))
        found.join()


def _check(path: Path, entries: Sequence[Entry]) -> None:
    if split_name(path)[1] not in SEPARATORS and path.suffix.lower() != ".parquet":
        raise InputError(f"--scores writes a .csv, .csv.gz, .tsv or .parquet file, not {path}.")
    check_output("--scores", path, entries)
    others = {os.path.realpath(entry.task.errors) for entry in entries if entry.task.errors}
    if os.path.realpath(path) in others:
        raise InputError(f"--scores and --errors both name {path}.")


def _name(task: Task, tasks: list[Task]) -> str:
    """With its data or its protocol, where a grid gives several tasks the one name."""
    same = [(other.data.label, other.protocol_spec) for other in tasks if other.name == task.name]
    own = task.data.label, task.protocol_spec
    varied = [text for at, text in enumerate(own) if any(other[at] != text for other in same)]
    return " ".join([task.name, *varied])
