"""The protocols that run when none is named. They avoid optimistic bias."""

from dataclasses import asdict, dataclass, replace
from typing import Annotated

import numpy as np
from msgspec import Meta

from samehand.core.arrays import Ints, Rng, Rows, named_rng, seed_of
from samehand.core.corpus import Corpus
from samehand.core.ranges import Count, Whole
from samehand.core.trials import Fold, Trials
from samehand.errors import InputError, NotApplicable
from samehand.plugins import registry
from samehand.plugins.interfaces import Protocol
from samehand.protocols import conditions, splits
from samehand.protocols.conditions import Condition, Turn
from samehand.protocols.matching import balanced, matched
from samehand.protocols.strata import find_strata

TEST_SHARE = 0.5


@dataclass(frozen=True)
class _Evidence(Protocol):
    enrol: Count | None = None  # each person's latest so many enrolment samples
    probe: Count = 1  # consecutive samples per decision

    def _limited(self, corpus: Corpus, samples: Ints) -> Ints:
        _, after = splits.positions(corpus, samples)
        return samples if self.enrol is None else samples[after < self.enrol]


@dataclass(frozen=True)
class Sessions(_Evidence):
    """Earlier sessions enrol, later ones test; impostors are strangers to the profile.

    across: a metadata column, of which one value enrols and the others are tested.
    on: that value; by default each in turn.
    within: a metadata column whose value impostors share with the claimed person.
    background: how many people are only learnt from.
    tested: how many are tested, who are then the same for any `background`. By default the rest.
    """

    across: str | None = None
    on: str | None = None
    within: str | None = None
    background: Whole = 0
    tested: Annotated[int, Meta(ge=2, le=1_000_000)] | None = None

    def __post_init__(self) -> None:
        if self.on is not None and not self.across:
            raise InputError("`on` is a value of the column `across`, as in across=device:on=phone")
        if self.across and self.across == self.within:
            raise InputError(
                f"across={self.across} already gives impostors the same values as genuine probes. "
                "`within` is for another column."
            )

    @property
    def same_trials_across(self) -> tuple[str, ...]:  # type: ignore[override]
        return ("background",) if self.tested else ()

    def folds(self, corpus: Corpus, rng: Rng) -> list[Fold]:
        samples, background = self._dealt(corpus, rng)
        crossed, shared = self._conditions(corpus)
        turns = self._turns(corpus, samples, crossed, shared)
        folds = [fold for turn in turns for fold in self._folds(corpus, turn, crossed, rng)]
        if not folds:
            raise NotApplicable(f"no test session has {self.probe} samples to pool")
        if crossed:
            rated = balanced(corpus, [fold for fold in folds if fold.rates], crossed.of_sample)
            if not any(fold.test for fold in rated):
                raise NotApplicable(f"no impostor has the {crossed.name} of a genuine probe")
            folds = [fold for fold in folds if not fold.rates] + [f for f in rated if f.test]
        return [_learning_from(background, fold) for fold in folds] if self.background else folds

    def _dealt(self, corpus: Corpus, rng: Rng) -> tuple[Ints, Ints]:
        """The samples of the tested people and of the background, from two ends of one deal."""
        samples = splits.comparable(corpus)
        if not (self.background or self.tested):
            return samples, samples[:0]
        people = named_rng(seed_of(rng), "background").permutation(np.unique(corpus.users[samples]))
        if len(people) < self.background + (self.tested or 2):
            raise NotApplicable(
                f"needs {self.background:,} background people and {self.tested or 2:,} to test; "
                f"{len(people):,} have two samples"
            )
        first, rest = np.split(people, [self.background])
        last = rest[-self.tested :] if self.tested else rest
        return splits.of_people(corpus, samples, last), splits.of_people(corpus, samples, first)

    def _conditions(self, corpus: Corpus) -> list[Condition | None]:
        return [Condition.named(n, corpus) if n else None for n in (self.across, self.within)]

    def _turns(
        self, corpus: Corpus, samples: Ints, crossed: Condition | None, shared: Condition | None
    ) -> list[Turn]:
        if crossed:
            turns = conditions.across(corpus, samples, crossed, self.on)
        else:
            turns = [Turn(*splits.earlier_and_later(corpus, samples, TEST_SHARE))]
        if shared:
            turns = [conditions.within(corpus, turn, shared) for turn in turns]
            if not any(len(turn.enrol) for turn in turns):
                raise NotApplicable(
                    f"within needs two people who both enrol and are tested with one {shared.name}"
                )
        return conditions.large_enough(corpus, turns)

    def _folds(self, corpus: Corpus, turn: Turn, crossed: Condition | None, rng: Rng) -> list[Fold]:
        enrol, frauds = self._limited(corpus, turn.enrol), splits.frauds(corpus, self.probe)
        probes, name = self._probes(corpus, turn, crossed), ""
        if crossed:
            frauds = frauds.take(np.flatnonzero(crossed.of_sample[frauds.last_samples] != turn.on))
            name = f"{crossed.values[turn.on or 0]} "
        if not len(probes):
            return []
        folds = splits.two_halves(corpus, enrol, probes, rng, self.probe, frauds, turn.peers)
        # With several strata, a probe's own would narrow its candidates.
        if not (turn.peers or ((strata := find_strata(corpus)) and len(strata.kept) > 1)):
            ranked = Trials.of(probes)
            folds.insert(0, Fold("gallery", enrol, ranked, rates=False, matched=folds[0].matched))
        return [replace(fold, name=name + fold.name) for fold in folds]

    def caveats(self, corpus: Corpus) -> list[str]:
        samples, found = splits.comparable(corpus), splits.copies_left_out(corpus)
        sessions, (crossed, shared) = _session_counts(corpus), self._conditions(corpus)
        turns = self._turns(corpus, samples, crossed, shared)
        found += splits.kinds_matched(corpus)
        if len(few := np.setdiff1d(np.flatnonzero(sessions == 0), splits.accounted_for(corpus))):
            found.append(f"Left out, with fewer than two samples: {splits.naming(corpus, few)}.")
        if (self.tested or np.count_nonzero(sessions) - self.background) < 4:
            found.append(
                "With under four people, one is enrolled alone, with no rival to learn from."
            )
        if not crossed and len(once := np.flatnonzero(sessions == 1)):
            who = "everyone" if sessions.max() == 1 else splits.naming(corpus, once)
            found.append(
                f"One session for {who}: its earlier samples enrol and its later ones test, "
                "so results are optimistically biased."
            )
        if crossed or shared:
            found += conditions.caveats(corpus, turns, crossed, shared)
        if self.background and not self.tested:
            found.append(
                "The seed deals the background, and the rest are tested. So another `background` "
                "tests other people, unless `tested` sets their number."
            )
        if self.probe > 1:
            later = np.concatenate([turn.test for turn in turns])
            probes = [self._probes(corpus, turn, crossed).values for turn in turns]
            tested = corpus.users[np.concatenate(probes)]
            if len(untested := np.setdiff1d(corpus.users[later], tested)):
                who = splits.naming(corpus, untested)
                found.append(f"Not tested, with no session of {self.probe} samples: {who}.")
        return found

    def _probes(self, corpus: Corpus, turn: Turn, crossed: Condition | None) -> Rows:
        if crossed:
            return splits.runs_by(corpus, turn.test, self.probe, crossed.of_sample)
        return splits.runs(corpus, turn.test, self.probe)


