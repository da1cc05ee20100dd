"""The two shapes that features take, and the array types used throughout."""

import hashlib
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import wraps
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import ArrayLike, NDArray

from samehand.errors import unknown

K = TypeVar("K")
T = TypeVar("T")
Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
Rng = np.random.Generator


def stable_hash(text: str) -> int:
    """A 63-bit hash that is the same in every process, unlike hash()."""
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:8]) >> 1


def named_rng(seed: int, name: str) -> Rng:
    """A generator that depends on a name, so the order of jobs cannot change a result."""
    return np.random.default_rng([seed, stable_hash(name)])


def seed_of(rng: Rng) -> int:
    """The run's seed, from a generator of `named_rng`."""
    sequence: Any = rng.bit_generator.seed_seq
    return int(np.ravel(np.array(sequence.entropy, object))[0])


def groups(items: Iterable[T], key: Callable[[T], Hashable]) -> list[list[T]]:
    """The items that share a key, in order of first appearance."""
    found: dict[Hashable, list[T]] = {}
    for item in items:
        found.setdefault(key(item), []).append(item)
    return list(found.values())


def once_each(compute: Callable[[K], T]) -> Callable[[K], T]:
    """Keeps the result for a corpus or an outcome, for as long as that lives."""
    known: WeakKeyDictionary[K, T] = WeakKeyDictionary()

    @wraps(compute)
    def shared(subject: K) -> T:
        if subject not in known:
            known[subject] = compute(subject)
        return known[subject]

    return shared


def offsets_of(sizes: ArrayLike) -> Ints:
    offsets = np.zeros(np.size(sizes) + 1, np.int64)
    np.asarray(sizes, np.int64).cumsum(out=offsets[1:])
    return offsets


def evenly(count: int, most: int) -> Ints:
    """At most `most` of range(count), evenly spread."""
    return np.arange(min(count, most)) * count // max(min(count, most), 1)


def check_sound(holds: bool | np.bool_) -> None:
    """Compiled loops check no bounds, and a stored model's arrays could be anything."""
    if not holds:
        raise ValueError("the model's arrays do not fit each other")


def placed(old: NDArray[Any], at: Ints, new: NDArray[Any]) -> NDArray[Any]:
    """A copy of `old` with the rows of `new` at these positions, which may run on past its end."""
    order = np.arange(max(len(old), at.max(initial=-1) + 1))
    order[at] = len(old) + np.arange(len(at))
    return np.concatenate([old, new], dtype=old.dtype)[order]


def positions(group: Ints) -> Ints:
    """Each item's place within its run of equal, ascending group numbers."""
    sizes = np.bincount(group)
    return np.asarray(np.arange(len(group)) - (np.cumsum(sizes) - sizes)[group])


@dataclass(frozen=True, eq=False)
class Rows:
    """A ragged array, as in CSR: group i, or `rows[i]`, is values[offsets[i]:offsets[i + 1]].

    Attributes:
        values: Shape (n, ...): the groups' rows, one group after another.
        offsets: Shape (groups + 1,): ascending from 0 to n.
    """

    values: NDArray[Any]
    offsets: Ints

    @classmethod
    def by(cls, values: NDArray[Any], group: Ints, groups: int) -> "Rows":
        """From n values and the ascending `group` of each, of shape (n,) and under `groups`."""
        return cls(values, np.searchsorted(group, np.arange(groups + 1, dtype=group.dtype)))

    @classmethod
    def of(cls, groups: Iterable[NDArray[Any]]) -> "Rows":
        """From one array for each group."""
        parts = list(groups)
        values = np.concatenate(parts) if parts else np.empty(0, np.int64)
        return cls(values, offsets_of([len(part) for part in parts]))

    @classmethod
    def singles(cls, values: NDArray[Any]) -> "Rows":
        """Each value as a group of its own."""
        return cls(values, np.arange(len(values) + 1))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, index: int) -> NDArray[Any]:
        return self.values[self.offsets[index] : self.offsets[index + 1]]

    def __add__(self, other: "Rows") -> "Rows":
        sizes = np.concatenate([self.sizes, other.sizes])
        return Rows(np.concatenate([self.values, other.values]), offsets_of(sizes))

    def __iter__(self) -> Any:
        return (self[index] for index in range(len(self)))

    @property
    def sizes(self) -> Ints:
        """Each group's number of values, of shape (groups,)."""
        return self.offsets[1:] - self.offsets[:-1]

    @property
    def group(self) -> Ints:
        """The group of each value, of shape (n,)."""
        return np.repeat(np.arange(len(self)), self.sizes)

    def take(self, groups: Ints) -> "Rows":
        """The groups with these numbers, in this order."""
        starts = self.offsets[groups]
        sizes = self.offsets[groups + 1] - starts
        offsets = offsets_of(sizes)
        positions = np.repeat(starts - offsets[:-1], sizes) + np.arange(offsets[-1])
        return Rows(self.values.take(positions, axis=0), offsets)


@dataclass(frozen=True, eq=False)
class Vectors:
    """One feature vector per sample.

    Attributes:
        values: Shape (samples, columns), NaN where a feature is undefined.
        names: One for each column. `speed[0]`, `speed[1]`, ... form the feature `speed`.
        numbers: Each column's published number, where that is not its position.
    """

    values: Floats
    names: tuple[str, ...]
    numbers: tuple[int, ...] = ()

    def choose(self, features: Sequence[str]) -> tuple[str, ...]:
        """The columns that names, numbers and ranges such as `70-82` stand for."""
        by_label: dict[str, list[str]] = {}
        for number, name in zip(self.numbers or range(len(self.names)), self.names, strict=True):
            for label in {str(number), name.lower(), name.lower().partition("[")[0]}:
                by_label.setdefault(label, []).append(name)
        chosen: list[str] = []
        for feature in features:
            first, _, last = feature.partition("-")
            is_range = first.isdecimal() and last.isdecimal() and int(first) <= int(last)
            for label in map(str, range(int(first), int(last) + 1)) if is_range else [feature]:
                if label.lower() not in by_label:
                    raise unknown("feature", label, dict.fromkeys(map(str.lower, self.names)))
                chosen += by_label[label.lower()]
        return tuple(dict.fromkeys(chosen))
