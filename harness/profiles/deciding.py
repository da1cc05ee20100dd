"""`verify` and `identify`: decisions on new recordings."""

from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from samehand.core.arrays import Bools, Floats, Ints, Rows
from samehand.core.corpus import Corpus, Recordings
from samehand.core.samples import Samples
from samehand.core.trials import Fold, Trials
from samehand.errors import NotApplicable, unknown
from samehand.evaluation import loop
from samehand.evaluation.jobs import one_thread
from samehand.profiles import folder
from samehand.profiles.inputs import Settings, recordings
from samehand.profiles.thresholds import Thresholds, thresholds

TOO_LITTLE = "too little evidence"
ENOUGH = 0.5  # of the events in a usual enrolment sample; the threshold was set for no less
EVENTFUL = 5  # rows per sample from which a table counts as evidence of its own


class Profiles:
    """Profiles, fitted once and ready for any number of decisions."""

    def __init__(self, profiles: str | Path, system: Any = None) -> None:
        stored, corpus = folder.read(Path(profiles))
        self.settings = settings = Settings.of(stored)
        algorithm = settings.algorithm(system)
        if stored.get("code") and stored["code"] == settings.code(algorithm):
            self.thresholds = Thresholds(**stored["thresholds"])
        else:  # other code gives other scores
            self.thresholds = thresholds(
                corpus, algorithm, settings.far, settings.probe, settings.seed
            )
        everyone = Fold("profiles", corpus.by_person.values, Trials.of(np.empty(0, int)))
        with one_thread():
            self._model = loop.enrol(corpus, everyone, settings.seed)[0].fit(algorithm)
        self.people: list[str] = corpus.people.to_list()
        self._position = {name: index for index, name in enumerate(self.people)}
        tables = corpus.recordings.tables
        self._shared = {name: table for name, table in tables.items() if "sample" not in table}
        counts = {n: _counts(corpus.recordings, n) for n in tables if n not in self._shared}
        usual = {name: float(np.median(count[count > 0])) for name, count in counts.items()}
        self._usual = {name: n for name, n in usual.items() if n >= EVENTFUL} or usual

    def verify(self, data: Any, claim: str | None = None, **reading: Any) -> pl.DataFrame:
        """One row per decision: accept, reject or too little evidence.

        Without `claim`, each sample claims to be the user that the data names.
        """
        corpus = recordings(data, **reading)
        listed = [column for column in ("claim", "user") if column in corpus.samples]
        claimed = pl.coalesce(listed) if claim is None else pl.lit(str(claim))
        probes, rows = self._probes(corpus, corpus.samples.with_columns(claim=claimed))
        score, sure = np.full((2, len(probes)), np.nan)
        for (name,), group in rows.with_row_index().partition_by("claim", as_dict=True).items():
            if name not in self._position:
                raise unknown("person (name the claim with --claim)", str(name), self.people[:50])
            which, claims = group["index"].to_numpy(), np.array([self._position[name]])
            score[which], sure[which] = (s[:, 0] for s in self._score(probes.take(which), claims))
        limit = self.thresholds.verify
        decision = np.where(np.isnan(sure), TOO_LITTLE, np.where(sure >= limit, "accept", "reject"))
        return rows.with_columns(
            decision=decision, score=pl.Series(score).fill_nan(None), threshold=limit
        )

    def identify(self, data: Any, **reading: Any) -> pl.DataFrame:
        """A row per decision: identified (as `person`), nobody enrolled, too little evidence."""
        corpus = recordings(data, **reading)
        probes, rows = self._probes(corpus, corpus.samples.select("user", "session"))
        limit, answers = self.thresholds.identify, []
        size = max(loop.SCORES_PER_BLOCK // len(self.people), 1)
        for block in np.array_split(np.arange(len(probes)), -(-len(probes) // size)):
            for scores, sure in zip(
                *self._score(probes.take(block), np.arange(len(self.people))), strict=True
            ):
                best = np.flatnonzero(sure == np.fmax.reduce(sure))
                if len(best) and sure[best[0]] < limit:
                    answers.append(("nobody enrolled", None, scores[best[0]]))
                elif len(best) == 1:
                    answers.append(("identified", self.people[best[0]], scores[best[0]]))
                else:
                    answers.append((TOO_LITTLE, None, None))
        schema = {"decision": pl.String, "person": pl.String, "score": pl.Float64}
        return rows.hstack(pl.DataFrame(answers, schema, orient="row")).with_columns(
            threshold=limit
        )

    def _probes(self, corpus: Corpus, labels: pl.DataFrame) -> tuple[Samples, pl.DataFrame]:
        """Runs of `probe` samples of one session, and a row that describes each."""
        keys = [column for column in ("user", "session", "claim") if column in labels]
        place = pl.int_range(pl.len()).over(keys)
        numbered = labels.with_row_index().with_columns(
            run=place // self.settings.probe, sample=place + 1
        )
        runs = numbered.group_by(*keys, "run", maintain_order=True).agg("index", pl.first("sample"))
        members = Rows.of(np.array(run) for run in runs["index"].to_list())
        tables = {**self._shared, **corpus.recordings.tables}
        described = runs.select("user", "session", "sample", *keys[2:])
        return Samples(Recordings(tables, labels.height), members), described

    def _score(self, probes: Samples, claims: Ints) -> tuple[Floats, Floats]:
        """The scores, and the lower of them and those without a probe's scraps of other kinds."""
        whole = probes.recordings
        scores, enough, tables = self._ask(probes, claims), np.zeros(len(probes), bool), {}
        for name, usual in self._usual.items():
            counts = _counts(whole, name)
            total = np.add.reduceat(counts[probes.members.values], probes.members.offsets[:-1])
            plenty: Bools = total >= ENOUGH * usual * self.settings.probe
            enough |= plenty
            if len(scraps := probes.members.take(np.flatnonzero(~plenty & (total > 0))).values):
                tables[name] = whole.tables[name].filter(~pl.col("sample").is_in(scraps))
        sure = scores
        if tables and enough.any():
            kept = {name: t for name, t in {**whole.tables, **tables}.items() if t.height}
            sure = np.minimum(
                scores, self._ask(Samples(Recordings(kept, whole.size), probes.members), claims)
            )
        return scores, np.where(enough[:, None], sure, np.nan)

    def _ask(self, probes: Samples, claims: Ints) -> Floats:
        try:
            with one_thread():
                return np.asarray(self._model.score(probes, claims), float)
        except NotApplicable:  # the recording has nothing of the kind that the system reads
            return np.full((len(probes), len(claims)), np.nan)


def verify(
    profiles: str | Path, data: Any, claim: str | None = None, *, system: Any = None, **reading: Any
) -> pl.DataFrame:
    """Opens the profiles and calls Profiles.verify."""
    return Profiles(profiles, system).verify(data, claim, **reading)


def identify(
    profiles: str | Path, data: Any, *, system: Any = None, **reading: Any
) -> pl.DataFrame:
    """Opens the profiles and calls Profiles.identify."""
    return Profiles(profiles, system).identify(data, **reading)


def _counts(recordings: Recordings, table: str) -> Ints:
    if table not in recordings.tables:
        return np.zeros(recordings.size, int)
    return np.bincount(recordings.tables[table]["sample"].to_numpy(), minlength=recordings.size)
