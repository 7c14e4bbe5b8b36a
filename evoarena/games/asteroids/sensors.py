"""What a ship perceives."""

import math

from ecs.agents import Observation, Senses, flag, sensor
from ecs.clock import Stage
from ecs.components import Component
from ecs.jit import kernel
from ecs.system import Query, Table, World, system
from systems.collision import contact_time
from systems.grid import TargetGrid, gather_all
from systems.perception import nearest_found
from systems.physics import Thruster
from systems.space import Collider, Pose, Space, Velocity, relative
from systems.weapons import NOBODY, Weapon, can_fire

CLASSIC_RANGE = 300.0
_SPEED_SCALE = 3.0  # pixels a tick that read as 1
_HORIZON = 150.0  # ticks ahead that a pass counts
_NEAR = 150.0  # pixels of gap at which nearness falls to 0
_SAFE_GAP = 40.0  # a pass wider than this is no threat


class Lookout(Component):
    """The nearest rock, for the assists and the viewer."""

    dx: float = 0.0
    dy: float = 0.0
    distance: float = math.inf
    bearing: float = 0.0  # radians clockwise from the nose
    rock: int = NOBODY


class ClassicSenses(Senses):
    velocity_x: float = sensor(-1, 1)
    velocity_y: float = sensor(-1, 1)
    rock_distance: float = sensor()
    rock_bearing: float = sensor(-1, 1, (-0.1, 0.0, 0.1))
    rock_velocity_x: float = sensor(-1, 1)
    rock_velocity_y: float = sensor(-1, 1)


@system(Stage.SENSE)
def look_out(
    ships: Query[Lookout, Pose],
    lookout: Table[Lookout],
    pose: Table[Pose],
    rocks: TargetGrid,
    space: Space,
    world: World,
) -> None:
    for ship in ships:
        at, seen = pose[ship], lookout[ship]
        index = nearest_found(rocks, gather_all(rocks, space, world, at.x, at.y), NOBODY)
        seen.dx, seen.dy, seen.distance, seen.bearing, seen.rock = 0.0, 0.0, math.inf, 0.0, NOBODY
        if index >= 0:
            near = rocks.found[index]
            ahead, right = relative(at, near.x, near.y)
            seen.dx, seen.dy, seen.rock = near.x, near.y, near.entity
            seen.distance, seen.bearing = math.sqrt(ahead * ahead + right * right), math.atan2(right, ahead)


@system(Stage.SENSE)
def sense_nearest(
    ships: Query[Lookout, ClassicSenses],
    senses: Table[ClassicSenses],
    lookout: Table[Lookout],
    velocity: Table[Velocity],
    thruster: Table[Thruster],
) -> None:
    for ship in ships:
        seen, own, near, scale = senses[ship], velocity[ship], lookout[ship], 1.0 / thruster[ship].top_speed
        seen.velocity_x, seen.velocity_y = own.x * scale, own.y * scale
        seen.rock_distance, seen.rock_bearing = (
            1.0 if near.rock == NOBODY else near.distance / CLASSIC_RANGE,
            near.bearing / math.pi,
        )
        other = own if near.rock == NOBODY else velocity[near.rock]
        seen.rock_velocity_x, seen.rock_velocity_y = (other.x - own.x) * scale, (other.y - own.y) * scale


class ThreatSenses(Senses):
    """Two rocks are described: the most pressing threat, and the one nearest the nose's line."""

    threat_danger: float = sensor(thresholds=(0.1, 0.4))  # 1 for a hit now, 0 for a wide or distant pass
    threat_near: float = sensor(thresholds=(0.6,))
    threat_ahead: float = sensor(-1, 1, (0.0, 0.9))
    threat_right: float = sensor(-1, 1, (-0.1, 0.0, 0.1))
    threat_crossing: float = sensor(-1, 1, (0.0,))  # its own speed clockwise around the ship
    threat_passes_ahead: float = sensor(-1, 1, (0.0,))  # where it will be at its closest
    target_danger: float = sensor(thresholds=())
    target_near: float = sensor(thresholds=())
    target_ahead: float = sensor(-1, 1, ())
    target_right: float = sensor(-1, 1, (0.0,))
    target_crossing: float = sensor(-1, 1, ())
    target_passes_ahead: float = sensor(-1, 1, ())
    threat_in_line_of_fire: float = flag()
    rock_in_line_of_fire: float = flag(weight=2)
    can_fire: float = flag(weight=0)
    speed_ahead: float = sensor(-1, 1, (0.2,))
    speed_right: float = sensor(-1, 1, ())
    crowd_ahead: float = sensor(-1, 1, (0.0,))  # the sum of near rocks' bearings
    crowd_right: float = sensor(-1, 1, ())


