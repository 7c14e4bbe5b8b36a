"""Placement control: every rotation and column is dropped and measured, sixteen at a time."""

from typing import Any, NamedTuple

import numpy as np

from ecs.agents import Action, Observation, Reward, Sensor
from ecs.clock import Episode, Stage
from ecs.components import Array, Buffer
from ecs.jit import kernel
from ecs.lanes import WIDTH, Lanes, any_set, bit_length, count_bits, load, maximum, minimum, splat, store, to_floats
from ecs.random import GameRandom, below
from ecs.system import Query, Table, system
from evoarena.games.tetris.board import (
    CELLS,
    PIECES,
    TOPPED_OUT,
    Piece,
    Stack,
    TetrisTally,
    Well,
    pay,
    rest_of,
    without_lowest,
)

# docs/games/tetris.md defines each. The ranges are typical, and only scale a network's inputs.
FEATURES = tuple(
    Sensor(name, 0, typical)
    for name, typical in {
        "landing_height": 10,
        "eroded_cells": 4,
        "row_transitions": 30,
        "column_transitions": 20,
        "holes": 8,
        "wells": 12,
        "hole_depth": 12,
        "rows_with_holes": 4,
        "diversity": 5,
    }.items()
)
LANDING, ERODED, ROW_CHANGES, COLUMN_CHANGES, HOLES, WELLS, HOLE_DEPTH, HOLED_ROWS, DIVERSITY = range(len(FEATURES))
LINES, TOO_HIGH, PLACEMENT = -3, -2, -1  # the rows of `Outcomes` that follow the columns
_UNTOUCHED = 64  # as the gap under a piece, in a column that it does not cover


class Placements(NamedTuple):
    """Each distinct rotation of each piece in each column, resting on the floor."""

    cells: Array  # [piece, column, placement]: the piece's bits in that column
    gaps: Array  # [piece, column, placement]: empty cells under it there
    heights: Array  # [piece, placement]
    poses: Array  # [piece, placement, (turns, x, y)]
    counts: Array  # [piece]


class Outcomes(Buffer):
    """[column, candidate] after clearing, and then LINES, TOO_HIGH and PLACEMENT."""

    element = np.int32


