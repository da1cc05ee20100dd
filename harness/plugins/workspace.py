"""The features and fits that the systems of one run share."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from threading import Condition
from typing import Any, TypeVar, cast

import polars as pl
from cachetools import LRUCache, cached

from samehand.core.arrays import Rows, Vectors
from samehand.core.corpus import Corpus, Recordings
from samehand.core.modality import Modality
from samehand.plugins import clock, modalities, registry, uses
from samehand.plugins.interfaces import View

T = TypeVar("T")
VIEWS_KEPT, FITS_KEPT = 32, 96


class Memo:
    """Computes once, even when threads ask together; an error is a result too. Pickles as empty."""

    def __init__(self, size: int) -> None:
        self._size = size
        memoised = cached(LRUCache(size), key=lambda key, compute: key, condition=Condition())
        self._attempt = memoised(_attempt)

    def __reduce__(self) -> tuple[Any, ...]:
        return Memo, (self._size,)

    def get(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Whoever gets a result has used the data that it was computed from."""
        with clock.paused():  # waiting for another thread's result
            result, error, read = self._attempt(key, lambda: clock.running(compute))
        if error:
            raise error
        uses.note(read)
        return cast(T, result)


def _attempt(key: Hashable, compute: Callable[[], Any]) -> tuple[Any, Exception | None, set[str]]:
    with uses.watched() as read:
        try:
            return compute(), None, read
        except Exception as error:
            return None, error, read


@dataclass(frozen=True, eq=False)
class Workspace(Recordings):
    """Recordings as views and algorithms meet them, with what has been computed from them."""

    given: tuple[Modality, ...] = ()  # the corpus's own modalities
    views: Memo = field(default_factory=lambda: Memo(VIEWS_KEPT), repr=False)
    fits: Memo = field(default_factory=lambda: Memo(FITS_KEPT), repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "tables", uses.Tables(self.tables))

    @classmethod
    def of(cls, corpus: Corpus) -> "Workspace":
        return cls(
            modalities.typed(corpus).recordings.tables, corpus.samples.height, corpus.modalities
        )

    def having(self, tables: Mapping[str, pl.DataFrame]) -> "Workspace":
        """The same samples with other tables, and nothing computed yet."""
        return Workspace({name: t for name, t in tables.items() if t.height}, self.size, self.given)

    def modality(self, table: str) -> Modality:
        return modalities.named(table, self.given)

    def view(self, view: str | View) -> Any:
        """A view's features of every sample, computed once. `view` is a spec or a View."""
        plugin = registry.create(View, view) if isinstance(view, str) else view

        def compute() -> Any:
            features = plugin.compute(self)
            if isinstance(features, Rows | Vectors):
                features.values.flags.writeable = False  # every system reads the same array
            return features

        return self.views.get(plugin, compute)
