import math
import re
from pathlib import Path

import numpy as np
import pytest

import samehand
from samehand.algorithms.pointer.codes import PointerCodes, families, family_of
from samehand.algorithms.pointer.llr import PointerLlr
from samehand.algorithms.pointer.measures import DOWN, LEVELS, MOVE, UP, WHEEL, Events
from samehand.errors import InputError
from samehand.plugins.workspace import Workspace

# Steps of 50, 50, 110 and 10 pixels that overshoot a target 160 away; a click that slips by 2
# pixels and its double; a move away; and two notches of the wheel.
SCENE = [
    (0, MOVE, 0),
    (10, MOVE, 30 + 40j),
    (30, MOVE, 60),
    (50, MOVE, 170),
    (150, MOVE, 160),
    (230, DOWN, 160),
    (321, UP, 162),
    (400, DOWN, 162),
    (470, UP, 162),
    (600, MOVE, 162 + 5j),
    (700, WHEEL, 162 + 5j),
    (760, WHEEL, 162 + 5j),
]
SLANT, NAN = math.atan2(4, 3), math.nan


def amount(values, gain=1):
    return 28 * np.log1p(gain * np.array(values))


def signed(values, unit):
    return 128 + 24 * np.arcsinh(np.array(values) / unit)


def heading(radians):
    return 128 + np.array(radians) * 127 / math.pi


# Of the first few steps, the first stroke, or both clicks: a row for each stream with that name.
BY_HAND = {
    "step_interval": amount([[NAN, 10, 20, 20, 100]]),
    "step_hesitation": amount([[NAN, NAN, NAN, NAN, 100]]),
    "step_length": amount([[NAN, 50, 50, 110, 10]]),
    "step_speed": amount([[NAN, 5, 2.5, 5.5, 0.1]], 50),
    "step_heading": heading([[NAN, SLANT, -SLANT, 0, math.pi]]),
    "step_peak_length": amount([[NAN, NAN, NAN, 110, NAN]]),
    "step_signed_turn": signed([[NAN, NAN, -2 * SLANT, SLANT]], 0.03),
    "step_acceleration": signed(np.log([[NAN, NAN, 2.5 / 5, 5.5 / 2.5, 0.1 / 5.5]]), 0.05),
    "stroke_reach": amount([[160]]),
    "stroke_duration": amount([[150]]),
    "stroke_time_per_bit": amount([[150 / 4]], 2),
    "stroke_detour": amount([[220 / 160 - 1]], 300),
    "stroke_overshoot": amount([[10]]),
    "stroke_bow": signed([[40 / 160]], 0.03),
    "stroke_first_heading": heading([[SLANT]]),
    "stroke_leaving": amount([[10], [10], [10], [50]]),
    "stroke_arriving": amount([[180], [180], [200], [200], [220]]),
    "stroke_approach": amount([[0], [100], [160], [160]]),
    "stroke_peak_speed": amount([[4 / 160**0.7]] * 2, 1000),  # 160 pixels in two steps of 20 ms
    "stroke_rise_time": amount([[50]]),
    "click_hold": amount([[91, 70]] * 2),
    "click_hold_change": signed([[NAN, -21]], 5),
    "click_polling": [[3 * 32, 6 * 32]],
    "click_double_gap": amount([[NAN, 79]]),
    "click_double_interval": amount([[NAN, 170]]),
    "click_slip": amount([[2, 0]], 5),
    "click_pause_before": amount([[80, NAN]] * 2),
    "click_pause_after": amount([[NAN, 130]] * 2),
    "click_next_heading": heading([[NAN, math.pi / 2]]),
    "wheel_interval": amount([[NAN, 60]]),
}


@pytest.mark.parametrize("name", BY_HAND)
def test_a_measure_has_the_value_worked_by_hand(name):
    time, kind, place = map(np.array, zip(*SCENE, strict=True))
    events = Events(0 * kind, time.astype(float), place, kind, np.ones_like(kind))
    expected = np.array(BY_HAND[name])
    with np.errstate(all="ignore"):
        measures = list(families(events)[family_of()[name]][1])
    found = [levels[: expected.shape[1]] for called, levels, _ in measures if called == name]
    np.testing.assert_allclose(found, expected, rtol=1e-5)


def test_leaving_out_removes_those_streams_and_no_others():
    recordings = Workspace.of(samehand.data.load("synthetic:users=2:modalities=mouse"))
    everything = recordings.view(PointerCodes()).values
    others = tuple(name for name in family_of() if name != "click_polling")
    only, rest = (recordings.view(PointerCodes(n)).values for n in (others, ("click_polling",)))
    assert len(set(only // LEVELS)) == 1
    assert np.array_equal(rest, everything[everything // LEVELS != only[0] // LEVELS])
    clicks = tuple(name for name in family_of() if name.startswith("click_"))
    by_family, by_name = (recordings.view(PointerCodes(n)).values for n in (("clicks",), clicks))
    assert np.array_equal(by_family, by_name)


def test_the_model_takes_without(cli):
    systems = "pointer-llr", "pointer-llr:without=steps+strokes"
    rows = cli("compare", "synthetic:users=4:modalities=mouse", *systems, "--format", "json").rows
    assert len({row["eer"] for row in rows}) == 2


def test_bad_names_are_refused():
    with pytest.raises(InputError, match="Did you mean 'click_hold'"):
        PointerLlr(without=("click_held",))
    with pytest.raises(InputError, match="every pointer measure"):
        PointerLlr(without=("steps", "strokes", "clicks", "wheel_interval"))


def test_the_manual_lists_every_measure():
    manual = (Path(__file__).parents[3] / "docs/models.md").read_text(encoding="utf-8")
    listed = re.findall(r"`((?:step|stride|stroke|click|wheel)_\w+)`", manual)
    assert set(listed) == set(family_of())
