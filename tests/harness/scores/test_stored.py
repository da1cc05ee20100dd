"""`score` with frames and groups, on the files of `--scores`, and with its rows stored."""

from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest

import samehand
from samehand import InputError

RATES = [f"{name}{end}" for name in ("eer", "auc", "far", "frr") for end in ("", "_low", "_high")]


def trials(gap=2.0, people=12):
    user, claim, turn = np.indices((people, people, 6)).reshape(3, -1)
    score = gap * (user == claim) * (1 + turn % 2) + np.random.default_rng(0).normal(size=len(user))
    device = np.array(["phone", "desk"])[turn % 2]
    columns = {"user": user, "claim": claim, "probe": turn, "score": score, "Device": device}
    return pl.DataFrame(columns | {"age": 20 + 3 * claim})


def test_a_frame_gives_the_row_of_its_file():
    (frame := trials()).write_csv("a.csv")
    pandas = pd.DataFrame(frame.to_dict(as_series=False))
    rows = samehand.score("a.csv", frame, {"ours": pandas}, threshold=1, name="pilot")
    assert rows["system"].to_list() == ["a.csv", "data frame 2", "ours"]
    assert rows.select("task", *RATES, "rank1").unique()["task"].to_list() == ["pilot"]
    own = pl.col("user") == pl.col("claim")
    apart = samehand.score(genuine=frame.filter(own), impostor=frame.filter(~own), dev=frame)
    assert apart["eer"][0] == rows["eer"][0] and apart["far"][0]
    with pytest.raises(InputError, match=r"data frame.*no column is named 'score'"):
        samehand.score(frame.drop("score"))


@pytest.mark.parametrize(
    ("data", "system", "file"),
    [
        ("synthetic:users=11", "manhattan", "all.csv"),
        ("synthetic:like=kmt:users=6", "manhattan", "all.parquet"),
        ("synthetic-search:profiles=4", "rf2", "all.csv"),
    ],
)
def test_written_decisions_give_the_same_far_and_frr(data, system, file):
    ran = samehand.compare(data, system, scores=file)
    assert np.allclose(samehand.score(file)[RATES], ran[RATES])
    assert samehand.score(file, threshold=-np.inf)["far"][0] == 1


def test_a_strange_decision_is_refused():
    samehand.compare("synthetic:users=4", "manhattan", scores="all.csv")
    with pytest.raises(InputError, match="1, 0 or empty, not 'maybe'"):
        samehand.score(pl.read_csv("all.csv").with_columns(accepted=pl.lit("maybe")))


def test_stored_rows_are_ranked_and_drawn(cli):
    trials(2).write_csv("good.csv")
    trials(0.5).write_csv("poor.csv")
    together = cli("score", "good.csv", "poor.csv", "--format", "json").rows
    assert cli("score", "good.csv", "--figure", "det", "--output", "det.svg").code == 0
    assert Path("det.svg").exists() and not Path("results").exists()
    for file in ("./good.csv", "poor.csv", "good.csv"):
        assert cli("score", file, "--results", "results").code == 0
    board = cli("leaderboard", "--format", "json").rows
    same = ("system", "eer", "p_beaten")
    assert [[row[c] for c in same] for row in board] == [[row[c] for c in same] for row in together]
    page = samehand.report().read_text("utf-8")
    assert "poor.csv" in page and "DET curve" in page
    rows = samehand.score({"mine": trials()}, results="other")
    assert samehand.figure("cmc", rows, results="other").axes


def test_files_that_name_nobody_are_never_paired():
    for name, gap in (("a.txt", 1), ("b.txt", 3)):
        trials(gap).select(pl.col("user") == pl.col("claim"), "score").write_csv(
            name, include_header=False
        )
        samehand.score(name, results="results")
    assert samehand.leaderboard()["p_beaten"].to_list() == [None, None]
    assert "b.txt" in samehand.report().read_text("utf-8")


@pytest.mark.parametrize("edited", ["a.csv", "dev.csv"])
def test_an_edited_file_leaves_no_stale_row(cli, edited):
    for name in ("a.csv", "dev.csv"):
        trials().write_csv(name)
    samehand.score("a.csv", dev="dev.csv", results="results")
    samehand.score({"other": trials(people=5)}, results="results")
    trials(0.1, people=9).write_csv(edited)
    assert samehand.leaderboard()["system"].to_list() == ["other"]
    assert f"Not ranked, as {edited} has changed: a.csv." in cli("leaderboard").out
    now = samehand.score("a.csv", dev="dev.csv", results="results")
    assert samehand.leaderboard().filter(system="a.csv")["far"].equals(now["far"])


def test_groups_equal_their_own_files():
    rows = samehand.score(trials(), by=["device", "age:edges=35"], threshold=1, results="results")
    parts = {
        "desk": pl.col("Device") == "desk",
        "phone": pl.col("Device") == "phone",
        "under 35": pl.col("age") < 35,
        "35 and over": pl.col("age") >= 35,
    }
    assert rows["group"].to_list() == [None, *parts]
    for group, chosen in parts.items():
        alone, rates = samehand.score(trials().filter(chosen), threshold=1), RATES[::3]
        assert np.allclose(rows.filter(group=group)[rates], alone[rates])
    assert samehand.leaderboard()["group_ratio"][0] > 1
    with pytest.raises(InputError, match="no column 'hand'"):
        samehand.score(trials(), by="hand")
