"""Keeps what a built-in algorithm has learnt from a background, so that it is learnt once."""

import hashlib
import logging
from collections.abc import Callable, Hashable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

from numpy.typing import NDArray

from samehand.caches import cache_folder
from samehand.errors import InputError
from samehand.files import replacing, writing
from samehand.plugins import codec
from samehand.plugins.samples import Enrolment
from samehand.plugins.source import digest, package_digest

T = TypeVar("T")
KEPT = 64  # models, the latest used
log = logging.getLogger("samehand")


def model(
    background: Enrolment,
    train: Callable[[], T],
    data: Iterable[NDArray[Any]],
    settings: Hashable,
    code: tuple[str, ...],
) -> T:
    """What `train` gives: shared by the folds of a run, and by runs through the cache folder.

    Args:
        background: The people that it learns from.
        train: Gives a model that the codec can store.
        data: All that it learns from, as it sees that: masked, if it is.
        settings: Its parameters and seed, told apart by their repr.
        code: The subpackages of samehand that it runs.
    """
    shared, key = background.samples.recordings.fits, (settings, background.identity)
    return shared.get(key, lambda: _stored(train, data, settings, code))


def _stored(
    train: Callable[[], T], data: Iterable[NDArray[Any]], settings: object, code: tuple[str, ...]
) -> T:
    if not (home := cache_folder()):
        return train()
    arrays = [hashlib.sha256(array.tobytes()).digest() for array in data]
    file = home / "models" / f"{digest(arrays, settings, package_digest(('core', *code)))}.zip"
    with suppress(OSError, InputError):  # whatever is wrong with it, the cure is to train again
        found = codec.loads(file.read_bytes())
        with suppress(OSError):
            file.touch()
        return cast(T, found)
    learnt = train()
    try:
        _keep(file, codec.dumps(learnt))
    except OSError as error:
        log.warning(f"The model of the background is not kept in {home}: {error.strerror}.")
    return learnt


def _keep(file: Path, content: bytes) -> None:
    """For the user alone, since a vocabulary tells of what was typed."""
    with writing(file, 0o700), replacing(file) as draft:
        draft.touch(0o600)
        draft.write_bytes(content)
    with suppress(FileNotFoundError):  # another run is clearing them
        for old in sorted(file.parent.glob("*.zip"), key=lambda each: each.stat().st_mtime)[:-KEPT]:
            old.unlink()
