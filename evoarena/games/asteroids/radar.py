"""The tuned sensors: how close the rocks come to each of a few fixed courses, and where they will be for a shot.

Like rays, they say what lies each way. Choosing among the ways is left to the brain.
"""

import math

import numpy as np

from ecs.agents import Observation, Senses, flag, sensor
from ecs.clock import Stage
from ecs.components import Buffer
from ecs.jit import kernel
from ecs.lanes import WIDTH, load, minimum, multiply_add, splat, store
from ecs.system import Query, Table, World, system
from evoarena.games.asteroids.referee import Rock
from systems.collision import contact_time
from systems.grid import TargetGrid, gather_all
from systems.physics import Steering, Thruster
from systems.space import Collider, Pose, Presence, Space, Velocity, offset, relative, turned
from systems.weapons import Projectile, Weapon, can_fire

# Each course but the first, which coasts: turn for so many ticks (left is negative), then thrust.
_TURN_TICKS = np.array([0, 0, -12, 12, -30, 30])
_COURSES = len(_TURN_TICKS)
_THRUST_TICKS = 25
_STEP = 5  # ticks between a course's samples, of which there are WIDTH
_TIMES = _STEP * np.arange(1, WIDTH + 1, dtype=np.float32)
_URGENCY = (1 - _TIMES / (_TIMES[-1] + 4 * _STEP)).astype(np.float32)
_MARGIN = 15.0  # pixels of gap at which danger falls to 0
_SPEED_SCALE, _NEAR = 2.0, 200.0  # the speed that reads as 1; the gap at which nearness falls to 0
_FINE_AIM = 8.0  # an eighth of a radian off the nose reads as 1
_AHEAD, _RIGHT, _X, _Y, _NEAREST = range(5)  # the rows of a course


class RadarSenses(Senses):
    # 1 if a rock is on that course now, falling to 0 as the rock is further off it or later.
    danger_coasting: float = sensor(thresholds=(0.1, 0.4))
    # The same for the other courses, less the danger of coasting. The ranges are typical, not limits.
    danger_thrusting: float = sensor(-0.5, 0.5, (-0.2, -0.05))
    danger_bearing_left: float = sensor(-0.5, 0.5, (-0.1,))
    danger_bearing_right: float = sensor(-0.5, 0.5, (-0.1,))
    danger_hard_left: float = sensor(-0.5, 0.5, ())
    danger_hard_right: float = sensor(-0.5, 0.5, ())
    # Bearings are to where a rock will be when a bullet could be there. Rocks that a bullet in
    # flight will hit are left out. The threat is the rock that will hit first.
    threat_soon: float = sensor(thresholds=(0.0,))
    threat_ahead: float = sensor(-1, 1, ())
    threat_right: float = sensor(-1, 1, (-0.2, 0.2))
    # The target is the rock that needs the least turning, counting distance against it.
    target_right: float = sensor(-1, 1, (-0.2, 0.0, 0.2))
    fragment_right: float = sensor(-1, 1, (0.0,))  # the same among the rocks that are not of the largest size
    fragments: float = sensor(thresholds=())  # how many of those there are, in twenties
    rock_in_line_of_fire: float = flag(weight=3)
    largest_in_line_of_fire: float = flag(weight=0)  # that rock is of the largest size
    splinters_near: float = sensor(thresholds=())  # that rock's nearness, if it is large enough to split
    can_fire: float = flag(weight=0)
    speed_ahead: float = sensor(-1, 1, (0.3,))
    speed_right: float = sensor(-1, 1, ())


class Courses(Buffer):
    """[course, row, sample]: where thrust takes the ship in its own frame, and three rows of scratch."""

    element = np.float32


def courses_buffer() -> Courses:
    return Courses(_COURSES + 1, 5, WIDTH)  # the last holds how far a speed of 1 carries it


