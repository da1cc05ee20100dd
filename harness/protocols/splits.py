"""Parts that protocols are built from. Samples are rows of Corpus.samples."""

import numpy as np

from samehand.core.arrays import Bools, Ints, Rng, Rows, evenly, named_rng, seed_of
from samehand.core.corpus import NOBODY, Corpus
from samehand.core.held_out import hold_out
from samehand.core.naming import NAMES_SHOWN, some_people
from samehand.core.trials import Fold, Peers, Trials
from samehand.errors import NotApplicable, at_most
from samehand.protocols.copies import copies_of
from samehand.protocols.matching import matched, strata_of
from samehand.protocols.strata import LEFT_OUT, find_strata

MAX_IMPOSTOR_TRIALS = 10_000_000
MIN_IMPOSTOR_PROBES = 500
KNOWN_IMPOSTORS = "The impostors are the other enrolled people, whom a system may train against."


def originals(corpus: Corpus, samples: Ints) -> Ints:
    return samples[~copies_of(corpus).any[samples]]


def listed(corpus: Corpus, people: Ints) -> Trials:
    """The corpus's own trials against these people, without those whose probe is a copy."""
    trials = corpus.listed
    kept = np.isin(trials.claims, people) & ~copies_of(corpus).any[trials.last_samples]
    return trials.take(np.flatnonzero(kept))


def copies_left_out(corpus: Corpus) -> list[str]:
    """The caveats of a protocol that keeps to the originals."""
    copies, found = copies_of(corpus), []

    def makers(marked: Bools) -> str:
        return naming(corpus, np.setdiff1d(corpus.users[marked], NOBODY))

    if count := copies.repeated.sum():
        found.append(f"Left out, as copies of the same person's earlier samples: {count:,}.")
    if copies.second_account.any():
        who = makers(copies.second_account)
        found.append(f"Left out, as second accounts that mostly copy another's samples: {who}.")
    if count := copies.disputed.sum():
        who = makers(copies.disputed)
        found.append(f"Left out, as samples filed under more than one person: {count:,}, of {who}.")
    return found


def claims_left_out(corpus: Corpus) -> list[str]:
    enrolled = corpus.users[originals(corpus, corpus.by_person.values)]
    lost = int(np.isin(corpus.listed.claims, enrolled, invert=True).sum())
    return [f"Left out: {lost:,} trials that claim someone with nothing to enrol."] * bool(lost)


def unmatched(corpus: Corpus) -> Ints:
    """The people whose kinds of data too few others have."""
    people = np.flatnonzero(corpus.by_person.sizes >= 2)
    return people.compress(strata_of(corpus, people) == LEFT_OUT)


def kinds_matched(corpus: Corpus) -> list[str]:
    """The caveats of a protocol whose folds are matched."""
    if (strata := find_strata(corpus)) is None:
        return []
    found = []
    if len(strata.kept) > 1 or not strata.kept.all():
        kinds = ", ".join(map(str, strata.kinds[:NAMES_SHOWN]))
        kinds += " and more" if len(strata.kinds) > NAMES_SHOWN else ""
        how = "All are judged on the kinds of data that they share."
        if len(strata.kept) > 1:
            how = (
                f"Trials stay within {len(strata.kept):,} groups, each judged on the kinds of "
                "data that it shares, and there are no ranks."
            )
        found.append(f"Some people lack {kinds}, which alone would tell them apart. {how}")
    if len(few := unmatched(corpus)):
        found.append(
            f"Left out, as too few others have their kinds of data: {naming(corpus, few)}."
        )
    return found


def accounted_for(corpus: Corpus) -> Ints:
    """The people that the caveats on copies and on kinds of data say are left out."""
    return np.union1d(corpus.users[copies_of(corpus).second_account], unmatched(corpus))


def comparable(corpus: Corpus) -> Ints:
    """The samples of everyone who has at least two, without copies, sorted by person and time."""
    samples = originals(corpus, corpus.by_person.values)
    people = np.flatnonzero(np.bincount(corpus.users[samples]) >= 2)
    if len(people) < 2:
        raise NotApplicable(
            "a comparison needs two people with two different samples each; "
            f"{len(people)} of the {len(corpus.people)} here have that many"
        )
    if len(people := np.setdiff1d(people, unmatched(corpus))) < 2:
        raise NotApplicable("a comparison needs two people who have a kind of data in common")
    return of_people(corpus, samples, people)


def earlier_and_later(corpus: Corpus, samples: Ints, share: float) -> tuple[Ints, Ints]:
    """Splits samples that are sorted by person and time, between sessions where there are two."""
    split = hold_out(corpus.users[samples], corpus.sessions[samples], share=share)
    return samples[split.enrol], samples[split.genuine]


def positions(corpus: Corpus, samples: Ints) -> tuple[Ints, Ints]:
    """How many of the same person's samples come before and after each of the sorted samples."""
    users, index = corpus.users[samples], np.arange(len(samples))
    return index - np.searchsorted(users, users), np.searchsorted(users, users, "right") - index - 1


def sittings(corpus: Corpus, samples: Ints) -> Ints:
    """A number for each sample's person and session, which ascends with both."""
    return corpus.users[samples].astype(np.int64) << 32 | corpus.sessions[samples]


def of_people(corpus: Corpus, samples: Ints, people: Ints) -> Ints:
    return samples[np.isin(corpus.users[samples], people)]


def runs(corpus: Corpus, samples: Ints, size: int, step: int | None = None) -> Rows:
    """Probes of `size` consecutive samples of one session, starting every `step` samples."""
    return _runs(samples, sittings(corpus, samples), size, step)


