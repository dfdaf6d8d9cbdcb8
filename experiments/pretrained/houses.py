"""The real houses that the pretrained models learn from, and the panel that scores them."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from nilmtk_attention_bitcn import read_meter

MOST_DAYS = 60
EMPORIA = {"heat pump": "Heat Pump", "water heater": "Water Heater", "tumble dryer": "Dryer"}
GAS_HEATED = ("heat pump", "water heater", "electric shower")


@dataclass(frozen=True)
class Recording:
    house: str
    file: str
    period: int
    fold: str | None
    """It is scored by the model that lacks this fold. With None it is never trained on."""
    lacks: tuple[str, ...] = ()
    """What the house is documented not to have."""
    share: float = 1
    """The first part that is used, where the rest is the test data of a protocol."""

    def table(self, data: Path, period: int) -> pd.DataFrame:
        if self.file.endswith(".csv"):
            table = read_meter(data / self.file, appliances=EMPORIA)
        else:
            table = pd.read_parquet(data / f"{self.file}.parquet")
        table = table[: int(self.share * len(table))].resample(f"{period}s").mean()
        table = table.dropna(subset="mains")[: MOST_DAYS * 86_400 // period]
        if self.house == "REDD 3":  # Its "washing machine" is the circuit of a 5 kW dryer.
            table = table.rename(columns={"washing machine": "tumble dryer"})
        return table.assign(**dict.fromkeys(self.lacks, 0.0)).astype("float32")


RECORDINGS = [
    Recording("UK-DALE 2", "ukdale/house2", 30, "a", GAS_HEATED, share=0.8),
    Recording("UK-DALE 2", "ukdale-6s/house2", 6, "a", GAS_HEATED),
    Recording("UK-DALE 3", "ukdale-6s/house3", 6, "b"),
    Recording("UK-DALE 5", "ukdale-60s/house5", 60, "b"),
    Recording("UK-DALE 5", "ukdale-6s/house5", 6, "b"),
    Recording("REFIT 2", "refit-30s/house2", 30, "b"),
    Recording("REFIT 2", "refit/house2", 8, "b", share=0.8),
    Recording("IDEAL 175", "ideal/house175", 60, "a"),
    Recording("AMPds", "ampds/house1", 60, "a"),
    Recording("Emporia", "../meter-exports/emporia-1min.csv", 60, None),
    Recording("Emporia", "../meter-exports/emporia-15min.csv", 900, None),
    *(Recording(f"REDD {n}", f"redd/house{n}", 3, None) for n in range(2, 7)),
    *(
        Recording(f"REFIT {n}", f"refit-first-days/house{n}", 8, "ab"[place % 2])
        for place, n in enumerate([1, 4, 5, 6, 7, 8, 9, 10, 12, 13, 15, 16, 17, 18, 19])
    ),
]


def recordings_at(data: Path, period: int) -> list[tuple[Recording, pd.DataFrame]]:
    """Those that are fine enough, as tables."""
    return [(each, each.table(data, period)) for each in RECORDINGS if each.period <= period]


def longest_at(data: Path, period: int) -> list[tuple[Recording, pd.DataFrame]]:
    """Of those, each house's longest, so that a house counts once."""
    by_length = sorted(recordings_at(data, period), key=lambda each: len(each[1]))
    return list({each.house: (each, table) for each, table in by_length}.values())
