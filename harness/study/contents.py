"""What participants are shown: the consent wording, the texts and the pictures."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from samehand.errors import InputError, within
from samehand.io.text import NotText, decode
from samehand.plugins.source import digest, file_digest

Place = str | Path | None

BUILT_IN = Path(__file__).with_name("materials")
PICTURE_TYPES = {".svg": "image/svg+xml", ".jpg": "image/jpeg"}
PICTURE_TYPES |= {f".{name}": f"image/{name}" for name in ("png", "jpeg", "gif", "webp")}
MAX_TEXT_BYTES = 2**20
MAX_PASSAGE = 1_000  # characters


@dataclass(frozen=True)
class Contents:
    rounds: int
    consent: str
    texts: list[str]
    pictures: dict[str, list[Path]]  # by category

    @classmethod
    def of(cls, rounds: int, consent: Place, texts: Place, pictures: Place) -> "Contents":
        within("rounds", rounds, 1, 100)
        passages = _text(Path(texts or BUILT_IN / "texts.txt")).splitlines()
        if max(map(len, passages)) > MAX_PASSAGE:
            raise InputError(f"{texts}: a line is one text, of at most {MAX_PASSAGE:,} characters.")
        return cls(
            rounds,
            _text(Path(consent or BUILT_IN / "consent.txt")),
            [" ".join(line.split()) for line in passages if line.strip()],
            _pictures(Path(pictures or BUILT_IN).absolute()),
        )

    @cached_property
    def edition(self) -> str:
        """Tells a page that the server was restarted with other contents."""
        pictures = [[name, *map(file_digest, files)] for name, files in self.pictures.items()]
        return digest(ascii([self.rounds, self.consent, self.texts, pictures]))

    @property
    def pages(self) -> set[str]:
        """The names under which a round's steps are recorded."""
        named = {f"{step}/{category}" for step in ("view", "choose") for category in self.pictures}
        return {"copy", "point", "view", *named}


def _text(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_TEXT_BYTES:
            raise InputError(f"{path} is larger than the limit of {MAX_TEXT_BYTES >> 20} MB.")
        text = decode(path.read_bytes()).rstrip()
    except NotText as error:
        raise InputError(f"{path}: {error} Save it as UTF-8.") from None
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None
    if not text:
        raise InputError(f"{path} is empty.")
    return re.sub(r"\A\s*\n", "", text)  # the first line keeps its indentation


def _pictures(folder: Path) -> dict[str, list[Path]]:
    found: dict[str, list[Path]] = {}
    for file in sorted(folder.glob("[!.]*/[!.]*")):
        if file.suffix.lower() in PICTURE_TYPES and file.is_file():
            found.setdefault(file.parent.name, []).append(file)
    if len(found) < 2:
        raise InputError(
            f"{folder} needs two or more subfolders, one for each category, with pictures "
            f"({', '.join(PICTURE_TYPES)})."
        )
    return found
