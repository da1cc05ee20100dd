"""A star survives the randomness of fitting, for as few refits as will settle it."""

import sys
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType, SimpleNamespace

import numpy as np
import polars as pl
import pytest
from sklearn.ensemble import ExtraTreesClassifier

import samehand
from samehand.metrics.paired import FEWEST_FITS

FITS = []


@pytest.fixture
def data():
    FITS.clear()
    rng, user = np.random.default_rng(0), np.repeat(np.arange(30), 20)
    values = 1.5 * rng.normal(size=(30, 6))[user] + rng.normal(size=(600, 6))
    columns = {f"f{index}": column for index, column in enumerate(values.T)}
    return pl.DataFrame({"user": user, "session": np.arange(600) % 20 // 10, **columns})


@dataclass(frozen=True)
class Nearest(samehand.Classifier):
    """The nearest mean on the first `width` features; with 0, on a random number of them."""

    width: int = 6
    jitter: bool = False
    copy: int = 0

    def generator(self, rng):
        return rng

    def train(self, x, users, rng):
        FITS.append(self)
        rng = self.generator(rng)
        width = self.width or rng.integers(1, 7)
        means = np.array([x[users == user, :width].mean(axis=0) for user in np.unique(users)])
        means += rng.normal(0, 0.01, means.shape) if self.jitter else 0
        return SimpleNamespace(score=lambda x, c: -abs(x[:, None, :width] - means[c]).sum(axis=2))


@dataclass(frozen=True)
class OwnSeed(Nearest):
    seed: int = 0

    def generator(self, rng):
        return np.random.default_rng(self.seed)


@dataclass(frozen=True)
class OtherName(Nearest):
    random_seed: int = 0
    use_seed: bool = True
    seed_file: str | None = None

    def generator(self, rng):
        assert (self.use_seed, self.seed_file) == (True, None)
        return np.random.default_rng(self.random_seed)


@dataclass(frozen=True)
class Checkpoint(Nearest):
    seed: int = 0

    def generator(self, rng):
        return [rng][self.seed]


SOME_FEATURES = """
from dataclasses import dataclass
import numpy as np
import samehand

@dataclass(frozen=True)
class Some(samehand.View):
    seed: int = 0

    def compute(self, recordings):
        every, width = recordings.view("features"), np.random.default_rng(self.seed).integers(1, 7)
        return samehand.Vectors(every.values[:, :width], every.names[:width])
"""


@pytest.mark.parametrize(
    "copy",
    [
        lambda number: Nearest(width=0, copy=number),
        lambda number: OwnSeed(width=0, seed=number),
        lambda number: OtherName(width=0, random_seed=number),
        lambda number: f"knn:view=(./some.py:seed={number})",
        lambda number: f"sum:members=(manhattan:view=(./some.py:seed={number}))",
        lambda number: ExtraTreesClassifier(1, max_depth=2, random_state=number),
    ],
)
def test_copies_that_differ_only_in_their_seed_are_not_starred(data, copy):
    Path("some.py").write_text(SOME_FEATURES)
    rows = samehand.compare(data, *map(copy, range(6)))
    assert rows["eer"].max() - rows["eer"].min() > 0.03
    assert not rows["beaten"].any()


def test_a_gap_that_refits_explain_is_noted(data):
    rows = samehand.compare(data, *(OwnSeed(width=0, seed=number) for number in range(2)))
    assert ["within the noise between seeds" in note for note in rows["notes"]] == [False, True]


def test_a_failed_refit_is_noted_in_place_of_the_star(data):
    poor = samehand.compare(data, Checkpoint(), Nearest(width=1)).row(1, named=True)
    assert (poor["beaten"], poor["p_beaten"]) == (False, None)
    assert "is untested, as a refit gave no figure" in poor["notes"]
    assert "Checkpoint failed with another seed: IndexError" in poor["notes"]


def test_only_a_random_system_on_which_a_star_depends_is_refitted(data):
    best, steady, close, poor = (
        Nearest(),
        Nearest(width=1),
        Nearest(jitter=True),
        Nearest(width=2, jitter=True),
    )
    rows = samehand.compare(data, best, steady, poor)
    assert rows["beaten"].to_list() == [False, True, True]
    assert FITS.count(best) == FITS.count(steady) == 5  # the gallery, two halves and their dev fits
    assert FITS.count(poor) == 5 + 2 * (FEWEST_FITS - 1)  # EER needs only the halves
    FITS.clear()
    assert not samehand.compare(data, best, close)["beaten"].any()
    assert FITS.count(close) == 5


def test_stored_refits_serve_later_runs_and_the_leaderboard(data, monkeypatch):
    systems = "manhattan", "ann:iterations=5"
    for system in systems:
        samehand.compare(data, system)
    board = samehand.leaderboard()
    assert board["beaten"].to_list() == [False, False]
    assert "luck of fitting" in board["notes"][1]
    together = samehand.compare(data, *systems)
    assert together["beaten"].to_list() == [False, True]
    monkeypatch.setattr("samehand.evaluation.jobs.evaluate", None)
    for rows in (samehand.leaderboard(), samehand.compare(data, *systems)):
        assert rows["p_beaten"].equals(together["p_beaten"])


@pytest.mark.parametrize("system", ["som", "sklearn.linear_model.LogisticRegression:C=1e-9"])
def test_measured_or_absent_seed_noise_costs_no_refit(data, system):
    rows = samehand.compare(data, "manhattan:features=0", system)
    assert rows["beaten"].any()
    assert not list(samehand.evaluation.store.Store(None).records("refits"))


def test_a_random_member_makes_its_voter_random(data):
    rows = samehand.compare(data, "manhattan", "majority:members=(ann:iterations=5)")
    assert rows["beaten"].to_list() == [False, True]
    assert len(list(samehand.evaluation.store.Store(None).records("refits"))) >= 2


@pytest.mark.parametrize(
    ("prelude", "on_fit", "is_random"),
    [
        ("", "np.random.default_rng().normal()", True),
        ("from random import Random", "Random(None).random()", True),
        ("KEPT = np.random.default_rng(0)", "KEPT.normal()", True),
        ("import helper", "helper.draw()", True),
        ("", "np.random.default_rng(0).normal()", False),
    ],
)
def test_a_generator_of_the_plugins_own_is_refitted(data, plugin_file, prelude, on_fit, is_random):
    Path("helper.py").write_text("import os\ndef draw():\n    return os.urandom(4)")
    poor = f"{plugin_file(prelude=prelude, on_fit=on_fit)}:features=0"
    assert samehand.compare(data, "manhattan", poor)["beaten"].to_list() == [False, True]
    assert any(samehand.evaluation.store.Store(None).records("refits")) == is_random


def test_pytorchs_global_generator_is_refitted(data, plugin_file, pytorch):
    poor = f"{plugin_file(prelude='import torch', on_fit='torch.rand(1)')}:features=0"
    samehand.compare(data, "manhattan", poor)
    assert any(samehand.evaluation.store.Store(None).records("refits"))


@pytest.mark.parametrize("generator", ["np.random.default_rng()", "rng"])
def test_a_notebooks_generator_is_refitted(data, monkeypatch, generator):
    cell = f"class Mine(Nearest):\n    def generator(self, rng):\n        return {generator}"
    monkeypatch.setitem(sys.modules, "notebook", notebook := ModuleType("notebook"))
    vars(notebook).update(Nearest=Nearest, np=np)
    exec(cell, vars(notebook))
    samehand.compare(data, "manhattan", notebook.Mine(width=1))
    assert any(samehand.evaluation.store.Store(None).records("refits")) == (generator != "rng")
