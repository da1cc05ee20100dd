"""Compute once, even when several threads ask at the same moment."""

from collections import OrderedDict
from collections.abc import Callable, Hashable
from concurrent.futures import Future
from threading import Lock
from typing import Any, TypeVar, cast

T = TypeVar("T")


class Memo:
    """Keeps the `size` most recently used results. Pickles as empty."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._lock = Lock()
        self._results: OrderedDict[Hashable, Future[Any]] = OrderedDict()

    def __reduce__(self) -> tuple[Any, ...]:
        return Memo, (self._size,)

    def get(self, key: Hashable, compute: Callable[[], T]) -> T:
        mine: Future[Any] = Future()
        with self._lock:
            result = self._results.setdefault(key, mine)
            self._results.move_to_end(key)
            if len(self._results) > self._size:
                self._results.popitem(last=False)
        if result is mine:
            try:
                mine.set_result(compute())
            except BaseException as error:
                mine.set_exception(error)
                if not isinstance(error, Exception):  # Ctrl-C is no verdict on the next call
                    with self._lock:
                        self._results.pop(key, None)
        return cast(T, result.result())
