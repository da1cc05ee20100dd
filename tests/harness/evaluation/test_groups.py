"""`--by`, against counts made from the trials themselves."""

import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

import samehand
from samehand.errors import InputError
from samehand.evaluation.store import Store
from samehand.metrics.disparity import worst_to_best
from samehand.reports.participants import unnamed_note

PEOPLE, EACH = 36, 16


def table(noise=2.0):
    rng, user = np.random.default_rng(0), np.repeat(np.arange(PEOPLE), EACH)
    left = user % 3 == 0
    values = rng.normal(size=(PEOPLE, 5))[user] * 2
    values += rng.normal(size=values.shape) * np.where(left, noise, 1)[:, None]
    return pl.DataFrame(
        {
            "user": user,
            "session": np.arange(len(user)) % EACH // 4,
            "hand": np.where(left, "left", "right"),
            "device": np.where(np.arange(len(user)) % 2, "phone", "laptop"),
            **{f"f{index}": column for index, column in enumerate(values.T)},
        }
    )


def with_column(name, values):
    corpus = samehand.data.load(table())
    samples = corpus.samples.with_columns(pl.Series(name, values))
    return samehand.Corpus(samples, corpus.tables)


def groups_of(rows):
    return {row["group"]: row for row in rows.iter_rows(named=True)}


@pytest.mark.parametrize("by", ["hand", "device", "hand:of=probe"])
def test_figures_are_those_of_the_groups_own_trials(by):
    data = table()
    rows = groups_of(samehand.compare(data, "manhattan", by=by))
    trials = Store(None).read("rows", rows[None]["result"]).outcome()
    sample = trials.claim * EACH if by == "hand" else trials.probe
    values = data[by.partition(":")[0]].to_numpy()[sample]
    assert list(rows) == [None, *np.unique(values)]
    for value in np.unique(values):
        own, row = values == value, rows[value]
        assert row["auc"] == pytest.approx(roc_auc_score(trials.genuine[own], trials.score[own]))
        assert row["far"] == pytest.approx(trials.accepted[own & trials.impostor].mean())
        assert row["frr"] == pytest.approx(1 - trials.accepted[own & trials.genuine].mean())
        assert (row["trials"], row["by"]) == (own.sum(), by)
        assert row["eer_low"] < row["eer"] < row["eer_high"]


def test_the_whole_row_is_unchanged_and_stored_groups_come_back():
    plain = samehand.compare(table(), "manhattan", "euclidean")
    first, again = (
        samehand.compare(table(), "manhattan", "euclidean", by=["hand", "DEVICE"]) for _ in "12"
    )
    figures = ["eer", "eer_low", "far", "rank1", "p_beaten", "difference_low"]
    assert first.filter(pl.col("group").is_null())[figures].equals(plain[figures])
    assert again["reused"].all()
    assert again.drop("reused").equals(first.drop("reused"))
    assert samehand.leaderboard().height == 2


def test_the_ratio_finds_a_planted_gap_and_no_other():
    rows = groups_of(samehand.compare(table(), "manhattan", by=["hand", "device"]))
    ratio = rows["left"]["eer"] / rows["right"]["eer"]
    assert rows[None]["group_ratio"] == rows["left"]["group_ratio"] == pytest.approx(ratio)
    assert 1 < rows["left"]["group_ratio_low"] < ratio < rows["left"]["group_ratio_high"]
    assert rows["phone"]["group_ratio_low"] == 1


@pytest.mark.parametrize("truth", [[0.1, 0.1], [0.1] * 12, [0.05, 0.1, 0.2], [0.005, 0.05]])
def test_the_ratios_interval_covers_though_it_picks_the_extremes(truth):
    from scipy.stats import beta

    errors = np.random.default_rng(0).binomial(200, truth, (300, len(truth)))
    low = np.nan_to_num(beta.ppf(0.025, errors, 201 - errors))
    high = beta.ppf(0.975, errors + 1, 200 - errors)
    found = np.array([worst_to_best(run) for run in np.dstack([errors / 200, low, high])])
    ratio = max(truth) / min(truth)
    assert np.mean((found[:, 1] <= ratio) & (ratio <= found[:, 2])) >= 0.94


@pytest.mark.parametrize(
    ("by", "expected"),
    [
        ("age", {"20 to 28": 9, "29 to 37": 9, "38 to 46": 9, "47 to 55": 9}),
        ("age:bands=2", {"20 to 37": 18, "38 to 55": 18}),
        ("age:edges=50+30", {"under 30": 10, "30 to under 50": 20, "50 and over": 6}),
    ],
)
def test_numbers_come_in_bands(by, expected):
    rows = samehand.compare(with_column("age", table()["user"] + 20), "manhattan", by=by)
    assert dict(rows[1:]["group", "people"].iter_rows()) == expected


def test_people_without_a_value_are_a_group_outside_the_ratio():
    ages = [None if user < 6 else float(user % 2) for user in table()["user"]]
    rows = groups_of(samehand.compare(with_column("age", ages), "manhattan", by="age"))
    assert [rows[name]["people"] for name in ("0", "1", "(missing)")] == [15, 15, 6]
    pair = sorted(rows[name]["eer"] for name in "01")
    assert rows[None]["group_ratio"] == pytest.approx(pair[1] / pair[0])


def test_one_person_gives_no_interval():
    names = ["alone" if user == 0 else "rest" for user in table()["user"]]
    rows = groups_of(samehand.compare(with_column("kind", names), "manhattan", by="kind"))
    assert rows["alone"]["eer"] is not None
    assert (rows["alone"]["eer_low"], rows["rest"]["eer_low"] > 0) == (None, True)


