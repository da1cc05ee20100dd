"""What a file of the store holds: a description, and groups of arrays."""

import io
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from functools import lru_cache
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import numpy as np
from numpy.typing import NDArray

from samehand.core.outcome import PER_TRIAL, Outcome
from samehand.evaluation import packing
from samehand.evaluation.packing import Arrays


@dataclass(frozen=True)
class Record:
    """A file's description; its arrays are read on demand."""

    path: Path
    meta: dict[str, Any]

    def arrays(self, group: str) -> dict[str, NDArray[Any]]:
        with ZipFile(self.path) as archive:
            return _group(archive, group)

    def people(self) -> list[str]:
        return [str(name) for name in json.loads(self.arrays("people")["names"].tobytes())]

    def outcome(self) -> Outcome:
        with ZipFile(self.path) as archive:
            stored: dict[str, Any] = _group(archive, "outcome")
            tags = _group(archive, "tags")
            if "packed/trials.arrow" in archive.namelist():
                stored |= packing.unpacked(lambda name: archive.read(f"packed/{name}.arrow"))
                tags = {name[5:]: stored.pop(name) for name in [*stored] if name[:5] == "tags/"}
        plain = {name: value if value.ndim else value.item() for name, value in stored.items()}
        return Outcome(**plain, tags=tags)


def members(
    outcome: Outcome | None, replicates: Arrays, people: Sequence[str], finished: bool
) -> Mapping[str, NDArray[Any] | bytes]:
    """By their names in the archive. Only the scores of a `finished` result may be shortened."""
    groups: dict[str, Arrays] = {"replicates": replicates}
    groups["people"] = {"names": np.frombuffer(json.dumps(people).encode(), np.uint8)}
    tables: dict[str, bytes] = {}
    if outcome:
        parts = {field.name: getattr(outcome, field.name) for field in fields(outcome)}
        del parts["samples"], parts["listed"]  # metadata may spell out what people typed
        tags = parts.pop("tags")
        if len(outcome.score) >= packing.FEWEST:
            trials = {name: parts.pop(name) for name in PER_TRIAL if finished or name != "score"}
            trials |= {f"tags/{name}": tags[name] for name in tags}
            tables, tags = packing.packed(outcome, trials), {}
        filled = {name: part for name, part in parts.items() if np.size(part) or name == "counts"}
        groups |= {"tags": tags, "outcome": filled}
    arrays = {f"{g}/{n}.npy": a for g, group in groups.items() for n, a in group.items()}
    return arrays | {f"packed/{name}.arrow": table for name, table in tables.items()}


def array(content: bytes) -> NDArray[Any]:
    """That of an .npy file, read-only. `np.load` parses every header anew, which is most of its
    time on small arrays."""
    start = 10 + int.from_bytes(content[8:10], "little")
    shape, by_column, kind = _header(content[8:start])
    return np.frombuffer(content, kind, offset=start).reshape(
        shape, order="F" if by_column else "C"
    )


@lru_cache(maxsize=1024)
def _header(text: bytes) -> tuple[tuple[int, ...], bool, np.dtype[Any]]:
    return np.lib.format.read_array_header_1_0(io.BytesIO(text))


def _group(archive: ZipFile, group: str) -> dict[str, NDArray[Any]]:
    names = [name for name in archive.namelist() if name.startswith(f"{group}/")]
    return {name[len(group) + 1 : -len(".npy")]: array(archive.read(name)) for name in names}
