"""Opens a profile folder, and pays for any new fit only once."""

import logging
import os
import stat
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from samehand.core import archive
from samehand.core.arrays import Floats
from samehand.core.modality import Modality
from samehand.plugins.provenance import Stamps, stamps
from samehand.profiles import folder
from samehand.profiles.background import Source
from samehand.profiles.fitting import Enrolled, Fitted
from samehand.profiles.settings import Settings

log = logging.getLogger("samehand")


@dataclass(frozen=True, eq=False)
class Opened:
    """One state of a folder, which never changes, so that threads can share it."""

    stamp: Stamps  # of the archive, from before it was read
    enrolled: Enrolled
    fitted: Fitted

    @classmethod
    def of(cls, path: Path, system: Any, held: tuple[Modality, ...], keep: bool) -> "Opened":
        """With `keep`, a new fit is stored if it is of the folder's own system."""
        stamp = stamps([path / folder.ARCHIVE])
        stored, corpus = folder.read(path)
        corpus = replace(corpus, modalities=held)
        settings = Settings.of(stored).holding(corpus)
        source = Source(path, settings.background)
        enrolled = Enrolled(corpus, settings, settings.algorithm(system), source)
        if fitted := Fitted.restored(enrolled, folder.read_fit(path)):
            return cls(stamp, enrolled, fitted)
        own = settings.naming(system).system == settings.system
        with ExitStack() as stack:
            locked = False
            if own and settings.code(enrolled.algorithm) and _is_ours(path / folder.ARCHIVE):
                with suppress(OSError):  # whoever holds it may be making the fit that we need
                    stack.enter_context(folder.locked(path))
                    locked = True
            if stamp == stamps([path / folder.ARCHIVE]):
                log.info("No stored fit holds for this system and version, so it is fitted anew.")
                fitted = Fitted.whole(enrolled)
                if locked and keep and (files := fitted.files(enrolled)):
                    with suppress(OSError):  # with no room, the next opening fits again
                        archive.attach(path / folder.ARCHIVE, files)
                        stamp = stamps([path / folder.ARCHIVE])
                return cls(stamp, enrolled, fitted)
        return cls.of(path, system, held, keep)

    @cached_property
    def people(self) -> list[str]:
        return self.enrolled.corpus.people.to_list()

    @cached_property
    def position(self) -> dict[str, int]:
        return {name: index for index, name in enumerate(self.people)}

    @cached_property
    def to_verify(self) -> Floats:
        return self.fitted.thresholds.to_verify(self.enrolled.corpus.by_person.sizes)

    @cached_property
    def to_identify(self) -> Floats:
        return self.fitted.thresholds.to_identify(self.enrolled.corpus.by_person.sizes)


def _is_ours(file: Path) -> bool:
    """An administrator could replace any archive, and so lock its owner out or part a link."""
    own, above = file.lstat(), file.parent.stat()
    is_writable = stat.S_ISREG(own.st_mode) and own.st_mode & above.st_mode & stat.S_IWUSR
    return bool(is_writable) and (not hasattr(os, "geteuid") or own.st_uid == os.geteuid())
