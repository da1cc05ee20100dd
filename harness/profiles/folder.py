"""A profile folder holds one archive of settings, recordings and their fit. None of it is code."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

from filelock import FileLock

from samehand.core import archive
from samehand.core.corpus import Corpus
from samehand.errors import InputError
from samehand.files import drafts, holding, writing

FORMAT = 2  # 1 holds only built-in tables, no background, and touch as pointer events
ARCHIVE = "profiles.zip"


def exists(folder: Path) -> bool:
    return (folder / ARCHIVE).exists()


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Makes the folder, but leaves none behind for profiles that could not be written."""
    with writing(folder / ARCHIVE, 0o700), holding(FileLock(lock := folder / ".lock"), folder):
        for draft in _drafts(folder):  # of an `enrol` that was killed
            draft.unlink()
        try:
            yield
        except (OSError, InputError):
            if not exists(folder):
                with suppress(OSError):
                    lock.unlink()
            raise


def tidy(folder: Path) -> None:
    """Clears drafts at once, since the command may be refused before it takes the lock."""
    if _drafts(folder):
        with locked(folder):
            pass


def _drafts(folder: Path) -> list[Path]:
    return [draft for draft in drafts(folder) if draft.name.startswith(f".{ARCHIVE}.")]


def read(folder: Path) -> tuple[dict[str, Any], Corpus]:
    if not exists(folder):
        raise InputError(
            f"{folder} holds no profiles. Their folder is named before the data, and is made by "
            "`samehand enrol PROFILES DATA`."
        )
    try:
        corpus, stored = archive.read(folder / ARCHIVE)
        if stored["format"] > FORMAT:
            raise ValueError("a later samehand wrote it; upgrade to read it")
        return {"phones": stored["format"] > 1, **stored["settings"]}, corpus
    except Exception as error:  # damage takes many forms
        raise InputError(f"{folder / ARCHIVE} cannot be read: {error}") from None


def read_fit(folder: Path) -> dict[str, bytes]:
    """The files of the stored fit. Damaged ones count as none, since a new fit replaces them."""
    try:
        return archive.attached(folder / ARCHIVE)
    except Exception:
        return {}


def read_background(folder: Path) -> bytes:
    """Empty if it is damaged, which must not stop anyone from being erased."""
    with ZipFile(folder / ARCHIVE) as held, suppress(KeyError, BadZipFile):
        return held.read(archive.BACKGROUND)
    return b""


def write(
    folder: Path,
    settings: dict[str, Any],
    corpus: Corpus,
    fit: dict[str, bytes] | None = None,
    background: bytes | None = None,
) -> None:
    """Where the settings have a background and none is given, the folder's own stays."""
    files = dict(fit or {})
    if settings.get("background"):
        files[archive.BACKGROUND] = background or read_background(folder)
    archive.write(folder / ARCHIVE, corpus, {"format": FORMAT, "settings": settings}, files)
