"""A corpus in a zip archive: one Parquet file for each table, whatever its modality."""

import io
import json
import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import polars as pl

from samehand.core.corpus import TRIAL_COLUMNS, Corpus
from samehand.files import replacing

DESCRIPTION = "settings.json"
BACKGROUND = "background.zip"  # a packed corpus, which `read` and `attached` leave unread


def write(
    path: Path, corpus: Corpus, about: Mapping[str, Any], files: Mapping[str, bytes] | None = None
) -> None:
    """Whole or not at all, and for its owner's eyes alone. `about` is kept beside it, as JSON."""
    with _drafted(path, files or {}) as archive:
        _fill(archive, corpus, about)


def packed(corpus: Corpus, about: Mapping[str, Any]) -> bytes:
    """As `write`, in memory."""
    with ZipFile(content := io.BytesIO(), "w") as archive:
        _fill(archive, corpus, about)
    return content.getvalue()


def unpacked(content: bytes) -> tuple[Corpus, dict[str, Any]]:
    return read(io.BytesIO(content))


def _fill(archive: ZipFile, corpus: Corpus, about: Mapping[str, Any]) -> None:
    facts = {"synthetic": corpus.synthetic, "levels": corpus.levels, "notes": corpus.notes}
    tables = {"samples": corpus.samples, "trials": corpus.trials, **corpus.tables}
    archive.writestr(DESCRIPTION, json.dumps({**about, **facts}, indent=1))
    for name, table in tables.items():
        table.write_parquet(content := io.BytesIO(), compression="lz4", statistics=False)
        archive.writestr(f"{name}.parquet", content.getvalue())


def attach(path: Path, files: Mapping[str, bytes]) -> None:
    """Puts these in place of the further files that it holds, and leaves the rest as it is."""
    with _drafted(path, files) as archive, ZipFile(path) as old:
        if hasattr(os, "chown"):
            os.chown(str(archive.filename), -1, path.stat().st_gid)
        shutil.copymode(path, str(archive.filename))
        for name in filter(_is_corpus, old.namelist()):
            archive.writestr(name, old.read(name))


def attached(path: Path) -> dict[str, bytes]:
    with ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist() if not _is_corpus(name)}


def read(path: Path | io.BytesIO) -> tuple[Corpus, dict[str, Any]]:
    """The corpus, and what was kept beside it. The archive's checksums reveal any damage."""
    with ZipFile(path) as archive:
        stored = json.loads(archive.read(DESCRIPTION))
        files = [name for name in archive.namelist() if name.endswith(".parquet")]
        tables = {f.removesuffix(".parquet"): pl.read_parquet(archive.read(f)) for f in files}
    samples, trials = tables.pop("samples"), tables.pop("trials", TRIAL_COLUMNS.to_frame())
    facts = bool(stored["synthetic"]), stored.get("levels", 2), tuple(stored.get("notes", ()))
    return Corpus(samples, tables, *facts, trials), stored


def _is_corpus(name: str) -> bool:
    return name in (DESCRIPTION, BACKGROUND) or name.endswith(".parquet")


@contextmanager
def _drafted(path: Path, files: Mapping[str, bytes]) -> Iterator[ZipFile]:
    with replacing(path) as draft:
        draft.touch(0o600)
        with ZipFile(draft, "w") as archive:
            yield archive
            for name, content in files.items():
                archive.writestr(name, content)
