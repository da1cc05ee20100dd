"""The synthetic datasets and their parameters."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from samehand.core.corpus import Corpus
from samehand.datasets.synthetic import presets
from samehand.datasets.synthetic.generator import Design, generate
from samehand.plugins.interfaces import Dataset

TABLES = {"keyboard": "keys", "mouse": "pointer", "visits": "visits", "browser": "browser"}


@dataclass(frozen=True)
class Generated(Dataset):
    def files(self, root: Path) -> list[Path]:
        return []


@dataclass(frozen=True)
class Synthetic(Generated):
    """Generated keyboard, mouse, visit and browser events."""

    users: int = 20
    sessions: int = 5
    samples: int = 6
    modalities: tuple[Literal["keyboard", "mouse", "visits", "browser"], ...] = ()

    def load(self, root: Path, seed: int) -> Corpus:
        chosen = {
            TABLES[name]: presets.EVERYTHING[TABLES[name]] for name in self.modalities or TABLES
        }
        return generate(Design(self.users, self.sessions, self.samples, chosen), seed)


@dataclass(frozen=True)
class Study(Generated):
    """A generated study of the thesis's shape: 19 people, 10 sessions of 10 pages."""

    users: int = 19

    def load(self, root: Path, seed: int) -> Corpus:
        return generate(replace(presets.STUDY, users=self.users), seed)


@dataclass(frozen=True)
class Portal(Generated):
    """Generated clicks of a web portal's visitors, most of whom click little."""

    users: int = 12_000
    clicks: int = 0
    sample: Literal["click"] = "click"

    def load(self, root: Path, seed: int) -> Corpus:
        mouse = replace(presets.POINTING, actions=self.clicks or 1, paths=False)
        shape = (2, 1) if self.clicks else (1, 20)
        return generate(
            Design(self.users, *shape, {"pointer": mouse}, 0 if self.clicks else 1.4), seed
        )
