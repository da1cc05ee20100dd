import json
from dataclasses import replace
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import samehand
from samehand.algorithms.recommended.recommended import Recommended, Summed
from samehand.core.corpus import TRIAL_COLUMNS
from samehand.evaluation.loop import evaluate
from samehand.modalities.keys import Keys
from samehand.modalities.pointer import Pointer
from samehand.plugins.workspace import Workspace
from samehand.profiles import deciding
from samehand.profiles.evidence import Deprived


@pytest.fixture(scope="module")
def corpus():
    return samehand.data.load("synthetic:users=24")


def part(corpus, people, sessions):
    return corpus.take(
        np.flatnonzero(np.isin(corpus.users, people) & np.isin(corpus.sessions, sessions))
    )


@pytest.mark.parametrize("system", ["knn", "ann", "ks-clicks", "markov", "logistic", "recommended"])
def test_verify_gives_the_scores_of_the_loop(corpus, system):
    enrolled = np.flatnonzero((corpus.users < 5) & (corpus.sessions < 4))
    probes = np.flatnonzero((corpus.users < 8) & (corpus.sessions == 4))
    samehand.enrol("profiles", corpus.take(enrolled), system, seed=3)
    decisions = samehand.verify("profiles", corpus.take(probes), claim="user2")
    [found] = samehand.plugins.systems.resolve(system)
    fold = samehand.Fold("", enrolled, samehand.Trials.of(probes, 1))
    masked = samehand.data.load(corpus, keys="masked")
    expected = evaluate(masked, fold, found.algorithm, 3).score
    np.testing.assert_allclose(decisions["score"], expected, 0, 1e-9)  # digests order the sums


def test_the_far_holds_on_strangers_and_identify_can_say_nobody(corpus):
    samehand.enrol("profiles", part(corpus, range(12), range(4)), "logistic", far=0.05)
    profiles = samehand.Profiles("profiles")
    own, strangers = part(corpus, range(12), [4]), part(corpus, range(12, 24), range(5))
    tried = pl.concat(profiles.verify(strangers, person) for person in profiles.people)
    assert (tried["decision"] == "accept").mean() < 0.1
    assert (profiles.verify(own)["decision"] == "accept").mean() > 0.75
    assert (profiles.identify(strangers)["decision"] == "nobody enrolled").mean() > 0.8
    named = profiles.identify(own).filter(decision="identified")
    assert len(named) > 15
    assert (named["person"] == named["user"]).mean() > 0.95


def test_too_little_evidence_is_never_an_acceptance(corpus):
    samehand.enrol("profiles", part(corpus, range(5), range(4)), "knn", far=0.9)
    own = part(corpus, range(5), [4])
    scraps = {n: t.filter(pl.int_range(pl.len()).over("sample") < 4) for n, t in own.tables.items()}
    for tables in (scraps, {"browser": own.tables["browser"]}):
        for decide in (samehand.verify, samehand.identify):
            decisions = decide("profiles", replace(own, tables=tables))["decision"]
            assert set(decisions) == {"too little evidence"}


def test_people_can_be_added_one_by_one_and_removed(corpus, cli):
    for person in range(4):
        samehand.enrol("profiles", part(corpus, [person], range(3)), "som")
    again = samehand.enrol("profiles", part(corpus, range(4), range(4)))
    assert again["samples"].to_list() == [24] * 4
    assert cli("enrol", "profiles", "--remove", "user2").code == 0
    assert samehand.Profiles("profiles").people == ["user1", "user3", "user4"]
    with ZipFile("profiles/profiles.zip") as archive:
        keys = pl.read_parquet(archive.read("keys.parquet"))
    assert len(keys) == len(part(corpus, [0, 2, 3], range(4)).tables["keys"])
    assert cli("enrol", "profiles", "--remove", "user2").code == 2


@pytest.mark.parametrize(
    "named", ["./trap.py", "sum:members=(./trap.py)+som", "knn:view=trap.py", "trap.Class"]
)
def test_opening_profiles_runs_no_code_that_they_name(corpus, named):
    samehand.enrol("profiles", part(corpus, range(3), range(3)), "som")
    Path("trap.py").write_text("open('ran', 'w')")
    with ZipFile("profiles/profiles.zip") as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    stored = json.loads(members["settings.json"])
    stored["settings"]["system"] = named
    with ZipFile("profiles/profiles.zip", "w") as archive:
        for name, content in (members | {"settings.json": json.dumps(stored)}).items():
            archive.writestr(name, content)
    with pytest.raises(samehand.InputError, match="not built in"):
        samehand.Profiles("profiles")
    assert not Path("ran").exists()


