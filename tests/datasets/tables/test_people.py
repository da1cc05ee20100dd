"""Who the people are, where no column is called user."""

import polars as pl
import pytest

import samehand
from samehand.data import load


@pytest.mark.parametrize(
    "name", ["day{}.csv", "session_{}min.csv", "2024-05-1{}.csv", "day{}/1.csv"]
)
def test_a_folder_of_sessions_is_one_persons(typing, saved, name):
    keys = typing(["ada"])
    days = {name.format(n): keys.filter(session=n)["key", "press", "release"] for n in (0, 1)}
    assert samehand.enrol("profiles", saved(days))["user", "sessions"].rows() == [("study", 2)]


def test_such_files_can_still_be_people(typing, saved):
    keys = typing()
    data = saved(
        {f"session{n}.csv": keys.filter(user=n).drop("user", "session", "sample") for n in "1234"}
    )
    assert any("--column user=@file" in note for note in load(data).notes)
    assert len(load(data, column="user=@file").people) == 4


def test_people_below_their_sessions(typing, saved, advised):
    parts = typing(["ada", "bo", "cy"]).partition_by(
        "user", "session", as_dict=True, include_key=False
    )
    data = saved({f"day{day}/{user}.csv": rows for (user, day), rows in parts.items()})
    turned, as_written = advised(data, "the other way round")
    assert turned.samples["user", "session"].n_unique() == 6 and len(turned.people) == 3
    assert as_written.people.to_list() == ["day0", "day1"]


@pytest.mark.parametrize("header", ["typist", "visitor_id", "id", "name"])
def test_a_column_of_people_under_another_name(typing, saved, advised, header):
    keys = typing().with_columns(session=pl.format("{}-{}", "user", "session"))
    several, one = advised(saved({"log.csv": keys.rename({"user": header})}), "several people")
    assert (several.fingerprint, len(one.people)) == (load(keys).fingerprint, 1)


def test_a_row_number_or_one_name_is_no_such_column(typing, saved):
    keys = typing(["ada"]).rename({"user": "typist"}).with_row_index("id")
    assert load(saved({"ada.csv": keys})).people.to_list() == ["ada"]


def test_a_table_with_no_rows_has_no_columns_to_account_for(typing, saved):
    corpus = load(
        saved({"keys.csv": typing(), "notes.csv": pl.DataFrame(schema=["session", "odd"])})
    )
    assert {use.table for use in corpus.columns} == {"keystrokes"}


def test_both_ways_to_store_an_accent_are_one_name(typing):
    keys = typing(["Jos\u00e9", "bo"])
    apart = pl.when(pl.col("session") == 1).then(pl.col("user").str.normalize("NFD"))
    assert load(keys.with_columns(apart.otherwise("user"))).fingerprint == load(keys).fingerprint


def own_sessions(keys):
    return keys.with_columns(session=pl.format("{}-{}", "user", "session"))


@pytest.mark.parametrize(
    ("header", "names"),
    [
        ("style_id", ["7", "8", "9"]),
        ("ip", ["a", "b", "c"]),
        ("source", ["10.0.0.1", "10.0.0.2", "10.0.0.3"]),
        ("contact", ["a@lab.org", "b@lab.org", "c@lab.org"]),
        ("teilnehmer", ["P01", "P02", "P03"]),
    ],
)
def test_identifiers_in_a_lone_file_may_be_people(typing, saved, advised, header, names):
    keys = own_sessions(typing(names))
    several, _ = advised(saved({"log.csv": keys.rename({"user": header})}), "several people")
    assert several.fingerprint == load(keys).fingerprint


def test_sessions_that_start_anew_under_any_header_may_be_peoples(typing, saved, advised):
    keys = typing(["ada", "bo", "cy"]).drop("sample")
    several, one = advised(saved({"log.csv": keys.rename({"user": "wer"})}), "several people")
    assert (several.fingerprint, len(one.people)) == (load(keys).fingerprint, 1)


def test_files_that_would_be_one_persons_days_may_hold_several(typing, saved, advised):
    keys = typing().drop("sample").rename({"user": "style_id"})
    days = {f"day{n}.csv": keys.filter(session=n) for n in (0, 1)}
    assert len(advised(saved(days), "several people")[0].people) == 4


def test_one_persons_file_may_number_other_things(typing, saved):
    row = pl.int_range(pl.len())
    keys = typing(["ada"]).select(
        pl.exclude("user"),
        stroke_id=row // 4,
        phrase_id="sample",
        run_id="session",
        field=pl.col("key").is_in(list("mari")),
        condition=pl.format("c{}", "session"),
    )
    assert load(saved({"ada.csv": keys})).people.to_list() == ["ada"]
