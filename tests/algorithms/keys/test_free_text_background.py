"""`free-text` with another corpus as its background."""

import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import samehand
from samehand.algorithms.keys import free_text, mismatch
from samehand.evaluation.enrolment import enrol
from samehand.plugins import population

SYSTEM = "free-text:steps=30"


def answers_of(monkeypatch, name):
    own, answers = getattr(free_text, name), []
    monkeypatch.setattr(free_text, name, lambda *given: answers.append(own(*given)) or answers[-1])
    return answers


@pytest.fixture(scope="module")
def people():
    everyone = samehand.data.load("synthetic:like=aalto:users=69:samples=8")
    return lambda *span: everyone.take(np.flatnonzero(np.isin(everyone.users, range(*span))))


def stored_models():
    return sorted(Path(os.environ["SAMEHAND_CACHE"], "models").glob("*"))


@pytest.mark.parametrize(("slower", "keys_to_adapt"), [(1, 800), (1, 100), (1.6, 800)])
def test_folds_share_one_training_and_an_unlike_background_leaves_ratios_calibrated(
    monkeypatch, people, slower, keys_to_adapt
):
    others = people(24, 69)
    keys = others.tables["keys"].with_columns(pl.col("press", "release") * slower)
    trainings, adaptations = (answers_of(monkeypatch, name) for name in ("trained", "adapted"))
    monkeypatch.setattr(free_text, "KEYS_TO_ADAPT", keys_to_adapt)
    monkeypatch.setattr(mismatch, "MOST_OF_THE_NEAREST", 0.7)  # for a barely trained network
    background = replace(others, tables={"keys": keys})
    row = samehand.compare(people(24), SYSTEM, background=background, metric=["cllr", "min_cllr"])
    assert row["eer"].item() < 0.2  # after 30 steps
    assert row["cllr"].item() < row["min_cllr"].item() + 0.15
    assert len(trainings) == 1
    assert len(adaptations) == (0 if (slower, keys_to_adapt) == (1, 800) else 5)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"release": pl.col("press") + 2}, "hold times"),
        ({"key": "ж" + pl.col("key")}, "other keys"),
    ],
)
def test_a_background_that_would_mislead_is_set_aside(people, caplog, change, reason):
    others = people(24, 69)
    others = replace(others, tables={"keys": others.tables["keys"].with_columns(**change)})
    few = people(6)
    rows = [samehand.compare(few, SYSTEM, background=b, metric="cllr") for b in (others, None)]
    assert rows[0]["cllr"].item() == rows[1]["cllr"].item()
    assert caplog.text.count("learns nothing") == 1 and reason in caplog.text


def test_a_stored_model_serves_other_runs_and_data_but_no_other_background_or_seed(
    monkeypatch, people
):
    trainings, runs = answers_of(monkeypatch, "trained"), iter(range(99))

    def run(data, background, system=SYSTEM, **options):
        options |= {"background": background, "results": f"run{next(runs)}", "metric": "cllr"}
        return samehand.compare(data, system, **options)["cllr"].item(), len(trainings)

    first = run(people(4), people(24, 69))
    assert run(people(4), people(24, 69)) == first
    assert run(people(4, 9), people(24, 69))[1] == 1
    [file] = stored_models()
    assert os.name != "posix" or file.stat().st_mode & 0o077 == 0
    file.write_bytes(file.read_bytes()[:999])
    assert run(people(4), people(24, 69)) == (first[0], 2)
    assert run(people(4), people(25, 69))[1] == 3
    assert run(people(4), people(24, 69), seed=1)[1] == 4
    assert run(people(4), people(24, 69), keys="masked")[1] == 5
    assert run(people(4), people(24, 69), "free-text:steps=31")[1] == 6
    monkeypatch.setattr(population, "package_digest", lambda parts: "other code")
    monkeypatch.setattr(population, "KEPT", 2)
    assert run(people(4), people(24, 69)) == (first[0], 7)
    assert len(stored_models()) == 2


def test_a_model_that_has_met_the_enrolled_is_never_stored(people):
    assert samehand.compare(people(20), SYSTEM, background=people(66, 69))["eer"][0] < 0.3
    assert not stored_models()


def test_a_cache_that_cannot_be_written_only_costs_time(people, caplog):
    Path(os.environ["SAMEHAND_CACHE"]).mkdir(exist_ok=True)
    Path(os.environ["SAMEHAND_CACHE"], "models").write_text("in the way")
    assert samehand.compare(people(4), SYSTEM, background=people(24, 69))["status"][0] == "ok"
    assert "is not kept" in caplog.text


@pytest.mark.parametrize(
    ("enrolled", "others", "size", "nearest"),
    [(3, 0, 100, 15), (10, 0, 200, 30), (3, 30, 100, 15), (10, 30, 170, 21), (10, 59, 141, 15)],
)
def test_the_cohort_is_as_documented(monkeypatch, people, enrolled, others, size, nearest):
    models, background = answers_of(monkeypatch, "_enrolled"), people(10, 10 + others)
    corpus = replace(people(enrolled), background=background if others else None)
    fold = samehand.Fold("", np.arange(corpus.samples.height), samehand.Trials.of(np.arange(1)))
    enrol(corpus, fold, 0)[0].fit(free_text.FreeText(steps=1))
    assert (len(models[-1].norm.cohort), models[-1].norm.nearest) == (size, nearest)
