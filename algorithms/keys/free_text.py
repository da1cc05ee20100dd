"""Verifies typists of any text by how well a profile predicts each keystroke."""

import logging
import math
from dataclasses import dataclass, replace

import numpy as np

from samehand.algorithms.evidence.calibration import Calibrated, Prior, calibrate
from samehand.algorithms.evidence.cohort import Normalised, TNorm
from samehand.algorithms.evidence.held_out import HeldOut
from samehand.algorithms.keys.keystrokes import (
    PASSAGE,
    Keystrokes,
    Strokes,
    augmented,
    check_left_out,
    latest,
)
from samehand.algorithms.keys.mismatch import keep_to_themselves, with_usable_background
from samehand.algorithms.keys.predictor import Predictor
from samehand.algorithms.keys.training import LARGE_FROM, adapted, trained, widened
from samehand.algorithms.keys.typists import Typists
from samehand.core.arrays import Rng, Rows, evenly
from samehand.core.corpus import NOBODY
from samehand.core.ranges import Count
from samehand.errors import NotApplicable
from samehand.plugins import population
from samehand.plugins.interfaces import Algorithm
from samehand.plugins.samples import Enrolment

# Chosen on Aalto's first 1,000 people, and on BB-MAS's and KMT's development samples.
# The cohort has the enrolled and augmented copies of them, so many for each within a range.
# A background person replaces two, while it stays in that range.
COHORT, COHORT_PER_PERSON = (100, 200), 20
FEWEST_ALIKE = 40  # of the enrolled and their copies, in case a background is unlike them
MOST_OTHERS = 400  # of a background, as many join it as are enrolled, or as fill it
NEAREST_SHARE = 0.15  # of the larger part, or of the smallest cohort
PRIOR = Prior((1.3,))
# Held-out trials do not show how far people's typing moves with their task, so strong evidence
# against a claim is discounted. Chosen on the development samples of four corpora.
KNEE = 2.0

# Fine-tuning on less is learnt by heart. Chosen on BB-MAS's, KMT's and Aalto's development samples.
PEOPLE_TO_ADAPT, KEYS_TO_ADAPT = 12, 800  # the latter for most of them
KEYS_PER_STEP = 300  # of shorter enrolments, which makes a few epochs

# Set by hand, to bound the cost.
HELD_OUT_KEYS, FEWEST_HELD_OUT_PROBES = 20_000, 100

log = logging.getLogger("samehand")


