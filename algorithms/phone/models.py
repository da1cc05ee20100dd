"""`soft-keys`, `touch-llr` and `motion-llr`."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain

import numpy as np
import polars as pl

from samehand.algorithms.evidence.calibration import Calibrated, Prior, calibrate, calibrated
from samehand.algorithms.keys.fixed_text import FixedText
from samehand.algorithms.keys.free_text import FreeText
from samehand.algorithms.phone.cells import Touches
from samehand.algorithms.phone.gestures import Gestures
from samehand.algorithms.phone.presses import CONTACT, PLACE, FreePresses, SharedPresses
from samehand.algorithms.phone.scores import Layout, Stack
from samehand.algorithms.phone.sensors import Sensors
from samehand.algorithms.recommended.recommended import Summed
from samehand.core.arrays import Rng
from samehand.errors import NotApplicable
from samehand.modalities.keys import Keys
from samehand.plugins.interfaces import Algorithm, Model, View
from samehand.plugins.samples import Enrolment, Samples


@dataclass(frozen=True)
class Settings:
    emphasis: Mapping[str, float]  # see Layout.fit
    alone: tuple[float, ...]  # the weights of the view's scores, where there is nobody else
    weights: tuple[float, ...]  # otherwise, as in a Prior
    neutral: tuple[float, ...]


# Chosen on the enrolment data of MOBIKEY and touch-games.
SHARED_TEXT = Settings(
    {"at": 0.9, "mean": 2, "spread": 3}
    | {"hold": 0.55, "pressure": 0.35, "size": 0.3, "firmness": 0.5},
    (0.1, 0),
    (0.015, 13),
    (6, 0.12),
)
FREE_TEXT = Settings(
    {"quantiles": 0.6, "mean": 2, "spread": 3, "pressure": 0.5, "size": 0.5},
    (0.07, 0),
    (0.015, 9),
    (5, 0.1),
)
ANGLES = "turn upright diagonal surge bow slant lead rightward downward straightness"
TOUCH = Settings(
    {"mean": 2, "size": 1.5, "minor": 1.5} | dict.fromkeys(ANGLES.split(), 0.4),
    (0.02, 0),
    (0.012, 2.5),
    (30, 0.15),
)
CELLS = Settings({"path": 1.3, "velocity": 0.45, "level": 1.5}, (0,), (6,), (0.15,))
MOTION = Settings(
    {"variogram": 0.5, "shape": 0.25, "evenness": 1.5, "correlation": 1.5},
    (0.05, 0),
    (0.005, 2.5),
    (0, 0.04),
)
# A change of grip moves contact and motion together, so motion then adds less.
BESIDE_CONTACT = replace(MOTION, alone=(0.01, 0), weights=(0.002, 1.2))
# Set by hand: streams have several times the columns of MOBIKEY's gravity.
STREAMS = replace(MOTION, alone=(0.02, 0), weights=(0.01, 5))


@dataclass(frozen=True)
class SoftKeys(Algorithm):
    """Keystrokes with pressure, size, place or motion, of one shared text or of any text.

    A shared text's timings and contact are one vector. For any other text, the evidence of contact
    is added to that of `free-text`. Motion is scored as by `motion-llr`, but at a fixed low weight:
    a new grip moves it together with the rest, which held-out trials seldom show.
    """

    def fit(self, enrolment: Enrolment, rng: Rng) -> Model:
        if not (channels := _recorded(enrolment.samples)):
            raise NotApplicable("needs keystrokes with pressure, size, place or motion")
        contact = [name for name in channels if name in CONTACT + PLACE]
        text, models = Keys().text(enrolment.samples.recordings.table("keys")), dict[str, Model]()
        views = dict[View, Settings]()
        if text and contact:
            views[SharedPresses(text)] = SHARED_TEXT
        else:
            models["timings"] = enrolment.fit(FixedText() if text else FreeText())
            if contact:
                views[FreePresses.fit(enrolment.samples, contact)] = FREE_TEXT
        if channels != contact:
            motion = BESIDE_CONTACT if contact else MOTION
            models["motion"] = _fused(enrolment, {Sensors("keys"): motion}, trials=False)
        if views:
            models["presses"] = _fused(enrolment, views)
        return Summed(models)


@dataclass(frozen=True)
class TouchLlr(Algorithm):
    """Taps and strokes: where fingers go, how they move, and the shape of their contact.

    One-vs-rest ridge regression on the cells of random grids that events fall in, kernel ridge
    regression on the view `gestures`, and a one-class likelihood ratio, fused by logistic
    regression.
    """

    def fit(self, enrolment: Enrolment, rng: Rng) -> Model:
        return _fused(enrolment, {Gestures(): TOUCH, Touches(): CELLS})


@dataclass(frozen=True)
class MotionLlr(Algorithm):
    """Accelerometer, gyroscope or gravity: as `touch-llr`, on the view `sensors`."""

    def fit(self, enrolment: Enrolment, rng: Rng) -> Model:
        return _fused(enrolment, {Sensors(): STREAMS}, _most_returned(enrolment))


def _fused(enrolment: Enrolment, views: Mapping[View, Settings], trials: bool = True) -> Calibrated:
    """One calibration of all the views' scores, on held-out trials or else by their priors."""
    layouts = [Layout.fit(enrolment.samples, view, own.emphasis) for view, own in views.items()]
    if (others := enrolment.background) and not all(own.suits(others.samples) for own in layouts):
        enrolment = replace(enrolment, background=None)
    alone = enrolment.profiles == 1 and not enrolment.background
    weights = ((own.alone if alone else own.weights) for own in views.values())
    neutral = (own.neutral for own in views.values())
    prior, fit = Prior(tuple(chain(*weights)), tuple(chain(*neutral))), partial(Stack.fit, layouts)
    if trials:
        return calibrated(enrolment, fit, prior)
    return Calibrated(fit(enrolment), calibrate([], prior))


def _most_returned(enrolment: Enrolment) -> bool:
    """A posture lasts for one sitting, so trials within one would overstate motion's evidence."""
    returned = (np.diff(enrolment.users) == 0) & (np.diff(enrolment.sessions) != 0)
    return 2 * len(np.unique(enrolment.users[1:][returned])) >= enrolment.profiles


def _recorded(samples: Samples) -> list[str]:
    """The channels of keys that any of the samples has."""
    table = samples.recordings.table("keys")
    if not (channels := Keys.recorded(table)):
        return []
    own = table.filter(pl.col("sample").is_in(samples.members.values))
    return [name for name in channels if own[name].is_finite().any()]