def most_placements(columns: int) -> int:
    return -(-(4 * columns - 6) // WIDTH) * WIDTH


def placements_for(columns: int) -> Placements:
    shape = (len(PIECES), columns, most_placements(columns))
    cells, gaps = np.zeros(shape, np.int32), np.full(shape, _UNTOUCHED, np.int32)
    heights, poses, counts = (
        np.zeros(shape[::2], np.int32),
        np.zeros((*shape[::2], 3), np.int32),
        np.zeros(len(PIECES), int),
    )
    for piece, rotations in enumerate(CELLS):
        distinct = {(each - each.min(axis=0)).tobytes(): turns for turns, each in reversed(list(enumerate(rotations)))}
        for turns in sorted(distinct.values()):
            corner = rotations[turns].min(axis=0)
            xs, ys = (rotations[turns] - corner).T
            for left in range(columns - xs.max()):
                at = counts[piece]
                np.bitwise_or.at(cells[piece, :, at], left + xs, 1 << ys)
                np.minimum.at(gaps[piece, :, at], left + xs, ys)
                heights[piece, at], poses[piece, at] = ys.max() + 1, (turns, left - corner[0], -corner[1])
                counts[piece] += 1
    return Placements(cells, gaps, heights, poses, counts)


@kernel
def _drop(stack: Stack, piece: int, first: int, table: Placements, well: Well, outcomes: Any, features: Any) -> Lanes:
    """Drop WIDTH placements and clear their lines. Returns -1 for those that stick out of the top."""
    bottom = splat(0)
    for column in range(well.columns):
        bottom = maximum(bottom, bit_length(splat(stack[column])) - load(table.gaps[piece, column], first))
    full = splat(-1)
    for column in range(well.columns):
        filled = (load(table.cells[piece, column], first) << bottom) | stack[column]
        store(outcomes[column], first, filled)
        full &= filled
    lines, own_cells, height = count_bits(full), splat(0), load(table.heights[piece], first)
    if any_set(full):
        for column in range(well.columns):
            own_cells += count_bits((load(table.cells[piece, column], first) << bottom) & full)
    while any_set(full):
        for column in range(well.columns):
            store(outcomes[column], first, without_lowest(load(outcomes[column], first), full))
        full = rest_of(full)
    store(outcomes[LINES], first, lines)
    store(features[LANDING], first, to_floats(bottom + bottom + height - 1) * 0.5)
    store(features[ERODED], first, to_floats(lines * own_cells))
    return bottom + height > well.rows


@kernel
def _well_sum(cells: Lanes, column: Lanes) -> Lanes:
    """For each of these empty cells, 1 + the unbroken empty cells below it."""
    total = count_bits(cells)
    while True:
        for _ in range(2):  # most wells are shallow, and a branch a row would often be mispredicted
            cells = (cells >> 1) & ~column
            total += count_bits(cells)
        if not any_set(cells):
            return total


@kernel
def _measure(outcomes: Any, first: int, well: Well, features: Any) -> None:
    wall = splat((1 << well.rows) - 1)
    row_changes = column_changes = holes = wells = hole_depth = holed_rows = steps_seen = splat(0)
    left, here, left_height = wall, load(outcomes[0], first), splat(_UNTOUCHED)
    for column in range(well.columns):
        right = load(outcomes[column + 1], first) if column + 1 < well.columns else wall
        height = bit_length(here)
        hidden = ((splat(1) << height) - 1) & ~here
        row_changes += count_bits(here ^ left)
        column_changes += count_bits(here ^ ((here << 1) | 1))
        holes += count_bits(hidden)
        wells += _well_sum(left & right & ~here, here)
        hole_depth += count_bits(here & (here + 1))
        holed_rows |= hidden
        steps_seen |= splat(1) << minimum(maximum(height - left_height + 3, 0), 6)  # bits 1 to 5 are -2 to 2
        left, here, left_height = here, right, height
    store(features[ROW_CHANGES], first, to_floats(row_changes + count_bits(left ^ wall)))
    store(features[COLUMN_CHANGES], first, to_floats(column_changes))
    store(features[HOLES], first, to_floats(holes))
    store(features[WELLS], first, to_floats(wells))
    store(features[HOLE_DEPTH], first, to_floats(hole_depth))
    store(features[HOLED_ROWS], first, to_floats(count_bits(holed_rows)))
    store(features[DIVERSITY], first, to_floats(count_bits(steps_seen & 0b0111110)))


@kernel
def list_candidates(stack: Stack, piece: int, table: Placements, well: Well, outcomes: Any, features: Any) -> int:
    """Fill `outcomes` and `features` for the legal placements, and return how many there are."""
    count, any_too_high = int(table.counts[piece]), False
    for first in range(0, count, WIDTH):
        too_high = _drop(stack, piece, first, table, well, outcomes, features)
        store(outcomes[TOO_HIGH], first, too_high)
        any_too_high |= any_set(too_high)
        _measure(outcomes, first, well, features)
    for at in range(count):
        outcomes[PLACEMENT, at] = at
    for at in range(count - 1 if any_too_high else -1, -1, -1):
        if outcomes[TOO_HIGH, at]:  # the last legal one takes its place
            count -= 1
            for row in range(len(outcomes)):
                outcomes[row, at] = outcomes[row, count]
            for row in range(len(features)):
                features[row, at] = features[row, count]
    return count


@system(Stage.SENSE)
def offer_piece(
    players: Query[Stack, Piece, Outcomes, Observation],
    stack: Table[Stack],
    piece: Table[Piece],
    outcomes: Table[Outcomes],
    observation: Table[Observation],
    action: Table[Action],
    reward: Table[Reward],
    episode: Episode,
    random: GameRandom,
    table: Placements,
    well: Well,
) -> None:
    for player in players:
        kind = piece[player].kind = below(random, len(table.counts))
        action[player].candidates = list_candidates(
            stack[player], kind, table, well, outcomes[player], observation[player]
        )
        if action[player].candidates == 0:
            episode.ending, reward[player].terminal = TOPPED_OUT, True


@system(Stage.ACT)
def place_piece(
    players: Query[Stack, Outcomes, Action, TetrisTally],
    stack: Table[Stack],
    outcomes: Table[Outcomes],
    action: Table[Action],
    tally: Table[TetrisTally],
    reward: Table[Reward],
    well: Well,
) -> None:
    for player in players:
        chosen = outcomes[player][:, action[player].code]
        for column in range(well.columns):
            stack[player][column] = chosen[column]
        pay(tally[player], well, chosen[LINES])
        reward[player].value = chosen[LINES]


@system(Stage.START)
def empty_stack(players: Query[Stack], stack: Table[Stack]) -> None:
    for player in players:
        stack[player][:] = 0
