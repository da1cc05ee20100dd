"""A profile folder holds one archive of settings and enrolment data. Nothing in it is code."""

import io
import json
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import polars as pl

from samehand.core.corpus import SCHEMAS, Corpus
from samehand.errors import InputError
from samehand.files import replacing

FORMAT = 1
ARCHIVE = "profiles.zip"


def exists(folder: Path) -> bool:
    return (folder / ARCHIVE).exists()


def read(folder: Path) -> tuple[dict[str, Any], Corpus]:
    if not exists(folder):
        raise InputError(
            f"{folder} holds no profiles. Their folder is named before the data, and is made by "
            "`samehand enrol PROFILES DATA`."
        )
    try:
        with ZipFile(folder / ARCHIVE) as archive:
            stored = json.loads(archive.read("settings.json"))
            if stored["format"] > FORMAT:
                raise ValueError("a later samehand wrote it; upgrade to read it")
            names = [n for n in ("samples", *SCHEMAS) if f"{n}.parquet" in archive.namelist()]
            tables = {name: pl.read_parquet(archive.read(f"{name}.parquet")) for name in names}
            corpus = Corpus(tables.pop("samples"), tables, bool(stored["synthetic"]))
            return dict(stored["settings"]), corpus
    except Exception as error:  # damage takes many forms
        raise InputError(f"{folder / ARCHIVE} cannot be read: {error}") from None


def write(folder: Path, settings: dict[str, Any], corpus: Corpus) -> None:
    stored = {"format": FORMAT, "synthetic": corpus.synthetic, "settings": settings}
    with replacing(folder / ARCHIVE) as draft:
        draft.touch(0o600)  # these are biometric data
        with ZipFile(draft, "w") as archive:
            archive.writestr("settings.json", json.dumps(stored, indent=1))
            for name, table in {"samples": corpus.samples, **corpus.tables}.items():
                table.write_parquet(content := io.BytesIO())
                archive.writestr(f"{name}.parquet", content.getvalue())
