"""`--errors` against counts made one trial at a time, from the file of `--scores`."""

import csv
from collections import Counter
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import samehand
from samehand.evaluation import scoring

DATA = "synthetic:users=6"
ABSTAINS = "np.where(x[:, :1] > 0.8, np.nan, -distance)"


def read(path):
    with Path(path).open(newline="") as file:
        return list(csv.DictReader(file))


def brute_force(trials, accepts=lambda trial: trial["accepted"] == "1"):
    """(errors, trials, abstained) by kind and name, for those with an error."""
    tried, wrong, silent = Counter(), Counter(), Counter()
    for trial in trials:
        whose = {
            "1": {"rejected": "claim", "sample rejected": "probe"},
            "0": {"broken into": "claim", "getting in": "user", "sample getting in": "probe"},
        }.get(trial["genuine"], {})
        for key in ((kind, trial[column]) for kind, column in whose.items()):
            is_wrong = accepts(trial) != (trial["genuine"] == "1")
            tried[key] += 1
            wrong[key] += is_wrong
            silent[key] += is_wrong and not trial["score"]
    return {key: (wrong[key], tried[key], silent[key]) for key in +wrong}


def found(rows):
    counts = ("errors", "trials", "abstained")
    return {(r["kind"], r["sample"] or r["person"]): tuple(int(r[c]) for c in counts) for r in rows}


def both(data, *systems, **options):
    rows = samehand.compare(data, *systems, scores="s.csv", errors="e.csv", **options)
    return rows, read("s.csv"), read("e.csv")


@pytest.mark.parametrize(
    ("data", "system", "options"),
    [
        (DATA, "./mine.py", {}),
        (DATA, "manhattan", {"repeats": 3}),
        ("synthetic:like=kmt:users=6", "manhattan", {}),  # impostors have no names
        ("synthetic-search:profiles=4", "rf2", {}),  # five grades
    ],
)
def test_counts_equal_brute_force(plugin_file, data, system, options):
    plugin_file(score=ABSTAINS)
    rows, trials, errors = both(data, system, **options)
    assert errors and found(errors) == brute_force(trials)
    assert (system == "./mine.py") == any(int(row["abstained"]) for row in errors)
    assert ("kmt" in data) == (("getting in", "") in found(errors))
    for (kind,), same in pl.read_csv("e.csv").group_by("kind"):
        assert same["share"].sum() == pytest.approx(1), kind
        assert same["errors"].is_sorted(descending=True)
        assert np.allclose(same["rate"], same["errors"] / same["trials"])
    assert ("added over 3 seeds" in samehand.render(rows)) == bool(options)


def test_without_a_threshold_it_takes_the_eer_point_and_says_so():
    rows, trials, errors = both("synthetic:like=cmu:users=4", "manhattan", protocol="cmu-genuine")
    assert rows["far"][0] is None and {row["threshold"] for row in errors} == {"EER point"}
    scores = np.array([float(trial["score"]) for trial in trials])
    genuine = np.array([trial["genuine"] == "1" for trial in trials])
    gaps = [abs((scores[genuine] < t).mean() - (scores[~genuine] >= t).mean()) for t in scores]
    point = scores[np.argmin(gaps)]
    assert found(errors) == brute_force(trials, lambda trial: float(trial["score"]) >= point)
    furthest = trials[np.where(genuine, scores, np.inf).argmin()]
    first = next(row for row in errors if row["kind"] == "sample rejected")
    assert (first["sample"], float(first["score"])) == (furthest["probe"], float(furthest["score"]))
    assert "no threshold" in samehand.render(rows, width=200)


def test_a_protocol_that_only_ranks_has_no_decisions():
    rows = samehand.compare(
        "synthetic:users=3:sessions=20", "knn", protocol="random-halves", errors="e.csv"
    )
    assert "no decisions" in samehand.render(rows) and read("e.csv") == []


def test_groups_have_rows_of_their_own():
    _, trials, errors = both(DATA, "manhattan", by="session")
    groups = {row["group"] for row in errors}
    assert len(groups) > 1
    for group in groups:
        own = [trial for trial in trials if group in ("", trial["probe"].split("/")[1])]
        assert found(row for row in errors if row["group"] == group) == brute_force(own)


