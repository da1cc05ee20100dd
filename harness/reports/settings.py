"""Finds what varies between the rows of a task: their data, protocol or system's parameters."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

from samehand.errors import InputError
from samehand.evaluation.results import Result
from samehand.plugins import specs

DEFAULT = "(default)"


@lru_cache(maxsize=4096)
def spec_of(text: str) -> specs.Spec:
    """A label need not be a valid spec."""
    try:
        return specs.parse(text)
    except InputError:
        return specs.Spec(text, {})


def factor(texts: Sequence[str], kind: str) -> tuple[str, dict[str, list[str]]]:
    """What all the specs share, and a column for each part in which they differ."""
    if len(set(texts)) == 1:
        return texts[0], {}
    parsed = [spec_of(text) for text in texts]
    keys = dict.fromkeys(key for spec in parsed for key in spec.parameters)
    columns = {key: [spec.parameters.get(key, DEFAULT) for spec in parsed] for key in keys}
    varying = {key: values for key, values in columns.items() if len(set(values)) > 1}
    if len({spec.name for spec in parsed}) > 1 or not varying:
        return "", {kind: list(texts)}
    shared = {key: values[0] for key, values in columns.items() if key not in varying}
    return str(specs.Spec(parsed[0].name, shared)), varying


def conditions(rows: Sequence[Result]) -> dict[str, list[str]]:
    """A column for each thing besides the system that tells the rows apart."""
    found: dict[str, list[str]] = {}
    names = {name: name for name in ("data", "background", "protocol", "seed", "repeats")}
    names["far_target"] = "FAR target"
    for column, name in names.items():
        texts = ["-" if (v := getattr(row, column)) in (None, "") else str(v) for row in rows]
        for key, values in factor(texts, name)[1].items():
            found[f"{name} {key}" if key in found else key] = values
    # Rows may look alike and still be ranked apart: two files of one name, or `default` resolved.
    shown = [tuple(getattr(row, column) for column in names) for row in rows]
    versions, splits = [(row.fingerprint or "-")[:8] for row in rows], [row.split for row in rows]
    for name, texts in (("data version", versions), ("asked as", splits)):
        if rows[0].data and len(set(zip(shown, texts, strict=True))) > len(set(shown)):
            found[name] = texts
    if by := rows[0].by:
        column = by.partition(":")[0]
        found[f"{column} group" if column in found else column] = [row.group or "" for row in rows]
    return found


def labels(systems: Sequence[str], columns: Mapping[str, Sequence[str]]) -> list[str]:
    """One line per row, such as `knn, probe=5`."""
    return [
        ", ".join([system, *(f"{k}={v[index]}" for k, v in columns.items() if v[index] != DEFAULT)])
        for index, system in enumerate(systems)
    ]


@lru_cache(maxsize=4096)
def natural(text: str) -> tuple[Any, ...]:
    """A sort key that puts 5 before 10."""
    parts = re.split(r"(\d+(?:\.\d+)?)", text)
    return tuple(float(part) if place % 2 else part for place, part in enumerate(parts))
