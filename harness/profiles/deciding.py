"""`verify` and `identify`: decisions on new recordings."""

import math
import threading
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from samehand.core.arrays import Floats, Ints, Rows, groups
from samehand.core.corpus import NOBODY, UNUSABLE, Corpus
from samehand.core.frames import with_changed
from samehand.core.modality import Modality
from samehand.errors import InputError, unknown
from samehand.evaluation.jobs import one_thread
from samehand.evaluation.scoring import CLAIMS_PER_BLOCK, SCORES_PER_BLOCK
from samehand.plugins import modalities
from samehand.plugins.provenance import unchanged
from samehand.plugins.samples import Samples, or_missing
from samehand.plugins.workspace import Workspace
from samehand.profiles import masks
from samehand.profiles.evidence import Weighed
from samehand.profiles.inputs import modalities_named, recordings
from samehand.profiles.opening import Opened
from samehand.profiles.settings import Settings
from samehand.profiles.thresholds import Thresholds

ACCEPT, REJECT, TOO_LITTLE = "accept", "reject", "too little evidence"
NOBODY_ENROLLED = "nobody enrolled"
SHORTLIST, FEWEST_TO_SHORTLIST = 100, 400  # people; chosen on Aalto's first 1,000
_REOPENING = threading.Lock()


class Profiles:
    """Profiles, ready for any number of decisions, from any number of threads.

    Each decision is on the folder as it is then, so someone who is removed is no longer accepted.

    Args:
        profiles: A folder made by `enrol`.
        system: The plugin file, estimator or object that they use, unless it is built in.
        modality: The modalities that they hold, by file or instance, unless those are installed.
    """

    def __init__(
        self, profiles: str | Path, system: Any = None, modality: Sequence[Modality | str] = ()
    ) -> None:
        self._path, self._system = Path(profiles).absolute(), system
        self._modalities = modalities.created(modality)
        self._opened = Opened.of(Path(profiles), system, self._modalities, keep=True)

    @property
    def people(self) -> list[str]:
        return list(self._current().people)

    @property
    def settings(self) -> Settings:
        return self._current().enrolled.settings

    @property
    def thresholds(self) -> Thresholds:
        return self._current().fitted.thresholds

    def verify(self, data: Any, claim: str | None = None, **reading: Any) -> pl.DataFrame:
        """One row per decision: accept, reject or too little evidence, and the `reason`.

        Args:
            data: New recordings, as for `compare`, or a Corpus.
            claim: Who they are said to be from. By default, the claims that the data lists, or else
                the user that it names.
            reading: `data_dir` and the reading options of `compare`.
        """
        return self._decided(lambda opened: _verified(opened, data, claim, reading))

    def identify(self, data: Any, **reading: Any) -> pl.DataFrame:
        """A row per decision: identified (as `person`), nobody enrolled, too little evidence.

        Args:
            data, reading: As for `verify`.
        """
        return self._decided(lambda opened: _identified(opened, data, reading))

    def _decided(self, decide: Callable[[Opened], pl.DataFrame]) -> pl.DataFrame:
        outdated = None
        for _ in range(2):
            opened = self._current(outdated)
            with one_thread():
                rows = decide(opened)
            if opened.enrolled.is_built_in:
                return rows
            names = rows["claim"].unique() if "claim" in rows else opened.people
            claims = sorted(opened.position[name] for name in names if name in opened.position)
            if not claims or opened.fitted.still_scores_alike(np.array(claims)):
                return rows
            outdated = opened
        raise InputError("The system's scores keep changing, so no threshold holds.")

    def _current(self, outdated: Opened | None = None) -> Opened:
        """As the folder is now. No new fit is stored, or two versions would take turns at it."""
        if (opened := self._opened) is outdated or not unchanged(opened.stamp):
            with _REOPENING:
                if (opened := self._opened) is outdated or not unchanged(opened.stamp):
                    opened = Opened.of(self._path, self._system, self._modalities, keep=False)
                    self._opened = opened
        return opened