@dataclass(frozen=True)
class WithinSession(Sessions):
    """The name that `sessions` goes by when nobody has a second session."""

    def resolve(self, corpus: Corpus) -> Protocol:
        return self if _session_counts(corpus).max() <= 1 else Sessions(**asdict(self))


@dataclass(frozen=True)
class Listed(_Evidence):
    """The corpus's own trials, each against its claim; all other samples enrol."""

    def folds(self, corpus: Corpus, rng: Rng) -> list[Fold]:
        if self.probe != 1:
            raise NotApplicable("listed trials are single samples, so `probe` must be 1")
        enrol = self._limited(corpus, splits.originals(corpus, corpus.by_person.values))
        tried = splits.listed(corpus, corpus.users[enrol])
        if not len(tried):
            raise NotApplicable("the data lists no trials against people with samples to enrol")
        fold = Fold("listed", enrol, tried, ranks=False)
        fold = matched(corpus, replace(fold, dev=splits.dev_fold(corpus, enrol)))
        if not len(fold.test):
            raise NotApplicable("no listed impostor has the same kinds of data as their claim")
        return [fold]

    def caveats(self, corpus: Corpus) -> list[str]:
        found = splits.copies_left_out(corpus) + splits.kinds_matched(corpus)
        found += splits.claims_left_out(corpus)
        listed = corpus.listed
        if (corpus.users[listed.last_samples] != listed.claims).any():
            found.append("The listed impostors may be people that the profile was trained against.")
        return found


@dataclass(frozen=True)
class Default(Sessions):
    """`graded` for rated trials, `listed` if some listed trials are genuine, else `sessions`."""

    def resolve(self, corpus: Corpus) -> Protocol:
        if corpus.levels == 2 and not (len(corpus.listed) and corpus.lists_genuine):
            return WithinSession(**asdict(self)).resolve(corpus)
        if self != type(self)(self.enrol, self.probe):
            raise NotApplicable(
                "the data lists its own trials. across, within, background and tested are for "
                "the protocol `sessions`; --background suits any"
            )
        listed = Listed(self.enrol, self.probe)
        return registry.create(Protocol, "graded") if corpus.levels > 2 else listed

    def folds(self, corpus: Corpus, rng: Rng) -> list[Fold]:
        return self.resolve(corpus).folds(corpus, rng)


def _learning_from(background: Ints, fold: Fold) -> Fold:
    dev = fold.dev and _learning_from(background, fold.dev)
    return replace(fold, background=background, dev=dev)


def _session_counts(corpus: Corpus) -> Ints:
    samples = splits.comparable(corpus)
    starts = np.diff(splits.sittings(corpus, samples), prepend=-1) != 0
    return np.bincount(corpus.users[samples[starts]], minlength=len(corpus.people))
