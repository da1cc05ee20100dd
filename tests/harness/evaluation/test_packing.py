from dataclasses import fields, replace
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pytest

import samehand
from samehand.core.outcome import UNDECIDED, Outcome
from samehand.evaluation import packing
from samehand.evaluation.results import Result
from samehand.evaluation.store import Store
from samehand.metrics.curves import LOWEST, comparable
from samehand.metrics.menagerie import at_eer_point, tally
from samehand.reports.figures.trials import OF_TRIALS, Entry

PEOPLE = 50
ODD = [np.nan, np.inf, -np.inf, LOWEST, 1e300, -1e305, 0.0, -0.0, 1e-320, -1e-320]
SHAPES = {
    "plain": lambda scores: scores,
    "crowded": lambda scores: 3e4 + scores,  # most share their leading bytes with another
    "tied": lambda scores: scores.round(2),
    "single precision": lambda scores: scores.astype(np.float32).astype(float),
    "odd": lambda scores: np.concatenate([ODD, ODD[:4], scores[14:]]),
}


def trials(count, shape="plain"):
    probe, claim = np.divmod(np.arange(count, dtype=np.int32), PEOPLE)
    owner = (probe - 1) % PEOPLE
    grade = (owner == claim).astype(np.int8)
    score = SHAPES[shape](np.random.default_rng(0).normal(3 * grade))
    threshold = SHAPES[shape](np.full(20, 1.7))[-1:]
    columns = score, claim, owner, probe, grade, (score >= threshold).astype(np.int8)
    rest = {"thresholds": threshold, "tags": {"age": probe / 7}, "trials": count}
    return Outcome(np.ones((PEOPLE, 2, 2), int), *columns, **rest)


def stored(outcome, kind="rows"):
    Store(None).write(kind, "a", "", {}, outcome)
    return Store(None).read(kind, "a").outcome()


def drawn(outcome):
    entry = Entry(Result("t", "s", "p"), "s", 0)
    charts = filter(None, (chart(entry, outcome) for chart in OF_TRIALS.values()))
    return [(c.x, c.y, c.notes, [(s.x.tolist(), s.y.tolist()) for s in c.series]) for c in charts]


@pytest.fixture
def always(monkeypatch):
    monkeypatch.setattr(packing, "FEWEST", 1)
    monkeypatch.setattr(packing, "BLOCK", 256)


@pytest.mark.parametrize("shape", SHAPES)
def test_packing_changes_no_order_figure_or_error(always, shape):
    before = trials(10_000, shape)
    after = stored(before)
    for name in {field.name for field in fields(Outcome)} - {"score"}:
        np.testing.assert_equal(getattr(after, name), getattr(before, name), name)
    places = [np.unique(comparable(o.score), return_inverse=True)[1] for o in (before, after)]
    np.testing.assert_array_equal(*places)
    np.testing.assert_allclose(after.score, before.score, rtol=4e-9)
    assert drawn(after) == drawn(before)
    assert tally(after).equals(tally(before))
    np.testing.assert_array_equal(stored(after).score, after.score)


def test_errors_at_the_eer_point_keep_their_scores(always):
    before = replace(trials(5000), level=np.full(5000, UNDECIDED, np.int8), thresholds=np.empty(0))
    after = stored(before)
    assert (after.score != before.score).mean() > 0.8
    assert tally(at_eer_point(after)).equals(tally(at_eer_point(before)))


def test_unfinished_results_and_small_ones_keep_every_digit():
    for kind, count in (("parts", packing.FEWEST), ("rows", packing.FEWEST - 1)):
        before = trials(count)
        after = stored(before, kind)
        np.testing.assert_array_equal(after.score, before.score)
        np.testing.assert_equal(after.tags, before.tags)


def test_a_trial_takes_under_five_bytes():
    stored(replace(trials(100_000), tags={}))
    assert Path("results/runs/rows/a.npz").stat().st_size < 500_000


def test_damaged_trials_are_named_when_they_are_needed(always, caplog):
    first = samehand.compare("synthetic:users=6", "manhattan")
    [path] = Path("results/runs/rows").iterdir()
    with ZipFile(path) as archive:
        place = archive.getinfo("packed/short.arrow").header_offset + 200
    content = bytearray(path.read_bytes())
    content[place] ^= 1
    path.write_bytes(content)
    assert samehand.leaderboard()["eer"].equals(first["eer"])
    assert not samehand.compare("synthetic:users=6", "manhattan")["reused"][0]
    assert path.name in caplog.text
