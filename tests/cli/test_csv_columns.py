from io import StringIO

import numpy as np
import pandas as pd
import pytest

from tuyere.exports.csv_writer import CsvWriter


@pytest.mark.parametrize("zone", ["UTC", "Europe/Berlin", "Australia/Lord_Howe", "Africa/Monrovia"])
@pytest.mark.parametrize("count", [0, 500])
def test_columns_are_written_as_their_rows_are(zone, count):
    random = np.random.default_rng(0)
    microseconds = random.integers(0, 2 * 10**9, count) * 10**6 + random.choice([0, 0, 1, 500_000], count)
    times = microseconds.astype("datetime64[us]")
    numbers = random.choice([0.0, -0.0, 1.0, 0.1 + 0.2, 1e-7, np.nan], count)
    texts = random.choice(np.array([None, "", "=1+1", 'a "b", c', "two\nlines"]), count)
    flags = random.random(count) < 0.5
    by_column = StringIO()
    CsvWriter(by_column, zone, "abcd").write_columns([times, numbers, texts, flags])

    by_row = StringIO()
    writer = CsvWriter(by_row, zone, "abcd")
    aware = pd.DatetimeIndex(times, tz="UTC").to_pydatetime()
    for time, number, text, flag in zip(aware, numbers.tolist(), texts, flags.tolist(), strict=True):
        writer.write(time, None if np.isnan(number) else number, text, flag)
    assert by_column.getvalue() == by_row.getvalue()


def test_a_column_of_numbers_of_any_size_is_written_as_python_writes_them():
    random = np.random.default_rng(0)
    numbers = random.normal(size=5000) * 10.0 ** random.integers(-9, 20, 5000)
    numbers = np.concatenate([numbers, numbers.round(2), 10.0 ** np.arange(-30, 30), [-0.0, np.inf, -np.inf]])
    for column in numbers, numbers[:0]:
        written = StringIO()
        CsvWriter(written, "UTC", "a").write_columns([column])
        assert written.getvalue().split("\n") == ["a", *map(repr, column.tolist()), ""]
