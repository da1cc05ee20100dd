"""What `fixed-text` does with timings: its ratios, and entries with slips."""

from functools import cache

import numpy as np
import polars as pl
import pytest
from scipy.stats import t as student

import samehand
from samehand.algorithms.keys import rhythms
from samehand.algorithms.keys.densities import QUANTILES
from samehand.algorithms.keys.timings import by_position
from samehand.core.arrays import Rows
from samehand.modalities.keys import Keys
from samehand.modalities.slips import aligned

SENTENCE = "the quick brown fox jumps over the lazy dog"
N = np.nan


def table(*entries):
    """`<` is a backspace. A key's `press` is its number in its entry."""
    names = {"<": "backspace", " ": "space"}
    rows = [(s, names.get(k, k), at) for s, keys in enumerate(entries) for at, k in enumerate(keys)]
    return pl.DataFrame(rows, {"sample": int, "key": str, "press": float}, orient="row")


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("banana", [0, 1, 2, 3, 4, 5]),
        ("bana", [0, 1, 2, 3, N, N]),
        ("bananas", [0, 1, 2, 3, 4, 5]),
        ("baxana", [0, 1, N, 3, 4, 5]),
        ("anana", [N, 0, 1, 2, 3, 4]),
        ("<xbanana", [2, 3, 4, 5, 6, 7]),
        ("banxana", [0, 1, 2, N, 5, 6]),
        ("bax<nana", [0, 1, N, 5, 6, 7]),
        ("bana<<<anana", [0, N, 8, 9, 10, 11]),
        ("xyz", [N] * 6),
        ("b<", [N] * 6),
    ],
)
def test_keys_are_found_after_a_slip_and_no_interval_spans_one(typed, expected):
    [found] = by_position(table("banana", typed, "", typed), 4, list("banana"), ["press"])
    np.testing.assert_array_equal(found, [range(6), expected, [N] * 6, expected])


def test_an_alignment_has_the_fewest_edits():
    @cache
    def edits(a, b):
        if not (a and b):
            return len(a + b)
        return min(edits(a[1:], b) + 1, edits(a, b[1:]) + 1, edits(a[1:], b[1:]) + (a[0] != b[0]))

    rng = np.random.default_rng(0)
    for size in rng.integers(1, 13, 200):
        text, typed = ("".join(rng.choice(list("abc"), n)) for n in (6, size))
        pairs = [(place, at) for at, place in enumerate(aligned(text, typed)) if place >= 0]
        gaps = np.diff([(-1, -1), *pairs, (len(text), len(typed))], axis=0) - 1
        assert all(text[place] == typed[at] for place, at in pairs)
        assert gaps.min() >= 0
        assert gaps.max(axis=1).sum() == edits(text, typed)


def test_a_text_is_shared_though_most_entries_have_a_slip():
    corrected = [SENTENCE[:at] + "x<" + SENTENCE[at:] for at in range(3)]
    mistyped = [SENTENCE[:at] + SENTENCE[at + 1 :] for at in range(4)]
    keys = table(*corrected, *mistyped, "something else")
    assert Keys().text(keys) == tuple(table(SENTENCE)["key"])


def test_texts_of_ones_own_are_not_shared_even_when_masked():
    own = table(*[SENTENCE] * 2, *["pack my box with five dozen jugs"] * 2, *["how vexing"] * 2)
    alike = table(*(SENTENCE + "s" * extra for extra in range(4)))
    for keys in (own, alike, table("a<", "p<", "1<")):
        assert Keys().text(keys) == Keys().text(Keys().mask(keys)) == ()


def test_slips_cost_recommended_little():
    rng, rows = np.random.default_rng(0), []
    for user, habit in enumerate(rng.normal(0, 0.15, (8, 2, len(SENTENCE)))):
        for sample in range(8):
            at, keys = rng.integers(10), table(SENTENCE)["key"].to_list()
            keys[at:at] = "x", "backspace"
            hold, gap = rng.lognormal(np.insert(habit, [at, at], 0, axis=1), 0.15)
            press = 1e5 * sample + np.cumsum(180 * gap)
            times = {"press": press, "release": press + 90 * hold}
            rows.append(pl.DataFrame({"user": f"u{user}", "sample": sample, "key": keys} | times))
    found = samehand.compare(pl.concat(rows), "recommended", "fixed-text", metric="eer", jobs=1)
    assert found["eer"][0] == found["eer"][1] < 0.03


@pytest.mark.parametrize(
    ("name", "family"), [("hold", rhythms.HOLD), ("up_down", rhythms.INTERVAL)]
)
def test_rhythms_are_the_ratios_of_their_densities(name, family):
    rng, count, width = np.random.default_rng(0), 7, 5
    x, probes = rng.normal(2.2, 0.3, (count, width)), rng.normal(2.2, 0.5, (4, width))
    probes[0, 1] = np.nan
    people, weights = Rows(x, np.array([0, count])), Rows(np.ones(count), np.array([0, count]))
    found = rhythms.Rhythms.fit(people, weights, (name,) * width).score(probes, np.array([0]))

    points = np.quantile(x, QUANTILES, axis=0, method="inverted_cdf")
    centre = points.mean(axis=0)
    deviation = count * np.abs(points - centre).mean(axis=0)
    mean = deviation.sum() + family.spread_weight * family.spread
    mean /= width * (count - 1) + family.spread_weight
    spread = (deviation + family.mean_weight * mean) / (count - 1 + family.mean_weight)
    points = centre + family.contraction * (points - centre)
    bandwidth = family.bandwidth * spread * (1 + rhythms.CENTRE_DOUBT / count)
    pooled = rhythms.POOLED_WIDTH * np.maximum(np.abs(x - x.mean()).mean(), spread)
    for probe, [score] in zip(probes, found, strict=True):
        residual, known = probe - centre, np.isfinite(probe).sum()
        tempo, own_tempo = (
            (np.nansum(each) - each) / (known + 1)
            for each in (residual, residual.clip(-2 * spread, 2 * spread))
        )
        own = student.pdf(probe, 3, points + family.own_tempo * own_tempo, bandwidth).mean(axis=0)
        alike = student.pdf(probe, 3, x.mean() + rhythms.IMPOSTOR_TEMPO * tempo, pooled)
        anyone = student.pdf(probe, 3, family.anyone, family.anyone_width)
        impostor = alike + family.anyone_share * (anyone - alike)
        odds = np.where(residual > 0, family.late_odds, family.early_odds)
        ratios = np.log(own / impostor + odds) + rhythms.ALLOWANCE / count - family.penalty
        scale = (known / rhythms.USUAL_COLUMNS) ** -rhythms.REDUNDANCY
        trust = family.weight / (1 + rhythms.DISTRUST / count**2)
        assert score == pytest.approx(trust * scale * np.nansum(ratios), abs=1e-4)