def _verified(
    opened: Opened, data: Any, claim: str | None, reading: dict[str, Any]
) -> pl.DataFrame:
    if claim is not None and str(claim) not in opened.position:
        raise unknown("person", str(claim), opened.people[:50])
    corpus = _read(opened, data, reading)
    labels = corpus.claimed()
    if claim is not None and corpus.trials.height:
        labels = labels.unique("probe", maintain_order=True)
    if claim is not None:
        claimed = pl.Series([str(claim)]).new_from_index(0, labels.height)
    else:
        listed = labels["claim"].cast(pl.String)
        claimed = listed.fill_null(labels["user"]) if corpus.trials.height else labels["user"]
    probes, rows = _probes(opened, corpus, with_changed(labels, [claimed.alias("claim")]))
    if set(rows["claim"]) == {"unnamed"} and "unnamed" not in opened.position:
        raise InputError("The data names no user. Say whose it is with --claim.")
    claims = np.array([opened.position.get(name, NOBODY) for name in rows["claim"]])
    score, sure, threshold = np.full((3, len(rows)), np.nan)
    forged = np.full(len(rows), "", object)
    unusable = _unusable(corpus, probes)
    tried = np.flatnonzero((claims != NOBODY) & (unusable == ""))
    for block, people, which, cells in _blocks(probes.probes.members, claims, tried):
        score[which], sure[which] = (s[cells] for s in _score(opened, probes, block, people))
        forged[which] = _failed_checks(opened, probes, block, people)[cells]
    threshold[tried] = opened.to_verify[claims[tried]]
    threshold += probes.margins(opened.fitted.thresholds.margins)
    thin, low = "too little data in " + probes.thin_kinds(), ~(sure >= threshold)
    outcomes = [  # the first that holds gives a row its decision and reason
        (claims == NOBODY, REJECT, "not enrolled"),
        (unusable != "", TOO_LITTLE, unusable),
        (probes.empty, TOO_LITTLE, thin),
        (np.isnan(sure), TOO_LITTLE, "the system abstains"),
        (forged != "", REJECT, forged),
        (probes.partial & low, REJECT, "low score, with " + thin),
        (low, REJECT, "low score"),
        (probes.partial, ACCEPT, "despite " + thin),
    ]
    holds, decisions, reasons = zip(*outcomes, strict=True)
    return rows.hstack(
        [
            pl.Series("decision", np.select(holds, decisions, ACCEPT).tolist(), pl.String),
            pl.Series("score", score, nan_to_null=True),
            pl.Series("threshold", threshold, nan_to_null=True),
            pl.Series("reason", np.select(holds, reasons, np.array(None)).tolist(), pl.String),
        ]
    )


def _blocks(
    members: Rows, claims: Ints, tried: Ints
) -> Iterator[tuple[Ints, Ints, Ints, tuple[Ints, Ints]]]:
    """Probes and people to score together; the rows that this answers, and the cell of each.

    A probe is scored once for all its claims, since each call scores the cohort too. Those with
    several claims share a call while they claim few people in all, or the same ones.
    """
    claimed = claims.tolist()
    of_probes = groups(tried.tolist(), lambda row: members[row].tobytes())
    asked = sorted((sorted({claimed[row] for row in rows}), rows) for rows in of_probes)
    blocks: list[tuple[set[int], list[list[int]]]] = []
    for people, rows in asked:
        most = max(len(people), CLAIMS_PER_BLOCK) if len(people) > 1 else 1
        if not blocks or len(blocks[-1][0].union(people)) > most:
            blocks.append((set(), []))
        blocks[-1][0].update(people)
        blocks[-1][1].append(rows)
    for everyone, each in blocks:
        own, columns = Rows.of(map(np.array, each)), np.array(sorted(everyone))
        cells = own.group, columns.searchsorted(claims[own.values])
        yield own.values[own.offsets[:-1]], columns, own.values, cells


def _unusable(corpus: Corpus, probes: Weighed) -> Any:
    """For each probe, why its recording cannot be judged, or ''."""
    if UNUSABLE not in corpus.samples:
        return np.full(len(probes.probes), "", object)
    members = probes.probes.members
    return corpus.samples[UNUSABLE].fill_null("").to_numpy()[members.values[members.offsets[:-1]]]


def _identified(opened: Opened, data: Any, reading: dict[str, Any]) -> pl.DataFrame:
    corpus = _read(opened, data, reading)
    probes, rows = _probes(
        opened, corpus, corpus.samples["user", "session"].with_row_index("probe")
    )
    unusable = _unusable(corpus, probes)
    answers: list[tuple[Any, ...]] = [(TOO_LITTLE, None, None, None, why) for why in unusable]
    margins = probes.margins(opened.fitted.thresholds.margins)
    for block, claims in _candidates(opened, probes, np.flatnonzero(unusable == "")):
        needed, found = opened.to_identify[claims], _score(opened, probes, block, claims)
        for probe, scores, sure, margin in zip(block, *found, margins[block], strict=True):
            over = sure - needed
            best = np.flatnonzero(over == np.fmax.reduce(over))
            threshold = margin + (needed[best] if len(best) else opened.to_identify).max()
            if len(best) and not sure[best[0]] >= threshold:
                answers[probe] = NOBODY_ENROLLED, None, scores[best[0]], threshold, None
            elif len(best) != 1:
                answers[probe] = TOO_LITTLE, None, None, threshold, None
            elif reason := _failed_checks(opened, probes, probe[None], claims[best]).item():
                answers[probe] = NOBODY_ENROLLED, None, scores[best[0]], threshold, reason
            else:
                person = opened.people[claims[best[0]]]
                answers[probe] = "identified", person, scores[best[0]], threshold, None
    schema = {"decision": str, "person": str, "score": float, "threshold": float, "reason": str}
    return rows.hstack(pl.DataFrame(answers, schema, orient="row"))