def test_by_the_size_of_the_enrolment():
    data = table().filter((pl.col("user") >= 12) | (pl.int_range(pl.len()) % 4 == 0))
    rows = samehand.compare(data, "manhattan", by="enrolment")
    assert dict(rows[1:]["group", "people"].iter_rows()) == {"2": 12, "8": 24}
    assert rows[1:]["rank1"].is_null().all()


def test_frauds_are_set_against_all_genuine_trials():
    fraud = pl.int_range(pl.len()) % EACH == EACH - 1
    corpus = samehand.data.load(table())
    samples = corpus.samples.with_columns(
        user=pl.when(~fraud).then("user"),
        claim=pl.when(fraud).then("user"),
        grade=pl.lit(0, pl.Int8),
        kind=pl.when(fraud).then(pl.lit("fraud")).otherwise(pl.lit("usual")),
    )
    rows = groups_of(samehand.compare(samehand.Corpus(samples, corpus.tables), "knn", by="kind"))
    # These frauds are the victims' own samples.
    assert rows["fraud"]["eer"] > 0.35 > rows["usual"]["eer"]
    assert rows["fraud"]["frr"] is None
    assert "fraud has no genuine trials" in rows["fraud"]["notes"]


@pytest.mark.parametrize(
    ("by", "message"),
    [
        ("hnd", "Did you mean 'hand'"),
        ("f1", "read as a feature"),
        ("hand:bands=2", "does not hold numbers"),
        ("hand:band=2", "Did you mean 'bands'"),
        ("device:of=claim", "one value for each person"),
        ("sample:bands=500", "the limit is 200"),
    ],
)
def test_mistakes(by, message):
    with pytest.raises(InputError, match=message):
        samehand.compare(with_column("sample", range(PEOPLE * EACH)), "manhattan", by=by)


def test_the_table_keeps_a_groups_name_as_text(cli):
    table().with_columns(pl.col("hand").replace("left", "=1+1 & <b>")).write_csv("data.csv")
    words = "compare", "data.csv", "manhattan", "--by", "hand", "--format"
    assert "Worst group over best, in EER: manhattan" in cli(*words, "table").out
    assert ",'=1+1 & <b>," in cli(*words, "csv").out
    assert "=1+1 &amp; &lt;b&gt;" in cli(*words, "html").out


SUITE = """
[[tasks]]
name = "t"
data = "data.csv"
systems = ["./mine.py"]
metrics = ["eer"]
by = "hand"
"""


def test_the_gate_holds_a_group_that_the_whole_would_hide(cli, plugin_file):
    table().write_csv("data.csv")
    plugin_file()
    Path("s.toml").write_text(SUITE)
    assert cli("check", "s.toml", "--update").code == 0
    baseline = Path("results/s.baseline.json")
    stored = json.loads(baseline.read_text())
    [left] = [row for row in stored["rows"] if row.get("group") == "left"]
    left["metrics"]["eer"] -= 0.02
    baseline.write_text(json.dumps(stored))
    done = cli("check", "s.toml", "--format", "json")
    assert [row["group"] for row in done.rows if row["verdict"] == "regressed"] == ["left"]
    assert "./mine.py (hand=left)" in cli("check", "s.toml").out


@pytest.mark.parametrize(
    ("limits", "code"),
    [
        ('group_limits = { "hand=right" = { eer = 0.15 } }', 0),
        ('group_limits = { "hand=left" = { eer = 0.15 } }', 1),
        ("group_limits = { hand = { frr = 0.15 } }", 1),
        ('group_limits = { "hand=lfet" = { eer = 0.15 } }', 2),
        ("limits = { group_ratio = 1.2 }", 1),
        ("limits = { group_ratio = 20 }", 0),
    ],
)
def test_limits_on_groups(cli, plugin_file, limits, code):
    table().write_csv("data.csv")
    plugin_file()
    Path("s.toml").write_text(SUITE + limits)
    assert cli("check", "s.toml", "--update").code == code


def test_scores_are_grouped_with_blanks_and_by_claim_and_stay_synthetic():
    data = "synthetic:like=cmu:users=4"
    samehand.compare(data, "manhattan", "euclidean", name="mine", scores="trials.csv")
    trials = pl.read_csv("trials.csv")
    trials = trials.with_columns(age=pl.when(pl.col("claim") != trials["claim"][0]).then(30))
    rows = samehand.score(trials, by=["age", "claim"], reference="euclidean")
    assert rows["synthetic"].all()
    assert set(rows["group"]) == {None, "30", "(missing)", *trials["claim"]}
    assert set(rows["against"].drop_nulls()) == {"euclidean"}


def test_a_table_of_people_says_what_spoils_a_column():
    Path("study").mkdir()
    press = pl.int_range(pl.len()) * 200
    keys = table().select("user", key=pl.lit("a"), press=press, release=press + 80)
    keys.write_csv("study/keys.csv")
    lines = [f"{user},{20 + user},north" for user in range(1, PEOPLE)]
    Path("study/people.csv").write_text("\n".join(["user,age,site", "0,old,a", "0,old,b", *lines]))
    notes = " ".join(samehand.data.load("study").notes)
    assert "'age' is text and has no bands, since 'old'" in notes
    assert "more than one 'site' in people.csv, such as 0: 1" in notes
    assert "such as 0" not in " ".join(map(unnamed_note, samehand.data.load("study").notes))
    with pytest.raises(InputError, match="would change study"):
        samehand.data.export("study", "study/lists")


def test_a_renamed_reference_keeps_its_tests():
    rows = samehand.compare(table(), "knn", "manhattan", reference="knn")
    renamed = samehand.render(rows.with_columns(pl.col("system").replace("knn", "k-NN")))
    assert "Differences are from k-NN" in renamed
