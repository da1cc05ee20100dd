"""Real processes: several at once, killed ones, and a Dask cluster on loopback."""

import json
import os
import random
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

SYSTEMS = ["./mine.py:view=mouse,keyboard", "knn", "som", "weighted:members=knn+som"]
WORDS = ["compare", "synthetic:users=8", *SYSTEMS, "--format", "json"]
KILLS = int(os.environ.get("SAMEHAND_KILLS", 3))


def metrics(output):
    return [
        {k: v for k, v in row.items() if k not in ("seconds", "finished")}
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


def test_a_cluster_gives_the_same_rows_even_if_a_worker_dies(expected, tmp_path_factory):
    pytest.importorskip("distributed", reason="needs the extra [cluster]")
    elsewhere = tmp_path_factory.mktemp("workers")  # where the plugin's files are not
    contact = elsewhere / "scheduler.json"

    def dask(*words):
        shared = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        line = [sys.executable, "-m", "dask", *words, *shared, "--scheduler-file", contact]
        return subprocess.Popen(line, cwd=elsewhere, stderr=subprocess.DEVNULL)

    cluster = [dask("scheduler", "--port", "0")]
    cluster += [dask("worker", "--nthreads", "1", "--no-nanny") for _ in range(2)]
    try:
        from distributed import Client

        with Client(scheduler_file=str(contact), timeout=60) as client:
            client.wait_for_workers(2, timeout=60)
            address = client.scheduler.address
        assert metrics(start("--cluster", address).communicate()[0]) == expected
        process = start("--cluster", address, "--results", "again")
        wait_for(lambda: stored("again"))
        cluster[1].kill()
        assert process.poll() is None
        assert metrics(process.communicate()[0]) == expected
    finally:
        for member in cluster:
            member.kill()
            member.wait()
