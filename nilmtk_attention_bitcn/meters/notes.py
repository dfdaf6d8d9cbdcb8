"""The runs that an owner has noted: when each began and ended, and what it was."""

import csv
from collections.abc import Sequence
from datetime import tzinfo

import pandas as pd

from nilmtk_attention_bitcn.appliances import Name, as_text
from nilmtk_attention_bitcn.errors import InputError
from nilmtk_attention_bitcn.files import PathName
from nilmtk_attention_bitcn.meters.names import words

COLUMNS = ["start", "end", "appliance"]


def read_runs(
    source: PathName | pd.DataFrame, zone: tzinfo | None, known: Sequence[Name]
) -> pd.DataFrame:
    """From a table or a CSV file, on the mains' clock and in the model's spelling."""
    try:
        if not isinstance(source, pd.DataFrame):
            source = pd.read_csv(source, sep=None, engine="python", encoding="utf-8-sig", dtype=str)
        table = source.rename(
            columns=lambda name: str(name).strip().lower().replace("name", "appliance")
        )
        table = table[COLUMNS].dropna(how="all")
        times = {name: [_moment(each, zone) for each in table[name]] for name in COLUMNS[:2]}
    except (KeyError, ValueError, csv.Error) as error:
        raise InputError(
            f"The runs need a header {','.join(COLUMNS)} and times like 2026-03-09 15:00: {error}"
        ) from error
    table = table.assign(**times)
    if table.empty or table.isna().any(axis=None) or (table["end"] <= table["start"]).any():
        raise InputError("Each noted run needs a name, a start, and an end that is after it.")
    spelt = {"".join(words(as_text(name))): name for name in known}
    names = [
        spelt.setdefault("".join(words(as_text(n))), as_text(n).strip()) for n in table["appliance"]
    ]
    return table.assign(appliance=names)


def _moment(written: object, zone: tzinfo | None) -> pd.Timestamp:
    time = pd.to_datetime(str(written).strip(), format="ISO8601")
    if time.tz and not zone:
        raise ValueError(f"{written} has a time zone, and the mains has none")
    return time.tz_convert(zone) if time.tz else time.tz_localize(zone, True, "shift_forward")
