"""Compares the stand-ins with the real corpora, where those are at hand."""

from dataclasses import replace

import numpy as np
import pytest
from fit_synthetic import EFFECTS, design_of, load, measure, measure_commands, refit
from polars import col
from scipy.stats import kendalltau

import samehand
from samehand.datasets.synthetic.generator import generate
from samehand.datasets.synthetic.traits import Trait

SYSTEMS = """knn:k=1,9 ann som id3 scaled-manhattan manhattan euclidean outlier-count mahalanobis
    nearest-mahalanobis"""
COMPARED = [*EFFECTS, "median", "noise", "steady", "skew", "tail", "learning"]


def near(ours, real):
    """The share of the real statistics that ours come near."""
    return np.mean(
        [
            abs(ours[trait].get(name, 0) - value)
            <= 0.2 * abs(value) + (0 if name == "median" else 0.03)
            for trait, statistics in real.items()
            for name, value in statistics.items()
            if name in COMPARED and abs(value) > 1e-9
        ]
    )


def of_people(corpus, people):
    return corpus.take(np.flatnonzero(corpus.samples["user"].is_in(list(people)).fill_null(False)))


def test_the_aalto_stand_in_has_the_statistics_of_people_it_was_not_fitted_to(real_data):
    fitted, more = (load(f"aalto:people={n}", real_data("aalto")) for n in (400, 800))
    design = design_of("aalto")
    real = measure(of_people(more, set(more.people) - set(fitted.people)), design.traits)
    share = near(measure(generate(design, 0), design.traits), real)
    print(f"\naalto: {share:.0%} of statistics are near")
    assert share >= 0.8


@pytest.mark.parametrize("name", ["cmu", "sapimouse", "kmt", "balabit"])
def test_a_fit_to_half_the_people_has_the_statistics_of_the_others(real_data, name):
    """The built-in traits saw everyone, so the fit starts afresh."""
    corpus, design = load(name, real_data(name)), design_of(name)
    people = list(corpus.people)
    seen, unseen = (measure(of_people(corpus, people[n::2]), design.traits) for n in (0, 1))
    blank = {t: Trait(found["median"], noise=found.get("noise", 0)) for t, found in seen.items()}
    fitted = refit(replace(design, users=len(people[::2]), traits=blank), seen, rounds=8)
    ours, theirs = near(measure(generate(fitted, 0), design.traits), unseen), near(seen, unseen)
    print(f"\n{name}: {ours:.0%} of statistics are near; {theirs:.0%} of the real half's are")
    assert ours >= 0.8 * theirs


@pytest.mark.parametrize("name", ["sapimouse", "kmt", "balabit"])
def test_a_stand_in_has_the_clock_rates_of_its_corpus(real_data, name):
    real = usual_ticks(load(name, real_data(name)))
    assert usual_ticks(generate(design_of(name), 0)) == pytest.approx(real, abs=1.5)


def usual_ticks(corpus):
    """The median time between moves, in samples from fast and from slow hardware."""
    moves = corpus.tables["pointer"].filter(event="move")
    ticks = moves.group_by("sample").agg(col("time").diff().median())["time"].drop_nulls()
    return np.percentile(ticks, [4, 75])


def test_the_sea_stand_in_has_the_variety_of_real_commands(real_data):
    """These are the people that it was fitted to, so this only guards the fit against drift."""
    real = measure_commands(load("sea", real_data("sea")))
    assert measure_commands(load("synthetic:like=sea")) == pytest.approx(real, rel=0.25, abs=0.05)


@pytest.mark.parametrize("name", ["cmu", "sapimouse", "kmt"])
def test_a_stand_in_orders_systems_as_its_corpus_does(real_data, name):
    systems = SYSTEMS.split() + ["ks-clicks"] * (name != "cmu")
    real, ours = (
        samehand.compare(
            data, *systems, metric="eer", data_dir=real_data(name), results="results"
        ).sort("system")["eer"]
        for data in (name, f"synthetic:like={name}")
    )
    tau = kendalltau(real, ours).statistic
    print(f"\n{name}: tau {tau:.2f}, median EER {real.median():.1%} real, {ours.median():.1%} here")
    assert tau >= 0.7
    assert 1 / 1.5 <= ours.median() / real.median() <= 1.5
