"""The price of a kWh, which may depend on the time of day."""

import math
import re
from collections.abc import Mapping

from nilmtk_attention_bitcn.errors import InputError

Price = float | Mapping[str, float]
"""One for all day, or for times such as "07:00" the price from then until the next."""


def price_bands(price: Price | None) -> list[tuple[int, float]]:
    """In order, the half hour of the day at which each price starts, with that price."""
    by_time = {} if price is None else price if isinstance(price, Mapping) else {"00:00": price}
    bands: dict[int, float] = {}
    for time, amount in by_time.items():
        if not 0 <= amount < math.inf:
            raise InputError(f"The price of a kWh must be 0 or more, not {amount}.")
        if not (clock := re.fullmatch(r"([01]?\d|2[0-3]):([03])0", str(time))):
            raise InputError(f"A price starts on an hour or a half hour, as 07:30, not {time!r}.")
        if bands.setdefault(2 * int(clock[1]) + (clock[2] == "3"), float(amount)) != amount:
            raise InputError(f"Two prices start at {time}.")
    return sorted(bands.items())
