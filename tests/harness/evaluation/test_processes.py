"""Real processes: several at once, killed ones, and a Dask cluster on loopback."""

import json
import os
import random
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path
from types import SimpleNamespace

import polars as pl
import pytest

SYSTEMS = ["./mine.py:view=mouse,keyboard", "knn", "som", "weighted:members=knn+som"]
SYSTEMS += ["knn:view=(lab.views:Mouse)"]
VIEWS = """
import samehand
from . import NAME

class Mouse(samehand.View):
    def compute(self, recordings):
        return recordings.view(NAME)
"""
WORDS = ["compare", "synthetic:users=8", *SYSTEMS, "--format", "json"]
KILLS = int(os.environ.get("SAMEHAND_KILLS", 2))


def metrics(output):
    return [
        {k: v for k, v in row.items() if k not in ("seconds", "finished", "reused")}
        for row in json.loads(output)
    ]


def start(*words):
    line = [sys.executable, "-m", "samehand", *WORDS, *words]
    return subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def stored(folder):
    return list(Path(folder).glob("runs/[pr]*/*.npz"))


@pytest.fixture(autouse=True)
def package(empty_project):
    Path("lab").mkdir()
    Path("lab/__init__.py").write_text("NAME = 'mouse'")
    Path("lab/views.py").write_text(VIEWS)


@pytest.fixture
def expected(cli, plugin_file):
    Path("pause.py").write_text("import time\ndef pause():\n    time.sleep(0.15)\n")
    plugin_file(prelude="import pause", on_fit="pause.pause()")
    return metrics(cli(*WORDS, "--jobs", 1, "--results", "expected").out)


def test_two_runs_can_share_a_folder(expected):
    for process in [start("--jobs", "2"), start("--jobs", "3")]:
        out, err = process.communicate()
        assert (metrics(out), err) == (expected, "")


def test_a_killed_run_resumes_to_the_same_result(cli, expected):
    for attempt in range(KILLS):
        folder = f"killed{attempt}"
        process = start("--results", folder)
        wait_for(lambda folder=folder: Path(folder).exists())
        time.sleep(random.Random(attempt).uniform(0, 1.5))
        process.kill()
        process.communicate()
        resumed = cli(*WORDS, "--results", folder)
        assert (metrics(resumed.out), resumed.err) == (expected, "")


def test_ctrl_c_stops_at_once_and_keeps_what_finished(plugin_file):
    plugin_file(prelude="import time", on_fit="time.sleep(60 * (self.view == ('keyboard',)))")
    process = start("--jobs", "1")
    wait_for(lambda: list(Path("results").glob("runs/rows/*.npz")))
    process.send_signal(signal.SIGINT)
    _, err = process.communicate(timeout=30)
    assert process.returncode == 130
    assert "Traceback" not in err
    assert stored("results")


@pytest.fixture
def cluster(tmp_path_factory):
    """A scheduler and two workers, in a folder where the plugin's files are not."""
    distributed = pytest.importorskip("distributed", reason="needs the extra [cluster]")
    elsewhere = tmp_path_factory.mktemp("workers")
    contact = elsewhere / "scheduler.json"

    def dask(*words):
        shared = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        line = [sys.executable, "-m", "dask", *words, *shared, "--scheduler-file", contact]
        return subprocess.Popen(line, cwd=elsewhere, stderr=subprocess.DEVNULL)

    scheduler = dask("scheduler", "--port", "0")
    workers = [dask("worker", "--nthreads", "1", "--no-nanny") for _ in range(2)]
    try:
        with distributed.Client(scheduler_file=str(contact), timeout=60) as client:
            client.wait_for_workers(2, timeout=60)
            address = client.scheduler.address
        yield SimpleNamespace(address=address, scheduler=scheduler, workers=workers)
    finally:
        for member in (scheduler, *workers):
            member.kill()
            member.wait()


def test_a_cluster_gives_the_same_rows_even_if_a_worker_dies(expected, cluster):
    assert metrics(start("--cluster", cluster.address).communicate()[0]) == expected
    process = start("--cluster", cluster.address, "--results", "again")
    wait_for(lambda: stored("again"))
    cluster.workers[0].kill()
    assert process.poll() is None
    assert metrics(process.communicate()[0]) == expected


def test_a_cluster_takes_outside_systems_and_returns_every_trial(cli, cluster):
    data = "synthetic:like=cmu:users=4"
    assert cli("data", "export", data, "lists").code == 0
    trials, samples = pl.read_csv("lists/trials.csv"), pl.read_csv("lists/data/samples.csv")
    trials.with_row_index("score").write_csv("s.csv")
    samples.with_row_index("a").select("sample", "a", b=1).write_csv("e.csv")
    words = ["compare", data, "outside:scores=s.csv", "outside:embeddings=e.csv"]
    assert cli(*words, "--scores", "here.csv").code == 0
    assert cli(*words, "--scores", "there.csv", "--cluster", cluster.address).code == 0
    assert Path("there.csv").read_bytes() == Path("here.csv").read_bytes()


@pytest.mark.parametrize(
    ("lost", "message"),
    [("scheduler", "was lost"), ("workers", "no workers left to run ./mine.py")],
)
def test_a_lost_cluster_is_no_systems_failure(
    cli, cluster, plugin_file, monkeypatch, tmp_path, lost, message
):
    monkeypatch.setattr("samehand.evaluation.cluster.WORKER_SECONDS", 1)
    monkeypatch.setattr("samehand.evaluation.cluster.CONNECT_SECONDS", 2)
    fitting = tmp_path / "fitting"
    plugin_file(prelude="import time", on_fit=f"open({str(fitting)!r}, 'w'); time.sleep(60)")

    def lose():
        wait_for(fitting.exists)
        for member in [cluster.scheduler] if lost == "scheduler" else cluster.workers:
            member.kill()

    threading.Thread(target=lose).start()
    result = cli("compare", "synthetic:users=4", "./mine.py", "--cluster", cluster.address)
    assert (result.code, result.out, stored("results")) == (2, "", [])
    assert message in result.err