def test_the_caller_can_name_a_file_plugin(cli, plugin_file):
    plugin_file()
    assert (
        cli("enrol", "profiles", "synthetic:users=4", "--system", "./mine.py", "--far", "0.2").code
        == 0
    )
    assert cli("verify", "profiles", "synthetic:users=4").code == 2
    result = cli(
        "verify", "profiles", "synthetic:users=4", "--system", "./mine.py", "--claim", "user1"
    )
    assert result.code == 1
    assert "accept" in result.out
    assert "reject" in result.out


@pytest.mark.parametrize("kept", ["keys", "pointer"])
def test_leaving_out_a_kind_of_data_does_not_raise_the_far(corpus, kept):
    system = "product:members=(som:view=keyboard)+ks-clicks"
    samehand.enrol("profiles", part(corpus, range(12), range(4)), system, far=0.02)
    profiles, strangers = samehand.Profiles("profiles"), part(corpus, range(12, 24), range(5))
    partial = replace(strangers, tables={kept: strangers.tables[kept]})
    tried = pl.concat(profiles.verify(partial, person) for person in profiles.people)
    assert (tried["decision"] == "accept").mean() < 0.04


def test_a_sum_shares_only_the_scores_that_a_lost_kind_cannot_change(corpus, monkeypatch):
    monkeypatch.setattr(Keys, "systems", ("scaled-manhattan:view=keyboard",))
    monkeypatch.setattr(Pointer, "systems", ("scaled-manhattan:view=keyboard+mouse",))  # reads both
    few = part(corpus, range(3), [0])
    few = replace(few, tables={name: few.tables[name] for name in ("keys", "pointer")})
    fold = samehand.Fold(
        "", np.flatnonzero(np.arange(18) % 6), samehand.Trials.of(np.array([0, 6]))
    )

    def scores():
        workspace = Workspace.of(few)
        systems = (Deprived(Recommended(), lost) for lost in [(), ("keys",), ("pointer",)])
        return np.array([evaluate(few, fold, s, workspace=workspace).score for s in systems])

    shared = scores()
    monkeypatch.delattr(Summed, "wrapping")
    np.testing.assert_array_equal(shared, scores())
    assert len(np.unique(shared[:, 0])) == 3


