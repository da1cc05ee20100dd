"""No result outlives the weights, code or data behind it."""

import json
import os
import sqlite3
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import samehand

DATA = "synthetic:users=6"
DECLARES = "\n    def depends_on(self):\n        return {}\n"
READS = {
    "python": "float(open('sign.csv').read().split()[1])",
    "polars": "polars.read_csv('sign.csv').item()",
    "sqlite": "sqlite3.connect('sign.db').execute('select * from t').fetchone()[0]",
}


def set_sign(sign):
    Path("sign.csv").write_text(f"sign\n{sign}\n")
    with sqlite3.connect("sign.db") as database:
        database.executescript(f"drop table if exists t; create table t as select {sign} as sign")


def declare(path, files):
    path.write_text(path.read_text() + DECLARES.format(files))


@pytest.mark.parametrize("declared", [False, True])
@pytest.mark.parametrize("on_import", [False, True])
@pytest.mark.parametrize("reader", READS)
def test_changed_weights_are_never_missed(plugin_file, reader, on_import, declared):
    prelude, sign = f"import polars, sqlite3\nSIGN = {READS[reader]}", READS[reader]
    path = plugin_file(score=f"{'SIGN' if on_import else sign} * distance", prelude=prelude)
    if declared:
        declare(path, ["sign.csv", "sign.db"])
    set_sign(-1)
    good, again = (samehand.compare(DATA, "./mine.py").row(0, named=True) for _ in range(2))
    assert (good["reused"], again["reused"]) == (False, declared)
    set_sign(+1)
    assert samehand.compare(DATA, "./mine.py")["eer"][0] == pytest.approx(1 - good["eer"])


def test_a_declared_folder_covers_the_files_in_it(plugin_file):
    Path("weights/deep").mkdir(parents=True)
    declare(plugin_file(score="float(open('weights/deep/w').read()) * distance"), ["weights"])
    found = []
    for sign in ("-1", "+1"):
        Path("weights/deep/w").write_text(sign)
        found.append(samehand.compare(DATA, "./mine.py")["eer"][0])
    assert sum(found) == pytest.approx(1)


def test_a_declared_folder_is_followed_through_links(plugin_file):
    for folder in ("weights", "elsewhere"):
        Path(folder).mkdir()
    Path("weights/latest").symlink_to("../elsewhere")
    Path("elsewhere/loop").symlink_to("../weights")
    Path("elsewhere/knot").symlink_to("knot")
    declare(plugin_file(score="float(open('weights/latest/w').read()) * distance"), ["weights"])
    found = []
    for sign in ("-1", "+1"):
        Path("elsewhere/w").write_text(sign)
        found.append(samehand.compare(DATA, "./mine.py")["eer"][0])
    assert sum(found) == pytest.approx(1)
    assert samehand.compare(DATA, "./mine.py")["reused"][0]


@pytest.mark.parametrize("read", ["w", "sub/w"])
def test_a_relative_path_is_watched_here_and_beside_the_plugin(plugin_file, read):
    Path("sub").mkdir()
    declare(plugin_file("sub/mine.py", f"float(open({read!r}).read()) * distance"), ["w"])
    for path in ("w", "sub/w"):
        Path(path).write_text("-1")
    good = samehand.compare(DATA, "sub/mine.py")["eer"][0]
    Path(read).write_text("+1")
    assert samehand.compare(DATA, "sub/mine.py")["eer"][0] == pytest.approx(1 - good)


def test_a_declared_path_must_exist(cli, plugin_file):
    declare(plugin_file(), ["sign.cvs"])
    rows = samehand.compare(DATA, "./mine.py", "manhattan")
    assert rows["status"].to_list() == ["failed", "ok"]
    assert "names 'sign.cvs', but there is no" in rows["error"][0]
    checked = cli("conform", "./mine.py")
    assert checked.code and "names 'sign.cvs'" in checked.err


def install(name, entry_points="", folder="layer"):
    """As `pip install --target` does."""
    info = Path(folder, f"{name}-1.0.dist-info")
    info.mkdir(parents=True)
    (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n")
    (info / "RECORD").write_text(f"{name}/__init__.py,,\n")
    (info / "entry_points.txt").write_text(entry_points)
    Path(folder, name).mkdir()


@pytest.fixture
def layer(monkeypatch, tmp_path):
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "layer"), prepend=os.pathsep)


