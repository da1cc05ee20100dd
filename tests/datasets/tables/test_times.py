"""Checks on times hold for each person."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest

import samehand
from samehand import InputError
from samehand.datasets.tables.files import Files

FAULTS = Path(__file__).parents[2] / "faults/tables"
EPOCH = 1_705_312_812_345
TIMES = pl.col("^(time|press|release)$")


def recorded(kind, people=4, rows=60):
    rng, size = np.random.default_rng(0), people * rows
    low, high = {"keys": (90, 300), "pointer": (7, 30), "visits": (3000, 60_000)}[kind]
    time = EPOCH + rng.integers(low, high, (people, rows)).cumsum(axis=1).ravel().astype(float)
    own = {
        "keys": {"key": rng.choice(list("abcdef"), size), "press": time},
        "pointer": {"time": time, "x": np.arange(size) % 900, "y": 5},
        "visits": {"time": time, "page": [f"/{n}" for n in range(size)]},
    }[kind]
    own |= {"release": time + rng.integers(50, 89, size)} if kind == "keys" else {}
    return pl.DataFrame({"user": [f"u{n // rows}" for n in range(size)], **own})


def changed(frame, times, user="u1"):
    return pl.concat(
        [frame.filter(pl.col("user") != user), frame.filter(user=user).with_columns(times)]
    )


def load(frame, **options):
    return Files.of(frame, **options).load(Path(), 0)


def test_one_coarse_timer_is_warned_of_once_by_each_verb(cli):
    file, warning = FAULTS / "coarse-timer-one.csv", "ticks every 100 ms for 1 person (ines)"
    for words in (["data", "info", file], ["compare", file, "scaled-manhattan"]):
        done = cli(*words)
        assert " ".join((done.out + done.err).split()).count(warning) == 1
    assert warning in samehand.data.info(file)["warnings"][0]


@pytest.mark.parametrize("kind", ["keys", "pointer"])
@pytest.mark.parametrize("people", [1, 2, 500])
def test_a_coarse_timer_among_any_number_of_people(kind, people):
    frame, user = recorded(kind, people, 150), f"u{people - 1}"
    assert "timer" not in " ".join(load(frame).notes)
    notes = load(changed(frame, TIMES // 100 * 100, user)).notes
    assert f"every 100 ms for 1 person ({user})" in " ".join(notes)


def test_a_hold_that_never_varies_is_no_coarse_timer():
    frame = recorded("keys").with_columns(release=pl.col("press") + 100)
    assert "timer" not in " ".join(load(frame).notes)


def test_times_that_a_spreadsheet_rounded_are_refused(cli):
    done = cli("compare", FAULTS / "rounded-by-spreadsheet.csv")
    assert done.code == 2 and "(joost)" in done.err and "spreadsheet" in done.err
    pl.read_csv(FAULTS / "rounded-by-spreadsheet.csv", infer_schema=False).filter(
        pl.col("user") != "joost"
    ).write_csv("rest.csv")
    assert cli("data", "info", "rest.csv").code == 0


@pytest.mark.parametrize("kind", ["keys", "pointer", "visits"])
@pytest.mark.parametrize(
    ("times", "cause"),
    [
        (TIMES.round_sig_figs(6), "spreadsheet"),
        (TIMES * 0 + 5, "is 0 ms"),
        (TIMES / 1000, "Convert"),
        (TIMES * 1000, "Convert"),
    ],
)
def test_one_persons_faulty_times_are_refused_by_name(kind, times, cause):
    frame = recorded(kind)
    if kind == "keys":  # so that no rows become identical
        frame = frame.with_columns(key=pl.format("k{}x", pl.int_range(pl.len())))
    with pytest.raises(InputError, match=rf"1 person \(u1\).*{cause}"):
        load(changed(frame, times))


@pytest.mark.parametrize("kind", ["keys", "pointer"])
@pytest.mark.parametrize("times", [TIMES // 1000 * 1000, TIMES // 1000])
def test_whole_seconds_are_refused(kind, times):
    with pytest.raises(InputError, match=r"\(u1\) are whole seconds"):
        load(changed(recorded(kind, rows=300), times))


def test_one_persons_visits_on_a_stopwatch_in_seconds_are_warned_of():
    frame = recorded("visits").with_columns(TIMES - EPOCH)
    assert "(u1), far from the others'" in " ".join(load(changed(frame, TIMES / 1000)).notes)


@pytest.mark.parametrize("kind", ["keys", "pointer", "visits"])
def test_the_unit_is_advised_where_it_cures_everyone(kind):
    frame = recorded(kind)
    with pytest.raises(InputError, match="unit=s"):
        load(frame.with_columns(TIMES / 1000))
    assert load(frame.with_columns(TIMES / 1000), unit="s").fingerprint == load(frame).fingerprint


@pytest.mark.parametrize("factor", [0.001, 1000])
def test_one_session_in_another_unit(typing, factor):
    keys = typing(["ada", "bo"], epoch=0)
    odd = keys.filter(user="bo", session=0).with_columns(TIMES * factor, session=2)
    with pytest.raises(InputError, match=r"in the session bo/2 is .* Convert"):
        samehand.data.load(pl.concat([keys, odd], how="vertical_relaxed"))


def test_one_session_on_a_soft_keyboard_is_no_other_unit(typing):
    keys = typing(["ada", "bo"])
    soft = keys.filter(user="bo", session=0).with_columns(release=pl.col("press") + 0.3, session=2)
    assert samehand.data.load(pl.concat([keys, soft], how="vertical_relaxed")).samples.height == 30
