from datetime import UTC, datetime

import polars as pl
import pytest

from samehand import InputError
from samehand.io import values


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1,5", "1.234,5", "n/a"], [1.5, 1234.5, None]),
        (["1,234.5", " −2 ", "1e3"], [1234.5, -2, 1000]),
        (["1 234,5", "0,125"], [1234.5, 0.125]),
        (["95.123", "101.500", "NA"], [95.123, 101.5, None]),
        (["1.234.567", "1.023"], [1234567, 1023]),
    ],
)
def test_numbers(cells, expected):
    assert values.numbers(pl.Series(cells)).to_list() == expected


@pytest.mark.parametrize("mark", ".,")
def test_a_mark_that_may_group_thousands_is_asked_about(mark):
    cells = pl.Series("x", ["870", "945", f"1{mark}023"])
    with pytest.raises(InputError, match=r"023' in column 'x', row 3.*decimal=point"):
        values.numbers(cells)
    assert {values.numbers(cells, decimal)[2] for decimal in ("point", "comma")} == {1023, 1.023}


@pytest.mark.parametrize(
    "text",
    [
        "2024-01-15T14:30:00Z",
        "2024-01-15 15:30:00.000+01:00",
        "2024/01/15 14:30",
        "15.01.24 14:30:00,0",
        "15/01/2024 14:30",
        "1/15/2024 2:30 PM",
        "Jan 15, 2024 14:30",
        "Mon, 15 Jan 2024 14:30:00 GMT",
    ],
)
def test_dates(text):
    assert values.are_dates(pl.Series([text]))
    expected = datetime(2024, 1, 15, 14, 30, tzinfo=UTC).timestamp() * 1000
    assert values.instants(pl.Series([text, None])).to_list() == [expected, None]


def test_day_and_month_are_not_guessed():
    cells = pl.Series(["01/02/2024"])
    with pytest.raises(InputError, match="dates=dmy"):
        values.instants(cells)
    assert values.instants(cells, "dmy")[0] - values.instants(cells, "mdy")[0] == 30 * 86_400_000
