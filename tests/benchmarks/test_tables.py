from pathlib import Path

import polars as pl
import pytest

import samehand
from samehand.datasets.tables.files import Files


@pytest.fixture
def events():
    samehand.data.generate("synthetic:users=90:modalities=mouse", "events.csv")
    return "events.csv"


def test_a_million_events_to_a_corpus(benchmark, events):
    assert len(benchmark(Files(path=events).load, Path(), 0).people) == 90


def test_a_million_events_only_parsed_by_polars(benchmark, events):
    assert benchmark(pl.read_csv, events)["user"].n_unique() == 90
