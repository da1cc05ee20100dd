import io
import shutil
from dataclasses import dataclass, replace
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import polars as pl
import pytest

import samehand
from samehand.core.arrays import stable_hash
from samehand.core.modality import Modality
from samehand.evaluation import sources
from samehand.modalities.feature_names import masked_names
from samehand.modalities.features import Features
from samehand.modalities.keys import CLASSES, KEPT, Keys
from samehand.profiles.session_names import relabelled

RELEASED = Path(__file__).parents[2] / "released"
PAGES = ["https://clinic.example/results?name=ada", "/basket/4111", "vim diary.txt"]
SYSTEM = "scaled-manhattan"


def typed(keys="Hunter2!é", session=None):
    """Four people type the keys, and visit the pages, in each of twelve samples."""
    rng, strokes, visits = np.random.default_rng(0), [], []
    for user, sample in np.ndindex(4, 12):
        labels = {"user": f"u{user}", "sample": sample}
        labels["session"] = session if session and sample < 6 else str(sample // 6)
        start = 10**6 * sample
        for key, press in zip(keys, start + rng.uniform(150, 200, 99).cumsum(), strict=False):
            hold = rng.normal(60 + 20 * user, 3)
            strokes.append(labels | {"key": key, "press": press, "release": press + hold})
        times = start + rng.uniform(200, 400, 6).cumsum()
        visits += [labels | {"time": time, "page": str(rng.choice(PAGES))} for time in times]
    return {"keystrokes": pl.DataFrame(strokes), "visits": pl.DataFrame(visits)}


def held(folder="profiles"):
    with ZipFile(Path(folder, "profiles.zip")) as archive:
        names = [name for name in archive.namelist() if name.endswith(".parquet")]
        return {name[:-8]: pl.read_parquet(archive.read(name)) for name in names}


def everything(folder="profiles"):
    """The bytes of every file in the folder, unpacked."""

    def unpacked(content):
        if content.startswith(b"PAR1"):
            return content + pl.read_parquet(content).write_json().encode()
        if not content.startswith(b"PK"):
            return content
        with ZipFile(io.BytesIO(content)) as archive:
            return b"".join(n.encode() + unpacked(archive.read(n)) for n in archive.namelist())

    return b"".join(unpacked(f.read_bytes()) for f in Path(folder).rglob("*") if f.is_file())


@pytest.mark.parametrize(
    "session", ["hunter2!", "pw-Hunter2!é-1", PAGES[0], PAGES[2], "clinic.example/3"]
)
def test_a_new_folder_holds_no_typed_text_or_address(session):
    samehand.enrol("profiles", typed(session=session))
    assert set(held()["keys"]["key"]) <= {*CLASSES, *KEPT}
    assert held()["samples"]["session"].n_unique() == 2
    content = everything()
    plain = samehand.data.load(typed(), keys="masked").tables["visits"]["page"].unique()
    for text in ["hunter", "clinic", "basket", "diary", *plain]:
        assert text.encode() not in content.lower()
    for text in [*PAGES, *plain]:  # as a stored model would hold them
        assert stable_hash(text).to_bytes(8, "little") not in content


def test_a_session_keeps_a_name_that_is_typed_by_chance():
    data = typed("read the latest news", "test")
    assert "test" in samehand.enrol("profiles", data, SYSTEM, list_sessions=True)["session"]


def test_passwords_of_the_same_classes_leave_the_same_folder():
    stored = []
    for password in "Hunter2!", "Pimdaf7$":
        frame = typed(password)["keystrokes"]
        samehand.enrol(password[:3], frame, "fixed-text")
        stored.append(held(password[:3]))
    assert all(table.equals(stored[1][name]) for name, table in stored[0].items())


def test_two_folders_share_no_digest_but_their_scores():
    scores = []
    for folder in "ab":
        samehand.enrol(folder, typed()["visits"])
        scores.append(samehand.verify(folder, typed()["visits"], "u1")["score"])
    assert not set(held("a")["visits"]["page"]) & set(held("b")["visits"]["page"])
    np.testing.assert_allclose(*scores, 0, 1e-6)


def test_further_columns_queries_and_ip_addresses_are_left_out(caplog):
    corpus = samehand.data.load(typed())
    each = pl.DataFrame({"sample": pl.int_range(48, dtype=pl.UInt32, eager=True)})
    tables = {
        "keys": corpus.tables["keys"].with_columns(code=72, field=pl.lit("sesame")),
        "browser": each.with_columns(address=pl.lit("203.0.113.9"), width=800),
        "queries": each.with_columns(text=pl.lit("sesame")),
        "documents": pl.DataFrame({"document": ["d"], "text": ["sesame"]}),
    }
    samples = corpus.samples.with_columns(sample=pl.lit("sesame"), sentence=pl.lit("sesame"))
    samehand.enrol("profiles", samehand.Corpus(samples, tables, notes=("sesame",)), SYSTEM)
    assert "cannot be masked: queries and documents" in caplog.text
    assert held()["keys"].columns == ["sample", "key", "press", "release"]
    assert b"sesame" not in everything()
    assert b"203.0" not in everything()
    del tables["keys"], tables["browser"]
    with pytest.raises(samehand.InputError, match="--keys real"):
        samehand.enrol("searches", samehand.Corpus(samples, tables))


def test_an_outside_modality_has_its_texts_digested_unless_it_masks_them_itself():
    @dataclass(frozen=True)
    class Gaze(Modality):
        table = "gaze"
        columns = {"time": pl.Float64, "word": pl.String, "eye": pl.Enum(["left"])}

    @dataclass(frozen=True)
    class Lengths(Gaze):
        def mask(self, table):
            return table.with_columns(pl.col("word").str.replace_all(".", "x"))

    rows = {"sample": [0, 0, 0], "time": [0.0, 1, 2], "word": ["ab", "c", "ab"], "eye": "left"}
    corpus = samehand.Corpus(
        pl.DataFrame({"user": ["a"], "session": "1"}), {"gaze": pl.DataFrame(rows)}
    )
    default, own = (
        samehand.data.load(replace(corpus, modalities=(kind(),)), keys="masked").tables["gaze"]
        for kind in (Gaze, Lengths)
    )
    first, second, third = default["word"]
    assert "ab" != first == third != second
    assert default["eye"][0] == "left"
    assert own["word"].to_list() == ["xx", "x", "xx"]


@pytest.mark.parametrize(
    ("names", "other"),
    [
        ("H.period DD.period.t H.t UD.t.five H.five", "H.comma DD.comma.h H.h UD.h.nine H.nine"),
        ("hold_p hold_w flight_p_w", "hold_h hold_a flight_h_a"),
        ("H.4 DD.4.1 H.1 H.Shift.r", "H.7 DD.7.7 H.0 H.Shift.q"),
        ("dwell_84 dwell_72 KeyT_down latency_th", "dwell_65 dwell_90 KeyA_down latency_az"),
        ("H.a H.b H.1 H.2", "H.q H.z H.8 H.5"),
        ("p p-w w", "k k-a a"),
        ("holds holdtimez flightzq hz kd_z iki_zq", "holda holdtimeb flightcd he kd_f iki_gh"),
        ("hold[p] hold[!]", "hold[z] hold[?]"),
    ],
)
def test_names_of_features_do_not_spell(names, other):
    masked = masked_names(names.split())
    assert masked == masked_names(other.split()) == masked_names(masked)
    assert len(set(masked)) == len(masked)


@pytest.mark.parametrize(
    "names",
    [
        "f1 f_2 speed",
        "hold_1 hold_2 flight_1_2",
        "x y z",
        "v_max x_mean",
        "hold_ms dd_sd age",
        "0 1",
    ],
)
def test_other_names_of_features_stay(names):
    assert masked_names(names.split()) == names.split()


def features(names):
    table = pl.DataFrame(
        np.random.default_rng(0).normal(size=(80, len(names))), names, orient="row"
    )
    return table.with_columns(user=np.arange(80) // 20)


def test_features_that_name_keys_score_as_before_and_must_keep_their_order():
    table = features(["H.period", "DD.period.t", "H.t", "H.i"])
    samehand.enrol("profiles", table, SYSTEM)
    samehand.enrol("real", table, SYSTEM, keys="real")
    assert b"period" not in everything()
    probes = table.with_columns(**{"H.t": pl.col("user") / 10})  # a feature only since enrolled
    np.testing.assert_allclose(*(samehand.verify(f, probes)["score"] for f in ("profiles", "real")))
    with pytest.raises(samehand.InputError, match="same order"):
        samehand.verify("profiles", table[table.columns[::-1]])


def test_features_that_hold_what_was_typed_are_left_out(caplog):
    second = pl.int_range(pl.len()) % 2
    table = features(["f1", "f2"]).with_columns(pin=4821 + second, f3=4539148803636473 + second)
    samehand.enrol("profiles", table, SYSTEM)
    assert held()["features"].columns == ["sample", "f1", "f2"]
    assert "may hold what was typed: pin, f3." in caplog.text
    assert samehand.verify("profiles", table[:1])["score"].is_not_null().all()


def test_only_whole_words_mark_a_feature_as_typed():
    kept = ["ping", "ping2", "pane", "zipf", "decode", "xcode", "phoneme", "pinch_1"]
    secret = ["pin", "PIN_2", "pin2", "pincode", "card no", "card#", "key_code", "credit-card"]
    table = features(kept + secret).drop("user").with_row_index("sample")
    assert Features().withheld(table) == secret
    assert Features().mask(table).columns == ["sample", *kept]


def sessions(data, **reading):
    return set(relabelled(samehand.data.load(data, **reading)).samples["session"])


@pytest.mark.parametrize(
    ("keys", "session"),
    [("427", "427"), ("a1b", "pw-A1b"), ("ab12c3", "ab12c"), ("x!$", "x!$"), (".,;", ".,;")],
)
def test_a_short_secret_names_no_session(keys, session):
    frame = typed(keys, session)["keystrokes"]
    assert sessions(frame) - {"1"} in ({"masked-1"}, {"masked-2"})
    assert sessions(typed(keys, "monday")["keystrokes"]) == {"monday", "1"}


@pytest.mark.parametrize(
    ("names", "columns", "session"),
    [
        ("H.t H.i H.e H.five H.Shift.r DD.period.t DD.t.i", {}, ".tie5R"),
        ("dwell_72 dwell_73 dwell_49", {}, "hi!"),
        ("H.4 H.8 H.2 H.7", {}, "pin-4827"),
        ("f1 f2", {"pin": 427}, "0427"),
        ("f1 f2", {"password": pl.lit("ab1")}, "ab1"),
        ("f1 f2", {"keycode1": 72, "keycode2": 73, "keycode3": 49}, "hi1"),
    ],
)
def test_a_secret_that_comes_with_features_names_no_session(names, columns, session):
    labels = pl.Series([session, "monday", "1", "2"] * 20)
    table = features(names.split()).with_columns(session=labels, **columns)
    samehand.enrol("profiles", table, SYSTEM)
    found = set(held()["samples"]["session"])
    assert {name for name in found if not name.startswith("masked-")} == {"monday", "1", "2"}


def test_sessions_from_a_column_of_passwords_are_numbered():
    table = features(["f1", "f2"]).with_columns(password=pl.Series(["a", "b"] * 40))
    assert sessions(table, column="session=password") == {"masked-1", "masked-2"}


def test_a_session_is_renamed_though_its_name_was_typed_with_a_slip():
    samehand.enrol("profiles", typed([*"hunx", "Backspace", *"ter77"], "hunter77"), SYSTEM)
    assert b"hunter" not in everything()


def test_features_that_are_numbered_may_come_in_any_order():
    table = features(["hold_1", "hold_2", "hold_3"])
    samehand.enrol("profiles", table, SYSTEM)
    turned = samehand.verify("profiles", table[table.columns[::-1]])
    assert turned.equals(samehand.verify("profiles", table))


def test_masking_twice_changes_nothing_also_through_files():
    once = samehand.data.load(typed("Hunter2! é"), keys="masked")
    assert samehand.data.load(once, keys="masked").fingerprint == once.fingerprint
    labels = once.samples["user", "session", "sample"]
    Path("masked").mkdir()
    for name, table in once.tables.items():
        labels[table["sample"]].hstack(table.drop("sample")).write_csv(f"masked/{name}.csv")
    assert samehand.data.load("masked:keys=masked").fingerprint == once.fingerprint
    samehand.enrol("profiles", "masked")
    raw, masked = (samehand.verify("profiles", data) for data in (typed("Hunter2! é"), "masked"))
    assert raw.equals(masked)


def test_keys_with_no_names_can_be_enrolled():
    frame = typed()["keystrokes"].with_columns(key=pl.lit("Unidentified"))
    samehand.enrol("profiles", frame, SYSTEM)
    assert (samehand.verify("profiles", frame)["decision"] != "too little evidence").all()


def test_real_and_masked_never_mix():
    samehand.enrol("real", typed(), SYSTEM, keys="real")
    samehand.enrol("real", typed("other"))
    assert {"h", "o"} <= set(held("real")["keys"]["key"])
    masked = samehand.data.load(typed(), keys="masked")
    for verb in samehand.enrol, samehand.verify:
        with pytest.raises(samehand.InputError, match="keep real keys"):
            verb("real", masked)
    samehand.enrol("real", keys="masked")
    assert b"clinic" not in everything("real")
    with pytest.raises(samehand.InputError, match="cannot be undone"):
        samehand.enrol("real", keys="real")


def test_a_released_folder_takes_real_keys_until_it_is_masked(cli):
    shutil.copytree(RELEASED / "profiles" / SYSTEM, "profiles")
    before = held()["keys"]
    assert "--keys masked" in cli("enrol", "profiles", "synthetic:users=2").err
    assert set(held()["keys"]["key"]) >= set(before["key"])
    assert cli("enrol", "profiles", "--keys", "masked").code == 0
    assert set(held()["keys"]["key"]) <= {*CLASSES, *KEPT}
    assert held()["keys"].drop("key").head(len(before)).equals(before.drop("key"))
    assert "--keys" not in cli("enrol", "profiles", "synthetic:users=3").err


def test_compare_takes_a_grid_of_keys(cli):
    rows = cli("compare", "synthetic:users=4:keys=real,masked", SYSTEM, "--format", "json").rows
    assert [row["data"].rpartition(":")[2] for row in rows] == ["keys=real", "keys=masked"]
    assert rows[0]["fingerprint"] == samehand.data.load("synthetic:users=4").fingerprint
    assert rows[1]["fingerprint"] != rows[0]["fingerprint"]
    assert "Did you mean 'masked'" in cli("compare", "synthetic:keys=maskd", SYSTEM).err


def test_stand_ins_backgrounds_and_datasets_with_keys_of_their_own_are_masked(
    tmp_path, monkeypatch
):
    monkeypatch.setenv("SAMEHAND_DATA", str(tmp_path))
    [data] = sources.resolve("aalto:people=4:keys=30+masked")
    assert data.label == "synthetic:like=aalto:users=4:keys=masked"
    assert set(data.load().tables["keys"]["key"]) <= {*CLASSES, *KEPT}
    background = sources.background("synthetic", data, None, {}, False)
    assert (background.label, background.masked) == ("synthetic:keys=masked", True)


def test_hands_are_kept_in_short_entries_and_never_in_prose():
    texts = ["ada li 1 2 3", "we meet at noon"]
    typed = [(n, "space" if key == " " else key) for n, text in enumerate(texts) for key in text]
    masked = Keys().mask(pl.DataFrame(typed, ["sample", "key"], orient="row"))
    short, prose = (part["key"].to_list() for part in masked.partition_by("sample"))
    assert short[:8] == [*["lefthand"] * 3, "space", "letter", "letter", "space", "number"]
    assert set(prose) == {"letter", "space"}
    assert Keys().mask(masked).equals(masked)


def test_a_feature_that_only_starts_like_a_secret_stays(caplog):
    table = features(["ping", "pan_x", "panx", "pin_2", "pins"])
    samehand.enrol("profiles", table, SYSTEM)
    assert held()["features"].columns == ["sample", "ping", "pan_x", "panx"]