@system(Stage.START)
def plot_courses(
    ships: Query[Courses], courses: Table[Courses], thruster: Table[Thruster], steering: Table[Steering]
) -> None:
    for ship in ships:
        engine, plots, rate = thruster[ship], courses[ship], math.atan2(steering[ship].sine, steering[ship].cosine)
        for course in range(_COURSES + 1):
            turn = _TURN_TICKS[course] if course < _COURSES else 0
            speed, distance = 0.0 if course < _COURSES else 1.0, 0.0
            for tick in range(_STEP * WIDTH):
                thrusting = 0 < course < _COURSES and 0 <= tick - abs(turn) < _THRUST_TICKS
                speed = (speed + engine.thrust * thrusting) * engine.drag
                distance += speed
                plots[course, _AHEAD, tick // _STEP] = distance
            for sample in range(WIDTH):
                plots[course, _AHEAD, sample], plots[course, _RIGHT, sample] = turned(
                    plots[course, _AHEAD, sample], 0.0, math.cos(turn * rate), math.sin(turn * rate)
                )


@system(Stage.SENSE)
def sense_courses(
    ships: Query[Courses, RadarSenses],
    courses: Table[Courses],
    observation: Table[Observation],
    pose: Table[Pose],
    velocity: Table[Velocity],
    collider: Table[Collider],
    rocks: TargetGrid,
    space: Space,
    world: World,
) -> None:
    """Lanes are moments: all the samples of one course are compared with one rock at once."""
    for ship in ships:
        at, plots, carried = pose[ship], courses[ship], load(courses[ship][_COURSES, _AHEAD], 0)
        for course in range(_COURSES):
            plot = plots[course]
            ahead, right = load(plot[_AHEAD], 0), load(plot[_RIGHT], 0)
            store(plot[_X], 0, carried * velocity[ship].x + ahead * at.facing_x - right * at.facing_y)
            store(plot[_Y], 0, carried * velocity[ship].y + ahead * at.facing_y + right * at.facing_x)
            store(plot[_NEAREST], 0, splat(1.0))
        for index in range(gather_all(rocks, space, world, at.x, at.y)):
            near = rocks.found[index]
            x, y = (
                multiply_add(load(_TIMES, 0), velocity[near.entity].x, near.x),
                multiply_add(load(_TIMES, 0), velocity[near.entity].y, near.y),
            )
            scale = 1.0 / (collider[ship].radius + collider[near.entity].radius + _MARGIN) ** 2
            for course in range(_COURSES):
                plot = plots[course]
                dx, dy = x - load(plot[_X], 0), y - load(plot[_Y], 0)
                store(
                    plot[_NEAREST],
                    0,
                    minimum(load(plot[_NEAREST], 0), multiply_add(dx, dx, dy * dy) * scale),
                )
        for course in range(_COURSES):
            dangers = plots[course, _NEAREST]
            store(dangers, 0, (splat(1.0) - load(dangers, 0)) * load(_URGENCY, 0))
            worst = np.float32(0.0)
            for sample in range(WIDTH):
                worst = max(worst, dangers[sample])
            observation[ship][course] = worst - (observation[ship][0] if course else 0.0)


@kernel
def _is_doomed(
    rock: int,
    gun: Weapon,
    pose: Table[Pose],
    velocity: Table[Velocity],
    collider: Table[Collider],
    projectile: Table[Projectile],
    presence: Table[Presence],
    space: Space,
) -> bool:
    for shot in range(gun.first_projectile, gun.first_projectile + gun.pool_size):
        if presence[shot].live:
            x, y = offset(space, pose[shot].x, pose[shot].y, pose[rock].x, pose[rock].y)
            dx, dy = velocity[shot].x - velocity[rock].x, velocity[shot].y - velocity[rock].y
            if contact_time(x, y, dx, dy, collider[rock].radius) < projectile[shot].ticks_left:
                return True
    return False


@system(Stage.SENSE)
def sense_targets(
    ships: Query[Weapon, RadarSenses],
    senses: Table[RadarSenses],
    rock: Table[Rock],
    pose: Table[Pose],
    velocity: Table[Velocity],
    collider: Table[Collider],
    weapon: Table[Weapon],
    projectile: Table[Projectile],
    presence: Table[Presence],
    rocks: TargetGrid,
    space: Space,
    world: World,
) -> None:
    for ship in ships:
        at, own, gun, seen = pose[ship], velocity[ship], weapon[ship], senses[ship]
        soonest, easiest, first_hit = 2.0 * _TIMES[-1], math.inf, gun.flight_ticks
        seen.threat_soon = seen.threat_ahead = seen.threat_right = seen.target_right = 0.0
        seen.rock_in_line_of_fire = seen.largest_in_line_of_fire = seen.splinters_near = seen.fragment_right = 0.0
        easiest_fragment, fragments = math.inf, 0
        for index in range(gather_all(rocks, space, world, at.x, at.y)):
            near = rocks.found[index]
            motion, size, distance = (
                velocity[near.entity],
                collider[near.entity].radius,
                math.sqrt(near.x**2 + near.y**2),
            )
            lead = distance / gun.muzzle_speed
            ahead, right = relative(at, near.x + lead * motion.x, near.y + lead * motion.y)
            inverse = 1.0 / math.sqrt(ahead * ahead + right * right + 1e-9)
            effort = (abs(right) * inverse if ahead > 0.0 else 2.0) + distance / (4.0 * _NEAR)
            impact = contact_time(
                near.x, near.y, own.x - motion.x, own.y - motion.y, size + collider[ship].radius + _MARGIN / 3
            )
            hit = contact_time(
                near.x,
                near.y,
                gun.muzzle_speed * at.facing_x - motion.x,
                gun.muzzle_speed * at.facing_y - motion.y,
                size,
            )
            is_fragment = rock[near.entity].size > 0
            fragments += is_fragment
            matters = (impact < soonest) | (effort < (easiest_fragment if is_fragment else easiest)) | (hit < first_hit)
            if not matters or _is_doomed(near.entity, gun, pose, velocity, collider, projectile, presence, space):
                continue
            side = min(max(_FINE_AIM * right * inverse, -1.0), 1.0) if ahead > 0.0 else math.copysign(1.0, right)
            if impact < soonest:
                soonest, seen.threat_soon = impact, 1.0 - impact / (2.0 * _TIMES[-1])
                seen.threat_ahead, seen.threat_right = ahead * inverse, side
            if effort < easiest:
                easiest, seen.target_right = effort, side
            if is_fragment and effort < easiest_fragment:
                easiest_fragment, seen.fragment_right = effort, side
            if hit < first_hit:
                first_hit, seen.rock_in_line_of_fire, seen.largest_in_line_of_fire = hit, 1.0, not is_fragment
                seen.splinters_near = max(1.0 - distance / _NEAR, 0.0) * (rock[near.entity].size < 2)
        seen.can_fire, seen.fragments = can_fire(gun), fragments / 20
        seen.speed_ahead, seen.speed_right = relative(at, own.x / _SPEED_SCALE, own.y / _SPEED_SCALE)
