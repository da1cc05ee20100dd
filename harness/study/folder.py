"""The recordings on disk: USER/visit-N/round-N. Every change is one rename of a folder."""

import json
import os
import re
import shutil
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from filelock import FileLock

from samehand.errors import InputError
from samehand.files import holding, replacing, writing
from samehand.io import erasures
from samehand.study.codes import new_code, tidy, user_of

FORMAT = "samehand study 1"
SITTING_MS = 30 * 60_000  # a pause as long as this parts two sittings
# Both keep a study within the bytes and the number of files that the reader of tables takes.
MAX_BYTES = 6 * 2**30
LEAST_FILE_BYTES = 2**14


class Unknown(InputError):
    """No such participant or visit."""


class Erased(Unknown):
    """The participant was here, and is erased."""


class Conflict(InputError):
    """The visit cannot go on: a round is stored already, or the study is full or has changed."""


class Progress(NamedTuple):
    saved: int  # rounds
    chosen: str | None  # the category, in the last of them
    elapsed: float  # milliseconds since the visit began
    is_soon: bool  # it has no round yet, and would be of one sitting with the visit before


class Folder:
    def __init__(self, path: Path) -> None:
        self.path, marker = path, path / "FORMAT"
        if not marker.is_file():
            raise InputError(f"{path} is not a folder made by `samehand collect`.")
        if marker.read_bytes().strip() != FORMAT.encode():
            raise InputError(f"{marker} does not say '{FORMAT}'. A later samehand may read it.")
        self._turn = threading.Lock()  # the server's own threads queue without a word
        with self._draft():
            for user in erasures.marked(path.iterdir()):  # a crash may have cut an erasure short
                _remove(path / user)
            self._used = _room(path.glob("p-*/**/*.json*"))

    @classmethod
    def create(cls, path: Path) -> "Folder":
        if not (marker := path / "FORMAT").exists():
            with writing(marker, 0o700), replacing(marker) as draft:  # these are biometric data
                _write(draft, f"{FORMAT}\n".encode())
            _sync(path.parent)
        return cls(path)

    def begin(
        self, code: object, consent: str, rounds: int = 1, token: object = None
    ) -> tuple[str, int]:
        """Starts a visit, by a new participant if there is no code. Returns code and number.

        A recent one that is short of its `rounds` goes on instead, as one sitting is one session.
        """
        is_new, code = code is None, new_code(token) if code is None else tidy(code)
        with self._draft() as draft:
            record = {"format": FORMAT, "began": _now(), "consent": consent}
            self._fill(draft, {".visit.json": json.dumps(record).encode()})
            if is_new and not self._marker(code).exists():
                (self.path / user_of(code)).mkdir(0o700, exist_ok=True)
                _sync(self.path)
            person = self._person(code)
            visit = _last(person, "visit")
            if (last := _record(person, visit)) and last["consent"] == consent:
                saved, _, ended = _reached(person / f"visit-{visit}", last["began"])
                if saved < rounds and abs(_now() - ended) < SITTING_MS:
                    return code, visit
            self._commit(draft, person / f"visit-{visit + 1}")
        return code, visit + 1

    def began(self, code: object, visit: int) -> float:
        if not (record := _record(self._person(code), visit)):
            raise Unknown("This visit is not known.")
        return float(record["began"])

    def progress(self, code: object, visit: int) -> Progress:
        with self._draft():
            began, person = self.began(code, visit), self._person(code)
            _check_latest(person, visit)
            saved, chosen, ended = _reached(person / f"visit-{visit}", began)
            is_soon = False
            if not saved and (before := _record(person, visit - 1)):
                rounds, _, left = _reached(person / f"visit-{visit - 1}", before["began"])
                is_soon = rounds > 0 and _now() - left < SITTING_MS
        return Progress(saved, chosen, max(_now(), ended) - began, is_soon)

    def store(
        self,
        code: object,
        visit: int,
        number: int,
        tables: dict[str, list[dict[str, Any]]],
        check: Callable[[Path], None],
    ) -> None:
        """Keeps a round if `check` passes its files. The same round again changes nothing."""
        labels = {"user": user_of(code), "session": f"visit-{visit}", "sample": f"round-{number}"}
        files = {
            f"{name}.jsonl": "".join(json.dumps(labels | row) + "\n" for row in rows).encode()
            for name, rows in tables.items()
        }
        with self._draft() as draft:
            page = self._person(code) / labels["session"] / labels["sample"]
            if not page.exists():
                _check_latest(self._person(code), visit)
                self._fill(draft, files)
                check(draft)
                self._commit(draft, page)
            elif any(_read(page / name) != content for name, content in files.items()):
                raise Conflict("It went on in another tab. Carry on there, or reload this page.")
            else:
                _sync(page.parent)  # the first attempt may have died just before this

    def erase(self, code: object) -> str:
        with self._draft() as draft:
            person = self._person(code)
            _write(self._marker(code), b"")
            _sync(self.path)
            person.rename(draft)
            _sync(self.path)
        return person.name

    def _person(self, code: object) -> Path:
        if (person := self.path / user_of(code)).is_dir():
            return person
        if self._marker(code).exists():
            raise Erased("The recordings under this code have been erased.")
        raise Unknown("Nothing is stored under this code.")

    def _marker(self, code: object) -> Path:
        return self.path / erasures.marker(user_of(code))

    @contextmanager
    def _draft(self) -> Iterator[Path]:
        """Takes the lock and gives a free, hidden path. What a crash left there is removed."""
        draft = self.path / ".draft"
        with self._turn, holding(FileLock(self.path / ".lock"), self.path):
            _remove(draft)
            try:
                yield draft
            finally:
                _remove(draft)

    def _fill(self, draft: Path, files: dict[str, bytes]) -> None:
        if self._used >= MAX_BYTES:
            raise Conflict("The study is full. Please tell the person who runs it.")
        draft.mkdir()
        for name, content in files.items():
            _write(draft / name, content)

    def _commit(self, draft: Path, target: Path) -> None:
        _sync(draft)
        draft.rename(target)
        _sync(target.parent)
        self._used += _room(target.iterdir())