def runs_by(corpus: Corpus, samples: Ints, size: int, values: Ints) -> Rows:
    """As `runs`, where a probe's samples share one of the `values` too, which every sample has."""
    rows = _alike(size, sittings(corpus, samples), values[samples])
    return Rows(samples[rows.values], rows.offsets)


def frauds(corpus: Corpus, size: int) -> Trials:
    """Listed trials where all are impostors', with `size` samples of one session and claim each."""
    if corpus.lists_genuine:
        return Trials.of(np.empty(0, int))
    samples, claims = corpus.listed.last_samples, corpus.listed.claims
    rows = _alike(size, claims, corpus.users[samples], corpus.sessions[samples])
    return Trials.of(Rows(samples[rows.values], rows.offsets), claims[rows.values[::size]])


def _alike(size: int, *keys: Ints) -> Rows:
    """Runs of positions that agree in all the keys."""
    group = np.unique(np.stack(keys, axis=1), axis=0, return_inverse=True)[1].ravel()
    order = np.argsort(group, kind="stable")
    return _runs(order, group[order], size)


def _runs(samples: Ints, session: Ints, size: int, step: int | None = None) -> Rows:
    index = np.arange(len(samples))
    first, end = np.searchsorted(session, session), np.searchsorted(session, session, "right")
    starts = index[((index - first) % (step or size) == 0) & (index + size <= end)]
    at_most("probe × the number of probes", size * len(starts))
    members = samples[(starts[:, None] + np.arange(size)).ravel()]
    return Rows(members, np.arange(len(starts) + 1) * size)


def openings(corpus: Corpus, samples: Ints, people: Ints, size: int) -> Rows:
    """One probe for each of the people, of up to `size` of their first samples among these."""
    first = samples[positions(corpus, samples)[0] < size]
    return Rows.by(first, np.searchsorted(people, corpus.users[first]), len(people))


def verification(corpus: Corpus, probes: Rows, enrolled: Ints, impostors: Ints) -> Trials:
    """The enrolled people's probes against their own profiles, the impostors' against all."""
    trials = Trials.of(probes)
    owners = corpus.users[trials.last_samples]
    own, others = np.isin(owners, enrolled), np.flatnonzero(np.isin(owners, impostors))
    genuine = Trials.of(probes.take(np.flatnonzero(own)), owners[own])
    return genuine + trials.take(_at_most(others, len(enrolled)))


def halves(
    corpus: Corpus, samples: Ints, rng: Rng, peers: Peers | None = None
) -> list[tuple[Ints, Ints]]:
    """The people dealt into two halves, which in turn are the enrolled and the strangers.

    The deal follows from the run's seed alone, so that a protocol's settings are compared on the
    same halves. Seed 0 deals alternately. Each stratum is shared between the halves.
    """
    people = np.unique(corpus.users[samples])
    if seed := seed_of(rng):
        people = named_rng(seed, "halves").permutation(people)
    strata = peers.of_person[people] if peers else strata_of(corpus, people)
    people = people[np.argsort(strata, kind="stable")]
    first, second = np.sort(people[0::2]), np.sort(people[1::2])
    return [(first, second), (second, first)]


def two_halves(
    corpus: Corpus,
    enrol: Ints,
    probes: Rows,
    rng: Rng,
    pooled: int = 1,
    claimed: Trials | None = None,
    peers: Peers | None = None,
) -> list[Fold]:
    """A fold for each half, whose dev trials come from the enrolment and pool so many samples.

    Each of the `claimed` trials is added to the half in which its claim is enrolled.
    """
    folds = []
    for index, (enrolled, strangers) in enumerate(halves(corpus, enrol, rng, peers)):
        dev = dev_fold(corpus, enrol, strangers, pooled)
        trials = verification(corpus, probes, enrolled, strangers)
        if claimed:
            trials += claimed.take(np.flatnonzero(np.isin(claimed.claims, enrolled)))
        own = of_people(corpus, enrol, enrolled)
        fold = Fold(f"half {index + 1}", own, trials, dev, ranks=False)
        folds.append(matched(corpus, fold, peers))
    return folds


def dev_fold(
    corpus: Corpus, samples: Ints, strangers: Ints | None = None, pooled: int = 1
) -> Fold | None:
    """Held-out trials inside an enrolment: its latest samples against profiles from the rest.

    The impostors are the strangers, or else the other enrolled people. None without a probe.
    """
    split = hold_out(corpus.users[samples], corpus.sessions[samples], strangers)
    held_out = np.union1d(split.genuine, split.impostor)
    if strangers is not None and len(held_out):  # a stranger's only sample is in no profile
        alone = np.add(*positions(corpus, samples)) == 0
        held_out = np.union1d(
            held_out, np.flatnonzero(alone & np.isin(corpus.users[samples], strangers))
        )
    enrol, later = samples[split.enrol], samples[held_out]
    enrolled, probes = np.unique(corpus.users[enrol]), runs(corpus, later, pooled, step=1)
    if strangers is None:
        trials = Trials.of(probes.take(_at_most(np.arange(len(probes)), len(enrolled))))
    else:
        trials = verification(corpus, probes, enrolled, strangers)
    return Fold("dev", enrol, trials, ranks=False) if len(trials) else None


def naming(corpus: Corpus, people: Ints) -> str:
    """'3 people (a, b, c)', for a caveat."""
    return some_people(corpus.people.gather(people))


def _at_most(probes: Ints, profiles: int) -> Ints:
    """An even selection, since more impostor trials than this no longer change a rate."""
    limit = max(MAX_IMPOSTOR_TRIALS // max(profiles, 1), MIN_IMPOSTOR_PROBES)
    return probes[evenly(len(probes), limit)]
