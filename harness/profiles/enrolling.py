"""`enrol`: makes profiles, and adds or removes people."""

import logging
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, Unpack

import numpy as np
import polars as pl

from samehand.core.corpus import Corpus
from samehand.core.modality import Modality
from samehand.errors import InputError, NotApplicable
from samehand.evaluation.options import Names, as_list
from samehand.evaluation.sources import Folder, Reading, is_masked
from samehand.files import FULL
from samehand.plugins import modalities
from samehand.profiles import folder, masks, members
from samehand.profiles.background import Background, Source, population
from samehand.profiles.fitting import Enrolled, Fitted
from samehand.profiles.inputs import arrivals
from samehand.profiles.settings import Settings

log = logging.getLogger("samehand")


def enrol(
    profiles: str | Path,
    data: Any = None,
    system: Any = None,
    *,
    far: float | None = None,
    probe: int | None = None,
    checks: bool | None = None,
    background: Any = None,
    different_people: bool | None = None,
    remove: Names = None,
    session: Names = None,
    list_sessions: bool = False,
    refit: bool = False,
    modality: Sequence[Modality | str] | None = None,
    data_dir: Folder = None,
    seed: int | None = None,
    **reading: Unpack[Reading],
) -> pl.DataFrame:
    """Adds the data's people and samples to a profile folder, and returns who is enrolled.

    What is not given stays as the folder has it.

    Args:
        profiles: The folder, made if it is new.
        data: Recordings to add, as for `compare`.
        system: One system, as for `compare`; `recommended` in a new folder.
        far: The share of impostors to let in; 0.01 in a new folder.
        probe: Consecutive samples per decision; 1 in a new folder.
        checks: Whether to reject replayed and machine-made recordings; true in a new folder.
        background: Other people to learn from, given as any data is. The folder keeps their
            recordings, until it is given others or False.
        different_people: Says that a name in both the background and the data means two people.
        remove: People whose data is to be erased.
        session: Erases only these sessions of the one person in `remove`.
        list_sessions: Returns a row for each session, instead of each person.
        refit: Whether to fit everyone again, even where the added profiles alone would do.
        modality: As for `Profiles`, where the data does not name them.
        data_dir, seed, reading: As for `compare`, but `keys` says what the folder holds: "masked",
            as a new one does, or "real".
    """
    path = Path(profiles)
    if path.is_file():
        raise InputError(f"{path} is a file. Name the folder of profiles first, then the data.")
    given = {"far": far, "probe": probe, "seed": seed, "checks": checks}
    changed = {name: value for name, value in given.items() if value is not None}
    Settings.of(changed)  # refuses bad ones before anything is read or made
    is_masked(keys := reading.pop("keys", None))
    sessions = members.sessions_to_remove(remove, session)
    has_data = data is not None or background is not None
    if list_sessions and not any([has_data, system, changed, remove, refit, keys]):
        return members.listed(folder.read(path)[1], list_sessions)
    folder.tidy(path)
    stored, before = folder.read(path) if data is None or folder.exists(path) else ({}, None)
    held, added = modalities.created(modality or ()), None
    before = replace(before or Corpus(pl.DataFrame(), {}), modalities=held)
    erased, brought = frozenset[str](), None
    if data is not None:
        added, erased = arrivals(
            data, data_dir, seed or 0, before, reading, Settings.of(stored).phones
        )
    if background is not None and background is not False:
        brought = Background.read(
            background, data_dir, Settings.of(stored | changed), before, reading
        )
    elif data is None and (unread := [name for name, given in reading.items() if given]):
        raise InputError(f"--{unread[0]} says how to read data, but none is named.")
    with folder.locked(path):
        stored, corpus = folder.read(path) if folder.exists(path) else ({}, None)
        settings, earlier = Settings.of(stored | changed).naming(system), corpus
        if corpus and remove:
            corpus = members.without(corpus, as_list(remove), sessions)
            if not added:  # erasing someone must not depend on the system still fitting
                folder.write(path, asdict(settings), corpus)
        if corpus and (staying := members.without_erased(corpus, erased)) is not corpus:
            folder.write(path, asdict(Settings.of(stored)), corpus := staying)  # whatever follows
        corpus = corpus and replace(corpus, modalities=held)
        known, secret = corpus.people.to_list() if corpus else [], settings.secret
        settings, corpus, added = masks.settled(settings, corpus, added, keys)
        if added:
            own = added.take(np.sort(added.by_person.values))
            corpus = members.without_copies(members.joined(corpus, own), own.samples.height)
        assert corpus
        corpus = replace(corpus, modalities=held + corpus.modalities)
        source, packed = Source(path, "" if background is False else settings.background), None
        if brought or (source.digest and settings.secret != secret):
            others = (brought or source.background).held_as(corpus, settings.secret)
            is_new = bool(brought) and others.digest != source.digest
            source, packed = Source(path, others.digest, others, is_new), others.packed()
        if source.digest and not different_people:
            source.refuse_namesakes(corpus.people, known, population(data, data_dir))
        settings = replace(settings, background=source.digest)
        fit: dict[str, bytes] = {}
        try:
            settings = settings.holding(corpus)
            enrolled, fitted = Enrolled(corpus, settings, settings.algorithm(system), source), None
            if earlier and not (refit or remove):
                fitted = Fitted.grown(earlier, folder.read_fit(path), enrolled)
            fitted = fitted or Fitted.whole(enrolled)
            fit, chosen = fitted.files(enrolled), fitted.thresholds
            if chosen.frr is not None:
                log.info(
                    f"At this threshold, {chosen.frr:.1%} of held-out genuine trials are rejected."
                )
            if chosen.caveat:
                log.warning(chosen.caveat)
        except InputError as error:
            too_early = isinstance(error, NotApplicable) and len(corpus.people) < 2
            if not too_early and (added or brought or not remove):
                named = f"{settings.system}: " if isinstance(error, NotApplicable) else ""
                raise type(error)(f"{named}{error}") from None
            log.warning(f"Stored, but with no threshold yet: {error}")
        try:
            folder.write(path, asdict(settings), corpus, fit, packed)
        except OSError as error:
            if added or brought or not remove or error.errno not in FULL:
                raise
            log.warning(f"Removed, but {error.filename} has no room for the new fit.")
    return members.listed(corpus, list_sessions)
