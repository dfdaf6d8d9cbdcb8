"""Numbers in text, with a decimal point or a decimal comma."""

import pandas as pd

from nilmtk_attention_bitcn.errors import InputError
from nilmtk_attention_bitcn.meters.sheet import Sheet, literal

_MARKS = {"point": (".", ","), "comma": (",", ".")}
"""The decimal mark, and the one that may part the thousands."""

_MINUS = "\u2212"
_SPACES = " '\u00a0\u202f"


def is_numeric(cells: pd.Series) -> bool:
    """Whether most begin like numbers. Those with no digit, such as `unavailable`, do not count."""
    with_digits = cells[cells.str.contains(r"\d")]
    return bool(with_digits.str.match(r"\W{0,2}\d").mean() > 0.5)


def has_digits_sql(text: str) -> str:
    """A spreadsheet's #DIV/0! is as empty as its #N/A."""
    return f"regexp_matches({text}, '^[^#]*\\p{{Nd}}')"


def find_decimal(cells: pd.Series) -> str:
    """The mark under which the most cells are numbers."""
    marked = cells[cells.str.contains(r"\d[.,]\d")].drop_duplicates()
    fits = {decimal: marked.str.fullmatch(_pattern(decimal)).sum() for decimal in _MARKS}
    if fits["point"] == fits["comma"] > 0:
        # 1.234 beside 950 may be a thousand. With three decimals throughout it is not.
        has_small_whole = cells.str.fullmatch(r"-?[1-9]\d{1,2}").any()
        if has_small_whole or "," in marked.iloc[0]:
            raise InputError(
                f"{marked.iloc[0]!r} may have a decimal mark or a thousands mark. "
                "Say which marks the decimals, with `decimal='point'` or `decimal='comma'`."
            )
    return max(fits, key=fits.__getitem__)


def number_sql(sheet: Sheet, name: str, decimal: str) -> str:
    """NULL where the cell is not a number."""
    if sheet.type_of(name) != "VARCHAR":
        return f"try_cast({sheet.columns[name]} AS DOUBLE)"
    mark, thousands = _MARKS[decimal]
    text = sheet.text(name)
    plain = f"translate({text}, {literal(_MINUS + mark + thousands + _SPACES)}, '-.')"
    fits = f"regexp_full_match({text}, {literal(_pattern(decimal))})"
    careful = f"CASE WHEN {fits} THEN try_cast({plain} AS DOUBLE) END"
    quick = f"try_cast({sheet.columns[name]} AS DOUBLE)"
    return f"coalesce({quick}, {careful})" if decimal == "point" else careful


def _pattern(decimal: str) -> str:
    mark, thousands = _MARKS[decimal]
    whole = rf"(?:\d*|[1-9]\d{{0,2}}(?:[{thousands}{_SPACES}]\d{{3}})+)"
    return rf"[-+{_MINUS}]?{whole}(?:[{mark}]\d*)?(?:[eE][-+]?\d+)?"