def test_a_row_with_most_features_missing_is_too_little_evidence():
    table = pl.DataFrame(np.random.default_rng(0).normal(size=(80, 10)))
    table = table.with_columns(user=np.arange(80) // 20)
    samehand.enrol("profiles", table, "scaled-manhattan")
    decisions = samehand.verify("profiles", table.select("user", *table.columns[:8]))
    assert set(decisions["decision"]) == {"too little evidence"}


def test_an_enrolled_feature_stays_one_though_it_is_constant_in_the_probes():
    table = pl.DataFrame(np.random.default_rng(0).normal(size=(80, 3)))
    table = table.with_columns(user=np.arange(80) // 20)
    samehand.enrol("profiles", table, "scaled-manhattan", far=0.5)
    probes = table.with_columns(column_0=pl.col("user") / 10)
    together, alone = (samehand.verify("profiles", rows) for rows in (probes, probes.head(1)))
    assert together.head(1).equals(alone)
    assert "too little evidence" not in together["decision"]


def test_a_probe_with_several_claims_keeps_its_own_number(corpus):
    samehand.enrol("profiles", part(corpus, range(5), range(4)), "knn")
    trials = pl.DataFrame(
        {"probe": [0, 1, 2, 2], "claim": ["user1", "user1", "user1", "user2"], "grade": 0}
    )
    listed = replace(part(corpus, [0], [4]), trials=trials.cast({"probe": pl.UInt32}))
    assert samehand.verify("profiles", listed).filter(claim="user2")["sample"].to_list() == [3]


def test_a_probe_is_scored_once_for_all_its_claims(corpus, monkeypatch):
    samehand.enrol("profiles", part(corpus, range(5), range(4)), "scaled-manhattan")
    profiles, probes = samehand.Profiles("profiles"), part(corpus, [0], [4])
    pairs = [(0, n) for n in (5, 1, 2, 3, 4, 9)] + [(1, 2), (2, 3), (2, 1), (3, 5), (4, 2)]
    trials = pl.DataFrame([(p, f"user{n}", 0) for p, n in pairs], TRIAL_COLUMNS, orient="row")
    alone = {name: profiles.verify(probes, name) for name in profiles.people}
    scored, score = [], deciding._score
    monkeypatch.setattr(deciding, "_score", lambda *given: scored.append(given[2]) or score(*given))
    rows = profiles.verify(replace(probes, trials=trials))
    assert sum(map(len, scored)) == probes.samples.height
    for row in rows.filter(pl.col("claim") != "user9").rows(named=True):
        assert row == pytest.approx(alone[row["claim"]].row(row["sample"] - 1, named=True))


@pytest.mark.parametrize(
    ("spoilt", "reason"),
    [
        ({"release": pl.col("press")}, "every key hold is 0 ms"),
        ({name: pl.col(name) / 1000 for name in ("press", "release")}, "no human sense"),
        ({name: pl.col(name) + 2e15 for name in ("press", "release")}, "not milliseconds"),
        ({"release": pl.lit(None)}, "no usable rows"),
    ],
)
def test_one_persons_unusable_times_cost_only_their_rows(corpus, spoilt, reason):
    own = replace(corpus, tables={"keys": corpus.tables["keys"]})
    samehand.enrol("profiles", part(own, range(4), range(2)), "scaled-manhattan")
    profiles, probes = samehand.Profiles("profiles"), part(own, range(3), [4])
    keys = probes.tables["keys"]
    frame = keys.hstack(probes.samples["user", "session"][keys["sample"]])
    good = frame.filter(pl.col("user") != "user2")
    bad = frame.filter(user="user2").with_columns(**spoilt).cast(frame.schema)
    for decide in profiles.verify, profiles.identify:
        rows = decide(pl.concat([good, bad]))
        assert_frame_equal(rows.filter(pl.col("user") != "user2"), decide(good))
        theirs = rows.filter(user="user2")
        assert theirs["decision"].to_list() == ["too little evidence"] * 6
        assert theirs["reason"].str.contains(reason).all()
        with pytest.raises(samehand.InputError):
            decide(bad)


def test_exported_data_can_be_verified(corpus, cli):
    samehand.enrol("profiles", part(corpus, range(3), range(2)), "scaled-manhattan")
    assert cli("data", "export", "synthetic:users=4:sessions=2", "export").code == 0
    assert samehand.verify("profiles", "export/data", "user1")["score"].is_not_null().all()


def test_a_system_that_scores_nan_is_told_so(corpus):
    class Blank(samehand.Algorithm):
        def fit(self, enrolment, rng):
            return self

        def score(self, probes, claims):
            return np.full((len(probes), len(claims)), np.nan)

    with pytest.raises(samehand.InputError, match="scores are NaN in all"):
        samehand.enrol("profiles", part(corpus, range(3), [0]), Blank())


def test_each_decision_has_its_reason_and_an_unknown_claim_costs_only_its_row(corpus):
    samehand.enrol("profiles", part(corpus, range(5), range(4)), "logistic", far=0.1)
    profiles, probes = samehand.Profiles("profiles"), part(corpus, [0, 1, 9], [4])

    def reasons(data, claim=None):
        return set(profiles.verify(data, claim)["decision", "reason"].rows())

    mixed = profiles.verify(probes)
    assert mixed.filter(user="user10")["decision", "score", "reason"].unique().rows() == [
        ("reject", None, "not enrolled")
    ]
    assert mixed.head(12).equals(profiles.verify(part(corpus, [0, 1], [4])))
    assert reasons(probes, "user1") == {("accept", None), ("reject", "low score")}
    no_keys = replace(probes, tables={n: t for n, t in probes.tables.items() if n != "keys"})
    assert ("reject", "low score, with too little data in keys") in reasons(no_keys, "user1")
    [(decision, reason)] = reasons(replace(probes, tables={}), "user1")
    assert decision == "too little evidence"
    assert "keys, pointer" in reason
    with pytest.raises(samehand.InputError, match="user1"):
        profiles.verify(probes, "usr1")


def test_a_shortlist_names_those_whom_scoring_everyone_would(corpus, monkeypatch):
    monkeypatch.setattr(Keys, "systems", ("free-text:steps=30",))
    samehand.enrol("profiles", part(corpus, range(20), range(2)), far=0.3)
    profiles, probes = samehand.Profiles("profiles"), part(corpus, range(14, 24), [4])
    whole = profiles.identify(probes)
    monkeypatch.setattr(deciding, "FEWEST_TO_SHORTLIST", 20)
    monkeypatch.setattr(deciding, "SHORTLIST", 8)
    scored, score = [], deciding._score
    monkeypatch.setattr(deciding, "_score", lambda *given: scored.append(given[3]) or score(*given))
    short = profiles.identify(probes)
    assert short["decision", "person"].equals(whole["decision", "person"])
    named = whole["person"].is_not_null()
    assert named.sum() > 10
    np.testing.assert_allclose(short["score"].filter(named), whole["score"].filter(named), 1e-5)
    assert {len(claims) for claims in scored} == {8}
    no_keys = replace(probes, tables={"pointer": probes.tables["pointer"]}).take(np.arange(3))
    assert profiles.identify(no_keys)["score"].is_not_null().all()
