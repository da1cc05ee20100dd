import errno
import json
import logging
from pathlib import Path

import numpy as np
import pytest

import samehand
from samehand.evaluation import jobs

DATA = "synthetic:users=6"


@pytest.fixture
def computed(monkeypatch):
    """The names of the folds that were evaluated."""
    names, evaluate = [], jobs.evaluate

    def counting(corpus, fold, *arguments, **keywords):
        names.append(fold.name)
        return evaluate(corpus, fold, *arguments, **keywords)

    monkeypatch.setattr(jobs, "evaluate", counting)
    return names


def test_an_unchanged_run_is_reused(computed):
    first = samehand.compare(DATA, "knn", "som")
    computed.clear()
    assert samehand.compare(DATA, "knn", "som").equals(first)
    assert not computed


@pytest.mark.parametrize("change", [{"seed": 1}, {"far": 0.1}, {"protocol": "sessions:probe=2"}])
def test_other_settings_are_recomputed(computed, change):
    first = samehand.compare(DATA, "knn")
    assert samehand.compare(DATA, "knn", **change)["frr"][0] != first["frr"][0]


def test_edited_code_is_recomputed(cli, plugin_file):
    def eer():
        return samehand.compare(DATA, "./mine.py")["eer"][0]

    plugin_file(score="-distance")
    good = eer()
    plugin_file(score="+distance")
    assert eer() == pytest.approx(1 - good)


def test_an_edited_file_that_a_plugin_imports_is_recomputed(plugin_file, command):
    plugin_file(score="sign.SIGN * distance", prelude="import sign")
    found = []
    for text in ("SIGN = -1", "SIGN = +1.0"):
        Path("sign.py").write_text(text)
        found.append(json.loads(command("compare", DATA, "./mine.py", "--format", "json").stdout))
    assert found[1][0]["eer"] == pytest.approx(1 - found[0][0]["eer"])


def test_changed_data_is_recomputed():
    def eer(gap):
        noise = np.random.default_rng(0).normal(size=80)
        lines = [f"u{i % 4},{i // 40},{gap * (i % 4) + noise[i]:+08.4f}" for i in range(80)]
        Path("data.csv").write_text("\n".join(["user,session,speed", *lines]))
        return samehand.compare("data.csv", "manhattan")["eer"][0]

    assert eer(0) > 0.3
    assert eer(9) < 0.05


@pytest.mark.parametrize("kind", ["rows", "data"])
@pytest.mark.parametrize("damage", ["empty", "cut", "flipped"])
def test_a_damaged_file_is_named_and_recomputed(caplog, kind, damage):
    first = samehand.compare(DATA, "knn")
    [path] = Path("results/runs", kind).glob("*.npz")
    content = bytearray(path.read_bytes())
    content[100] ^= 1
    path.write_bytes({"empty": b"", "cut": content[:-30], "flipped": content}[damage])
    assert samehand.compare(DATA, "knn")["eer"].equals(first["eer"])
    assert path.name in caplog.text
    caplog.clear()
    samehand.compare(DATA, "knn")
    assert "damaged" not in caplog.text


def test_a_full_disk_costs_only_the_stored_copy(monkeypatch, caplog):
    kept = samehand.compare(DATA, "knn")

    def full(*arguments, **keywords):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch, caplog.at_level(logging.WARNING):
        patch.setattr(np, "save", full)
        rows = samehand.compare(DATA, "knn", "som")
    assert rows["status"].to_list() == ["ok", "ok"]
    assert "No space left" in caplog.text
    assert not list(Path("results").rglob("*.tmp"))
    assert samehand.leaderboard()["eer"].equals(kept["eer"])


def test_finished_folds_survive_an_interruption(computed, monkeypatch):
    counting = jobs.evaluate

    def interrupted(corpus, fold, *arguments, **keywords):
        if fold.name == "half 2":
            raise KeyboardInterrupt
        return counting(corpus, fold, *arguments, **keywords)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(jobs, "evaluate", interrupted)
        samehand.compare(DATA, "knn", jobs=1)
    computed.clear()
    resumed = samehand.compare(DATA, "knn")
    assert computed == ["half 2"]
    assert resumed["eer"].equals(samehand.compare(DATA, "knn", results="fresh")["eer"])


def test_a_row_can_be_run_again_from_its_command(cli):
    import shlex

    row = samehand.run("quick", system="som", seed=3).row(0, named=True)
    [again] = cli(*shlex.split(row["command"])[1:], "--format", "json").rows
    assert again["eer"] == row["eer"]
