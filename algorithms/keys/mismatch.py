"""How unlike the enrolled a background types: enough to adapt its model, or to set it aside."""

import logging
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from samehand.algorithms.keys.keystrokes import (
    CONTEXT_NAMES,
    PASSAGE,
    TIMING_NAMES,
    Strokes,
    latest,
    timings,
)
from samehand.algorithms.keys.predictor import Predictor
from samehand.algorithms.keys.training import LEAST_SPREAD
from samehand.algorithms.keys.typists import Typists
from samehand.core.arrays import Rows, evenly
from samehand.plugins.samples import Enrolment

# Set by hand. Beside Aalto's people, BB-MAS's and KMT's stay well within both limits.
MOST_NEW_KEYS = 0.3  # the share of keystrokes whose key the background never types
FARTHEST = 2.0  # between median timings, in the background's standard deviations
COMPARED_PEOPLE = 100
# Beside Aalto's people, others of them take about half of the nearest places. KMT's take 0.8 and
# gain nothing from fine-tuning; generated typists take all, and need it.
TRIED_PEOPLE, NEAREST_SHARE, MOST_OF_THE_NEAREST = 24, 0.15, 0.9

log = logging.getLogger("samehand")


def with_usable_background(enrolment: Enrolment, typed: Rows, without: Sequence[str]) -> Enrolment:
    """The same enrolment, or else one with no background, with a warning."""
    if not (others := enrolment.background):
        return enrolment
    theirs = latest(others.only(evenly(others.profiles, COMPARED_PEOPLE))).values
    own = typed.take(evenly(len(typed), COMPARED_PEOPLE)).values
    if not (len(own) and len(theirs) and (reason := _mismatch(own, theirs, without))):
        return enrolment
    warning = f"free-text learns nothing from the background, as {reason}."
    others.samples.recordings.fits.get(warning, lambda: log.warning(warning))  # once for all folds
    return replace(enrolment, background=None)


def keep_to_themselves(enrolment: Enrolment, predictor: Predictor) -> bool:
    """Whether the enrolled predict each other's typing far better than background people do."""
    assert enrolment.background
    count = min(enrolment.profiles, enrolment.background.profiles, TRIED_PEOPLE)
    own, others = (e.only(evenly(e.profiles, count)) for e in (enrolment, enrolment.background))
    typed = latest(own)
    people = typed + latest(others, int(np.median(typed.sizes)) + PASSAGE)
    people = Rows(predictor.numbered(people.values), people.offsets)
    typists = Typists.of(predictor, list(people), [])
    probes = own.samples.take(own.users.searchsorted(np.arange(count)))
    scores = typists.score(probes, np.arange(2 * count))
    np.fill_diagonal(scores, np.nan)
    nearest = np.argsort(-scores, axis=1)[:, : 1 + int(2 * count * NEAREST_SHARE)]
    return bool((nearest < count).mean() > MOST_OF_THE_NEAREST)


def _mismatch(own: Strokes, theirs: Strokes, without: Sequence[str]) -> str:
    is_new = ~np.isin(own["context"][:, 0], theirs["context"][:, 0])
    if CONTEXT_NAMES[0] not in without and is_new.mean() > MOST_NEW_KEYS:
        return "it types other keys, such as another alphabet's"
    for name, *both in zip(TIMING_NAMES, timings(own).T, timings(theirs).T, strict=False):
        ours, usual = (values[~np.isnan(values)] for values in both)
        if name not in without and len(ours) and len(usual):
            gap = abs(np.median(ours) - np.median(usual))
            if gap > FARTHEST * max(usual.std(), LEAST_SPREAD):
                return f"its {name.replace('_', '-')} times are far from the data's"
    return ""
