"""Tile maps, from ASCII drawings and Moving AI `.map` files.

A map is a torus: the tile left of the first column is the last. A gap in the outer wall therefore
wraps where the far side is open too, and is solid where it is not.
"""

import dataclasses
import re
import unicodedata

import numpy as np
from numpy.typing import NDArray

from maps.source import MapError, MapSource

SHIPPED_MAPS = {"1": "map1.txt", "2": "map2.txt", "3": "map3.txt"}
MAP_TITLES = {"1": "Pillars", "2": "Courtyards", "3": "Crossroads"}
MAX_SIDE = 1024  # tiles
_MOVING_AI_FLOOR, _MOVING_AI_WALLS = ".GS", "@OTW"


@dataclasses.dataclass(frozen=True)
class TileMap:
    name: str
    walls: NDArray[np.bool_]  # [row, column]
    room: NDArray[np.int32]  # [tile, (column, row)] of the largest connected floor


def parse_tile_map(source: MapSource) -> TileMap:
    lines = list(enumerate(source.text.split("\n"), start=1))
    filled = [number for number, line in lines if line.strip()]
    if not filled:
        raise MapError(f"{source.name}: the map is empty")
    is_moving_ai = re.match(r"\s*type\s+\w+\s*$", lines[filled[0] - 1][1], re.IGNORECASE)
    read = _read_moving_ai if is_moving_ai else _read_drawing
    walls = read(source.name, lines[filled[0] - 1 : filled[-1]])
    return TileMap(source.name, walls, _largest_room(walls))


def _check_size(name: str, columns: int, rows: int) -> None:
    if not (2 <= columns <= MAX_SIDE and 2 <= rows <= MAX_SIDE):
        raise MapError(f"{name}: the map is {columns}x{rows} tiles; each side must be 2 to {MAX_SIDE}")


def _read_drawing(name: str, lines: list[tuple[int, str]]) -> NDArray[np.bool_]:
    rows = [unicodedata.normalize("NFC", line).rstrip() for _, line in lines]
    for (number, _), row in zip(lines, rows, strict=True):
        if "\t" in row:
            raise MapError(f"{name}, line {number}: a tab has no fixed width; use spaces")
        if "\0" in row:
            raise MapError(f"{name}, line {number}: not UTF-8 text; save it as UTF-8")
    if not any("#" in row for row in rows) and len(set("".join(rows))) > 2:
        raise MapError(f"{name}: there is no '#' in it; draw walls as '#' and floor as spaces")
    # A margin left of the outer wall's corners is indentation, not floor.
    margins = [len(row) - len(row.lstrip()) for row in rows if row]
    margin = margins[0] if margins[0] == margins[-1] == min(margins) else 0
    columns = max(map(len, rows)) - margin
    _check_size(name, columns, len(rows))
    return np.array([[mark == "#" for mark in row[margin:].ljust(columns)] for row in rows])


def _read_moving_ai(name: str, lines: list[tuple[int, str]]) -> NDArray[np.bool_]:
    lines = [(number, line.strip()) for number, line in lines if line.strip()]
    header = "\n".join(line for _, line in lines[1:4]).lower()
    sizes = dict(re.findall(r"^(height|width)\s+(\d{1,9})$", header, re.MULTILINE))
    if len(sizes) < 2 or not header.endswith("\nmap"):
        raise MapError(f"{name}: after 'type' come the lines 'height H', 'width W' and 'map'")
    columns, rows, body = int(sizes["width"]), int(sizes["height"]), lines[4:]
    _check_size(name, columns, rows)
    if len(body) != rows:
        raise MapError(f"{name}: the header says {rows} rows, but {len(body)} follow")
    for number, line in body:
        if len(line) != columns:
            raise MapError(f"{name}, line {number}: {len(line)} tiles, but the header says {columns}")
        if unknown := set(line) - set(_MOVING_AI_FLOOR + _MOVING_AI_WALLS):
            raise MapError(f"{name}, line {number}: {min(unknown)!r} is not a Moving AI tile")
    return np.array([[mark in _MOVING_AI_WALLS for mark in line] for _, line in body])


def _largest_room(walls: NDArray[np.bool_]) -> NDArray[np.int32]:
    """Where tanks can meet: the largest set of floor tiles joined by their edges."""
    from scipy import sparse  # a tenth of a second that only map games should pay

    tiles = np.arange(walls.size).reshape(walls.shape)
    pairs = np.concatenate([[tiles.ravel(), np.roll(tiles, 1, axis).ravel()] for axis in (0, 1)], axis=1)
    here, there = pairs[:, ~walls.ravel()[pairs].any(axis=0)]
    links = sparse.coo_array((np.ones(len(here), bool), (here, there)), shape=(walls.size, walls.size))
    _, regions = sparse.csgraph.connected_components(links, directed=False)
    largest = np.bincount(regions, weights=~walls.ravel()).argmax()
    rows, columns = np.nonzero((regions.reshape(walls.shape) == largest) & ~walls)
    return np.stack([columns, rows], axis=1).astype(np.int32)
