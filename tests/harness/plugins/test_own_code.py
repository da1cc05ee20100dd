"""Plugins that are modules of a package, named by import path or by file."""

import json
from importlib import import_module
from pathlib import Path

import pytest

import samehand
from samehand.profiles import folder

DATA = "synthetic:users=5"
MODEL = """
from dataclasses import dataclass
import numpy as np
import samehand
from ..maths import distances

@dataclass(frozen=True)
class Means:
    means: np.ndarray
    power: float

    def score(self, x, claims):
        from ..late import SCALE
        return SCALE * distances(x, self.means[claims], self.power)

@dataclass(frozen=True)
class Mean(samehand.Classifier):
    power: float = 1.0

    def train(self, x, users, rng):
        return Means(np.stack([x[users == u].mean(axis=0) for u in np.unique(users)]), self.power)

    def depends_on(self):
        return []
"""
MATHS = """
def distances(x, means, power):
    return -(abs(x[:, None] - means) ** power).sum(axis=2)
"""
KINDS = """
import samehand
from samehand.plugins import registry
from sklearn.naive_bayes import GaussianNB
from .maths import distances

class Made(samehand.Dataset):
    def load(self, root, seed):
        return samehand.data.load("synthetic:users=5")

class Split(samehand.Protocol):
    def folds(self, corpus, rng):
        return registry.create(samehand.Protocol, "sessions").folds(corpus, rng)

class Count(samehand.Metric):
    is_rate = False

    def measure(self, outcome):
        return outcome.trials

class Mouse(samehand.View):
    def compute(self, recordings):
        return recordings.view("mouse")

class First(samehand.Voter):
    def fit(self, ballots, genuine, rng):
        return self

    def combine(self, ballots):
        return ballots.scores[:, 0]

class Again(registry.find(samehand.Attack, "replay")):
    pass

class Bayes(GaussianNB):
    pass
"""


def write_package(root=".", inits=True):
    files = {"maths.py": MATHS, "late.py": "SCALE = +1", "kinds.py": KINDS, "nets/mean.py": MODEL}
    files |= {"__init__.py": "", "nets/__init__.py": "from .mean import Mean"} if inits else {}
    for name, text in files.items():
        (path := Path(root, "lab", name)).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)


def test_every_spelling_gives_the_same_row(plugin_file):
    write_package()
    plugin_file()
    named = ["lab.nets.mean:Mean", "lab.nets:Mean", "lab/nets/mean.py", "lab/nets/mean.py:Mean"]
    rows = samehand.compare(DATA, "./mine.py", "mine:Mine", *named, "lab.nets:Mean:power=1,2")
    assert rows["system"][-1] == "lab.nets:Mean:power=2"
    assert rows["auc"][:-1].n_unique() == 1 and rows["auc"][-1] != rows["auc"][0]
    assert samehand.conform("lab.nets:Mean", data=DATA)["holds"].all()


@pytest.mark.parametrize("edited", ["maths.py", "late.py"])
@pytest.mark.parametrize("way", ["import path", "file", "no __init__", "sys.path", "member"])
def test_an_edited_sibling_is_never_missed(way, edited, monkeypatch):
    write_package(root := "." if way in ("import path", "member") else "src", way != "no __init__")
    spec = "src/lab/nets/mean.py" if way in ("file", "no __init__") else "lab.nets:Mean"
    spec = f"sum:members=({spec})" if way == "member" else spec
    if way == "sys.path":  # and imported before, which leaves bytecode
        monkeypatch.syspath_prepend(root)
        import_module("lab.nets")
    first, again = (samehand.compare(DATA, spec).row(0, named=True) for _ in range(2))
    assert (first["status"], first["reused"], again["reused"]) == ("ok", False, True)
    path = Path(root, "lab", edited)
    path.write_text(path.read_text().replace("+1", "-1").replace("return -", "return +"))
    after = samehand.compare(DATA, spec).row(0, named=True)
    assert not after["reused"]
    assert way == "member" or after["auc"] == pytest.approx(1 - first["auc"])


def test_a_helper_is_watched_though_another_plugin_has_its_name(plugin_file):
    write_package("a")
    Path("a/lab/late.py").write_text("from shared import SCALE")
    Path("a/lab/__init__.py").write_text("from . import late")
    Path("shared.py").write_text("SCALE = +1")
    plugin_file(prelude="import shared")
    found = []
    for scale in ("+1", "-1"):
        Path("a/shared.py").write_text(f"SCALE = {scale}")
        found.append(samehand.compare(DATA, "a/lab/nets/mean.py", "./mine.py")["auc"][0])
    assert sum(found) == pytest.approx(1)


def test_every_kind_loads_from_a_suites_folder(command):
    write_package("paper")
    Path("paper/suite.toml").write_text("""
        [[tasks]]
        name = "all"
        data = "lab.kinds:Made"
        protocol = "lab.kinds:Split"
        metrics = ["auc", "lab.kinds:Count"]
        attack = "replay,lab.kinds:Again"
        systems = [
            "knn:view=mouse",
            "knn:view=(lab.kinds:Mouse)",
            { use = "lab/kinds.py:First", members = ["knn:view=mouse", "lab.nets:Mean:power=2"] },
            "sklearn.naive_bayes:GaussianNB:var_smoothing=0.1",
            "lab.kinds:Bayes:var_smoothing=0.1",
        ]
    """)
    ran = command("run", "paper/suite.toml", "--format", "json")
    assert ran.returncode == 0, ran.stderr
    rows = json.loads(ran.stdout)
    assert [row["auc"] for row in rows] == [rows[0]["auc"]] * 3 + [rows[3]["auc"]] * 2
    assert all(row["iapar_Again"] is not None for row in rows)
    assert all(row["lab.kinds:Count"] == row["trials"] for row in rows)


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("lob.nets:Mean", "There is no module lob.nets"),
        ("lab.nets:Maen", "Mean"),
        ("lab.kinds:Count", "no subclass of samehand.Algorithm"),
        ("knn:k", "as NAME=VALUE"),
        ("sklearn.svm.SVC:C", "written NAME=VALUE"),
        ("json/model.py", "Another package is also named 'json'"),
        ("lab.nets:Mean other/lab/nets/mean.py", "Another package is also named 'lab'"),
    ],
)
def test_mistakes_are_named(cli, spec, message):
    write_package()
    write_package("other")
    Path("json").mkdir()
    Path("json/model.py").write_text("from . import x")
    result = cli("compare", DATA, *spec.split())
    assert result.code == 2 and message in result.err


def test_a_broken_sibling_costs_only_its_row():
    write_package()
    Path("lab/maths.py").write_text("import absent_library")
    rows = samehand.compare(DATA, "lab.nets:Mean", "manhattan")
    assert rows["status"].to_list() == ["failed", "ok"]
    assert "absent_library" in rows["error"][0]


@pytest.mark.parametrize(
    "system",
    [
        "mine:Mine",
        "mine::Mine:k=1",
        "mine\0Mine",
        "sum:members=knn+(mine:Mine)",
        "knn:view=(mine:Mine)",
    ],
)
def test_a_profile_folder_never_causes_an_import(cli, plugin_file, system):
    plugin_file(prelude="open('imported', 'w')")
    samehand.enrol("profiles", DATA, system="manhattan")
    settings, corpus = folder.read(Path("profiles"))
    folder.write(Path("profiles"), settings | {"system": system}, corpus)
    result = cli("verify", "profiles", DATA)
    assert result.code == 2 and "If you trust it" in result.err
    assert not Path("imported").exists()
