import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal, assert_series_equal

from samehand.core.frames import (
    FEW,
    all_match,
    at,
    distinct,
    mapped,
    numbered,
    only,
    with_changed,
    without,
)

SIZES = pytest.mark.parametrize("copies", [0, 1, FEW])
TEXTS = pytest.mark.parametrize("given", [pl.String, pl.Categorical, pl.Enum(["x", "b", "a7"])])


@SIZES
@TEXTS
@pytest.mark.parametrize("texts", [[None, "a7", "b", "a7"], ["b"], [None, None]])
@pytest.mark.parametrize(
    ("kind", "value"),
    [(pl.Enum(["u", "v"]), "v"), (pl.Categorical, "v"), (pl.Int64, 2**63 - 1), (pl.Boolean, True)],
)
def test_each_text_is_mapped_once_at_any_size(copies, given, texts, kind, value):
    column, seen = pl.Series("name", texts * copies, given), []
    found = mapped(column, lambda text: seen.append(text) or {"a7": value}.get(text), kind)
    expected = [value if text == "a7" else None for text in texts] * copies
    assert_series_equal(found, pl.Series("name", expected, kind))
    assert sorted(seen) == sorted(distinct(column)) == sorted(set(texts * copies) - {None})


@pytest.mark.parametrize("copies", [1, FEW])
@pytest.mark.parametrize(("text", "fits"), [("b", True), ("ab", False), ("a\n", False)])
def test_a_pattern_must_fit_whole_texts(copies, text, fits):
    assert all_match(pl.Series(["a", None, text] * copies, dtype=pl.Categorical), "a|b") == fits


@pytest.mark.parametrize("kept", [[True] * 3, [False] * 3, [True, None, False], [True, True, None]])
def test_rows_are_chosen_as_in_polars(kept):
    table, mask = pl.DataFrame({"a": [1, 2, 3], "b": ["x", None, "z"]}), pl.Series(kept)
    assert_frame_equal(only(table, mask), table.filter(mask))
    assert_frame_equal(at(table, np.flatnonzero(kept)), table.filter(mask))


@SIZES
def test_words_are_numbered_by_their_place_in_the_enum(copies):
    words = pl.Series(["b", "x", "a7", "b"] * copies, dtype=pl.Enum(["x", "b", "a7"]))
    assert numbered(words).tolist() == [1, 0, 2, 1] * copies


def test_columns_change_as_in_polars_and_the_table_stays():
    table = pl.DataFrame({"a": [1, 2], "b": [3, 4]})
    columns = [pl.Series("c", ["x", "y"]), pl.Series("a", [0.5, None])]
    assert_frame_equal(with_changed(table, columns), table.with_columns(columns))
    assert_frame_equal(without(table, "a", "c"), table.drop("a"))
    assert table.to_dict(as_series=False) == {"a": [1, 2], "b": [3, 4]}
