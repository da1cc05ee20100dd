"""Export, and the systems that come back."""

import csv
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import samehand
from samehand import Corpus, InputError

MANUAL = Path(__file__).parents[3] / "docs" / "outside.md"
NAMES = ["=1+1", "-x", "+y", "@z", "a,b", 'say "hi"', "two\nlines", "'=1+1", "007", "u2", "u10"]
FILLED = """
import samehand
from samehand.algorithms.classic.knn import Knn

class Filled(samehand.Algorithm):
    def fit(self, enrolment, rng):
        return enrolment.filled().fit(Knn())
"""


def people(names=tuple(f"u{n}" for n in range(8, 16)), lacking=0, seed=0):
    """Four sessions of five samples. The first `lacking` people have no feature `c`."""
    rng, who = np.random.default_rng(seed), np.repeat(np.arange(len(names)), 20)
    x = rng.normal(size=(len(names), 3))[who] + rng.normal(size=(len(who), 3)) + 1
    x[who < lacking, 2] = np.nan
    sessions = np.tile(np.repeat(list("wxyz"), 5), len(names))
    samples = pl.DataFrame({"user": np.array(names)[who], "session": sessions, "hand": "=left"})
    features = pl.DataFrame(x, ["a", "b", "=c"]).with_row_index("sample")
    return Corpus(samples, {"features": features})


def table(path):
    return pl.read_csv(path, infer_schema=False)


def rows(path):
    with Path(path).open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def scored(folder="lists", measure=lambda probe, mean: -np.nansum(np.abs(probe - mean))):
    """The exported trials, with scores from the exported files alone."""
    vectors = {
        row.pop("sample"): np.array([*row.values()], float)
        for row in rows(f"{folder}/data/features.csv")
    }
    enrolled, pooled = {}, {}
    for row in rows(f"{folder}/enrolment.csv"):
        enrolled.setdefault((row["fold"], row["user"]), []).append(vectors[row["sample"]])
    for row in rows(f"{folder}/probes.csv") if Path(folder, "probes.csv").exists() else ():
        pooled.setdefault(row["probe"], []).append(vectors[row["sample"]])
    vectors |= {probe: np.mean(each, axis=0) for probe, each in pooled.items()}
    means = {profile: np.mean(each, axis=0) for profile, each in enrolled.items()}
    trials = table(f"{folder}/trials.csv")
    scores = [
        measure(vectors[probe], means[fold, claim]) for fold, probe, claim, *_ in trials.rows()
    ]
    return trials.with_columns(score=np.array(scores))


def assert_alike(frame, within=1e-9):
    """Every figure and interval of the rows is that of the first."""
    assert set(frame["status"]) == {"ok"}, frame["error"].to_list()
    figures = frame.select(pl.col(pl.Float64), "trials", "people").drop("seconds")
    first, *others = figures.select(pl.exclude("^(p_|diff).*$")).to_dicts()
    assert first["eer"] is not None or first["rank1"] is not None
    for other in others:
        assert other == pytest.approx(first, abs=within)


@pytest.fixture
def exported():
    samehand.data.export(corpus := people(), "lists")
    return corpus


@pytest.mark.parametrize("data", ["synthetic:like=cmu:users=6", "cmu"])
def test_the_manual_s_script_equals_the_built_in(data, real_data):
    folder = real_data("cmu") if data == "cmu" else None
    samehand.data.export(data, "lists", data_dir=folder)
    script = re.search(r"```python\n(.*?)```", MANUAL.read_text("utf-8"), re.S)[1]
    assert "samehand" not in script
    subprocess.run([sys.executable, "-c", script], check=True)
    frame = samehand.compare(data, "manhattan", "outside:scores=mine.csv", data_dir=folder)
    assert_alike(frame, 1e-4)  # sums in another order break the odd tie in another way
    assert not frame.select(pl.any_horizontal(pl.col("far", "rank1").is_null()).any()).item()
    assert frame["uses"].to_list() == ["keys", "outside scores"]
    assert "cannot see what an outside model was trained on" in frame["notes"][1]


