import numpy as np
import polars as pl
import pytest

import samehand
from samehand.core.arrays import named_rng
from samehand.protocols.default import Default


def corpus_of(sessions):
    rows = [(user, str(session)) for user, own in sessions.items() for session in own]
    samples = pl.DataFrame(rows, ["user", "session"], orient="row")
    features = pl.DataFrame({"x": np.arange(len(rows), dtype=float)}).with_row_index("sample")
    return samehand.Corpus(samples, {"features": features})


@pytest.mark.parametrize("seed", range(20))
def test_nothing_flatters_whatever_the_shape(seed):
    rng = np.random.default_rng(seed)
    shape = {
        f"u{n}": sorted(rng.integers(4, size=rng.integers(2, 9))) for n in range(rng.integers(2, 9))
    }
    corpus = corpus_of(shape)
    users, sessions = corpus.users, corpus.sessions
    gallery, *halves = Default().folds(corpus, named_rng(0, ""))
    tested = gallery.test.probes.values
    assert sorted([*gallery.enrol, *tested]) == list(range(len(users)))
    for person in range(len(shape)):
        early, late = (rows[users[rows] == person] for rows in (gallery.enrol, tested))
        assert early.max() < late.min()
        assert sessions[early].max() < sessions[late].min() or sessions[late].max() == 0
    for half in halves:
        impostors = users[half.test.last_samples[half.test.claims < 0]]
        assert len(impostors)
        assert not np.isin(impostors, users[half.enrol]).any()
        if half.dev:
            assert not np.isin(tested, [*half.dev.enrol, *half.dev.test.probes.values]).any()


def test_one_session_and_too_little_data_are_said():
    corpus = corpus_of({"ada": [1] * 4, "bo": [1] * 4, "cy": [1]})
    protocol = Default().resolve(corpus)
    assert type(protocol).__name__ == "WithinSession"
    few, _, once = protocol.caveats(corpus)
    assert "(cy)" in few
    assert "One session for everyone" in once


def test_more_evidence_lowers_the_error():
    rows = samehand.compare("synthetic", "ks-clicks", protocol="sessions:probe=1,3:enrol=2,18")
    eer = dict(zip(rows["protocol"], rows["eer"], strict=True))
    assert (
        eer["sessions:probe=3:enrol=18"]
        < eer["sessions:probe=1:enrol=18"]
        < eer["sessions:probe=1:enrol=2"]
    )


def test_a_copied_session_changes_no_result():
    rng = np.random.default_rng(0)
    once = pl.DataFrame(rng.normal(size=(60, 4))).with_columns(user=np.arange(60) // 10, session=1)
    twice = pl.concat([once, once.with_columns(session=2)])
    clean, copied = (samehand.compare(f, "manhattan").row(0, named=True) for f in (once, twice))
    assert copied["eer"] == clean["eer"] > 0.3
    assert "copies" in copied["notes"]
