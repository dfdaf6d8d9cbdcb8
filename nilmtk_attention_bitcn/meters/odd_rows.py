"""Rows with no time. Most are titles or totals, but some show that the layout has changed."""

import re
from pathlib import Path

from nilmtk_attention_bitcn.meters import names
from nilmtk_attention_bitcn.meters.sheet import OTHER_SEPARATOR, OddRow, Sheet
from nilmtk_attention_bitcn.meters.times import Clock, is_named_like_time

MOST_EXAMINED = 10_000
MOST_NOTES = 20
"""Lines of one cell that begin with a digit. More are readings with another separator."""


def count_untimed(sheet: Sheet, clock: Clock) -> int:
    """But for empty rows and the header again. Another header or separator is an error."""
    rows = sheet.rows.filter(f"({clock.microseconds}) IS NULL")
    rows = rows.project("nullif(trim(COLUMNS(*)::VARCHAR), '')")
    rows = rows.filter(
        f"coalesce({', '.join(f'#{n + 1}' for n in range(len(rows.columns)))}) NOTNULL"
    )
    examined = [list(row) for row in rows.limit(MOST_EXAMINED).fetchall()]
    odd = [row for row in examined if row not in sheet.above]
    unparted = [row for row in odd if re.match(r"\d", row[0] or "") and not any(row[1:])]
    if len(unparted) > MOST_NOTES:
        raise OddRow(OTHER_SEPARATOR, unparted[0])
    for row in odd:
        cells = [cell for cell in row if cell]
        if re.search(r"\d[,;\t|]\s*-?\d", cells[0]) and len(cells) < len(sheet.sample.columns):
            raise OddRow(OTHER_SEPARATOR, row)
        if _is_header(cells, sheet):
            raise OddRow(
                f"The header changes to {cells}. "
                "Save each part as a file of its own, and give them all.",
                row,
            )
    return len(odd) + len(rows) - len(examined)


def line_of(cells: list[str], path: Path, encoding: str) -> int | None:
    """The number of the first line that is made of these cells."""
    pattern = re.compile(r"\W*" + r"\W+".join(map(re.escape, cells)) + r"\W*")
    with path.open(encoding=encoding, errors="replace") as lines:
        return next((n for n, line in enumerate(lines, start=1) if pattern.fullmatch(line)), None)


def _is_header(cells: list[str], sheet: Sheet) -> bool:
    if cells[0].startswith("#") or any(re.match(r"\W?\d", cell) for cell in cells):
        return False
    if all(map(names.is_unit, cells[1:] or cells)):
        return True
    return len(cells) > 1 and any(
        cell in sheet.sample or is_named_like_time(cell) for cell in cells
    )
