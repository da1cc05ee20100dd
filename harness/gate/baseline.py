"""A baseline is a JSON file of the figures that later runs must keep."""

import json
from pathlib import Path
from typing import Any

from samehand.errors import InputError
from samehand.files import write_whole

FORMAT = 1
IDENTITY = ("task", "data", "protocol", "system")
CONDITIONS = ("synthetic", "fingerprint", "seed", "far_target")
Baseline = dict[tuple[str, ...], dict[str, Any]]


def identity(row: dict[str, Any]) -> tuple[str, ...]:
    return tuple(str(row[column]) for column in IDENTITY)


def read(path: Path) -> Baseline:
    if not path.is_file():
        raise InputError(f"There is no baseline {path}. Store one by adding --update.")
    try:
        content = json.loads(path.read_bytes())
        later = content["format"] > FORMAT
        rows = [] if later else content["rows"]
        found = {identity(row): {**row, "metrics": dict(row["metrics"])} for row in rows}
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path} is not a samehand baseline: {error!r}") from None
    if later:
        raise InputError(f"{path} was written by a later samehand. Upgrade to read it.")
    return found


def write(path: Path, baseline: Baseline) -> None:
    rows = list(baseline.values())
    write_whole(path, json.dumps({"format": FORMAT, "rows": rows}, indent=1).encode() + b"\n")