@pytest.mark.parametrize(
    ("corpus", "options", "far"),
    [
        (people(), {}, 0.1),
        (people(), {"protocol": "sessions:probe=2"}, None),
        (people(), {"seed": 2, "repeats": 2}, None),
        (people(lacking=4), {}, None),
        (people(NAMES), {}, None),
    ],
    ids=["far", "pooled", "repeats", "matched", "names"],
)
def test_scores_come_back_to_the_same_row(corpus, options, far, monkeypatch):
    monkeypatch.setattr("samehand.evaluation.plans.MIN_TRIALS_PER_JOB", 60)
    samehand.data.export(corpus, "lists", **options)
    trials = scored()
    assert trials.select("fold", "probe", "claim").is_unique().all()
    assert Path("lists/probes.csv").exists() == ("protocol" in options)
    trials.sample(fraction=1, shuffle=True, seed=0).rename(str.upper).write_csv("mine.csv")
    frame = samehand.compare(corpus, "outside:scores=mine.csv", far=far, **options)
    own = samehand.compare(corpus, "manhattan", far=far, **options)
    if corpus.tables["features"]["=c"].is_nan().any():  # the built-in fills gaps, or abstains
        assert frame["trials"].equals(own["trials"])
        assert frame["far"][0] is not None
    else:
        assert_alike(pl.concat([own, frame]))


def test_the_lists_tell_the_truth_and_test_nothing_that_enrols(exported):
    trials, enrolment = table("lists/trials.csv"), table("lists/enrolment.csv")
    assert trials.columns == ["fold", "probe", "claim", "genuine", "role"]
    assert enrolment.columns == ["fold", "user", "sample", "role"]
    assert set(trials["role"]) == {"test", "dev", "rank"}
    made = trials.join(table("lists/data/samples.csv"), left_on="probe", right_on="sample")
    assert made.height == trials.height
    assert ((made["user"] == made["claim"]) == (made["genuine"] == "1")).all()
    assert trials.join(enrolment, left_on=["fold", "probe"], right_on=["fold", "sample"]).is_empty()
    assert set(trials["fold"]) == set(enrolment["fold"])


@pytest.mark.parametrize(
    "data", ["synthetic:users=4", "synthetic-search:profiles=4", people(NAMES)]
)
def test_exported_data_reads_back_as_the_same_corpus(data):
    samehand.data.export(data, "lists")
    before, after = samehand.data.load(data), samehand.data.load("lists/data")
    assert after.fingerprint == before.fingerprint
    assert after.ids.equals(before.ids)
    assert after.samples.equals(before.samples)
    assert (after.synthetic, after.levels) == (before.synthetic, before.levels)
    assert Path("lists/graded.csv").exists() == (before.levels > 2)


def test_another_corpus_is_exported_as_background():
    corpus, others = people(), people(seed=1)
    options = {"background": others, "different_people": True}
    samehand.data.export(corpus, "lists", **options)
    learnt = table("lists/enrolment.csv").filter(role="background", fold="half-1")
    learnt = learnt.join(pl.read_csv("lists/data/features.csv"), "sample", maintain_order="left")
    assert learnt["a"].equals(others.tables["features"]["a"])
    assert learnt["user"].equals("background/" + others.samples["user"])
    assert samehand.data.load("lists/data").fingerprint == corpus.fingerprint
    scored().write_csv("mine.csv")
    assert_alike(samehand.compare(corpus, "manhattan", "outside:scores=mine.csv", **options))
    embedded = "outside:embeddings=lists/data/features.csv:of=./filled.py"
    Path("filled.py").write_text(FILLED)
    frame = samehand.compare(corpus, "./filled.py", embedded, **options)
    assert_alike(frame)
    assert frame["auc"][1] != samehand.compare(corpus, embedded)["auc"][0]


def test_no_cell_would_run_in_a_spreadsheet():
    samehand.data.export(people(NAMES), "lists", protocol="sessions:probe=2")
    samehand.compare(people(NAMES), "manhattan", scores="lists/scores.csv")
    for path in Path("lists").rglob("*.csv"):
        cells = {cell for row in rows(path) for pair in row.items() for cell in pair}
        assert [cell for cell in cells if re.match(r"[=+@]|-(?![\d.e-]+$)", cell)] == [], path


