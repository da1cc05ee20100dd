"""Teaches the predictor to take notes on some of a person's typing and predict the rest."""

import numpy as np

from samehand.algorithms.keys.keystrokes import disguised
from samehand.algorithms.keys.predictor import Predictor
from samehand.core.arrays import Rng, Rows

PEOPLE_PER_STEP, PREDICTED_PASSAGES, NOTED_PASSAGES = 4, 5, 16
FEWEST_STEPS, RATE = 200, 3e-3
EPOCHS, PASSAGES_PER_EPOCH = (10, 30), 400  # more typing bears more passes before it overfits
VARIED_ENOUGH = 40  # with this many people, half of the steps invent their typists


def trained(people: Rows, contexts: int, most_steps: int, rng: Rng) -> Predictor:
    predictor = Predictor(people.values, contexts, rng)
    starts = np.flatnonzero(people.values["place"] == 0)
    passages = Rows(people.values, np.append(starts, len(people.values)))
    owned = np.split(np.arange(len(starts)), np.flatnonzero(np.diff(people.group[starts])) + 1)
    per_step = PEOPLE_PER_STEP * np.clip(len(starts) / len(owned) / 3, 1, PREDICTED_PASSAGES)
    epochs = np.clip(len(starts) / PASSAGES_PER_EPOCH, *EPOCHS)
    steps = min(max(int(epochs * len(starts) / per_step), FEWEST_STEPS), most_steps)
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
