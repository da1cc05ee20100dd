import os
from pathlib import Path

import polars as pl
import pytest
from sklearn.linear_model import LogisticRegression

import samehand
from samehand.catalogue import KINDS
from samehand.plugins import registry, specs

# What a plugin needs, where the usual examples lack it or are slow. One of each kind tries those.
DATA = {
    **dict.fromkeys(["query-llr", "rf2", "smo", "precision"], "synthetic-search:profiles=4"),
    **dict.fromkeys(["soft-keys", "touchalytics", "touch-llr"], "synthetic:like=phone:users=4"),
    "recommended": "synthetic:users=4:samples=3",
    "listed": "synthetic:like=sea:users=4",
    "listed-unseen": "synthetic:like=kmt:users=4:named_impostors=true",
    "aalto": "synthetic:like=aalto:users=30",
    "channels": "synthetic:like=mobikey-easy:users=4",
    "features": pl.DataFrame({"user": list("aabbcc"), "speed": [1.5, 2.5, 0.5, 7, 3, 4.5]}),
}
NEEDS_FILES = {"files", "search-log", "thesis-logs"}
NOT_ALONE = {"outside", "group_ratio"}  # they come from a file of scores, and from `by`
SMALLER = {
    "synthetic-portal": "synthetic-portal:users=50",
    "aalto": "aalto:background=10",
    "action-forest": "action-forest:trees=3",
    "checked": "checked:of=manhattan",
    "free-text": "free-text:steps=30",
    "tuned": "tuned:of=(knn:k=1,3)",
    "estimator": "estimator:path=sklearn.svm.SVC",
    "typenet": "typenet:steps=2:units=8",
}


def every_plugin():
    for kind, base in KINDS.items():
        for name in registry.names(base):
            needs_data = kind == "dataset" and (
                name in NEEDS_FILES or registry.find(base, name).source
            )
            if not needs_data and name not in NOT_ALONE:
                yield kind, name


@pytest.mark.parametrize(("kind", "name"), list(every_plugin()))
def test_every_plugin_conforms(kind, name, request):
    if name == "typenet":
        request.getfixturevalue("pytorch")
    if kind == "voter":
        name += ":members=knn+som+markov"
    rules = samehand.conform(SMALLER.get(name, name), kind, DATA.get(name))
    assert rules.filter(holds=False).is_empty()


@pytest.mark.parametrize(
    ("fault", "rule"),
    [
        ({"score": "distance.mean(axis=0) - distance"}, "ignores other probes"),
        ({"score": "distance.mean(axis=1, keepdims=True) - distance"}, "ignores other claims"),
        ({"score": "np.arange(len(x))[:, None] - distance"}, "order of probes"),
        ({"on_fit": "x = x + np.random.default_rng().normal(size=x.shape)"}, "same seed"),
    ],
)
def test_conformance_catches_a_broken_rule(cli, plugin_file, fault, rule):
    result = cli("conform", plugin_file(**fault), "--format", "json")
    assert result.code == 1
    assert [row["holds"] for row in result.rows if rule in row["rule"]] == [False]


def test_a_metric_that_depends_on_the_order_of_trials_is_caught():
    class Last(samehand.Metric):
        def measure(self, outcome):
            return float(outcome.claim[-20:].mean())

    assert (
        "the order of trials has no effect" in samehand.conform(Last()).filter(holds=False)["rule"]
    )


def test_a_metric_with_no_value_does_not_pass():
    with pytest.raises(samehand.NotApplicable, match="no value"):
        samehand.conform("precision", "metric", "synthetic:users=4")


def test_an_entry_point_is_a_plugin(command, plugin_file, monkeypatch, tmp_path):
    plugin_file("their_package.py")
    info = Path("theirs-1.0.dist-info")
    info.mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: theirs\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text("[samehand.algorithms]\ntheirs = their_package:Mine\n")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    result = command("compare", "synthetic:users=6", "theirs:view=mouse")
    assert result.returncode == 0
    assert "theirs:view=mouse" in result.stdout


def test_an_estimator_by_name_equals_the_object():
    spec = "sklearn.linear_model.LogisticRegression:C=0.01,1"
    rows = samehand.compare("synthetic:users=6", spec, LogisticRegression(C=0.01))
    assert rows["auc"][0] == rows["auc"][2] != rows["auc"][1]


def test_list_shows_parameters_and_fits_80_columns(cli):
    out = cli("list").out
    assert "k=" in out
    assert max(map(len, out.splitlines())) <= 80


def test_parentheses_protect_a_member_spec():
    first, second = specs.expand("sum:members=(knn:k=1)+som,ann:refit=no")
    assert specs.convert(first.parameters["members"], tuple[str, ...], "") == (
        "knn:k=1",
        "som",
    )
    assert str(second) == "sum:members=ann:refit=no"


PEEKING = """
import samehand

class Model:
    def __init__(self, scale, means):
        self.scale, self.means = scale, means

    def score(self, probes, claims):
        return -abs(probes.vectors("mouse")[:, :1] - self.means[claims]) / self.scale

class Peeking(samehand.Algorithm):
    def fit(self, enrolment, rng):
        everything = enrolment.samples.recordings.view("mouse").values
        {line}
        return Model(everything[:, 0].std(), enrolment.samples.vectors("mouse")[:6, 0])
"""


def test_conformance_catches_scaling_by_test_samples():
    Path("peek.py").write_text(PEEKING.format(line=""))
    [broken] = samehand.conform("./peek.py").filter(holds=False)["rule"]
    assert "only what they are given" in broken


def test_a_plugin_cannot_change_the_features_that_others_read():
    Path("peek.py").write_text(PEEKING.format(line="everything *= 0"))
    rows = samehand.compare("synthetic:users=4", "./peek.py", "knn:view=mouse")
    assert rows["status"].to_list() == ["failed", "ok"]
