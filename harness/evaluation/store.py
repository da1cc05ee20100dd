"""Stored results: one .npz file each, written whole or not at all, and checked when read."""

import json
import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import count, takewhile
from pathlib import Path
from typing import Any, TypeVar
from zipfile import ZipFile

import msgspec
import numpy as np
from numpy.typing import NDArray

from samehand.core.outcome import Outcome
from samehand.errors import InputError
from samehand.evaluation.members import Members
from samehand.evaluation.records import Record, contents
from samehand.evaluation.results import Result, ranking_metric
from samehand.evaluation.sources import Folder
from samehand.files import replacing, write_whole
from samehand.metrics.summary import Summary
from samehand.plugins.provenance import Stamps

T = TypeVar("T")
FORMAT = 3  # earlier ones lack only what was added since, and read as they are
log = logging.getLogger("samehand")


class Store:
    """`rows` are finished results, `refits` their figures with other seeds, and `parts` the folds
    of unfinished ones. `data` and `current` hold what is known of datasets."""

    def __init__(self, results: Folder) -> None:
        self.folder = Path(results or "results") / "runs"
        if self.folder.parent.exists() and not self.folder.parent.is_dir():
            raise InputError(f"The results folder {self.folder.parent} is a file.")
        self._warned = False

    def read(self, kind: str, name: str, key: str | None = None) -> Record | None:
        """None if there is no such file, it is damaged, or other code or settings made it."""

        def checked(record: Record, archive: Members) -> Record | None:
            for member in record.meta["members"]:
                archive.read(member)
            return record if key is None or record.meta["key"] == key else None

        return _opened(self._path(kind, name), checked)

    def records(self, kind: str) -> Iterator[Record]:
        return filter(None, (self.read(kind, path.stem) for path in self._paths(kind)))

    def result(self, record: Record) -> Result:
        """That of a record of `rows`, with all that paired tests need."""
        with record.path.open("rb") as file:
            return self._restored(record, Members(file), lambda row: [*row.values])

    def outcome(self, name: str) -> Outcome | None:
        """That of a row, unless its file is absent or damaged."""
        return _opened(self._path("rows", name), Record.outcome_in)

    def listing(self) -> dict[Result, Record]:
        """Every row, with the replicates of its first metric only. No more is read or checked."""

        def listed(record: Record, archive: Members) -> tuple[Result, Record]:
            return self._restored(record, archive, lambda row: ranking_metric([row])), record

        return dict(filter(None, (_opened(path, listed) for path in self._paths("rows"))))

    def _restored(
        self, record: Record, archive: Members, metrics: Callable[[Result], list[str]]
    ) -> Result:
        meta, held = record.meta, set(record.meta["members"])

        def restored(part: Mapping[str, Any], prefix: str) -> Result:
            row = Result.of(part["row"])
            files = {name: f"replicates/{prefix}{name}.npy" for name in metrics(row)}
            own = {n: archive.array(f) for n, f in files.items() if f in held}
            noise, by_seed = float(meta.get("seed_noise", 0)), part.get("by_seed", {})
            return row.but(replicates=own, seed_noise=noise, by_seed=by_seed)

        result = restored(meta, "")
        if groups := meta.get("groups"):
            result = result.but(groups=tuple(restored(g, f"{n} ") for n, g in enumerate(groups)))
        if not result.seed_noise:
            return result
        names = (f"{meta['name']}-{number}" for number in count(1))
        found = takewhile(bool, (self.read("refits", name, meta["key"]) for name in names))
        refits = [Summary(r.meta["values"], "", [], r.arrays("replicates")) for r in found if r]
        return result.but(refits=tuple(refits))

    def keep(
        self,
        name: str,
        key: str,
        result: Result,
        reads: Stamps | None = None,
        outcome: Outcome | None = None,
        people: Sequence[str] = (),
        declared: Sequence[str] = (),
    ) -> None:
        """`declared` are those of `reads` that a plugin's `depends_on` names."""
        meta: dict[str, Any] = {"row": result.row(), "seed_noise": str(result.seed_noise)}
        meta["by_seed"], replicates = result.by_seed, dict(result.replicates)
        meta["groups"] = [{"row": row.row(), "by_seed": row.by_seed} for row in result.groups]
        for number, row in enumerate(result.groups):
            replicates |= {f"{number} {name}": drawn for name, drawn in row.replicates.items()}
        # A declared folder may hold the store, which every run changes.
        home = self.folder.resolve()
        inputs = [path for path in declared if not Path(path).parent.resolve().is_relative_to(home)]
        meta |= {"reads": reads or {}, "declared": inputs}
        self.write("rows", name, key, meta, outcome, replicates, people)

    def keep_refit(self, name: str, key: str, number: int, summary: Summary) -> None:
        meta = {"values": summary.values}
        self.write("refits", f"{name}-{number}", key, meta, replicates=summary.replicates)

    def write(
        self,
        kind: str,
        name: str,
        key: str,
        meta: Mapping[str, Any],
        outcome: Outcome | None = None,
        replicates: Mapping[str, NDArray[Any]] | None = None,
        people: Sequence[str] = (),
    ) -> None:
        """A full disk costs the copy on disk, not the result."""
        arrays = contents(outcome, replicates or {}, people, finished=kind == "rows")
        described = {**meta, "format": FORMAT, "name": name, "key": key, "members": list(arrays)}
        try:
            with replacing(self._path(kind, name)) as draft, ZipFile(draft, "w") as archive:
                archive.writestr("meta.json", json.dumps(described))
                for member, content in arrays.items():
                    with archive.open(member, "w", force_zip64=True) as file:
                        if isinstance(content, bytes):
                            file.write(content)
                        else:
                            np.save(file, content, allow_pickle=False)
            if not (ignore := self.folder / ".gitignore").exists():
                write_whole(ignore, b"*\n")
        except OSError as error:
            if not self._warned:
                log.warning(f"Results cannot be stored in {self.folder}: {error.strerror}.")
            self._warned = True

    def remove(self, kind: str, name: str) -> None:
        with suppress(OSError):
            self._path(kind, name).unlink()

    def _path(self, kind: str, name: str) -> Path:
        return self.folder / kind / f"{name}.npz"

    def _paths(self, kind: str) -> list[Path]:
        return sorted((self.folder / kind).glob("*.npz"), key=str)


def _parsed(text: bytes) -> Any:
    try:
        return msgspec.json.decode(text)  # three times quicker
    except msgspec.DecodeError:  # it holds NaN, or half a surrogate pair
        return json.loads(text)


def _opened(path: Path, use: Callable[[Record, Members], T]) -> T | None:
    """What `use` makes of the file; None if it is absent or damaged."""
    try:
        with path.open("rb") as file:
            archive = Members(file)
            meta = _parsed(archive.read("meta.json"))
            if meta["name"] != path.stem:
                raise ValueError("it holds something else")
            if meta["format"] > FORMAT:
                raise InputError(f"{path} was stored by a later samehand. Upgrade to read it.")
            return use(Record(path, meta), archive)
    except InputError:
        raise
    except (FileNotFoundError, NotADirectoryError):
        return None
    except Exception as error:  # damage takes many forms, and none may pass
        log.warning(f"The stored result {path} is damaged ({error}); a run recomputes it.")
        return None
