"""Cross-validation over a corpus's listed trials, whose grades an algorithm may learn from."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
import polars as pl
from msgspec import Meta

from samehand.core.arrays import Bools, Ints, Rng
from samehand.core.corpus import Corpus
from samehand.core.held_out import HELD_OUT_SHARE
from samehand.core.trials import Fold, Trials
from samehand.errors import NotApplicable
from samehand.modalities.web import wording
from samehand.plugins.interfaces import Protocol
from samehand.protocols import splits
from samehand.protocols.copies import first_alike


class _Graded(Protocol):
    def caveats(self, corpus: Corpus) -> list[str]:
        return splits.copies_left_out(corpus) + splits.claims_left_out(corpus)


@dataclass(frozen=True)
class Stratified(_Graded):
    """Stratified k-fold over rated trials. A query rated for several profiles stays in one fold."""

    k: Annotated[int, Meta(ge=2, le=10_000)] = 10

    @property
    def seeded_as(self) -> str:
        """Fixed text, since users' baselines rest on the folds that it draws."""
        return f"Stratified(k={self.k})"

    def folds(self, corpus: Corpus, rng: Rng) -> list[Fold]:
        rated = _rated(corpus)
        query = _queries(corpus, rated)
        if query.max() < 1:
            raise NotApplicable("needs two different rated queries")
        grades = corpus.grades(rated.last_samples, rated.claims)
        grade = np.bincount(query, grades) / np.bincount(query)
        # Dealing the queries round in order of grade gives every fold its share of each.
        place = np.argsort(np.lexsort((rng.random(len(grade)), grade)))[query]
        return _folds(corpus, rated, query, place % self.k)


@dataclass(frozen=True)
class LeaveProfileOut(_Graded):
    """Tests each profile in turn, with no rating of it, or of the same queries, to learn from."""

    def folds(self, corpus: Corpus, rng: Rng) -> list[Fold]:
        rated = _rated(corpus)
        profile = np.unique(rated.claims, return_inverse=True)[1]
        if profile.max() < 1:
            raise NotApplicable("needs rated trials of two profiles")
        return _folds(corpus, rated, _queries(corpus, rated), profile)


def _rated(corpus: Corpus) -> Trials:
    enrolled = corpus.users[splits.originals(corpus, corpus.by_person.values)]
    if not len(rated := splits.listed(corpus, enrolled)):
        raise NotApplicable("needs rated trials")
    return rated


def _queries(corpus: Corpus, rated: Trials) -> Ints:
    """Numbers the trials' probes from 0, alike where they are copies or ask in the same words."""
    number = first_alike(corpus, rated.last_samples)
    if (table := corpus.recordings.tables.get("queries")) is not None:
        first = table.select(pl.col("sample").min().over(wording("text"))).to_series()
        number[table["sample"].to_numpy()] = first.to_numpy()
    return np.unique(number[rated.last_samples], return_inverse=True)[1]


def _folds(corpus: Corpus, trials: Trials, query: Ints, part: Ints) -> list[Fold]:
    """Each part is tested in turn, and the next quarter of the others sets its thresholds."""
    parts = int(part.max()) + 1
    enrol = splits.originals(corpus, corpus.by_person.values)

    def fold(name: str, tested: Bools, known: Bools, dev: Fold | None = None) -> Fold:
        graded = trials.take(np.flatnonzero(known)) if known.any() else None
        test = trials.take(np.flatnonzero(tested))
        return Fold(name, enrol, test, dev, graded=graded, ranks=False)

    folds = []
    for number in range(parts):
        tested = part == number
        known = ~np.isin(query, query[tested])
        held = known & ((part - number) % parts <= np.ceil((parts - 1) * HELD_OUT_SHARE))
        if parts == 2:  # the one other part must serve both ends
            held &= query % round(1 / HELD_OUT_SHARE) == 0
        rest = known & ~np.isin(query, query[held])
        dev = fold(f"fold {number + 1} dev", held, rest) if held.any() else None
        folds.append(fold(f"fold {number + 1}", tested, known, dev))
    return folds
