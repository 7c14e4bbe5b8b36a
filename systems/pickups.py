"""Things that are collected by touching them."""

import math

from ecs.clock import Stage
from ecs.components import Component
from ecs.system import Query, Table, World, system
from systems.grid import TargetGrid, gather
from systems.space import Collider, Pose, Presence, Space, offset
from systems.weapons import NOBODY, TargetBounds


class Pickup(Component):
    """The game reads `taken_by`, hands over the prize, and clears it."""

    taken_by: int = NOBODY


@system(Stage.ACT)
def collect(
    pickups: Query[Pickup, Pose, Collider, Presence],
    pickup: Table[Pickup],
    pose: Table[Pose],
    collider: Table[Collider],
    presence: Table[Presence],
    collectors: TargetGrid,
    bounds: TargetBounds,
    space: Space,
    world: World,
) -> None:
    """Each pickup goes to the nearest hull that touches it."""
    for prize in pickups:
        if not presence[prize].live:
            continue
        at, radius, nearest = pose[prize], collider[prize].radius, math.inf
        for index in range(gather(collectors, space, world, at.x, at.y, radius + bounds.reach)):
            other = collectors.found[index].entity
            dx, dy = offset(space, at.x, at.y, pose[other].x, pose[other].y)
            squared = dx * dx + dy * dy
            if squared < min(nearest, (radius + collider[other].radius) ** 2):
                pickup[prize].taken_by, nearest = other, squared
