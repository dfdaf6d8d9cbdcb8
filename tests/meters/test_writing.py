import numpy as np
import pandas as pd
import pytest

from nilmtk_attention_bitcn.household import writing


@pytest.mark.parametrize(
    ("zone", "step", "times"),
    [
        ("UTC", "30min", ["00:30:00Z", "01:00:00Z", "01:30:00Z"]),
        (None, "30min", ["00:30:00", "01:00:00", "01:30:00"]),
        ("Europe/London", "30min", ["00:30:00+0000", "02:00:00+0100", "02:30:00+0100"]),
        ("Asia/Kolkata", "500ms", ["00:30:00.000000000+0530", "00:30:00.500000000+0530"]),
    ],
)
def test_csv_is_the_same_across_its_pieces(zone, step, times, tmp_path, monkeypatch):
    monkeypatch.setattr(writing, "ROWS_AT_ONCE", 2)
    index = pd.date_range("2024-03-31 00:30", periods=len(times), freq=step, tz=zone, unit="ns")
    table = pd.DataFrame({"mains": np.float32(1.239), "=a, b": np.nan}, index)
    writing.write_table(table, tmp_path / "out.csv", ".csv")
    assert (tmp_path / "out.csv").read_text().splitlines() == [
        '"time","mains","\'=a, b"',
        *(f"2024-03-31 {time},1.24," for time in times),
    ]
