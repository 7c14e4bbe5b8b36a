"""Reads a centre-line CSV, as programs write it and as spreadsheets save it again."""

import csv
import re

import numpy as np
from numpy.typing import NDArray

from maps.source import MapError

MAX_POINTS = 100_000
_FEWEST_POINTS = 4
_COLUMNS = "x, y, width to the right, width to the left"
_HEADINGS = (r"(pos_?)?x(\b|_).*", r"(pos_?)?y(\b|_).*", r".*right.*", r".*left.*")
_NUMBER_LIKE = re.compile(r"[-+−]?[.,]?\d[\d.,'’\s]*(e[-+]?\d+)?", re.IGNORECASE)  # noqa: RUF001
_COMMENT = re.compile(r"#(?!#*$|[A-Z/0]+[!?]$|N/A$)|#$")  # but not a spreadsheet's #VALUE!, #N/A or ####
_Rows = list[tuple[int, list[str]]]  # line number and cells


def read_centre_line(name: str, text: str) -> NDArray[np.float64]:
    """[point, (x, y, right width, left width)], in the file's own units."""
    rows = _cells(name, text)
    first = next((index for index, (_, cells) in enumerate(rows) if _is_data(cells)), None)
    if first is None:
        raise MapError(f"{name}: no rows of numbers; a track needs the columns {_COLUMNS}")
    heading = [cell.lstrip("# ").lower() for cell in rows[first - 1][1]] if first else []
    data = [
        (line, cells)
        for line, cells in rows[first:]
        if not _COMMENT.match(cells[0]) and cells != (rows[first - 1][1] if first else None)
    ]
    if not _FEWEST_POINTS <= len(data) <= MAX_POINTS:
        raise MapError(f"{name}: {len(data):,} points; a track takes {_FEWEST_POINTS} to {MAX_POINTS:,}")
    columns, width = _find_columns(name, heading, data[0][1]), len(data[0][1])
    for line, cells in data:
        if len(cells) <= max(columns) or (len(cells) != width == len(columns)):
            raise MapError(f"{name}, line {line}: {len(cells)} values where the first row has {width}")
    data = [(line, [cells[column] for column in columns]) for line, cells in data]
    mark = _decimal_mark(data)
    points = np.array([[_number(name, line, cell, mark) for cell in cells] for line, cells in data])
    if (narrow := (points[:, 2:] < 0).any(axis=1) | (points[:, 2:].sum(axis=1) == 0)).any():
        raise MapError(f"{name}, line {data[narrow.argmax()][0]}: the road's widths must be positive")
    return points


def _cells(name: str, text: str) -> _Rows:
    """The rows that hold anything, cut at whichever separator the rows of numbers use."""
    lines = text.split("\n")
    sample = [line for line in lines[-400:] if re.search(r"\d", line) and not line.lstrip().startswith("#")]
    separator = next((mark for mark in ";\t|" if 2 * sum(mark in line for line in sample) > len(sample)), None)
    if separator is None:
        spaced = 2 * sum(bool(re.search(r"\d +[-+]?\d", line)) and '"' not in line for line in sample) > len(sample)
        separator = " " if spaced else ","
    try:
        split = [next(csv.reader([line], delimiter=separator, skipinitialspace=True), []) for line in lines]
    except csv.Error as error:
        raise MapError(f"{name}: not a CSV file: {error}") from None
    rows = [(number, [cell.strip() for cell in cells]) for number, cells in enumerate(split, start=1)]
    rows = [(number, cells) for number, cells in rows if any(cells)]
    used = sorted({column for _, cells in rows if _is_data(cells) for column, cell in enumerate(cells) if cell})
    trimmed = [
        (number, cells[used[0] : used[-1] + 1] if used else cells) for number, cells in rows
    ]  # empty columns around
    return [(number, cells) for number, cells in trimmed if any(cells)]


def _is_data(cells: list[str]) -> bool:
    filled = [cell for cell in cells if cell]
    numbers = sum(bool(_NUMBER_LIKE.fullmatch(cell)) for cell in filled)
    return numbers >= max(2, len(filled) / 2) and not _COMMENT.match(filled[0])


def _find_columns(name: str, heading: list[str], cells: list[str]) -> list[int]:
    named = [[column for column, title in enumerate(heading) if re.fullmatch(pattern, title)] for pattern in _HEADINGS]
    if all(len(found) == 1 for found in named) and len(heading) == len(cells):
        return [found[0] for found in named]
    is_race_line = any(re.match(r"s_m|psi|kappa|v[xy]?_mps|a[xy]?_mps", title) for title in heading)
    if len(cells) in (2, 7) or is_race_line:
        raise MapError(
            f"{name}: this looks like a race line, which has no widths; a track needs the columns {_COLUMNS}"
        )
    if len(cells) != len(_HEADINGS):
        raise MapError(f"{name}: {len(cells)} columns and no header that names the widths; a track needs {_COLUMNS}")
    return list(range(len(_HEADINGS)))


def _decimal_mark(data: _Rows) -> str:
    """Whichever of point and comma more numbers end with."""
    last_marks = [re.sub(r"[^.,]", "", cell)[-1:] for _, cells in data for cell in cells]
    return "," if last_marks.count(",") > last_marks.count(".") else "."


def _number(name: str, line: int, cell: str, mark: str) -> float:
    grouping = "." if mark == "," else ","
    digits = rf"(\d*|[1-9]\d{{0,2}}([{grouping}'’\s]\d{{3}})+)([{mark}]\d*)?"  # noqa: RUF001
    if _NUMBER_LIKE.fullmatch(cell) and re.fullmatch(rf"[-+−]?{digits}(e[-+]?\d+)?", cell, re.IGNORECASE):  # noqa: RUF001
        number = float(re.sub(rf"[{grouping}'’\s]", "", cell).replace(mark, ".").replace("−", "-"))  # noqa: RUF001
        if abs(number) < 1e15:
            return number
    raise MapError(
        f"{name}, line {line}: {cell!r:.30} is not a number like the others, which use {mark!r} for decimals"
    )