@dataclass(frozen=True)
class FreeText(Algorithm):
    """Any text: how much better the claimed profile predicts each keystroke than a cohort does.

    A mixture density network (Bishop 1994) conditioned on an embedding of the profile, trained in
    episodes as a conditional neural process is (Garnelo et al. 2018), with adaptive T-norm.

    steps: the most training steps; small enrolments take fewer.
    without: contexts and timings to leave out.
    """

    steps: Count = 20_000
    without: tuple[str, ...] = ()

    @property
    def seed_noise(self) -> float:
        """Measured at the defaults: about 0.6 at most, on kmt and synthetic data."""
        return 1.0 if self == FreeText() else math.inf

    def __post_init__(self) -> None:
        check_left_out(self.without)

    def fit(self, enrolment: Enrolment, rng: Rng) -> Calibrated:
        lengths = enrolment.samples.rows(Keystrokes()).sizes
        if not lengths.any():
            raise NotApplicable("needs keystrokes among the enrolment samples")
        own = latest(enrolment)
        whole = latest(enrolment.whole) if enrolment.whole else own
        enrolment = with_usable_background(enrolment.for_table("keys"), whole, self.without)
        most = max(int(HELD_OUT_KEYS / lengths.mean()), FEWEST_HELD_OUT_PROBES)
        held_out, trials = _held_out(enrolment, most), []
        if universal := self._of_background(enrolment, len(whole.values), rng):
            predictor = widened(universal, own.values, self.without)
            if steps := self._adapting_steps(enrolment, whole, predictor):
                people = _training(replace(enrolment, background=None), held_out)
                predictor = adapted(predictor, people, steps, rng)
        else:
            predictor = trained(_training(enrolment, held_out), self.steps, rng, self.without)
        others = min(max(enrolment.profiles, COHORT[1] - enrolment.profiles), MOST_OTHERS)
        if held_out:
            # Each probe's maker leaves the cohort, which spares a training for each group of them.
            model = _enrolled(held_out.enrolment, predictor, others, rng)
            scores = model.score(held_out.probes, held_out.claims, held_out.makers)
            trials.append(held_out.scored(scores))
        model = _enrolled(enrolment, predictor, others, rng)
        return Calibrated(model, calibrate(trials, PRIOR), KNEE)

    def _adapting_steps(self, enrolment: Enrolment, typed: Rows, predictor: Predictor) -> int:
        """The most for fine-tuning, which helps long enrolments and those of another kind."""
        if len(typed) < PEOPLE_TO_ADAPT:
            return 0
        if np.median(typed.sizes) >= KEYS_TO_ADAPT:
            return self.steps
        is_unlike = keep_to_themselves(enrolment.whole or enrolment, predictor)
        return min(len(typed.values) // KEYS_PER_STEP, self.steps) if is_unlike else 0

    def _of_background(self, enrolment: Enrolment, typed: int, rng: Rng) -> Predictor | None:
        """The population model, which knows nothing of the enrolled, and so serves any of them.

        None unless the background is large, or has typed as much as they have.
        """
        if not (others := enrolment.background):
            return None
        seed, shared = int(rng.integers(2**63)), others.samples.recordings.fits
        people = shared.get(
            (FreeText, others.identity), lambda: _training(others, HeldOut.standing_in(enrolment))
        )
        if len(people.values) < min(typed, LARGE_FROM):
            return None

        def train() -> Predictor:
            if len(people.values) >= LARGE_FROM:
                log.info(f"Training free-text once on the background's {len(people):,} people.")
            return trained(people, self.steps, np.random.default_rng(seed), self.without, True)

        data = people.values, people.offsets
        return population.model(others, train, data, (self, seed), ("algorithms.keys",))


def _held_out(enrolment: Enrolment, most: int) -> HeldOut | None:
    """Of the enrolled where they can give any, as a background may be of another task or device."""
    if own := HeldOut.of(replace(enrolment, background=None), most):
        return replace(own, enrolment=replace(own.enrolment, background=enrolment.background))
    return HeldOut.of(enrolment, most)


def _training(enrolment: Enrolment, held_out: HeldOut | None) -> Rows:
    """The keystrokes of the enrolled and their background, but for held-out probes."""
    everyone = enrolment.filled()
    members = everyone.samples.members
    probes = held_out.probes.members.values if held_out else np.empty(0, int)
    people = latest(everyone.take(~np.isin(members.values[members.offsets[:-1]], probes)))
    return people if len(people.values) else latest(enrolment)


def _enrolled(enrolment: Enrolment, predictor: Predictor, most: int, rng: Rng) -> Normalised:
    """Profiles, and a cohort of background people and the enrolled, made up with augmented copies.

    Adaptive T-norm then takes whichever of them type as the probe does.
    """

    def numbered(people: Rows) -> list[Strokes]:
        return list(Rows(predictor.numbered(people.values), people.offsets))

    typed, others = latest(enrolment), []
    if background := enrolment.background:
        some = background.only(evenly(background.profiles, most))
        people = latest(some, int(np.median(typed.sizes)) + PASSAGE)
        others = [strokes for strokes in numbered(people) if len(strokes)]
    own, members = numbered(typed), np.flatnonzero(typed.sizes)
    size = int(np.clip(COHORT_PER_PERSON * len(members), *COHORT))
    alike = max(size - 2 * len(others), COHORT[0] - len(others), FEWEST_ALIKE)
    members = members[evenly(len(members), max(alike, COHORT[0]))]
    copied = np.resize(members, max(alike - len(members), 0) if len(members) else 0)
    nearest = round(NEAREST_SHARE * max(len(members) + len(copied), len(others), COHORT[0]))
    originals = np.concatenate([np.full(len(others), NOBODY), copied, members])
    if len(copied):
        copies = Rows.of([own[at] for at in copied])
        others += list(Rows(augmented(copies.values, copies.group, rng), copies.offsets))
    cohort = np.append(np.arange(-len(others), 0), members)
    return Normalised(Typists.of(predictor, own, others), TNorm(cohort, nearest, originals))
