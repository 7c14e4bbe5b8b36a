"""Perception for sixteen perceivers at once, one in each lane.

A grid ranks its members by row, so sixteen in a run stand in a narrow band of rows. Each scan
compares the whole squad with the members of another grid near that band, one member at a time.
"""

import math
from typing import NamedTuple

import numpy as np

from ecs.components import Array
from ecs.jit import kernel
from ecs.lanes import WIDTH, Lanes, largest, load, maximum, minimum, multiply_add, smallest, splat, store, where
from ecs.system import Table
from systems.grid import Grid, Member, ranks_near
from systems.space import Collider, Pose, Space, Velocity, offset, turned
from systems.weapons import NOBODY, Projectile

X, Y, FACING_X, FACING_Y, RADIUS, REACH, ENTITY = range(7)  # the rows of a muster
NEAR, AHEAD, RIGHT, WHO = range(4)  # the rows of a sighting; all are 0 with nothing in sight


class Squad(NamedTuple):
    x: Lanes
    y: Lanes
    facing_x: Lanes
    facing_y: Lanes
    radius: Lanes
    reach: Lanes
    entity: Lanes
    middle: float  # of the band of rows that it perceives
    half_height: float


def empty_muster() -> Array:
    return np.zeros((ENTITY + 1, WIDTH), np.float32)


def empty_sighting() -> Array:
    return np.zeros((WHO + 1, WIDTH), np.float32)


@kernel
def enlist(muster: Array, lane: int, entity: int, pose: Pose, radius: float, reach: float) -> None:
    muster[X, lane], muster[Y, lane] = pose.x, pose.y
    muster[FACING_X, lane], muster[FACING_Y, lane] = pose.facing_x, pose.facing_y
    muster[RADIUS, lane], muster[REACH, lane], muster[ENTITY, lane] = radius, reach, entity


@kernel
def squad_of(muster: Array) -> Squad:
    """Every lane of the muster must be filled; repeat a perceiver if there are too few."""
    y, reach = load(muster[Y], 0), load(muster[REACH], 0)
    top, bottom = smallest(y - reach), largest(y + reach)
    return Squad(
        load(muster[X], 0),
        y,
        load(muster[FACING_X], 0),
        load(muster[FACING_Y], 0),
        load(muster[RADIUS], 0),
        reach,
        load(muster[ENTITY], 0),
        0.5 * (top + bottom),
        0.5 * (bottom - top),
    )


@kernel
def _ranks(squad: Squad, grid: Grid, space: Space, world: int) -> range:
    begin, end = ranks_near(grid, space, world, squad.middle, squad.half_height)
    return range(np.uint64(begin), np.uint64(end))


@kernel
def _offsets(squad: Squad, member: Member, space: Space) -> tuple[Lanes, Lanes, Lanes]:
    """From each perceiver to a member, and the squared distance."""
    dx, dy = offset(space, squad.x, squad.y, splat(member.x), splat(member.y))
    return dx, dy, multiply_add(dx, dx, dy * dy)


@kernel
def _relative(squad: Squad, dx: Lanes, dy: Lanes) -> tuple[Lanes, Lanes]:
    return turned(dx, dy, squad.facing_x, -squad.facing_y)


@kernel
def _report(squad: Squad, dx: Lanes, dy: Lanes, who: Lanes, sighting: Array) -> None:
    """Nearness is 1 at the perceiver and 0 at its reach. `ahead` and `right` are the bearing's cosine and sine."""
    ahead, right = _relative(squad, dx, dy)
    distance = maximum(np.sqrt(multiply_add(dx, dx, dy * dy)), 1e-9)
    store(sighting[NEAR], 0, where(who != NOBODY, maximum(splat(1.0) - distance / squad.reach, 0.0), 0.0))
    store(sighting[AHEAD], 0, ahead / distance)
    store(sighting[RIGHT], 0, right / distance)
    store(sighting[WHO], 0, who)


@kernel
def sight_nearest(squad: Squad, grid: Grid, space: Space, world: int, sighting: Array) -> None:
    """Each perceiver's nearest member within reach, other than itself."""
    least, x, y, who = squad.reach * squad.reach, splat(0.0), splat(0.0), splat(0.0)
    for rank in _ranks(squad, grid, space, world):
        member = grid.members[world, rank]
        dx, dy, squared = _offsets(squad, member, space)
        entity = splat(np.float32(member.entity))
        nearer = (squared < least) & (squad.entity != entity)
        least, who = where(nearer, squared, least), where(nearer, entity, who)
        x, y = where(nearer, dx, x), where(nearer, dy, y)
    _report(squad, x, y, who, sighting)


@kernel
def distance_in_line(squad: Squad, grid: Grid, space: Space, world: int, collider: Table[Collider]) -> Lanes:
    """How far ahead is the first member within reach that each nose points at, or inf."""
    least = splat(math.inf)
    for rank in _ranks(squad, grid, space, world):
        member = grid.members[world, rank]
        dx, dy, squared = _offsets(squad, member, space)
        ahead, right = _relative(squad, dx, dy)
        # A perceiver is exactly 0 ahead of itself.
        in_line = (ahead > 0.0) & (right * right < collider[member.entity].radius ** 2)
        least = where(in_line & (squared < squad.reach * squad.reach), minimum(ahead, least), least)
    return least


@kernel
def sight_projectile(
    squad: Squad,
    grid: Grid,
    space: Space,
    world: int,
    projectile: Table[Projectile],
    velocity: Table[Velocity],
    margin: float,
    sighting: Array,
) -> Lanes:
    """Of others' projectiles, the nearest on course to pass within `margin` or, with none, the nearest of the rest.

    Returns a mask of the perceivers for which one is on course.
    """
    limit, gap = squad.reach * squad.reach, squad.radius + margin
    least, x, y, who = limit * 2.0, splat(0.0), splat(0.0), splat(0.0)
    for rank in _ranks(squad, grid, space, world):
        member = grid.members[world, rank]
        shot, motion = projectile[member.entity], velocity[member.entity]
        dx, dy, squared = _offsets(squad, member, space)
        closest_at = (dx * motion.x + dy * motion.y) * (-1.0 / (motion.x**2 + motion.y**2))
        ticks = minimum(maximum(closest_at, 0.0), shot.ticks_left)
        miss_x, miss_y = multiply_add(ticks, motion.x, dx), multiply_add(ticks, motion.y, dy)
        order = where(multiply_add(miss_x, miss_x, miss_y * miss_y) < gap * gap, squared, squared + limit)
        chosen = (order < least) & (squared < limit) & (squad.entity != shot.owner)
        least, who = where(chosen, order, least), where(chosen, splat(np.float32(member.entity)), who)
        x, y = where(chosen, dx, x), where(chosen, dy, y)
    _report(squad, x, y, who, sighting)
    return least < limit