def _now() -> int:
    return round(1000 * time.time())


def _last(folder: Path, word: str) -> int:
    """The highest number of a visit or a round in it, or 0."""
    taken = re.findall(rf"{word}-(\d+)", " ".join(entry.name for entry in folder.iterdir()))
    return max(map(int, taken), default=0)


def _check_latest(person: Path, visit: int) -> None:
    """A tab that was left open must not add today's rounds to an earlier day's visit."""
    later = range(visit + 1, _last(person, "visit") + 1)
    if any(any(person.glob(f"visit-{number}/round-*")) for number in later):
        raise Conflict("You have made a later one. To go on, enter your code on the first page.")


def _record(person: Path, visit: int) -> Any:
    return json.loads(_read(person / f"visit-{visit}" / ".visit.json") or "null")


def _reached(visit: Path, began: float) -> tuple[int, str | None, float]:
    """A visit's last round, the category that was chosen in it, and when it ended."""
    saved = _last(visit, "round")
    files = visit.glob(f"round-{saved}/*.jsonl")
    rows = [json.loads(line) for file in files for line in file.read_bytes().splitlines()]
    steps = (row.get("page", "").partition("/") for row in rows)
    chosen = next((category for step, _, category in steps if step == "choose"), None)
    return saved, chosen, max([began, *(row.get("time", began) for row in rows)])


def _read(file: Path) -> bytes:
    return file.read_bytes() if file.exists() else b""


def _room(files: Iterable[Path]) -> int:
    return sum(max(file.stat().st_size, LEAST_FILE_BYTES) for file in files)


def _remove(folder: Path) -> None:
    if folder.exists():
        shutil.rmtree(folder)


def _write(path: Path, content: bytes) -> None:
    with path.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


def _sync(folder: Path) -> None:
    if os.name == "posix":  # Windows cannot open a folder
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