_THREAT_AT, _TARGET_AT = 0, 6


@kernel
def _closest_pass(x: float, y: float, dx: float, dy: float) -> tuple[float, float, float]:
    """When and where a point at (x, y), moving at (dx, dy), comes closest to the origin."""
    time = max(-(x * dx + y * dy) / (dx * dx + dy * dy + 1e-9), 0.0)
    return time, x + dx * time, y + dy * time


@kernel
def _danger(x: float, y: float, dx: float, dy: float, radii: float) -> float:
    time, pass_x, pass_y = _closest_pass(x, y, dx, dy)
    gap = max(math.sqrt(pass_x * pass_x + pass_y * pass_y) - radii, 0.0)
    return max(1.0 - gap * (1.0 / _SAFE_GAP), 0.0) * max(1.0 - time * (1.0 / _HORIZON), 0.0)


@kernel
def _describe(
    readings: Observation, start: int, at: Pose, own: Velocity, x: float, y: float, motion: Velocity, radii: float
) -> None:
    ahead, right = relative(at, x, y)
    distance = math.sqrt(x * x + y * y) + 1e-9
    _, pass_x, pass_y = _closest_pass(x, y, motion.x - own.x, motion.y - own.y)
    readings[start] = _danger(x, y, motion.x - own.x, motion.y - own.y, radii)
    readings[start + 1] = max(1.0 - (distance - radii) / _NEAR, 0.0)
    readings[start + 2], readings[start + 3] = ahead / distance, right / distance
    readings[start + 4] = (x * motion.y - y * motion.x) / (distance * _SPEED_SCALE)
    readings[start + 5] = min(max(relative(at, pass_x, pass_y)[0] / radii, -1.0), 1.0)


@kernel
def _shot_would_hit(at: Pose, gun: Weapon, x: float, y: float, motion: Velocity, radius: float) -> bool:
    dx, dy = gun.muzzle_speed * at.facing_x - motion.x, gun.muzzle_speed * at.facing_y - motion.y
    return contact_time(x, y, dx, dy, radius) < gun.flight_ticks


@system(Stage.SENSE)
def sense_threats(
    ships: Query[Pose, Velocity, ThreatSenses],
    senses: Table[ThreatSenses],
    observation: Table[Observation],
    pose: Table[Pose],
    velocity: Table[Velocity],
    collider: Table[Collider],
    weapon: Table[Weapon],
    rocks: TargetGrid,
    space: Space,
    world: World,
) -> None:
    for ship in ships:
        at, own, gun, seen, radius = pose[ship], velocity[ship], weapon[ship], senses[ship], collider[ship].radius
        threat, most_danger, target, straightest, in_line, crowd_x, crowd_y = -1, -1.0, -1, -2.0, False, 0.0, 0.0
        for index in range(gather_all(rocks, space, world, at.x, at.y)):
            near = rocks.found[index]
            motion, size = velocity[near.entity], collider[near.entity].radius
            distance = math.sqrt(near.x * near.x + near.y * near.y) + 1e-9
            inverse = 1.0 / distance
            danger = _danger(near.x, near.y, motion.x - own.x, motion.y - own.y, radius + size) + 0.1 * inverse
            threat, most_danger = (index, danger) if danger > most_danger else (threat, most_danger)
            straight = relative(at, near.x, near.y)[0] * inverse
            target, straightest = (index, straight) if straight > straightest else (target, straightest)
            in_line |= _shot_would_hit(at, gun, near.x, near.y, motion, size)
            weight = max(1.0 - (distance - size - radius) * (1.0 / _NEAR), 0.0) ** 2 * inverse
            crowd_x, crowd_y = crowd_x + weight * near.x, crowd_y + weight * near.y
        observation[ship][: 2 * _TARGET_AT] = 0.0
        seen.threat_in_line_of_fire = False
        if threat >= 0:
            for start, index in ((_TARGET_AT, target), (_THREAT_AT, threat)):
                near = rocks.found[index]
                motion, size = velocity[near.entity], collider[near.entity].radius
                _describe(observation[ship], start, at, own, near.x, near.y, motion, radius + size)
            seen.threat_in_line_of_fire = _shot_would_hit(at, gun, near.x, near.y, motion, size)
        seen.rock_in_line_of_fire, seen.can_fire = in_line, can_fire(gun)
        seen.speed_ahead, seen.speed_right = relative(at, own.x / _SPEED_SCALE, own.y / _SPEED_SCALE)
        seen.crowd_ahead, seen.crowd_right = relative(at, crowd_x, crowd_y)