def test_a_pooled_probe_goes_by_its_last_sample():
    errors = samehand.why(DATA, "manhattan", protocol="sessions:probe=2").drop_nulls("sample")
    corpus = samehand.data.load(DATA)
    labelled = corpus.samples.with_columns(id=corpus.ids)
    second = labelled.filter(pl.int_range(pl.len()).over("user", "session") % 2 == 1)
    assert errors.height and set(errors["sample"]) <= set(second["id"])


def test_thinned_counts_are_exact_or_marked(monkeypatch):
    monkeypatch.setattr(scoring, "MAX_KEPT_SCORES", 1000)
    monkeypatch.setattr(scoring, "THINNED_SCORES", 1000)
    rows, trials, errors = both("synthetic:users=20", "manhattan")
    truth, guessed = brute_force(trials), ("getting in", "sample getting in")
    assert {row["kind"] for row in errors if row["estimated"] == "true"} == set(guessed)
    exact = found(row for row in errors if row["estimated"] == "false")
    assert exact == {key: counts for key, counts in truth.items() if key[0] not in guessed}
    totals = [sum(n[0] for k, n in t.items() if k[0] == guessed[0]) for t in (found(errors), truth)]
    assert totals[0] == pytest.approx(totals[1], rel=0.2)
    assert "Estimated from some" in samehand.render(rows)


def test_a_reused_row_gives_the_same_and_the_store_names_no_sample(cli):
    samehand.compare(DATA, "manhattan", "knn")
    result = cli("compare", DATA, "manhattan", "knn", "--errors", "reused.csv")
    assert "Reused from an earlier run: all rows" in result.out
    assert result.out.count("who is behind its errors") == 2
    samehand.compare(DATA, "manhattan", "knn", errors="new.csv", results="other")
    assert read("reused.csv") == read("new.csv")
    assert samehand.why(DATA, "manhattan", "knn")["errors"].equals(pl.read_csv("new.csv")["errors"])
    sample = next(row["sample"] for row in read("new.csv") if row["sample"])
    assert sample in result.out
    assert not any(sample.encode() in file.read_bytes() for file in Path("other").rglob("*.npz"))


def test_a_suite_may_ask_for_the_table_alone(cli):
    task = f'[[tasks]]\ndata = "{DATA}"\nsystems = ["manhattan"]\n'
    Path("s.toml").write_text(f'{task}name = "a"\ndetails = ["errors"]\n{task}name = "b"\n')
    assert cli("run", "s.toml").out.count("who is behind") == 1
    assert not list(Path().glob("*.csv"))
    assert cli("run", "s.toml", "--errors", "all.csv").out.count("who is behind") == 2
    assert {row["task"] for row in read("all.csv")} == {"a", "b"}


def features(path):
    user = np.array(["=1+1", "@x", "+y", "-z"])[np.arange(80) % 4]
    speed = np.random.default_rng(0).normal(size=80)
    pl.DataFrame({"user": user, "session": np.arange(80) // 20, "speed": speed}).write_csv(path)


def test_names_stay_text():
    features("data.csv")
    samehand.compare("data.csv", "manhattan", errors="e.csv")
    assert {row["person"] for row in read("e.csv")} == {"'=1+1", "'@x", "'+y", "'-z"}
    assert "=1+1" in samehand.why("data.csv", "manhattan")["person"]


@pytest.mark.parametrize(
    "path", ["data/d.csv", "link.csv", "data/e.csv", "mine.py", "mine.py/e.csv"]
)
def test_a_bad_path_fails_before_the_work(cli, plugin_file, path):
    Path("data").mkdir()
    features("data/d.csv")
    Path("link.csv").symlink_to("data/d.csv")
    before = Path("data/d.csv").read_bytes()
    plugin_file(on_fit="open('fitted', 'w')")
    assert cli("compare", "data", "./mine.py", "--errors", path).code == 2
    assert not Path("fitted").exists() and Path("data/d.csv").read_bytes() == before


def test_a_full_disk_leaves_the_old_file(cli, full_disk):
    samehand.compare(DATA, "manhattan", errors="out/e.csv")
    before = Path("out/e.csv").read_bytes()
    with full_disk(), pytest.raises(OSError, match="Nothing was changed"):
        samehand.compare(DATA, "knn", errors="out/e.csv")
    assert [file.read_bytes() for file in Path("out").iterdir()] == [before]