def test_damaged_exports_are_refused(exported):
    with pytest.raises(InputError, match="Name its data"):
        samehand.data.load("lists")
    table("lists/data/samples.csv")[1:].write_csv("lists/data/samples.csv")
    with pytest.raises(InputError, match=r"features\.csv: 1 rows are of samples that samples"):
        samehand.data.load("lists/data")
    Path("lists/data/samehand.json").write_text("{}")
    with pytest.raises(InputError, match="damaged"):
        samehand.data.load("lists/data")


def test_export_writes_whole_or_not_at_all(cli, exported, full_disk):
    before = Path("lists/trials.csv").read_bytes()
    assert "exists" in cli("data", "export", "synthetic:users=4", "lists").err
    assert Path("lists/trials.csv").read_bytes() == before
    with full_disk(), pytest.raises(OSError, match="Nothing was changed"):
        samehand.data.export(exported, "more/new")
    with pytest.raises(InputError, match="depend on the decisions"):
        samehand.data.export(exported, "more/new", protocol="replay:window=growing")
    assert not Path("more").exists()


def test_names_come_back_padded_or_without_their_apostrophes():
    samehand.data.export(corpus := people(NAMES[:6]), "lists")
    scored().with_columns(pl.col("probe", "claim").str.replace("^'?", " ")).write_csv("mine.csv")
    assert_alike(samehand.compare(corpus, "manhattan", "outside:scores=mine.csv"))


def test_a_run_ignores_other_seeds_but_needs_its_own():
    samehand.data.export(corpus := people(), "lists", repeats=2)
    scored().write_parquet("mine.parquet")
    assert_alike(samehand.compare(corpus, "manhattan", "outside:scores=mine.parquet", seed=1))
    with pytest.raises(InputError, match=r"missing .* in fold 'seed-2-"):
        samehand.compare(corpus, "outside:scores=mine.parquet", repeats=3)


def test_faulty_trials_are_counted(exported, cli):
    trials = scored()
    strange, other = (
        trials[-2:].with_columns(claim=pl.lit("eve")),
        trials[-1:].with_columns(score=9.0),
    )
    pl.concat([trials[3:], trials[5:9], strange, other]).write_csv("mine.csv")
    run = cli("compare", "lists/data", "manhattan", "outside:scores=mine.csv", "--format", "json")
    assert (run.code, [row["status"] for row in run.rows]) == (2, ["ok", "refused"])
    assert f"3 missing (3 rank), such as probe '{trials['probe'][0]}'" in run.err
    assert re.search("2 unknown, such as .* 'eve'.*; 1 with two different", run.rows[1]["error"])


