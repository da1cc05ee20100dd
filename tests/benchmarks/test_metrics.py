"""Metrics and score files, against score-analysis and pyeer on the same scores."""

import csv
import json
import subprocess
import sysconfig
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from scipy.stats import norm

from samehand import Outcome
from samehand.metrics import curves
from samehand.metrics.bootstrap import DRAWS
from samehand.metrics.summary import estimate, summarise

PEER_DRAWS = 50  # its cost per draw is constant, so it is spared the other 950


def scores(count):
    rng = np.random.default_rng(0)
    return rng.normal(2, 1, count // 10), rng.normal(0, 1, count - count // 10)


def enter(benchmark, group, who, target, units=1):
    benchmark.group = group
    benchmark.extra_info |= {"who": who, "units": units}
    if who != "samehand":
        benchmark.extra_info["target"] = target


def command(name, *words):
    program = Path(sysconfig.get_path("scripts"), name)
    return subprocess.run([program, *words], check=True, capture_output=True, text=True).stdout


@pytest.mark.parametrize("who", ["samehand", "score-analysis"])
def test_eer(benchmark, who):
    peer = pytest.importorskip("score_analysis")
    enter(benchmark, "EER of 10^6 scores", who, 3)
    genuine, impostor = scores(10**6)
    calls = {
        "samehand": lambda: curves.eer(genuine, impostor),
        "score-analysis": lambda: peer.Scores(genuine, impostor).eer()[1],
    }
    assert benchmark(calls[who]) == pytest.approx(curves.eer(genuine, impostor), abs=1e-4)


@pytest.mark.parametrize("who", ["samehand", "score-analysis"])
def test_bootstrap(benchmark, who):
    peer = pytest.importorskip("score_analysis")
    genuine, impostor = scores(10**5)
    grade = np.repeat([1, 0], [len(genuine), len(impostor)]).astype(np.int8)
    nobody, seeds = np.full(len(grade), -1), iter(range(100))

    def ours():  # a new outcome and seed each time, so that nothing is reused
        counts, both = np.zeros((1, 2, 2), int), np.append(genuine, impostor)
        outcome = Outcome(counts, both, nobody, nobody, grade=grade)
        return estimate(outcome, ["eer"], next(seeds)).replicates["eer"][2:]

    def theirs():
        config = peer.BootstrapConfig(nb_samples=PEER_DRAWS)
        return peer.Scores(genuine, impostor).bootstrap_metric(lambda s: s.eer()[1], config)

    call, draws = (ours, DRAWS) if who == "samehand" else (theirs, PEER_DRAWS)
    enter(benchmark, "Bootstrap EERs of 10^5 scores", who, 50, draws)
    eers = benchmark.pedantic(call, rounds=3, warmup_rounds=1)
    rate = norm.sf(1)
    error = np.sqrt(rate * (1 - rate) * (1 / len(genuine) + 1 / len(impostor))) / 2
    assert len(eers) == draws
    assert eers.mean() == pytest.approx(curves.eer(genuine, impostor), abs=error)
    assert eers.std() == pytest.approx(error, rel=0.4)


@pytest.mark.parametrize("who", ["samehand", "pyeer"])
def test_score_file(benchmark, who):
    pytest.importorskip("pyeer")
    enter(benchmark, "A 10^6-line score file, whole process", who, 5)
    genuine, impostor = scores(10**6)
    for name, side in [("g.txt", genuine), ("i.txt", impostor)]:
        pl.DataFrame(side).write_csv(name, include_header=False)

    def ours():
        files = "--genuine", "g.txt", "--impostor", "i.txt"
        return json.loads(command("samehand", "score", *files, "--format", "json"))[0]["eer_fvc"]

    def theirs():
        command("geteerinf", "-g", "g.txt", "-i", "i.txt", "-e", "run", "--no_plots")
        rows = list(csv.reader(Path("pyeer_report.csv").read_text().splitlines()))
        names, figures = next(rows[n : n + 2] for n, row in enumerate(rows) if "EER" in row)
        return float(figures[names.index("EER")])

    eer = benchmark.pedantic(ours if who == "samehand" else theirs, rounds=2)
    assert eer == pytest.approx(curves.eer(genuine, impostor), abs=1e-5)


@pytest.mark.parametrize("who", ["samehand", "pyeer"])
def test_help(benchmark, who):
    pytest.importorskip("pyeer")
    enter(benchmark, "--help, whole process", who, 2)
    program = "samehand" if who == "samehand" else "geteerinf"
    assert "usage" in benchmark.pedantic(command, (program, "--help"), rounds=5)


@pytest.mark.parametrize(("people", "trials"), [(50, 10**4), (100, 10**5), (1000, 10**6)])
def test_a_whole_row(benchmark, people, trials):
    enter(benchmark, f"A row's metrics and intervals, {trials:,} trials", "samehand", None)
    rng = np.random.default_rng(0)
    claim, owner = rng.integers(people, size=(2, trials))
    grade = (claim == owner).astype(np.int8)
    score = rng.normal(2 * grade)
    level, counts = (score >= 1).astype(np.int8), np.zeros((people, 2, 2), int)
    np.add.at(counts, (claim, grade, level), 1)
    row = benchmark(lambda: summarise(Outcome(counts, score, claim, owner, owner, grade, level)))
    assert (
        row.values["eer_low"]
        < curves.eer(score[grade == 1], score[grade == 0])
        < row.values["eer_high"]
    )
