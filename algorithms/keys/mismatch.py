"""Sets aside a background whose typing is so unlike the enrolled's that it would mislead."""

import logging
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from samehand.algorithms.keys.keystrokes import (
    CONTEXT_NAMES,
    TIMING_NAMES,
    Strokes,
    latest,
    timings,
)
from samehand.algorithms.keys.training import LEAST_SPREAD
from samehand.core.arrays import Rows, evenly
from samehand.plugins.samples import Enrolment

# Set by hand. Beside Aalto's people, BB-MAS's and KMT's stay well within both limits.
MOST_NEW_KEYS = 0.3  # the share of keystrokes whose key the background never types
FARTHEST = 2.0  # between median timings, in the background's standard deviations
COMPARED_PEOPLE = 100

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