@pytest.mark.parametrize(
    ("system", "text", "message"),
    [
        ("outside", "", "either"),
        ("outside:scores=none.csv", "", "no file"),
        ("outside:scores=f.csv", "", "needs a header"),
        ("outside:scores=f.csv", "fold,probe,claim,score\n", "missing"),
        ("outside:scores=f.csv", "fold,probe,claim,score\na,b,c,high\n", "not a number"),
        ("fusion:members=(outside:scores=f.csv)+knn", "", "cannot be part"),
        ("outside:embeddings=f.csv", "sample,user,e\nu8/w/1,8,1\n", "'user' is a label"),
        (
            "outside:embeddings=f.csv",
            "sample,e\nu8/w/1,1\nu8/w/1,2\nx,3\n",
            "159 missing.*1 unknown.*1 given twice",
        ),
    ],
)
def test_bad_files_are_refused(system, text, message):
    Path("f.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        samehand.compare(people(), system)


def test_distances_abstentions_and_edits(exported):
    def row(system="outside:scores=mine.csv"):
        return samehand.compare("lists/data", system).row(0, named=True)

    (trials := scored()).write_csv("mine.csv")
    first = row()
    assert row()["reused"]
    trials.with_columns(-pl.col("score")).write_csv("mine.csv")
    assert row()["auc"] == pytest.approx(1 - first["auc"])
    assert "distances=true" in row()["notes"]
    assert row("outside:scores=mine.csv:distances=true")["eer"] == first["eer"]
    answered = (pl.col("role") != "test") | (pl.col("genuine") == "0")
    trials.with_columns(pl.when(answered).then("score")).write_csv("mine.csv")
    assert (row()["frr"], row()["far"]) == (1, first["far"])


def test_embeddings_are_scored_by_cosine_or_by_any_system(exported):
    Path("e.csv").write_bytes(Path("lists/data/features.csv").read_bytes())
    scored(measure=lambda x, mean: x @ mean / np.sqrt((x @ x) * (mean @ mean))).write_csv("s.csv")
    assert_alike(samehand.compare(exported, "outside:scores=s.csv", "outside:embeddings=e.csv"))
    assert_alike(samehand.compare(exported, "knn:k=3", "outside:embeddings=e.csv:of=(knn:k=3)"))
    tuned = "tuned:of=(outside:embeddings=e.csv:of=knn,manhattan)", "tuned:of=knn+manhattan"
    assert_alike(samehand.compare(exported, *tuned))
    fused = "fusion:members=(outside:embeddings=e.csv)+knn", "fusion:members=cosine+knn"
    assert_alike(frame := samehand.compare(exported, *fused))
    assert frame["uses"].to_list() == ["features, outside embeddings", "features"]


def test_other_systems_never_see_embeddings(exported):
    own = pl.DataFrame({"sample": exported.ids, "vector": np.eye(8)[exported.users].tolist()})
    own.write_parquet("e.parquet")
    frame = samehand.compare(exported, "outside:embeddings=e.parquet", "cosine", results="both")
    assert frame["uses"].to_list() == ["outside embeddings", "features"]
    assert frame["eer"].to_list() == [0, samehand.compare(exported, "cosine")["eer"][0]]


def test_a_suite_finds_the_files_beside_it_and_gates_them(exported, cli):
    (trials := scored()).write_csv("lists/mine.csv")
    Path("lists/suite.toml").write_text(
        '[[tasks]]\nname = "t"\ndata = "data"\nscores = "all.csv"\n'
        'systems = ["outside:scores=mine.csv", "outside:embeddings=data/features.csv:of=knn"]\n'
    )
    assert cli("check", "lists/suite.toml", "--update").code == 0
    assert table("lists/all.csv")["system"].n_unique() == 2
    assert cli("check", "lists/suite.toml").code == 0
    trials.with_columns(-pl.col("score")).write_csv("lists/mine.csv")
    assert cli("check", "lists/suite.toml").code == 1


def test_verbs_that_need_a_model_refuse(exported, cli):
    system = "outside:embeddings=lists/data/features.csv"
    for words in (["enrol", "profiles", "lists/data", "--system", system], ["conform", system]):
        run = cli(*words)
        assert (run.code, "cannot score new recordings" in run.err) == (2, True)
    assert "outside" in samehand.list("algorithms")["name"]


# --scores


def test_written_scores_hold_every_test_trial(exported, monkeypatch):
    samehand.compare("lists/data", "manhattan")  # so that the row could be reused
    row = samehand.compare("lists/data", "manhattan", scores="all.csv").row(0, named=True)
    written = pl.read_csv("all.csv")
    assert " ".join(written.columns) == "task system fold probe user claim genuine score accepted"
    both = written.join(scored().filter(role="test"), ["fold", "probe", "claim"], "full")
    assert both.height == written.height
    assert np.allclose(both["score"], both["score_right"])
    assert written.filter(genuine=0)["accepted"].mean() == pytest.approx(row["far"])
    assert written.filter(genuine=1)["accepted"].mean() == pytest.approx(1 - row["frr"])
    monkeypatch.setattr("samehand.evaluation.scoring.MAX_KEPT_SCORES", 100)
    monkeypatch.setattr("samehand.evaluation.scoring.THINNED_SCORES", 100)
    monkeypatch.setattr("samehand.evaluation.plans.MIN_TRIALS_PER_JOB", 30)
    for jobs in (1, 3):
        samehand.compare("lists/data", "manhattan", scores=f"{jobs}.csv", jobs=jobs)
    assert Path("1.csv").read_bytes() == Path("3.csv").read_bytes()
    assert pl.read_csv("1.csv").height == written.height


@pytest.mark.parametrize("name", ["all.csv", "all.tsv.gz", "all.parquet"])
def test_score_reads_them_back(name):
    corpus, grid = people(NAMES), "sessions:probe=1,2"
    frame = samehand.compare(corpus, "manhattan", "cosine", protocol=grid, scores=name)
    again, same = samehand.score(name), ["eer", "eer_low", "eer_high", "auc", "auc_low"]
    assert again["system"].equals(frame["system"])
    assert again["task"].to_list() == [f"corpus {protocol}" for protocol in frame["protocol"]]
    assert np.allclose(again[same], frame[same])
    assert again["rank1"].is_null().all()
    assert [path.name for path in Path().glob("*") if path.name not in (".cache", "results")] == [
        name
    ]


def test_each_seed_is_written_and_read_apart():
    frame = samehand.compare(people(), "manhattan", repeats=2, scores="all.csv")
    again = samehand.score("all.csv")
    assert again["task"].to_list() == ["corpus seed 0", "corpus seed 1"]
    assert again["eer"].mean() == pytest.approx(frame["eer"][0])


def test_written_scores_come_back_without_thresholds():
    own = samehand.compare(people(NAMES), "manhattan", scores="one.csv").row(0, named=True)
    back = samehand.compare(people(NAMES), "outside:scores=one.csv").row(0, named=True)
    assert (back["eer"], back["far"], back["rank1"]) == (own["eer"], None, None)
    assert "no threshold" in back["notes"]
    samehand.compare(people(), "manhattan", "cosine", scores="two.csv")
    with pytest.raises(InputError, match="one task and one system"):
        samehand.compare(people(), "outside:scores=two.csv")


def test_a_protocol_that_only_ranks_writes_those_trials():
    data = "synthetic:users=4:modalities=mouse"
    frame = samehand.compare(data, "knn", protocol="cross-session", scores="all.csv")
    assert samehand.score("all.csv")["rank1"][0] == pytest.approx(frame["rank1"][0])


def test_a_failed_system_writes_nothing(plugin_file):
    late = plugin_file(prelude="FITS = []", on_fit="FITS.append(1); assert len(FITS) < 4")
    frame = samehand.compare(people(), late, "cosine", scores="all.csv", jobs=1)
    assert frame["status"].to_list() == ["failed", "ok"]
    assert set(table("all.csv")["system"]) == {"cosine"}


@pytest.mark.parametrize(
    "path", ["all.xlsx", "lists/data/keys.csv", "mine.csv", "mine.csv/all.csv", "folder.csv"]
)
def test_a_bad_path_is_refused_before_the_work(path, exported, cli):
    scored().write_csv("mine.csv")
    Path("folder.csv").mkdir()
    before = Path("mine.csv").read_bytes()
    assert cli("compare", "lists/data", "outside:scores=mine.csv", "--scores", path).code == 2
    assert not Path("results").exists()
    assert Path("mine.csv").read_bytes() == before


@pytest.mark.parametrize("name", ["all.csv", "all.parquet"])
def test_a_full_disk_leaves_the_old_file(name, full_disk):
    Path(name).write_text("old")
    with full_disk(), pytest.raises(OSError, match="Nothing was changed"):
        samehand.compare(people(), "cosine", scores=name)
    assert Path(name).read_text() == "old"


@pytest.mark.parametrize("name", ["all.csv.gz", "all.parquet"])
def test_notes_of_bias_go_with_the_scores(name):
    samehand.compare("synthetic:users=4:sessions=1", "manhattan", repeats=2, scores=name)
    notes = samehand.score(name)["notes"]
    assert len(notes) == 2 and all("One session" in note for note in notes)
    Path(f"{name}.notes.json").write_text("[]")
    with pytest.raises(InputError, match=r"notes\.json"):
        samehand.score(name)
    samehand.compare(people(), "manhattan", scores=name)
    assert not Path(f"{name}.notes.json").exists()