def _candidates(opened: Opened, probes: Weighed, tried: Ints) -> Iterator[tuple[Ints, Ints]]:
    """Probes in order, and the people to score them against: all, or each one's shortlist."""
    everyone, count = np.arange(len(opened.people)), len(tried)
    rough = getattr(opened.fitted.model, "rough", None)
    blocks = min(math.ceil(count * len(everyone) / SCORES_PER_BLOCK), count)
    for block in np.array_split(tried, blocks) if count else ():
        if rough is None or len(everyone) < FEWEST_TO_SHORTLIST:
            yield block, everyone
            continue
        guesses = or_missing(rough, probes.probes.take(block), opened.fitted.numbers)
        for probe, order in zip(block[:, None], np.argsort(-guesses, kind="stable"), strict=True):
            yield probe, np.sort(order[:SHORTLIST])


def _read(opened: Opened, data: Any, reading: dict[str, Any]) -> Corpus:
    enrolled = opened.enrolled
    corpus = recordings(data, **reading, enrolled=enrolled.corpus, phones=enrolled.settings.phones)
    return masks.as_held(corpus, enrolled.corpus, enrolled.settings.secret)


def _probes(opened: Opened, corpus: Corpus, labels: pl.DataFrame) -> tuple[Weighed, pl.DataFrame]:
    """Runs of `probe` samples of one session, and a row that describes each."""
    enrolled, settings = opened.enrolled.corpus, opened.enrolled.settings
    keys = [column for column in ("user", "session", "claim") if column in labels]
    runs = with_changed(labels, [_places(labels)])
    members = Rows.singles(runs["probe"].to_numpy().astype(int))
    if settings.probe > 1:
        run = pl.int_range(pl.len()).over(keys) // settings.probe
        grouped = runs.with_columns(run=run).group_by(*keys, "run", maintain_order=True)
        runs = grouped.agg("probe", pl.first("sample"))
        members = Rows.of(np.array(run) for run in runs["probe"].to_list())
    shared = {name: t for name, t in enrolled.recordings.tables.items() if "sample" not in t}
    tables = {**shared, **corpus.recordings.tables}
    described = runs[["user", "session", "sample", *keys[2:]]]
    probes = Samples(Workspace(tables, corpus.samples.height, enrolled.modalities), members)
    return Weighed.of(probes, opened.fitted.least, settings.probe), described


def _places(labels: pl.DataFrame) -> pl.Series:
    """Each row's sample, counted from 1 in its session. A sample's rows lie together."""
    last, counts, places = None, Counter[tuple[str, str]](), []
    for probe, user, session in labels["probe", "user", "session"].rows():
        counts[user, session] += probe != last
        last = probe
        places.append(counts[user, session])
    return pl.Series("sample", places, pl.Int64)


def _score(opened: Opened, probes: Weighed, which: Ints, claims: Ints) -> tuple[Floats, Floats]:
    return probes.scores(opened.fitted.model, which, opened.fitted.numbers[claims])


def _failed_checks(opened: Opened, probes: Weighed, which: Ints, claims: Ints) -> Any:
    """By probe and claim, why it is taken for a forgery, or ''."""
    if not (checks := opened.fitted.checks):
        return np.full((len(which), len(claims)), "", object)
    return checks.reasons(probes.probes.take(which), opened.fitted.numbers[claims])


def verify(
    profiles: str | Path, data: Any, claim: str | None = None, *, system: Any = None, **reading: Any
) -> pl.DataFrame:
    """Opens the profiles and calls Profiles.verify."""
    given = modalities_named(data, reading.get("data_dir"))
    return Profiles(profiles, system, given).verify(data, claim, **reading)


def identify(
    profiles: str | Path, data: Any, *, system: Any = None, **reading: Any
) -> pl.DataFrame:
    """Opens the profiles and calls Profiles.identify."""
    given = modalities_named(data, reading.get("data_dir"))
    return Profiles(profiles, system, given).identify(data, **reading)
