"""Verifies typists of any text by how well a profile predicts each keystroke."""

from dataclasses import dataclass

import numpy as np

from samehand.algorithms.evidence.calibration import Calibration, Evidence
from samehand.algorithms.evidence.cohort import Normalised
from samehand.algorithms.evidence.people import evenly, joined
from samehand.algorithms.evidence.rehearsal import Rehearsal
from samehand.algorithms.keys.keystrokes import Keystrokes, common_contexts, disguised, numbered
from samehand.algorithms.keys.predictor import Notes, Predictor
from samehand.core.arrays import Floats, Ints, Rng, Rows
from samehand.core.samples import Enrolment, Samples
from samehand.errors import InputError, NotApplicable
from samehand.plugins.interfaces import Algorithm, Model

PROFILE_KEYS = 2000  # a profile keeps the latest
PEOPLE_PER_STEP, PREDICTED_PASSAGES, NOTED_PASSAGES = 4, 5, 16
EPOCHS, FEWEST_STEPS, RATE = 25, 100, 3e-3
VARIED_ENOUGH = 20  # with this many people, half of the training steps invent their typists
COHORT, NEAREST = 100, 10
KEYS_PER_BLOCK = 1024


@dataclass(frozen=True)
class FreeText(Algorithm):
    """Any text: how much better the claimed profile predicts each keystroke than its rivals do."""

    steps: int = 20_000  # the most training steps; small enrolments take fewer

    def __post_init__(self) -> None:
        if not 1 <= self.steps <= 1_000_000:
            raise InputError(f"steps must be between 1 and 1,000,000, not {self.steps}.")

    def fit(self, enrolment: Enrolment, rng: Rng) -> Model:
        background = enrolment.background
        plenty = background is not None and len(background.users) >= len(enrolment.users)
        teachers = background if background and plenty else joined(enrolment, background)
        rehearsal = Rehearsal.of(enrolment)
        if rehearsal:
            first = teachers.samples.members.values[teachers.samples.members.offsets[:-1]]
            teachers = teachers.take(~np.isin(first, rehearsal.probes.members.values))
        people = _by_person(teachers)
        if not len(people.values):
            raise NotApplicable("needs keystrokes among the enrolment samples")
        contexts = common_contexts(people.values)
        people = Rows(numbered(people.values, contexts), people.offsets)
        predictor = _trained(people, len(contexts) + 1, self.steps, rng)
        calibration = None
        if rehearsal:
            rehearsed = _enrolled(rehearsal.enrolment, predictor, contexts, rng)
            scores, genuine = rehearsal.trials(rehearsed)
            calibration = Calibration.fit(scores[..., None], genuine)
        return Evidence((_enrolled(enrolment, predictor, contexts, rng),), calibration)


def _by_person(enrolment: Enrolment, most: int = PROFILE_KEYS) -> Rows:
    """Each person's latest passages, with at most `most` keys."""
    rows = enrolment.samples.pooled(enrolment.users, enrolment.profiles).rows(Keystrokes())
    who, passage_start = rows.group, np.arange(len(rows.values)) - rows.values["place"]
    kept = rows.offsets[who + 1] - passage_start <= most
    return Rows.by(rows.values[kept], who[kept], len(rows))


def _trained(people: Rows, contexts: int, most_steps: int, rng: Rng) -> Predictor:
    """Each step takes notes on some passages of a few people and predicts others of theirs."""
    predictor = Predictor(people.values, contexts, rng)
    starts = np.flatnonzero(people.values["place"] == 0)
    passages = Rows(people.values, np.append(starts, len(people.values)))
    owned = [
        own
        for own in Rows.by(np.arange(len(starts)), people.group[starts], len(people))
        if len(own)
    ]
    per_step = PEOPLE_PER_STEP * np.clip(len(starts) / len(owned) / 3, 1, PREDICTED_PASSAGES)
    steps = min(max(int(EPOCHS * len(starts) / per_step), FEWEST_STEPS), most_steps)
    for step in range(1, steps + 1):
        noted, predicted = [], []
        for person in rng.integers(len(owned), size=PEOPLE_PER_STEP):
            own = rng.permutation(owned[person])
            count = np.clip(len(own) // 3, 1, PREDICTED_PASSAGES)
            spare = np.clip(len(own) - count, 1, NOTED_PASSAGES)
            noted.append(own[: rng.integers(spare // 4, spare) + 1])
            predicted.append(own[-count:])
        groups = Rows.of(noted + predicted)
        batch = passages.take(groups.values)
        strokes, group = batch.values, np.repeat(groups.group, batch.sizes)
        who, known = group % PEOPLE_PER_STEP, group < PEOPLE_PER_STEP
        if rng.random() * (VARIED_ENOUGH + len(owned)) < VARIED_ENOUGH:
            strokes = disguised(strokes, who, rng)
        notes, write_better = predictor.write(
            predictor.describe(strokes[known]), who[known], PEOPLE_PER_STEP
        )
        _, read_better = predictor.read(predictor.describe(strokes[~known]), who[~known], notes)
        rate = RATE * min(step / 20, 1 - step / (steps + 1))
        write_better(*read_better(rate), rate)
    return predictor


def _enrolled(enrolment: Enrolment, predictor: Predictor, contexts: Ints, rng: Rng) -> Model:
    """Profiles, and rivals for them: background people, or the enrolled, or invented people."""
    own, background = _by_person(enrolment), enrolment.background
    people, rivals = list(own), evenly(len(own), COHORT)
    if background:
        others = _by_person(background, int(own.sizes.max()) + 64)
        people += list(others.take(evenly(len(others), COHORT)))
        rivals = np.append(np.arange(len(own), len(people)), rivals)[:COHORT]
    people = [numbered(strokes, contexts) for strokes in people]
    rivals = rivals[[len(people[rival]) > 0 for rival in rivals]]
    models = np.resize(rivals, max(COHORT // 2 - len(rivals), 0))
    rivals = np.append(rivals, len(people) + np.arange(len(models)))
    people += [disguised(people[m], np.zeros(len(people[m]), int), rng) for m in models]
    rows = Rows.of(people)
    notes, _ = predictor.write(predictor.describe(rows.values), rows.group, len(rows))
    return Normalised(Profiles(predictor, contexts, notes), rivals, NEAREST)


@dataclass(frozen=True, eq=False)
class Profiles:
    predictor: Predictor
    contexts: Ints
    notes: Notes

    def score(self, probes: Samples, claims: Ints) -> Floats:
        """The mean log density of a probe's keystrokes."""
        if "keys" not in probes.recordings.tables:
            return np.full((len(probes), len(claims)), np.nan)
        rows = probes.rows(Keystrokes())
        typed, probe = self.predictor.describe(numbered(rows.values, self.contexts)), rows.group
        totals = np.zeros((len(claims), len(probes)))
        for start in range(0, len(claims) * len(probe), KEYS_PER_BLOCK):
            pairs = np.arange(start, min(start + KEYS_PER_BLOCK, len(claims) * len(probe)))
            claim, stroke = np.divmod(pairs, len(probe))
            densities, _ = self.predictor.read(typed.take(stroke), claims[claim], self.notes)
            np.add.at(totals.ravel(), claim * len(probes) + probe[stroke], densities.astype(float))
        totals[~self.notes.overall[claims].any(axis=1)] = np.nan
        return totals.T / np.where(rows.sizes, rows.sizes, np.nan)[:, None]
