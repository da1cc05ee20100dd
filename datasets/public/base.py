"""What readers of public corpora share: finding their files."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import ClassVar

from samehand.core.corpus import Corpus
from samehand.errors import CorpusAbsent, InputError
from samehand.plugins.interfaces import Dataset


@dataclass(frozen=True)
class Member:
    """A file of a corpus, on disk or inside an archive."""

    path: PurePosixPath
    read: Callable[[], bytes]


@dataclass(frozen=True)
class PublicCorpus(Dataset):
    folder: ClassVar[str]
    patterns: ClassVar[tuple[str, ...]]  # matched against the end of a path, in lower case
    path: str = ""

    def parse(self, members: list[Member]) -> Corpus:
        raise NotImplementedError

    def files(self, root: Path) -> list[Path]:
        place = Path(self.path) if self.path else root / self.folder
        if not place.exists():
            if self.path:
                raise InputError(f"There is no file or folder {place}.")
            raise CorpusAbsent(f"{self.folder} is not in {root}: samehand data fetch {self.folder}")
        found = sorted(place.rglob("*")) if place.is_dir() else [place]
        return [f for f in found if any(Path(str(f).lower()).match(p) for p in self.patterns)]

    def load(self, root: Path, seed: int) -> Corpus:
        return self.parse([Member(PurePosixPath(f), f.read_bytes) for f in self.files(root)])
