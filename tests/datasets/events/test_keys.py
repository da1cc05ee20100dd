"""What systems and loggers do to keys, in logs of events and in tables of keystrokes."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest

from samehand import InputError
from samehand.datasets.events.names import key_names
from samehand.datasets.tables.files import Files

FAULTS = Path(__file__).parents[2] / "faults/tables"
STROKE = ["key", "press", "release"]


def case(name):
    return Files(path=str(FAULTS / name)).load(Path(), 0)


def read(frame):
    return Files.of(frame.with_columns(user=pl.lit("a"), sample=1)).load(Path(), 0)


def strokes(frame):
    return read(frame).tables["keys"][STROKE].rows()


def events(text):
    """'a+0 a-80' presses a at 0 ms and releases it at 80."""
    rows = []
    for word in text.split():
        key, sign, time = word.rpartition("+" if "+" in word else "-")
        rows.append((float(time), "keydown" if sign == "+" else "keyup", key))
    return pl.DataFrame(rows, ["time", "event", "key"], orient="row")


def as_events(table):
    halves = [
        table.select(time=column, event=pl.lit(word), key="key")
        for column, word in (("press", "keydown"), ("release", "keyup"))
    ]
    return pl.concat(halves, how="vertical_relaxed").sort("time", maintain_order=True)


def typing(names, tick=1, size=2000):
    """Quick typing with much overlap, in which keys are released in the order pressed."""
    rng = np.random.default_rng(0)
    press = np.cumsum(rng.uniform(35, 220, size))
    release = np.maximum.accumulate(press + rng.uniform(60, 150, size))
    times = {"press": press // tick * tick, "release": release // tick * tick}
    return pl.DataFrame({"key": rng.choice(names, size), **times})


def test_masked_keys():
    corpus = case("masked-keys.csv")
    assert corpus.tables["keys"].height == 336
    assert "Auto-repeat" not in " ".join(corpus.notes)


@pytest.mark.parametrize("tick", [1, 16])
@pytest.mark.parametrize("names", [["*"], ["x"], ["letter", "letter", "digit", "space"], [""]])
def test_keys_that_share_a_name_keep_their_times(names, tick):
    table = typing(names, tick)
    wanted = table["press", "release"].rows()
    twice = pl.concat([as_events(table)] * 2)
    for frame in (table, as_events(table), twice, twice.sample(fraction=1, shuffle=True, seed=0)):
        assert [row[1:] for row in strokes(frame)] == wanted


OVERLAP = "x+0 x+50 x-90 x-140 "


@pytest.mark.parametrize(
    ("log", "times"),
    [
        ("x+200 x+700 x+733 x+766 x-780", [(200, 780)]),
        ("x+200 x+700 x-720", [(200, 720)]),
        ("x+200 x+250 x-290 x+750 x+783 x+816 x+849 x-860", [(200, 290), (250, 860)]),
        ("x+200 x+300 x-380 x+500 x-580", [(300, 380), (500, 580)]),
        ("x+200 x+5000 x-5080 x-9000", [(5000, 5080)]),
        ("x-200 x+300 x-380", [(300, 380)]),
        ("x+200 x-700 x+700 x-733 x+733 x-750", [(200, 750)]),
    ],
)
def test_a_repeat_or_a_lost_event_among_masked_keys_upsets_no_other(log, times):
    assert [row[1:] for row in strokes(events(OVERLAP + log))] == [(0, 90), (50, 140), *times]


def test_x11_repeats():
    keys = case("x11-repeat.csv").tables["keys"]
    assert keys.height == 432
    assert (keys.filter(key="backspace").select(pl.col("release") - pl.col("press")) > 800)[0, 0]


HELD = {
    "at one instant": [(0, 500), (500, 533), (533, 566), (566, 580)],
    "once": [(0, 560), (560, 580)],
    "on the logger's clock": [(0, 500), (500.4, 533), (533.3, 566), (567, 580)],
    "with the same release": [(0, 580), (500, 580), (533, 580), (566, 580)],
    "with one release": [(0, None), (500, None), (533, None), (566, 580)],
}


@pytest.mark.parametrize("name", HELD)
def test_a_held_key_is_one_keystroke(name):
    table = pl.DataFrame([("a", *row) for row in HELD[name]], STROKE, orient="row")
    for frame in (table, as_events(table).drop_nulls()):
        assert strokes(frame) == [("a", 0, 580)]


def test_a_double_letter_on_a_coarse_timer_is_no_repeat():
    rows = [("l", 0, 200), ("l", 200, 300), ("o", 400, 500), ("o", 500, 600)]
    table = pl.DataFrame(rows, STROKE, orient="row")
    assert strokes(table) == strokes(as_events(table)) == rows


def test_a_press_under_meta_loses_its_release():
    holds = case("meta-then-same.csv").tables["keys"].filter(key="m")
    holds = holds["release"] - holds["press"]
    assert (holds[0], len(holds)) == (70, 48) and holds.max() < 200
    wanted = [("meta", 0, 300), ("m", 900, 970)]
    assert strokes(events("Key.cmd+0 m+100 m+250 Key.cmd-300 m+900 m-970")) == wanted
    for lent in (970, None):
        assert strokes(pl.DataFrame([*wanted, ("m", 100, lent)], STROKE, orient="row")) == wanted
    assert strokes(events("Meta+0 r+100 Meta-150 r-190"))[1] == ("r", 100, 190)


@pytest.mark.parametrize("logged", ["\x03", "'\\x03'", "\\x03", "<67>"])
def test_control_characters_are_their_keys(logged):
    for log in (f"{logged}+50 c-130", f"c+50 {logged}-130"):
        assert strokes(events(f"ctrl+0 ctrl-90 {log}")) == [("ctrl", 0, 90), ("c", 50, 130)]


def test_tab_is_ctrl_i_only_where_tab_is_spelt_out():
    assert key_names(pl.Series(["\t", "\r", "\b"])).to_list() == ["tab", "enter", "backspace"]
    assert key_names(pl.Series(["Key.tab", "'\\t'", "\b"])).to_list() == ["tab", "i", "h"]


def test_an_input_method_hides_the_press_but_not_the_release():
    corpus = case("ime-229.csv")
    keys, notes = corpus.tables["keys"], " ".join(corpus.notes)
    assert "".join(keys["key"]) == "marigold" * 48
    assert (keys["release"] - keys["press"])[:2].to_list() == [74, 77]
    assert "input method" in notes and "Auto-repeat" not in notes


@pytest.mark.parametrize(
    "log",
    [
        "Process+0 Process+50 n-90 i-140 Enter+300 Enter-380",
        "Process+0 Process+50 Process-89 n-90 Process-140 i-140 Enter+300 Enter-380",
        "Process+0 Process+50 n-90 i-140 Process+299 Enter+300 Enter-380",
    ],
)
def test_input_methods_as_browsers_report_them(log):
    assert strokes(events(log)) == [("n", 0, 90), ("i", 50, 140), ("enter", 300, 380)]


def test_nameless_presses_among_repeats_do_not_end_the_hold():
    log = "None+0 left+5 None+500 left+505 None+533 left+538 None+566 left+571 left-600 None-605"
    assert strokes(events(log)) == [("unknown", 0, 605), ("left", 5, 600)]


def test_a_soft_keyboard_is_named():
    corpus = case("android-unidentified.csv")
    assert corpus.tables["keys"].height == 384
    assert any("6 people" in note and "soft keyboard" in note for note in corpus.notes)


@pytest.mark.parametrize(("key", "hold"), [("229", 0), ("Unidentified", 0.3), ("a", 2)])
def test_one_persons_soft_keyboard_is_not_taken_for_another_unit(key, hold):
    desk = typing(["a", "b"], size=100).with_columns(user=pl.lit("desk"))
    phone = desk.with_columns(user=pl.lit("phone"), key=pl.lit(key), release=pl.col("press") + hold)
    for frame in (phone, pl.concat([desk, phone])):
        notes = Files.of(frame).load(Path(), 0).notes
        assert any("(phone), as a soft keyboard" in note for note in notes)


def test_presses_and_releases_the_wrong_way_round_are_refused():
    log = as_events(typing(list("abcdefgh"), size=40)).with_columns(-pl.col("time") + 1e5)
    with pytest.raises(InputError, match="wrong way round"):
        read(log)


def test_character_codes_are_characters():
    keys = [(c, 200.0 * n, 200.0 * n + 80) for n, c in enumerate("Hello, World's 42!")]
    table = pl.DataFrame(keys, STROKE, orient="row")
    coded = table.with_columns(key=pl.Series([ord(key) for key in table["key"]]))
    assert strokes(coded) == strokes(table)
    # Shift came up first, so a capital is released as a small letter.
    is_capital = pl.col("key").is_between(65, 90) & (pl.col("event") == "keyup")
    assert strokes(as_events(coded).with_columns(pl.col("key") + 32 * is_capital)) == strokes(table)


def test_a_numeric_keypad_is_no_text():
    codes = [96, 97, 104, 96, 101, 110, 99, 113, 13]  # with F2
    keys = [(code, 200.0 * n, 200.0 * n + 80) for n, code in enumerate(codes)]
    found = strokes(pl.DataFrame(keys, STROKE, orient="row"))
    assert [key for key, *_ in found] == [*"01805.3", "f2", "enter"]


def test_a_key_that_shift_renames_on_another_layout():
    german = "a+0 a-80 Shift+200 /+300 Shift-340 7-390 b+500 b-570"
    assert strokes(events(german)) == [
        ("a", 0, 80),
        ("shift", 200, 340),
        ("/", 300, 390),
        ("b", 500, 570),
    ]
    for lost in ("a+0 a-80 /+300 7-390", "a+0 a-80 Shift+200 x+300 Shift-340 y-390"):
        assert {key for key, *_ in strokes(events(lost))} <= {"a", "shift"}