@pytest.mark.parametrize("declared", [False, True])
def test_an_installed_plugins_weights_are_never_missed(command, plugin_file, layer, declared):
    install("theirs", "[samehand.algorithms]\ntheirs = theirs:Mine\n")
    prelude = f"import polars\nSIGN = {READS['polars']}"
    path = plugin_file("layer/theirs/__init__.py", "SIGN * distance", prelude)
    if declared:
        declare(path, ["sign.csv"])
    set_sign(-1)
    # In one process, the module keeps the weights that it was imported with.
    retrained = "import theirs, samehand; open('sign.csv', 'w').write('sign\\n1\\n')"
    script = f"{retrained}; print(samehand.compare({DATA!r}, 'theirs')['eer'][0])"
    good = float(subprocess.check_output([sys.executable, "-c", script]))
    rows = [json.loads(command("compare", DATA, "theirs", "--format", "json").stdout) for _ in "12"]
    assert [row["eer"] for [row] in rows] == pytest.approx([1 - good] * 2)
    assert [row["reused"] for [row] in rows] == [False, declared]


def test_weights_that_change_under_an_imported_plugin_are_refused(plugin_file, monkeypatch):
    path = plugin_file("imported.py", "SIGN * distance", f"SIGN = {READS['python']}")
    declare(path, ["sign.csv"])
    monkeypatch.syspath_prepend(Path.cwd())
    set_sign(-1)
    imported = import_module("imported")
    good = samehand.compare(DATA, imported.Mine())["eer"][0]
    set_sign(+1)
    with pytest.raises(samehand.InputError, match=r"sign\.csv has changed.* Restart Python"):
        samehand.compare(DATA, imported.Mine())
    anew = samehand.compare(DATA, "./imported.py")["eer"][0]
    del sys.modules["imported"]
    assert anew == pytest.approx(1 - good)


def test_finding_a_plugins_code_imports_nothing(command, plugin_file, layer):
    install("library")
    Path("layer/library/__init__.py").write_text("if 0:\n    from library._windows import console")
    Path("layer/library/_windows.py").write_text("assert False, 'only on Windows'")
    Path("own").mkdir()
    Path("own/__init__.py").write_text("if 0:\n    from own._windows import console")
    Path("own/_windows.py").write_text("assert False, 'only on Windows'")
    Path("plugins").mkdir()
    declare(plugin_file("plugins/mine.py", prelude="import library, own"), [])
    assert command("compare", DATA, "plugins/mine.py").returncode == 0
    assert "Reused" in command("compare", DATA, "plugins/mine.py").stdout
    Path("own/_windows.py").write_text("edited = True")
    assert "Reused" not in command("compare", DATA, "plugins/mine.py").stdout


def features(gap):
    user = np.arange(80) % 4
    speed = gap * user + np.random.default_rng(0).normal(size=80)
    return pl.DataFrame({"user": user, "session": np.arange(80) // 40, "speed": speed})


def test_only_rows_on_the_current_data_are_ranked(cli):
    def run(gap, *systems, name="data.csv", **options):
        features(gap).write_csv("data.csv")
        return samehand.compare(name, *systems, **options)["eer"].to_list()

    run(9, "manhattan", "knn")
    run(9, "manhattan", seed=1)
    run(9, "manhattan", name="./data.csv")
    now = run(0, "manhattan")
    assert samehand.leaderboard()["eer"].to_list() == now
    out = cli("leaderboard").out
    assert "Not ranked, as the data has changed: knn." in out
    assert "data has changed: manhattan (protocol sessions, seed 1)." in out
    assert "knn</" not in samehand.report().read_text("utf-8")
    restored = run(9, "knn", "manhattan")  # reused, and current again
    assert sorted(samehand.leaderboard(task="data.csv").filter(seed=0)["eer"]) == sorted(restored)


def test_a_row_on_rewritten_weights_is_not_ranked(cli, plugin_file):
    declare(plugin_file(score=f"{READS['python']} * distance"), ["."])
    Path("sign.csv").write_text("sign -1")
    for _ in range(2):
        samehand.compare(DATA, "./mine.py")
    assert samehand.leaderboard().height == 1
    Path("sign.csv").write_text("sign 1")
    alone = cli("leaderboard")
    assert alone.code == 2 and "out of date" in alone.err
    samehand.compare(DATA, "manhattan")
    assert samehand.leaderboard()["system"].to_list() == ["manhattan"]
    assert "Not ranked, as sign.csv has changed: ./mine.py." in cli("leaderboard").out
    for path in ("sign.csv", "mine.py"):  # as on another machine
        Path(path).unlink()
    assert samehand.leaderboard().height == 2


def test_other_options_and_seeds_on_unchanged_data_stay_ranked():
    features(1).write_csv("data.csv")
    for data, seed in [("data.csv", 0), ("data.csv", 1), (DATA, 0), (DATA, 1)]:
        samehand.compare(data, "manhattan", seed=seed)
        Path("data.csv").touch()
    assert samehand.leaderboard().height == 4


def test_an_edited_frame_replaces_its_rows():
    samehand.compare(features(9), "manhattan")
    now = samehand.compare(features(0), "manhattan")
    assert samehand.leaderboard()["eer"].equals(now["eer"])
