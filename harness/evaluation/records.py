"""What a file of the store holds: a description, and groups of arrays."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from samehand.core.outcome import PER_TRIAL, Outcome
from samehand.evaluation import packing
from samehand.evaluation.members import Members
from samehand.evaluation.packing import Arrays


@dataclass(frozen=True)
class Record:
    """A file's description; its arrays are read on demand."""

    path: Path
    meta: dict[str, Any]

    def arrays(self, group: str) -> dict[str, NDArray[Any]]:
        with self.path.open("rb") as file:
            return self._group(group, Members(file).array)

    def people(self) -> list[str]:
        return [str(name) for name in json.loads(self.arrays("people")["names"].tobytes())]

    def outcome(self) -> Outcome:
        with self.path.open("rb") as file:
            return self.outcome_in(Members(file))

    def outcome_in(self, archive: Members) -> Outcome:
        stored = self._group("outcome", archive.array)
        parts = {name: value if value.ndim else value.item() for name, value in stored.items()}
        if tables := self._group("packed", archive.read):
            return Outcome(**parts, **packing.unpacked(tables))
        return Outcome(**parts, tags=self._group("tags", archive.array))

    def _group(self, group: str, read: Callable[[str], Any]) -> dict[str, Any]:
        names = [name for name in self.meta["members"] if name.startswith(f"{group}/")]
        return {name[len(group) + 1 : name.rindex(".")]: read(name) for name in names}


def contents(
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
            tables, tags = packing.packed(outcome, with_scores=finished), {}
            score = {} if finished else {"score": outcome.score}
            parts = {name: part for name, part in parts.items() if name not in PER_TRIAL} | score
        filled = {name: part for name, part in parts.items() if np.size(part) or name == "counts"}
        groups |= {"tags": tags, "outcome": filled}
    arrays = {f"{g}/{n}.npy": a for g, group in groups.items() for n, a in group.items()}
    return arrays | {f"packed/{name}.arrow": table for name, table in tables.items()}
