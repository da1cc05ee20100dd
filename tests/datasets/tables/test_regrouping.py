"""Rows are not put together in silence, and labels may come from several columns or the path."""

import csv
import string
from collections import Counter
from pathlib import Path

import polars as pl
import pytest

import samehand
from samehand.data import load
from samehand.errors import InputError


def test_samples_that_join_two_phrases(faults, advised):
    [corpus] = advised(faults / "two-phrases.csv", "--column sample=phrase+repetition")
    assert corpus.samples.height == 96 and set(corpus.samples["phrase"]) == {0, 1}
    after_path = load(f"{faults / 'two-phrases.csv'}:columns=sample=phrase+repetition")
    assert after_path.fingerprint == corpus.fingerprint


def test_phrases_whose_clocks_start_anew(typing, saved, advised):
    keys = typing().with_columns(phrase=pl.col("sample") // 3, rep=pl.col("sample") % 3)
    start = pl.min("press").over("user", "session", "sample")
    keys = keys.with_columns(pl.col("press", "release") - start).drop("sample")
    assert advised(saved({"a.csv": keys}), "'phrase'")[0].samples.height == 48
    [cut] = advised(
        saved({"a.csv": keys.drop("phrase").with_columns(typing()["press", "release"])}),
        "comes round",
    )
    assert cut.tables["keys"].height == keys.height


def test_a_form_with_two_fields_is_one_sample(typing):
    keys = typing().with_columns(field=pl.col("key").is_in(list("mari")))
    assert load(keys).fingerprint == load(typing()).fingerprint


def test_one_user_id_in_every_file(faults, advised):
    people, sessions = advised(faults / "same-id-in-every-file", "--column user=@file")
    assert list(people.people) == ["u1", "u2", "u3", "u4"] and len(sessions.people) == 1


def test_one_user_id_in_files_that_overlap_in_time(typing, saved, advised):
    files = {f"{name}.csv": typing(["0"], seed) for seed, name in enumerate(["ada", "bo", "cy"])}
    assert list(advised(saved(files), "overlap in time")[0].people) == ["ada", "bo", "cy"]


def test_one_persons_folder_is_ordinary(typing, saved, cli):
    days = {f"day{day}.csv": typing(["1"], 5).filter(session=day) for day in (0, 1)}
    data = saved(days | {"again.csv": days["day1.csv"]})
    samehand.enrol("profiles", typing(["2", "3", "4"]), "manhattan")
    assert cli("enrol", "profiles", data).code == 0
    assert samehand.verify("profiles", data).height == 12


@pytest.mark.parametrize(
    ("other", "cause"),
    [
        ({"seed": 1}, "overlap in time"),
        ({"epoch": 1_600_000_000_000}, "days apart"),
    ],
)
def test_corpora_whose_user_numbers_collide(typing, saved, advised, other, cause):
    data = saved({"a/keys.csv": typing(), "b/keys.csv": typing(**other)})
    apart, together = advised(data, cause)
    assert (len(apart.people), len(together.people), together.samples.height) == (8, 4, 96)


def test_corpora_with_other_headers_or_of_features(typing, saved, advised, faults):
    late = typing(epoch=1_800_000_000_000).rename({"user": "subject"})
    data = saved(
        {"a.csv": typing().drop("session", "sample"), "b.csv": late.drop("session", "sample")}
    )
    assert len(advised(data, "named differently")[0].people) == 8
    table = pl.read_csv(faults / "offset-0.csv")
    data = saved({"a.csv": table, "b.csv": table.with_columns(pl.col("f0") + 1)})
    assert len(advised(data, "one sample differ")[0].people) == 2 * table["user"].n_unique()


def test_weeks_of_one_study_are_joined_with_a_note(typing, saved):
    corpus = load(saved({f"week{n}.csv": typing().filter(session=n) for n in (0, 1)}))
    assert corpus.fingerprint == load(typing()).fingerprint
    assert "4 users are in several files" in corpus.notes[1]


def test_folders_that_the_rows_name_hide_nobody(typing, saved):
    def is_doubted(rows, folder):
        files = {f"{folder}{n}/keys.csv": rows.filter(session=n) for n in (0, 1)}
        return "not told apart" in str(load(saved(files)).notes)

    assert not is_doubted(typing(["ada"]), "")
    assert is_doubted(typing(["ada"]), "desk")


def test_a_folder_above_the_people_is_no_person(typing, saved, advised):
    files = {f"Desktop/User{n}.csv": typing().filter(user=n).drop("user") for n in "1234"}
    data = saved(files | {"Demographics.csv": pl.DataFrame({"User ID": [1, 2], "Age": [31, 45]})})
    people, _ = advised(data, "sessions of one person")
    assert people.samples["user", "age"].gather_every(12).rows() == [
        ("User1", 31),
        ("User2", 45),
        ("User3", None),
        ("User4", None),
    ]


def test_labels_from_the_path(typing, saved):
    parts = typing().partition_by("user", "session", as_dict=True, include_key=False)
    data = saved({f"{session}/{user}_keys.csv": rows for (user, session), rows in parts.items()})
    for column in ("session=@folder", ["user=@file", "session=@folder"]):
        assert load(data, column=column).fingerprint == load(typing()).fingerprint


def test_hive_style_folders(typing):
    keys = typing(["a b", "c"], epoch=0).sample(fraction=1, shuffle=True, seed=0)
    for (user, session), rows in keys.group_by("user", "session"):
        folder = Path("lake", f"user_id={user.replace(' ', '%20')}", f"session={session}", "os=mac")
        folder.mkdir(parents=True)
        for n in (0, 1):
            rows.drop("user", "session")[n::2].write_parquet(folder / f"part-{n}.parquet")
    corpus = load("lake")
    assert corpus.fingerprint == load(keys).fingerprint and set(corpus.samples["os"]) == {"mac"}
    assert list(load("lake/user_id=c").people) == ["c"]


def rows_of(files):
    for file in files:
        with file.open(encoding="utf-8", newline="") as text:
            yield from ((file, row) for row in csv.DictReader(text, skipinitialspace=True))


def test_mobikey_as_a_plain_folder(real_data):
    folder = real_data("mobikey") / "mobikey"
    rows = [row for _, row in rows_of(folder.rglob("*.csv"))]
    labels = "UserId", "SessionId", "PasswordType", "Repetition"
    strokes = {
        tuple(row[name] for name in (*labels, "Key", "DownTime", "UpTime"))
        for row in rows
        if int(row["UpTime"]) >= int(row["DownTime"])
    }
    with pytest.raises(InputError, match=r"--column sample=passwordtype\+repetition"):
        load(folder)
    found = samehand.data.info(folder, column="sample=PasswordType+Repetition").row(0, named=True)
    expected = [len({stroke[:n] for stroke in strokes}) for n in (1, 2, 4, 7)]
    assert [found[name] for name in ("people", "sessions", "samples", "keystrokes")] == expected


def test_bbmas_as_a_plain_folder(real_data):
    folder = real_data("bbmas") / "bbmas"
    files, reading = list(folder.glob("Desktop/*.csv")), {"value": ["keydown=0", "keyup=1"]}
    with pytest.raises(InputError, match="--column user=@file"):
        load(folder, **reading)
    corpus = load(folder, column="user=@file", **reading)
    assert set(corpus.people) == {file.stem for file in files}
    ages = {
        f"User{row['User ID']}": row["Age"] for _, row in rows_of([folder / "Demographics.csv"])
    }
    assert all(int(ages[user]) == age for user, age in corpus.samples["user", "age"].rows())
    unshifted = dict(zip('~!@#$%^&*()_+{}|:"<>?', "`1234567890-=[]\\;',./", strict=True))
    held, strokes = set(), Counter()
    for file, row in rows_of(files):  # a keystroke is a release of a key that is down
        key = unshifted.get(row["key"], row["key"].lower())
        strokes[key] += row["direction"] == "1" and (file, key) in held
        (held.add if row["direction"] == "0" else held.discard)((file, key))
    found = dict(corpus.tables["keys"]["key"].value_counts().rows())
    for key in (*string.ascii_lowercase, "space", "backspace"):
        assert found[key] == strokes[key]
    # Keys with no name, and the two shifts, can be paired in more than one way.
    assert sum(found.values()) == pytest.approx(strokes.total(), abs=5)


def test_labels_as_programs_and_people_spell_them(typing):
    numbers = pl.col("session", "sample").map_elements("{:.6e}".format, pl.String)
    assert load(typing().with_columns(numbers)).fingerprint == load(typing()).fingerprint
    assert "much alike: Ada, ada." in load(typing(["ada", "Ada", "bo"])).notes[-1]
    with pytest.raises(InputError, match="spreadsheet's error"):
        load(typing(["ada", "#REF!"]))


@pytest.mark.parametrize("names", [("oslo.csv", "lund.csv"), ("site1/k.csv", "site2/k.csv")])
@pytest.mark.parametrize("users", [("1", "2", "3"), ("P00", "P01", "P02")])
def test_sources_that_each_number_their_people_from_the_start(typing, saved, advised, names, users):
    later = typing(users, 1, 1_800_000_000_000).with_columns(pl.col("session") + 2)
    data = saved(dict(zip(names, (typing(users), later), strict=True)))
    apart, together = advised(data, "numbers its people from")
    assert (len(apart.people), len(together.people), together.samples.height) == (6, 3, 72)


@pytest.mark.parametrize(
    ("names", "users"),
    [
        (("keys_train.csv", "keys_test.csv"), ("1", "2")),
        (("export-2024-05.csv", "export-2024-06.csv"), ("1", "2")),
        (("oslo.csv", "lund.csv"), ("ada", "bo")),
        (("oslo.csv", "lund.csv"), ("5017", "6230")),
    ],
)
def test_occasions_and_names_that_chance_would_not_share_are_joined(typing, saved, names, users):
    keys = typing(users)
    data = saved({name: keys.filter(session=n) for n, name in enumerate(names)})
    assert load(data).fingerprint == load(keys).fingerprint
