"""`sequence-llr`: what sets a person's n-grams of steps apart, and what they have never done."""

from dataclasses import dataclass
from typing import Any, Literal, get_args

import numpy as np
from scipy import sparse

from samehand.algorithms.evidence.calibration import Calibrated, Prior, calibrated
from samehand.algorithms.sequences.ngrams import Contents, NGrams
from samehand.algorithms.sequences.tf_idf import idf_of, linear_ridge
from samehand.core.arrays import Bools, Floats, Ints, Rng, offsets_of
from samehand.errors import InputError
from samehand.plugins.interfaces import Algorithm
from samehand.plugins.samples import Enrolment, Samples

Feature = Literal["unigrams", "bigrams", "trigrams", "novelty"]
LENGTHS = {"unigrams": 1, "bigrams": 2, "trigrams": 3}

# Chosen on the first 5,000 commands of each of SEA's users.
RIDGE = 1.0
NOVELTY_STEPS = 100  # novelty is a rate per so many steps
# Of the two scores: about what held-out trials of two people give. It counts for little,
# since the scores shift with the size of a profile.
PRIOR = Prior((5.0, 1.3), neutral=(0.5, -1.4), trials=0.5)

# Set by hand. People are fitted in groups, since the regression is cubic in its samples.
GROUP_PEOPLE, GROUP_SAMPLES = 64, 4000
STEPS_PER_BLOCK = 100_000  # of probes, which bounds the rows of weights that are copied


@dataclass(frozen=True)
class SequenceLlr(Algorithm):
    """Likelihood ratios from the runs of pages or commands that set a person apart.

    One-vs-rest ridge regression (Saunders, Gammerman and Vovk 1998) on binary TF-IDF vectors of
    n-grams, and the rate of steps that the person has never made, fused by logistic regression.

    without: features to leave out.
    """

    without: tuple[Feature, ...] = ()

    def __post_init__(self) -> None:
        if set(self.without) >= set(get_args(Feature)):
            raise InputError("sequence-llr cannot go without all of its features.")

    def fit(self, enrolment: Enrolment, rng: Rng) -> Calibrated:
        enrolment.samples.recordings.table("visits")  # raises if there are none
        return calibrated(enrolment, self._scorer, PRIOR)

    def _scorer(self, enrolment: Enrolment) -> "SequenceScores":
        lengths = tuple(length for name, length in LENGTHS.items() if name not in self.without)
        count = -(-enrolment.profiles // GROUP_PEOPLE)
        members = (np.arange(first, enrolment.profiles, count) for first in range(count))
        groups = [Group.fit(enrolment.only(own).filled(GROUP_PEOPLE), lengths) for own in members]
        return SequenceScores(groups, np.array([bool(lengths), "novelty" not in self.without]))


@dataclass(frozen=True, eq=False)
class SequenceScores:
    """Profile p is person p // len(groups) of group p % len(groups)."""

    groups: "list[Group]"
    used: Bools  # of the two scores

    def updated(self, enrolment: Enrolment, changed: Ints) -> "SequenceScores":
        """Only the groups that they are in, or join, are fitted again."""
        groups = list(self.groups)
        for number in np.unique(changed % len(groups)):
            members = enrolment.only(np.arange(number, enrolment.profiles, len(groups)))
            groups[number] = Group.fit(members.filled(GROUP_PEOPLE), groups[number].lengths)
        return SequenceScores(groups, self.used)

    def score(self, probes: Samples, claims: Ints) -> Floats:
        """Probes by claims by two scores: the regression's, and minus the log of the novelty."""
        steps, scores = probes.rows(NGrams(1)).sizes, np.empty((len(probes), len(claims), 2))
        person, group = np.divmod(claims, len(self.groups))
        for rows in np.array_split(np.arange(len(probes)), 1 + steps.sum() // STEPS_PER_BLOCK):
            contents, counted = Contents.of(probes.take(rows)), steps[rows].clip(1)
            for number in np.unique(group):
                asked = np.flatnonzero(group == number)
                found = self.groups[number].score(contents, counted, person[asked])
                scores[rows[:, None], asked] = found
        scores[steps == 0] = scores[..., ~self.used] = np.nan
        return scores


@dataclass(frozen=True, eq=False)
class Group:
    """The models of a few people, over the n-grams that any of them made."""

    lengths: tuple[int, ...]  # of the n-grams that the regression reads
    vocabulary: list[Any]  # for each length, sorted hashes
    idf: list[Floats]  # likewise, among samples; the last is for unknown n-grams
    weights: Floats  # n-grams by people
    novelty: Floats  # steps by people: 0 if they made it, else its IDF among people

    @classmethod
    def fit(cls, people: Enrolment, lengths: tuple[int, ...]) -> "Group":
        later = np.searchsorted(people.users, people.users, "right") - np.arange(len(people.users))
        people = people.take(later <= GROUP_SAMPLES // people.profiles)
        contents, targets = Contents.of(people.samples), np.eye(people.profiles)[people.users]
        vocabulary = [each.hashes for each in contents]
        counts = [np.bincount(each.ngram, minlength=len(each.hashes) + 1) for each in contents]
        idf = [idf_of(count, len(targets)) for count in counts]
        weights = linear_ridge(_tf_idf(contents, vocabulary, idf, lengths), targets, RIDGE)
        made = contents[0].table(vocabulary[0], idf[0]).T @ targets > 0
        novelty = ~made * np.log((people.profiles + 1) / (made.sum(axis=1, keepdims=True) + 1))
        novelty[:, ~made.any(axis=0)] = weights[:, ~made.any(axis=0)] = np.nan
        return cls(lengths, vocabulary, idf, weights.astype(np.float32), novelty.astype(np.float32))

    def score(self, contents: list[Contents], steps: Ints, people: Ints) -> Floats:
        """As the product of _tf_idf with the weights, but it reads only the rows that it needs."""
        places = [each.places(known) for each, known in zip(contents, self.vocabulary, strict=True)]
        starts = offsets_of([len(idf) for idf in self.idf])
        regression = np.zeros((len(steps), len(people)))
        for at in (length - 1 for length in self.lengths):
            idf, marks = self.idf[at][places[at], None], contents[at].marks
            norms = np.sqrt(len(self.lengths) * (marks @ idf**2))
            sums = marks @ (idf * self.weights[starts[at] + places[at]].take(people, axis=1))
            regression += sums / np.where(norms > 0, norms, 1)
        novelty = contents[0].marks @ self.novelty[places[0]].take(people, axis=1).astype(float)
        novelty = NOVELTY_STEPS * novelty / steps[:, None]
        return np.dstack([regression, -np.log1p(novelty)])


def _tf_idf(
    contents: list[Contents], vocabulary: list[Any], idf: list[Floats], lengths: tuple[int, ...]
) -> Any:
    """Sparse unit vectors, in which each of the lengths weighs the same and others nothing."""
    parts = []
    for length, (each, known, weights) in enumerate(zip(contents, vocabulary, idf, strict=True), 1):
        table = each.table(known, weights)
        norms = np.sqrt(len(lengths) * np.bincount(each.item, table.data**2)[each.item])
        table.data = table.data / norms if length in lengths else np.zeros_like(norms)
        parts.append(table)
    return sparse.hstack(parts, format="csr")
