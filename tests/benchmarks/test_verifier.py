"""The verifier with its default system: 1,000 people with three kinds of data, and 200 typists."""

import shutil
import subprocess
import sys

import numpy as np
import polars as pl
import pytest

import samehand

PEOPLE = "synthetic:users=1010:sessions=3:samples=3:modalities=keyboard+mouse+visits"
TYPISTS = "synthetic:like=aalto:users=200:sessions=1:samples=21"


def part(corpus, people, sessions):
    chosen = np.isin(corpus.users, people) & np.isin(corpus.sessions, sessions)
    return corpus.take(np.flatnonzero(chosen))


@pytest.fixture(scope="module")
def corpus():
    return samehand.data.load(PEOPLE)


@pytest.fixture(scope="module")
def folder(corpus, tmp_path_factory):
    path = tmp_path_factory.mktemp("verifier") / "profiles"
    samehand.enrol(path, part(corpus, range(1000), [0, 1]))
    return path


def test_opening(benchmark, folder):
    assert len(benchmark(samehand.Profiles, folder).people) == 1000


def test_adding_one_person(benchmark, corpus, folder):
    def copied():
        shutil.copytree(folder, "grown", dirs_exist_ok=True)

    arguments = "grown", part(corpus, [1000], [0, 1])
    people = benchmark.pedantic(lambda: samehand.enrol(*arguments), setup=copied, rounds=3)
    assert people.height == 1001


@pytest.mark.parametrize("raw", [False, True])
@pytest.mark.parametrize("verb", ["verify", "identify"])
def test_deciding(benchmark, corpus, folder, verb, raw):
    one = part(corpus, [0], [2]).take(np.array([0]))
    labels = {"user": pl.lit("user1"), "session": 1}
    frames = {name: one.tables[name].with_columns(**labels) for name in ("keys", "pointer")}
    rows = benchmark(getattr(samehand.Profiles(folder), verb), frames if raw else one)
    assert rows["score"].item() > 0


def test_verify_from_the_command_line(benchmark):
    typists = samehand.data.load(TYPISTS)
    samehand.enrol("profiles", typists.take(np.flatnonzero(np.arange(200 * 21) % 21 < 20)))
    typists.tables["keys"].filter(sample=20).with_columns(user=pl.lit("user1")).write_csv("new.csv")
    line = [sys.executable, "-m", "samehand", "verify", "profiles", "new.csv"]
    assert b"accept" in benchmark(subprocess.run, line, capture_output=True).stdout
