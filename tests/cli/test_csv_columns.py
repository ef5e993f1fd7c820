from io import StringIO

import numpy as np
import pandas as pd
import pytest

from tuyere.cli.output import CsvWriter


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
