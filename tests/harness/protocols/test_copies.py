import logging
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import samehand
from samehand.core.corpus import Corpus
from samehand.plugins import registry
from samehand.plugins.interfaces import Protocol
from samehand.protocols.copies import copies_of


def people(count=8, samples=12, width=6, spread=1.0, tick=1e-4, seed=0):
    """Two sessions each."""
    rng = np.random.default_rng(seed)
    users = np.repeat(np.arange(count), samples)
    values = (
        20 + rng.normal(size=(count, width))[users] + rng.normal(0, spread, (len(users), width))
    )
    return pl.DataFrame((values / tick).round() * tick).with_columns(
        user=pl.Series([f"u{user}" for user in users]),
        session=pl.Series(np.arange(len(users)) % samples * 2 // samples).cast(pl.String),
    )


def corpus_of(*frames):
    rows = pl.concat(frames, how="diagonal")
    features = rows.select("^column.*$").with_row_index("sample")
    return Corpus(rows.select(pl.exclude("^column.*$")), {"features": features})


def as_keys(corpus):
    """The features as the gaps between presses."""
    press = corpus.tables["features"].drop("sample").to_numpy().cumsum(axis=1)
    sample = np.arange(press.size) // press.shape[1]
    keys = {"sample": sample, "key": "a", "press": press.ravel(), "release": press.ravel() + 5}
    return Corpus(corpus.samples, {"keys": pl.DataFrame(keys)}, trials=corpus.trials)


def marked(flags):
    return np.flatnonzero(flags).tolist()


def under(frame, **labels):
    return frame.with_columns(**{name: pl.lit(value) for name, value in labels.items()})


@pytest.mark.parametrize("form", [lambda corpus: corpus, as_keys])
@pytest.mark.parametrize("count", [2, 8])
def test_odd_rows_and_people_do_not_hide_the_copies_of_others(count, form):
    clean = people(count, width=12, tick=0.1)
    odd = {
        "repeated": under(clean[::5], session="9"),
        "disputed": under(clean[1:3], user="u1"),
        "second_account": pl.concat(under(clean[:12].reverse(), user=name) for name in "abc"),
    }
    coarse = under(people(1, 60, width=12, spread=0.3, tick=2, seed=1), user="coarse")
    assert coarse.is_duplicated().sum() > 10
    copies, start = copies_of(form(corpus_of(clean, *odd.values(), coarse))), len(clean)
    for reason, rows in odd.items():
        originals = [1, 2] if reason == "disputed" else []
        assert marked(getattr(copies, reason)) == [*originals, *range(start, start + len(rows))]
        start += len(rows)


@pytest.mark.parametrize("form", [lambda corpus: corpus, as_keys])
@pytest.mark.parametrize("width", [1, 2, 3, 4, 6])
@pytest.mark.parametrize(("count", "samples"), [(4, 200), (40, 20), (400, 6)])
def test_samples_that_are_alike_by_chance_stay(count, samples, width, form):
    rows = people(count, samples, width, spread=0.7, tick=1)
    assert rows.drop("user", "session").is_duplicated().any()
    assert not copies_of(form(corpus_of(rows))).any.any()


def test_derived_features_and_idle_samples_are_no_evidence():
    a, b = pl.col("column_0"), pl.col("column_1")
    rows = people(20, 30, width=2, spread=2, tick=1)
    derived = rows.with_columns(column_2=a / b, column_3=a + b, column_4=(a * b).log())
    idle = people().with_columns(pl.col("^column.*$") * (pl.int_range(pl.len()) % 5 > 0))
    assert not copies_of(corpus_of(derived)).any.any()
    assert not copies_of(corpus_of(idle)).any.any()


def test_a_script_repeats_honestly_but_a_log_exported_twice_does_not():
    def commands(blocks):
        pages = np.concatenate(blocks).astype(str)
        position = np.arange(len(pages))
        visits = pl.DataFrame({"sample": position // 20, "time": position, "page": pages})
        return Corpus(
            pl.DataFrame({"user": "a", "session": ["1"] * len(blocks)}), {"visits": visits}
        )

    work = list(np.random.default_rng(0).integers(50, size=(15, 20)))
    script = list(np.arange(60 * 20).reshape(60, 20) % 11)
    assert not copies_of(commands([*work, *script, work[3]])).any.any()
    assert marked(copies_of(commands(work + work)).any) == list(range(15, 30))


def test_coarse_data_exported_twice_shows_by_its_order():
    rows = people(6, 30, width=2, spread=3, tick=1)
    assert marked(copies_of(corpus_of(rows, under(rows, session="9"))).any) == list(range(180, 360))


def test_misfiled_rows_and_second_accounts_do_not_flatter():
    once = people(samples=20, spread=2)
    twice = pl.concat([once, once.with_columns(pl.col("session") + "b")])
    clean, misfiled, doubled = (
        samehand.compare(pl.concat(frames), "knn").row(0, named=True)
        for frames in (
            [once],
            [twice, under(once[:2], user="u1")],
            [twice, under(once[:20], user="v")],
        )
    )
    assert doubled["eer"] == clean["eer"] == pytest.approx(misfiled["eer"], abs=0.03)
    assert "another's samples: 1 person (v)" in doubled["notes"]
    assert "more than one person: 6, of 2 people (u0, u1)" in misfiled["notes"]


@pytest.mark.parametrize(
    "name", ["sessions", "listed", "unseen-impostors", "replay", "takeover", "same-person"]
)
def test_no_protocol_tests_a_copy_of_an_enrolment_sample(name):
    rows = people(width=12, tick=0.1)
    copied = under(rows.filter(session="0")[::2], session="1")
    if name in ("listed", "unseen-impostors"):
        listed = pl.concat([copied, rows.filter(session="1")])
        frames = [listed.with_columns(claim="user", grade=1), rows.filter(session="0")]
    else:
        frames = [rows, copied]
    corpus, protocol = as_keys(corpus_of(*frames)), registry.create(Protocol, name)
    values = pl.concat(frames, how="diagonal").select("^column.*$").rows()
    for fold in protocol.folds(corpus, np.random.default_rng(0)):
        enrolled = {values[sample] for sample in fold.enrol}
        assert len(fold.test)
        assert not enrolled & {values[sample] for sample in fold.test.probes.values}
    assert "earlier samples: 24." in protocol.caveats(corpus)[0]


def test_listed_impostor_trials_stay_whatever_they_equal():
    rows = people()
    attacks = [under(rows[:3], claim=victim, grade=0) for victim in ("u1", "u2")]
    assert not copies_of(corpus_of(rows, *attacks)).any.any()


def test_enrolling_another_s_samples_erases_nothing(caplog):
    rows = people()
    samehand.enrol("profiles", rows, "manhattan")
    added = pl.concat([under(rows[:12], user="v"), under(rows[12:14], user="u5"), rows[30:32]])
    with caplog.at_level(logging.WARNING, "samehand"):
        enrolled = samehand.enrol("profiles", added)
    assert enrolled["samples"].to_list() == [12] * 8
    assert "Skipped for that: 14." in caplog.text


def test_a_double_submission_shows_in_three_whole_numbers():
    rows = people(6, 10, width=3, spread=20, tick=1)
    assert marked(copies_of(corpus_of(rows, rows[::5])).any) == list(range(60, 72))


VALUES, ROW = pl.col("^column.*$"), pl.int_range(pl.len())
EXPORTS = {
    "14 decimals": [VALUES.round(14)],
    "2 decimals": [VALUES.round(2)],
    "6 digits": [VALUES.round_sig_figs(6)],
    "single precision": [VALUES.cast(pl.Float32).cast(pl.Float64)],
    "one column rounded": [pl.col("column_3").round()],
    "one column in another unit": [pl.col("column_3") * 10],
    "a blank in each row": [pl.when(n != ROW % 12).then(f"column_{n}") for n in range(12)],
}


@pytest.mark.parametrize("export", EXPORTS)
@pytest.mark.parametrize("reason", ["repeated", "second_account"])
def test_a_second_export_shows_though_it_is_not_exact(export, reason):
    rows = people(width=12, tick=1e-15)
    again = under(rows.with_columns(EXPORTS[export]), session="9")
    if reason == "second_account":
        again = again.with_columns(pl.col("user") + "b")
    copies = copies_of(corpus_of(rows, again))
    assert marked(copies.any) == marked(getattr(copies, reason)) == list(range(96, 192))


@pytest.mark.parametrize("decimals", [0, 1, 3])
def test_events_show_with_their_times_rounded(decimals):
    rows = people(width=12, spread=3, tick=1e-9)
    corpus = as_keys(corpus_of(rows, under(rows, session="9")))
    times = pl.col("press", "release")
    rounded = pl.when(pl.col("sample") >= 96).then(times.round(decimals)).otherwise(times)
    corpus = Corpus(corpus.samples, {"keys": corpus.tables["keys"].with_columns(rounded)})
    assert marked(copies_of(corpus).any) == list(range(96, 192))


def test_a_rounded_export_does_not_flatter():
    once = people(samples=20, spread=2)
    twice = pl.concat([once, once.with_columns(VALUES.round(3), pl.col("session") + "b")])
    clean, doubled = (samehand.compare(rows, "knn")["eer"][0] for rows in (once, twice))
    assert doubled == clean > 0.2


SHARED = pl.col(f"column_{n}" for n in range(20))
ALIKE = {
    "a person's constants": [SHARED.first().over("user")],
    "a session's constants": [SHARED.first().over("user", "session")],
    "a failed sensor": [pl.when(ROW % 17 == 0).then(-1).otherwise(SHARED).name.keep()],
    "mostly zeros": [VALUES * (VALUES > 22)],
    "mostly gaps": [pl.when(VALUES > 21).then(VALUES.round())],
    "whole numbers": [(VALUES / 2).round()],
    "a large offset": [VALUES + 1e9],
    "a small unit": [VALUES * 1e-9],
}


@pytest.mark.parametrize("case", ALIKE)
@pytest.mark.parametrize(("count", "samples"), [(10, 100), (200, 4), (50, 12)])
def test_samples_that_agree_in_most_columns_for_a_reason_stay(case, count, samples):
    rows = people(count, samples, width=24).with_columns(ALIKE[case])
    assert not copies_of(corpus_of(rows)).any.any()


@pytest.mark.parametrize("export", ["seconds", "seconds and percent", "rounded seconds"])
def test_a_second_export_shows_in_another_unit(export):
    rows = people(width=12, spread=3, tick=1e-15)
    factors = [100 if "percent" in export and n % 2 else 0.001 for n in range(12)]
    again = rows.with_columns(pl.col(f"column_{n}") * factors[n] for n in range(12))
    again = again.with_columns(VALUES.round(6)) if "rounded" in export else again
    copies = copies_of(corpus_of(rows, under(again, session="9")))
    assert marked(copies.any) == marked(copies.repeated) == list(range(96, 192))


def test_rows_with_like_digits_by_chance_stay():
    rows = people(20, 50, width=6).with_columns((10 ** ((VALUES - 20) / 2)).name.keep())
    assert not copies_of(corpus_of(rows.with_columns(VALUES.round_sig_figs(2)))).any.any()


@pytest.mark.parametrize("name", ["graded", "leave-profile-out"])
def test_graded_folds_never_learn_from_a_copy_of_what_they_test(name):
    rows = people(4, 20, width=12, tick=0.1)
    enrolled, rated = rows.filter(session="0"), rows.filter(session="1")
    rated = rated.with_columns(claim="user", grade=ROW % 5)
    copied = under(enrolled[::4], session="1", grade=3).with_columns(claim="user")
    frames = enrolled, rated, under(rated.filter(pl.col("grade") < 3), claim="u0"), copied
    samples = pl.concat(frames, how="diagonal_relaxed")
    corpus, values = replace(corpus_of(samples), levels=5), samples.select(VALUES).rows()
    protocol = registry.create(Protocol, name)
    folds = protocol.folds(corpus, np.random.default_rng(0))
    for fold in folds:
        learnt = {values[sample] for sample in (*fold.enrol, *fold.graded.last_samples)}
        assert not learnt & {values[sample] for sample in fold.test.last_samples}
    assert sum(len(fold.test) for fold in folds) == 40 + 24
    assert "earlier samples: 10." in protocol.caveats(corpus)[0]
